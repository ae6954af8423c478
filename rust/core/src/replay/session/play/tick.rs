//! The stages of a replayed tick.
//!
//! The engine ticks whether or not the game may, as it cannot be stopped. So each of its ticks is
//! either entered, and becomes the next of the recording's, or is kept from the game by a pause.

use super::findings::Imposed;
use super::lockstep;
use super::pause::SharedPause;
use super::stage::{PlayStage, Reach, TickChance, TickEvents};
use super::state::{Caller, PlayState};
use crate::replay::session::SyncTime;
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::guard_point::GuardPoint;

use crate::replay::session::request::Request;
use crate::replay::session::tick_phase::TickPhase;
use crate::replay::{Draw, InputReading, InputSource, MomentKind, ReservedKey, ViewKind};

/// Mouse picking follows `physics_frame`, and its handlers match the last events against the
/// bindings.
pub(super) fn enable_bindings_for_picking(state: &mut PlayState) {
    if let Some(injected) = state.injected.as_mut().filter(|it| it.has_pressed) {
        injected.are_bindings_enabled = true;
        state.agenda.request(Request::EnableBindings);
    }
}

/// Notes that one of the engine's ticks begins, which may or may not become a recorded one.
pub(super) fn note_tick(state: &mut PlayState, delta: f64, engine: &dyn EngineView) {
    state.begun_tick = engine.physics_frames();
    state.caller = Caller {
        view: ViewKind::Tick,
        is_recorded: false,
    };
    state.clock.note_tick(delta, engine);
    state.scene.end_rest(engine, &mut state.agenda);
}

/// A scene is loaded at the end of a tick, and until then the old one runs on by itself.
pub(super) fn wait_for_scene(state: &mut PlayState) {
    if state.scene.is_load_pending {
        state.agenda.skip_rest_of_hook();
    }
}

/// A tick that can run may come before its events were delivered, when no wake-up came between.
/// They are then late only for its area and contact handlers.
pub(super) fn deliver_overdue_events(state: &mut PlayState) {
    if !state.is_unchanged_game()
        && !state.pause.is_held
        && state.position.before_next_tick().has_events
        && !state.must_hold_tick()
    {
        state.agenda.stage(PlayStage::PassMoments(Reach::Tick));
    }
}

/// Decides whether the engine's tick is one of the recording's.
pub(super) fn enter_tick(state: &mut PlayState) {
    let is_at_end = state.position.is_at_end();
    let could_run =
        !state.pause.is_held && !state.must_hold_tick() && (is_at_end || state.try_enter_tick());
    if is_at_end {
        state.agenda.stage(PlayStage::PassMoments(Reach::Tick));
    } else if could_run {
        state.agenda.stage(PlayStage::DeliverLateEvents);
    }
    let chance = if could_run {
        TickChance::CouldRun
    } else {
        TickChance::HeldBack
    };
    state.agenda.stage(PlayStage::HoldUnlessRunning(chance));
}

/// Delivers the events that the entered tick overtook, one to a stage, and then goes on with it.
pub(super) fn deliver_late_events(state: &mut PlayState, engine: &dyn EngineView) {
    if let Some(event) = state.position.late_events.pop_front() {
        state.prepare_for_event(&event);
        (state.agenda).stages([
            PlayStage::Deliver(Box::new(event)),
            PlayStage::DeliverLateEvents,
        ]);
    } else {
        state.match_window(state.position.view.latest(&InputSource::WindowSize), engine);
        state.agenda.stage(PlayStage::MatchTickPause);
    }
}

/// Gives the tree the pause that the tick began with, and lets its nodes run unless the watcher has
/// paused.
pub(super) fn match_tick_pause(state: &mut PlayState, engine: &dyn EngineView) {
    if state.match_pause(
        state.recorded_pause(),
        InputReading::PAUSED_AT_START,
        engine,
    ) {
        state.agenda.stages([
            PlayStage::StartTickNodes,
            PlayStage::DeliverTickEvents(TickEvents::BeforeNodes),
            PlayStage::SyncTickInput,
        ]);
    }
}

