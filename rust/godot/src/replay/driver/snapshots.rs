//! The requests that ask the game for its state, or give it one. Both run its script.

use std::sync::Arc;

use ghost_core::replay::session::Restoring;
use ghost_core::{Limits, Value};
use godot::global::Error;
use godot::prelude::*;

use super::reports::fail_recording;
use crate::engine::files::Failure;
use crate::engine::shared_state::SharedState;
use crate::engine::variant::{to_value, to_variant};
use crate::replay::node::{SReplayNode, WithState};

/// Calls the game's `get_state`, and copies the result. It fails if that holds what a replay
/// cannot. The autoload must not be borrowed.
pub(in crate::replay) fn ask_for_state(get_state: &Callable) -> Result<Value, Failure> {
    to_value(&get_state.callv(&VarArray::new())).map_err(|error| {
        let cause = format!("get_state returned what a replay cannot hold: {error}");
        Failure::new(Error::ERR_INVALID_DATA, cause)
    })
}

/// Adds the game's state to the recording, if that has a `get_state`. A value that a replay cannot
/// hold fails the recording.
pub(super) fn take_snapshot(this: &mut Gd<SReplayNode>) {
    let get_state = this
        .state()
        .recording_run()
        .and_then(|run| run.get_state.clone());
    match get_state.as_ref().map(ask_for_state) {
        // The recording is looked up anew, since the script may have stopped it.
        Some(Ok(state)) => {
            _ = this
                .state()
                .recording_run()
                .map(|run| run.add_snapshot(state))
        }
        Some(Err(failure)) => fail_recording(this, &failure.message),
        None => {}
    }
}

/// Gives the game a snapshot's `state`, or without one the recording's user data. `restoring` says
/// whether by `shift_started`, by `apply_state`, or by both in that order.
pub(super) fn restore_snapshot(
    this: &mut Gd<SReplayNode>,
    state: Option<&Value>,
    restoring: Restoring,
) {
    let apply_state = this
        .state()
        .playback_run()
        .and_then(|run| run.apply_state.clone());
    let state = state.map_or_else(|| user_data_for_shift(this), to_variant);
    if restoring != Restoring::Apply {
        this.emit_signal("shift_started", std::slice::from_ref(&state));
    }
    if restoring != Restoring::Shift
        && let Some(apply_state) = apply_state
    {
        apply_state.callv(&varray![&state]);
    }
}

/// The user data, for a seek that has no snapshot. It is a fresh copy as a rule. If it takes more
/// than a quarter of what a file may cost in memory, the recording's own value is shared instead.
fn user_data_for_shift(this: &Gd<SReplayNode>) -> Variant {
    let state = &mut *this.state();
    let replay = (state.playback_run()).map(|run| Arc::clone(run.session.view().replay()));
    let Some(user_data) = replay.as_ref().map(|replay| &replay.user_data) else {
        return Variant::nil();
    };
    match &state.recording {
        Some(recording) if user_data.engine_cost().bytes > Limits::FORMAT.decoded_bytes / 4 => {
            recording.state().get_user_data()
        }
        _ => to_variant(user_data),
    }
}
