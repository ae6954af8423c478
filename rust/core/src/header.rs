//! What a file says of itself, readable without its body.
//!
//! A leaderboard or a menu needs only this. It is a few fixed fields, and then one optional part for
//! each flag, in the order of the flags. Later versions add only at the end, so that every reader can
//! list every file.

use serde::{Deserialize, Serialize};

use crate::bytes::{Reader, put};
use crate::value::{read_pairs, write_pairs};
use crate::{Budget, Error, Limits, Result, Value};

/// What the game says of a run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Label {
    /// The level that was played.
    pub level_id: String,
    /// That level's revision.
    pub level_revision: i64,
    /// The game's own notes: a dictionary.
    pub metadata: Vec<(Value, Value)>,
    /// Set if the run was a finished lap.
    pub lap: Option<Lap>,
}

impl Label {
    /// The time that a leaderboard shows for a run whose ghost lasts `duration`.
    pub fn lap_time(&self, duration: f64) -> f64 {
        self.lap.as_ref().map_or(duration, |lap| lap.time(duration))
    }
}

/// The timing of a finished lap, or of a race of several.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lap {
    /// Seconds added to the duration to give the lap time.
    pub penalty: f64,
    /// The lap time at each gate, in seconds.
    pub splits: Vec<f64>,
    /// How many seconds before the ghost's first pose the start was crossed.
    pub start_early: f64,
    /// How many seconds before the ghost's last pose the finish was crossed.
    pub finish_early: f64,
    /// Whether it began at speed, where the lap before it ended.
    pub flying: bool,
    /// In a race of several laps, the time at the end of each but the last.
    pub lap_ends: Vec<f64>,
}

impl Lap {
    /// The lap time, for a ghost that lasts `duration`.
    pub fn time(&self, duration: f64) -> f64 {
        duration + self.start_early - self.finish_early + self.penalty
    }

    /// Whether it has anything for the header's lap details.
    fn has_details(&self) -> bool {
        self.start_early != 0.0
            || self.finish_early != 0.0
            || self.flying
            || !self.lap_ends.is_empty()
    }
}

/// Whether a ghost moves in a plane or in space.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// Pixels, with one angle.
    TwoD,
    /// Metres, with a quaternion.
    ThreeD,
}

/// A file's header.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Header {
    /// What the game says of the run.
    pub label: Label,
    /// Ticks a second: the ghost's if there is one, else the replay's.
    pub tick_rate: u32,
    /// Seconds of game time: the ghost's if there is one, else the replay's.
    pub duration: f64,
    /// The ghost's space, if the file holds a ghost.
    pub ghost: Option<Space>,
    /// Whether the file holds a replay.
    pub replay: bool,
    /// The scene that the ghost was recorded in, packed; or nothing.
    pub packed_scene: Vec<u8>,
}

/// The fixed fields of version 1. Frozen.
#[derive(Serialize, Deserialize)]
struct HeaderV1<'a> {
    flags: u8,
    tick_rate: u32,
    /// The duration, rounded up. Only if that is not exact does the duration itself follow.
    ticks: u32,
    level_id: &'a str,
    level_revision: i64,
}

/// The bits of [`HeaderV1::flags`]. From `OFF_TICK_DURATION` on, each says that a part follows.
const GHOST_2D: u8 = 1;
const GHOST_3D: u8 = 2;
const REPLAY: u8 = 4;
const OFF_TICK_DURATION: u8 = 8;
const LAP: u8 = 16;
const METADATA: u8 = 32;
const LAP_DETAILS: u8 = 64;
const SCENE: u8 = 128;

/// The first tick at or after `duration`, where a run's last sample lies.
pub fn last_tick(duration: f64, tick_rate: u32) -> u32 {
    // A sum of deltas may lie a hair above a whole tick, and must not count as the next.
    (duration * f64::from(tick_rate) - 1e-6).ceil() as u32
}

impl Header {
    /// The time that a leaderboard shows.
    pub fn lap_time(&self) -> f64 {
        self.label.lap_time(self.duration)
    }