/// From here on, the game's calls count as those of the recorded tick.
pub(super) fn start_tick_nodes(state: &mut PlayState, engine: &dyn EngineView) {
    if state.position.phase == TickPhase::Entered {
        state.position.phase = TickPhase::Running;
        (state.scene.is_arriving, state.arrival) = (false, None);
        state.caller.is_recorded = true;
        state.has_masked_text |= state
            .position
            .reserved_for_tick(ReservedKey::Typed)
            .is_some();
        state.has_spoiled_frame |= state
            .position
            .reserved_for_tick(ReservedKey::Spoiled)
            .is_some();
        let recorded = state.position.next_delta();
        if state.clock.delta == recorded {
            state.clock.frames_with_wrong_delta = 0;
        }
        state.game_clock.observe(engine);
        if !state.clock.accounts_for(recorded, state.game_clock.delta()) {
            state.findings.impose(Imposed::TimeScale);
        }
        lockstep::before_nodes(state, GuardPoint::BeforeTickNodes);
    }
}

/// Delivers the events that a script flushed during the tick, before or after the game's nodes.
pub(super) fn deliver_tick_events(state: &mut PlayState, which: TickEvents) {
    if state.position.phase == TickPhase::Running {
        let events = &mut state.position.moment.events;
        let due = events.extract_if(.., |event| {
            event.early == (which == TickEvents::BeforeNodes)
        });
        state
            .agenda
            .stages(due.map(Box::new).map(PlayStage::Deliver));
    }
    state.agenda.stage(PlayStage::DisableBindings);
}

/// Seeds the tick, and gives an unchanged game's `Input` the recorded actions.
pub(super) fn sync_tick_input(state: &mut PlayState) {
    state.seed(Draw::Tick);
    let is_new_second = (state.position.tick).is_multiple_of(state.environment().tick_rate);
    let Some(injected) = &mut state.injected else {
        return;
    };
    (injected.has_pressed, injected.owes_edges, injected.resizes) = (false, false, 0);
    state.agenda.request(Request::SyncActions(SyncTime::InTick));
    // This goes through the whole input map, so it is not done on every tick.
    if is_new_second {
        state.agenda.request(Request::DisableNewBindings);
    }
}

/// Pauses the tree for a tick that is not the recording's. Such a tick stands for those that the
/// game sat out live.
pub(super) fn hold_unless_running(
    state: &mut PlayState,
    chance: TickChance,
    engine: &dyn EngineView,
) {
    if state.lockstep.is_some() {
        return lockstep::hold_tick_unless_running(state, engine);
    }
    if state.position.phase == TickPhase::Between && !state.is_stopped() {
        while state.position.view.next_kind() == Some(MomentKind::Skip) {
            state.position.view.advance();
        }
    }
    let runs_on_after_end = chance == TickChance::CouldRun && state.is_finished;
    if state.position.phase != TickPhase::Running && !runs_on_after_end {
        state.hold(engine);
    }
}

/// Gives the physics step the pause that it was recorded with.
pub(super) fn match_step_pause(state: &mut PlayState, engine: &dyn EngineView) {
    let has_step = state.position.phase == TickPhase::Running && !state.position.is_last_tick();
    if has_step && !state.match_pause(state.recorded_pause(), InputReading::PAUSED_AT_END, engine) {
        // A pause switches the servers off at once. This step was recorded, so the watcher's pause
        // starts after it.
        state.agenda.request(Request::SetPhysicsActive(true));
        state.pause.is_held = true;
    }
}

/// Compares what the tick left with what was recorded.
pub(super) fn check_tick(state: &mut PlayState) {
    if state.position.phase != TickPhase::Running {
        return;
    }
    let missed = state.position.view.missed_check(ViewKind::Tick);
    if state.position.tick > 0
        && let Some(key) = missed.map(str::to_owned)
    {
        state.note_desync(key);
    }
    state.agenda.guards(GuardPoint::TickEnds);
    state.agenda.stage(PlayStage::CloseTick);
}

/// Ends the recorded tick. What follows belongs to the next one's number.
pub(super) fn close_tick(state: &mut PlayState) {
    state.seeds.restart_counts();
    state.caller.is_recorded = false;
    state.position.phase = TickPhase::Between;
    state.position.tick += 1;
    state.agenda.stage(PlayStage::ReportDesync);
}

/// Without lockstep, loads the recording's scene if that is due.
pub(super) fn load_scene(state: &mut PlayState) {
    if state.scene.is_load_pending {
        state.pause = SharedPause::unpaused();
        state.apply_first_bindings();
        state.scene.load(&mut state.seeds, &mut state.agenda);
        state.agenda.stage(PlayStage::AfterSceneLoad);
    }
}

/// The new scene's `_ready` may have added actions, and in lockstep its first frame comes before
/// any tick.
pub(super) fn after_scene_load(state: &mut PlayState) {
    state.request_if_unchanged(Request::DisableNewBindings);
    state.scene.awaits_frame = state.lockstep.is_some();
}
