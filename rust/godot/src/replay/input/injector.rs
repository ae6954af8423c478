//! Plays into Godot's own `Input`, for a game that does not know of `SReplay`, and keeps real
//! devices out of it.
//!
//! `Input` takes in a real event before any code hears of it. So the input map's bindings are
//! pointed at a device that does not exist, except while a recorded event goes in, and each real
//! press or release is undone at once by its opposite.
//!
//! Recorded events do most of the work, and the driver sends them between `begin_injecting` and
//! `end_injecting`. What changed with no event, by `action_press` or a lost focus, is put right by
//! `sync_actions` and `key_corrections`.

use ghost_core::replay::session::{PlaySession, SyncTime};
use ghost_core::replay::{
    Event, EventField, EventKind, InputReading, InputSource, ReplayView, ViewKind,
};
use godot::classes::{Input, InputEvent, InputEventMouse, InputMap};
use godot::prelude::*;

use super::buttons::{self, HeldButtons};
use super::corrections;
use crate::engine::gdext::input_calls::{ActionQuery, InputFfi};
use crate::engine::variant::to_gstring;

/// The device that a binding has while it is switched off. The input map matches an event only with
/// the bindings of its device, and no real one has this number.
const NO_DEVICE: i32 = 0x5250;

/// Leaves nothing pressed in `Input`. `releases` lift the keys and buttons, which only events can,
/// and actions are released directly. It flushes the queue, which can run scripts.
pub(in crate::replay) fn release_all(releases: &[Event]) {
    let mut input = Input::singleton();
    releases.iter().for_each(corrections::queue);
    for action in InputMap::singleton().get_actions().iter_shared() {
        if input.is_action_pressed(&action) || input.get_action_raw_strength(&action) != 0.0 {
            input.action_release(&action);
        }
    }
    input.flush_buffered_events();
}

/// What a playback has done to `Input` and to the input map's bindings.
#[derive(Debug)]
pub(in crate::replay) struct Injector {
    calls: InputFfi,
    /// The bindings that are switched off, with their own devices. It is empty while they are on.
    disabled: Vec<(Gd<InputEvent>, i32)>,
    /// The recorded events that left something down.
    held: HeldButtons,
    /// The recorded event that `Input` and the nodes are being given.
    going_in: Option<InstanceId>,
    /// The recorded actions, and their source indices.
    actions: Vec<(StringName, u16)>,
    /// The source indices of the actions that were down on the last tick, or before the first one as the
    /// recording began.
    down_on_last_tick: Vec<u16>,
    /// Where the last recorded event put the pointer, in window pixels.
    pointer: Option<Vector2>,
    /// Whether the recorded pointer has left the window since that event.
    pub has_pointer_left: bool,
    /// Where `Input` takes it to be, which is the last event's global position.
    input_pointer: Option<Vector2>,
    /// While the watcher's code looks at the bindings: how many had been switched off. With 0 they
    /// were on already, and stay on afterwards.
    before_watcher: Option<usize>,
}

impl Injector {
    /// `sources` are the replay's, in the order of their indices.
    pub fn new(calls: InputFfi, sources: &[InputSource]) -> Self {
        let actions = sources
            .iter()
            .zip(0..)
            .filter_map(|(source, source_index)| match source {
                InputSource::Action(name) => {
                    Some((StringName::from(&to_gstring(name)), source_index))
                }
                _ => None,
            });
        Self {
            calls,
            disabled: Vec::new(),
            held: HeldButtons::default(),
            going_in: None,
            before_watcher: None,
            actions: actions.collect(),
            down_on_last_tick: Vec::new(),
            pointer: None,
            has_pointer_left: false,
            input_pointer: None,
        }
    }

    /// Switches off every binding that is on. It looks at the whole input map.
    pub fn disable_new_bindings(&mut self) {
        let mut map = InputMap::singleton();
        for action in map.get_actions().iter_shared() {
            for mut binding in map.action_get_events(&action).iter_shared() {
                let device = binding.get_device();
                if device != NO_DEVICE {
                    binding.set_device(NO_DEVICE);
                    self.disabled.push((binding, device));
                }
            }
        }
    }

