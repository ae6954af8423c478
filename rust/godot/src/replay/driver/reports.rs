//! Telling the game, or else the log, of a desync, a failed recording or the end of a playback.
//!
//! Most of these emit a signal, so the autoload must not be borrowed.

use ghost_core::replay::Desync;
use ghost_core::replay::session::Purpose;
use godot::prelude::*;

use super::stop;
use crate::engine::variant::to_gstring;
use crate::replay::node::{SReplayNode, WithState};
use crate::replay::{desync_causes, outcome, scene};

/// Stops the recording, and says why. If it was the command line's, the game will exit with 1.
pub(super) fn fail_recording(this: &mut Gd<SReplayNode>, reason: &str) {
    // This comes first, as `stop` clears the flag.
    let is_commanded = this.state().is_commanded;
    this.state().has_lost_recording |= is_commanded;
    stop(this);
    report_recording_failure(this, reason);
}

/// Emits `recording_failed`. The loss of the command line's recording is also logged as an error.
/// Any other is logged as a warning, unless the game listens for the signal.
pub(super) fn report_recording_failure(this: &mut Gd<SReplayNode>, reason: &str) {
    if this.state().has_lost_recording {
        godot_error!("SReplay: the recording has failed: {reason}");
    } else if !this.has_connections("recording_failed") {
        godot_warn!("SReplay: {reason}");
    }
    this.emit_signal("recording_failed", vslice![reason]);
}

/// Emits `desync_detected` if a check or a capture has just failed. On other threads, where a
/// node's signals must not be emitted, it leaves the desync with the session.
pub(in crate::replay) fn report_new_desync(this: &mut Gd<SReplayNode>) {
    if !godot::init::is_main_thread() {
        return;
    }
    let desync = this
        .state()
        .playback_run()
        .and_then(|run| run.session.take_new_desync());
    if let Some(desync) = desync {
        report_desync(this, &desync);
    }
}

/// Emits `desync_detected`. If nothing listens, a warning explains the desync, except in a
/// verification, whose verdict has it.
pub(super) fn report_desync(this: &mut Gd<SReplayNode>, desync: &Desync) {
    this.state().desync_tick = desync.tick.into();
    if !this.has_connections("desync_detected") {
        let warning = this.state().playback_run().and_then(|run| {
            (run.session.purpose() != Purpose::Verify).then(|| desync_causes::explain(run, desync))
        });
        if let Some(warning) = warning {
            godot_warn!(
                "SReplay: desync at tick {}: {}",
                desync.tick,
                to_gstring(&warning)
            );
        }
    }
    let key = StringName::from(&to_gstring(&desync.key));
    this.emit_signal("desync_detected", vslice![desync.tick, key]);
}

/// Prints the outcome of `--sreplay-play`. With a window the session ends, and the watcher takes
/// the game over. Without one there is nobody to do so, and the tree is paused.
pub(super) fn end_command_line_play(this: &mut Gd<SReplayNode>) {
    outcome::report(this);
    match scene::is_headless() {
        true => this.get_tree().set_pause(true),
        false => stop(this),
    }
}

/// Warns, while recording, of a frame that no playback can repeat. Otherwise only the replay's
/// desync would show it.
pub(super) fn warn_of_spoiled_frame(this: &Gd<SReplayNode>) {
    let tick = this.state().tick();
    godot_warn!(
        "SReplay: the replay may desync after tick {tick}: a frame had the wrong delta, as the machine stalled or the editor changed its speed."
    );
}
