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
//!
//! Rates here are those that result from the editor's speed, and not those that the engine is given.

use super::editor_speed::EditorSpeed;
use super::repair::{FrameOutcome, FrameRepair, IdleDelta};
use super::{FrameSpeed, SessionEnd};
use crate::replay::session::agenda::Agenda;
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::request::Request;
use crate::replay::session::scene::SceneStart;

/// How far the timer is from being locked.
#[derive(Debug, Clone, Copy, PartialEq)]
enum TimerState {
    /// The editor's speed is unknown. This frame sets the measuring rate, and uses up the spare time.
    BeforeMeasuring,
    /// This frame's length in ticks, beside that in seconds, tells that speed. It began at the fraction
    /// `from` of a tick.
    Measuring { from: f64 },
    /// Its pattern is unknown. A frame without a tick makes room for "at most one".
    NeedsEmptyFrame,
    /// So many frames of one tick have followed that.
    Learning(u32),
    /// The pattern is right, but the unused time is not. A frame at a very high rate trims it.
    Trimming,
    /// Each frame has one tick.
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
    /// Where it starts over. Only a debugger can change the editor's speed.
    first_state: TimerState,
    pub editor_speed: EditorSpeed,
    /// The argument of `--fixed-fps`, under which the wall clock does not count.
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
    /// The rate past which a game that hurries has to wait for the wall clock.
    highest_rate: u32,
    /// How often that has been halved, for a frame that was spoiled.
    slowdowns: u32,
    /// Varies the rate of a trim.
    trims: u32,
}

impl FrameTimer {
    /// How many frames the engine remembers.
    const PATTERN_FRAMES: u32 = 12;
    /// The huge jitter fix.
    const KEEP_PATTERN: f64 = 1e9;
    /// A frame is uneven if the process loses the processor for eight ticks between our look at the
    /// wall clock and the engine's. At this rate that is two milliseconds, and rare. A browser often
    /// stalls for longer, so there the clock is held meanwhile.
    const SAFE_RATE: u32 = 4096;
    /// The highest rate while an uneven frame can be repaired. No frame is as short as its tick.
    const REPAIRED_RATE: u32 = 65_536;
    /// A machine that spoils frames even at a sixteenth of the rate would at any.
    const MOST_SLOWDOWNS: u32 = 4;
    /// A frame may last this many ticks before the rate is lowered. The engine's limit is 8.
    const LONGEST_FRAME_TICKS: f64 = 6.0;
    /// The unused time stays the same but for rounding, which is far less than this.
    const DRIFT_SECONDS: f64 = 1e-10;
    /// With less unused time than this, rounding shows in the idle delta.
    const LEAST_UNUSED_SECONDS: f64 = 10.0 * Self::DRIFT_SECONDS;
    /// More than fit into a frame that measures, so that the engine drops none.
    const MOST_MEASURED_TICKS: u32 = 64;
    /// The engine's wall clock counts microseconds.
    const CLOCK_MARGIN_SECONDS: f64 = 2e-5;

    /// A timer that has run no frame yet has the right pattern.
    pub fn new(start: SceneStart, end: SessionEnd, engine: &dyn EngineView) -> Self {
        let first_state = if engine.has_debugger() {
            TimerState::BeforeMeasuring
        } else {
            TimerState::NeedsEmptyFrame
        };
        Self {
            state: if start == SceneStart::Boot {
                TimerState::Trimming
            } else {
                first_state
            },
            first_state,
            editor_speed: EditorSpeed::NORMAL,
            fixed_fps: engine.fixed_fps().filter(|&fps| fps > 0),
            may_fall_behind: end == SessionEnd::WithProcess,
            tick_rate: None,
            unused: 0.0,
            ticks_reach: 0.0,
            frame_began: engine.now(),
            planned_at: engine.now(),
            highest_rate: Self::SAFE_RATE,
            slowdowns: 0,
            trims: 0,
        }
    }

    /// Whether the coming frame will have one tick and an exact `delta`.
    pub fn is_locked(&self) -> bool {
        self.state == TimerState::Locked
    }

    /// Whether frames last as long as `--fixed-fps` says, whatever the wall clock does.
    pub fn is_fixed(&self) -> bool {
        self.fixed_fps.is_some()
    }

