//! Plays into Godot's own `Input`, for a game that does not know of `SReplay`, and keeps real
//! devices out of it.
//!
//! `Input` takes in a real event before any code hears of it. So the input map's bindings are
//! pointed at a device that does not exist, except while a recorded event goes in, and each real
//! press or release is undone at once by its opposite.

use std::collections::HashMap;

use ghost_core::replay::{
    Event, EventField, EventKind, InputReading, InputSource, ReplayView, ViewKind,
};
use godot::classes::{Input, InputEvent, InputMap};
use godot::prelude::*;

use super::events;
use super::ffi::{ActionQuery, InputFfi};
use crate::engine::variant::to_gstring;

const NO_DEVICE: i32 = 0x5250;
/// The device of a mouse event that the engine makes from a touch, or the reverse.
const EMULATED_DEVICE: i32 = -1;
/// The metadata of an event that only corrects `Input`, and must reach no node.
pub(in crate::replay) const CORRECTION_META: &str = "_sreplay_quiet";

/// A key, button or axis: the kind of its events, and two numbers that tell it from others.
type ButtonId = (u8, i32, i32);

fn button_of(event: &Event) -> Option<ButtonId> {
    use EventField::{Axis, ButtonIndex, Device, Echo, Keycode, PhysicalKeycode};
    let (first, second) = match event.kind {
        EventKind::Key if !event.flag(Echo) => (event.int(PhysicalKeycode), event.int(Keycode)),
        EventKind::MouseButton => (event.int(ButtonIndex), 0),
        EventKind::JoypadButton => (event.int(ButtonIndex), event.int(Device)),
        EventKind::JoypadMotion => (event.int(Axis), event.int(Device)),
        _ => return None,
    };
    Some((event.kind as u8, first, second))
}

/// How far down an event leaves its button or axis, as bits. 0 is at rest.
fn level(event: &Event) -> i32 {
    event.int(EventField::Pressed) | event.int(EventField::AxisValue)
}

fn released(event: &Event) -> Event {
    let event = event.clone().with_int(EventField::Pressed, 0);
    event.with_int(EventField::AxisValue, 0)
}

/// Queues an event that changes `Input` and reaches no node.
pub(in crate::replay) fn queue_correction(event: &Event) {
    if let Some(mut made) = events::make(event) {
        made.set_meta(CORRECTION_META, &true.to_variant());
        Input::singleton().parse_input_event(&made);
    }
}

/// Leaves nothing pressed in `Input`. It flushes the queue, which can run scripts.
pub(in crate::replay) fn release_all(releases: &[Event]) {
    let mut input = Input::singleton();
    releases.iter().for_each(queue_correction);
    for action in InputMap::singleton().get_actions().iter_shared() {
        if input.is_action_pressed(&action) || input.get_action_raw_strength(&action) != 0.0 {
            input.action_release(&action);
        }
    }
    input.flush_buffered_events();
}

#[derive(Debug)]
pub(in crate::replay) struct Injector {
    calls: InputFfi,
    /// The bindings that are switched off, with their own devices.
    disabled: Vec<(Gd<InputEvent>, i32)>,
    /// The recorded events that left something down.
    held: HashMap<ButtonId, Event>,
    /// The recorded event that is going in.
    going_in: Option<InstanceId>,
    /// The recorded actions, and their slots.
    actions: Vec<(StringName, u16)>,
    /// The slots of those that were down on the last tick.
    down_on_last_tick: Vec<u16>,
}

