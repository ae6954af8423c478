//! Running the engine faster or slower without changing a tick's `delta`.

/// How long a game that is hurrying runs before it is drawn. With the drawing, a frame then stays
/// under 50 ms.
pub(super) const LONGEST_UNDRAWN_SECONDS: f64 = 0.02;

/// The engine's tick rate and time scale that give exactly `delta` at about `speed` times
/// `tick_rate` ticks a second.
///
/// The engine computes `(1 / rate) * scale`, so the scale is searched for to the last bit. A power
/// of two as the rate can give any delta, and is the last resort.
pub fn clock_for(delta: f64, tick_rate: u32, speed: f64) -> (u32, f64) {
    let wanted = (f64::from(tick_rate) * speed).round().max(1.0) as u32;
    let solve = |rate: u32| {
        let guess = delta * f64::from(rate);
        [guess, guess.next_up(), guess.next_down()]
            .into_iter()
            .find(|scale| 1.0 / f64::from(rate) * scale == delta)
            .map(|scale| (rate, scale))
    };
    let power = wanted.next_power_of_two();
    (wanted..=power)
        .find_map(solve)
        .unwrap_or((power, delta * f64::from(power)))
}

/// Foresees how the engine will mix ticks and idle frames, so that events can come between the
/// same two as they did live.
#[derive(Debug, Clone, Copy, Default)]
pub struct FramePattern {
    ticks_per_frame: f64,
    ticks_since_frame: u32,
    frames_since_tick: u32,
}

impl FramePattern {
    /// Slack for frame times that are a whole number of ticks but for rounding.
    const SLACK: f64 = 0.01;

    /// Notes how many ticks the coming frames are expected to last.
    pub fn expect(&mut self, ticks_per_frame: f64) {
        self.ticks_per_frame = ticks_per_frame;
    }

    /// Notes a tick of the engine.
    pub fn tick(&mut self) {
        self.ticks_since_frame += 1;
        self.frames_since_tick = 0;
    }

    /// Notes an idle frame.
    pub fn frame(&mut self) {
        self.ticks_since_frame = 0;
        self.frames_since_tick = self.frames_since_tick.saturating_add(1);
    }

    /// The most ticks that a frame needs to keep up.
    pub fn most_ticks(&self) -> u32 {
        (self.ticks_per_frame - Self::SLACK).ceil().max(1.0) as u32
    }

    /// Whether the last thing noted was a tick.
    pub fn after_tick(&self) -> bool {
        self.frames_since_tick == 0
    }

    /// Whether an idle frame comes before the next tick. After a tick this is certain if the
    /// engine is held to [`most_ticks`](Self::most_ticks); after a frame, if frames are even.
    pub fn frame_is_next(&self) -> bool {
        match self.after_tick() {
            true => self.ticks_per_frame > 0.0 && self.ticks_since_frame >= self.most_ticks(),
            false => {
                let frames = f64::from(self.frames_since_tick) + 1.0;
                self.ticks_per_frame > 0.0 && frames * self.ticks_per_frame <= 1.0 + Self::SLACK
            }
        }
    }
}
