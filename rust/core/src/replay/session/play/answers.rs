//! Answering the game's polls, captures and checks. These are direct calls, not hooks.
//!
//! They are answered from the moment of the caller's own kind: a tick's code sees the last tick
//! that was passed, idle code the last frame. Code that the recording did not have, such as the
//! watcher's while the game is held, may look but uses nothing up.

use std::sync::Arc;

use super::findings::Imposed;
use super::state::{FramePlan, PlayState};
use crate::Value;
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::tick_phase::TickPhase;
use crate::replay::{ArrivalAnswers, InputReading, ReservedKey, ViewKind, fingerprint};

/// What the caller's code is shown. Area and contact handlers run before any hook of their tick, so
/// their first call enters it.
#[inline]
pub(super) fn caller_view(state: &mut PlayState, engine: &dyn EngineView) -> ViewKind {
    if state.position.phase != TickPhase::Running && engine.physics_frames() != state.begun_tick {
        state.caller.view = ViewKind::Tick;
        let is_kept_from_game = state.lockstep.is_some() && state.frame != FramePlan::Whole;
        state.caller.is_recorded =
            !state.pause.is_held && !is_kept_from_game && state.try_enter_tick();
        state.scene.is_arriving &= !state.caller.is_recorded;
    }
    state.caller.view
}

/// The answers for a scene that is arriving, which the next tick holds.
#[inline]
fn arrival(state: &mut PlayState) -> Option<&mut ArrivalAnswers> {
    if !state.scene.is_arriving {
        return None;
    }
    Some(state.arrival.get_or_insert_with(|| {
        let stored = state.position.reserved_for_tick(ReservedKey::Arrival);
        stored
            .map(|it| ArrivalAnswers::from_value(&it))
            .unwrap_or_default()
    }))
}

/// A source can change between two polls of one moment, so each recorded call counts.
#[inline]
pub(super) fn poll(
    state: &mut PlayState,
    source_index: u16,
    engine: &dyn EngineView,
) -> InputReading {
    let view = caller_view(state, engine);
    if let Some(reading) = arrival(state).and_then(|it| it.reading(source_index)) {
        return reading;
    }
    if state.caller.is_recorded {
        return state.position.view.poll(view, source_index);
    }
    let mut reading = state.position.view.peek(view, source_index);
    // Nodes that run while the game is held must not see one edge on every tick.
    if view == ViewKind::Tick && state.pause.is_held {
        reading.edges = 0;
    }
    reading
}

/// What [`poll`] would give, without counting.
pub(super) fn peek(
    state: &mut PlayState,
    source_index: u16,
    engine: &dyn EngineView,
) -> InputReading {
    let view = caller_view(state, engine);
    let on_arrival = arrival(state).and_then(|it| it.reading(source_index));
    on_arrival.unwrap_or_else(|| state.position.view.peek(view, source_index))
}

/// `key` is `None` if the recording has no such name. A value that a script asked for by
/// `required_name` is imposed on the game, and its lack in a tick is a desync.
pub(super) fn capture(
    state: &mut PlayState,
    key: Option<u16>,
    required_name: Option<&dyn ToString>,
    engine: &dyn EngineView,
) -> Option<Arc<Value>> {
    let view = caller_view(state, engine);
    let mut value = key.and_then(|key| arrival(state)?.capture(key));
    // Files of version 2 have a later scene's captures with the frame that brought it.
    if value.is_none() {
        state.caller.is_recorded.then_some(())?;
        value = key.and_then(|key| state.position.view.capture(view, key));
    }
    if let Some((key, value)) = key.zip(value) {
        let keys = state.position.view.replay().keys();
        let name = &keys[usize::from(key)];
        match required_name {
            Some(_) => state.findings.impose(Imposed::Capture(name.clone())),
            // `SReplay` asked for itself, such as for a pad's name.
            None => state.findings.trust(name),
        }
        return Some(value);
    }
    // Recording may have begun or ended within the tick, before the call.
    if let Some(name) = required_name
        && view == ViewKind::Tick
        && !state.position.is_partial_tick()
    {
        state.note_desync(name.to_string());
    }
    None
}

/// Idle frames come and go with the frame rate, so their checks are not compared.
pub(super) fn check(state: &mut PlayState, key: u16, value: &Value, engine: &dyn EngineView) {
    let view = caller_view(state, engine);
    if !state.caller.is_recorded || view == ViewKind::Frame {
        return;
    }
    let recorded = state.position.view.check(view, key);
    state.findings.checks += u64::from(recorded.is_some());
    let differs = match recorded {
        Some(recorded) => recorded != fingerprint(value),
        None => view == ViewKind::Tick && !state.position.is_partial_tick(),
    };
    if differs {
        state.note_desync(state.position.view.replay().keys()[usize::from(key)].clone());
    }
}
