//! Tells a teleport from fast motion.

use glam::DVec4;

/// A step is a jump when its neighbours go less than this share of its way.
const CONTINUED: f64 = 0.25;

/// How many still samples a step is remembered over. Something moved once a frame stands still on
/// the ticks between two frames, and that is not a row of teleports.
const STILL_SAMPLES: u8 = 4;

/// Judges each step by the one before and the one after, so its answer comes one sample late.
#[derive(Debug, Clone)]
pub struct JumpDetector {
    /// No step under this is a jump.
    shortest: f64,
    /// The speed of the last step that moved, or zero after a jump or a rest.
    before: DVec4,
    /// How many steps have stood still since that one.
    still: u8,
}

impl JumpDetector {
    /// A detector for which no step under `shortest` is a jump.
    pub fn new(shortest: f64) -> Self {
        Self {
            shortest,
            before: DVec4::ZERO,
            still: 0,
        }
    }

    /// Whether `step`, which took `time`, was a jump. `speed_after` is the next step over its time.
    pub fn is_jump(&mut self, step: DVec4, time: f64, speed_after: DVec4) -> bool {
        let speed = step / time;
        let continues = |other: DVec4| other.dot(speed) >= CONTINUED * speed.length_squared();
        let is_jump =
            step.length() > self.shortest && !continues(self.before) && !continues(speed_after);
        if step == DVec4::ZERO && self.still < STILL_SAMPLES {
            self.still += 1;
        } else {
            self.before = if is_jump { DVec4::ZERO } else { speed };
            self.still = 0;
        }
        is_jump
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jumps(steps: &[f64]) -> Vec<usize> {
        let mut detector = JumpDetector::new(16.0);
        let step = |index: usize| DVec4::X * steps.get(index).copied().unwrap_or(0.0);
        (0..steps.len())
            .filter(|&index| detector.is_jump(step(index), 1.0, step(index + 1)))
            .collect()
    }

    #[test]
    fn a_lone_long_step_is_a_jump() {
        assert_eq!(jumps(&[2.0, 2.0, 4900.0, 2.0]), [2]);
        assert_eq!(jumps(&[30.0, 30.0, -60.0, 0.0]), [2]);
        assert_eq!(jumps(&[0.0, 500.0, -500.0, 0.0, 500.0]), [1, 2, 4]);
    }

    #[test]
    fn fast_motion_is_no_jump_even_from_a_standstill() {
        assert_eq!(jumps(&[0.0, 900.0, 900.0, 900.0, 0.0]), []);
        assert_eq!(jumps(&[900.0, 900.0, -900.0, -900.0]), []);
    }

    #[test]
    fn motion_on_every_other_tick_is_no_jump() {
        assert_eq!(jumps(&[10.0, 0.0, 20.0, 0.0, 40.0, 0.0, 40.0, 0.0]), []);
    }
}
