//! Hitches, pauses and lost focus: what voids a lap from outside the game's simulation.

use std::time::Instant;

use ghost_core::race::{LapTimer, Void};

pub(super) struct Interruptions {
    last_tick: Option<Instant>,
}

impl Interruptions {
    pub fn start() -> Self {
        Self { last_tick: Some(Instant::now()) }
    }

    pub fn report(&mut self, lap: &mut LapTimer, reason: Void) {
        lap.report(reason);
    }

    pub fn excuse_wait(&mut self) {
        self.last_tick = None;
    }

    pub fn apply(&mut self, lap: &mut LapTimer) {
        let now = Instant::now();
        let waited = self.last_tick.replace(now).map_or(0.0, |last| (now - last).as_secs_f64());
        if lap.rules().is_some_and(|rules| waited > rules.max_hitch) {
            self.report(lap, Void::Hitch);
        }
    }
}
