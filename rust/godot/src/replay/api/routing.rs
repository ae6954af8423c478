//! Where a script's question goes: to `Input`, to `Input` and the recording, or to the replay.
//!
//! With no session, `Input` answers. In a recording it answers too, and the recording is told what
//! the game heard. In a playback the replay answers. All of it runs under the autoload's borrow, so
//! nothing here may run a script.

use ghost_core::replay::{InputReading, InputSource};
use godot::classes::Input;
use godot::prelude::*;

use crate::engine::gdext::input_calls::ActionQuery;
use crate::engine::variant::{to_value, to_variant};
use crate::replay::input::live;
use crate::replay::playback_run::IfMissing;
use crate::replay::state::{Activity, AutoloadState, Mode};

/// Answers a query of an action. A flag comes as 0 or 1.
#[inline]
pub(super) fn poll_action(
    state: &mut AutoloadState,
    name: &StringName,
    query: ActionQuery,
    exact_match: bool,
) -> f32 {
    match &mut state.activity {
        Activity::Off => state.calls.action(name, query, exact_match),
        Activity::Recording(run) => {
            let answer = state.calls.action(name, query, exact_match);
            run.action_polled(name, (query, exact_match), answer);
            answer
        }
        Activity::Playing(run) => match run.action(name) {
            Some(reading) => query.of(reading.matching(exact_match)),
            // The recording has nothing of this action, so it was never pressed.
            None if state.calls.has_action(name) => 0.0,
            // `Input` reports the unknown action.
            None => state.calls.action(name, query, exact_match),
        },
    }
}

/// Polls a source that `read_live` reads from the engine. A playback does not call that at all.
fn poll_with(
    state: &mut AutoloadState,
    source: &InputSource,
    read_live: impl FnOnce(&mut AutoloadState) -> InputReading,
) -> InputReading {
    if let Some(run) = state.playback_run() {
        return run.poll(source);
    }
    let answer = read_live(state);
    if let Some(run) = state.recording_run() {
        run.polled(source, answer);
    }
    answer
}

/// Polls a source that [`live::read`] can read.
pub(super) fn poll(state: &mut AutoloadState, source: &InputSource) -> InputReading {
    poll_with(state, source, |state| {
        live::read(&state.calls, &state.input, source)
    })
}

/// Polls a flag that `Input`'s `method` gives for these `arguments`. It is recorded under `source`
/// alone, whatever they are.
pub(super) fn poll_by_name(
    state: &mut AutoloadState,
    source: &InputSource,
    method: &str,
    arguments: &[Variant],
) -> bool {
    let read_live = |_: &mut _| InputReading::from_bits(call_input(method, arguments).booleanize());
    poll_with(state, source, read_live).pressed()
}

/// Polls a source whose reading is a 2D vector.
pub(super) fn point(state: &mut AutoloadState, source: &InputSource) -> Vector2 {
    let [x, y, _] = poll(state, source).floats();
    Vector2::new(x, y)
}

/// An action's deadzone. Players change deadzones in their settings, so a playback gives the
/// recorded one, if the file has it.
pub(super) fn deadzone_of(state: &mut AutoloadState, action: &StringName) -> f32 {
    if let Some(recorded) = state.playback_run().and_then(|run| run.deadzone(action)) {
        return recorded;
    }
    let deadzone = state.calls.deadzone(action);
    if let Some(run) = state.recording_run() {
        run.deadzone_polled(action, deadzone);
    }
    deadzone
}

/// Calls `Input` by name, since some of its methods are newer than the oldest Godot that loads us.
/// One that this engine lacks logs an error, and gives null.
pub(super) fn call_input(method: &str, arguments: &[Variant]) -> Variant {
    let mut input = Input::singleton();
    if !input.has_method(method) {
        godot_error!("SReplay.{method}(): Input has no such method in this version of Godot.");
        return Variant::nil();
    }
    input.call(method, arguments)
}

/// Asks `Input` by name, and treats the answer as a capture that is named after the call, such as
/// `Input.get_joy_name(0)`. A playback that lacks it gives the live answer, with no desync.
pub(super) fn ask<T: FromGodot + Default>(
    state: &mut AutoloadState,
    method: &str,
    arguments: &[Variant],
) -> T {
    let mut answer = call_input(method, arguments);
    if state.mode() != Mode::Off {
        let arguments: Vec<_> = arguments.iter().map(Variant::to_string).collect();
        let key = format!("Input.{method}({})", arguments.join(", "));
        answer = capture(state, &StringName::from(&key), answer, IfMissing::Ignore);
    }
    // A file may hold any type, and a missing method gives null.
    answer.try_to().unwrap_or_default()
}

/// A recording stores a copy of `value`, and a playback swaps it for the stored one. `value` itself
/// comes back in every other case, as when a replay cannot hold it or the file lacks it.
pub(super) fn capture(
    state: &mut AutoloadState,
    key: &StringName,
    value: Variant,
    if_missing: IfMissing,
) -> Variant {
    match &mut state.activity {
        Activity::Off => value,
        Activity::Recording(run) => {
            match to_value(&value) {
                Ok(copy) => {
                    // What the addon asks for itself is about a device, and imposes nothing.
                    if if_missing == IfMissing::Desync && !run.captured.contains(key) {
                        run.captured.push(key.clone());
                    }
                    run.capture(key, copy);
                }
                Err(error) => godot_error!("SReplay.capture(\"{key}\"): {error}."),
            }
            value
        }
        Activity::Playing(run) => match run.capture(key, if_missing) {
            Some(recorded) => typed_like(to_variant(&recorded), &value),
            None => value,
        },
    }
}

/// Gives a `recorded` array or dictionary the element types of the `live` one. A file has no typed
/// containers, and a script's variable may need one.
fn typed_like(recorded: Variant, live: &Variant) -> Variant {
    let is_container = matches!(
        live.get_type(),
        VariantType::ARRAY | VariantType::DICTIONARY
    );
    if !is_container
        || live.get_type() != recorded.get_type()
        || !live.call("is_typed", &[]).booleanize()
    {
        return recorded;
    }
    // A duplicate keeps the types, and `assign` converts the recorded items to them.
    let typed = live.call("duplicate", &[]);
    typed.call("assign", &[recorded]);
    typed
}
