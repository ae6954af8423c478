//! Plays into Godot's own `Input`, for a game that does not know of `SReplay`, and keeps real
//! devices out of it.
//!
//! `Input` takes in a real event before any code hears of it. So the input map's bindings are
//! pointed at a device that does not exist, except while a recorded event goes in, and each real
//! press or release is undone at once by its opposite.

use std::collections::HashMap;

use ghost_core::replay::{Event, EventKind, InputReading, InputSource, ViewKind};
use godot::classes::{Control, Input, InputEvent, InputMap};
use godot::prelude::*;

use super::PlaySession;
use crate::engine::variant::to_gstring;
use crate::replay::raw::ActionQuery;
use crate::replay::{Deck, events, live};

const NO_DEVICE: i32 = 0x5250;
/// The metadata of an event that only corrects `Input`.
pub(in crate::replay) const QUIET: &str = "_sreplay_quiet";
/// The group of the controls that the real pointer still reaches.
const LIVE_GROUP: &str = "sreplay_live";

/// A key, button or axis.
type ButtonId = (u8, i32, i32);

fn switch(event: &Event) -> Option<ButtonId> {
    let (a, b) = match event.kind {
        EventKind::Key if event.int("echo") == 0 => ("physical_keycode", "keycode"),
        EventKind::MouseButton => ("button_index", ""),
        EventKind::JoypadButton => ("button_index", "device"),
        EventKind::JoypadMotion => ("axis", "device"),
        _ => return None,
    };
    Some((event.kind as u8, event.int(a), event.int(b)))
}

fn level(event: &Event) -> i32 {
    event.int("pressed") | event.int("axis_value")
}

fn released(event: &Event) -> Event {
    event
        .clone()
        .with_int("pressed", 0)
        .with_int("axis_value", 0)
}

/// Queues an event that changes `Input` and reaches no node.
fn correct(event: &Event) {
    if let Some(mut made) = events::make(event) {
        made.set_meta(QUIET, &true.to_variant());
        Input::singleton().parse_input_event(&made);
    }
}

#[derive(Debug, Default)]
pub(super) struct Injector {
    /// The bindings that are switched off, with their own devices.
    bindings: Vec<(Gd<InputEvent>, i32)>,
    /// The recorded events that left something down.
    held: HashMap<ButtonId, Event>,
    /// The recorded event that is going in.
    going_in: Option<InstanceId>,
    /// Whether an event that is not a motion has gone in since the last tick.
    pub has_pressed: bool,
    /// Whether the real pointer is dragging a live control.
    is_dragging: bool,
    /// The recorded actions, and their slots.
    actions: Vec<(StringName, u16)>,
    /// The window's size before the replay, and the recorded size that it was last given.
    sizes: Option<(Vector2i, InputReading)>,
}

impl Injector {
    pub fn new(sources: &[InputSource]) -> Self {
        let actions = sources
            .iter()
            .zip(0..)
            .filter_map(|(source, slot)| match source {
                InputSource::Action(name) => Some((StringName::from(&to_gstring(name)), slot)),
                _ => None,
            });
        let mut injector = Self {
            actions: actions.collect(),
            ..Self::default()
        };
        injector.unbind();
        injector
    }

    pub fn is_bound(&self) -> bool {
        self.bindings.is_empty()
    }

    pub fn unbind(&mut self) {
        let mut map = InputMap::singleton();
        for action in map.get_actions().iter_shared() {
            for mut binding in map.action_get_events(&action).iter_shared() {
                let device = binding.get_device();
                if device != NO_DEVICE {
                    binding.set_device(NO_DEVICE);
                    self.bindings.push((binding, device));
                }
            }
        }
    }

    pub fn bind(&mut self) {
        for (mut binding, device) in self.bindings.drain(..) {
            binding.set_device(device);
        }
    }

