//! The driver: tells the running session of a hook, and carries out the requests that follow.

use std::sync::Arc;

use ghost_core::replay::Desync;
use ghost_core::replay::session::{GuardPoint, Hook, Purpose, Request, SessionSignal};
use ghost_core::{Limits, Value};

use godot::classes::{Engine, Os, RenderingServer};
use godot::global::Error;
use godot::prelude::*;

use super::engine_clock::{LockstepSettings, OwedDrawing};
use super::input::injector::Injector;
use super::input::wake_up;
use super::launch::saves::turn;
use super::node::{SReplayNode, WithState};

use super::session_engine::SessionEngine;
use super::state::{Activity, AutoloadState, Mode};
use super::{
    debug, desync_causes, driver_input, engine_clock, outcome, scene, seek_silence, window,
};
use crate::engine::clock::set_game_tick_rate;
use crate::engine::files::Failure;
use crate::engine::gdext::interception::without_stand_ins;
use crate::engine::requests::{Requester, perform_requests};
use crate::engine::shared_state::SharedState;
use crate::engine::variant::{to_gstring, to_value, to_variant};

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

fn next_request(state: &mut AutoloadState) -> Option<Request> {
    let request = match &mut state.activity {
        Activity::Off => None,
        Activity::Recording(run) => run.session.next_request(&mut run.engine),
        Activity::Playing(run) => run.session.next_request(&mut run.engine),
    }?;
    if state.is_tracing {
        godot_print!("SReplay trace:     {request:?}");
    }
    Some(request)
}

impl Requester for SReplayNode {
    type Request = Request;

    fn next_request(&mut self) -> Option<Request> {
        next_request(&mut self.take_state())
    }

    fn take_request(this: &mut Gd<Self>) -> Option<Request> {
        next_request(&mut this.state())
    }

