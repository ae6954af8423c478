//! Going to another tick: back to a snapshot or to the scene's start, then forward at speed.
//!
//! A game cannot run backwards, so every seek is a run forward from a point at which the game's
//! state is known. The call only notes its wish. It is taken up between ticks, and is over when the
//! tick is reached.

use super::stage::PlayStage;
use super::state::{FULL_RATE, PlayState, SeekProgress, SeekStop};
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::request::{Request, Restoring, SessionSignal};
use crate::replay::session::tick_phase::TickPhase;
use crate::replay::{Draw, MomentKind};

/// Where playback is, or is going to.
pub(super) fn destination(state: &PlayState) -> u32 {
    match state.seek {
        SeekProgress::Requested { tick, .. } | SeekProgress::RunningTo(tick) => tick,
        SeekProgress::NotSeeking => {
            state.position.tick + u32::from(state.position.phase == TickPhase::Running)
        }
    }
}

/// Notes where to go. [`begin_seek`] acts on it once no tick is running.
pub(super) fn request_seek(state: &mut PlayState, tick: i64, stop: SeekStop) {
    let tick = tick.clamp(0, state.position.ticks.into()) as u32;
    // One step forward is to be heard.
    if tick != destination(state) + 1 && !std::mem::replace(&mut state.is_muted, true) {
        state.agenda.request(Request::Mute);
    }
    state.seek = SeekProgress::Requested { tick, stop };
    state.pause.is_paused_by_watcher = false;
}

/// Chooses the way to a requested tick. No tick may be running.
pub(super) fn begin_seek(state: &mut PlayState) {
    let SeekProgress::Requested { tick, stop } = state.seek else {
        return;
    };
    let can_restore = state.options.can_apply_state || state.environment().scene.is_empty();
    let replay = state.position.view.replay();
    let snapshot = if can_restore {
        replay.snapshot_before(tick)
    } else {
        None
    };
    let target = match snapshot {
        Some(snapshot) if stop == SeekStop::AtSnapshot => snapshot,
        _ => tick,
    };
    state.seek = SeekProgress::RunningTo(target);
    let start = snapshot.unwrap_or(0);
    // After the end the game has run on by itself, so it cannot just go forward.
    if (start..=target).contains(&state.position.tick) && !state.is_finished {
        return;
    }
    let start = state.position.jump(start);
    state.seeds.restart_counts();
    state.seeds.start_over();
    state.findings.rewind(start);
    state.arrival = None;
    if std::mem::take(&mut state.is_finished)
        && let Some(lockstep) = &mut state.lockstep
    {
        lockstep.resume(&mut state.agenda);
    }
    state.apply_first_bindings();
    state.scene.is_load_pending |= start == 0 && !state.environment().scene.is_empty();
    start_from_here(state);
    state.request_if_unchanged(Request::ReleaseInput);
    state.agenda.stage(PlayStage::PassHeldInput);
}

/// Arranges for the game to be as it was at this tick, which is 0 or has a snapshot.
pub(super) fn start_from_here(state: &mut PlayState) {
    let environment = state.environment();
    let starts_with_scene = !environment.scene.is_empty() && environment.origin == 0;
    state.must_restore = !(state.position.tick == 0 && starts_with_scene);
    state.seed(Draw::Contacts);
}

/// Gives the game the snapshot of the next tick, if it is due.
pub(super) fn restore_snapshot(state: &mut PlayState, engine: &dyn EngineView) {
    if state.must_restore {
        state.scene.look_for_scene_change(engine);
    }
    let is_due = state.must_restore || (state.options.resyncs_snapshots && !state.pause.is_held);
    if !is_due || !state.try_enter_tick() {
        return;
    }
    let is_shift = std::mem::take(&mut state.must_restore) && state.is_seeking();
    let snapshot = state.position.moment.snapshot.take();
    let applies = state.options.can_apply_state && snapshot.is_some();
    let restoring = match (is_shift, applies) {
        (true, true) => Restoring::ShiftAndApply,
        (true, false) => Restoring::Shift,
        (false, true) => Restoring::Apply,
        (false, false) => return,
    };
    state.agenda.request(Request::RestoreSnapshot {
        state: snapshot,
        restoring,
    });
    if applies {
        state.agenda.stage(PlayStage::LookForSceneChange);
    }
}

/// Ends a seek that has reached its tick.
pub(super) fn finish_seek(state: &mut PlayState) {
    let has_arrived = state.seek == SeekProgress::RunningTo(state.position.tick);
    // In lockstep a tick is not over until its frame is, nor a scene there until its first frame is.
    let is_midway = state.lockstep.is_some()
        && (state.scene.awaits_frame || state.position.view.next_kind() == Some(MomentKind::Frame));
    if !has_arrived || state.must_restore || !state.is_in_place() || is_midway {
        return;
    }
    state.seek = SeekProgress::NotSeeking;
    // The rest of this frame's ticks would come at the seek's speed.
    state.pause.holds_until_frame =
        state.lockstep.is_none() && !state.clock.pattern.frame_is_next();
    if std::mem::take(&mut state.is_muted) {
        state.agenda.request(Request::Unmute);
        state.agenda.request(Request::EndShortSounds);
    }
    state
        .agenda
        .request(Request::Emit(SessionSignal::SeekFinished));
}

/// Asks for the debugger once the break's tick is reached and the seek is over.
pub(super) fn break_if_due(state: &mut PlayState) {
    let is_due = state.break_tick.is_some_and(|at| at <= state.position.tick)
        && !state.is_seeking()
        && (state.options.rate == 0 || state.lockstep.is_some() || !state.must_hold_tick());
    if is_due && let Some(tick) = state.break_tick.take() {
        state.agenda.request(Request::Break(tick));
    }
}

/// Sets the engine up for the next frame's ticks, at the speed of the seek or of the playback.
pub(super) fn set_clock(state: &mut PlayState, engine: &dyn EngineView) {
    /// Times normal speed.
    const FASTEST_SEEK: f64 = 256.0;
    if state.is_finished || state.lockstep.is_some() {
        return;
    }
    let speed = match (state.seek, state.options.rate) {
        (SeekProgress::RunningTo(target), _) => {
            // As fast as does not carry the next frame past the target.
            let left = f64::from(target.saturating_sub(state.position.tick));
            let speed = (left / state.clock.ticks_per_frame()).clamp(1.0, FASTEST_SEEK);
            speed.log2().floor().exp2()
        }
        (_, 0) => 1.0,
        (_, rate) => f64::from(rate) / f64::from(FULL_RATE),
    };
    // No frame may end shortly before an awaited tick, where a timer would run out too early. So
    // the last frame on the way there goes well past it.
    let is_last_frame = state.waits_before.is_some_and(|tick| {
        let left = f64::from(tick.saturating_sub(state.position.tick));
        left <= 1.5 * speed * state.clock.ticks_per_frame()
    });
    let speed = if is_last_frame { 2.0 * speed } else { speed };
    let mut clock = state.clock.plan(state.position.next_delta(), speed, engine);
    if speed > 1.0 && state.is_seeking() && !state.clock.is_fixed {
        clock.max_ticks_per_frame = clock.max_ticks_per_frame.min(state.clock.most_seek_ticks());
    }
    state.game_clock.observe(engine);
    state.game_clock.cover(clock, &mut state.agenda);
}