    /// Starts over, after frames that were not ours.
    pub fn unlock(&mut self) {
        (self.state, self.tick_rate) = (self.first_state, None);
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
            TimerState::BeforeMeasuring => (EditorSpeed::MEASURING_RATE, 2, 0.0),
            TimerState::Measuring { .. } => {
                (EditorSpeed::MEASURING_RATE, Self::MOST_MEASURED_TICKS, 0.0)
            }
            TimerState::NeedsEmptyFrame => (1, 2, 0.0),
            TimerState::Learning(_) => {
                ((1.5 / (self.unused + frame_seconds)).round() as u32, 2, 0.0)
            }
            TimerState::Trimming => {
                // With `--fixed-fps` no limit hides extra ticks. This rate gives a new timer just one.
                let rate = self
                    .fixed_fps
                    .map_or(Self::REPAIRED_RATE, |fps| fps.saturating_mul(8) + 1);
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

    /// What the unused time says of the frame that has begun: it moves by what the idle delta is off.
    pub fn idle_delta(&self, engine: &dyn EngineView) -> IdleDelta {
        match self.unused_now(engine) {
            Some(unused) if (unused - self.unused).abs() > Self::DRIFT_SECONDS => IdleDelta::Off,
            _ => IdleDelta::Exact,
        }
    }

    /// Learns from a frame that had this many `ticks`.
    pub fn end_frame<Stage>(
        &mut self,
        ticks: u32,
        outcome: FrameOutcome,
        engine: &dyn EngineView,
        agenda: &mut Agenda<Stage>,
    ) {
        let is_even = ticks == 1 && self.idle_delta(engine) == IdleDelta::Exact;
        let Some(unused) = self.unused_now(engine) else {
            return;
        };
        (self.unused, self.tick_rate) = (unused, None);
        if !is_even {
            // The engine has used up more of the wall clock than a tick, and we do not know how much.
            self.ticks_reach = self.ticks_reach.max(engine.now());
        }
        if outcome == FrameOutcome::Spoiled {
            self.slowdowns = (self.slowdowns + 1).min(Self::MOST_SLOWDOWNS);
        }
        self.state = match (self.state, ticks) {
            (TimerState::Locked, _) if is_even && outcome == FrameOutcome::Right => {
                TimerState::Locked
            }
            (TimerState::Locked, _) if engine.has_debugger() => TimerState::BeforeMeasuring,
            (TimerState::Locked, _) if outcome == FrameOutcome::Right => TimerState::Locked,
            // A second kept frame lets `Input` forget the first one's edges, so they can be made anew.
            (TimerState::Locked, _) => TimerState::Trimming,
            (TimerState::Trimming, _) => {
                // Another rate leaves another remainder, should this one not do.
                self.trims = (self.trims + 1) % 8;
                TimerState::Locked
            }
            (TimerState::Measuring { from }, ..Self::MOST_MEASURED_TICKS) => {
                let length = engine.tick_fraction() + f64::from(ticks) - from;
                self.editor_speed = EditorSpeed::measured(length / engine.stopwatch_seconds());
                TimerState::NeedsEmptyFrame
            }
            (TimerState::BeforeMeasuring | TimerState::Measuring { .. }, _) => {
                agenda.request(Request::StartStopwatch);
                TimerState::Measuring {
                    from: engine.tick_fraction(),
                }
            }
            (TimerState::NeedsEmptyFrame, 0) => TimerState::Learning(0),
            (TimerState::Learning(_), 0) if !engine.has_debugger() => TimerState::Learning(0),
            (TimerState::Learning(Self::PATTERN_FRAMES), 1) if self.is_fixed() => {
                TimerState::Locked
            }
            (TimerState::Learning(Self::PATTERN_FRAMES), 1) => TimerState::Trimming,
            (TimerState::Learning(frames), 1) => TimerState::Learning(frames + 1),
            (TimerState::NeedsEmptyFrame | TimerState::Learning(_), _) => self.first_state,
        };
    }

    /// Decides how short the frames of a game that hurries may be. Call it as a frame ends, `now`.
    pub fn limit_hurry(&mut self, now: f64, engine: &dyn EngineView) {
        /// Unused time of this many frames' work is worth a trim.
        const MOST_UNUSED_FRAMES: f64 = 4.0;
        if self.is_fixed() {
            return;
        }
        let highest = if FrameRepair::is_possible(engine) {
            Self::REPAIRED_RATE
        } else {
            Self::SAFE_RATE
        };
        self.highest_rate = highest >> self.slowdowns;
        // No tick can be shorter than the unused time, of which an uneven frame may have left much.
        let shortest_frame = (now - self.frame_began).max(1.0 / f64::from(self.highest_rate));
        if self.is_locked() && self.unused > MOST_UNUSED_FRAMES * shortest_frame {
            self.state = TimerState::Trimming;
        }
    }

    /// Whether the planned rate is one to give the engine as it is, whatever the editor's speed.
    pub fn is_measuring(&self) -> bool {
        matches!(
            self.state,
            TimerState::BeforeMeasuring | TimerState::Measuring { .. }
        )
    }

    /// The seconds that no tick has used, in a frame whose rate we have set.
    fn unused_now(&self, engine: &dyn EngineView) -> Option<f64> {
        Some(engine.tick_fraction() / f64::from(self.tick_rate?))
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

    /// The engine wants the unused time to stay below one tick, which limits how short a tick can
    /// be.
    fn highest_usable_rate(&self) -> u32 {
        // An exact `delta` may take a rate that is a little higher than the planned one.
        self.highest_rate.min((0.9 / self.unused) as u32)
    }
}
