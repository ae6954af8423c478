//! Cuts a stretch out of a ghost, without fitting its curves again.
//!
//! Knots outside the stretch are dropped, and the two parabolas that it cuts through are shortened.
//! Channels that say nothing within it, such as those of a shot that was long gone, are dropped
//! too.

use std::collections::HashSet;
use std::sync::Arc;

use super::curve::{Component, Curve};
use super::knot::{Knot, between};
use super::layout::{Layout, channels_in_use};
use super::timeline::Timeline;
use super::{Ghost, Steps, Track};

impl Ghost {
    /// The stretch between two times, starting at 0, with all that showed at `from`. Both are clamped to
    /// the run and rounded to ticks. A `to` before `from` gives that one pose.
    pub fn slice(&self, from: f64, to: f64) -> Self {
        let tick = |time: f64| self.tick_at(time).round() as u32;
        let (start, end) = (tick(from), tick(to).max(tick(from)));
        let added = Layout::of(self).added.into_iter().map(|(key, _)| key);
        let added: HashSet<_> = added.collect();
        let mut ghost = self.clone();
        if end < self.last_tick() {
            ghost.duration = self.time_of(end);
            ghost.events.retain(|event| event.tick <= end);
            for channel in &mut ghost.channels {
                match &mut channel.track {
                    Track::Curve(curve) => end_curve(curve, end),
                    Track::Steps(steps) => end_steps(steps, end),
                }
            }
            ghost = without_unused_channels(ghost, |key| added.contains(key));
        }
        tail(ghost, start, |key| added.contains(key))
    }
}

/// The part of `ghost` from the tick `start` on. `is_added` says which keys have a recipe.
pub(super) fn tail(mut ghost: Ghost, start: u32, is_added: impl Fn(&str) -> bool) -> Ghost {
    let start = start.min((ghost.duration * f64::from(ghost.tick_rate) + 1e-6) as u32);
    if start == 0 {
        return ghost;
    }
    let ticks = ghost.duration * f64::from(ghost.tick_rate) - f64::from(start);
    let ticks = if (ticks - ticks.round()).abs() < 1e-5 {
        ticks.round()
    } else {
        ticks
    };
    ghost.duration = ticks.max(0.0) / f64::from(ghost.tick_rate);
    ghost.events.retain(|event| event.tick >= start);
    ghost
        .events
        .iter_mut()
        .for_each(|event| event.tick -= start);
    for channel in &mut ghost.channels {
        match &mut channel.track {
            Track::Curve(curve) => cut_curve(curve, start),
            Track::Steps(steps) => cut_steps(steps, start),
        }
    }
    without_unused_channels(ghost, is_added)
}

/// Drops the channels that [`channels_in_use`] has no use for, and moves the root's indices to match.
pub(super) fn without_unused_channels(mut ghost: Ghost, is_added: impl Fn(&str) -> bool) -> Ghost {
    let in_use = channels_in_use(&ghost, is_added);
    let moved = |index: usize| in_use[..index].iter().filter(|is_kept| **is_kept).count();
    let root = &mut ghost.root;
    (root.position, root.rotation, root.scale) = (
        moved(root.position),
        root.rotation.map(moved),
        root.scale.map(moved),
    );
    let mut in_use = in_use.into_iter();
    ghost.channels.retain(|_| in_use.next().unwrap_or(true));
    ghost
}

/// The index of the last item at or before `tick`, or else of the first.
pub(super) fn holding_at<T>(items: &[T], tick: u32, tick_of: impl Fn(&T) -> u32) -> usize {
    items
        .partition_point(|item| tick_of(item) <= tick)
        .saturating_sub(1)
}

/// Drops the changes after `end`, and the values that only they had.
fn end_steps(steps: &mut Steps, end: u32) {
    let last = holding_at(&steps.changes, end, |change| change.0);
    steps.changes.truncate(last + 1);
    steps.changes[last].0 = steps.changes[last].0.min(end);
    // Values are numbered by first use, so those that are left come first.
    let most = steps.changes.iter().map(|change| change.1).max();
    steps.values.truncate(most.unwrap_or(0) as usize + 1);
}

/// Ends the curve at the tick `end`, with a knot there.
pub(super) fn end_curve(curve: &mut Curve, end: u32) {
    let old = &*curve.timeline;
    if old.last_tick() <= end {
        return;
    }
    let mut timeline = Timeline::starting_at(old.first_tick.min(end));
    for run in &old.runs {
        let count = (run.end_tick.min(end) - timeline.last_tick()) / run.gap;
        if count > 0 {
            timeline.extend(run.gap, count);
        }
        if run.end_tick >= end {
            break;
        }
    }
    if timeline.last_tick() < end {
        timeline.extend(end - timeline.last_tick(), 1);
    }
    for Component { knots, .. } in &mut curve.components {
        let last = holding_at(knots, end, |knot| knot.tick);
        let (from, to) = (knots[last], knots.get(last + 1).copied());
        knots.truncate(last + 1);
        knots[last].tick = from.tick.min(end);
        let (Some(to), true) = (to, from.tick < end) else {
            continue;
        };
        let mut knot = Knot {
            tick: end,
            bulge: 0,
            ..from
        };
        if to.bulge != Knot::JUMP {
            // As at the start, what is left of a parabola is one too.
            let left = f64::from(end - from.tick) / f64::from(to.tick - from.tick);
            knot.value = between(&from, &to, end.into(), 0.0).round() as i64;
            if timeline.last_sample() - timeline.sample_at(from.tick) > 1 {
                knot.bulge = (f64::from(to.bulge) * left * left).round() as i32;
            }
        }
        knots.push(knot);
    }
    curve.timeline = Arc::new(timeline);
}

