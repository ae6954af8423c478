//! Brings one curve's samples, taken at any game times, onto the ghost's grid of ticks.
//!
//! With a time scale of 1 each sample is a tick. Otherwise the ticks between two samples get values
//! on the line between them, unless that step was a jump, which they must not slide along.

use std::f64::consts::TAU;

use glam::DVec4;

use super::jump::JumpDetector;
use crate::Result;
use crate::ghost::{Approach, CurveId, CurveKind, GhostBuilder};

/// A value at a time in ticks, with its fraction.
#[derive(Debug, Clone, Copy)]
pub(super) struct TimedValue {
    pub at: f64,
    /// Padded with zeros.
    pub value: DVec4,
}

/// Keeps the newest sample back, as only the one after it tells whether it was a jump.
#[derive(Debug, Clone)]
pub(super) struct Resampler {
    /// Its curve in the builder.
    id: CurveId,
    kind: CurveKind,
    /// Only every so many ticks are stored, and both sides of a cut.
    stride: u32,
    /// Judges each step by those before and after it.
    detector: JumpDetector,
    /// The latest sample that has been judged, and brought onto the grid.
    settled: TimedValue,
    /// The sample after that, with whether it was marked as a cut.
    waiting: Option<(TimedValue, Approach)>,
    /// The last tick that has a value, which is not in the builder yet if `unstored` holds it.
    tick: u32,
    /// The value of `tick`, if the stride has skipped it. It is stored after all if a cut or the
    /// end comes.
    unstored: Option<DVec4>,
    /// Whether the next tick that is reached is a cut.
    cut_due: bool,
}

impl Resampler {
    /// Goes on from `from`. The builder already has the curve up to `tick`.
    pub(super) fn new(
        id: CurveId,
        kind: CurveKind,
        stride: u32,
        shortest_jump: f64,
        from: TimedValue,
        tick: u32,
    ) -> Self {
        let detector = JumpDetector::new(shortest_jump);
        let mut resampler = Self {
            id,
            kind,
            stride,
            detector,
            settled: from,
            waiting: None,
            tick,
            unstored: None,
            cut_due: false,
        };
        if from.at as u32 > tick {
            resampler.tick = from.at as u32;
            resampler.unstored = Some(from.value);
        }
        resampler
    }

    /// Adds a sample. `of_last` can make a cut of the sample before it, after the event. Returns whether
    /// that one was found to be a jump by its own motion.
    pub(super) fn push(
        &mut self,
        builder: &mut GhostBuilder,
        mut point: TimedValue,
        approach: Approach,
        of_last: Approach,
    ) -> Result<bool> {
        let last = self.waiting.map_or(self.settled, |(last, _)| last);
        // A sample that was taken in a frame may lie ahead of a short tick that follows it.
        if point.at <= last.at {
            return Ok(false);
        }
        // An angle and a quaternion have several forms, of which that nearest to the last is taken.
        match self.kind {
            CurveKind::Angle => {
                point.value.x += ((last.value.x - point.value.x) / TAU).round() * TAU
            }
            CurveKind::Rotation if point.value.dot(last.value) < 0.0 => point.value = -point.value,
            _ => {}
        }
        let speed = if approach.is_cut() {
            DVec4::ZERO
        } else {
            (point.value - last.value) / (point.at - last.at)
        };
        let jumped = self.settle(builder, speed, of_last);
        self.waiting = Some((point, approach));
        jumped
    }

    /// Stores what is left, up to the ghost's last tick. Returns as [`Self::push`] does.
    pub(super) fn finish(
        &mut self,
        builder: &mut GhostBuilder,
        last_tick: u32,
        of_last: Approach,
    ) -> Result<bool> {
        let jumped = self.settle(builder, DVec4::ZERO, of_last)?;
        if last_tick > self.tick {
            self.reach(builder, last_tick, self.settled.value)?;
        }
        self.store(builder)?;
        Ok(jumped)
    }

    /// Brings the waiting sample onto the grid, as a cut if it is found to be one, was marked, or is
    /// `forced`. Returns whether it was found to be one.
    fn settle(
        &mut self,
        builder: &mut GhostBuilder,
        speed_after: DVec4,
        forced: Approach,
    ) -> Result<bool> {
        let Some((to, marked)) = self.waiting.take() else {
            return Ok(false);
        };
        let from = std::mem::replace(&mut self.settled, to);
        let step = to.value - from.value;
        let found = self.detector.is_jump(step, to.at - from.at, speed_after);
        let cut = (found || marked.is_cut() || forced.is_cut()) && step != DVec4::ZERO;
        if cut {
            self.store(builder)?;
        }
        for tick in self.tick + 1..=to.at as u32 {
            if f64::from(tick) == to.at {
                self.cut_due |= cut;
                return self.reach(builder, tick, to.value).map(|()| found);
            }
            let share = if cut {
                0.0
            } else {
                (f64::from(tick) - from.at) / (to.at - from.at)
            };
            self.reach(builder, tick, from.value + step * share)?;
        }
        self.cut_due |= cut;
        Ok(found)
    }

    /// Gives `tick` its value, which is stored if the stride or a cut asks for it.
    fn reach(&mut self, builder: &mut GhostBuilder, tick: u32, value: DVec4) -> Result<()> {
        if self.cut_due {
            self.store(builder)?;
        }
        (self.tick, self.unstored) = (tick, Some(value));
        if self.cut_due || tick.is_multiple_of(self.stride) {
            let approach = Approach::cut_if(std::mem::take(&mut self.cut_due));
            self.unstored = None;
            store(builder, self.id, self.kind, tick, value, approach)?;
        }
        Ok(())
    }

    /// Stores the value that the stride skipped, if any.
    pub(super) fn store(&mut self, builder: &mut GhostBuilder) -> Result<()> {
        self.unstored.take().map_or(Ok(()), |value| {
            store(
                builder,
                self.id,
                self.kind,
                self.tick,
                value,
                Approach::Smooth,
            )
        })
    }
}

/// Pushes one sample to the builder. A rotation is normalised, as blending has shortened it.
pub(super) fn store(
    builder: &mut GhostBuilder,
    id: CurveId,
    kind: CurveKind,
    tick: u32,
    value: DVec4,
    approach: Approach,
) -> Result<()> {
    let value = if kind == CurveKind::Rotation {
        value.normalize_or(DVec4::W)
    } else {
        value
    };
    builder.push_curve(id, tick, &value.to_array()[..kind.width()], approach)
}
