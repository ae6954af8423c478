//! Reading and setting the engine's clock.
//!
//! The clock is the set of `Engine` properties that decide how many ticks a frame gets, and how
//! long they are. A session writes its own values just before the engine reads them, and gives the
//! game its own back as soon as the frame has begun.
//!
//! `LockstepSettings` holds what else lockstep needs of the engine: control over drawing, a
//! stopwatch, and in a browser control over the page's frames and clock.

use ghost_core::replay::session::EngineClock;
use godot::classes::{DisplayServer, Engine, Os, RenderingServer, SceneTreeTimer};
use godot::prelude::*;

use super::launch::arguments;
use crate::engine::gdext::frame_timing::{self, FrameTiming};
use crate::engine::gdext::raw_object::session_calls::ENGINE;
use crate::engine::page_clock::PageClock;
use crate::scene::Loans;

/// The clock as it is set at this moment, whether by the game or by a session.
pub(super) fn read() -> EngineClock {
    let engine = *ENGINE;
    EngineClock {
        tick_rate: engine.get_physics_ticks_per_second().unwrap_or(1) as u32,
        time_scale: engine.get_time_scale().unwrap_or(1.0),
        max_ticks_per_frame: engine.get_max_physics_steps_per_frame().unwrap_or(1) as u32,
        jitter_fix: engine.get_physics_jitter_fix().unwrap_or(0.0),
        max_fps: engine.get_max_fps().unwrap_or(0) as u32,
    }
}

/// Sets the clock for the engine's next frame.
pub(super) fn write(clock: EngineClock) {
    let engine = *ENGINE;
    engine.set_physics_ticks_per_second(&clock.tick_rate.into());
    engine.set_time_scale(&clock.time_scale);
    engine.set_max_physics_steps_per_frame(&clock.max_ticks_per_frame.into());
    engine.set_physics_jitter_fix(&clock.jitter_fix);
    // Setting `max_fps` also reaches the graphics driver, so it is done only for a change.
    if engine.get_max_fps() != Some(clock.max_fps.into()) {
        engine.set_max_fps(&clock.max_fps.into());
    }
}

/// What a session has to do once the engine has had its chance to draw a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum OwedDrawing {
    /// The engine has drawn the frame itself.
    Nothing,
    /// The engine has seen no reason to draw: nothing had changed in low-processor mode, or the window
    /// is minimised. A script may be awaiting the drawing all the same.
    Signal,
    /// The session has switched the render loop off, and the window can be drawn in. So it is for
    /// the session to draw the frame.
    Picture,
}

/// What lockstep has changed of the engine's own choices about frames. Dropping it puts them back.
#[derive(Debug)]
pub(super) struct LockstepSettings {
    /// The settings to put back. Giving them back runs no script, so it is safe under a borrow.
    loans: Loans,
    /// Whether the game had its render loop on when lockstep began.
    draws: bool,
    /// The engine's count of drawn frames, when the last drawing was finished.
    frames_drawn: i32,
    /// When a browser runs the next frame, as it was last set.
    frame_timing: FrameTiming,
    /// `None` outside a browser, and where the page runs no script of ours.
    page_clock: Option<PageClock>,
    /// Whether the tree's `delta` can be overwritten, to correct an uneven frame. The first attempt
    /// that fails clears it for the rest of the session.
    pub can_set_deltas: bool,
    /// A timer that ignores the time scale, which is the only way to read a frame's unscaled length.
    stopwatch: Option<Gd<SceneTreeTimer>>,
}

impl LockstepSettings {
    /// What the stopwatch's timer counts down from. It is longer than any frame that is measured.
    const STOPWATCH_SECONDS: f64 = 64.0;

    /// Changes the settings that would keep lockstep from knowing a frame's length.
    pub fn begin() -> Self {
        let (os, rendering, mut loans) = (
            Os::singleton(),
            RenderingServer::singleton(),
            Loans::default(),
        );
        // Lockstep must know the frame times that the engine works with.
        loans.set(&os, "delta_smoothing", false);
        // An engine that cannot draw sleeps this long after every frame.
        loans.set(&os, "low_processor_usage_mode_sleep_usec", 1);
        // This only notes the value, which `stop_drawing` and `resume_drawing` go on to change.
        loans.note(&rendering, "render_loop_enabled");
        Self {
            loans,
            draws: rendering.is_render_loop_enabled(),
            frames_drawn: Engine::singleton().get_frames_drawn(),
            frame_timing: FrameTiming::WithScreen,
            page_clock: PageClock::of_this_page(),
            can_set_deltas: true,
            stopwatch: None,
        }
    }

    /// Switches the engine's render loop off, so that a frame is drawn only if the session draws
    /// it.
    pub fn stop_drawing(&self) {
        RenderingServer::singleton().set_render_loop_enabled(false);
    }

    /// Lets the engine draw again, unless the game itself had switched its render loop off.
    pub fn resume_drawing(&self) {
        RenderingServer::singleton().set_render_loop_enabled(self.draws);
    }

    /// Begins to add up the lengths of the frames that follow.
    pub fn start_stopwatch(&mut self, mut tree: Gd<SceneTree>) {
        let timer = tree.create_timer_ex(Self::STOPWATCH_SECONDS);
        self.stopwatch = timer.ignore_time_scale(true).done();
    }

    /// The unscaled seconds of the frames since `start_stopwatch`, or 0 if it was never started.
    pub fn stopwatch_seconds(&self) -> f64 {
        (self.stopwatch.as_ref()).map_or(0.0, |it| Self::STOPWATCH_SECONDS - it.get_time_left())
    }

    /// What is left to do about the drawing of the frame that has ended. Ask once for each frame,
    /// since it compares the engine's count of drawn frames with that of the last call.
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

    /// Chooses how a browser times its frames under `clock`.
    ///
    /// A browser runs one frame for each refresh of the screen. That is too few for a game that is
    /// catching up or seeking, which is when lockstep sets no `max_fps`.
    pub fn follow_clock(&mut self, clock: EngineClock) {
        self.set_frame_timing(match clock.max_fps {
            0 => FrameTiming::AtOnce,
            _ => FrameTiming::WithScreen,
        });
    }

    /// Stops a browser's clock, so that the engine reads the time that lockstep has planned for.
    ///
    /// It is done only for frames that follow each other at once, as only those are short enough
    /// for a stall to matter.
    pub fn hold_wall_clock(&self) {
        match &self.page_clock {
            Some(clock) if self.frame_timing == FrameTiming::AtOnce => clock.hold(),
            _ => self.release_wall_clock(),
        }
    }

    /// Lets a browser's clock run again. It is harmless if the clock is not held.
    pub fn release_wall_clock(&self) {
        if let Some(clock) = &self.page_clock {
            clock.release();
        }
    }

    /// Does nothing before the first frame, since a browser's main loop can be changed only once it
    /// has begun. `frame_timing` then keeps its value, so that a later call tries again.
    fn set_frame_timing(&mut self, timing: FrameTiming) {
        if timing != self.frame_timing && Engine::singleton().get_process_frames() > 0 {
            self.frame_timing = timing;
            frame_timing::set_frame_timing(timing);
        }
    }
}

impl Drop for LockstepSettings {
    fn drop(&mut self) {
        self.release_wall_clock();
        self.set_frame_timing(FrameTiming::WithScreen);
        std::mem::take(&mut self.loans).give_back();
    }
}

/// The argument of `--fixed-fps`. `None` if it was not given, or is not a whole number.
pub(super) fn fixed_fps() -> Option<u32> {
    arguments::engine_option("--fixed-fps")?
        .to_str()?
        .parse()
        .ok()
}
