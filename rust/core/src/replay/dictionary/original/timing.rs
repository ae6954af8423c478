//! The original stamps frames and events with idle time, and ticks with their number. This finds
//! the idle time of each tick, so that all three can be put in one order.

use std::collections::{BTreeMap, HashMap};

use super::OriginalLists;
use super::parts::{ActionField, InputDelta, PollChange};
use crate::replay::InputSource;

pub struct OriginalTiming {
    /// Ticks whose time is known, from tick 0. Neither number falls.
    anchors: Vec<(u32, f64)>,
    tick_length: f64,
    /// Times that are closer than this belong to one frame.
    pub slack: f64,
}

impl OriginalTiming {
    pub fn new(lists: &OriginalLists, tick_rate: u32) -> Self {
        let tick_length = 1.0 / f64::from(tick_rate);
        // An edge ends one frame after it began, so the usual gap after one is a frame.
        let after_edges = lists
            .frames
            .windows(2)
            .filter(|pair| edges(&pair[0]).next().is_some());
        let mut gaps: Vec<f64> = after_edges
            .map(|pair| pair[1].time - pair[0].time)
            .collect();
        gaps.sort_by(f64::total_cmp);
        let frame_length = gaps.get(gaps.len() / 2).copied().unwrap_or(tick_length);

        // From the roughest source to the surest, each replacing those before.
        let mut known = BTreeMap::new();
        for snapshot in &lists.snapshots {
            known.insert(snapshot.tick, snapshot.time + frame_length);
        }
        let mut frames = lists.frames.iter().peekable();
        let mut unseen = HashMap::new();
        for delta in &lists.ticks {
            while let Some(frame) = frames.next_if(|frame| frame.time <= delta.time) {
                unseen.extend(landmarks(frame).map(|edge| (edge, frame.time)));
            }
            // A tick that sees a press is the first since the frame that saw it began.
            if let Some(time) = landmarks(delta)
                .filter_map(|edge| unseen.remove(&edge))
                .reduce(f64::max)
            {
                known.insert(delta.tick, time.max(delta.time - tick_length));
            }
        }
        known.extend(
            lists
                .ticks
                .iter()
                .map(|delta| (delta.tick.saturating_add(1), delta.time)),
        );
        known.insert(0, 0.0);

        let mut anchors: Vec<_> = known.into_iter().collect();
        for index in (2..anchors.len()).rev() {
            anchors[index - 1].1 = anchors[index - 1].1.min(anchors[index].1);
        }
        Self {
            anchors,
            tick_length,
            slack: frame_length.min(tick_length) / 8.0,
        }
    }

    /// The idle time of the frame in which `tick` ran.
    pub fn time_of(&self, tick: u32) -> f64 {
        let next = self.anchors.partition_point(|anchor| anchor.0 <= tick);
        let (from, time) = self.anchors[next - 1];
        let step = match self.anchors.get(next) {
            Some(&(to, later)) => (later - time) / f64::from(to - from),
            None => self.tick_length,
        };
        time + step * f64::from(tick - from)
    }
}

/// The presses and releases that begin in a delta.
fn edges(delta: &InputDelta) -> impl Iterator<Item = (&InputSource, u16)> {
    delta
        .changes
        .iter()
        .filter_map(|(source, change)| match change {
            PollChange::Action {
                exact: false,
                part: ActionField::Edge(edge, true),
            } => Some((source, (*edge).into())),
            _ => None,
        })
}

/// The changes that ticks and frames both see: edges, and those of the mouse buttons.
fn landmarks(delta: &InputDelta) -> impl Iterator<Item = (&InputSource, u16)> {
    let clicks = delta.changes.iter().filter_map(|change| match change {
        (source @ InputSource::MouseButtons, PollChange::Whole(mask)) => Some((source, mask.bits)),
        _ => None,
    });
    edges(delta).chain(clicks)
}
