//! The clock that a game reads while it is verified, which follows the replay's ticks.
//!
//! A verifier runs many times as fast as the player did. By the machine's clock, a boost of one second
//! would last it a whole lap, and a file that was made to fit would have a time that nobody can drive.
//!
//! `debug::game_time` keeps the time. This file only puts it behind the methods of `Time`, for a
//! replay whose edition records no answers.

use std::cell::RefCell;

use ghost_core::replay::Environment;
use godot::prelude::*;

use crate::engine::gdext::interception::{EngineMethod, Interception, ScriptCall, StandIn};
use crate::replay::debug::game_time;

/// A method of `Time`, by its name and the hash of its signature.
struct ClockMethod(&'static str, i64);

static METHODS: [ClockMethod; 3] = [
    ClockMethod("get_ticks_msec", 3_905_245_786),
    ClockMethod("get_ticks_usec", 3_905_245_786),
    ClockMethod("get_unix_time_from_system", 1_740_695_150),
];

thread_local! {
    /// Each gives its method back when it is dropped.
    static INTERCEPTIONS: RefCell<Vec<Interception>> = const { RefCell::new(Vec::new()) };
}

/// Starts game time for the verification of a replay with the environment `recorded`. Call it
/// before any script is loaded.
pub(super) fn begin(recorded: &Environment) {
    game_time::begin();
    // A session that answers from the file stands in for these itself, and falls back on game time.
    if !recorded.rules().answers_questions {
        let intercept = |method: &'static ClockMethod| {
            Interception::new(EngineMethod("Time", method.0, method.1), method)
        };
        INTERCEPTIONS.set(METHODS.iter().filter_map(intercept).collect());
    }
}

/// Gives the engine its methods back.
pub(super) fn finish() {
    INTERCEPTIONS.take();
}

impl StandIn for ClockMethod {
    fn call(&self, call: &ScriptCall<'_>) -> Variant {
        let answer = game_time::answer(&format!("Time.{}", self.0), || call.original());
        answer.unwrap_or_else(|| call.original())
    }
}
