//! The replay that proves a lap, and telling the developer when it never could.
//!
//! A lap that no verifier will accept looks like any other to the player. So the checks that need no
//! running game are made as the lap ends, while its developer is watching.

use std::sync::Arc;

use ghost_core::race::LazyRun;
use ghost_core::replay::Replay;
use ghost_core::verify::LapConduct;
use godot::classes::Os;
use godot::prelude::*;

use super::node::GhostRace;
use crate::engine::misuse::describe;
use crate::engine::shared_state::SharedState;
use crate::replay::{self, trial};

/// What a race has told the developer of its laps' replays.
#[derive(Default)]
pub(super) struct ProofWarnings {
    /// The obstacles that it has warned of, each of which it gives once.
    told: Vec<String>,
    /// How many ticks the last lap's replay has, until that lap is tried.
    untried_ticks: Option<u32>,
    /// How many ticks the replay had of the last lap that was tried, or 0.
    tried_ticks: u32,
}

impl ProofWarnings {
    /// The recording up to this tick, for a lap that has just finished. In a debug build it warns
    /// if that cannot prove the lap. `None` if `SReplay` is not recording, which is reported as a
    /// misuse.
    pub fn take_proof(&mut self, conduct: LapConduct, race: &GhostRace) -> Option<Arc<Replay>> {
        let Some(recording) = replay::recording_so_far() else {
            race.misuse("attach_replay is on, but SReplay is not recording. Open the level with SReplay.record_scene().");
            return None;
        };
        let replay = recording.state().input().clone();
        // The warnings are for the developer.
        if Os::singleton().is_debug_build() {
            for obstacle in trial::seen_obstacles(&replay, conduct) {
                if !self.told.contains(&obstacle) {
                    trial::warn(&describe(&race.node()), &obstacle);
                    self.told.push(obstacle);
                }
            }
            self.untried_ticks = Some(replay.ticks());
        }
        Some(replay)
    }

    /// Has a verifier try the `run` that was given that recording, unless its fault is known already.
    pub fn try_proof(&mut self, run: &LazyRun, race: &GhostRace) {
        // Each replay holds all the laps before, so trying every one would take ever longer. A lap
        // is tried only if its replay is at least twice as long as the last that was.
        if let Some(ticks) = self.untried_ticks.take()
            && self.told.is_empty()
            && ticks / 2 >= self.tried_ticks
        {
            self.tried_ticks = ticks;
            trial::start(run, describe(&race.node()));
        }
    }
}
