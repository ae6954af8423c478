//! Noticing a text field that the game draws itself: a script reads a key event's `unicode`.
//!
//! A recording then keeps that letter out, unless an action uses it.

use std::sync::atomic::{AtomicI64, Ordering};

use godot::prelude::*;

use super::{DesyncGuard, GuardSession, Role};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};

/// The event that is passing through the tree, or 0 once its character has been read.
static UNREAD: AtomicI64 = AtomicI64::new(0);

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if session.role == Role::Recording {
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

fn note_reading(call: &ScriptCall<'_>) -> Variant {
    if call.object_id().map(InstanceId::to_i64) == Some(UNREAD.load(Ordering::Relaxed)) {
        UNREAD.store(0, Ordering::Relaxed);
    }
    call.original()
}