    /// The events that would lift everything that the replay holds down.
    pub fn take_releases(&mut self) -> Vec<Event> {
        self.held
            .drain()
            .map(|(_, event)| released(&event))
            .collect()
    }

    pub fn original_size(&self) -> Option<Vector2i> {
        self.sizes.map(|sizes| sizes.0)
    }
}

/// Leaves nothing pressed in `Input`.
pub(super) fn release_all(releases: &[Event]) {
    let mut input = Input::singleton();
    releases.iter().for_each(correct);
    for action in InputMap::singleton().get_actions().iter_shared() {
        if input.is_action_pressed(&action) || input.get_action_raw_strength(&action) != 0.0 {
            input.action_release(&action);
        }
    }
    input.flush_buffered_events();
}

impl PlaySession {
    /// Whether the event that is passing through the tree is a recorded one.
    pub fn is_injecting(&self) -> bool {
        self.injector
            .as_ref()
            .is_some_and(|it| it.going_in.is_some())
    }
    /// Makes `Input`'s actions what the entered tick recorded, where no event did: the recording
    /// had `action_press` calls or lost the focus, or this window has lost it. A change that the
    /// tick saw as an edge must be made `before_tick`, and any other once it has begun.
    pub(super) fn match_actions(&mut self, before_tick: bool) {
        let Some(injector) = &self.injector else {
            return;
        };
        let mut input = Input::singleton();
        for (name, slot) in injector
            .actions
            .iter()
            .filter(|it| self.calls.has_action(&it.0))
        {
            let wanted = self.playback.peek(ViewKind::Tick, *slot);
            let was_pressed = self.calls.action(name, ActionQuery::Pressed, false) != 0.0;
            let is_tap = before_tick
                && wanted.just_pressed()
                && wanted.just_released()
                && !injector.has_pressed;
            let has_edge = if wanted.pressed() {
                wanted.just_pressed()
            } else {
                wanted.just_released()
            };
            let differs = was_pressed != wanted.pressed()
                || (was_pressed
                    && self.calls.action(name, ActionQuery::Strength, false) != wanted.strength());
            if is_tap && !was_pressed {
                input.action_press(name);
            }
            if is_tap || (differs && !wanted.pressed() && (has_edge || !before_tick)) {
                input.action_release(name);
            }
            if wanted.pressed() && (is_tap || (differs && (has_edge || !before_tick))) {
                input
                    .action_press_ex(name)
                    .strength(wanted.strength())
                    .done();
            }
        }
    }

    /// The events that make `Input`'s keys what was recorded, after a loss of focus then or now.
    pub(super) fn key_corrections(&mut self) -> Vec<Event> {
        let mut corrections = Vec::new();
        let held = self.injector.iter_mut().map(|injector| &mut injector.held);
        held.for_each(|held| {
            held.retain(|&(_, physical, code), event| {
                let key = if code != 0 {
                    InputSource::Key(code)
                } else {
                    InputSource::PhysicalKey(physical)
                };
                if event.kind != EventKind::Key || self.playback.slot(&key).is_none() {
                    return true;
                }
                let is_down = self.playback.latest(&key).pressed();
                if Some(is_down) != self.calls.switch(&key).map(InputReading::pressed) {
                    corrections.push(event.clone().with_int("pressed", is_down));
                }
                is_down
            });
        });
        corrections
    }
}

impl Deck {
    /// Sends a recorded event through `Input` and the tree, as if a device had.
    pub fn inject(&mut self, event: &Event, made: Gd<InputEvent>) {
        let mut input = Input::singleton();
        input.flush_buffered_events();
        self.injector(|injector| {
            if !event.is_motion() {
                injector.has_pressed = true;
                injector.bind();
            }
            match switch(event) {
                Some(switch) if level(event) == 0 => drop(injector.held.remove(&switch)),
                Some(switch) => drop(injector.held.insert(switch, event.clone())),
                None => {}
            }
            injector.going_in = Some(made.instance_id());
        });
        input.parse_input_event(&made);
        input.flush_buffered_events();
        self.injector(|injector| injector.going_in = None);
    }

