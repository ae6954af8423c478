//! Which keys, buttons and axes are down. `Input` can be asked about each one, but has no list.
//!
//! So the events are followed. A recording that starts in mid-game needs the list to store what is held
//! already, and a playback to undo the watcher's presses and to let go of its own.

use std::collections::BTreeMap;

use ghost_core::replay::{Event, EventField, EventKind, InputSource};
use godot::classes::{Input, InputMap};
use godot::prelude::*;

use super::live;
use crate::engine::gdext::input_calls::{ActionQuery, InputFfi};

/// A key, button or axis: the kind of its events, and two numbers that tell it from others.
type ButtonId = (u8, i32, i32);

/// The key, button or axis that an event is about. `None` for an event that puts nothing down or
/// up, such as a motion or a key's echo.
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
    // An event has at most one of the two fields, and the other reads as 0.
    event.int(EventField::Pressed) | event.int(EventField::AxisValue)
}

/// The event that puts the same button up, or the same axis at rest.
fn released(event: &Event) -> Event {
    let event = event.clone().with_int(EventField::Pressed, 0);
    event.with_int(EventField::AxisValue, 0)
}

/// The source that tells whether the key of a key event is down: its keycode, or for an event
/// without one its physical keycode.
pub(super) fn key_of(event: &Event) -> InputSource {
    match event.int(EventField::Keycode) {
        0 => InputSource::PhysicalKey(event.int(EventField::PhysicalKeycode)),
        code => InputSource::Key(code),
    }
}

/// Whether `Input` has the event's button or axis down.
fn is_down(event: &Event, calls: &InputFfi) -> bool {
    use EventField::{Axis, ButtonIndex, Device};
    let read = |source| live::read(calls, &Input::singleton(), &source);
    let (device, button) = (event.int(Device), event.int(ButtonIndex));
    match event.kind {
        EventKind::Key => read(key_of(event)).pressed(),
        EventKind::JoypadButton => read(InputSource::JoyButton(device, button)).pressed(),
        EventKind::JoypadMotion => !read(InputSource::JoyAxis(device, event.int(Axis))).is_rest(),
        _ => {
            // Button 1 is bit 0.
            let mask = read(InputSource::MouseButtons).bits;
            (mask.checked_shr((button as u32).wrapping_sub(1))).is_some_and(|bits| bits & 1 != 0)
        }
    }
}

/// The last event of each key, button and axis that its events have left down.
#[derive(Debug, Default)]
pub(in crate::replay) struct HeldButtons(BTreeMap<ButtonId, Event>);

impl HeldButtons {
    /// Follows any event. Those that put nothing down or up are passed over.
    pub fn note(&mut self, event: &Event) {
        match button_of(event) {
            Some(button) if level(event) == 0 => drop(self.0.remove(&button)),
            Some(button) => drop(self.0.insert(button, event.clone())),
            None => {}
        }
    }

    /// The event that undoes what `other`, which was not noted here, has done to `Input`: the noted
    /// event if its button is held, and else a release. `None` if there is nothing to undo.
    pub fn opposite_of(&self, other: &Event) -> Option<Event> {
        let held = self.0.get(&button_of(other)?).cloned();
        let wanted = held.unwrap_or_else(|| released(other));
        (level(&wanted) != level(other)).then_some(wanted)
    }

    /// The events that would lift everything. All of it is forgotten here.
    pub fn take_releases(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.0).values().map(released).collect()
    }

    /// Forgets the events that `keep` refuses, as when something other than an event has let go of
    /// their buttons.
    pub fn retain(&mut self, mut keep: impl FnMut(&Event) -> bool) {
        self.0.retain(|_, event| keep(event));
    }

    /// The events that would bring `Input` from rest to how it is now. Actions come last, as a script
    /// or a touch button may have pressed one with no key.
    pub fn presses(&self, calls: &InputFfi) -> Vec<Event> {
        // A lost focus releases everything, with no event.
        let buttons = self.0.values().filter(|event| is_down(event, calls));
        let mut presses: Vec<_> = buttons.cloned().collect();
        for action in InputMap::singleton().get_actions().iter_shared() {
            if calls.action(&action, ActionQuery::Pressed, false) != 0.0 {
                let strength = calls.action(&action, ActionQuery::Strength, false);
                let mut press = Event::new(EventKind::Action).with_int(EventField::Pressed, true);
                press.action = action.to_string();
                presses.push(press.with_floats(EventField::Strength, &[strength]));
            }
        }
        presses
    }
}
