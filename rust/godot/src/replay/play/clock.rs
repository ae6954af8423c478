//! The engine's clock while a replay is in charge of it.

use std::time::Instant;

use ghost_core::replay::{FramePattern, clock_for};
use godot::classes::Engine;
use godot::prelude::*;

use crate::engine::clock::set_game_tick_rate;

#[derive(Debug)]
pub(super) struct TimeScale {
    engine: Gd<Engine>,
    /// The tick rate, time scale and most ticks in a frame to put back.
    saved: (i32, f64, i32),
    tick_rate: u32,
    pub pace: FramePattern,
    /// Whether `--fixed-fps` makes every frame as long as the last.
    pub is_fixed: bool,
    frame_seconds: f64,
    last_frame: Instant,
    /// After a change of rate the engine takes some frames to even out its ticks.
    uneven_frames: u32,
}

impl TimeScale {
    pub fn take_over(tick_rate: u32) -> Self {
        let engine = Engine::singleton();
        // The engine keeps this argument from scripts.
        let mut arguments = std::env::args_os().skip_while(|argument| argument != "--fixed-fps");
        let fixed_fps = arguments
            .nth(1)
            .and_then(|fps| fps.to_str()?.parse::<u32>().ok());
        Self {
            saved: (
                engine.get_physics_ticks_per_second(),
                engine.get_time_scale(),
                engine.get_max_physics_steps_per_frame(),
            ),
            engine,
            tick_rate,
            pace: FramePattern::default(),
            is_fixed: fixed_fps.is_some(),
            frame_seconds: 1.0 / f64::from(fixed_fps.unwrap_or(60).max(1)),
            last_frame: Instant::now(),
            uneven_frames: 0,
        }
    }

    pub fn note_frame(&mut self) {
        const SMOOTHING: f64 = 0.1;
        self.pace.frame();
        self.uneven_frames = self.uneven_frames.saturating_sub(1);
        if !self.is_fixed {
            let seconds = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
            self.frame_seconds +=
                SMOOTHING * (seconds.as_secs_f64().min(0.25) - self.frame_seconds);
        }
    }

    /// How many ticks a frame lasts at normal speed.
    pub fn ticks_per_frame(&self) -> f64 {
        self.frame_seconds * f64::from(self.tick_rate)
    }

    /// Gives the next frame's ticks this `delta`, at `speed` times the recorded pace.
    pub fn run(&mut self, delta: f64, speed: f64) {
        /// Real frames wobble. A frame that is this near a whole number of ticks is held to it.
        const WOBBLE: f64 = 0.96;
        /// Holding longer frames to their average would lose too much time.
        const MOST_HELD: f64 = 2.0;
        const FRAMES_TO_EVEN_OUT: u32 = 13;
        let (rate, scale) = clock_for(delta, self.tick_rate, speed);
        let ticks = self.frame_seconds * f64::from(rate) * if self.is_fixed { 1.0 } else { WOBBLE };
        if rate as i32 != self.engine.get_physics_ticks_per_second() {
            self.uneven_frames = FRAMES_TO_EVEN_OUT;
        }
        let is_foreseen = self.uneven_frames == 0 && (self.is_fixed || ticks <= MOST_HELD);
        self.pace.expect(if is_foreseen { ticks } else { 0.0 });
        let most = match is_foreseen {
            true => self.pace.most_ticks() as i32,
            false => (f64::from(self.saved.2) * speed.max(1.0)) as i32,
        };
        set_game_tick_rate(Some(self.tick_rate));
        self.set((rate as i32, scale, most));
    }

    pub fn put_back(&mut self) {
        set_game_tick_rate(None);
        self.pace.expect(0.0);
        self.set(self.saved);
    }

    fn set(&mut self, (rate, scale, most): (i32, f64, i32)) {
        self.engine.set_physics_ticks_per_second(rate);
        self.engine.set_time_scale(scale);
        self.engine.set_max_physics_steps_per_frame(most);
    }
}
