//! Reads the dictionaries of the original addon, dresswithpockets/godot-sreplay.
//!
//! Such a dictionary has four lists, whose items `parts` reads through `field`. `timing` puts ticks
//! and idle frames on one clock, and this file merges the lists in that order into a
//! [`ReplayRecorder`], with `view` adding up their deltas.

mod field;
mod parts;
mod timing;
mod view;

use std::collections::BTreeSet;

use super::Dictionary;
use crate::replay::{Environment, InputSource, MomentKind, Replay, ReplayRecorder};
use crate::{Budget, Error, Limits, Result, Value};
use field::{DictionaryField, at, missing};
use parts::{EventBatch, InputDelta, OriginalSnapshot};
use timing::OriginalTiming;
use view::{Edges, PolledState};

const LISTS: [&str; 4] = [
    "physics_deltas",
    "idle_deltas",
    "idle_input_events",
    "snapshots",
];

/// Only a frame that the original lists has edges.
fn edges_of<Frame>(listed: Option<Frame>) -> Edges {
    match listed {
        Some(_) => Edges::Shown,
        None => Edges::Over,
    }
}

/// The four [`LISTS`] of a dictionary, as they were read.
struct OriginalLists {
    ticks: Vec<InputDelta>,
    frames: Vec<InputDelta>,
    bursts: Vec<EventBatch>,
    snapshots: Vec<OriginalSnapshot>,
}

pub fn is_one(dictionary: &impl Dictionary) -> bool {
    LISTS.iter().any(|name| dictionary.items(name).is_some())
}

pub fn read(dictionary: &impl Dictionary, tick_rate: u32, limits: &Limits) -> Result<Replay> {
    let name = "max_tick";
    let value = &dictionary
        .value(name)
        .ok_or_else(|| missing(name))?
        .map_err(at(name))?;
    let max_tick: u32 = DictionaryField { name, value }.whole()?;
    let user_data = dictionary
        .value("user_data")
        .transpose()
        .map_err(at("user_data"))?;

    let budget = &mut Budget::new(limits);
    let lists = OriginalLists {
        ticks: list(dictionary, LISTS[0], budget, parts::delta, |a, b| {
            a.tick < b.tick && a.time <= b.time
        })?,
        frames: list(dictionary, LISTS[1], budget, parts::delta, |a, b| {
            a.time <= b.time
        })?,
        bursts: list(dictionary, LISTS[2], budget, parts::burst, |a, b| {
            a.time <= b.time
        })?,
        snapshots: list(dictionary, LISTS[3], budget, parts::snapshot, |a, b| {
            a.tick < b.tick
        })?,
    };
    let last = lists.ticks.last().map(|delta| delta.tick);
    let last = last.max(lists.snapshots.last().map(|snapshot| snapshot.tick));
    let least = last.map_or(0, |last| last.saturating_add(1));
    // The original leaves it at 0 until the recording is stopped.
    if (1..least).contains(&max_tick) {
        return Err(Error::malformed(format!(
            "max_tick is {max_tick}, but there are {least} ticks"
        )));
    }
    let ticks = max_tick.max(least);
    limits.check_seconds(f64::from(ticks) / f64::from(tick_rate))?;

    let environment = Environment {
        tick_rate,
        actions: lists.actions(),
        snapshot_ticks: lists.snapshot_ticks(ticks),
        ..Environment::default()
    };
    let mut replay = lists.record(ReplayRecorder::new(environment, limits), ticks, budget)?;
    replay.user_data = user_data.unwrap_or_default();
    Ok(replay)
}

fn list<T>(
    dictionary: &impl Dictionary,
    name: &str,
    budget: &mut Budget,
    read: fn(DictionaryField, &mut Budget) -> Result<T>,
    is_ordered: fn(&T, &T) -> bool,
) -> Result<Vec<T>> {
    let items = dictionary.items(name);
    let items =
        items.ok_or_else(|| Error::malformed(format!("{name} is missing, or is not an array")))?;
    let mut list: Vec<T> = Vec::new();
    for (index, value) in items.enumerate() {
        budget.charge(2 * size_of::<T>())?;
        let item = value.and_then(|value| {
            let item = read(
                DictionaryField {
                    name: "the item",
                    value: &value,
                },
                budget,
            )?;
            match list.last() {
                Some(before) if !is_ordered(before, &item) => {
                    Err(Error::malformed("it is out of order"))
                }
                _ => Ok(item),
            }
        });
        list.push(item.map_err(at(format_args!("{name}[{index}]")))?);
    }
    Ok(list)
}

