//! Noticing a text field that the game draws itself: a script reads a key event's `unicode`.
//!
//! A recording then keeps that letter out, unless an action uses its key or the game polls it.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicI64, Ordering};

use ghost_core::replay::{Event, EventField};
use godot::prelude::*;
use parking_lot::Mutex;

use super::{DesyncGuard, GuardSession, Role};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};

/// The event that is passing through the tree, or 0 once its character has been read.
static UNREAD: AtomicI64 = AtomicI64::new(0);

/// The codes of the keys that the game has polled in this recording.
static POLLED: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if session.role == Role::Recording {
        POLLED.lock().clear();
        for method in [
            "is_key_pressed",
            "is_physical_key_pressed",
            "is_key_label_pressed",
        ] {
            session.stand_in(EngineMethod("Input", method, 1_938_909_964), &note_polling);
        }
        session.stand_in(
            EngineMethod("InputEventKey", "get_unicode", 3_905_245_786),
            &note_reading,
        );
    }
    None
}

/// Starts watching the key event with this instance id.
pub(in crate::replay) fn watch(event: i64) {
    UNREAD.store(event, Ordering::Relaxed);
}

/// Whether a script has read its character.
pub(in crate::replay) fn has_been_read() -> bool {
    UNREAD.load(Ordering::Relaxed) == 0
}

/// Notes that the game has asked whether the key with this code is down.
pub(in crate::replay) fn note_poll(code: i32) {
    POLLED.lock().insert(code);
}

/// Whether it has asked that of an event's key, which is then one of its controls.
pub(in crate::replay) fn is_polled(key: &Event) -> bool {
    let codes = [
        EventField::Keycode,
        EventField::PhysicalKeycode,
        EventField::KeyLabel,
    ];
    codes
        .into_iter()
        .any(|field| POLLED.lock().contains(&key.int(field)))
}

fn note_polling(call: &ScriptCall<'_>) -> Variant {
    if let Some(code) = call
        .arguments
        .first()
        .and_then(|it| it.try_to::<i32>().ok())
    {
        note_poll(code);
    }
    call.original()
}

fn note_reading(call: &ScriptCall<'_>) -> Variant {
    if call.object_id().map(InstanceId::to_i64) == Some(UNREAD.load(Ordering::Relaxed)) {
        UNREAD.store(0, Ordering::Relaxed);
    }
    call.original()
}
