//! Fitting a curve to samples. The format does not depend on anything here.
//!
//! Samples are fitted a block at a time, one component after another. Each component gets a share
//! of the tolerance, and what it leaves unused at a sample goes to the next.
//!
//! For each component, `habits` finds the speeds and bends that recur, and `search` chooses the knots,
//! asking `region` which parabolas pass near enough to the samples between two of them.

mod habits;
mod region;
mod search;

use std::sync::Arc;

use glam::DQuat;

use self::habits::HabitCounter;
pub(super) use self::search::FitEffort;
use self::search::{Band, KnotSearch};
use super::curve::{Approach, Component, Curve, CurveKind, Lattice};
use super::euler;
use super::knot::{Knot, between};
use super::tail::holding_at;
use super::timeline::{SampleRun, Timeline};

/// Samples in a block. A larger one wastes fewer knots on its ends, but stalls its tick for longer.
pub(super) const BLOCK: usize = 512;

/// The lattice's step as a part of the widest that meets the tolerance. A finer one makes numbers
/// longer but leaves the search more room.
const STEP: f64 = 0.95;

/// How much more than an even share of the squared error a component may take. Errors rarely peak
/// together.
const SHARE: f64 = 1.8;

/// Why a curve or a sample was refused.
#[derive(Debug, thiserror::Error)]
pub(super) enum SampleError {
    #[error("a tolerance of {0} is not from 0.000001 to 1000000")]
    Tolerance(f64),
    #[error("a sample needs {needed} numbers, not {found}")]
    Width { needed: usize, found: usize },
    #[error("{0} is not a finite number")]
    NotFinite(f64),
    #[error("tick {0} is out of order")]
    OutOfOrder(u32),
    #[error("a quaternion of length 0 is no rotation")]
    ZeroQuaternion,
    #[error("{number:e} is too large to keep within {tolerance}")]
    TooLarge { number: f64, tolerance: f64 },
}

/// One that waits to be fitted.
#[derive(Debug, Clone, Copy)]
struct CurveSample {
    tick: u32,
    approach: Approach,
    /// In lattice steps.
    value: [f64; 4],
}

/// Turns the samples of one channel into a [`Curve`].
#[derive(Debug)]
pub(super) struct CurveEncoder {
    kind: CurveKind,
    /// In the curve's own units.
    tolerance: f64,
    /// The values that knots can have.
    lattice: Lattice,
    /// One lattice step in the curve's own units.
    step: f64,
    /// The ticks of all samples. `None` before the first.
    timeline: Option<Timeline>,
    /// The last sample that was fitted, then those that wait.
    block: Vec<CurveSample>,
    /// The size of this block, and of those after it.
    block_size: usize,
    later_block_size: usize,
    /// The knots so far, for each number of a sample.
    components: Vec<Component>,
    /// One for each component.
    habit_counters: Vec<HabitCounter>,
    /// The latest sample, for a rotation.
    latest: DQuat,
}

impl CurveEncoder {
    /// `index` staggers the blocks, so that a ghost's curves are not all fitted on one tick.
    pub fn new(
        kind: CurveKind,
        tolerance: f64,
        index: usize,
        block: usize,
    ) -> Result<Self, SampleError> {
        if !(1e-6..=1e6).contains(&tolerance) {
            return Err(SampleError::Tolerance(tolerance));
        }
        // Rounding every component to the lattice must stay within the tolerance.
        let widest = 2.0 * usable(kind, tolerance) / (kind.components() as f64).sqrt();
        let lattice = Lattice::at_most(widest * STEP / kind.unit());
        Ok(Self {
            kind,
            tolerance,
            lattice,
            step: lattice.units(1.0) * kind.unit(),
            timeline: None,
            block: Vec::new(),
            block_size: block - index * 37 % (block / 2),
            later_block_size: block,
            components: vec![Component::default(); kind.components()],
            habit_counters: vec![HabitCounter::default(); kind.components()],
            latest: DQuat::IDENTITY,
        })
    }

    /// An upper bound on the memory of the finished curve, which is more than its size in a file.
    #[inline]
    pub fn weight(&self) -> usize {
        let knots = self
            .components
            .iter()
            .map(|component| component.knots.len() + self.block.len());
        let runs = self
            .timeline
            .as_ref()
            .map_or(0, |timeline| timeline.runs.len());
        knots.sum::<usize>() * size_of::<Knot>() + runs * 2 * size_of::<SampleRun>()
    }

