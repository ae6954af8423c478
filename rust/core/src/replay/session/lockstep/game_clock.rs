//! The game's own clock settings, kept apart from those that a session gives the engine.

use crate::replay::session::agenda::Agenda;
use crate::replay::session::engine_view::{EngineClock, EngineView};
use crate::replay::session::request::Request;

/// The engine reads its clock once, at the start of a frame. So ours is in force only around that
/// point, and the game's code reads and sets its own.
#[derive(Debug)]
pub(in crate::replay::session) struct GameClock {
    pub settings: EngineClock,
    /// What we gave the engine, while that is in force.
    ours: Option<EngineClock>,
}

impl GameClock {
    pub fn new(engine: &dyn EngineView) -> Self {
        Self {
            settings: engine.clock(),
            ours: None,
        }
    }

    /// Notes what the game has set. Under our clock, that is whatever is no longer ours.
    pub fn observe(&mut self, engine: &dyn EngineView) {
        fn take_if_changed<T: PartialEq>(game: &mut T, now: T, ours: T) {
            if now != ours {
                *game = now;
            }
        }
        let (now, game) = (engine.clock(), &mut self.settings);
        let Some(ours) = self.ours.replace(now) else {
            (*game, self.ours) = (now, None);
            return;
        };
        take_if_changed(&mut game.tick_rate, now.tick_rate, ours.tick_rate);
        take_if_changed(&mut game.time_scale, now.time_scale, ours.time_scale);
        take_if_changed(
            &mut game.max_ticks_per_frame,
            now.max_ticks_per_frame,
            ours.max_ticks_per_frame,
        );
        take_if_changed(&mut game.jitter_fix, now.jitter_fix, ours.jitter_fix);
        take_if_changed(&mut game.max_fps, now.max_fps, ours.max_fps);
    }

    /// Puts the game's own clock in force, if it is not.
    pub fn show<Stage>(&mut self, engine: &dyn EngineView, agenda: &mut Agenda<Stage>) {
        if self.ours.is_some() {
            self.observe(engine);
            self.reset(self.settings, agenda);
        }
    }

    /// Puts the game's own clock in force while the editor has it suspended. Under ours the engine
    /// would run ahead of the wall clock, and take as long to make up for it. The engine's time scale
    /// reads 0 meanwhile, so nothing is observed.
    pub fn suspend<Stage>(&mut self, agenda: &mut Agenda<Stage>) {
        if self.ours.is_some() {
            self.reset(self.settings, agenda);
        }
    }

    /// Puts `settings` in force, as the game's own.
    pub fn reset<Stage>(&mut self, settings: EngineClock, agenda: &mut Agenda<Stage>) {
        (self.settings, self.ours) = (settings, None);
        agenda.request(Request::RestoreClock(settings));
    }

    /// Puts `ours` in force. Call [`observe`](Self::observe) first.
    pub fn cover<Stage>(&mut self, ours: EngineClock, agenda: &mut Agenda<Stage>) {
        self.ours = Some(ours);
        agenda.request(Request::SetClock(ours));
    }

    /// The `delta` that the game's settings give a tick, in the engine's arithmetic.
    pub fn delta(&self) -> f64 {
        1.0 / f64::from(self.settings.tick_rate) * self.settings.time_scale
    }
}
