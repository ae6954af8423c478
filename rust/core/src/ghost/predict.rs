//! What a stretch is expected to be, from the motion before it. A file stores only the difference.
//!
//! The expectations are part of the format: IEEE 754 doubles, each operation rounded to nearest.
//! The costs only guide the writer.

use super::knot::Knot;

/// Estimated bits for each doubling of a miss, where misses are usual and where they are rare.
const WIDE: f32 = 1.5;
const NARROW: f32 = 3.5;

/// The speeds and accelerations that a component comes back to, such as a run, a jump and gravity.
/// Each is a magnitude in 1/4096 of a step.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Habits {
    /// The factor of ticks squared: half of an acceleration.
    pub bends: Vec<u32>,
    /// The distance of a stretch's first tick.
    pub speeds: Vec<u32>,
}

impl Habits {
    /// The most of either kind.
    pub const MAX: usize = 4;
    /// One step.
    pub const SCALE: f64 = 4096.0;

    pub fn is_empty(&self) -> bool {
        self.bends.is_empty() && self.speeds.is_empty()
    }
}

/// Habit number `index` counts each magnitude twice: positive, then negative.
#[inline]
fn habit(magnitudes: &[u32], index: u8) -> f64 {
    let magnitude = f64::from(magnitudes[usize::from(index / 2)]) / Habits::SCALE;
    if index.is_multiple_of(2) {
        magnitude
    } else {
        -magnitude
    }
}

/// What is known of a stretch's bulge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BulgeForm {
    /// No bulge and no rise.
    Still,
    /// No bulge.
    Line,
    /// Near the bulge that keeps the slope unbroken at the start.
    Smooth,
    /// A cut.
    Jump,
    /// Near the bulge of a habitual bend.
    Bent(u8),
}

/// What a stretch's end is expected from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum EndPrediction {
    /// It goes on at the slope that it had.
    Onward,
    /// It ends where the component last stood still.
    Rest,
    /// It starts from a standstill.
    Standing,
    /// It starts at a habitual speed.
    Speed(u8),
}

/// A way to store a stretch.
#[derive(Debug, Clone, Copy)]
pub(super) struct StretchPlan {
    pub form: BulgeForm,
    pub aim: EndPrediction,
    pub bulge: i64,
    /// Roughly its size in bits.
    pub cost: f32,
}

/// How a component moves at a knot.
#[derive(Debug, Clone, Copy)]
pub(super) struct KnotMotion {
    pub value: i64,
    /// Steps a tick.
    pub slope: f64,
    /// The distance of the latest tick.
    speed: f64,
    /// The value of the latest still stretch.
    rest: i64,
}

impl KnotMotion {
    pub fn at_rest(value: i64) -> Self {
        Self {
            value,
            slope: 0.0,
            speed: 0.0,
            rest: value,
        }
    }

    /// The motion at `to`, which is `length` ticks on. A jump leaves the slope as it was.
    #[inline]
    pub fn after(self, length: u32, to: &Knot) -> Self {
        let (value, rise) = (to.value, to.value - self.value);
        match to.bulge {
            Knot::JUMP => Self { value, ..self },
            0 if rise == 0 => Self::at_rest(value),
            bulge => {
                let (length, arch) = (f64::from(length), 4 * i64::from(bulge));
                let slope = (rise - arch) as f64 / length;
                Self {
                    value,
                    slope,
                    speed: slope + arch as f64 / (length * length),
                    ..self
                }
            }
        }
    }

    /// The expected rise of a stretch. A [`BulgeForm::Smooth`] one counts as having no bulge.
    #[inline]
    pub fn rise(self, habits: &Habits, aim: EndPrediction, length: u32, bulge: i64) -> i64 {
        let length = f64::from(length);
        // A game adds the acceleration to the speed, then the speed to the position.
        let bending = (4 * bulge) as f64 / length;
        let from_start = match aim {
            EndPrediction::Rest => return self.rest - self.value,
            EndPrediction::Onward if habits.is_empty() => self.slope * length,
            EndPrediction::Onward => self.speed * length - bending,
            EndPrediction::Standing => -bending,
            EndPrediction::Speed(index) => habit(&habits.speeds, index) * length + bending,
        };
        nearest(from_start) - 4 * bulge
    }

