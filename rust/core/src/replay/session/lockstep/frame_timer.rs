//! Steering the engine's frame timer to one tick and an exact `delta` in every frame.
//!
//! The timer remembers how many ticks the last twelve frames had, and keeps to that pattern for as
//! long as it is less than `physics_jitter_fix` ticks off the wall clock. With a huge jitter fix and
//! the pattern "at most one tick", a frame gets one tick and an idle delta of exactly one tick if:
//!
//! - the frames so far have taken at least as long as their ticks. A faster game needs a higher
//!   tick rate, with the time scale making up for it.
//! - the last frame took under eight ticks, since no idle delta is less than an eighth of its
//!   frame. After a stall the tick rate must be lower.
//! - the time that no tick has used is clear of both zero and a whole tick. At zero, rounding shows
//!   in the last bits of the idle delta.

use super::{FrameSpeed, SessionEnd};
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::scene::SceneStart;

/// How far the timer is from being locked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum TimerState {
    /// Its pattern is unknown. A frame without a tick makes room for "at most one".
    NeedsEmptyFrame,
    /// So many frames of one tick have followed that.
    Learning(u32),
    /// The pattern is right, but the unused time is not. A frame at a very high rate trims it.
    Trimming,
    Locked,
}

/// The settings that decide a frame's ticks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct TimerSettings {
    pub tick_rate: u32,
    pub max_ticks: u32,
    pub jitter_fix: f64,
}

/// What is known of the engine's frame timer, from the settings that it was given and the ticks
/// that followed.
#[derive(Debug)]
pub(super) struct FrameTimer {
    state: TimerState,
    fixed_fps: Option<u32>,
    /// Whether `--fixed-fps` may run ahead of the ticks. The engine catches up with that in one
    /// frame when lockstep ends, so only a session that ends with its process allows it.
    may_fall_behind: bool,
    /// The tick rate of the frame under way, or of the coming one, if we set it.
    tick_rate: Option<u32>,
    /// Seconds that no tick has used.
    unused: f64,
    /// The wall time up to which ticks have been run, or later.
    ticks_reach: f64,
    /// When the last frame was planned, which is just before the engine read the wall clock.
    frame_began: f64,
    /// When [`plan`](Self::plan) was last called. It becomes `frame_began` once that frame begins.
    planned_at: f64,
    highest_rate: u32,
    trims: u32,
    /// Whether a frame's idle delta was off in spite of all this.
    pub had_uneven_frame: bool,
}

impl FrameTimer {
    const PATTERN_FRAMES: u32 = 12;
    /// The huge jitter fix.
    const KEEP_PATTERN: f64 = 1e9;
    /// The process must not lose the processor for eight ticks between our look at the wall clock
    /// and the engine's. At this rate that is two milliseconds. A browser often stalls for longer,
    /// so there the clock is held meanwhile.
    const HIGHEST_RATE: u32 = 4096;
    /// A frame may last this many ticks before the rate is lowered. The engine's limit is 8.
    const LONGEST_FRAME_TICKS: f64 = 6.0;
    const LEAST_UNUSED_SECONDS: f64 = 1e-10;
    /// The engine's wall clock counts microseconds.
    const CLOCK_MARGIN_SECONDS: f64 = 2e-5;

    /// A timer that has run no frame yet has the right pattern.
    pub fn new(start: SceneStart, end: SessionEnd, engine: &dyn EngineView) -> Self {
        Self {
            state: if start == SceneStart::Boot {
                TimerState::Trimming
            } else {
                TimerState::NeedsEmptyFrame
            },
            fixed_fps: engine.fixed_fps().filter(|&fps| fps > 0),
            may_fall_behind: end == SessionEnd::WithProcess,
            tick_rate: None,
            unused: 0.0,
            ticks_reach: 0.0,
            frame_began: engine.now(),
            planned_at: engine.now(),
            highest_rate: Self::HIGHEST_RATE,
            trims: 0,
            had_uneven_frame: false,
        }
    }

    pub fn is_locked(&self) -> bool {
        self.state == TimerState::Locked
    }

    /// Whether frames last as long as `--fixed-fps` says, whatever the wall clock does.
    pub fn is_fixed(&self) -> bool {
        self.fixed_fps.is_some()
    }

    /// Starts over, after frames that were not ours.
    pub fn unlock(&mut self) {
        (self.state, self.tick_rate) = (TimerState::NeedsEmptyFrame, None);
    }

    /// Gives up the lock if the coming frame cannot be exact at `wanted_rate` or any other.
    pub fn check_lock(&mut self, wanted_rate: u32, now: f64) {
        let is_too_long = !self.is_fixed() && now - self.frame_began > Self::LONGEST_FRAME_TICKS;
        let longest_unused = 0.98 / f64::from(self.fixed_rate(wanted_rate).unwrap_or(wanted_rate));
        let is_unused_right = (Self::LEAST_UNUSED_SECONDS..longest_unused).contains(&self.unused);
        if self.is_locked() && (is_too_long || !is_unused_right) {
            self.state = TimerState::Trimming;
        }
    }

