//! Takes a stretch out of the middle of a ghost, for a game that has been rewound over it.

use std::ops::Range;
use std::sync::Arc;

use super::curve::Curve;
use super::knot::Knot;
use super::tail::{cut_curve, cut_steps, end_curve, holding_at};
use super::timeline::Timeline;
use super::{Ghost, Steps, Track};

/// Removes `ticks`, which do not include 0. What followed them moves up.
pub(super) fn abridge(ghost: &mut Ghost, ticks: &Range<u32>) {
    let (last_kept, count) = (ticks.start - 1, ticks.len() as u32);
    let goes_on = ticks.end <= ghost.last_tick();
    ghost.duration = if goes_on {
        let left = ghost.duration * f64::from(ghost.tick_rate) - f64::from(count);
        let is_whole = (left - left.round()).abs() < 1e-5;
        (if is_whole { left.round() } else { left }) / f64::from(ghost.tick_rate)
    } else {
        ghost.time_of(last_kept)
    };
    ghost.events.retain(|event| !ticks.contains(&event.tick));
    for event in ghost
        .events
        .iter_mut()
        .filter(|event| event.tick >= ticks.end)
    {
        event.tick -= count;
    }
    let end = ghost.last_tick();
    for channel in &mut ghost.channels {
        match &mut channel.track {
            Track::Curve(curve) if goes_on => abridge_curve(curve, ticks),
            Track::Curve(curve) => end_curve(curve, last_kept),
            Track::Steps(steps) => abridge_steps(steps, ticks, end),
        }
    }
}

/// Removes `ticks` from a channel of steps. `end` is the ghost's last tick afterwards.
fn abridge_steps(steps: &mut Steps, ticks: &Range<u32>, end: u32) {
    let holding = |tick| holding_at(&steps.changes, tick, |change| change.0);
    let mut kept = steps.changes[..=holding(ticks.start - 1)].to_vec();
    kept[0].0 = kept[0].0.min(ticks.start - 1);
    let later = steps.changes[holding(ticks.end)..].iter();
    let later = later.map(|(tick, value)| (ticks.end.max(*tick) - ticks.len() as u32, *value));
    kept.extend(later.filter(|change| change.0 <= end));
    kept.dedup_by_key(|change| change.1);
    steps.changes = kept;
    // That numbers the values by first use again.
    cut_steps(steps, 0);
}

/// Removes `ticks` from a curve, without fitting it again.
fn abridge_curve(curve: &mut Curve, ticks: &Range<u32>) {
    if curve.timeline.last_tick() < ticks.start {
        return;
    }
    if curve.timeline.first_tick >= ticks.end {
        return cut_curve(curve, ticks.len() as u32);
    }
    let mut later = curve.clone();
    cut_curve(&mut later, ticks.end);
    end_curve(curve, ticks.start - 1);
    let mut timeline = Timeline::clone(&curve.timeline);
    timeline.extend(1, 1);
    let mut samples = 0;
    for run in &later.timeline.runs {
        timeline.extend(run.gap, run.end_sample - samples);
        samples = run.end_sample;
    }
    curve.timeline = Arc::new(timeline);
    // The game went on from where it was, so the two parts are joined by a line and not by a cut.
    for (component, later) in curve.components.iter_mut().zip(later.components) {
        component
            .knots
            .extend(later.knots.into_iter().map(|knot| Knot {
                tick: knot.tick + ticks.start,
                ..knot
            }));
    }
}
