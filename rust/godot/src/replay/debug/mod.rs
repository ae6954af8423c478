//! Debugging with replays, inside the game.
//!
//! `logger` hears the engine's errors and prints, and `log` gives each its tick and decides whether
//! it goes into the recording or into the `private_log`. `breaks` stops a playback in the debugger,
//! at a tick, an error or a `condition`, under the `overlay`.
//!
//! A game that `ghost` or the editor has started with a job runs a `probe`, which feeds input,
//! collects `answers`, watches `bodies` and writes `notes`. In fuzzing it lets an `explorer` click
//! on `targets`, and tracks its `reach`. Such a game has `game_time` for a clock, and may be kept
//! from the `outside`.
//!
//! `tools` is the other end, which starts such games for the editor and for a test framework,
//! through the `api`. The session calls the three functions below, and knows no more of all this.

mod answers;
mod api;
mod bodies;
pub(super) mod breaks;
mod condition;
mod explorer;
pub(super) mod game_time;
pub(super) mod log;
mod logger;
mod notes;
pub(super) mod outside;
mod overlay;
mod private_log;
pub(super) mod probe;
mod reach;
mod targets;
#[cfg_attr(
    not(any(target_os = "linux", target_os = "macos", windows)),
    path = "no_tools.rs"
)]
pub(super) mod tools;

use ghost_core::replay::session::Hook;
use godot::prelude::*;

use super::node::{SReplayNode, WithState};

/// What has just ended, with all of its deferred calls, timers and tweens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Ended {
    Tick,
    Frame,
}

/// Call it when a session has finished with a hook. It can run scripts, so the autoload must not be
/// borrowed.
pub(super) fn after_hook(this: &mut Gd<SReplayNode>, hook: Hook<'_>) {
    let ended = match hook {
        Hook::TickEnds => Ended::Tick,
        Hook::FrameEnds => Ended::Frame,
        Hook::AfterTickNodes => return breaks::hold_step(),
        _ => return,
    };
    // A script may have freed the autoload during the hook.
    if !this.is_instance_valid() {
        return;
    }
    let ticks = this.state().tick();
    log::follow(this, ticks);
    probe::follow(this, ended, ticks);
    breaks::follow(this, ended, ticks);
}

/// Call it when a session has ended. If that was a job's, this ends the process too.
pub(super) fn after_session(this: &Gd<SReplayNode>) {
    log::end();
    breaks::finish();
    probe::end_with_session(&mut this.get_tree());
}

/// Call it as the game quits, while its session is still there to take the last entries of the log.
pub(super) fn before_exit(this: &Gd<SReplayNode>) {
    log::store(this);
    probe::finish();
    breaks::finish();
    logger::remove();
}
