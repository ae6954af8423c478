//! The scene and the engine, as the referee reads them.
//!
//! [`RaceView`] says what each answer means. None of them runs a script, so the referee may ask while
//! the race is borrowed.

use std::sync::LazyLock;
use std::time::Instant;

use ghost_core::Value;
use ghost_core::ghost::Space;
use ghost_core::ghost::capture::CaptureSettings;
use ghost_core::race::referee::{
    CharacterReading, ChosenGhost, RaceSettings, RaceView, RecordingStatus, ReplayMode,
    ReplayStatus,
};
use ghost_core::race::{Gate, LapRules, Level};
use glam::{DAffine3, DVec3};
use godot::classes::Engine;
use godot::prelude::*;

use super::level_ghosts::LevelGhosts;
use super::node::GhostRace;
use super::recording::LapRecording;
use super::target::RaceTarget;
use crate::engine::clock;
use crate::replay::{self, Mode};

/// The parts of a session other than the referee, lent to it for one event or question. Only
/// `target` is mutable, since a look at the character is remembered for the next.
pub(super) struct SceneView<'a> {
    pub race: &'a GhostRace,
    pub ghosts: &'a LevelGhosts,
    pub target: &'a mut RaceTarget,
    pub recording: &'a LapRecording,
}

impl RaceView for SceneView<'_> {
    fn settings(&self) -> RaceSettings {
        self.race.settings()
    }

    fn rules(&self, space: Space) -> LapRules {
        self.race.lap_rules(space)
    }

    fn level(&self) -> &Level {
        self.ghosts.level()
    }

    fn chosen_ghost(&self) -> ChosenGhost {
        match self.ghosts.library.chosen(self.race.choice()) {
            None => ChosenGhost::None,
            Some((_, run)) if self.ghosts.is_being_finished(run) => ChosenGhost::Unfinished,
            Some((source, run)) => ChosenGhost::Ready(source, run.clone()),
        }
    }

    fn real_seconds(&self) -> f64 {
        // The system's clock, and not the engine's, which a replay answers from its file.
        static FIRST_READING: LazyLock<Instant> = LazyLock::new(Instant::now);
        FIRST_READING.elapsed().as_secs_f64()
    }

    fn tick_rate(&self) -> u32 {
        clock::game_tick_rate()
    }

    fn engine_ticks(&self) -> u64 {
        Engine::singleton().get_physics_frames()
    }

    fn is_in_tick(&self) -> bool {
        Engine::singleton().is_in_physics_frame()
    }

    fn is_paused(&self) -> bool {
        self.race.is_paused()
    }

    fn replay(&self) -> ReplayStatus {
        let session = replay::mode();
        ReplayStatus {
            // A verification goes on for a moment after its playback, and is one until its end.
            mode: match session {
                _ if replay::verify::is_running() => ReplayMode::Verifying,
                Mode::Off => ReplayMode::Off,
                Mode::Recording => ReplayMode::Recording,
                Mode::Replaying => ReplayMode::Watching,
            },
            tick: (session != Mode::Off).then(replay::current_tick),
        }
    }

    fn notes(&self, key: &str) -> Vec<Value> {
        replay::notes(key)
    }

    fn observe_character(&mut self) -> CharacterReading {
        self.target.observe(self.race)
    }

    fn space(&self) -> Option<Space> {
        self.target.space()
    }

    fn position(&self, part: Option<&str>) -> Option<DVec3> {
        self.target.position(part)
    }

    fn part_parent(&self, part: &str) -> Option<DAffine3> {
        self.target.parent_of(part)
    }

    fn is_moved_by_physics(&self) -> bool {
        self.target.is_moved_by_physics()
    }

    fn take_step(&mut self) -> Option<(DVec3, DVec3)> {
        self.target.take_step()
    }

    fn run_to_world(&self) -> DAffine3 {
        self.target.run_to_world()
    }

    fn has_gates(&self) -> bool {
        !self.race.gates().is_empty()
    }

    fn read_gates(&self, gates: &mut Vec<Gate>) {
        gates.clear();
        let space = self.target.space();
        let mut checkpoints = 0;
        for node in self.race.gates() {
            let spatial = node.spatial();
            // A gate of the other dimension has been reported at the start, and cannot be crossed.
            if Some(spatial.space()) == space && spatial.is_inside_tree() {
                gates.push(node.read(checkpoints));
            }
            // A checkpoint that is left out still counts, so that the others keep their numbers.
            checkpoints += usize::from(node.is_checkpoint());
        }
    }

    fn capture_settings(&mut self) -> Option<CaptureSettings> {
        let space = self.target.root(self.race)?.space();
        Some(self.target.recorder(self.race)?.bind().settings(space))
    }

    fn is_recorder_processing(&mut self) -> bool {
        let recorder = self.target.recorder(self.race);
        recorder.is_some_and(|it| it.is_inside_tree() && it.can_process())
    }

    fn recording(&mut self) -> RecordingStatus {
        (self.recording).status(self.target.recorder(self.race).as_ref())
    }
}