/// Drops what comes before `start`, which becomes tick 0, and numbers the values anew.
pub(super) fn cut_steps(steps: &mut Steps, start: u32) {
    steps
        .changes
        .drain(..holding_at(&steps.changes, start, |change| change.0));
    let mut old = std::mem::take(&mut steps.values);
    let mut numbers = vec![None; old.len()];
    for (tick, index) in &mut steps.changes {
        *tick = tick.saturating_sub(start);
        *index = *numbers[*index as usize].get_or_insert_with(|| {
            steps.values.push(std::mem::take(&mut old[*index as usize]));
            steps.values.len() as u32 - 1
        });
    }
}

/// The same for a curve, whose first stretch is shortened to begin there.
pub(super) fn cut_curve(curve: &mut Curve, start: u32) {
    let old = &*curve.timeline;
    let mut timeline = Timeline::starting_at(old.first_tick.saturating_sub(start));
    let mut from = old.first_tick;
    for run in &old.runs {
        if run.end_tick > start {
            let count = (run.end_tick - from.max(start)).div_ceil(run.gap);
            let first = run.end_tick - (count - 1) * run.gap;
            timeline.extend(first - from.max(start), 1);
            if count > 1 {
                timeline.extend(run.gap, count - 1);
            }
        }
        from = run.end_tick;
    }
    for Component { knots, .. } in &mut curve.components {
        knots.drain(..holding_at(knots, start, |knot| knot.tick));
        if let [from, to, ..] = knots.as_mut_slice()
            && from.tick < start
            && to.bulge != Knot::JUMP
        {
            // What is left of a parabola is one too. Its start and its bulge are rounded to the
            // lattice, so this one stretch may be off by a step more than the tolerance.
            let left = f64::from(to.tick - start) / f64::from(to.tick - from.tick);
            from.value = between(from, to, start.into(), 0.0).round() as i64;
            let has_middle = timeline.sample_at(to.tick - start) > 1;
            to.bulge = if has_middle {
                (f64::from(to.bulge) * left * left).round() as i32
            } else {
                0
            };
        }
        knots[0].bulge = 0;
        knots
            .iter_mut()
            .for_each(|knot| knot.tick = knot.tick.saturating_sub(start));
    }
    curve.timeline = Arc::new(timeline);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::ghost::{Approach, CurveKind, Ghost, GhostBuilder, POSITION};
    use crate::{Document, Limits, Value};

    /// Swings, jumps at tick 70, is sampled at every third tick from 100, and counts in tens.
    fn swing() -> Ghost {
        let mut builder = GhostBuilder::new(60, &Limits::FORMAT).unwrap();
        let position = builder
            .add_curve(POSITION, CurveKind::Vector2, 0.25)
            .unwrap();
        let late = builder
            .add_curve("Arm:rotation", CurveKind::Scalar, 0.25)
            .unwrap();
        let count = builder.add_steps(":count").unwrap();
        for tick in (0..100).chain((100..=181).step_by(3)) {
            let time = f64::from(tick);
            let place = [
                90.0 * (time / 20.0).sin(),
                if tick < 70 { 0.0 } else { 500.0 },
            ];
            builder
                .push_curve(position, tick, &place, Approach::cut_if(tick == 70))
                .unwrap();
            if tick > 40 {
                builder
                    .push_curve(late, tick, &[time], Approach::Smooth)
                    .unwrap();
            }
            builder
                .push_step(count, tick, &Value::Int(i64::from(tick / 10)))
                .unwrap();
        }
        builder.push_event(90, "hit", Value::Nil).unwrap();
        builder.finish(181.0 / 60.0).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(200)
        })]

        #[test]
        fn a_slice_shows_its_stretch_and_can_be_saved(from in 0..=181u32, length in 0..200u32) {
            let whole = swing();
            let slice = whole.slice(whole.time_of(from), f64::from(from + length) / 60.0);
            let length = length.min(181 - from);
            prop_assert_eq!(slice.last_tick(), length);
            prop_assert_eq!(slice.events().len(), usize::from((from..=from + length).contains(&90)));
            for tick in 0..=length {
                let (time, then) = (slice.time_of(tick), whole.time_of(from + tick));
                prop_assert!(slice.pose_at(time).position.distance(whole.pose_at(then).position) < 1.0);
                let count = |ghost: &Ghost, tick: u32| ghost.track(":count").unwrap().value_at(tick.into());
                prop_assert_eq!(count(&slice, tick), count(&whole, from + tick));
            }
            let document = Document::of_ghost(slice);
            let bytes = document.write(&Limits::FORMAT).unwrap();
            prop_assert_eq!(Document::read(&bytes, &Limits::FORMAT).unwrap(), document);
        }
    }
}