    /// How long to sleep so that the coming frame is not early. Up to normal speed it must have
    /// the wanted tick rate, which timers that ignore the time scale run by.
    pub fn seconds_early(&self, speed: FrameSpeed, now: f64) -> f64 {
        /// Long enough to be measured well, and for a trim.
        const UNLOCKED_FRAME_SECONDS: f64 = 0.003;
        if self.is_fixed() {
            return 0.0;
        }
        let wanted_rate = speed.tick_rate;
        let rate = if speed.speed > 1.0 {
            self.highest_usable_rate().max(wanted_rate)
        } else {
            wanted_rate
        };
        match self.is_locked() {
            true => {
                self.ticks_reach + 1.0 / f64::from(rate) + 2.0 * Self::CLOCK_MARGIN_SECONDS - now
            }
            false => self.frame_began + UNLOCKED_FRAME_SECONDS - now,
        }
    }

    /// The settings for the coming frame. When locked, any higher rate is as good.
    pub fn plan(&mut self, wanted_rate: u32, now: f64) -> TimerSettings {
        let frame_seconds = self
            .fixed_fps
            .map_or(now - self.frame_began, |fps| 1.0 / f64::from(fps));
        // Without a jitter fix a frame has as many ticks as fit. A limit of 2 shows if that is over 1.
        let (tick_rate, max_ticks, jitter_fix) = match self.state {
            TimerState::NeedsEmptyFrame => (1, 2, 0.0),
            TimerState::Learning(_) => {
                ((1.5 / (self.unused + frame_seconds)).round() as u32, 2, 0.0)
            }
            TimerState::Trimming => {
                // With `--fixed-fps` no limit hides extra ticks. This rate gives a new timer just one.
                let rate = self
                    .fixed_fps
                    .map_or(self.highest_rate, |fps| fps.saturating_mul(8) + 1);
                (
                    rate.max(wanted_rate).saturating_add(self.trims),
                    1,
                    Self::KEEP_PATTERN,
                )
            }
            TimerState::Locked => {
                let rate = self.fixed_rate(wanted_rate);
                (
                    rate.unwrap_or_else(|| self.real_rate(wanted_rate, now)),
                    1,
                    Self::KEEP_PATTERN,
                )
            }
        };
        self.planned_at = now;
        TimerSettings {
            tick_rate: tick_rate.clamp(1, i32::MAX as u32),
            max_ticks,
            jitter_fix,
        }
    }

    /// Notes the rate that the engine was given.
    pub fn set_rate(&mut self, tick_rate: u32) {
        self.tick_rate = Some(tick_rate);
    }

    /// The engine has read the wall clock for a frame.
    pub fn begin_frame(&mut self, now: f64) {
        self.frame_began = self.planned_at;
        self.ticks_reach = match self.tick_rate {
            Some(rate) if self.is_locked() => self.ticks_reach + 1.0 / f64::from(rate),
            _ => now,
        };
    }

    /// The frame had this many `ticks`.
    pub fn end_frame(&mut self, ticks: u32, engine: &dyn EngineView) {
        let Some(rate) = self.tick_rate.take() else {
            return;
        };
        let unused = engine.tick_fraction() / f64::from(rate);
        let has_drifted = (std::mem::replace(&mut self.unused, unused) - unused).abs() > 1e-7;
        self.state = match (self.state, ticks) {
            (TimerState::Locked, 1) if !has_drifted => TimerState::Locked,
            (TimerState::Locked, _) => {
                self.had_uneven_frame = true;
                self.highest_rate = (self.highest_rate / 2).max(256);
                TimerState::Locked
            }
            (TimerState::Trimming, _) => {
                // Another rate leaves another remainder, should this one not do.
                self.trims = (self.trims + 1) % 8;
                TimerState::Locked
            }
            (_, 0) => TimerState::Learning(0),
            (TimerState::Learning(Self::PATTERN_FRAMES), 1) if self.is_fixed() => {
                TimerState::Locked
            }
            (TimerState::Learning(Self::PATTERN_FRAMES), 1) => TimerState::Trimming,
            (TimerState::Learning(frames), 1) => TimerState::Learning(frames + 1),
            _ => TimerState::NeedsEmptyFrame,
        };
    }

    /// The tick rate of a locked frame under `--fixed-fps`, or `None` without it.
    fn fixed_rate(&self, wanted_rate: u32) -> Option<u32> {
        let fps = self.fixed_fps?;
        let longest_frame = f64::from(fps) * Self::LONGEST_FRAME_TICKS;
        Some(match self.may_fall_behind {
            true => wanted_rate.min(longest_frame as u32).max(fps),
            false => fps,
        })
    }

    /// The tick rate of a locked frame on the wall clock: the wanted one, lowered after a stall, or
    /// raised so that a tick fits into the time that has passed.
    fn real_rate(&self, wanted_rate: u32, now: f64) -> u32 {
        let spare_seconds = now - self.ticks_reach - Self::CLOCK_MARGIN_SECONDS;
        let lowest = (1.0 / spare_seconds.max(1e-6)).ceil() as u32;
        let highest = (Self::LONGEST_FRAME_TICKS / (now - self.frame_began)) as u32;
        wanted_rate
            .min(highest)
            .max(lowest.min(self.highest_usable_rate().max(wanted_rate)))
    }

    fn highest_usable_rate(&self) -> u32 {
        // An exact `delta` may take a rate that is a little higher than the planned one.
        self.highest_rate.min((0.9 / self.unused) as u32)
    }
}
