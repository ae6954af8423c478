//! The table of what is done for each of a session's requests.
//!
//! The core's `Request` says what each one means. An arm that can run a script first takes what it
//! needs out of the autoload, in a statement of its own, so that the borrow has ended by then.

use ghost_core::replay::session::{GuardPoint, Request, SessionSignal};
use godot::classes::Engine;
use godot::prelude::*;

use super::clock::{self, with_lockstep};
use super::{input, reports, run_guards, snapshots, with_engine};
use crate::engine::gdext::interception::without_stand_ins;
use crate::engine::requests::Requester;
use crate::replay::engine_clock::LockstepSettings;
use crate::replay::guards::{navigation, timer_node_steps, timer_steps, tween_steps};
use crate::replay::input::injector::Injector;
use crate::replay::input::wake_up;
use crate::replay::launch::saves::turn;
use crate::replay::node::{SReplayNode, WithState};
use crate::replay::session_engine::SessionEngine;
use crate::replay::state::{Activity, AutoloadState};
use crate::replay::{debug, scene, seek_silence, window};

/// Lets the session run until it needs something done. `None` once its hook is over.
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
        // The handlers of the autoload's signals are the watcher's code. Any other script that a
        // request runs is the replayed game's.
        let _turn = turn::for_request(&request);
        match request {
            Request::SetPaused(paused) => this.get_tree().set_pause(paused),
            Request::SetPhysicsActive(active) => {
                scene::set_physics_active(active);
                navigation::follow_physics(&request);
            }
            Request::SetClock(ours) => clock::cover(this, ours),
            Request::RestoreClock(own) => clock::restore(own),
            Request::SetTickRate(rate) => {
                Engine::singleton().set_physics_ticks_per_second(rate as i32)
            }
            Request::Seed(seed) => godot::global::seed(seed),
            Request::Randomize => godot::global::randomize(),
            Request::WakeBetweenTicks => wake_up::queue(),
            Request::BeginLockstep => {
                with_engine(this, |it| {
                    it.lockstep.get_or_insert_with(LockstepSettings::begin);
                });
            }
            // Dropping the settings puts the engine's own back.
            Request::EndLockstep => _ = with_engine(this, |it| it.lockstep = None),
            Request::SetDelta(part, seconds) => clock::set_delta(this, part, seconds),
            Request::SteerTimerNodes(step) => timer_node_steps::steer(step),
            Request::SteerTimers(steps) => {
                timer_node_steps::settle();
                timer_steps::steer(steps);
                tween_steps::steer(steps);
            }
            Request::SettleTimers => {
                timer_steps::settle();
                tween_steps::settle();
            }
            Request::StartStopwatch => {
                let tree = this.get_tree();
                with_lockstep(this, |it| it.start_stopwatch(tree));
            }
            Request::WarnOfSpoiledFrame => reports::warn_of_spoiled_frame(this),
            Request::ResumeDrawing => _ = with_lockstep(this, |it| it.resume_drawing()),
            Request::StopDrawing => _ = with_lockstep(this, |it| it.stop_drawing()),
            Request::Sleep(seconds) => clock::sleep(seconds),
            Request::HoldWallClock => _ = with_lockstep(this, |it| it.hold_wall_clock()),
            Request::ReleaseWallClock => _ = with_lockstep(this, |it| it.release_wall_clock()),
            Request::FinishDrawing { missed_frames } => clock::finish_drawing(this, missed_frames),
            Request::RunGuards(point) => run_guards(this, point),
            Request::EmitNodeSignal(signal) => {
                let guards = this.state().guards();
                if let Some(guards) = guards {
                    guards.emit_signal(signal);
                }
            }
            Request::NotifyFocus(notification) => input::notify_focus(this, notification),
            Request::ApplyBindings(bindings) => {
                _ = with_engine(this, |it| it.apply_bindings(&bindings))
            }
            Request::MovePointer(to) => input::move_pointer(this, Vector2::from_array(to)),
            Request::DropHover => input::drop_hover(this),
            Request::ReturnPointer => _ = with_engine(this, |it| it.pointer.give_back()),
            Request::LoadScene { seed } => {
                if let Some(packed) = with_engine(this, |it| it.scene.clone()).flatten() {
                    // The guards start over between the old scene's going and the new one's making.
                    let start_over = || run_guards(this, GuardPoint::SceneUnloaded);
                    scene::load_afresh(&mut this.get_tree(), &packed, seed, start_over);
                }
            }
            Request::EmitFrameDrawn => clock::emit_frame_drawn(this),
            Request::TakeSnapshot => snapshots::take_snapshot(this),
            Request::RestoreSnapshot { state, restoring } => {
                snapshots::restore_snapshot(this, state.as_deref(), restoring)
            }
            Request::FlushStream => {
                let flushed = this.state().recording_run().map(|run| run.flush_stream());
                if let Some(Err(failure)) = flushed {
                    reports::fail_recording(this, &failure.message);
                }
            }
            Request::FailRecording(limit) => {
                reports::fail_recording(this, &format!("the recording would go {limit}"));
            }
            Request::TellListeners(event) => input::tell_listeners(this, &event),
            Request::Inject(event) => input::inject(this, &event),
            Request::RecordHeldInput => input::record_held_input(this),
            Request::HoldDown(press) => input::hold_down(this, &press),
            Request::EnableBindings => _ = this.state().injector().map(Injector::enable_bindings),
            Request::DisableBindings => _ = this.state().injector().map(Injector::disable_bindings),
            Request::DisableNewBindings => {
                _ = this.state().injector().map(Injector::disable_new_bindings);
            }
            Request::SyncActions(time) => {
                if let Some(run) = this.state().playback_run()
                    && let Some(injector) = &mut run.engine.injector
                {
                    injector.sync_actions(&run.session, time);
                }
            }
            Request::UndoNewPresses => _ = this.state().injector().map(Injector::undo_new_presses),
            Request::SyncKeys => input::sync_keys(this),
            Request::ReleaseInput => input::release_all(this),
            Request::ResizeWindow(size) => {
                // The size is noted under the borrow, and changed outside it, as that runs scripts.
                with_engine(this, SessionEngine::borrow_window_size);
                window::resize(&mut scene::root_of(&this.get_tree()), size);
            }
            Request::Mute => this.state().silence = seek_silence::mute(),
            Request::Unmute => std::mem::take(&mut this.state().silence).give_back(),
            Request::EndShortSounds => {
                let root = scene::root_of(&this.get_tree());
                // This asks the players about their sounds, which must not use up recorded answers.
                without_stand_ins(|| scene::walk(root.upcast(), &mut seek_silence::end_if_short));
            }
            Request::Break(tick) => debug::breaks::stop_before(this, tick),
            Request::ReportOutcome => reports::end_command_line_play(this),
            // Only a session that has ended asks for this, and `stop` sees to it.
            Request::GiveBack => {}
            Request::Emit(SessionSignal::SeekFinished) => {
                _ = this.emit_signal("seek_finished", &[])
            }
            Request::Emit(SessionSignal::PlaybackFinished) => {
                this.emit_signal("playback_finished", &[]);
            }
            Request::Emit(SessionSignal::Desync(desync)) => reports::report_desync(this, &desync),
        }
    }
}