    /// Undoes [`enable_bindings`](Self::enable_bindings). It costs nothing if they are off already,
    /// and then misses any that the game has added since.
    pub fn disable_bindings(&mut self) {
        if self.disabled.is_empty() {
            self.disable_new_bindings();
        }
    }

    /// Switches the bindings on for a look by the watcher's code, or back to how they were. Call it
    /// in pairs.
    pub fn toggle_for_watcher(&mut self) {
        match self.before_watcher.take() {
            None => {
                self.before_watcher = Some(self.disabled.len());
                self.enable_bindings();
            }
            Some(0) => {}
            Some(_) => self.disable_new_bindings(),
        }
    }

    /// Gives each binding its own device again.
    pub fn enable_bindings(&mut self) {
        for (mut binding, device) in self.disabled.drain(..) {
            binding.set_device(device);
        }
    }

    /// Notes that a recorded `event` is about to go into `Input` as `made`, and switches the
    /// bindings on for it. They stay on until `disable_bindings`, so that several events share one
    /// switch.
    pub fn begin_injecting(&mut self, event: &Event, made: &Gd<InputEvent>) {
        // A motion matches no binding, and switching them all is the costly part.
        if !event.is_motion() {
            self.enable_bindings();
        }
        self.held.note(event);
        if matches!(event.kind, EventKind::MouseMotion | EventKind::MouseButton) {
            self.pointer = event.position().map(Vector2::from_array);
            self.has_pointer_left = false;
        }
        if let Ok(mouse) = made.clone().try_cast::<InputEventMouse>() {
            self.input_pointer = Some(mouse.get_global_position());
        }
        self.going_in = Some(made.instance_id());
    }

    /// Presses an action that was down when the recording began, unless its key has done so.
    pub fn hold_action(&mut self, press: &Event) {
        let name = StringName::from(&to_gstring(&press.action));
        if !self.calls.has_action(&name) {
            return;
        }
        let recorded = self.actions.iter().filter(|it| it.0 == name);
        self.down_on_last_tick.extend(recorded.map(|it| it.1));
        if self.calls.action(&name, ActionQuery::Pressed, false) == 0.0 {
            let strength = f32::from_bits(press.int(EventField::Strength) as u32);
            (Input::singleton().action_press_ex(&name))
                .strength(strength)
                .done();
        }
    }

    /// Where the last recorded mouse event put the pointer, in window pixels. `None` before the
    /// first.
    pub fn pointer(&self) -> Option<Vector2> {
        self.pointer
    }

    /// The same, but `None` also while it is outside the window.
    pub fn hover(&self) -> Option<Vector2> {
        self.pointer.filter(|_| !self.has_pointer_left)
    }

    /// Where `Input` takes the pointer to be after the recorded events.
    pub fn input_pointer(&self) -> Option<Vector2> {
        self.input_pointer
    }

    /// Call it once the event's handlers have run.
    pub fn end_injecting(&mut self) {
        self.going_in = None;
    }

    /// Whether the event that is passing through the tree is a recorded one.
    pub fn is_injecting(&self) -> bool {
        self.going_in.is_some()
    }

    /// Whether `event` is the recorded one that is going in, or one that the engine made from it,
    /// such as a touch that it emulates from the mouse.
    pub fn is_recorded(&self, event: &Gd<InputEvent>) -> bool {
        let is_from =
            |id| id == event.instance_id() || event.get_device() == Event::EMULATED_DEVICE;
        self.going_in.is_some_and(is_from)
    }

    /// The event that undoes what a `real` one has done to `Input`. `None` if it has left its
    /// button as the replay has it.
    pub fn opposite_of(&self, real: &Event) -> Option<Event> {
        self.held.opposite_of(real)
    }

