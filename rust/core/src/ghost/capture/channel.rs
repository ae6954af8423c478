//! Finds the cheapest way to keep one property: not at all, as exact changes, or as a curve.
//!
//! Most channels never change, and cost nothing. One that changes now and then is exact. One that
//! keeps changing is a curve from then on, with its earlier changes as cuts, and never goes back.

use glam::DVec4;

use super::resampler::{self, Resampler, TimedValue};
use crate::ghost::tail::holding_at;
use crate::ghost::{Approach, CurveKind, GhostBuilder, StepsId};
use crate::value::FloatShape;
use crate::{Result, Value};

/// Numbers become a curve when this many changes come within [`MOTION_SECONDS`].
const MOTION_CHANGES: usize = 3;
/// See [`MOTION_CHANGES`].
const MOTION_SECONDS: f64 = 0.25;

/// They do so too after this many changes, as the builder accounts for memory and this list does not.
const MOST_KEPT_CHANGES: usize = 1024;

/// Numbers this close are the same. Splitting a transform leaves such noise in a scale.
const NOISE: f64 = 5e-5;

/// How closely a channel is kept once it moves.
#[derive(Debug, Clone, Copy)]
pub(super) struct Precision {
    /// The most that a curve may be off, in the channel's own units.
    pub tolerance: f64,
    /// No shorter step is taken for a teleport.
    pub shortest_jump: f64,
    /// Whether a single number is an angle, which comes round.
    pub is_angle: bool,
    /// Whether a change of sign is a flip, as in a scale.
    pub mirrors: bool,
    /// The root's pose is a curve even if it changes once.
    pub is_always_curve: bool,
    /// Whether the first change is taken for the start of a motion, as with a bullet just fired.
    pub moves_at_once: bool,
}

/// When a sample is taken. Times are in ticks.
#[derive(Debug, Clone, Copy)]
pub(super) struct SampleTime {
    /// Since the start, with the fraction that a changed time scale leaves.
    pub at: f64,
    /// When the sample before it was taken.
    pub before: f64,
    /// Ticks a second.
    pub rate: u32,
    /// A curve stores every so many ticks.
    pub stride: u32,
    /// This sample, or the one before, follows a teleport.
    pub cut: bool,
    /// Whether the root was found to have jumped at the sample before, which takes its parts along.
    pub last_was_cut: bool,
}

/// When the game had a value that is handed over at the end of a tick.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Timing {
    /// Now, and it moved there since the last sample.
    Now,
    /// Now, and it jumped there.
    Jump,
    /// In the last frame, which was this part of a tick after the tick before. It is stored one tick
    /// later than that, so that the next sample is never needed to know this tick's value.
    InFrame(f64),
    /// It moves in frames and there has been none, so this tick says nothing of it.
    NoFrame,
}

/// How a channel is being stored. It leaves the first for one of the others, for good.
#[derive(Debug, Clone)]
enum ChannelStorage {
    /// Not in the builder yet: each change with its tick.
    Kept(Vec<(u32, Value)>),
    /// Exact values in the builder.
    Steps(StepsId),
    /// With its kind, and the value that it has now.
    Curve(Box<Resampler>, CurveKind, DVec4),
}

/// One channel while it is recorded. It keeps its changes until it is clear whether they are steps or a
/// curve.
#[derive(Debug)]
pub(super) struct ChannelCapture {
    name: String,
    precision: Precision,
    /// The value at which it need not be stored. With `None` it always is.
    rest: Option<Value>,
    store: ChannelStorage,
    /// The value for the next sample, if it changed.
    pub next: Option<(Value, Timing)>,
}

impl ChannelCapture {
    /// A channel that has been at `first` since time 0.
    pub(super) fn new(
        name: String,
        precision: Precision,
        rest: Option<Value>,
        first: Value,
    ) -> Self {
        Self {
            name,
            precision,
            rest,
            store: ChannelStorage::Kept(vec![(0, first)]),
            next: None,
        }
    }

    /// Drops what it has stored, and returns its name. From then on it stores nothing.
    pub(super) fn remove(&mut self, builder: &mut GhostBuilder) -> String {
        builder.remove(&self.name);
        let precision = Precision {
            is_always_curve: false,
            ..self.precision
        };
        let nothing = Self::new(String::new(), precision, Some(Value::Nil), Value::Nil);
        std::mem::replace(self, nothing).name
    }

    /// Whether it needs a sample on every tick, changed or not.
    pub(super) fn is_curve(&self) -> bool {
        matches!(self.store, ChannelStorage::Curve(..))
    }