    /// Appends the fields, without the frame that the container puts around them.
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let Label {
            level_id,
            level_revision,
            metadata,
            lap,
        } = &self.label;
        let ticks = last_tick(self.duration, self.tick_rate);
        let off_tick = f64::from(ticks) / f64::from(self.tick_rate) != self.duration;
        let detailed_lap = lap.as_ref().filter(|lap| lap.has_details());
        let flags = [
            (self.ghost == Some(Space::TwoD), GHOST_2D),
            (self.ghost == Some(Space::ThreeD), GHOST_3D),
            (self.replay, REPLAY),
            (off_tick, OFF_TICK_DURATION),
            (lap.is_some(), LAP),
            (!metadata.is_empty(), METADATA),
            (detailed_lap.is_some(), LAP_DETAILS),
            (!self.packed_scene.is_empty(), SCENE),
        ];
        let fixed = HeaderV1 {
            flags: flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum(),
            tick_rate: self.tick_rate,
            ticks,
            level_id,
            level_revision: *level_revision,
        };
        put(out, &fixed);
        if off_tick {
            put(out, &self.duration);
        }
        if let Some(lap) = lap {
            put(out, &(1 + lap.splits.len()));
            for &seconds in std::iter::once(&lap.penalty).chain(&lap.splits) {
                write_seconds(out, seconds, self.tick_rate);
            }
        }
        if !metadata.is_empty() {
            write_pairs(metadata, out);
        }
        // These come last, where a reader that does not know them ignores them.
        if let Some(lap) = detailed_lap {
            put(out, &(lap.flying, 2 + lap.lap_ends.len()));
            for &seconds in [lap.start_early, lap.finish_early]
                .iter()
                .chain(&lap.lap_ends)
            {
                write_seconds(out, seconds, self.tick_rate);
            }
        }
        if !self.packed_scene.is_empty() {
            put(out, &self.packed_scene);
        }
    }

    /// Bytes after the known fields, and unknown flags, belong to later writers and are ignored.
    pub(crate) fn read(reader: &mut Reader<'_>, budget: &mut Budget) -> Result<Self> {
        let fixed: HeaderV1 = reader.get()?;
        let has = |flag: u8| fixed.flags & flag != 0;
        let tick_rate = fixed.tick_rate;
        if !(1..=Limits::TICK_RATE).contains(&tick_rate) {
            return Err(Error::malformed(format!("its tick rate is {tick_rate}")));
        }
        let duration = match has(OFF_TICK_DURATION) {
            true => checked_seconds(reader.get()?)?,
            false => f64::from(fixed.ticks) / f64::from(tick_rate),
        };
        budget.limits().check_seconds(duration)?;
        if last_tick(duration, tick_rate) != fixed.ticks {
            return Err(Error::malformed("its duration and its tick count disagree"));
        }
        let ghost = match (has(GHOST_2D), has(GHOST_3D)) {
            (true, true) => return Err(Error::malformed("its ghost is both 2D and 3D")),
            (true, false) => Some(Space::TwoD),
            (false, true) => Some(Space::ThreeD),
            (false, false) => None,
        };
        let mut lap = has(LAP)
            .then(|| read_lap(reader, budget, tick_rate))
            .transpose()?;
        let metadata = has(METADATA)
            .then(|| read_pairs(reader, budget))
            .transpose()?;
        if has(LAP_DETAILS)
            && let Some(lap) = &mut lap
        {
            read_lap_details(lap, reader, budget, tick_rate)?;
            if lap.finish_early > duration + lap.start_early {
                return Err(Error::malformed("its lap ends before it starts"));
            }
        }
        let packed_scene: &[u8] = if has(SCENE) { reader.get()? } else { &[] };
        budget.charge_block(fixed.level_id.len() + packed_scene.len())?;
        let label = Label {
            level_id: fixed.level_id.to_owned(),
            level_revision: fixed.level_revision,
            metadata: metadata.unwrap_or_default(),
            lap,
        };
        Ok(Self {
            label,
            tick_rate,
            duration,
            ghost,
            replay: has(REPLAY),
            packed_scene: packed_scene.to_vec(),
        })
    }
}

/// One list of times: the penalty, and then the splits.
fn read_lap(reader: &mut Reader<'_>, budget: &mut Budget, tick_rate: u32) -> Result<Lap> {
    let mut splits = read_times(reader, budget, tick_rate)?;
    if splits.is_empty() {
        return Err(Error::malformed("its lap has no times"));
    }
    let penalty = splits.remove(0);
    Ok(Lap {
        penalty,
        splits,
        ..Lap::default()
    })
}

/// Whether it was flying, and one list of times: how early it started, how early it finished, and then
/// the ends of its laps.
fn read_lap_details(
    lap: &mut Lap,
    reader: &mut Reader<'_>,
    budget: &mut Budget,
    tick_rate: u32,
) -> Result<()> {
    lap.flying = reader.get()?;
    lap.lap_ends = read_times(reader, budget, tick_rate)?;
    let &[start_early, finish_early, ..] = lap.lap_ends.as_slice() else {
        return Err(Error::malformed("its lap has no start and finish"));
    };
    (lap.start_early, lap.finish_early) = (start_early, finish_early);
    lap.lap_ends.drain(..2);
    Ok(())
}

/// A list of what [`write_seconds`] wrote: a count of ticks plus one, or 0 and then a float.
fn read_times(reader: &mut Reader<'_>, budget: &mut Budget, tick_rate: u32) -> Result<Vec<f64>> {
    reader.list(budget, |reader, _| match reader.get::<u32>()? {
        0 => checked_seconds(reader.get()?),
        ticks => Ok(f64::from(ticks - 1) / f64::from(tick_rate)),
    })
}

/// Most times are whole ticks, which take one to three bytes in place of nine.
fn write_seconds(out: &mut Vec<u8>, seconds: f64, tick_rate: u32) {
    let ticks = last_tick(seconds, tick_rate);
    match ticks.checked_add(1) {
        Some(code) if f64::from(ticks) / f64::from(tick_rate) == seconds => put(out, &code),
        _ => put(out, &(0u32, seconds)),
    }
}

/// A time from a file, unless it is negative or not a number, which would spoil every ranking.
fn checked_seconds(seconds: f64) -> Result<f64> {
    if seconds.is_finite() && seconds >= 0.0 {
        Ok(seconds)
    } else {
        Err(Error::malformed(format!(
            "it holds a time of {seconds} seconds"
        )))
    }
}
