//! Seeding the global random generator.
//!
//! Its state cannot be read, and the engine draws from it for particles and sounds. So it is seeded
//! anew before each piece of the game's code, and one piece cannot shift the numbers of another.

use super::agenda::Agenda;
use super::request::Request;
use crate::replay::{Draw, Environment};

#[derive(Debug)]
pub(super) struct Seeds {
    /// Holds the seed and the origin, and nothing else.
    environment: Environment,
    /// Events and frames since the last tick.
    events: u32,
    frames: u32,
}

impl Seeds {
    pub fn new(recorded: &Environment) -> Self {
        Self {
            environment: Environment {
                seed: recorded.seed,
                origin: recorded.origin,
                ..Environment::default()
            },
            events: 0,
            frames: 0,
        }
    }

    pub fn seed<Stage>(&self, tick: u32, draw: Draw, agenda: &mut Agenda<Stage>) {
        if let Some(seed) = self.environment.seed_for(tick, draw) {
            agenda.request(Request::Seed(seed));
        }
    }

    pub fn seed_event<Stage>(&mut self, tick: u32, agenda: &mut Agenda<Stage>) {
        self.seed(tick, Draw::Event(self.events), agenda);
        self.events += 1;
    }

    pub fn seed_frame<Stage>(&mut self, tick: u32, agenda: &mut Agenda<Stage>) {
        self.seed(tick, Draw::Frame(self.frames), agenda);
        self.frames = self.frames.wrapping_add(1);
    }

    /// The seed that the recording's scene is loaded with.
    pub fn for_scene(&self) -> Option<i64> {
        self.environment.seed_for(0, Draw::Scene)
    }

    /// Counts events and frames from 0 again, as after each tick.
    pub fn restart_counts(&mut self) {
        (self.events, self.frames) = (0, 0);
    }
}