    /// Switches the bindings off again after [`inject`](Self::inject).
    pub(super) fn unbind(&mut self) {
        self.injector(|injector| injector.is_bound().then(|| injector.unbind()));
    }

    /// Switches off the bindings that a scene added as it got ready.
    pub fn unbind_new(&mut self) {
        self.injector(Injector::unbind);
    }

    pub(super) fn correct_keys(&mut self) {
        let corrections = self
            .playing(PlaySession::key_corrections)
            .unwrap_or_default();
        corrections.iter().for_each(correct);
    }

    /// Undoes an event that is not the replay's. Returns whether to keep it from the nodes.
    pub fn keep_out(&mut self, event: &Gd<InputEvent>) -> bool {
        const EMULATED: i32 = -1;
        let is_ours = |id: InstanceId| id == event.instance_id() || event.get_device() == EMULATED;
        if self.injector(|injector| injector.going_in.is_some_and(is_ours)) != Some(false) {
            return false;
        }
        let Some(mut copy) = events::read(event) else {
            return true;
        };
        let wanted = self.injector(|injector| {
            let held = injector.held.get(&switch(&copy)?).cloned();
            Some(held.unwrap_or_else(|| released(&copy)))
        });
        if let Some(wanted) = wanted.flatten().filter(|it| level(it) != level(&copy)) {
            correct(&wanted);
        }

        copy.in_window = true;
        let copy = copy.stretched(live::stretch(&crate::replay::stage::root_of(&self.tree())));
        let live: Vec<_> = self
            .tree()
            .get_nodes_in_group(LIVE_GROUP)
            .iter_shared()
            .collect();
        let Some(point) = events::vector(&copy, "position") else {
            self.tell_live_nodes(live, event);
            return true;
        };
        let mut controls = live
            .into_iter()
            .filter_map(|it| it.try_cast::<Control>().ok());
        let is_over = controls.any(|control| {
            let rect = Rect2::new(Vector2::ZERO, control.get_size());
            control.is_visible_in_tree()
                && (control.get_global_transform_with_canvas() * rect).contains_point(point)
        });
        let passes = self.injector(|injector| {
            let passes = is_over || injector.is_dragging;
            if !copy.is_motion() {
                injector.is_dragging = passes && copy.int("pressed") != 0;
            }
            passes
        });
        passes != Some(true)
    }

    /// Hands a real key or pad event to the live controls, with the bindings on for them to match.
    fn tell_live_nodes(&mut self, nodes: Vec<Gd<Node>>, event: &Gd<InputEvent>) {
        const METHOD: &str = "_sreplay_live_input";
        for mut node in nodes {
            if node.is_instance_valid() && node.has_method(METHOD) {
                self.injector(Injector::bind);
                node.call(METHOD, &[event.to_variant()]);
                self.unbind();
            }
        }
    }

    /// Gives the window its recorded size, so that the GUI is laid out as it was.
    pub(super) fn match_window(&mut self, size: InputReading) {
        const LARGEST: f32 = 16_384.0;
        let [width, height, _] = size.floats();
        let mut root = crate::replay::stage::root_of(&self.tree());
        let is_new = self.injector(|injector| {
            let (original, last) = injector
                .sizes
                .unwrap_or((root.get_size(), InputReading::default()));
            injector.sizes = Some((original, size));
            last != size
        });
        let is_sane = [width, height]
            .iter()
            .all(|side| (1.0..=LARGEST).contains(side));
        if is_new == Some(true) && is_sane {
            root.set_size(Vector2::new(width, height).to_vector2i());
        }
    }

    pub(super) fn injector<R>(&mut self, borrow: impl FnOnce(&mut Injector) -> R) -> Option<R> {
        self.playing(|session| session.injector.as_mut().map(borrow))?
    }
}
