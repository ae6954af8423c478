//! Keeping the watcher's gamepads from telling a replayed game that they have come or gone.

use godot::classes::Input;
use godot::prelude::*;

use super::{DesyncGuard, GuardSession, Role};

/// Blocks all of `Input`'s signals, of which `joy_connection_changed` is the only one. The driver
/// lifts the block to emit each recorded connection.
pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if session.role == Role::Playing && session.rules.shields_game {
        Input::singleton().set_block_signals(true);
        session.undo_later(&Input::singleton(), |mut input| {
            input.set_block_signals(false)
        });
    }
    None
}
