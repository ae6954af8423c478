//! Where each ghost is in its own ticks, since tick rates and durations differ.

use glam::{BVec4A, Vec4};

use super::CrowdView;
use crate::ghost::Ghost;

/// Sums of deltas miss whole ticks by rounding, which would show a teleport one tick late.
const SNAP: f64 = 1e-6;
/// A tick after the last of every ghost.
const AFTERWARDS: u32 = u32::MAX - 1;

/// A ghost's grid of ticks.
#[derive(Debug, Clone, Copy)]
pub(super) struct TickGrid {
    tick_rate: f64,
    /// The duration in ticks, which need not be whole.
    end: f64,
}

/// The time, for each ghost of a quad.
#[derive(Debug, Clone, Copy)]
pub(super) struct QuadTimes {
    pub ticks: [u32; 4],
    pub fraction: Vec4,
    pub shown: BVec4A,
}

impl TickGrid {
    pub fn of(ghost: &Ghost) -> Self {
        let tick_rate = f64::from(ghost.tick_rate());
        Self {
            tick_rate,
            end: ghost.duration() * tick_rate,
        }
    }

    /// As [`Ghost::tick_at`], in a whole and a fraction, and whether the ghost shows.
    fn locate(&self, view: &CrowdView) -> (u32, f32, bool) {
        let exact = view.time * self.tick_rate;
        if exact >= self.end - SNAP {
            return (
                AFTERWARDS,
                0.0,
                !view.hide_ended || exact <= self.end + SNAP,
            );
        }
        let tick = (exact + SNAP) as u32;
        let (past, left) = (exact - f64::from(tick), self.end - f64::from(tick));
        let fraction = if left < 1.0 { past / left } else { past };
        (tick, if past > SNAP { fraction as f32 } else { 0.0 }, true)
    }
}

/// Replaces `moments` with those of each quad of `spans`.
pub(super) fn find(spans: &[TickGrid], view: &CrowdView, moments: &mut Vec<QuadTimes>) {
    moments.clear();
    let Some(&TickGrid { tick_rate, .. }) = spans.first() else {
        return;
    };
    // Most ghosts have the first one's tick rate and are nowhere near their end.
    let (tick, fraction, _) = TickGrid {
        tick_rate,
        end: f64::INFINITY,
    }
    .locate(view);
    let usual = QuadTimes {
        ticks: [tick; 4],
        fraction: Vec4::splat(fraction),
        shown: BVec4A::TRUE,
    };
    let is_usual =
        |span: &TickGrid| span.tick_rate == tick_rate && span.end > f64::from(tick) + 1.0;
    moments.extend(spans.chunks(4).map(|quad| {
        if quad.len() == 4 && quad.iter().all(is_usual) {
            return usual;
        }
        let each = [0, 1, 2, 3].map(|lane| {
            quad.get(lane)
                .map_or((0, 0.0, false), |span| span.locate(view))
        });
        QuadTimes {
            ticks: each.map(|(tick, ..)| tick),
            fraction: Vec4::from_array(each.map(|(_, fraction, _)| fraction)),
            shown: BVec4A::from_array(each.map(|(.., shown)| shown)),
        }
    }));
}