impl OriginalLists {
    fn actions(&self) -> Vec<String> {
        let changes = self.ticks.iter().flat_map(|delta| &delta.changes);
        let names = changes.filter_map(|(source, _)| match source {
            InputSource::Action(name) => Some(name),
            _ => None,
        });
        names
            .collect::<BTreeSet<_>>()
            .into_iter()
            .cloned()
            .collect()
    }

    /// Rounding makes the original's gaps uneven. Seeks then start from the first snapshot.
    fn snapshot_ticks(&self, ticks: u32) -> u32 {
        let snapshots = &self.snapshots;
        if snapshots.first().is_none_or(|first| first.tick != 0)
            || snapshots.iter().all(|each| each.state == Value::Nil)
        {
            return 0;
        }
        let gap = snapshots.get(1).map_or(u32::MAX, |second| second.tick);
        let is_even = snapshots
            .iter()
            .map(|each| each.tick)
            .eq((0..ticks).step_by(gap as usize));
        if is_even { gap } else { u32::MAX }
    }

    /// In each turn of Godot's loop come the events, then the ticks, then the frame.
    fn record(
        self,
        mut recorder: ReplayRecorder,
        ticks: u32,
        budget: &mut Budget,
    ) -> Result<Replay> {
        let timing = OriginalTiming::new(&self, recorder.environment().tick_rate);
        let has_snapshots = recorder.environment().snapshot_ticks > 0;
        let mut deltas = self.ticks.iter().peekable();
        let mut frames = self.frames.iter().peekable();
        let mut bursts = self.bursts.into_iter().peekable();
        let snapshots = if has_snapshots {
            self.snapshots
        } else {
            Vec::new()
        };
        let mut snapshots = snapshots.into_iter().peekable();
        let (mut physics, mut idle) = (PolledState::default(), PolledState::default());
        for tick in 0..=ticks {
            let now = if tick < ticks {
                timing.time_of(tick)
            } else {
                f64::INFINITY
            };
            let mut has_frame = tick == 0;
            loop {
                let burst = bursts
                    .peek()
                    .map(|burst| burst.time)
                    .filter(|&time| time <= now + timing.slack);
                let frame =
                    frames.next_if(|frame| frame.time < burst.unwrap_or(now - timing.slack));
                // A frame in which nothing changed is not listed, but idle code needs its answers.
                if frame.is_some() || !has_frame {
                    if let Some(frame) = frame {
                        idle.take_input(frame, &mut recorder);
                        idle.take_captures(frame, &mut recorder);
                    }
                    recorder.begin(MomentKind::Frame);
                    idle.show(&mut recorder, edges_of(frame), budget)?;
                    has_frame = true;
                } else if let Some(burst) = burst.and_then(|_| bursts.next()) {
                    // An event's handlers see the input of the frame that follows it.
                    let frame = frames.peek().filter(|frame| frame.time == burst.time);
                    if let Some(frame) = frame {
                        budget.charge(8 * frame.changes.len())?;
                        idle.take_input(frame, &mut recorder);
                    }
                    for event in burst.events {
                        recorder.begin(MomentKind::Event);
                        idle.show(&mut recorder, edges_of(frame), budget)?;
                        recorder.event(event);
                    }
                } else {
                    break;
                }
            }
            if tick == ticks {
                break;
            }
            if let Some(delta) = deltas.next_if(|delta| delta.tick == tick) {
                physics.take_input(delta, &mut recorder);
                physics.take_captures(delta, &mut recorder);
            }
            recorder.begin(MomentKind::Tick);
            // The original never stores its last tick's delta, which would have ended the edges.
            let edges = if tick + 1 < ticks {
                Edges::Shown
            } else {
                Edges::Over
            };
            physics.show(&mut recorder, edges, budget)?;
            if let Some(snapshot) = snapshots.next_if(|snapshot| snapshot.tick == tick) {
                recorder.snapshot(snapshot.state);
            }
        }
        // Ends the last moment, whose failure `finish` would not tell.
        recorder.begin(MomentKind::Frame);
        idle.show(&mut recorder, Edges::Over, budget)?;
        Ok(recorder.finish())
    }
}
