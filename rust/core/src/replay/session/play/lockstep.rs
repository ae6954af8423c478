//! The stages that differ in lockstep, where a tick and its idle frame run together or not at all.
//! Whatever pauses, seeks or loads is therefore decided between two frames.

use super::findings::Imposed;
use super::pause::SharedPause;
use super::stage::{PlayStage, Reach};
use super::state::{FULL_RATE, FramePlan, PlayState, Purpose};
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::guard_point::GuardPoint;

use crate::replay::session::lockstep::{FrameFate, FramePart, FrameSpeed, IfUneven, Lockstep};
use crate::replay::session::request::Request;
use crate::replay::session::scene::SceneStart;
use crate::replay::session::tick_phase::TickPhase;
use crate::replay::{Draw, MomentKind};

/// A tick or an idle frame is beginning: the engine has read our clock, and the game gets its own.
pub(super) fn note_work(state: &mut PlayState, part: FramePart, engine: &dyn EngineView) {
    if let Some(lockstep) = &mut state.lockstep {
        if lockstep.is_between_frames() {
            state.agenda.request(Request::ReleaseWallClock);
        }
        lockstep.note_work(part, engine);
        state.game_clock.show(engine, &mut state.agenda);
    }
}

/// Repairs a tick whose frame is uneven, or keeps it from the game.
pub(super) fn check_tick(state: &mut PlayState, delta: f64, engine: &dyn EngineView) {
    if !state.is_finished
        && let Some(lockstep) = &mut state.lockstep
        && lockstep.check_tick(delta, IfUneven::RunIfRepairable, engine, &mut state.agenda)
            == FrameFate::Kept
    {
        keep_uneven_frame(state, engine);
    }
}

/// The same for the idle part.
pub(super) fn check_idle(state: &mut PlayState, engine: &dyn EngineView) {
    if !state.is_finished
        && let Some(lockstep) = &mut state.lockstep
        && lockstep.check_idle(engine, &mut state.agenda) == FrameFate::Kept
    {
        keep_uneven_frame(state, engine);
    }
}

/// Holds the game as the watcher's pause would, though the tick's input may have gone in already.
fn keep_uneven_frame(state: &mut PlayState, engine: &dyn EngineView) {
    if std::mem::replace(&mut state.frame, FramePlan::Nothing) == FramePlan::Nothing {
        return;
    }
    state.hold(engine);
    if let Some(injected) = &mut state.injected
        && state.position.phase == TickPhase::Entered
    {
        (injected.has_pressed, injected.owes_edges) = (true, true);
    }
}

/// The last node of a tick or a frame has run.
pub(super) fn after_nodes(state: &mut PlayState) {
    state.brief_pause.after_nodes(&mut state.agenda);
    if let Some(lockstep) = &state.lockstep {
        lockstep.before_timers(&mut state.agenda);
    }
}

/// The tick's or the frame's timers and tweens have run too.
pub(super) fn after_timers(state: &mut PlayState) {
    if let Some(lockstep) = &state.lockstep {
        lockstep.after_timers(&mut state.agenda);
    }
}

/// The game's nodes are about to run, in a tick or a frame. Used without lockstep too.
pub(super) fn before_nodes(state: &mut PlayState, point: GuardPoint) {
    state.agenda.guards(point);
    if state.lockstep.is_some() {
        state.agenda.stage(PlayStage::PlacePointer);
    }
}

/// Keeps the engine's tick from the game, if it is not one of the recording's.
pub(super) fn hold_tick_unless_running(state: &mut PlayState, engine: &dyn EngineView) {
    if state.position.phase == TickPhase::Running || state.is_finished || state.pause.is_held {
        return;
    }
    if state.frame == FramePlan::Whole {
        // The watcher has paused the tree since the frame was planned.
        state.frame = FramePlan::Nothing;
        return state.hold(engine);
    }
    // Each frame that the recording kept from the game is kept from it once.
    if !state.scene.awaits_frame && state.position.view.next_kind() == Some(MomentKind::Skip) {
        state.position.view.advance();
    }
    state.seed(Draw::Contacts);
    state.brief_pause.hold_tick(engine, &mut state.agenda);
}

/// Events that came between a tick and its frame need a wake-up there, as does the end.
pub(super) fn wake_before_frame(state: &mut PlayState) {
    if state.frame == FramePlan::Whole && state.position.view.next_kind() != Some(MomentKind::Frame)
    {
        state.agenda.request(Request::WakeBetweenTicks);
    }
}

/// Passes the events before the recorded frame, and that frame.
pub(super) fn pass_recorded_frame(state: &mut PlayState) {
    if state.frame != FramePlan::Nothing && !state.pause.is_held {
        state
            .agenda
            .stage(PlayStage::PassMoments(Reach::ThroughFrame));
    }
}

/// Lets the game have the idle frame if the recording has one here, and else keeps it from the
/// game.
pub(super) fn show_recorded_frame(state: &mut PlayState) {
    if state.position.view.has_new_frame() || state.is_finished {
        return state.agenda.stage(PlayStage::ShowFrame);
    }
    // The recording may have been stopped between its last tick and that tick's frame.
    if state.frame == FramePlan::Whole && !state.pause.is_held && !state.position.is_at_end() {
        state.findings.impose(Imposed::UnpairedFrame);
    }
    state.frame = FramePlan::Nothing;
    state.seed(Draw::Contacts);
}

/// Carries out what [`show_recorded_frame`] has decided.
pub(super) fn before_frame_nodes(state: &mut PlayState, engine: &dyn EngineView) {
    match state.frame {
        _ if state.is_finished => {}
        FramePlan::Nothing => state.brief_pause.hold_frame(engine, &mut state.agenda),
        FramePlan::Whole | FramePlan::IdleOnly => before_nodes(state, GuardPoint::BeforeFrameNodes),
    }
}

