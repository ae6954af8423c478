//! Choosing the knots of one component: the cheapest path, in estimated bits, through its bands.
//!
//! A band is where one sample lets the curve pass. A stretch between two knots is a parabola that
//! stays in every band between them. The search goes through the samples once, and keeps for each
//! the cheapest way that it has found to have a knot there.

use super::region::FeasibleRegion;
use crate::ghost::Approach;
use crate::ghost::knot::Knot;
use crate::ghost::predict::{Habits, KnotMotion, bits, nearest};

/// Over skipped ticks a parabola may leave the line between two samples by this many steps.
const MAX_SAG: f64 = 8.0;

/// Estimated bits of any knot, and for each squared step that it lies off its sample, which makes
/// the next stretch harder to fit.
const KNOT_COST: f32 = 5.0;
const OFF_CENTRE_COST: f32 = 2.0;

/// How many bits dearer a later knot may be and still rule out leaving from an earlier one. At 0,
/// files are about 3% smaller and the search takes eight times as long.
const HEAD_START: f32 = 1.5;

/// Where one sample lets the component pass, in lattice steps.
#[derive(Debug, Clone, Copy)]
pub(super) struct Band {
    pub tick: u32,
    /// Whether the curve jumps to it, so that no stretch can pass it.
    cut: bool,
    /// The sample itself.
    middle: f64,
    /// How far from that the curve may be, either way.
    reach: f64,
    /// The lattice values within the band. There is at least one.
    lowest: i64,
    highest: i64,
}

impl Band {
    /// `reach` must be at least half a step.
    pub fn new(tick: u32, approach: Approach, middle: f64, reach: f64) -> Self {
        let closest = nearest(middle);
        let lowest = nearest(middle - reach + 0.5).min(closest);
        let highest = nearest(middle + reach - 0.5).max(closest);
        Self {
            tick,
            cut: approach.is_cut(),
            middle,
            reach,
            lowest,
            highest,
        }
    }

    /// The band's time and its lowest and highest value, all measured from `knot`.
    fn seen_from(&self, knot: &Knot) -> (f64, f64, f64) {
        let middle = self.middle - knot.value as f64;
        (
            f64::from(self.tick - knot.tick),
            middle - self.reach,
            middle + self.reach,
        )
    }
}

/// The cheapest known way to have a knot at one sample.
#[derive(Debug, Clone, Copy)]
struct KnotCandidate {
    knot: Knot,
    /// The sample that the knot before it is at.
    from: usize,
    /// How the curve moves as it arrives, from which the next knot is predicted.
    motion: KnotMotion,
}

/// How hard the search tries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::ghost) enum FitEffort {
    /// It finds the cheapest path.
    Smallest,
    /// It takes the first long stretch that fits, which is over ten times as quick and somewhat larger.
    Quickest,
}

/// Scratch space for the search.
#[derive(Debug, Default)]
pub(super) struct KnotSearch {
    /// For each sample, the estimated bits of the cheapest way to it.
    costs: Vec<f32>,
    /// For each sample, the end of that way.
    arrivals: Vec<KnotCandidate>,
    region: FeasibleRegion,
}

impl KnotSearch {
    /// Adds knots up to the last band. The first band is that of the last knot, if there is one.
    pub fn extend(
        &mut self,
        knots: &mut Vec<Knot>,
        habits: &Habits,
        bands: &[Band],
        effort: FitEffort,
    ) {
        if knots.is_empty() {
            knots.push(Knot {
                value: nearest(bands[0].middle),
                tick: bands[0].tick,
                bulge: 0,
            });
        }
        let recent = &knots[knots.len().saturating_sub(8)..];
        let motion = (recent.windows(2)).fold(KnotMotion::at_rest(recent[0].value), |m, w| {
            m.after(w[1].tick - w[0].tick, &w[1])
        });
        let start = KnotCandidate {
            knot: recent[recent.len() - 1],
            from: 0,
            motion,
        };
        let last = bands.len() - 1;
        let still =
            |band: &Band| !band.cut && (band.lowest..=band.highest).contains(&start.knot.value);
        // Most components of most curves stand still, and need no search.
        if bands[1..].iter().all(still) {
            if last > 0 {
                append(
                    knots,
                    Knot {
                        tick: bands[last].tick,
                        bulge: 0,
                        ..start.knot
                    },
                );
            }
            return;
        }

        if effort == FitEffort::Quickest {
            let (mut from, mut knot) = (0, start.knot);
            while from < last {
                (from, knot) = long_stretch(&knot, from, bands);
                append(knots, knot);
            }
            return;
        }
        self.costs.clear();
        self.costs.resize(bands.len(), f32::INFINITY);
        self.costs[0] = 0.0;
        self.arrivals.clear();
        self.arrivals.resize(bands.len(), start);
        let mut furthest = 0;
        for from in 0..last {
            // A knot is not worth leaving from if a later one is nearly as cheap.
            let worth = self.costs[from] + HEAD_START;
            if !self.costs[from + 1..furthest.max(from) + 1]
                .iter()
                .any(|&cost| cost <= worth)
            {
                furthest = furthest.max(self.leave(from, habits, bands));
            }
        }
        let path = std::iter::successors(Some(last), |&at| Some(self.arrivals[at].from));
        let path: Vec<usize> = path.take_while(|&at| at > 0).collect();
        path.iter()
            .rev()
            .for_each(|&at| append(knots, self.arrivals[at].knot));
    }

