//! Curves through the range coder: when they were sampled, and their knots.

use super::{Items, tick_after};
use crate::entropy::{Bit, Coder, Decoder, Encoder, Number, Signed};
use crate::ghost::curve::Knot;
use crate::ghost::timeline::Timeline;
use crate::{Error, Result};

/// How a component moves at a knot, from which the next stretch is predicted.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::ghost) struct Motion {
    /// Steps a tick.
    slope: f64,
}

impl Motion {
    /// The motion at the end of the stretch `from`..`to`. A jump leaves it as it was.
    #[inline]
    pub fn after(self, from: &Knot, to: &Knot) -> Self {
        if to.bulge == Knot::JUMP {
            return self;
        }
        let rise = to.value - from.value - 4 * i64::from(to.bulge);
        Self {
            slope: rise as f64 / f64::from(to.tick - from.tick),
        }
    }

    /// The expected rise over `length` ticks.
    #[inline]
    pub fn rise(self, length: u32) -> i64 {
        nearest(self.slope * f64::from(length))
    }

    /// The bulge with which a stretch starts at this motion's slope.
    #[inline]
    pub fn bulge(self, length: u32, rise: i64) -> i64 {
        nearest((self.slope * f64::from(length) - rise as f64) / 4.0)
    }
}

#[inline]
fn nearest(number: f64) -> i64 {
    ((number + 0.5f64.copysign(number)) as i64).clamp(-4 * Knot::MAX_VALUE, 4 * Knot::MAX_VALUE)
}

#[derive(Debug, Default)]
pub(super) struct TimelineModel {
    is_new: Bit,
    start: Number,
    gap: Number,
    count: Number,
}

impl TimelineModel {
    /// Whether a curve's timeline differs from that of the curve before.
    pub fn is_new(&mut self, coder: &mut impl Coder, is_new: bool) -> bool {
        coder.bit(&mut self.is_new, is_new)
    }

    pub fn write(&mut self, coder: &mut Encoder, timeline: &Timeline) {
        self.start.code(coder, timeline.first_tick.into());
        let mut sample = 0;
        for run in &timeline.runs {
            self.gap.code(coder, run.gap.into());
            self.count.code(coder, (run.end_sample - sample - 1).into());
            sample = run.end_sample;
        }
        self.gap.code(coder, 0);
    }

    pub fn read(&mut self, coder: &mut Decoder, end: u32, items: &mut Items) -> Result<Timeline> {
        let mut timeline = Timeline::starting_at(tick_after(0, self.start.code(coder, 0), end)?);
        loop {
            let gap = self.gap.code(coder, 0);
            if gap == 0 {
                timeline.runs.shrink_to_fit();
                return Ok(timeline);
            }
            items.take(coder)?;
            let count = self.count.code(coder, 0).saturating_add(1);
            tick_after(timeline.last_tick(), gap.saturating_mul(count), end)?;
            timeline.extend(gap as u32, count as u32);
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct KnotModel {
    first: Signed,
    samples: Number,
    still: Bit,
    jump: Bit,
    straight: Bit,
    rise: Signed,
    bulge: Signed,
}

impl KnotModel {
    pub fn write(&mut self, coder: &mut Encoder, timeline: &Timeline, knots: &[Knot]) {
        *self = Self::default();
        self.first.code(coder, knots[0].value);
        let (mut motion, mut sample) = (Motion::default(), 0);
        for pair in knots.windows(2) {
            let next = timeline.sample_at(pair[1].tick);
            self.samples.code(coder, (next - sample - 1).into());
            self.shape(coder, motion, &pair[0], next - sample, pair[1]);
            (motion, sample) = (motion.after(&pair[0], &pair[1]), next);
        }
    }

    pub fn read(
        &mut self,
        coder: &mut Decoder,
        timeline: &Timeline,
        items: &mut Items,
    ) -> Result<Box<[Knot]>> {
        *self = Self::default();
        let out_of_range = || Error::malformed("a curve's value is out of range");
        items.take(coder)?;
        let value = in_range(self.first.code(coder, 0)).ok_or_else(out_of_range)?;
        let mut from = Knot {
            value,
            tick: timeline.first_tick,
            bulge: 0,
        };
        let mut knots = vec![from];
        let (mut motion, mut sample) = (Motion::default(), 0);
        while sample < timeline.last_sample() {
            items.take(coder)?;
            let samples = self.samples.code(coder, 0).saturating_add(1);
            let next = tick_after(sample, samples, timeline.last_sample())?;
            let blank = Knot {
                tick: timeline.tick_of(next),
                ..from
            };
            let to = self
                .shape(coder, motion, &from, next - sample, blank)
                .ok_or_else(out_of_range)?;
            knots.push(to);
            (motion, sample, from) = (motion.after(&from, &to), next, to);
        }
        Ok(knots.into_boxed_slice())
    }

    fn shape(
        &mut self,
        coder: &mut impl Coder,
        motion: Motion,
        from: &Knot,
        samples: u32,
        to: Knot,
    ) -> Option<Knot> {
        let length = to.tick - from.tick;
        if coder.bit(&mut self.still, to.value == from.value && to.bulge == 0) {
            return Some(Knot {
                tick: to.tick,
                bulge: 0,
                ..*from
            });
        }
        let jump = samples == 1 && coder.bit(&mut self.jump, to.bulge == Knot::JUMP);
        let expected = from.value + motion.rise(length);
        let value = in_range(expected.checked_add(self.rise.code(coder, to.value - expected))?)?;
        let bulge = if jump {
            Knot::JUMP
        } else if samples == 1 || coder.bit(&mut self.straight, to.bulge == 0) {
            0
        } else {
            let expected = motion.bulge(length, value - from.value);
            let bulge =
                expected.checked_add(self.bulge.code(coder, i64::from(to.bulge) - expected))?;
            i32::try_from(bulge)
                .ok()
                .filter(|&bulge| bulge != Knot::JUMP)?
        };
        Some(Knot {
            value,
            tick: to.tick,
            bulge,
        })
    }
}

fn in_range(value: i64) -> Option<i64> {
    (-Knot::MAX_VALUE..=Knot::MAX_VALUE)
        .contains(&value)
        .then_some(value)
}
