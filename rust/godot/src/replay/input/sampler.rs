//! Follows `Input` for a recording, with as few calls into the engine as it can.
//!
//! What the game polls through `SReplay` is compared with the recording as it is polled, so that
//! much is always exact. The rest is sampled here, so that a replay can also answer what was not
//! asked live. Events say which sources may have changed, and most others are passed over.
//!
//! Sampling is also where typing is kept out. An action that a typed key presses stays at rest. And
//! in a game that uses `SReplay`, a letter that the game never asks for is not stored at all.

use ghost_core::replay::session::LetterKeys;
use ghost_core::replay::{
    Event, EventField, EventKind, InputReading, InputSource, MomentKind, ReplayRecorder,
};
use godot::classes::{Input, InputEvent, InputMap, Os};
use godot::prelude::*;

use super::live;
use crate::engine::gdext::input_calls::{ActionQuery, InputFfi};
use crate::engine::gdext::name_map::NameMap;
use crate::replay::settings;

/// One action of the input map.
#[derive(Debug)]
struct SampledAction {
    name: StringName,
    /// What the recording knows it by.
    source: InputSource,
    /// `None` until it has been polled, or has left its rest.
    source_index: Option<u16>,
    /// Godot has some eighty `ui_*` actions. They are looked at only when there is a reason.
    is_built_in: bool,
    /// Whether one of its keys has gone into the text field that is being typed in. It is then
    /// recorded as at rest.
    is_typed: bool,
    /// The sampler's count of ticks when the game last polled it through `SReplay`.
    polled_in: Option<u32>,
}

/// Whether text was being typed at the last sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Typing {
    /// There has been no sample.
    Unknown,
    /// Keys are recorded as they are.
    No,
    /// Letters, and the actions of typed keys, are kept out.
    Yes,
}

/// Which parts of `Input` may have changed, and so are worth asking about.
#[derive(Debug)]
pub(in crate::replay) struct InputSampler {
    calls: InputFfi,
    input: Gd<Input>,
    /// Every action that has been met. One that the game erases stays here, so `has_action` is
    /// asked before `Input` is, which would log an error.
    actions: Vec<SampledAction>,
    /// Each name's place in `actions`.
    indices: NameMap<usize>,
    /// The sources that every sample reads, each with its index once it has one.
    always: Vec<(InputSource, Option<u16>)>,
    /// The same for the sensors, which are read on ticks alone.
    sensors: Vec<(InputSource, Option<u16>)>,
    /// The keys, buttons and axes that had an event and have not come to rest.
    touched: Vec<InputSource>,
    /// Whether an event may have changed any action since the last sample.
    pub is_touched: bool,
    /// Which of the built-in actions to look at next. They take turns, a sixteenth of them on each
    /// tick in which something is pressed.
    turn: usize,
    /// How many ticks have been sampled.
    ticks: u32,
    typing: Typing,
    /// Whether a key has gone down in one of the engine's fields since the typing began.
    pub has_field_keys: bool,
}

impl InputSampler {
    /// Lists the actions. The first sample then reads them all.
    pub fn new(calls: InputFfi) -> Self {
        let sensors = [
            (InputSource::Gravity, "gravity"),
            (InputSource::Accelerometer, "accelerometer"),
            (InputSource::Magnetometer, "magnetometer"),
            (InputSource::Gyroscope, "gyroscope"),
        ];
        // A phone warns when asked for a sensor that the project has not enabled.
        let is_mobile = Os::singleton().has_feature("mobile");
        let sensors = sensors.into_iter().filter(|(_, name)| {
            !is_mobile
                || settings::setting(&format!("input_devices/sensors/enable_{name}")).booleanize()
        });
        let mut sampler = Self {
            calls,
            input: Input::singleton(),
            actions: Vec::new(),
            indices: NameMap::default(),
            always: vec![
                (InputSource::MouseButtons, None),
                (InputSource::MouseMode, None),
            ],
            sensors: sensors.map(|(source, _)| (source, None)).collect(),
            touched: Vec::new(),
            is_touched: true,
            turn: 0,
            ticks: 0,
            typing: Typing::Unknown,
            has_field_keys: false,
        };
        sampler.list_actions();
        sampler
    }

    /// Learns of the actions that the game has added.
    pub fn list_actions(&mut self) {
        for name in InputMap::singleton().get_actions().iter_shared() {
            self.index_of(&name);
        }
    }

    /// Adds an action that is met for the first time. `None` if the input map lacks it.
    fn index_of(&mut self, name: &StringName) -> Option<usize> {
        self.indices.get_or(name, || {
            self.calls.has_action(name).then(|| {
                let text = name.to_string();
                self.actions.push(SampledAction {
                    name: name.clone(),
                    is_built_in: text.starts_with("ui_"),
                    source: InputSource::Action(text),
                    source_index: None,
                    is_typed: false,
                    polled_in: None,
                });
                self.actions.len() - 1
            })
        })
    }

