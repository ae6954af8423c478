//! A verification while its replay runs, and when its verdict is due.
//!
//! The verdict is due at the first desync, or once the replay has ended and the game has had a moment
//! to finish its lap.

use super::cues::{ActionEdge, Cues};
use super::verdict::Report;
use super::verifier::{Playthrough, Verifier};
use crate::replay::session::PlaySession;

/// A replay that is attached to a lap ends on the tick of the finish, which the game may act on
/// only in the frame after it.
const GRACE_TICKS: u32 = 2;

/// Whether a process verifies a file.
#[derive(Debug)]
pub enum VerifyProgress {
    /// It does not.
    Off,
    /// The file's replay is running.
    Running(Box<Verification>),
    /// The verdict is out, and the game is on its way down.
    Done,
}

/// A file whose replay is running.
#[derive(Debug)]
pub struct Verification {
    /// What judges the run.
    pub verifier: Verifier,
    /// The playback's findings, as last copied.
    playthrough: Playthrough,
    cues: Cues,
    /// `None` until the playback has ended.
    grace_ticks: Option<u32>,
}

impl Verification {
    /// Before the replay's first tick.
    pub fn new(verifier: Verifier) -> Self {
        Self {
            cues: Cues::of(verifier.replay()),
            verifier,
            playthrough: Playthrough::default(),
            grace_ticks: None,
        }
    }

    /// Copies what the playback has found. That is done as it goes, because a game may stop the
    /// playback, which drops its findings.
    pub fn follow(&mut self, playback: Option<&PlaySession>) {
        let Some(playback) = playback else {
            return self.note_end();
        };
        let findings = playback.findings().clone();
        self.playthrough = Playthrough {
            ticks: playback.tick().min(self.verifier.replay().ticks()).into(),
            checks: findings.checks,
            trusted: findings.trusted,
            imposed: findings.imposed,
            desync: findings.desync,
        };
    }

    /// Notes that the playback has ended.
    pub fn note_end(&mut self) {
        self.grace_ticks.get_or_insert(GRACE_TICKS);
    }

    /// Notes that a lap is under way.
    pub fn see_running_lap(&mut self) {
        self.cues.stop_waiting(self.playthrough.ticks as u32);
    }

    /// How many seconds of ticks have run.
    pub fn played_seconds(&self) -> f64 {
        self.playthrough.ticks as f64 / f64::from(self.verifier.replay().environment.tick_rate)
    }

    /// The tick that the playback is to [wait before](PlaySession::wait_before).
    pub fn awaited_tick(&self) -> Option<u32> {
        self.cues.awaited_tick()
    }

    /// Whether the playback has come to that tick.
    pub fn is_waiting(&self) -> bool {
        self.awaited_tick().map(u64::from) == Some(self.playthrough.ticks)
    }

    /// The actions that Godot's own `Input` is to show in `tick`.
    pub fn action_edges(&self, tick: u32) -> &[ActionEdge] {
        self.cues.pause_edges(tick)
    }

    /// Counts one of the engine's ticks, and returns whether the verdict is due.
    pub fn tick(&mut self) -> bool {
        self.cues.count_tick(self.playthrough.ticks as u32);
        self.grace_ticks = self.grace_ticks.map(|left| left.saturating_sub(1));
        let is_over = |left| left == 0 || !self.verifier.awaits_lap();
        self.playthrough.desync.is_some() || self.grace_ticks.is_some_and(is_over)
    }

    /// The verdict.
    pub fn close(self) -> Report {
        self.verifier.close(self.playthrough)
    }
}