    /// A copy that is right from `tick` on.
    pub(super) fn since(&self, tick: u32) -> Self {
        let store = match &self.store {
            ChannelStorage::Kept(changes) => ChannelStorage::Kept(
                changes[holding_at(changes, tick, |change| change.0)..].to_vec(),
            ),
            other => other.clone(),
        };
        Self {
            name: self.name.clone(),
            precision: self.precision,
            rest: self.rest.clone(),
            store,
            next: self.next.clone(),
        }
    }

    /// Takes the sample. Returns whether the one before was found to be a jump.
    pub(super) fn sample(&mut self, builder: &mut GhostBuilder, time: SampleTime) -> Result<bool> {
        let tick = time.at.ceil() as u32;
        let mut cut = time.cut;
        let timing = self.next.as_ref().map_or(Timing::Now, |next| next.1);
        let next = self.next.take().filter(|(value, _)| match &self.store {
            ChannelStorage::Kept(changes) => changes
                .last()
                .is_none_or(|(_, last)| !self.is_same(last, value)),
            _ => true,
        });
        if let Some((value, _)) = next {
            cut |= timing == Timing::Jump;
            if let ChannelStorage::Kept(changes) = &self.store {
                match self.numbers(&value) {
                    None => self.start_steps(builder)?,
                    Some((kind, _)) if self.is_moving(changes, &value, tick, time.rate) => {
                        self.start_curve(builder, kind, time)?;
                    }
                    Some(_) => {}
                }
            }
            let numbers = self.numbers(&value);
            match &mut self.store {
                ChannelStorage::Kept(changes) => {
                    // In slow motion several samples fall on one tick, and the last counts.
                    changes.pop_if(|change| change.0 == tick);
                    if changes.last().is_none_or(|(_, last)| *last != value) {
                        changes.push((tick, value));
                    }
                }
                ChannelStorage::Steps(id) => builder.push_step(*id, tick, &value)?,
                ChannelStorage::Curve(_, kind, current) => {
                    // A curve cannot hold another type or NaN, and keeps its last value instead.
                    if let Some((_, numbers)) = numbers.filter(|(found, _)| found == kind) {
                        cut |= self.precision.mirrors && is_flip(*current, numbers);
                        *current = numbers;
                    }
                }
            }
        }
        let at = match timing {
            Timing::NoFrame if !cut => return Ok(false),
            // No tick after this one may be stored yet: the recording could end here.
            Timing::InFrame(part) if !cut => {
                (time.at + part).min(time.at.floor() + 0.999).max(time.at)
            }
            _ => time.at,
        };
        match &mut self.store {
            ChannelStorage::Curve(resampler, _, value) => resampler.push(
                builder,
                TimedValue { at, value: *value },
                Approach::cut_if(cut),
                Approach::cut_if(time.last_was_cut),
            ),
            _ => Ok(false),
        }
    }

    /// Puts what is left into the builder, unless the channel never left its rest value.
    pub(super) fn finish(&mut self, builder: &mut GhostBuilder, time: SampleTime) -> Result<bool> {
        if let ChannelStorage::Curve(resampler, ..) = &mut self.store {
            return resampler.finish(
                builder,
                time.at.ceil() as u32,
                Approach::cut_if(time.last_was_cut),
            );
        }
        match &self.store {
            ChannelStorage::Steps(_) | ChannelStorage::Curve(..) => {}
            ChannelStorage::Kept(changes)
                if changes.len() == 1
                    && self
                        .rest
                        .as_ref()
                        .is_some_and(|rest| self.is_same(rest, &changes[0].1)) => {}
            ChannelStorage::Kept(_) if self.precision.is_always_curve => {
                self.start_curve_now(builder, time)?
            }
            ChannelStorage::Kept(_) => self.start_steps(builder)?,
        }
        Ok(false)
    }

    /// Makes the channel a curve without waiting for it to move.
    pub(super) fn start_curve_now(
        &mut self,
        builder: &mut GhostBuilder,
        time: SampleTime,
    ) -> Result<()> {
        let ChannelStorage::Kept(changes) = &self.store else {
            return Ok(());
        };
        match self.numbers(&changes[0].1) {
            Some((kind, _)) => self.start_curve(
                builder,
                kind,
                SampleTime {
                    before: 0.0,
                    ..time
                },
            ),
            None => Err(crate::Error::Invalid(format!(
                "the {} is not a finite number",
                self.name
            ))),
        }
    }

    /// Makes the channel one of steps without waiting for it to change.
    pub(super) fn start_steps_now(&mut self, builder: &mut GhostBuilder) -> Result<()> {
        match self.store {
            ChannelStorage::Kept(_) => self.start_steps(builder),
            _ => Ok(()),
        }
    }

