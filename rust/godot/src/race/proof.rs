//! The replay that proves a lap, and telling the developer when it never could.

use std::sync::Arc;

use ghost_core::Value;
use ghost_core::replay::Replay;
use ghost_core::verify::{LapConduct, START_NOTE, obstacles};
use godot::classes::Os;
use godot::prelude::*;

use super::settings::RaceSettings;
use crate::engine::misuse::describe;
use crate::engine::shared_state::SharedState;
use crate::replay;

/// Leaves the tick of a standing start in the recording, for a verifier to wait at.
pub(super) fn note_start() {
    replay::note(START_NOTE, Value::Int(replay::current_tick().into()));
}

/// The recording up to now, for a lap that has just finished.
pub(super) fn replay_so_far(settings: &RaceSettings) -> Option<Arc<Replay>> {
    let replay = replay::recording_so_far().map(|recording| recording.state().input().clone());
    if replay.is_none() {
        settings.misuse("attach_replay is on, but SReplay is not recording. Open the level with SReplay.record_scene().");
    }
    replay
}

/// The reasons that a race has warned of, each of which it gives once.
#[derive(Default)]
pub(super) struct ProofWarnings(Vec<String>);

impl ProofWarnings {
    /// Warns if `replay` cannot prove its lap. Players of a release build are spared the search.
    pub fn check(&mut self, replay: &Replay, conduct: LapConduct, race: &Gd<Node>) {
        if !Os::singleton().is_debug_build() {
            return;
        }
        let allowed = replay::verify::allowed_impositions();
        for obstacle in obstacles(replay, conduct.frame_dependence, &allowed) {
            if !self.0.contains(&obstacle) {
                let race = describe(race);
                godot_warn!("{race}: this lap can never be verified: {obstacle}.");
                self.0.push(obstacle);
            }
        }
    }
}
