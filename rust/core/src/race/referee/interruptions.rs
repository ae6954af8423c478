//! Hitches, pauses and lost focus: what voids a lap from outside the game's simulation.
//!
//! A replay has hitches, pauses and focus of its own, which must not count, and lacks the live run's,
//! which must. So a recording gets a note of each one that voided a lap, and a replay obeys the notes.
//! A forger can leave those out, so a verifier also counts the pauses in the replay's own ticks.

use super::{Chore, Driver, RaceRequests, RaceView, ReplayMode};
use crate::Value;
use crate::race::{LapTimer, VoidReason};

const NOTE_KEY: &str = "GhostRace";

/// Those of one run.
#[derive(Debug, Default)]
pub(super) struct Interruptions {
    /// The wall clock at the last tick, unless the wait since is excused.
    last_tick: Option<f64>,
    /// These wait for a point that a recording and its replay both reach.
    waiting: Vec<VoidReason>,
    pub driver: Driver,
}

impl Interruptions {
    /// For a run that starts now.
    pub fn start(view: &dyn RaceView) -> Self {
        Self {
            last_tick: Some(view.real_seconds()),
            waiting: Vec::new(),
            driver: match view.replay().mode {
                ReplayMode::Off | ReplayMode::Recording => Driver::Player,
                ReplayMode::Watching | ReplayMode::Verifying => Driver::Replay,
            },
        }
    }

    /// Takes an interruption as it happens. In a replay it may be the watcher's or the playback's.
    pub fn report(&mut self, reason: VoidReason, lap: &mut LapTimer, view: &dyn RaceView) {
        match view.replay().mode {
            ReplayMode::Off => _ = lap.report(reason),
            ReplayMode::Recording if lap.is_running() => self.wait(reason),
            _ => {}
        }
    }

    /// Takes a pause that a verified replay has given the game.
    pub fn report_replayed_pause(&mut self, view: &dyn RaceView) {
        if view.replay().mode == ReplayMode::Verifying {
            self.wait(VoidReason::Pause);
        }
    }

    /// The time until the next tick is a pause or a load, not a hitch.
    pub fn excuse_wait(&mut self) {
        self.last_tick = None;
    }

    /// Applies what has happened since the last call. It is made on each tick and at the finish.
    pub fn apply(&mut self, lap: &mut LapTimer, view: &dyn RaceView, requests: &mut RaceRequests) {
        if self.is_hitch(lap, view.real_seconds()) {
            self.report(VoidReason::Hitch, lap, view);
        }
        let replay = view.replay();
        // One tick can end a lap and begin the next, so the lap's clock is part of a note.
        let (tick, elapsed) = (replay.tick.unwrap_or(0), lap.elapsed());
        let note = |reason: &VoidReason| {
            let tick = Value::Int(tick.into());
            Value::Array(vec![tick, Value::Float(elapsed), reason.id().into()])
        };
        if matches!(replay.mode, ReplayMode::Watching | ReplayMode::Verifying) {
            self.driver = Driver::Replay;
            let notes = view.notes(NOTE_KEY);
            let is_noted = |reason: &VoidReason| !notes.is_empty() && notes.contains(&note(reason));
            let noted = VoidReason::INTERRUPTIONS.into_iter().filter(is_noted);
            self.waiting.splice(..0, noted);
        }
        for reason in self.waiting.drain(..) {
            if lap.report(reason.clone()) && replay.mode == ReplayMode::Recording {
                requests.chore(Chore::Note(NOTE_KEY, note(&reason)));
            }
        }
    }

    fn is_hitch(&mut self, lap: &LapTimer, now: f64) -> bool {
        let waited = self.last_tick.replace(now).map_or(0.0, |last| now - last);
        lap.rules().is_some_and(|rules| {
            let is_excused = !lap.is_flying() && lap.elapsed() < rules.hitch_grace;
            waited > rules.max_hitch && !is_excused
        })
    }

    fn wait(&mut self, reason: VoidReason) {
        if !self.waiting.contains(&reason) {
            self.waiting.push(reason);
        }
    }
}