    fn perform(this: &mut Gd<Self>, request: Request) {
        let _turn = turn::for_request(&request);
        match request {
            Request::SetPaused(paused) => this.get_tree().set_pause(paused),
            Request::SetPhysicsActive(active) => scene::set_physics_active(active),
            Request::SetClock(clock) => {
                set_game_tick_rate(with_engine(this, |it| {
                    if let Some(lockstep) = &mut it.lockstep {
                        lockstep.follow_clock(clock);
                    }
                    it.tick_rate
                }));
                engine_clock::write(clock);
            }
            Request::RestoreClock(clock) => {
                set_game_tick_rate(None);
                engine_clock::write(clock);
            }
            Request::SetTickRate(rate) => {
                Engine::singleton().set_physics_ticks_per_second(rate as i32)
            }
            Request::Seed(seed) => godot::global::seed(seed),
            Request::Randomize => godot::global::randomize(),
            Request::WakeBetweenTicks => wake_up::queue(),
            Request::SetLockstep(true) => {
                with_engine(this, |it| {
                    _ = it.lockstep.get_or_insert_with(LockstepSettings::begin)
                });
            }
            Request::SetLockstep(false) => {
                with_engine(this, |it| {
                    it.lockstep.take().map(LockstepSettings::give_back)
                });
            }
            Request::SetDrawing(draws) => {
                with_engine(this, |it| {
                    it.lockstep.as_ref().map(|it| it.set_drawing(draws))
                });
            }
            Request::Sleep(seconds) => Os::singleton().delay_usec((seconds * 1e6).ceil() as i32),
            Request::HoldWallClock(hold) => {
                with_engine(this, |it| {
                    it.lockstep.as_ref().map(|it| it.hold_wall_clock(hold))
                });
            }
            Request::FinishDrawing { missed_frames } => finish_drawing(this, missed_frames),
            Request::RunGuards(point) => run_guards(this, point),
            Request::EmitNodeSignal(signal) => {
                let guards = this.state().guards();
                if let Some(guards) = guards {
                    guards.emit_signal(signal);
                }
            }
            Request::NotifyFocus(notification) => notify_focus(this, notification),
            Request::ApplyBindings(bindings) => {
                _ = with_engine(this, |it| it.apply_bindings(&bindings))
            }
            Request::MovePointer(to) => driver_input::move_pointer(this, Vector2::from_array(to)),
            Request::ReturnPointer => _ = with_engine(this, |it| it.pointer.give_back()),
            Request::LoadScene { seed } => {
                if let Some(packed) = with_engine(this, |it| it.scene.clone()).flatten() {
                    let start_over = || run_guards(this, GuardPoint::SceneUnloaded);
                    scene::load_afresh(&mut this.get_tree(), &packed, seed, start_over);
                }
            }
            Request::EmitFrameDrawn => scene::emit_frame_drawn(),
            Request::TakeSnapshot => take_snapshot(this),
            Request::RestoreSnapshot {
                state,
                is_shift,
                applies,
            } => restore_snapshot(this, state.as_deref(), is_shift, applies),
            Request::FlushStream => {
                let flushed = this.state().recording_run().map(|run| run.flush_stream());
                if let Some(Err(failure)) = flushed {
                    fail_recording(this, &failure.message);
                }
            }
            Request::FailRecording(limit) => {
                fail_recording(this, &format!("the recording would go {limit}"));
            }
            Request::TellListeners(event) => driver_input::tell_listeners(this, &event),
            Request::Inject(event) => driver_input::inject(this, &event),
            Request::RecordHeldInput => driver_input::record_held_input(this),
            Request::HoldDown(press) => driver_input::hold_down(this, &press),
            Request::EnableBindings => _ = this.state().injector().map(Injector::enable_bindings),
            Request::DisableBindings => _ = this.state().injector().map(Injector::disable_bindings),
            Request::DisableNewBindings => {
                _ = this.state().injector().map(Injector::disable_new_bindings);
            }
            Request::SyncActions { before_tick } => {
                if let Some(run) = this.state().playback_run()
                    && let Some(injector) = &mut run.engine.injector
                {
                    let has_press = run.session.has_injected_press();
                    injector.sync_actions(run.session.view(), before_tick, has_press);
                }
            }
            Request::UndoNewPresses => _ = this.state().injector().map(Injector::undo_new_presses),
            Request::SyncKeys => driver_input::sync_keys(this),
            Request::ReleaseInput => driver_input::release_all(this),
            Request::ResizeWindow(size) => {
                with_engine(this, |it| {
                    _ = it.original_window_size.get_or_insert(it.root.get_size())
                });
                window::resize(&mut scene::root_of(&this.get_tree()), size);
            }
            Request::Mute => this.state().was_muted = seek_silence::set_muted(true),
            Request::Unmute => _ = seek_silence::set_muted(this.state().was_muted),
            Request::EndShortSounds => {
                let root = scene::root_of(&this.get_tree());
                without_stand_ins(|| scene::walk(root.upcast(), &mut seek_silence::end_if_short));
            }
            Request::Break(tick) => debug::breaks::stop_before(this, tick),
            Request::ReportOutcome => end_command_line_play(this),
            // Only a session that has ended asks for this, and `stop` sees to it.
            Request::GiveBack => {}
            Request::Emit(SessionSignal::SeekFinished) => {
                _ = this.emit_signal("seek_finished", &[])
            }
            Request::Emit(SessionSignal::PlaybackFinished) => {
                this.emit_signal("playback_finished", &[]);
            }
            Request::Emit(SessionSignal::Desync(desync)) => report_desync(this, &desync),
        }
    }
}

/// `action` must run no script.
pub(super) fn with_engine<T>(
    this: &Gd<SReplayNode>,
    action: impl FnOnce(&mut SessionEngine) -> T,
) -> Option<T> {
    this.state().session_engine().map(action)
}

