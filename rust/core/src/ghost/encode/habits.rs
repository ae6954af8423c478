//! Finding a component's habits in its samples.

use crate::ghost::predict::Habits;

/// Counts how often each speed and bend has come up.
#[derive(Debug, Clone, Default)]
pub(super) struct HabitCounter {
    bends: MagnitudeTally,
    speeds: MagnitudeTally,
}

impl HabitCounter {
    /// Looks for spells of steady acceleration in `speeds`, the distance of each tick in steps.
    pub fn count(&mut self, speeds: &[f64], habits: &mut Habits) {
        /// Allows for 32-bit positions far from the origin.
        const NOISE: f64 = 0.004;
        const SHORTEST: usize = 4;
        let changes: Vec<f64> = speeds.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let mut start = 0;
        for spell in changes.chunk_by(|a, b| (a - b).abs() < NOISE) {
            let change = (speeds[start + spell.len()] - speeds[start]) / spell.len() as f64;
            if spell.len() >= SHORTEST && (spell[0] - change).abs() < NOISE {
                let steady = change.abs() < NOISE;
                if !steady {
                    self.bends.count(change / 2.0, &mut habits.bends);
                }
                let kicked = start > 0 && changes[start - 1].abs() > 4.0 * change.abs();
                if steady || kicked {
                    self.speeds.count(speeds[start], &mut habits.speeds);
                }
            }
            start += spell.len();
        }
    }
}

/// Recent magnitudes, each with how often it came up.
#[derive(Debug, Clone, Default)]
struct MagnitudeTally(Vec<(f64, u32)>);

impl MagnitudeTally {
    /// Counts `value`, and adds it to `habits` when it has come up often enough.
    fn count(&mut self, value: f64, habits: &mut Vec<u32>) {
        const REMEMBERED: usize = 24;
        const HABITUAL: u32 = 3;
        let value = value.abs();
        if !(0.02..1e6).contains(&value) || habits.len() == Habits::MAX {
            return;
        }
        let found = self
            .0
            .iter()
            .position(|(known, _)| (known - value).abs() < 0.002 * value);
        let (value, times) = found.map_or((value, 0), |index| self.0.remove(index));
        let magnitude = (value * Habits::SCALE).round() as u32;
        if times + 1 == HABITUAL && !habits.contains(&magnitude) {
            habits.push(magnitude);
        }
        self.0.insert(0, (value, times.saturating_add(1)));
        self.0.truncate(REMEMBERED);
    }
}
