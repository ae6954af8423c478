//! The stages of each hook, in order. Read [`stages_of`] from top to bottom to follow one replayed
//! tick. In lockstep, [`lockstep_stages_of`] takes its place.

use super::stage::PlayStage::*;
use super::stage::{Reach, TickEvents};
use super::state::{FramePlan, PlayState};
use super::{between_ticks, lockstep, tick};
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::guard_point::GuardPoint;
use crate::replay::session::hook::Hook;
use crate::replay::session::lockstep::{FramePart, Lockstep};
use crate::replay::session::request::Request;
use crate::replay::{Draw, InputSource, Retiming, ViewKind};

/// Puts on the agenda what `hook` does in a playback without lockstep.
pub(super) fn stages_of(hook: Hook<'_>, state: &mut PlayState, engine: &dyn EngineView) {
    match hook {
        Hook::PhysicsFrame => tick::enable_bindings_for_picking(state),
        Hook::TickBegins { delta } => state.agenda.stages([
            NoteTick { delta },
            NoticeUnpause,
            BeginSeek,
            WaitForScene,
            RestoreSnapshot,
            FinishSeek,
            BreakIfDue,
            DeliverOverdueEvents,
            // If the tick runs: its late events, its pause, its seed. If not: a pause.
            EnterTick,
            DisableBindings,
        ]),
        Hook::AfterTickNodes => {
            state
                .agenda
                .stage(DeliverTickEvents(TickEvents::AfterNodes));
            if state.rules.retiming != Retiming::Nothing {
                state.agenda.guards(GuardPoint::AfterTickNodes);
            }
        }
        Hook::TickEnds => state.agenda.stages([
            MatchStepPause,
            CheckTick,
            BeginSeek,
            LoadScene,
            LookForSceneChange,
            FinishSeek,
            SeedContacts,
            WakeIfNeeded,
        ]),
        // Delivering an event flushes the queue, where another wake-up may be waiting.
        Hook::BetweenTicks if state.caller.view == ViewKind::Event => {}
        Hook::BetweenTicks => {
            let pass = HoldOrPass(between_ticks::reach_of_wake_up(state));
            let stages = [
                LookForSceneChange,
                NoticeUnpause,
                BeginSeek,
                pass,
                SeedContacts,
            ];
            state.agenda.stages(stages);
            // After a frame, the engine has yet to read the clock for the next one.
            if !state.clock.pattern.after_tick() {
                state.agenda.stage(SetClock);
            }
        }
        Hook::FrameBegins => {
            state.scene.end_slow_first_frame(&mut state.agenda);
            state.agenda.stages([
                NoteFrame,
                LookForSceneChange,
                NoticeUnpause,
                BeginSeek,
                HoldOrPass(Reach::ThroughFrame),
                ShowFrame,
            ]);
        }
        Hook::BeforeFrameNodes => state.agenda.guards(GuardPoint::BeforeFrameNodes),
        Hook::AfterFrameNodes if state.rules.moves_tweens => {
            state.agenda.guards(GuardPoint::AfterFrameNodes)
        }
        Hook::Suspended => state.game_clock.suspend(&mut state.agenda),
        Hook::Resumed => {
            state.begun_tick = engine.physics_frames();
            if let Some(lockstep) = &mut state.lockstep {
                lockstep.unlock();
            }
        }
        Hook::FrameEnds => {
            between_ticks::close_frame(state, engine);
            (state.agenda).stages([LeaveFrame, SetClock, SeedContacts, WakeIfNeeded]);
        }
        Hook::Booted => {
            // Real events come before the first frame.
            state.request_if_unchanged(Request::DisableNewBindings);
            state.scene.slow_first_frame(engine, &mut state.agenda);
        }
        Hook::SceneAdded { is_current } => {
            state.scene.is_arriving |= is_current && !state.scene.is_load_pending;
            state.seed(Draw::Scene);
            if state.position.tick == 0 {
                let size = state.position.upcoming(&InputSource::WindowSize);
                state.match_window(size, engine);
            }
        }
        Hook::BeforeSceneNodes
        | Hook::AfterFrameNodes
        | Hook::PauseChanged
        | Hook::Focus(_)
        | Hook::WindowEvent(_)
        | Hook::UnhandledEvent(_)
        | Hook::JoyConnection { .. }
        | Hook::ListenersDone => {}
    }
}

/// The same in lockstep. Hooks that are alike in both fall through to [`stages_of`].
pub(super) fn lockstep_stages_of(hook: Hook<'_>, state: &mut PlayState, engine: &dyn EngineView) {
    let is_between_frames = state
        .lockstep
        .as_ref()
        .is_some_and(Lockstep::is_between_frames);
    match hook {
        Hook::BetweenTicks if state.caller.view == ViewKind::Event => {}
        // The last point before the engine reads its clock: all that decides the coming frame.
        Hook::BetweenTicks if is_between_frames => {
            state.game_clock.show(engine, &mut state.agenda);
            if let Some(lockstep) = &mut state.lockstep {
                lockstep.finish_drawing(&mut state.agenda);
            }
            state.agenda.guards(GuardPoint::AfterDrawing);
            state.agenda.stages([
                NoticeUnpause,
                BeginSeek,
                RestoreSnapshot,
                FinishSeek,
                BreakIfDue,
                WaitForFrame,
                HoldOrPassInLockstep,
                SeedContacts,
                HoldWallClock,
                PlanFrame,
            ]);
        }
        Hook::PhysicsFrame => {
            lockstep::note_work(state, FramePart::Tick, engine);
            if state.frame == FramePlan::Whole && !state.is_finished {
                state.agenda.guards(GuardPoint::BeforePicking);
            }
            tick::enable_bindings_for_picking(state);
        }
        Hook::TickBegins { delta } => {
            lockstep::check_tick(state, delta, engine);
            (state.agenda).stages([NoteTick { delta }, WaitForScene, EnterTick, DisableBindings]);
        }
        Hook::AfterTickNodes => {
            lockstep::after_nodes(state);
            state
                .agenda
                .stage(DeliverTickEvents(TickEvents::AfterNodes));
        }
        Hook::TickEnds => {
            lockstep::after_timers(state);
            state.brief_pause.tick_ends(&mut state.agenda);
            (state.agenda).stages([MatchStepPause, CheckTick, SeedContacts, WakeBeforeFrame]);
        }
        Hook::BetweenTicks if state.pause.is_held || state.scene.awaits_frame => {}
        Hook::BetweenTicks => state
            .agenda
            .stages([PassMoments(Reach::BeforeFrame), SeedContacts]),
        Hook::FrameBegins => {
            lockstep::note_work(state, FramePart::Idle, engine);
            state.brief_pause.after_step(engine, &mut state.agenda);
            state.pause.note_frame();
            lockstep::check_idle(state, engine);
            state.agenda.stages([PassRecordedFrame, ShowRecordedFrame]);
        }
        Hook::BeforeFrameNodes => lockstep::before_frame_nodes(state, engine),
        Hook::AfterFrameNodes => lockstep::after_nodes(state),
        Hook::FrameEnds => {
            lockstep::after_timers(state);
            state.agenda.stage(CloseLockstepFrame);
        }
        Hook::Booted => {
            state.request_if_unchanged(Request::DisableNewBindings);
            state.agenda.stage(PlanFrame);
            if state.position.view.is_early_event_next() {
                state.agenda.request(Request::WakeBetweenTicks);
            }
        }
        _ => stages_of(hook, state, engine),
    }
}
