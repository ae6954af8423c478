//! The event that lets a session run between two ticks.
//!
//! The engine has no callback there, but with agile flushing it hands out waiting events before
//! each tick and each frame.
//!
//! So an event of ours in that queue is a callback. It is told by its device, and swallowed before any
//! node sees it.

use godot::classes::{Input, InputEvent, InputEventAction};
use godot::prelude::*;

use crate::engine::gdext::raw_object::RawObject;

/// The device of wake-up events. No real one has it.
const WAKE_UP_DEVICE: i32 = -0x5250;

/// Queues a wake-up, which comes back through `window_input` at the engine's next flush of events.
/// It names no action, so it changes nothing in `Input`.
pub(in crate::replay) fn queue() {
    let event = InputEventAction::new_gd();
    RawObject::new(&event)
        .upcast::<InputEvent>()
        .set_device(&WAKE_UP_DEVICE.into());
    Input::singleton().parse_input_event(&event);
}

/// Whether `event` was made by [`queue`]. Every event of the window is asked this, so it is a
/// direct call.
pub(in crate::replay) fn is_wake_up(event: &Gd<InputEvent>) -> bool {
    RawObject::new(event).get_device() == Some(WAKE_UP_DEVICE.into())
}
