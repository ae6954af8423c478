//! Numbers that move smoothly: for each component, parabolas between knots on a lattice.
//!
//! The parabolas give the value at whole ticks. Between two ticks the value moves in a straight
//! line, unless the later tick is a cut, where it holds and then jumps.

use std::f64::consts::TAU;
use std::sync::Arc;

use glam::DQuat;

use super::euler;
use super::knot::{Knot, between};
use super::predict::Habits;
use super::timeline::Timeline;
use crate::Value;
use crate::value::FloatShape;

/// How a curve gets from its last sample to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approach {
    /// It passes through the values between them.
    Smooth,
    /// It holds the last value, and jumps on the next sample's tick, as after a teleport.
    Cut,
}

impl Approach {
    /// A cut if the value `has_jumped`.
    pub fn cut_if(has_jumped: bool) -> Self {
        if has_jumped { Self::Cut } else { Self::Smooth }
    }

    /// Whether the curve jumps.
    pub fn is_cut(self) -> bool {
        self == Self::Cut
    }
}

/// What a curve's numbers mean, and so how its error is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CurveKind {
    /// One number.
    Scalar,
    /// Two numbers; the error is a distance.
    Vector2,
    /// Three numbers; the error is a distance.
    Vector3,
    /// Four numbers, such as a colour; the error is a distance.
    Vector4,
    /// Radians. It takes the short way, and samples lie within ±π.
    Angle,
    /// A quaternion `[x, y, z, w]`; the error is the angle between two rotations, in radians.
    Rotation,
}

impl CurveKind {
    /// How many numbers a sample has.
    pub fn width(self) -> usize {
        match self {
            Self::Scalar | Self::Angle => 1,
            Self::Vector2 => 2,
            Self::Vector3 => 3,
            Self::Vector4 | Self::Rotation => 4,
        }
    }

    /// How many components are stored. A rotation's are yaw, pitch and roll in Godot's YXZ order.
    pub fn components(self) -> usize {
        if self == Self::Rotation {
            3
        } else {
            self.width()
        }
    }

    /// The length that the lattice divides: one unit, or a quarter turn.
    pub(super) fn unit(self) -> f64 {
        if matches!(self, Self::Angle | Self::Rotation) {
            TAU / 4.0
        } else {
            1.0
        }
    }
}

/// One of a curve's numbers over time.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Component {
    /// They only make the file smaller.
    pub habits: Habits,
    /// There is one at the timeline's first tick and one at its last.
    pub knots: Vec<Knot>,
}

/// How finely a curve's values are stored: `n` steps to the unit if positive, steps of `-n` units
/// if negative. Whole numbers and right angles are thus on every fine lattice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Lattice(pub i32);

impl Lattice {
    /// The coarsest lattice whose step, in units, is at most `step`.
    pub fn at_most(step: f64) -> Self {
        Self(if step < 1.0 {
            (1.0 / step).ceil() as i32
        } else {
            -(step as i32)
        })
    }

    /// Converts steps to units.
    #[inline]
    pub fn units(self, steps: f64) -> f64 {
        let count = f64::from(self.0);
        if self.0 > 0 {
            steps / count
        } else {
            steps * -count
        }
    }
}

/// Makes sampling one curve at nearby ticks take constant time.
#[derive(Debug, Clone, Copy, Default)]
pub struct CurveCursor([u32; 4]);

/// One component over `start <= tick < end`, in the curve's own units (radians never wrap).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Segment {
    /// The first tick.
    pub start: u32,
    /// The next segment's first tick; `u32::MAX` for the hold after the last knot.
    pub end: u32,
    /// The value at whole tick `start + n` is `value + slope * n + bend * n * n`.
    pub value: f64,
    /// See `value`.
    pub slope: f64,
    /// See `value`.
    pub bend: f64,
}

/// A channel of numbers that is within a tolerance of every sample that it was made from.
#[derive(Debug, Clone, PartialEq)]
pub struct Curve {
    pub(super) kind: CurveKind,
    /// The most that it is off at any of its samples, in its own units.
    pub(super) tolerance: f32,
    /// The values that its knots can have.
    pub(super) lattice: Lattice,
    /// Curves that were sampled together share one.
    pub(super) timeline: Arc<Timeline>,
    /// One for each number of a value, and for a rotation its yaw, pitch and roll.
    pub(super) components: Vec<Component>,
}

impl Curve {
    /// What its numbers mean.
    pub fn kind(&self) -> CurveKind {
        self.kind
    }

    /// The largest error at a recorded sample, as the file states it.
    pub fn tolerance(&self) -> f64 {
        self.tolerance.into()
    }

    /// How many samples it was made from.
    pub fn sample_count(&self) -> u32 {
        self.timeline.last_sample() + 1
    }

    /// How many knots it keeps, over all components.
    pub fn knot_count(&self) -> usize {
        self.components
            .iter()
            .map(|component| component.knots.len())
            .sum()
    }

    /// Whether it has one value throughout.
    pub fn is_constant(&self) -> bool {
        self.components.iter().all(|Component { knots, .. }| {
            let same = |knot: &Knot| knot.value == knots[0].value;
            knots
                .iter()
                .all(|knot| same(knot) && matches!(knot.bulge, 0 | Knot::JUMP))
        })
    }

    /// The ticks that it jumps to with no motion in between, in order.
    pub fn cuts(&self) -> impl Iterator<Item = u32> {
        let jumps = self.components[0]
            .knots
            .iter()
            .skip(1)
            .filter(|knot| knot.bulge == Knot::JUMP);
        jumps.map(|knot| knot.tick)
    }