    /// Checks a sample and adds it.
    pub fn push(
        &mut self,
        tick: u32,
        sample: &[f64],
        approach: Approach,
    ) -> Result<(), SampleError> {
        let width = self.kind.width();
        if sample.len() != width {
            return Err(SampleError::Width {
                needed: width,
                found: sample.len(),
            });
        }
        if let Some(number) = sample.iter().find(|number| !number.is_finite()) {
            return Err(SampleError::NotFinite(*number));
        }
        let last_tick = self.block.last().map(|last| last.tick);
        if last_tick.is_some_and(|last| tick <= last) {
            return Err(SampleError::OutOfOrder(tick));
        }
        let mut value = [0.0; 4];
        value[..width].copy_from_slice(sample);
        if self.kind == CurveKind::Rotation {
            let length = glam::DVec4::from_array(value).try_normalize();
            let rotation = DQuat::from_vec4(length.ok_or(SampleError::ZeroQuaternion)?);
            if !approach.is_cut()
                && let Some(last_tick) = last_tick
            {
                self.bridge_turn(last_tick, tick, rotation)?;
            }
            self.latest = rotation;
            value = rotation.to_array();
        }
        self.add(tick, value, approach)
    }

    /// A copy that is right from `tick` on, and holds little of what came before.
    pub fn since(&self, tick: u32) -> Self {
        let components = self
            .components
            .iter()
            .map(|Component { habits, knots }| Component {
                habits: habits.clone(),
                knots: knots[holding_at(knots, tick, |knot| knot.tick)..].to_vec(),
            });
        // The copy gets more samples, and would at once move a block that had no room for them.
        let mut block = Vec::with_capacity(self.block.len() + 4);
        block.extend_from_slice(&self.block);
        Self {
            timeline: self.timeline.as_ref().map(|timeline| timeline.since(tick)),
            block,
            components: components.collect(),
            habit_counters: self.habit_counters.clone(),
            ..*self
        }
    }

    /// Leaves all further samples to [`finish`](Self::finish), however many wait.
    pub fn stop_fitting(&mut self) {
        self.block_size = usize::MAX;
    }

    /// Forgets every sample.
    pub fn clear(&mut self) {
        self.timeline = None;
        self.block = Vec::new();
        self.components.fill(Component::default());
    }

    /// Fits what is left. `None` if there was no sample.
    pub fn finish(mut self, effort: FitEffort) -> Option<Curve> {
        self.timeline.as_ref()?;
        self.fit(effort);
        let mut timeline = self.timeline?;
        timeline.runs.shrink_to_fit();
        self.components
            .iter_mut()
            .for_each(|component| component.knots.shrink_to_fit());
        Some(Curve {
            kind: self.kind,
            tolerance: self.tolerance as f32,
            lattice: self.lattice,
            timeline: Arc::new(timeline),
            components: self.components,
        })
    }

    /// Yaw, pitch and roll do not take the short way over a wide turn, so one that spans skipped
    /// ticks gets samples of its own along that way.
    fn bridge_turn(&mut self, from: u32, to: u32, rotation: DQuat) -> Result<(), SampleError> {
        const WIDEST: f64 = 0.35;
        if to - from == 1 {
            return Ok(());
        }
        let parts = ((self.latest.angle_between(rotation) / WIDEST).ceil() as u32).min(to - from);
        for part in 1..parts {
            let ticks = (u64::from(to - from) * u64::from(part) / u64::from(parts)) as u32;
            let between = self
                .latest
                .slerp(rotation, f64::from(ticks) / f64::from(to - from));
            self.add(
                from + ticks,
                between.normalize().to_array(),
                Approach::Smooth,
            )?;
        }
        Ok(())
    }

    /// Queues a sample in lattice steps, with angles unwrapped, and fits the block once it is full.
    fn add(
        &mut self,
        tick: u32,
        mut value: [f64; 4],
        approach: Approach,
    ) -> Result<(), SampleError> {
        let near = self
            .block
            .last()
            .map_or([0.0; 4], |last| last.value.map(|x| x * self.step));
        match self.kind {
            CurveKind::Angle => value[0] = euler::unwrap(value[0] % std::f64::consts::TAU, near[0]),
            CurveKind::Rotation => {
                let [yaw, pitch, roll] = euler::from_quaternion(value, [near[0], near[1], near[2]]);
                value = [yaw, pitch, roll, 0.0];
            }
            _ => {}
        }
        let most = (Knot::MAX_VALUE - 8) as f64 * self.step;
        if let Some(number) = value.iter().find(|number| number.abs() > most) {
            let tolerance = self.tolerance;
            return Err(SampleError::TooLarge {
                number: *number,
                tolerance,
            });
        }
        match &mut self.timeline {
            Some(timeline) => timeline.extend(tick - timeline.last_tick(), 1),
            None => self.timeline = Some(Timeline::starting_at(tick)),
        }
        self.block.push(CurveSample {
            tick,
            approach,
            value: value.map(|number| number / self.step),
        });
        if self.block.len() > self.block_size {
            self.fit(FitEffort::Smallest);
            self.block.drain(..self.block.len() - 1);
            self.block_size = self.later_block_size;
        }
        Ok(())
    }