    /// Notes what an event may have changed, so that the next sample reads it.
    pub fn mark_touched(&mut self, event: &Event) {
        self.is_touched |= !event.is_motion();
        let device = event.int(EventField::Device);
        let sources = match event.kind {
            // `Input` keeps a key under each of its three codes, and a game may poll any.
            EventKind::Key => vec![
                InputSource::Key(event.int(EventField::Keycode)),
                InputSource::PhysicalKey(event.int(EventField::PhysicalKeycode)),
                InputSource::KeyLabel(event.int(EventField::KeyLabel)),
            ],
            EventKind::JoypadButton => {
                vec![InputSource::JoyButton(
                    device,
                    event.int(EventField::ButtonIndex),
                )]
            }
            EventKind::JoypadMotion => {
                vec![InputSource::JoyAxis(device, event.int(EventField::Axis))]
            }
            _ => return,
        };
        for source in sources {
            if !self.touched.contains(&source) {
                self.touched.push(source);
            }
        }
    }

    /// Notes a key that has gone into one of the engine's fields, and hides its actions.
    pub fn mark_typed(&mut self, key: &Gd<InputEvent>) {
        self.has_field_keys |= key.is_pressed() && !key.is_echo();
        self.hide_actions_of(key);
    }

    /// Keeps the actions of a typed key at rest in the recording, until the typing is over.
    pub fn hide_actions_of(&mut self, key: &Gd<InputEvent>) {
        self.list_actions();
        self.typing = Typing::Yes;
        for action in &mut self.actions {
            action.is_typed |= self.calls.has_action(&action.name) && key.is_action(&action.name);
        }
    }

    /// Whether the game has polled one of a key's actions through `SReplay`, in the last `ticks`.
    pub fn has_polled_action_of(&self, key: &Gd<InputEvent>, ticks: u32) -> bool {
        let is_recent = |polled_in: u32| self.ticks.wrapping_sub(polled_in) <= ticks;
        self.actions.iter().any(|action| {
            action.polled_in.is_some_and(is_recent)
                && self.calls.has_action(&action.name)
                && key.is_action(&action.name)
        })
    }

    /// Updates which actions are kept out, as typing begins or ends.
    fn follow_typing(&mut self, now: Typing) {
        match (std::mem::replace(&mut self.typing, now), now) {
            // What is down when a recording starts in the middle of a word is that word's.
            (Typing::Unknown, Typing::Yes) => {
                for action in &mut self.actions {
                    action.is_typed = self.calls.has_action(&action.name)
                        && !live::action(&self.calls, &action.name).is_rest();
                }
            }
            (Typing::Yes, Typing::No) => {
                self.has_field_keys = false;
                for action in &mut self.actions {
                    action.is_typed = false;
                }
            }
            _ => {}
        }
    }

