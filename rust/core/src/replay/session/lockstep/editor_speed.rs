//! The speed control of the editor's Game tab.
//!
//! The engine multiplies both its tick rate and its time scale by that speed, and no method tells
//! what it is. `frame_timer` measures it, and works with the rate that results. This finds the
//! settings that give such a rate.

use crate::replay::clock_for;

/// Times normal speed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct EditorSpeed(f64);

/// What to give the engine, and the tick rate that it makes of that.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct RateSettings {
    pub tick_rate: u32,
    pub time_scale: f64,
    pub resulting_rate: u32,
}

impl EditorSpeed {
    pub const NORMAL: Self = Self(1.0);
    /// Every speed that the editor offers is a multiple of a sixteenth, so at this tick rate none is
    /// lost to the engine's rounding.
    pub const MEASURING_RATE: u32 = 16;

    /// The speed of an engine that was set to [`Self::MEASURING_RATE`], and ran at `resulting_rate`.
    pub fn measured(resulting_rate: f64) -> Self {
        match resulting_rate.round() {
            rate @ 1.0..=1024.0 => Self(rate / f64::from(Self::MEASURING_RATE)),
            _ => Self::NORMAL,
        }
    }

    /// The rate at which the engine runs when it is set to `tick_rate`.
    pub fn resulting_rate(self, tick_rate: u32) -> u32 {
        ((f64::from(tick_rate) * self.0) as u32).max(1)
    }

    /// Settings that give at least `rate` ticks a second, each with exactly this `delta`.
    pub fn settings_for(self, delta: f64, rate: u32) -> RateSettings {
        /// About every other rate has a scale that is right to the last bit.
        const RATES_TRIED: u32 = 64;
        if self == Self::NORMAL {
            let (tick_rate, time_scale) = clock_for(delta, rate, 1.0);
            return self.settings(tick_rate, time_scale);
        }
        let lowest = (f64::from(rate) / self.0).ceil() as u32;
        let near = |tick_rate| delta * f64::from(self.resulting_rate(tick_rate)) / self.0;
        let candidates = (lowest..lowest.saturating_add(RATES_TRIED)).flat_map(|tick_rate| {
            let scale = near(tick_rate);
            [scale, scale.next_up(), scale.next_down()].map(|it| self.settings(tick_rate, it))
        });
        (candidates
            .into_iter()
            .find(|it| self.delta_of(*it) == delta))
        .unwrap_or(self.settings(lowest, near(lowest)))
    }

    /// Any settings, with the rate that results.
    pub fn settings(self, tick_rate: u32, time_scale: f64) -> RateSettings {
        RateSettings {
            tick_rate,
            time_scale,
            resulting_rate: self.resulting_rate(tick_rate),
        }
    }

    /// A tick's `delta`, in the engine's arithmetic.
    pub fn delta_of(self, settings: RateSettings) -> f64 {
        1.0 / f64::from(settings.resulting_rate) * (self.0 * settings.time_scale)
    }
}

#[cfg(test)]
mod tests {
    use super::EditorSpeed;

    #[test]
    fn every_speed_of_the_editor_can_give_any_delta() {
        for sixteenths in [1, 2, 4, 8, 12, 16, 20, 24, 28, 32, 64, 128, 256] {
            let speed = EditorSpeed::measured(f64::from(sixteenths) + 0.001);
            for delta in [0.0, 1.0 / 60.0, 0.3 / 60.0, 1.0 / 50.0, 1.0 / 144.0] {
                for rate in [1, 3, 45, 60, 105, 960, 4096] {
                    let settings = speed.settings_for(delta, rate);
                    assert_eq!(speed.delta_of(settings), delta, "{speed:?} at {rate}");
                    assert!(settings.resulting_rate >= rate);
                }
            }
        }
    }
}
