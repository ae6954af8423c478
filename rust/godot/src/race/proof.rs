//! The replay that proves a lap, and telling the developer when it never could.

use std::sync::Arc;

use ghost_core::replay::Replay;
use ghost_core::verify::{LapConduct, obstacles};
use godot::classes::Os;
use godot::prelude::*;

use super::node::GhostRace;
use crate::engine::misuse::describe;
use crate::engine::shared_state::SharedState;
use crate::replay;

const DIRECT_POLL: &str = "a script polls Input in its ticks, which record_scene() does not record; \
    write SReplay in place of Input, or use SReplay.record_game()";

/// The reasons that a race has warned of, each of which it gives once.
#[derive(Default)]
pub(super) struct ProofWarnings(Vec<String>);

impl ProofWarnings {
    /// The recording up to now, for a lap that has just finished. It warns if that cannot prove the lap.
    pub fn take_proof(&mut self, conduct: LapConduct, race: &GhostRace) -> Option<Arc<Replay>> {
        let Some(recording) = replay::recording_so_far() else {
            race.misuse("attach_replay is on, but SReplay is not recording. Open the level with SReplay.record_scene().");
            return None;
        };
        let replay = recording.state().input().clone();
        // Players of a release build are spared the search.
        if Os::singleton().is_debug_build() {
            self.warn(&replay, conduct, &race.node());
        }
        Some(replay)
    }

    fn warn(&mut self, replay: &Replay, conduct: LapConduct, race: &Gd<Node>) {
        let allowed = replay::verify::allowed_impositions();
        let mut found = obstacles(replay, conduct.frame_dependence, &allowed);
        if replay::has_polled_input_directly() {
            found.push(DIRECT_POLL.into());
        }
        for obstacle in found {
            if !self.0.contains(&obstacle) {
                let race = describe(race);
                godot_warn!("{race}: this lap can never be verified: {obstacle}.");
                self.0.push(obstacle);
            }
        }
    }
}
