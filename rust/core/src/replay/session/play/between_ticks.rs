//! The stages that pass recorded frames and events, between one tick and the next.
//!
//! Without lockstep a playback has other idle frames than its recording had. Each real frame is
//! shown the latest recorded one, and events are delivered so that they keep their order among
//! ticks, and among frames where that is possible. A [`Reach`] says how far one pass may go.

use super::stage::{PassedEvent, PlayStage, Reach};
use super::state::{Caller, PlayState, Purpose};
use crate::Value;
use crate::replay::session::SyncTime;
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::guard_point::GuardPoint;

use crate::replay::session::request::{Request, SessionSignal};
use crate::replay::session::tick_phase::TickPhase;
use crate::replay::{
    Bindings, Draw, Event, InputReading, InputSource, Moment, MomentKind, ReservedKey, ViewKind,
};

/// Notes that an idle frame begins, and counts it if its ticks were held for a wrong `delta`.
pub(super) fn note_frame(state: &mut PlayState, engine: &dyn EngineView) {
    let has_waited_in_vain = state.pause.is_held
        && state.clock.pattern.after_tick()
        && state.has_wrong_delta()
        && !state.is_stopped();
    state.clock.frames_with_wrong_delta += u32::from(has_waited_in_vain);
    state.clock.note_frame(engine);
    state.pause.note_frame();
}

/// From here on, the game's calls count as those of the latest recorded frame.
pub(super) fn show_frame(state: &mut PlayState) {
    state.scene.is_arriving = false;
    state.position.view.show_frame();
    state
        .seeds
        .seed_frame(state.position.tick, &mut state.agenda);
    state.caller = Caller {
        view: ViewKind::Frame,
        is_recorded: true,
    };
}

/// Ends an idle frame without lockstep. Whatever waited for a frame has now had one.
pub(super) fn close_frame(state: &mut PlayState, engine: &dyn EngineView) {
    state.scene.awaits_frame = false;
    state.seed(Draw::Contacts);
    if engine.is_headless() {
        state.request_if_unchanged(Request::EmitFrameDrawn);
    }
}

/// How far a wake-up may go: events that followed a frame live must follow one now.
pub(super) fn reach_of_wake_up(state: &mut PlayState) -> Reach {
    let pattern = state.clock.pattern;
    // Real frames are too uneven to stake more than a motion's timing on.
    let is_sure = pattern.after_tick()
        || state.clock.is_fixed
        || !state.position.before_next_tick().has_presses;
    match pattern.frame_is_next() && is_sure {
        true => Reach::BeforeFrame,
        false => Reach::Tick,
    }
}

/// Holds the game or lets it go, outside a tick, and passes recorded moments if it goes.
pub(super) fn hold_or_pass(state: &mut PlayState, reach: Reach, engine: &dyn EngineView) {
    if state.scene.is_load_pending {
        return;
    }
    // Before a frame's first tick, its `delta` is not known yet.
    let hold = match reach == Reach::Tick && state.clock.pattern.after_tick() {
        true => state.must_hold_tick(),
        false => state.is_stopped(),
    };
    if hold {
        state.hold(engine);
    } else {
        state.release();
    }
    // A recorded frame that no real one has shown must not be passed by the next.
    let has_frame_to_show = reach == Reach::ThroughFrame && state.position.view.has_new_frame();
    if (!hold || state.position.is_at_end()) && !has_frame_to_show {
        state.agenda.stage(PlayStage::PassMoments(reach));
    }
}

/// Puts down what the player held when the scene was loaded. This comes before the load, so that
/// `Input` has forgotten the edges by the first tick.
pub(super) fn pass_held_input(state: &mut PlayState) {
    if state.position.view.is_held_input_next()
        && let Some(moment) = state.position.view.advance()
    {
        for press in moment.events {
            state.request_if_unchanged(Request::HoldDown(Box::new(press)));
        }
        state.agenda.stage(PlayStage::PassHeldInput);
    }
}

/// Passes frames and delivers events on the way to the next tick.
pub(super) fn pass_moments(state: &mut PlayState, reach: Reach, engine: &dyn EngineView) {
    while let Some(moment) = next_within(state, reach) {
        if moment.kind == MomentKind::Frame && reach == Reach::ThroughFrame {
            return state.agenda.stage(PlayStage::DisableBindings);
        }
        if !moment.events.is_empty() {
            state.match_window(state.position.view.latest(&InputSource::WindowSize), engine);
            let events = moment.events.into_iter().map(Box::new);
            state.agenda.stages(events.map(PlayStage::MatchEventPause));
            return state.agenda.stage(PlayStage::PassMoments(reach));
        }
    }
    (state.agenda).stages([PlayStage::DisableBindings, PlayStage::AfterPassing(reach)]);
}

/// Passes the next moment, if `reach` goes that far. It never passes a tick.
fn next_within(state: &mut PlayState, reach: Reach) -> Option<Moment> {
    let is_within = state.position.phase == TickPhase::Between
        && state.is_in_place()
        && match state.position.view.next_kind()? {
            MomentKind::Event => {
                reach != Reach::BeforeFirstFrame || state.position.view.is_early_event_next()
            }
            MomentKind::Frame => reach != Reach::BeforeFrame && !state.scene.awaits_frame,
            MomentKind::Tick | MomentKind::Skip => false,
        };
    is_within.then(|| state.position.view.advance())?
}

/// Finishes the playback if its moments have run out, or else prepares the next tick.
pub(super) fn after_passing(state: &mut PlayState, reach: Reach, engine: &dyn EngineView) {
    if reach == Reach::BeforeFirstFrame {
        // Their edges end with that frame, and are none of the first tick's.
        if let Some(injected) = &mut state.injected {
            injected.has_pressed = false;
        }
        return;
    }
    let is_over = state.position.is_at_end()
        && state.is_in_place()
        && !state.is_finished
        && (reach == Reach::Tick || state.position.view.next_kind().is_none());
    if is_over {
        finish_playback(state, engine);
    } else if reach != Reach::ThroughFrame {
        prepare_next_tick(state, engine);
    }
}