/// Ends a frame: decides on its drawing, loads a scene that is due, and plans the next.
pub(super) fn close_frame(state: &mut PlayState, engine: &dyn EngineView) {
    state.scene.awaits_frame = false;
    state.caller.is_recorded = false;
    state.seed(Draw::Contacts);
    state.request_if_unchanged(Request::ReturnPointer);
    let speed = speed(state);
    let Some(lockstep) = &mut state.lockstep else {
        return;
    };
    if state.is_finished {
        lockstep.leave_frame();
        return state.agenda.request(Request::WakeBetweenTicks);
    }
    let is_drawn = lockstep.end_frame(speed, engine, &mut state.agenda);
    if state.scene.is_load_pending && lockstep.is_locked() {
        load_scene(state);
    }
    // The engine's limiter needs the plan now. The wake-up, which comes after the drawing and the
    // sleep, delivers the events and makes the final one.
    state.agenda.stage(PlayStage::PlanFrame);
    state.agenda.request(Request::WakeBetweenTicks);
    state.agenda.guards(GuardPoint::BeforeDrawing);
    if !is_drawn && !state.pause.is_held {
        state.agenda.request(Request::EmitFrameDrawn);
    }
}

/// Loads the recording's scene, at its start or for a seek that goes back there.
fn load_scene(state: &mut PlayState) {
    if state.pause.is_held {
        state.agenda.guards(GuardPoint::Released);
    }
    // A scene that is loaded afresh starts unpaused, and outside any hit-stop.
    state.pause = SharedPause::unpaused();
    let clock = state.clock.release(state.game_clock.settings);
    state.game_clock.reset(clock, &mut state.agenda);
    state.options.start = SceneStart::Load;
    state.apply_first_bindings();
    state
        .scene
        .load_in_lockstep(&mut state.seeds, &mut state.agenda);
    state.agenda.stage(PlayStage::AfterSceneLoad);
}

/// Between two frames: holds the game, or lets it go and delivers the events before its next tick.
pub(super) fn hold_or_pass(state: &mut PlayState, engine: &dyn EngineView) {
    if state.scene.awaits_frame && !state.scene.is_load_pending {
        return (state.agenda).stage(PlayStage::PassMoments(Reach::BeforeFirstFrame));
    }
    let is_ready = state.is_finished || (is_locked(state) && !state.scene.is_load_pending);
    let hold = !is_ready || state.is_stopped();
    if hold {
        state.hold(engine);
    } else {
        state.release();
    }
    // Events between the last tick and its frame have gone in, and `Input` forgets their edges
    // during a pause.
    if let Some(injected) = state.injected.as_mut().filter(|it| hold && it.has_pressed) {
        injected.has_pressed = false;
        state.agenda.request(Request::UndoNewPresses);
    }
    if is_ready && (!hold || state.position.is_at_end()) {
        state
            .agenda
            .stage(PlayStage::PassMoments(Reach::BeforeFrame));
    }
}

/// Sleeps if the playback is ahead of the wall clock.
pub(super) fn wait_for_frame(state: &mut PlayState, engine: &dyn EngineView) {
    let speed = speed(state);
    if !state.is_finished
        && let Some(lockstep) = &mut state.lockstep
    {
        lockstep.wait_for_frame(speed, engine, &mut state.agenda);
    }
}

/// Decides what the game gets of the coming frame, and sets the engine's clock for it.
pub(super) fn plan_frame(state: &mut PlayState, engine: &dyn EngineView) {
    if state.is_finished {
        return;
    }
    let can_run = is_locked(state)
        && !state.pause.is_held
        && state.is_in_place()
        && !state.scene.awaits_frame;
    state.frame = match state.position.view.next_kind() {
        _ if !can_run => FramePlan::Nothing,
        _ if state.position.phase == TickPhase::Entered => FramePlan::Whole,
        Some(MomentKind::Tick | MomentKind::Event) => FramePlan::Whole,
        Some(MomentKind::Frame) => FramePlan::IdleOnly,
        Some(MomentKind::Skip) | None => FramePlan::Nothing,
    };
    if state.frame == FramePlan::IdleOnly && state.options.purpose == Purpose::Verify {
        state.findings.impose(Imposed::UnpairedFrame);
    }
    let delta = (state.frame != FramePlan::Nothing).then(|| state.position.next_delta());
    state.game_clock.observe(engine);
    let tick_rate = speed(state).tick_rate;
    if let Some(lockstep) = &mut state.lockstep {
        lockstep.plan_frame(
            delta,
            tick_rate,
            &mut state.game_clock,
            engine,
            &mut state.agenda,
        );
    }
}

fn is_locked(state: &PlayState) -> bool {
    state.lockstep.as_ref().is_some_and(Lockstep::is_locked)
}

/// How fast frames are to follow. A game that is held still has them at normal speed, for the
/// viewer.
fn speed(state: &PlayState) -> FrameSpeed {
    /// Faster than any game runs.
    const UNLIMITED: f64 = 1000.0;
    let game_rate = state.game_clock.settings.tick_rate;
    FrameSpeed {
        // A game that changes its own rate does so in the replay too.
        tick_rate: match game_rate == state.clock.original.tick_rate {
            true => state.environment().tick_rate,
            false => game_rate,
        },
        speed: match state.options.rate {
            _ if state.is_seeking() || state.options.purpose == Purpose::Verify => UNLIMITED,
            _ if state.pause.is_held => 1.0,
            0 => 1.0,
            rate => f64::from(rate) / f64::from(FULL_RATE),
        },
    }
}