    /// Whether a cut lies between two ticks, given in either order.
    pub fn has_cut_between(&self, a: f64, b: f64) -> bool {
        let (from, to) = (a.min(b) as u32, a.max(b) as u32);
        let knots = &self.components[0].knots[1..];
        let later = &knots[knots.partition_point(|knot| knot.tick <= from)..];
        later
            .iter()
            .take_while(|knot| knot.tick <= to)
            .any(|knot| knot.bulge == Knot::JUMP)
    }

    /// The value at `tick`, padded with zeros. It holds before the first sample and after the last.
    pub fn sample(&self, tick: f64) -> [f64; 4] {
        self.sample_with(&mut CurveCursor::default(), tick)
    }

    /// As [`sample`](Self::sample), starting the search where `cursor` last ended.
    #[inline]
    pub fn sample_with(&self, cursor: &mut CurveCursor, tick: f64) -> [f64; 4] {
        let tick = tick.max(0.0);
        match self.kind {
            CurveKind::Rotation => self.rotation(cursor, tick),
            CurveKind::Angle => [
                euler::unwrap(self.stored(cursor, tick)[0], 0.0),
                0.0,
                0.0,
                0.0,
            ],
            _ => self.stored(cursor, tick),
        }
    }

    /// The value at `tick` as a float, a vector or a quaternion.
    pub fn value_at(&self, tick: f64) -> Value {
        let sample = self.sample(tick);
        let shape = match self.kind {
            CurveKind::Scalar | CurveKind::Angle => return Value::Float(sample[0]),
            CurveKind::Vector2 => FloatShape::Vector2,
            CurveKind::Vector3 => FloatShape::Vector3,
            CurveKind::Vector4 => FloatShape::Vector4,
            CurveKind::Rotation => FloatShape::Quaternion,
        };
        Value::Floats(
            shape,
            sample[..self.kind.width()]
                .iter()
                .map(|&x| x as f32)
                .collect(),
        )
    }

    /// The polynomial that gives one of the [`components`](CurveKind::components) at `tick`. For a
    /// fraction `f` of a tick, add `bend * f * (1 - f)` to it, which makes the line between ticks.
    #[inline]
    pub fn segment_at(&self, cursor: &mut CurveCursor, component: usize, tick: u32) -> Segment {
        let (from, to) = self.stretch(cursor, component, tick);
        let units = |steps: f64| self.lattice.units(steps) * self.kind.unit();
        let value = units(from.value as f64);
        let hold = |start, end| Segment {
            start,
            end,
            value,
            slope: 0.0,
            bend: 0.0,
        };
        match to {
            _ if tick < from.tick => hold(0, from.tick),
            None => hold(from.tick, u32::MAX),
            Some(to) if to.bulge == Knot::JUMP => hold(from.tick, to.tick),
            Some(to) => {
                let length = f64::from(to.tick - from.tick);
                let bulge = 4.0 * f64::from(to.bulge);
                Segment {
                    slope: units(((to.value - from.value) as f64 + bulge) / length),
                    bend: units(-bulge / (length * length)),
                    ..hold(from.tick, to.tick)
                }
            }
        }
    }

    /// The knot that holds at `tick`, and the one after it.
    #[inline]
    fn stretch(
        &self,
        cursor: &mut CurveCursor,
        component: usize,
        tick: u32,
    ) -> (&Knot, Option<&Knot>) {
        let knots = &self.components[component].knots;
        let index = locate(knots, &mut cursor.0[component], tick, |knot| knot.tick);
        (&knots[index], knots.get(index + 1))
    }

    /// The stored components at `tick`, in the curve's own units. Angles are not wrapped.
    #[inline]
    fn stored(&self, cursor: &mut CurveCursor, tick: f64) -> [f64; 4] {
        let whole = tick as u32;
        let fraction = tick - f64::from(whole);
        let mut out = [0.0; 4];
        for (component, out) in out.iter_mut().enumerate().take(self.components.len()) {
            let steps = match self.stretch(cursor, component, whole) {
                (from, Some(to)) if to.bulge != Knot::JUMP && whole >= from.tick => {
                    between(from, to, tick, fraction)
                }
                (from, _) => from.value as f64,
            };
            *out = self.lattice.units(steps) * self.kind.unit();
        }
        out
    }

    /// The quaternion at `tick`. Between two ticks it blends their rotations, and not their angles.
    fn rotation(&self, cursor: &mut CurveCursor, tick: f64) -> [f64; 4] {
        let mut at = |tick: f64| {
            let [yaw, pitch, roll, _] = self.stored(cursor, tick);
            euler::to_quaternion([yaw, pitch, roll])
        };
        let whole = f64::from(tick as u32);
        let before = at(whole);
        if tick == whole || tick > f64::from(u32::MAX) || self.has_cut_between(whole, whole + 1.0) {
            return before;
        }
        let after = DQuat::from_array(at(whole + 1.0));
        DQuat::from_array(before)
            .lerp(after, tick - whole)
            .to_array()
    }
}

/// The last item whose tick is at most `tick`, or else the first. `items` must not be empty.
#[inline]
pub(super) fn locate<T>(
    items: &[T],
    cursor: &mut u32,
    tick: u32,
    tick_of: impl Fn(&T) -> u32,
) -> usize {
    let begun = |index: usize| items.get(index).is_some_and(|item| tick_of(item) <= tick);
    let last = *cursor as usize;
    if begun(last) && !begun(last + 1) {
        return last;
    }
    let index = if begun(last + 1) && !begun(last + 2) {
        last + 1
    } else {
        items
            .partition_point(|item| tick_of(item) <= tick)
            .saturating_sub(1)
    };
    *cursor = index as u32;
    index
}
