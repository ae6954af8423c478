//! What a file says of itself, readable without its body.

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

/// The timing of a finished lap.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lap {
    /// Seconds added to the duration to give the lap time.
    pub penalty: f64,
    /// The lap time at each gate, in seconds.
    pub splits: Vec<f64>,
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
}

/// The fixed fields of version 1. Frozen.
#[derive(Serialize, Deserialize)]
struct HeaderV1<'a> {
    flags: u8,
    tick_rate: u32,
    ticks: u32,
    level_id: &'a str,
    level_revision: i64,
}

const GHOST_2D: u8 = 1;
const GHOST_3D: u8 = 2;
const REPLAY: u8 = 4;
const OFF_TICK_DURATION: u8 = 8;
const LAP: u8 = 16;
const METADATA: u8 = 32;

/// The first tick at or after `duration`, where a run's last sample lies.
pub fn last_tick(duration: f64, tick_rate: u32) -> u32 {
    (duration * f64::from(tick_rate) - 1e-6).ceil() as u32
}

impl Header {
    /// The duration with a lap's penalty: the time that a leaderboard shows.
    pub fn lap_time(&self) -> f64 {
        self.duration + self.label.lap.as_ref().map_or(0.0, |lap| lap.penalty)
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let Label {
            level_id,
            level_revision,
            metadata,
            lap,
        } = &self.label;
        let ticks = last_tick(self.duration, self.tick_rate);
        let off_tick = f64::from(ticks) / f64::from(self.tick_rate) != self.duration;
        let flags = [
            (self.ghost == Some(Space::TwoD), GHOST_2D),
            (self.ghost == Some(Space::ThreeD), GHOST_3D),
            (self.replay, REPLAY),
            (off_tick, OFF_TICK_DURATION),
            (lap.is_some(), LAP),
            (!metadata.is_empty(), METADATA),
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
        let lap = has(LAP)
            .then(|| read_lap(reader, budget, tick_rate))
            .transpose()?;
        let metadata = has(METADATA)
            .then(|| read_pairs(reader, budget))
            .transpose()?;
        budget.charge_block(fixed.level_id.len())?;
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
        })
    }
}

fn read_lap(reader: &mut Reader<'_>, budget: &mut Budget, tick_rate: u32) -> Result<Lap> {
    let mut splits = reader.list(budget, |reader, _| match reader.get::<u32>()? {
        0 => checked_seconds(reader.get()?),
        ticks => Ok(f64::from(ticks - 1) / f64::from(tick_rate)),
    })?;
    if splits.is_empty() {
        return Err(Error::malformed("its lap has no times"));
    }
    let penalty = splits.remove(0);
    Ok(Lap { penalty, splits })
}

/// Most times are whole ticks, which take one to three bytes in place of nine.
fn write_seconds(out: &mut Vec<u8>, seconds: f64, tick_rate: u32) {
    let ticks = last_tick(seconds, tick_rate);
    match ticks.checked_add(1) {
        Some(code) if f64::from(ticks) / f64::from(tick_rate) == seconds => put(out, &code),
        _ => put(out, &(0u32, seconds)),
    }
}

fn checked_seconds(seconds: f64) -> Result<f64> {
    if seconds.is_finite() && seconds >= 0.0 {
        Ok(seconds)
    } else {
        Err(Error::malformed(format!(
            "it holds a time of {seconds} seconds"
        )))
    }
}
