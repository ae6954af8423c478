//! Cuts the last stretch out of a ghost, without fitting its curves again.

use std::sync::Arc;

use super::curve::{Component, Curve};
use super::knot::{Knot, between};
use super::layout::channels_in_use;
use super::timeline::Timeline;
use super::{Ghost, Steps, Track};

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

fn cut_steps(steps: &mut Steps, start: u32) {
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

fn cut_curve(curve: &mut Curve, start: u32) {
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