    /// Fits the waiting samples.
    fn fit(&mut self, effort: FitEffort) {
        let count = self.components.len();
        let radius = usable(self.kind, self.tolerance) / self.step;
        // The square of the error that each sample has left, in steps.
        let mut left: Vec<f64> = (self.block.iter())
            .map(|sample| self.after_rounding(sample, radius).powi(2))
            .collect();
        let mut targets: Vec<[f64; 4]> = self.block.iter().map(|sample| sample.value).collect();

        // Quiet components first: they use little of their share.
        let unrest = |component| match effort {
            FitEffort::Smallest => (self.learn_habits(component), component),
            FitEffort::Quickest => (0.0, component),
        };
        let mut order: Vec<(f64, usize)> = (0..count).map(unrest).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut search = KnotSearch::default();
        let mut bands = Vec::with_capacity(self.block.len());
        let mut coupled = self.kind == CurveKind::Rotation;
        for (done, &(_, component)) in order.iter().enumerate() {
            let later = (count - done - 1) as f64;
            bands.clear();
            bands.extend(
                self.block
                    .iter()
                    .zip(&left)
                    .zip(&targets)
                    .map(|((sample, left), at)| {
                        // Each later component needs half a step to reach the lattice.
                        let square = (left * SHARE / (later + 1.0)).min(left - later * 0.25);
                        Band::new(
                            sample.tick,
                            sample.approach,
                            at[component],
                            square.max(0.25).sqrt(),
                        )
                    }),
            );
            let Component { habits, knots } = &mut self.components[component];
            search.extend(knots, habits, &bands, effort);

            let couples = coupled && component != 1;
            coupled &= !couples;
            let mut index = knots.partition_point(|knot| knot.tick <= bands[0].tick) - 1;
            for ((band, left), target) in bands.iter().zip(&mut left).zip(&mut targets) {
                index += usize::from(knots.get(index + 1).is_some_and(|to| to.tick <= band.tick));
                let shown = match knots.get(index + 1) {
                    Some(to) if knots[index].tick < band.tick => {
                        between(&knots[index], to, band.tick.into(), 0.0)
                    }
                    _ => knots[index].value as f64,
                };
                let error = shown - target[component];
                // As the pitch nears a pole, yaw and roll turn about one axis: the second of them
                // can undo that part of the first one's error.
                let overlap = if couples {
                    libm::sin(target[1] * self.step)
                } else {
                    0.0
                };
                if couples {
                    target[2 - component] += overlap * error;
                }
                *left -= error * error * (1.0 - overlap * overlap);
            }
        }
    }

    /// The part of `radius` that is left once the engine has rounded the value to 32 bits.
    fn after_rounding(&self, sample: &CurveSample, radius: f64) -> f64 {
        if self.kind.unit() != 1.0 {
            return radius;
        }
        let length = sample
            .value
            .iter()
            .map(|steps| steps * steps)
            .sum::<f64>()
            .sqrt();
        // Rounding moves a value by half a unit in the last place, and at most doubles its error.
        (radius - length * f64::from(f32::EPSILON) / 2.0).max(radius / 2.0)
    }

    /// Learns one component's habits, and returns how far its speed changes, jolts aside.
    fn learn_habits(&mut self, component: usize) -> f64 {
        let speed = |w: &[CurveSample]| {
            (w[1].value[component] - w[0].value[component]) / f64::from(w[1].tick - w[0].tick)
        };
        let speeds: Vec<f64> = self.block.windows(2).map(speed).collect();
        let every_tick = self.block[speeds.len()].tick - self.block[0].tick == speeds.len() as u32;
        if every_tick {
            self.habit_counters[component].count(&speeds, &mut self.components[component].habits);
        }
        speeds
            .windows(2)
            .map(|pair| (pair[1] - pair[0]).abs().min(1.0))
            .sum()
    }
}

/// The tolerance less a margin for rounding, and for treating small rotations as a flat space.
fn usable(kind: CurveKind, tolerance: f64) -> f64 {
    match kind {
        CurveKind::Rotation => tolerance.min(0.25) * (0.998 - tolerance.min(0.25)),
        _ => tolerance * 0.998,
    }
}