    /// Whether two values are equal, or numbers that differ by no more than noise.
    fn is_same(&self, a: &Value, b: &Value) -> bool {
        let noise = NOISE.min(self.precision.tolerance / 40.0);
        match (self.numbers(a), self.numbers(b)) {
            (Some((kind, a)), Some((other, b))) => kind == other && a.distance(b) < noise,
            _ => a == b,
        }
    }

    /// Whether the change to `value` makes the channel a curve. A mere change of sign is no sign of
    /// motion.
    fn is_moving(&self, changes: &[(u32, Value)], value: &Value, tick: u32, rate: u32) -> bool {
        let since = tick.saturating_sub((MOTION_SECONDS * f64::from(rate)).ceil() as u32);
        let numbers = |value| {
            self.numbers(value)
                .map_or(DVec4::ZERO, |(_, numbers)| numbers)
        };
        let flips = changes
            .last()
            .is_some_and(|(_, last)| numbers(last).abs() == numbers(value).abs());
        let recent = changes[1..]
            .iter()
            .rev()
            .take_while(|change| change.0 >= since)
            .count();
        self.precision.moves_at_once
            || changes.len() >= MOST_KEPT_CHANGES
            || (recent + 1 >= MOTION_CHANGES && !flips)
    }

    /// Hands the kept changes to the builder as steps.
    fn start_steps(&mut self, builder: &mut GhostBuilder) -> Result<()> {
        let id = builder.add_steps(&self.name)?;
        if let ChannelStorage::Kept(changes) =
            std::mem::replace(&mut self.store, ChannelStorage::Steps(id))
        {
            for (tick, value) in changes {
                builder.push_step(id, tick, &value)?;
            }
        }
        Ok(())
    }

    /// Hands the kept changes to the builder as the cuts of a curve, or as steps if any is not of
    /// `kind`.
    fn start_curve(
        &mut self,
        builder: &mut GhostBuilder,
        kind: CurveKind,
        time: SampleTime,
    ) -> Result<()> {
        let ChannelStorage::Kept(changes) = &self.store else {
            return Ok(());
        };
        let history: Option<Vec<_>> = changes
            .iter()
            .map(|(tick, value)| {
                self.numbers(value)
                    .filter(|found| found.0 == kind)
                    .map(|found| (*tick, found.1))
            })
            .collect();
        let Some(history @ [.., (tick, value)]) = history.as_deref() else {
            return self.start_steps(builder);
        };
        let id = builder.add_curve(&self.name, kind, self.precision.tolerance)?;
        let from = TimedValue {
            at: time.before,
            value: *value,
        };
        let mut resampler = Resampler::new(
            id,
            kind,
            time.stride,
            self.precision.shortest_jump,
            from,
            *tick,
        );
        let stored = history
            .iter()
            .try_for_each(|&(tick, value)| {
                resampler::store(builder, id, kind, tick, value, Approach::cut_if(tick > 0))
            })
            .and_then(|()| resampler.store(builder));
        self.store = ChannelStorage::Curve(Box::new(resampler), kind, *value);
        stored
    }

    /// The kind of curve that could hold `value`, and its numbers padded with zeros.
    fn numbers(&self, value: &Value) -> Option<(CurveKind, DVec4)> {
        /// Well inside what a curve can hold at any tolerance in use.
        const LARGEST: f64 = 1e9;
        let mut numbers = [0.0; 4];
        let kind = match value {
            Value::Float(number) => {
                numbers[0] = *number;
                if self.precision.is_angle {
                    CurveKind::Angle
                } else {
                    CurveKind::Scalar
                }
            }
            Value::Floats(shape, items) => {
                numbers
                    .iter_mut()
                    .zip(items)
                    .for_each(|(number, item)| *number = f64::from(*item));
                match shape {
                    FloatShape::Vector2 => CurveKind::Vector2,
                    FloatShape::Vector3 => CurveKind::Vector3,
                    FloatShape::Vector4 | FloatShape::Color => CurveKind::Vector4,
                    FloatShape::Quaternion => CurveKind::Rotation,
                    _ => return None,
                }
            }
            _ => return None,
        };
        let largest = LARGEST.min(self.precision.tolerance * 1e11);
        numbers
            .iter()
            .all(|number| number.abs() < largest)
            .then_some((kind, numbers.into()))
    }
}

/// Whether any number has changed its sign.
fn is_flip(from: DVec4, to: DVec4) -> bool {
    (from * to).min_element() < 0.0
}
