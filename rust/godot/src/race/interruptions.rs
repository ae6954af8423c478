//! Hitches, pauses and lost focus: what voids a lap from outside the game's simulation.
//!
//! A replay has hitches, pauses and focus of its own, which must not count, and lacks the live run's,
//! which must. So a recording gets a note of each one that voided a lap, and a replay obeys the notes
//! alone. A forger can leave the notes out, so a verifier also counts the pauses that the game has
//! in the replay's own ticks.

use std::time::Instant;

use ghost_core::Value;
use ghost_core::race::{LapTimer, VoidReason};

use crate::replay::{self, Mode};

const NOTE_KEY: &str = "GhostRace";

#[derive(Default)]
pub(super) struct Interruptions {
    last_tick: Option<Instant>,
    /// While recording, these wait for a point that the replay also reaches.
    waiting: Vec<VoidReason>,
    replayed: bool,
    /// The seconds at the start of the run in which a hitch is excused.
    hitch_grace: f64,
}

impl Interruptions {
    /// For a lap that starts now.
    pub fn start(hitch_grace: f64) -> Self {
        Self {
            hitch_grace,
            last_tick: Some(Instant::now()),
            waiting: Vec::new(),
            replayed: is_replaying(),
        }
    }

    /// Whether a replay drove any part of the lap.
    pub fn was_replayed(&self) -> bool {
        self.replayed
    }

    /// Takes an interruption as it happens.
    pub fn report(&mut self, lap: &mut LapTimer, reason: VoidReason) {
        if is_replaying() || !lap.is_running() {
            return;
        }
        if replay::mode() == Mode::Off {
            lap.report(reason);
        } else if !self.waiting.contains(&reason) {
            self.waiting.push(reason);
        }
    }

    /// Takes an interruption that is known to be the game's, and not that of whoever watches.
    pub fn report_games_own(&mut self, lap: &mut LapTimer, reason: VoidReason) {
        if !replay::verify::is_running() {
            self.report(lap, reason);
        } else if !self.waiting.contains(&reason) {
            self.waiting.push(reason);
        }
    }

    /// The time until the next tick is a pause, not a hitch.
    pub fn excuse_wait(&mut self) {
        self.last_tick = None;
    }

    /// Applies what has happened since the last call. It is made on each tick and at the finish.
    pub fn apply(&mut self, lap: &mut LapTimer) {
        let now = Instant::now();
        let waited = self
            .last_tick
            .replace(now)
            .map_or(0.0, |last| (now - last).as_secs_f64());
        let is_hitch = lap.rules().is_some_and(|rules| waited > rules.max_hitch);
        if is_hitch && lap.elapsed() >= self.hitch_grace {
            self.report(lap, VoidReason::Hitch);
        }
        if is_replaying() {
            self.replayed = true;
            let notes = replay::notes(NOTE_KEY);
            let noted =
                |reason: &VoidReason| !notes.is_empty() && notes.contains(&note(lap, reason));
            let noted = VoidReason::INTERRUPTIONS.into_iter().filter(noted);
            self.waiting.splice(..0, noted);
        }
        for reason in self.waiting.drain(..) {
            let note = note(lap, &reason);
            if lap.report(reason) && replay::mode() == Mode::Recording {
                replay::note(NOTE_KEY, note);
            }
        }
    }
}

/// One tick can end a lap and begin the next, so the lap's clock is part of the note.
fn note(lap: &LapTimer, reason: &VoidReason) -> Value {
    let tick = Value::Int(replay::current_tick().into());
    Value::Array(vec![tick, Value::Float(lap.elapsed()), reason.id().into()])
}

/// A verification runs on for a moment after its replay has ended.
fn is_replaying() -> bool {
    replay::mode() == Mode::Replaying || crate::replay::verify::is_running()
}
