//! Reading and setting the engine's clock.

use ghost_core::replay::session::EngineClock;
use godot::classes::{DisplayServer, Engine, Os, RenderingServer};
use godot::prelude::*;

use super::launch::arguments;
use crate::engine::gdext::frame_timing::{self, FrameTiming};
use crate::engine::page_clock::PageClock;

pub(super) fn read() -> EngineClock {
    let engine = Engine::singleton();
    EngineClock {
        tick_rate: engine.get_physics_ticks_per_second() as u32,
        time_scale: engine.get_time_scale(),
        max_ticks_per_frame: engine.get_max_physics_steps_per_frame() as u32,
        jitter_fix: engine.get_physics_jitter_fix(),
        max_fps: engine.get_max_fps() as u32,
    }
}

pub(super) fn write(clock: EngineClock) {
    let mut engine = Engine::singleton();
    engine.set_physics_ticks_per_second(clock.tick_rate as i32);
    engine.set_time_scale(clock.time_scale);
    engine.set_max_physics_steps_per_frame(clock.max_ticks_per_frame as i32);
    engine.set_physics_jitter_fix(clock.jitter_fix);
    // This one also reaches the graphics driver.
    if engine.get_max_fps() != clock.max_fps as i32 {
        engine.set_max_fps(clock.max_fps as i32);
    }
}

/// What a session has to do once the engine has had its chance to draw a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum OwedDrawing {
    Nothing,
    /// The engine has seen no reason to draw: nothing had changed in low-processor mode, or the window
    /// is minimised. A script may be awaiting the drawing all the same.
    Signal,
    Picture,
}

/// The engine's own choices about frames, while lockstep makes them.
#[derive(Debug)]
pub(super) struct LockstepSettings {
    smooths_deltas: bool,
    idle_sleep_usec: i32,
    draws: bool,
    /// The engine's count of drawn frames, when the last drawing was finished.
    frames_drawn: i32,
    frame_timing: FrameTiming,
    page_clock: Option<PageClock>,
}

impl LockstepSettings {
    pub fn begin() -> Self {
        let mut os = Os::singleton();
        let own = Self {
            smooths_deltas: os.is_delta_smoothing_enabled(),
            idle_sleep_usec: os.get_low_processor_usage_mode_sleep_usec(),
            draws: RenderingServer::singleton().is_render_loop_enabled(),
            frames_drawn: Engine::singleton().get_frames_drawn(),
            frame_timing: FrameTiming::WithScreen,
            page_clock: PageClock::of_this_page(),
        };
        // Lockstep must know the frame times that the engine works with.
        os.set_delta_smoothing(false);
        // An engine that cannot draw sleeps this long after every frame.
        os.set_low_processor_usage_mode_sleep_usec(1);
        own
    }

    pub fn set_drawing(&self, draws: bool) {
        RenderingServer::singleton().set_render_loop_enabled(draws && self.draws);
    }

    /// What is left to do about the drawing of the frame that has ended.
    pub fn owed_drawing(&mut self) -> OwedDrawing {
        let frames_drawn = Engine::singleton().get_frames_drawn();
        let is_left_to_us = self.draws && !RenderingServer::singleton().is_render_loop_enabled();
        if is_left_to_us && DisplayServer::singleton().window_can_draw() {
            OwedDrawing::Picture
        } else if std::mem::replace(&mut self.frames_drawn, frames_drawn) == frames_drawn {
            OwedDrawing::Signal
        } else {
            OwedDrawing::Nothing
        }
    }

    /// A browser runs one frame for each refresh of the screen. That is too few for a game that is
    /// catching up or seeking, which lockstep gives no `max_fps`.
    pub fn follow_clock(&mut self, clock: EngineClock) {
        self.set_frame_timing(match clock.max_fps {
            0 => FrameTiming::AtOnce,
            _ => FrameTiming::WithScreen,
        });
    }

    /// Only frames that follow each other at once are short enough for a stall to matter.
    pub fn hold_wall_clock(&self, hold: bool) {
        match &self.page_clock {
            Some(clock) if hold && self.frame_timing == FrameTiming::AtOnce => clock.hold(),
            Some(clock) => clock.release(),
            None => {}
        }
    }

    fn set_frame_timing(&mut self, timing: FrameTiming) {
        if timing != self.frame_timing && Engine::singleton().get_process_frames() > 0 {
            self.frame_timing = timing;
            frame_timing::set_frame_timing(timing);
        }
    }

    pub fn give_back(mut self) {
        self.hold_wall_clock(false);
        self.set_frame_timing(FrameTiming::WithScreen);
        let mut os = Os::singleton();
        os.set_delta_smoothing(self.smooths_deltas);
        os.set_low_processor_usage_mode_sleep_usec(self.idle_sleep_usec);
        self.set_drawing(true);
    }
}

/// The argument of `--fixed-fps`.
pub(super) fn fixed_fps() -> Option<u32> {
    arguments::engine_option("--fixed-fps")?
        .to_str()?
        .parse()
        .ok()
}
