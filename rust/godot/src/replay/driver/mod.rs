//! The driver: tells the running session of a hook, and carries out the requests that follow.
//!
//! `requests` has one arm for each request, and passes the longer ones on to `clock`, `input`,
//! `snapshots` and `reports`. A request can run the game's scripts, which may call `SReplay` back, so
//! the autoload is borrowed only between them.
//!
//! The autoload's callbacks enter through [`run_hook`]. The session then hands out one request at a
//! time, and sees the engine as the last one left it. [`stop`] is the exception: it takes the
//! session out of the autoload first, and carries out its last requests as a list.

mod clock;
mod input;
mod reports;
mod requests;
mod snapshots;

use ghost_core::replay::session::{GuardPoint, Hook, Request};
use godot::prelude::*;

use super::debug;
use super::input::wake_up;
use super::launch::saves::turn;
use super::node::{SReplayNode, WithState};
use super::session_engine::SessionEngine;
use super::state::{Activity, Mode};
use crate::engine::requests::{Requester, perform_requests};
pub(super) use reports::report_new_desync;
pub(super) use snapshots::ask_for_state;

/// Tells the session of a hook, and carries out all the requests that follow. This runs scripts, so
/// the autoload must not be borrowed. With no session it does nothing.
pub(super) fn run_hook(this: &mut Gd<SReplayNode>, hook: Hook<'_>) {
    // `Suspended` is the one hook that must reach the session while the game is suspended.
    if !matches!(hook, Hook::Suspended) && is_suspended(this, hook) {
        return;
    }
    // Whatever scripts run from here are the replayed game's, and must not reach the real saves.
    let _turn = turn::for_hook();
    {
        let state = &mut *this.state();
        if state.is_tracing && state.mode() != Mode::Off {
            godot_print!("SReplay trace: tick {}: {hook:?}", state.tick());
        }
        match &mut state.activity {
            Activity::Off => return,
            Activity::Recording(run) => run.session.enter(hook, &mut run.engine),
            Activity::Playing(run) => run.session.enter(hook, &run.engine),
        }
    }
    perform_requests(this);
    debug::after_hook(this, hook);
}

/// Whether the editor's Suspend button is down, so that `hook` is to be passed over. The button
/// stops every node, but the tree's signals and events go on. The session is told when that begins
/// and ends, and hears nothing in between.
fn is_suspended(this: &mut Gd<SReplayNode>, hook: Hook<'_>) -> bool {
    if !this.state().has_debugger || !this.is_inside_tree() {
        return false;
    }
    // The autoload's process mode is Always, so no ordinary pause stops it.
    let is_suspended = !this.can_process();
    let was_suspended = std::mem::replace(&mut this.state().is_suspended, is_suspended);
    match (was_suspended, is_suspended) {
        (false, true) => run_hook(this, Hook::Suspended),
        (true, false) => run_hook(this, Hook::Resumed),
        _ => {}
    }
    if is_suspended && matches!(hook, Hook::FrameBegins) && this.state().mode() != Mode::Off {
        // The session's own wake-up has been passed over, and it needs one before its next frame.
        wake_up::queue();
    }
    is_suspended
}

/// Lets the session's guards act. The autoload must not be borrowed.
pub(super) fn run_guards(this: &Gd<SReplayNode>, point: GuardPoint) {
    // This is a statement of its own, so that the borrow ends before any guard runs.
    let guards = this.state().guards();
    if let Some(guards) = guards {
        guards.run(point);
    }
}

/// Reaches the engine of the running session, if there is one. `action` must run no script.
pub(super) fn with_engine<T>(
    this: &Gd<SReplayNode>,
    action: impl FnOnce(&mut SessionEngine) -> T,
) -> Option<T> {
    this.state().session_engine().map(action)
}

/// Ends the session, if there is one, and puts back all that it changed. It then emits
/// `mode_changed`. This runs scripts, so the autoload must not be borrowed.
pub(super) fn stop(this: &mut Gd<SReplayNode>) {
    let was_commanded = this.state().is_commanded;
    // The run is taken out first, so that the scripts which its last requests run find the mode
    // off.
    let (old_mode, run) = {
        let mut state = this.state();
        state.is_commanded = false;
        (state.mode(), state.replace_activity(Activity::Off))
    };
    let (requests, engine, stream) = match run {
        Activity::Off => return,
        Activity::Recording(mut run) => {
            run.update_recording();
            let run = *run;
            let stream = run.stream.zip(Some(run.recording));
            (run.session.finish(&run.engine), run.engine, stream)
        }
        Activity::Playing(run) => (run.session.finish(&run.engine), run.engine, None),
    };
    let mut engine = Some(engine);
    for request in requests {
        // `perform` cannot reach the engine, which has left the autoload with its session.
        if request == Request::GiveBack
            && let Some(engine) = engine.take()
        {
            engine.give_back();
        } else {
            SReplayNode::perform(this, request);
        }
    }
    if let Some(Err(failure)) = stream.map(|(stream, recording)| stream.close(&recording)) {
        this.state().has_lost_recording |= was_commanded;
        reports::report_recording_failure(this, &failure.message);
    }
    debug::after_session(this);
    this.emit_signal("mode_changed", vslice![old_mode as i64, Mode::Off as i64]);
}

/// Sets the speed, in quarters of the normal one, with 0 for a pause. It is kept while nothing
/// plays, too. A change emits `playback_rate_changed`, so the autoload must not be borrowed.
pub(super) fn set_playback_rate(this: &mut Gd<SReplayNode>, rate: u32) {
    let old = std::mem::replace(&mut this.state().playback_rate, rate);
    if let Some(run) = this.state().playback_run() {
        run.session.set_rate(rate);
    }
    if old == rate {
        return;
    }
    this.emit_signal("playback_rate_changed", vslice![old, rate]);
    // A handler may have stopped the playback.
    let is_playing = this
        .state()
        .playback_run()
        .map(|run| run.session.update_clock());
    if is_playing.is_some() {
        perform_requests(this);
    }
}