    /// The expected bulge of a [`BulgeForm::Smooth`] stretch.
    #[inline]
    pub fn smooth_bulge(self, length: u32, rise: i64) -> i64 {
        nearest((self.slope * f64::from(length) - rise as f64) / 4.0)
    }

    /// The cheapest way to store a stretch whose bulge may be anything within `bulges`.
    #[inline]
    pub fn plan(self, habits: &Habits, length: u32, rise: i64, bulges: (i64, i64)) -> StretchPlan {
        let (lowest, highest) = bulges;
        let straight = lowest <= 0 && 0 <= highest;
        if straight && rise == 0 {
            return StretchPlan {
                form: BulgeForm::Still,
                aim: EndPrediction::Onward,
                bulge: 0,
                cost: 0.0,
            };
        }
        let mut best = if straight {
            self.aimed(habits, BulgeForm::Line, length, rise, 0)
        } else {
            let expected = self.smooth_bulge(length, rise);
            let bulge = expected.clamp(lowest, highest);
            let onward = self.rise(habits, EndPrediction::Onward, length, 0);
            let rarity = if habits.bends.is_empty() { 1.0 } else { 3.0 };
            let cost = rarity + WIDE * (bits(rise - onward) + bits(bulge - expected));
            StretchPlan {
                form: BulgeForm::Smooth,
                aim: EndPrediction::Onward,
                bulge,
                cost,
            }
        };
        for index in 0..2 * habits.bends.len() as u8 {
            let expected = bent_bulge(habits, index, length);
            let bulge = expected.clamp(lowest, highest);
            let miss = 1.0 + NARROW * bits(bulge - expected);
            if bulge != 0 && miss < best.cost && (bulge - expected).abs() <= 2 {
                let plan = self.aimed(habits, BulgeForm::Bent(index), length, rise, bulge);
                if plan.cost + miss < best.cost {
                    best = StretchPlan {
                        cost: plan.cost + miss,
                        ..plan
                    };
                }
            }
        }
        best
    }

    /// The cheapest aim for a stretch whose bulge is known.
    #[inline]
    pub fn aimed(
        self,
        habits: &Habits,
        form: BulgeForm,
        length: u32,
        rise: i64,
        bulge: i64,
    ) -> StretchPlan {
        const OTHER_AIM: f32 = 3.0;
        let plan = |aim: EndPrediction| {
            let miss = bits(rise - self.rise(habits, aim, length, bulge));
            let cost = if aim == EndPrediction::Onward {
                WIDE * miss
            } else {
                OTHER_AIM + NARROW * miss
            };
            StretchPlan {
                form,
                aim,
                bulge,
                cost,
            }
        };
        let onward = plan(EndPrediction::Onward);
        if habits.is_empty() || onward.cost <= OTHER_AIM {
            return onward;
        }
        let negative = u8::from(rise + 4 * bulge < 0);
        let speeds =
            (0..habits.speeds.len() as u8).map(|index| EndPrediction::Speed(2 * index + negative));
        let others = speeds
            .chain([EndPrediction::Rest, EndPrediction::Standing])
            .map(plan);
        others.fold(
            onward,
            |best, plan| if plan.cost < best.cost { plan } else { best },
        )
    }
}

/// The expected bulge of a [`BulgeForm::Bent`] stretch.
#[inline]
pub(super) fn bent_bulge(habits: &Habits, index: u8, length: u32) -> i64 {
    let length = f64::from(length);
    nearest(habit(&habits.bends, index) * length * length / -4.0)
}

/// Rounds halves away from zero, within four times the range of values. It is quicker than
/// `f64::round`, which is a library call on the baseline x86-64.
#[inline]
pub(super) fn nearest(number: f64) -> i64 {
    ((number + 0.5f64.copysign(number)) as i64).clamp(-4 * Knot::MAX_VALUE, 4 * Knot::MAX_VALUE)
}

/// Roughly how the cost of a number grows with its size: its logarithm, exact at powers of two.
#[inline]
pub(super) fn bits(number: i64) -> f32 {
    (number.abs() as f32 + 1.0).to_bits() as f32 / (1 << 23) as f32 - 127.0
}