/// Hands the game back to run by itself. The session lives on, so that a seek can go back.
fn finish_playback(state: &mut PlayState, engine: &dyn EngineView) {
    state.findings.give_up_naming(u32::MAX);
    state.agenda.stage(PlayStage::ReportDesync);
    state.is_finished = true;
    state.agenda.guards(GuardPoint::Finished);
    state.position.view.release();
    state.release_clock(engine);
    state.request_if_unchanged(Request::ReleaseInput);
    state
        .agenda
        .request(Request::Emit(SessionSignal::PlaybackFinished));
    if state.options.purpose == Purpose::CommandLine {
        state.agenda.request(Request::ReportOutcome);
    }
}

/// If nothing is left before the next tick, sets the engine up for its contact handlers, which run
/// before any hook of that tick.
fn prepare_next_tick(state: &mut PlayState, engine: &dyn EngineView) {
    let is_next = match state.position.phase {
        TickPhase::Between => state.position.view.next_kind() == Some(MomentKind::Tick),
        _ => state.injected.as_ref().is_some_and(|it| it.owes_edges),
    };
    if !is_next || state.pause.is_held || !state.is_in_place() {
        return;
    }
    let paused = state.position.upcoming(&InputSource::Paused);
    match state.match_pause(paused, InputReading::PAUSED_IN_CONTACTS, engine) {
        true => state.agenda.stage(PlayStage::EnterTickEarly),
        false => state.hold(engine),
    }
}

/// `Input` stamps a press with the number of the next tick, so an unchanged game's tick must have
/// its input before it begins.
pub(super) fn enter_tick_early(state: &mut PlayState) {
    if state.is_unchanged_game() && state.try_enter_tick() {
        state
            .agenda
            .request(Request::SyncActions(SyncTime::BeforeTick));
    }
    state.request_if_unchanged(Request::SyncKeys);
}

/// Gives the tree the pause and the bindings that `event` was recorded with, then delivers it.
pub(super) fn match_event_pause(state: &mut PlayState, event: Box<Event>, engine: &dyn EngineView) {
    if !state.pause.is_held
        && !state.match_pause(
            state.recorded_pause(),
            InputReading::PAUSED_AT_START,
            engine,
        )
    {
        // The event has been passed, so it goes to the game before the watcher's pause takes hold.
        state.agenda.request(Request::SetPaused(false));
    }
    if let Some(value) = state
        .position
        .view
        .reserved(ViewKind::Event, ReservedKey::Bindings)
        && let Value::Bytes(bytes) = &*value
        && let Ok(bindings) = Bindings::from_bytes(bytes)
        && !state.is_unchanged_game()
    {
        state.agenda.request(Request::ApplyBindings(bindings));
    }
    state.agenda.stage(PlayStage::DeliverEvent(event));
}

/// Has `event` handed to the game with the seed and the view that it had live.
pub(super) fn deliver_event(state: &mut PlayState, event: Box<Event>) {
    state.prepare_for_event(&event);
    let after = PlayStage::AfterEvent {
        view: state.caller.view,
        passed: if event.is_motion() {
            PassedEvent::Motion
        } else {
            PassedEvent::Press
        },
    };
    state.caller = Caller {
        view: ViewKind::Event,
        is_recorded: true,
    };
    (state.agenda).stages([PlayStage::Deliver(event), after, PlayStage::ReportDesync]);
}

/// Shows the game `view` again, and looks for a scene change or an await that the handlers began.
pub(super) fn after_event(
    state: &mut PlayState,
    view: ViewKind,
    passed: PassedEvent,
    engine: &dyn EngineView,
) {
    state.caller = Caller {
        view,
        is_recorded: false,
    };
    if !state.scene.look_for_scene_change(engine)
        && passed == PassedEvent::Press
        && state.is_unchanged_game()
    {
        state.scene.look_for_awaited_draw(engine);
    }
    if state.pause.is_paused_by_watcher {
        state.agenda.request(Request::SetPaused(true));
    }
}

/// A wake-up is an event that passes through the tree, so it is asked for only if there is
/// something to do before the next tick.
pub(super) fn wake_if_needed(state: &mut PlayState, engine: &dyn EngineView) {
    if state.scene.is_load_pending {
        return;
    }
    let pattern = state.clock.pattern;
    let hold = match pattern.frame_is_next() {
        true => state.is_stopped(),
        false => state.must_hold_tick(),
    };
    // What follows a frame that is sure to come waits for the end of that frame.
    let is_before_frame = pattern.after_tick()
        && pattern.frame_is_next()
        && state.position.view.next_kind() == Some(MomentKind::Frame);
    let is_needed = hold != state.pause.is_held
        || (state.position.is_at_end() && !state.is_finished)
        || state.is_seek_requested()
        || (!hold && !is_before_frame && has_work_before_tick(state, engine));
    if is_needed {
        state.agenda.request(Request::WakeBetweenTicks);
    }
}

/// Whether input has to go in, or the pause to change, before the next tick's contact handlers.
fn has_work_before_tick(state: &mut PlayState, engine: &dyn EngineView) -> bool {
    if state.is_finished {
        return false;
    }
    state.is_unchanged_game() || state.position.before_next_tick().has_events || {
        let bits = state.position.upcoming(&InputSource::Paused).bits;
        engine.is_paused() != (bits & InputReading::PAUSED_IN_CONTACTS != 0)
    }
}
