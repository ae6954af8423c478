//! Answering the game's polls, captures and checks. These are direct calls, not hooks.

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

#[inline]
pub(super) fn poll(state: &mut PlayState, slot: u16, engine: &dyn EngineView) -> InputReading {
    let view = caller_view(state, engine);
    if let Some(reading) = arrival(state).and_then(|it| it.reading(slot)) {
        return reading;
    }
    if state.caller.is_recorded {
        return state.position.view.poll(view, slot);
    }
    let mut reading = state.position.view.peek(view, slot);
    // Nodes that run while the game is held must not see one edge on every tick.
    if view == ViewKind::Tick && state.pause.is_held {
        reading.edges = 0;
    }
    reading
}

pub(super) fn peek(state: &mut PlayState, slot: u16, engine: &dyn EngineView) -> InputReading {
    let view = caller_view(state, engine);
    let on_arrival = arrival(state).and_then(|it| it.reading(slot));
    on_arrival.unwrap_or_else(|| state.position.view.peek(view, slot))
}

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
    if let Some(name) = required_name
        && view == ViewKind::Tick
        && !state.position.is_partial_tick()
    {
        state.note_desync(name.to_string());
    }
    None
}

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