    /// The events that would lift everything that the replay holds down. It then counts as lifted.
    pub fn take_releases(&mut self) -> Vec<Event> {
        self.held.take_releases()
    }

    /// Makes `Input`'s actions what the entered tick recorded, where no event did so. That happens
    /// if the recorded game called `action_press` or lost the focus, or if this window has lost it.
    ///
    /// It is called twice for a tick, since `Input` stamps an edge with the number of the next
    /// tick. A change that the tick saw as an edge must be made before the tick, and any other once
    /// it has begun.
    pub fn sync_actions(&mut self, session: &PlaySession, time: SyncTime) {
        let (view, has_injected_press) = (session.view(), session.has_injected_press());
        let before_tick = time == SyncTime::BeforeTick;
        if !before_tick {
            let source_indices = self.actions.iter().map(|it| it.1);
            self.down_on_last_tick.clear();
            (self.down_on_last_tick).extend(
                source_indices
                    .filter(|&source_index| view.peek(ViewKind::Tick, source_index).pressed()),
            );
        }
        let (mut input, calls) = (Input::singleton(), &self.calls);
        for (name, source_index) in self.actions.iter().filter(|it| calls.has_action(&it.0)) {
            let wanted = view.peek(ViewKind::Tick, *source_index);
            let was_pressed = calls.action(name, ActionQuery::Pressed, false) != 0.0;
            // Down and up again within one tick, with no event to give `Input` those edges.
            let is_tap = before_tick
                && wanted.just_pressed()
                && wanted.just_released()
                && !has_injected_press;
            let has_edge = match wanted.pressed() {
                true => wanted.just_pressed(),
                false => wanted.just_released(),
            };
            let differs = was_pressed != wanted.pressed()
                || (was_pressed
                    && calls.action(name, ActionQuery::Strength, false) != wanted.strength());
            // `Input` has the action up already, and so would show no edge for it.
            let is_forgotten_release =
                before_tick && has_edge && !wanted.pressed() && !has_injected_press;
            let is_due = is_forgotten_release || (differs && (has_edge || !before_tick));
            // `Input` keeps the two edges apart, so a press and a release in a row show both. The
            // last call leaves the action as the tick had it.
            if is_tap && !was_pressed {
                input.action_press(name);
            }
            if is_tap || (is_due && !wanted.pressed()) {
                input.action_release(name);
            }
            if wanted.pressed() && (is_tap || is_due) {
                input
                    .action_press_ex(name)
                    .strength(wanted.strength())
                    .done();
            }
        }
    }

    /// Releases the recorded actions that are down and were not on the last tick. `Input` forgets
    /// their edges while the playback is held, so `sync_actions` has to press them anew.
    pub fn undo_new_presses(&mut self) {
        let is_new = |(name, source_index): &&(StringName, u16)| {
            !self.down_on_last_tick.contains(source_index)
                && self.calls.has_action(name)
                && self.calls.action(name, ActionQuery::Pressed, false) != 0.0
        };
        for (name, _) in self.actions.iter().filter(is_new) {
            Input::singleton().action_release(name);
        }
    }

    /// The events that make `Input`'s keys what was recorded. A loss of the focus releases keys
    /// with no event, whether in the recording or in this window. Only keys that the replay has
    /// pressed, and that the file has readings of, are looked at.
    pub fn key_corrections(&mut self, view: &ReplayView) -> Vec<Event> {
        let mut corrections = Vec::new();
        self.held.retain(|event| {
            let key = buttons::key_of(event);
            if event.kind != EventKind::Key || view.source_index(&key).is_none() {
                return true;
            }
            let is_down = view.latest(&key).pressed();
            // The key was let go by a lost focus, in the recording or here.
            if Some(is_down) != self.calls.key_or_pad(&key).map(InputReading::pressed) {
                corrections.push(event.clone().with_int(EventField::Pressed, is_down));
            }
            is_down
        });
        corrections
    }
}
