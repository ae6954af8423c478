//! Tells when, between two ticks, the last frame was.

/// Follows the game time of frames against that of ticks.
///
/// It sums the deltas that the game gets and does not ask the engine each time, so that a replay,
/// which repeats those deltas, records the same ghost.
#[derive(Debug, Clone, Copy)]
pub struct FrameClock {
    /// Seconds by which the last frame is after the last tick.
    ahead: f64,
    /// The seconds that the last tick lasted.
    tick: f64,
    /// Whether there has been one since that tick.
    has_new_frame: bool,
}

impl FrameClock {
    /// Starts with the last frame `ahead` seconds after the last tick, which lasted `tick` seconds.
    pub fn new(ahead: f64, tick: f64) -> Self {
        Self {
            ahead,
            tick,
            has_new_frame: false,
        }
    }

    /// Notes a frame. One is never before the last tick nor after the next, which mends any drift.
    pub fn frame(&mut self, delta: f64) {
        self.ahead = (self.ahead + delta).min(self.tick).max(0.0);
        self.has_new_frame = true;
    }

    /// Notes a tick. If there was a frame since the one before, returns how far towards this one the
    /// last such frame was, from 0 to 1.
    pub fn tick(&mut self, delta: f64) -> Option<f64> {
        let part = if self.tick > 0.0 {
            self.ahead / self.tick
        } else {
            0.0
        };
        (self.ahead, self.tick) = (self.ahead - delta, delta);
        // With one frame to each tick, the frame is on the tick but for rounding.
        let part = if (1e-4..=1.0).contains(&part) {
            part
        } else {
            0.0
        };
        std::mem::take(&mut self.has_new_frame).then_some(part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_each_last_frame_at_any_frame_rate() {
        for frames_a_tick in [0.4, 1.0, 2.4] {
            let mut clock = FrameClock::new(0.0, 1.0);
            let (mut ticks, mut last_frame) = (0.0, 0.0);
            for frame in 1..200 {
                let now = f64::from(frame) / frames_a_tick;
                while ticks + 1.0 <= now + 1e-9 {
                    if let Some(part) = clock.tick(1.0) {
                        assert!((ticks + part - last_frame).abs() < 1e-3);
                    }
                    ticks += 1.0;
                }
                clock.frame(now - last_frame);
                last_frame = now;
            }
        }
    }
}