    /// Tries every stretch that starts at sample `from`. Returns the last sample that it looked at.
    fn leave(&mut self, from: usize, habits: &Habits, bands: &[Band]) -> usize {
        let start = self.arrivals[from];
        let next = &bands[from + 1];
        if next.cut {
            let knot = Knot {
                value: nearest(next.middle),
                tick: next.tick,
                bulge: Knot::JUMP,
            };
            self.offer(from, from + 1, knot, self.costs[from] + KNOT_COST);
            return from + 1;
        }
        let mut widest_gap = 0;
        for to in from + 1..bands.len() {
            let band = &bands[to];
            let samples = to - from;
            if band.cut {
                return to - 1;
            }
            if samples == 2 {
                self.region
                    .reset(next.seen_from(&start.knot), band.seen_from(&start.knot));
            } else if samples > 2 && !self.region.narrow(band.seen_from(&start.knot)) {
                return to - 1;
            }
            widest_gap = widest_gap.max(band.tick - bands[to - 1].tick);
            let least = self.costs[from] + KNOT_COST + bits(samples as i64);
            if least >= self.costs[to] {
                continue;
            }
            let length = band.tick - start.knot.tick;
            for value in band.lowest..=band.highest {
                let rise = value - start.knot.value;
                let off_centre = (value as f64 - band.middle) as f32;
                let least = least + OFF_CENTRE_COST * off_centre * off_centre;
                if least >= self.costs[to] {
                    continue;
                }
                let bulges = match samples {
                    1 => Some((0, 0)),
                    _ => self.bulges(rise, length, widest_gap),
                };
                let Some(bulges) = bulges else { continue };
                let plan = start.motion.plan(habits, length, rise, bulges);
                let knot = Knot {
                    value,
                    tick: band.tick,
                    bulge: plan.bulge as i32,
                };
                self.offer(from, to, knot, least + plan.cost);
            }
        }
        bands.len() - 1
    }

    /// The bulges with which a stretch that rises by `rise` stays in the region.
    fn bulges(&self, rise: i64, length: u32, widest_gap: u32) -> Option<(i64, i64)> {
        let (least, most) = self.region.bends(rise as f64)?;
        let quarter_square = f64::from(length).powi(2) / 4.0;
        let limit = match widest_gap {
            1 => i64::from(i32::MAX),
            _ => (MAX_SAG * (f64::from(length) / f64::from(widest_gap)).powi(2)) as i64,
        };
        let lowest = nearest(-most * quarter_square + 0.5).max(-limit);
        let highest = nearest(-least * quarter_square - 0.5).min(limit);
        (lowest <= highest).then_some((lowest, highest))
    }

    /// Takes `knot` for the way to sample `to`, if none that is known is as cheap.
    fn offer(&mut self, from: usize, to: usize, knot: Knot, cost: f32) {
        if cost < self.costs[to] {
            let start = &self.arrivals[from];
            self.arrivals[to] = KnotCandidate {
                knot,
                from,
                motion: start.motion.after(knot.tick - start.knot.tick, &knot),
            };
            self.costs[to] = cost;
        }
    }
}

/// The sample and the knot that end a stretch from `start`, which is at sample `from`. It tries the
/// longest that no cut is in, and then ever shorter ones.
fn long_stretch(start: &Knot, from: usize, bands: &[Band]) -> (usize, Knot) {
    let ahead = &bands[from + 1..];
    let mut length = ahead
        .iter()
        .position(|band| band.cut)
        .unwrap_or(ahead.len());
    while length > 1 {
        if let Some(knot) = parabola_through(start, &ahead[..length]) {
            return (from + length, knot);
        }
        length = length * 3 / 4;
    }
    let (value, tick) = (nearest(ahead[0].middle), ahead[0].tick);
    let bulge = if ahead[0].cut { Knot::JUMP } else { 0 };
    (from + 1, Knot { value, tick, bulge })
}

/// The end of a stretch from `start` to the last of `bands` that stays in them all, if any does that
/// ends nearest to that band's middle.
fn parabola_through(start: &Knot, bands: &[Band]) -> Option<Knot> {
    let (last, inner) = bands.split_last()?;
    let (value, length) = (nearest(last.middle), f64::from(last.tick - start.tick));
    let slope = (value - start.value) as f64 / length;
    // Over skipped ticks a parabola could sag unseen, so only a line may span those.
    let widest = if length == bands.len() as f64 {
        f64::from(i32::MAX)
    } else {
        0.0
    };
    let (mut least, mut most) = (-widest, widest);
    for band in inner {
        let (time, low, high) = band.seen_from(start);
        let per_bulge = length * length / (4.0 * time * (length - time));
        least = least.max((low - slope * time) * per_bulge);
        most = most.min((high - slope * time) * per_bulge);
        if least > most {
            return None;
        }
    }
    let (least, most) = (least.ceil() as i32, most.floor() as i32);
    (least <= most).then(|| Knot {
        value,
        tick: last.tick,
        bulge: 0.clamp(least, most),
    })
}

/// Adds a knot, or lengthens the last stretch if both stand still.
fn append(knots: &mut Vec<Knot>, knot: Knot) {
    let still = |from: &Knot, to: &Knot| from.value == to.value && to.bulge == 0;
    match knots.as_mut_slice() {
        [.., from, last] if still(from, last) && still(last, &knot) => *last = knot,
        _ => knots.push(knot),
    }
}