/// Carries out [`Request::FinishDrawing`].
fn finish_drawing(this: &Gd<SReplayNode>, missed_frames: u32) {
    /// After a seek, particles need not live through all that was skipped.
    const MOST_MISSED: u32 = 8;
    match with_engine(this, |it| {
        it.lockstep.as_mut().map(LockstepSettings::owed_drawing)
    })
    .flatten()
    {
        Some(OwedDrawing::Picture) => {
            let step =
                f64::from(missed_frames.min(MOST_MISSED) + 1) * this.get_process_delta_time();
            RenderingServer::singleton()
                .force_draw_ex()
                .frame_step(step)
                .done();
        }
        Some(OwedDrawing::Signal) => scene::emit_frame_drawn(),
        Some(OwedDrawing::Nothing) | None => {}
    }
}

/// Sends a recorded change of the focus through the tree, marked as not the watcher's own.
fn notify_focus(this: &Gd<SReplayNode>, notification: i32) {
    let set_notifying = |is_on| {
        this.state()
            .playback_run()
            .map(|run| run.is_notifying_focus = is_on)
    };
    set_notifying(true);
    window::notify_focus(&mut scene::root_of(&this.get_tree()), notification);
    set_notifying(false);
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
        report_recording_failure(this, &failure.message);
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

/// The game's state. This runs its script.
pub(super) fn ask_for_state(get_state: &Callable) -> Result<Value, Failure> {
    to_value(&get_state.callv(&VarArray::new())).map_err(|error| {
        let cause = format!("get_state returned what a replay cannot hold: {error}");
        Failure::new(Error::ERR_INVALID_DATA, cause)
    })
}

/// Runs the game's `get_state`. A value that a replay cannot hold fails the recording.
fn take_snapshot(this: &mut Gd<SReplayNode>) {
    let get_state = this
        .state()
        .recording_run()
        .and_then(|run| run.get_state.clone());
    match get_state.as_ref().map(ask_for_state) {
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

/// Carries out [`Request::RestoreSnapshot`], whose fields these are.
fn restore_snapshot(
    this: &mut Gd<SReplayNode>,
    state: Option<&Value>,
    is_shift: bool,
    applies: bool,
) {
    let apply_state = this
        .state()
        .playback_run()
        .and_then(|run| run.apply_state.clone());
    let state = state.map_or_else(|| user_data_for_shift(this), to_variant);
    if is_shift {
        this.emit_signal("shift_started", std::slice::from_ref(&state));
    }
    if applies && let Some(apply_state) = apply_state {
        apply_state.callv(&varray![&state]);
    }
}

/// A copy of the user data, unless a second one would take the file past its memory limit.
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

/// Stops the recording, and says why.
fn fail_recording(this: &mut Gd<SReplayNode>, reason: &str) {
    let is_commanded = this.state().is_commanded;
    this.state().has_lost_recording |= is_commanded;
    stop(this);
    report_recording_failure(this, reason);
}

/// The loss of the command line's recording is an error. Any other is a warning, unless the game
/// listens for `recording_failed`.
fn report_recording_failure(this: &mut Gd<SReplayNode>, reason: &str) {
    if this.state().has_lost_recording {
        godot_error!("SReplay: the recording has failed: {reason}");
    } else if !this.has_connections("recording_failed") {
        godot_warn!("SReplay: {reason}");
    }
    this.emit_signal("recording_failed", vslice![reason]);
}

/// Emits `desync_detected` for a check or a capture that has just failed. Signals of a node must
/// not be emitted on other threads.
pub(super) fn report_new_desync(this: &mut Gd<SReplayNode>) {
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

/// Emits `desync_detected`. If nothing listens, a warning explains it, except to a verification.
fn report_desync(this: &mut Gd<SReplayNode>, desync: &Desync) {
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

/// With a window the player takes over; without one there is no player.
fn end_command_line_play(this: &mut Gd<SReplayNode>) {
    outcome::report(this);
    match scene::is_headless() {
        true => this.get_tree().set_pause(true),
        false => stop(this),
    }
}
