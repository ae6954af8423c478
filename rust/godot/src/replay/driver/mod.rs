//! The driver: tells the running session of a hook, and carries out the requests that follow.
//!
//! `requests` has one arm for each request, and passes the longer ones on to `clock`, `input`,
//! `snapshots` and `reports`. A request can run the game's scripts, which may call `SReplay` back, so
//! the autoload is borrowed only between them.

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

/// Runs one hook to its end. The autoload must not be borrowed.
pub(super) fn run_hook(this: &mut Gd<SReplayNode>, hook: Hook<'_>) {
    if !matches!(hook, Hook::Suspended) && is_suspended(this, hook) {
        return;
    }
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

/// The editor's Suspend button stops every node, but the tree's signals and events go on. A session
/// hears of none of that, and is told when it is over.
fn is_suspended(this: &mut Gd<SReplayNode>, hook: Hook<'_>) -> bool {
    if !this.state().has_debugger || !this.is_inside_tree() {
        return false;
    }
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

/// Ends the run, and puts back all that it changed.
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

/// `rate` is in quarters of normal speed. It is kept while nothing plays, too.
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
