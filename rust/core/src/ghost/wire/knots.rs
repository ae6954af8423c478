//! One component of a curve through the range coder.
//!
//! Each stretch is coded as its form, what its end is expected from, its number of samples, and how
//! far its rise and its bulge are from the expected ones. One method does that for both directions:
//! a decoder ignores the values that it is given.

use super::contexts::{Context, ContextModels};
use super::{ItemsLeft, NumberKind};
use crate::entropy::{Coder, Decoder, Encoder, bit_length};
use crate::ghost::curve::Component;
use crate::ghost::knot::Knot;
use crate::ghost::predict::{
    BulgeForm, EndPrediction, Habits, KnotMotion, StretchPlan, bent_bulge,
};
use crate::ghost::timeline::Timeline;
use crate::{Error, Result};

/// Codes the first value, the habits, and then each stretch.
pub(super) fn write(
    models: &mut ContextModels,
    coder: &mut Encoder,
    timeline: &Timeline,
    component: &Component,
) {
    let Component { habits, knots } = component;
    models.forget_local();
    models.signed(coder, NumberKind::FirstValue.alone(), knots[0].value);
    for magnitudes in [&habits.bends, &habits.speeds] {
        models.number(
            coder,
            NumberKind::HabitCount.alone(),
            magnitudes.len() as u64,
        );
        for &magnitude in magnitudes {
            models.number(coder, NumberKind::Habit.alone(), magnitude.into());
        }
    }
    let mut walk = KnotCoder::new(models, timeline, habits, knots[0]);
    for to in &knots[1..] {
        let (length, rise) = (to.tick - walk.tick, to.value - walk.motion.value);
        let plan = match i64::from(to.bulge) {
            _ if to.bulge == Knot::JUMP => {
                walk.motion.aimed(habits, BulgeForm::Jump, length, rise, 0)
            }
            bulge => walk.motion.plan(habits, length, rise, (bulge, bulge)),
        };
        walk.stretch(coder, plan, timeline.sample_at(to.tick) - walk.sample, rise);
    }
}

/// Reads what [`write()`] coded. Each knot is taken from `items`.
pub(super) fn read(
    models: &mut ContextModels,
    coder: &mut Decoder,
    timeline: &Timeline,
    items: &mut ItemsLeft,
) -> Result<Component> {
    let impossible = || Error::malformed("a curve has an impossible value, shape or length");
    models.forget_local();
    items.take(coder)?;
    let value =
        in_range(models.signed(coder, NumberKind::FirstValue.alone(), 0)).ok_or_else(impossible)?;
    let mut magnitudes = || -> Option<Vec<u32>> {
        let count = models.number(coder, NumberKind::HabitCount.alone(), 0);
        (count <= Habits::MAX as u64).then_some(())?;
        (0..count)
            .map(|_| {
                models
                    .number(coder, NumberKind::Habit.alone(), 0)
                    .try_into()
                    .ok()
            })
            .collect()
    };
    let (bends, speeds) = magnitudes().zip(magnitudes()).ok_or_else(impossible)?;
    let habits = Habits { bends, speeds };

    let mut knots = vec![Knot {
        value,
        tick: timeline.first_tick,
        bulge: 0,
    }];
    let mut walk = KnotCoder::new(models, timeline, &habits, knots[0]);
    let unknown = StretchPlan {
        form: BulgeForm::Still,
        aim: EndPrediction::Onward,
        bulge: 0,
        cost: 0.0,
    };
    while walk.sample < timeline.last_sample() {
        items.take(coder)?;
        knots.push(walk.stretch(coder, unknown, 1, 0).ok_or_else(impossible)?);
    }
    knots.shrink_to_fit();
    Ok(Component { habits, knots })
}

/// The state between two stretches.
struct KnotCoder<'a> {
    models: &'a mut ContextModels,
    timeline: &'a Timeline,
    habits: &'a Habits,
    /// How the component moves at the last knot.
    motion: KnotMotion,
    /// That knot's.
    tick: u32,
    /// Its number in the timeline.
    sample: u32,
    /// Of the stretch before: its form's number, and the bit lengths of its sample count and of
    /// how far its rise was from the expected one.
    form: u32,
    span: u32,
    miss: u32,
    /// Whether the latest rise fell short. A smooth curve tends to miss the same way again.
    falling: bool,
}

impl<'a> KnotCoder<'a> {
    /// At the first knot, from which the component is taken to start at rest.
    fn new(
        models: &'a mut ContextModels,
        timeline: &'a Timeline,
        habits: &'a Habits,
        first: Knot,
    ) -> Self {
        let motion = KnotMotion::at_rest(first.value);
        Self {
            models,
            timeline,
            habits,
            motion,
            tick: first.tick,
            sample: 0,
            form: 0,
            span: 0,
            miss: 0,
            falling: false,
        }
    }