    /// Brings the recorder's open moment up to date with `Input`.
    ///
    /// After an event every action is looked at. Without one, a tick looks at the game's own
    /// actions, and at Godot's only while something is pressed. An action that is not at rest is
    /// always followed.
    pub fn sample(&mut self, recorder: &mut ReplayRecorder, letter_keys: LetterKeys) {
        const TURNS: usize = 16;
        let hides_keys = letter_keys == LetterKeys::Hidden;
        self.follow_typing(if hides_keys { Typing::Yes } else { Typing::No });
        let is_tick = recorder.kind() == MomentKind::Tick;
        self.ticks = self.ticks.wrapping_add(is_tick.into());
        let is_touched = std::mem::take(&mut self.is_touched);
        // With no event, only a script or a lost focus changes `Input`. A poll notices that for
        // itself and the next tick does otherwise, but an unchanged game's polls are not seen.
        let is_calm =
            !is_touched && !recorder.state().has_edges() && !recorder.environment().unchanged_game;
        if is_calm && !is_tick {
            return;
        }
        // Playback would release an action that an event has pressed and the recording lacks.
        if is_touched && recorder.environment().unchanged_game {
            self.list_actions();
        }
        let anything = InputReading::from_bits(self.input.is_anything_pressed());
        // While text is typed, this would give away when each key went down.
        if !hides_keys {
            recorder.set_source(&InputSource::Anything, anything);
        }
        let calls = &self.calls;
        // A script may press a built-in action with no event. Unless it is polled, a few ticks may pass.
        let is_turn = is_tick && anything.pressed();
        self.turn += usize::from(is_turn);
        // If no key, button or axis accounts for what is down, every built-in action is looked at.
        let is_unexplained = is_turn && self.touched.is_empty();
        for (index, action) in self.actions.iter_mut().enumerate() {
            let is_active = (action.source_index)
                .is_some_and(|source_index| !recorder.state().is_settled(source_index));
            // These few questions tell whether an action at rest is worth a whole reading.
            // `JustReleased` finds a press that is over already, and `RawStrength` a stick within
            // its deadzone.
            let parts: &[ActionQuery] = match (action.is_built_in, is_touched) {
                (_, true) => &[
                    ActionQuery::Pressed,
                    ActionQuery::JustReleased,
                    ActionQuery::RawStrength,
                ],
                (false, _) if is_tick => &[ActionQuery::Pressed, ActionQuery::JustReleased],
                (true, _) if is_unexplained || (is_turn && index % TURNS == self.turn % TURNS) => {
                    &[ActionQuery::Pressed]
                }
                _ => &[],
            };
            if !is_active && parts.is_empty() {
                continue;
            }
            let name = &action.name;
            let exists = calls.has_action(name);
            let is_as_noted = |source_index: u16| {
                calls.action(name, ActionQuery::RawStrength, false)
                    == recorder.state().get(source_index).raw_strength()
                    && calls.action(name, ActionQuery::JustReleased, false) == 0.0
            };
            // An action that is simply being held needs two questions, and not a whole reading.
            if is_calm && is_active && exists && action.source_index.is_some_and(is_as_noted) {
                continue;
            }
            if is_active || (exists && parts.iter().any(|&it| calls.action(name, it, false) != 0.0))
            {
                let reading = (exists && !action.is_typed).then(|| live::action(calls, name));
                note(
                    recorder,
                    &action.source,
                    &mut action.source_index,
                    reading.unwrap_or_default(),
                );
            }
        }

        let read = |source: &InputSource| live::read(&self.calls, &self.input, source);
        let sensors = if is_tick {
            &mut self.sensors[..]
        } else {
            &mut []
        };
        for (source, source_index) in self.always.iter_mut().chain(sensors) {
            note(recorder, source, source_index, read(source));
        }
        // With no event, a key goes up only by a lost focus, which releases everything at once. So
        // while anything is pressed, the keys need not be read.
        let keys_hold = is_calm && anything.pressed();
        self.touched.retain(|source| {
            if keys_hold && is_key(source) {
                return true;
            }
            let reading = read(source);
            // A game that asks `SReplay` for a letter gives it an index. Any other letter could only
            // give away what is typed into a field that the game draws itself.
            let is_private = source.is_character_key()
                && !recorder.environment().unchanged_game
                && recorder.find(source).is_none();
            if !is_private {
                recorder.set_source(source, reading);
            }
            !reading.is_rest()
        });
    }

    /// An action's reading, for a poll outside any moment. `None` if the action is unknown, or
    /// would give away typed text.
    pub fn storable_action(&mut self, name: &StringName) -> Option<InputReading> {
        let index = self.index_of(name)?;
        (!self.actions[index].is_typed).then(|| live::action(&self.calls, name))
    }

    /// Makes sure that playback gives the `answer` that the game has just been given. `question` is
    /// what it asked, and its `exact_match`. The whole action is read only if the recording has
    /// another answer.
    #[inline]
    pub fn action_polled(
        &mut self,
        recorder: &mut ReplayRecorder,
        name: &StringName,
        question: (ActionQuery, bool),
        answer: f32,
    ) {
        let Some(index) = self.index_of(name) else {
            return;
        };
        let action = &mut self.actions[index];
        let Some(source_index) = action
            .source_index
            .or_else(|| recorder.source_index(&action.source))
        else {
            return;
        };
        (action.source_index, action.polled_in) = (Some(source_index), Some(self.ticks));
        let (part, exact_match) = question;
        if !action.is_typed
            && part.of(recorder.state().get(source_index).matching(exact_match)) != answer
        {
            recorder.set(source_index, live::action(&self.calls, name));
        }
        recorder.count_poll(source_index);
    }
}

/// Makes sure that playback gives the `answer` that the game has just been given for a source other
/// than an action. A letter that is down while letters are hidden is not stored, though the poll is
/// counted.
pub(in crate::replay) fn note_poll(
    recorder: &mut ReplayRecorder,
    source: &InputSource,
    answer: InputReading,
    letter_keys: LetterKeys,
) {
    if let Some(source_index) = recorder.source_index(source) {
        if !(letter_keys == LetterKeys::Hidden && source.is_character_key() && answer.pressed()) {
            recorder.set(source_index, answer);
        }
        recorder.count_poll(source_index);
    }
}

/// Whether the source is a key of the keyboard, by any of its three codes.
fn is_key(source: &InputSource) -> bool {
    matches!(
        source,
        InputSource::Key(_) | InputSource::PhysicalKey(_) | InputSource::KeyLabel(_)
    )
}

/// Sets a source's reading, and gives it an index once it leaves its rest.
fn note(
    recorder: &mut ReplayRecorder,
    source: &InputSource,
    source_index: &mut Option<u16>,
    reading: InputReading,
) {
    match *source_index {
        Some(source_index) => recorder.set(source_index, reading),
        None if reading.is_rest() => {}
        None => *source_index = recorder.set_source(source, reading),
    }
}
