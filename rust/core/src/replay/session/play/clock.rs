//! The engine's clock while a replay is in charge of it.
//!
//! Without lockstep, speed comes from scaling the tick rate and the time scale together, so that
//! their quotient, the `delta`, stays the recorded one. The engine applies a change only from its
//! next frame, so each frame is planned at the end of the one before.

use crate::replay::pace::LONGEST_UNDRAWN_SECONDS;
use crate::replay::session::engine_view::{EngineClock, EngineView};
use crate::replay::{FramePattern, clock_for};

/// Measures the engine's frames, and plans the clock that gives ticks their recorded `delta` at the
/// playback's speed.
#[derive(Debug)]
pub(super) struct PlaybackClock {
    /// How ticks and frames have been mixed of late.
    pub pattern: FramePattern,
    /// Whether `--fixed-fps` makes every frame as long as the last.
    pub is_fixed: bool,
    /// The clock to put back.
    pub original: EngineClock,
    /// The recording's.
    tick_rate: u32,
    /// How long a frame lasts, smoothed.
    frame_seconds: f64,
    /// Seconds on the wall clock.
    last_frame_time: f64,
    /// When the first tick of this frame began, and how many have.
    frame_ticks: Option<(f64, u32)>,
    /// How long a tick takes on the wall clock. It rises at once and falls slowly.
    tick_seconds: f64,
    /// After a change of rate the engine takes some frames to even out its ticks.
    uneven_frames: u32,
    /// The `delta` that this frame's ticks have.
    pub delta: f64,
    /// For how many frames that has not been the recorded one.
    pub frames_with_wrong_delta: u32,
    /// What the game's own settings gave on the last tick, and the last such value that a tick had.
    own_delta: f64,
    accounted_delta: f64,
    /// For how many more ticks `accounted_delta` may outlast a change of the game's settings.
    lag_ticks_left: u32,
}

impl PlaybackClock {
    pub fn new(tick_rate: u32, engine: &dyn EngineView) -> Self {
        Self {
            pattern: FramePattern::default(),
            is_fixed: engine.fixed_fps().is_some(),
            original: engine.clock(),
            tick_rate,
            frame_seconds: 1.0 / f64::from(engine.fixed_fps().unwrap_or(60).max(1)),
            last_frame_time: engine.now(),
            frame_ticks: None,
            tick_seconds: 0.001,
            uneven_frames: 0,
            delta: 1.0 / f64::from(tick_rate),
            frames_with_wrong_delta: 0,
            own_delta: 1.0 / f64::from(tick_rate),
            accounted_delta: 1.0 / f64::from(tick_rate),
            lag_ticks_left: 0,
        }
    }

    /// Notes each of the engine's ticks, whether or not the game runs it.
    pub fn note_tick(&mut self, delta: f64, engine: &dyn EngineView) {
        self.delta = delta;
        self.pattern.tick();
        if !self.is_fixed {
            self.frame_ticks.get_or_insert_with(|| (engine.now(), 0)).1 += 1;
        }
    }

    /// Notes that an idle frame begins, which ends the measuring of its ticks.
    pub fn note_frame(&mut self, engine: &dyn EngineView) {
        const SMOOTHING: f64 = 0.1;
        const LONGEST_SECONDS: f64 = 0.25;
        self.pattern.frame();
        self.uneven_frames = self.uneven_frames.saturating_sub(1);
        if !self.is_fixed {
            let now = engine.now();
            let seconds = now - std::mem::replace(&mut self.last_frame_time, now);
            self.frame_seconds += SMOOTHING * (seconds.min(LONGEST_SECONDS) - self.frame_seconds);
            if let Some((began, ticks)) = self.frame_ticks.take() {
                let each = (now - began) / f64::from(ticks);
                self.tick_seconds = each.max(self.tick_seconds.midpoint(each));
            }
        }
    }

    /// How many ticks a frame of a seek may have. Without a limit, each long frame would make the
    /// next one longer.
    pub fn most_seek_ticks(&self) -> u32 {
        ((LONGEST_UNDRAWN_SECONDS / self.tick_seconds) as u32).max(1)
    }

    /// How many ticks a frame lasts at normal speed.
    pub fn ticks_per_frame(&self) -> f64 {
        self.frame_seconds * f64::from(self.tick_rate)
    }

    /// The clock that gives the next frame's ticks this `delta`, at `speed` times the recorded pace.
    pub fn plan(&mut self, delta: f64, speed: f64, engine: &dyn EngineView) -> EngineClock {
        /// Real frames wobble. A frame that is this near a whole number of ticks is held to it.
        const WOBBLE: f64 = 0.96;
        /// Holding longer frames to their average would lose too much time.
        const MOST_HELD_TICKS: f64 = 2.0;
        const FRAMES_TO_EVEN_OUT: u32 = 13;
        let (tick_rate, time_scale) = clock_for(delta, self.tick_rate, speed);
        let wobble = if self.is_fixed { 1.0 } else { WOBBLE };
        let ticks = self.frame_seconds * f64::from(tick_rate) * wobble;
        if tick_rate != engine.clock().tick_rate {
            self.uneven_frames = FRAMES_TO_EVEN_OUT;
        }
        let is_foreseen = self.uneven_frames == 0 && (self.is_fixed || ticks <= MOST_HELD_TICKS);
        self.pattern.expect(if is_foreseen { ticks } else { 0.0 });
        let max_ticks_per_frame = match is_foreseen {
            true => self.pattern.most_ticks(),
            false => (f64::from(self.original.max_ticks_per_frame) * speed.max(1.0)) as u32,
        };
        EngineClock {
            tick_rate,
            time_scale,
            max_ticks_per_frame,
            ..engine.clock()
        }
    }

    /// Lets go of the clock, and returns the one to put back.
    pub fn release(&mut self, game: EngineClock) -> EngineClock {
        self.pattern.expect(0.0);
        EngineClock {
            jitter_fix: game.jitter_fix,
            max_fps: game.max_fps,
            ..self.original
        }
    }

    /// Whether a tick may have the `recorded` delta while the game's own settings give `own`. The
    /// engine applies a change from its next frame, so the old one may last for a frame's ticks.
    pub fn accounts_for(&mut self, recorded: f64, own: f64) -> bool {
        if std::mem::replace(&mut self.own_delta, own) != own {
            self.lag_ticks_left = self.original.max_ticks_per_frame;
        }
        let is_lagging = recorded == self.accounted_delta && self.lag_ticks_left > 0;
        self.lag_ticks_left = self.lag_ticks_left.saturating_sub(1);
        if recorded == own {
            self.accounted_delta = own;
        }
        recorded == own || is_lagging
    }
}