    /// Codes one stretch and returns its knot, or `None` if the decoded one is impossible.
    fn stretch(
        &mut self,
        coder: &mut impl Coder,
        plan: StretchPlan,
        samples: u32,
        rise: i64,
    ) -> Option<Knot> {
        let Self { habits, motion, .. } = *self;
        let context = |field: NumberKind, broad, narrow| Context {
            field: field as u32,
            broad,
            narrow,
        };
        let heading = u32::from(motion.slope > 0.0) + 2 * u32::from(motion.slope < 0.0);

        let at = context(
            NumberKind::BulgeForm,
            self.form,
            heading + 3 * u32::from(self.span > 1),
        );
        let form_number = self.models.number(coder, at, form_number(plan.form));
        let (form, form_number) = (numbered_form(form_number, habits)?, form_number as u32);

        // With no habits, or no choice to make, nothing is coded for it.
        let has_aim = !habits.is_empty() && !matches!(form, BulgeForm::Still | BulgeForm::Smooth);
        let at = context(
            NumberKind::EndPrediction,
            form_number,
            heading + 3 * self.form,
        );
        let aim_number = if has_aim {
            self.models.number(coder, at, aim_number(plan.aim))
        } else {
            0
        };
        let (aim, aim_number) = (numbered_aim(aim_number, habits)?, aim_number as u32);

        let narrow = if habits.is_empty() {
            self.span
        } else {
            aim_number + 16 * self.form
        };
        let at = context(NumberKind::Samples, form_number, narrow);
        let more = if form == BulgeForm::Jump {
            0
        } else {
            self.models.number(coder, at, u64::from(samples) - 1)
        };
        (more < u64::from(self.timeline.last_sample() - self.sample)).then_some(())?;
        let sample = self.sample + 1 + more as u32;
        let tick = self.timeline.tick_of(sample);
        let (length, span) = (tick - self.tick, bit_length(more + 1));

        let mut bulge = 0;
        if let BulgeForm::Bent(index) = form {
            let expected = bent_bulge(habits, index, length);
            bulge = self.near(
                coder,
                context(NumberKind::BentBulge, 0, span),
                expected,
                plan.bulge,
                false,
            )?;
        }
        let rise = if form == BulgeForm::Still {
            0
        } else {
            let expected = motion.rise(habits, aim, length, bulge);
            let at = match aim {
                EndPrediction::Onward => context(
                    NumberKind::Rise,
                    if habits.is_empty() {
                        self.miss
                    } else {
                        form_number.min(4)
                    },
                    span,
                ),
                _ => context(NumberKind::AimedRise, aim_number.min(3), form_number.min(4)),
            };
            let rise = self.near(coder, at, expected, rise, self.falling)?;
            self.miss = bit_length((rise - expected).unsigned_abs());
            self.falling = habits.is_empty() && rise < expected;
            rise
        };
        if form == BulgeForm::Smooth {
            let expected = motion.smooth_bulge(length, rise);
            bulge = self.near(
                coder,
                context(NumberKind::SmoothBulge, self.miss, span),
                expected,
                plan.bulge,
                self.falling,
            )?;
        }
        let bulge = match form {
            BulgeForm::Jump => Knot::JUMP,
            _ => i32::try_from(bulge)
                .ok()
                .filter(|&bulge| bulge != Knot::JUMP)?,
        };
        let knot = Knot {
            value: in_range(motion.value + rise)?,
            tick,
            bulge,
        };
        self.motion = motion.after(length, &knot);
        (self.tick, self.sample, self.form, self.span) = (tick, sample, form_number, span);
        Some(knot)
    }

    /// Codes `value` as its distance from `expected`, downwards if `flip`.
    fn near(
        &mut self,
        coder: &mut impl Coder,
        at: Context,
        expected: i64,
        value: i64,
        flip: bool,
    ) -> Option<i64> {
        let sign = if flip { -1 } else { 1 };
        let miss = self.models.signed(coder, at, sign * (value - expected));
        (miss.unsigned_abs() < 1 << 48).then(|| expected + sign * miss)
    }
}

/// A form as a file has it.
fn form_number(form: BulgeForm) -> u64 {
    match form {
        BulgeForm::Still => 0,
        BulgeForm::Line => 1,
        BulgeForm::Smooth => 2,
        BulgeForm::Jump => 3,
        BulgeForm::Bent(index) => 4 + u64::from(index),
    }
}

/// Undoes [`form_number`], unless the number names a habit that the component lacks.
fn numbered_form(number: u64, habits: &Habits) -> Option<BulgeForm> {
    let bent = (0..2 * habits.bends.len() as u8).map(BulgeForm::Bent);
    let mut all = [
        BulgeForm::Still,
        BulgeForm::Line,
        BulgeForm::Smooth,
        BulgeForm::Jump,
    ]
    .into_iter()
    .chain(bent);
    all.nth(number.try_into().ok()?)
}

/// A prediction as a file has it.
fn aim_number(aim: EndPrediction) -> u64 {
    match aim {
        EndPrediction::Onward => 0,
        EndPrediction::Rest => 1,
        EndPrediction::Standing => 2,
        EndPrediction::Speed(index) => 3 + u64::from(index),
    }
}

/// Undoes [`aim_number`] in the same way.
fn numbered_aim(number: u64, habits: &Habits) -> Option<EndPrediction> {
    let speeds = (0..2 * habits.speeds.len() as u8).map(EndPrediction::Speed);
    [
        EndPrediction::Onward,
        EndPrediction::Rest,
        EndPrediction::Standing,
    ]
    .into_iter()
    .chain(speeds)
    .nth(number.try_into().ok()?)
}

/// A value that a knot may have.
fn in_range(value: i64) -> Option<i64> {
    (-Knot::MAX_VALUE..=Knot::MAX_VALUE)
        .contains(&value)
        .then_some(value)
}