impl Injector {
    pub fn new(calls: InputFfi, sources: &[InputSource]) -> Self {
        let actions = sources
            .iter()
            .zip(0..)
            .filter_map(|(source, slot)| match source {
                InputSource::Action(name) => Some((StringName::from(&to_gstring(name)), slot)),
                _ => None,
            });
        Self {
            calls,
            disabled: Vec::new(),
            held: HashMap::new(),
            going_in: None,
            actions: actions.collect(),
            down_on_last_tick: Vec::new(),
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

    /// Undoes [`enable_bindings`](Self::enable_bindings).
    pub fn disable_bindings(&mut self) {
        if self.disabled.is_empty() {
            self.disable_new_bindings();
        }
    }

    pub fn enable_bindings(&mut self) {
        for (mut binding, device) in self.disabled.drain(..) {
            binding.set_device(device);
        }
    }

    /// Notes that a recorded `event` is about to go into `Input` as `made`.
    pub fn begin_injecting(&mut self, event: &Event, made: &Gd<InputEvent>) {
        if !event.is_motion() {
            self.enable_bindings();
        }
        match button_of(event) {
            Some(button) if level(event) == 0 => drop(self.held.remove(&button)),
            Some(button) => drop(self.held.insert(button, event.clone())),
            None => {}
        }
        self.going_in = Some(made.instance_id());
    }

    pub fn end_injecting(&mut self) {
        self.going_in = None;
    }

    /// Whether the event that is passing through the tree is a recorded one.
    pub fn is_injecting(&self) -> bool {
        self.going_in.is_some()
    }

    /// Whether `event` is the recorded one that is going in, or one that the engine made from it.
    pub fn is_recorded(&self, event: &Gd<InputEvent>) -> bool {
        let is_from = |id| id == event.instance_id() || event.get_device() == EMULATED_DEVICE;
        self.going_in.is_some_and(is_from)
    }

    /// The event that undoes what a `real` one has done to `Input`.
    pub fn opposite_of(&self, real: &Event) -> Option<Event> {
        let held = self.held.get(&button_of(real)?).cloned();
        Some(held.unwrap_or_else(|| released(real))).filter(|wanted| level(wanted) != level(real))
    }

    /// The events that would lift everything that the replay holds down.
    pub fn take_releases(&mut self) -> Vec<Event> {
        let held = self.held.drain();
        held.map(|(_, event)| released(&event)).collect()
    }

    /// Makes `Input`'s actions what the entered tick recorded, where no event did: the recording
    /// had `action_press` calls or lost the focus, or this window has lost it. A change that the
    /// tick saw as an edge must be made `before_tick`, and any other once it has begun.
    pub fn sync_actions(&mut self, view: &ReplayView, before_tick: bool, has_injected_press: bool) {
        if !before_tick {
            let slots = self.actions.iter().map(|it| it.1);
            self.down_on_last_tick.clear();
            (self.down_on_last_tick)
                .extend(slots.filter(|&slot| view.peek(ViewKind::Tick, slot).pressed()));
        }
        let (mut input, calls) = (Input::singleton(), &self.calls);
        for (name, slot) in self.actions.iter().filter(|it| calls.has_action(&it.0)) {
            let wanted = view.peek(ViewKind::Tick, *slot);
            let was_pressed = calls.action(name, ActionQuery::Pressed, false) != 0.0;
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
            let is_forgotten_release =
                before_tick && has_edge && !wanted.pressed() && !has_injected_press;
            let is_due = is_forgotten_release || (differs && (has_edge || !before_tick));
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

    pub fn undo_new_presses(&mut self) {
        let is_new = |(name, slot): &&(StringName, u16)| {
            !self.down_on_last_tick.contains(slot)
                && self.calls.has_action(name)
                && self.calls.action(name, ActionQuery::Pressed, false) != 0.0
        };
        for (name, _) in self.actions.iter().filter(is_new) {
            Input::singleton().action_release(name);
        }
    }

    /// The events that make `Input`'s keys what was recorded, after a loss of focus then or now.
    pub fn key_corrections(&mut self, view: &ReplayView) -> Vec<Event> {
        let mut corrections = Vec::new();
        self.held.retain(|&(_, physical, code), event| {
            let key = match code {
                0 => InputSource::PhysicalKey(physical),
                _ => InputSource::Key(code),
            };
            if event.kind != EventKind::Key || view.slot(&key).is_none() {
                return true;
            }
            let is_down = view.latest(&key).pressed();
            if Some(is_down) != self.calls.key_or_pad(&key).map(InputReading::pressed) {
                corrections.push(event.clone().with_int(EventField::Pressed, is_down));
            }
            is_down
        });
        corrections
    }
}
