//! The section that names a ghost's channels and holds its exact values and events.
//!
//! It is plain postcard, which the container compresses. When each value holds is not here, but
//! among the samples.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::tick_after;
use crate::bytes::{Reader, check_count, put};
use crate::ghost::curve::Lattice;
use crate::ghost::{Channel, CurveKind, GhostEvent, POSITION, ROTATION, SCALE, Track};
use crate::{Budget, Error, Result, Value};

/// The start of a channel's entry in version 1. Frozen.
#[derive(Serialize, Deserialize)]
struct ChannelV1 {
    /// The index in [`KINDS`], plus 8 times the index in [`NAMES`].
    code: u8,
}

/// What a curve adds to its entry in version 1. Frozen.
#[derive(Serialize, Deserialize)]
struct CurveV1 {
    tolerance: f32,
    /// The step between the values that a knot can have, as [`Lattice`] stores it.
    lattice: i32,
}

/// `None` is a channel of steps.
const KINDS: [Option<CurveKind>; 7] = [
    None,
    Some(CurveKind::Scalar),
    Some(CurveKind::Vector2),
    Some(CurveKind::Vector3),
    Some(CurveKind::Vector4),
    Some(CurveKind::Angle),
    Some(CurveKind::Rotation),
];

/// `None` is a name that follows as text.
const NAMES: [Option<&str>; 4] = [None, Some(POSITION), Some(ROTATION), Some(SCALE)];

/// All of a channel but its samples.
pub(super) enum ChannelEntry {
    Curve {
        kind: CurveKind,
        tolerance: f32,
        lattice: Lattice,
    },
    /// Its distinct values, in the order of their first use.
    Steps(Vec<Value>),
}

/// The section as it has been read and checked.
pub(super) struct ChannelTable {
    /// By name, in the order in which the samples have them.
    pub entries: Vec<(String, ChannelEntry)>,
    /// In the order of their ticks.
    pub events: Vec<GhostEvent>,
    /// How many knots, runs and changes the samples hold.
    pub items: u64,
}

/// The section's bytes. `items` is [`ChannelTable::items`].
pub(super) fn write(channels: &[&Channel], events: &[GhostEvent], items: usize) -> Vec<u8> {
    let mut out = Vec::new();
    put(&mut out, &(items, channels.len()));
    for channel in channels {
        let kind = channel.track.as_curve().map(|curve| curve.kind);
        let kind = KINDS.iter().position(|known| *known == kind).unwrap_or(0);
        let name = NAMES
            .iter()
            .position(|known| *known == Some(&channel.name))
            .unwrap_or(0);
        put(
            &mut out,
            &ChannelV1 {
                code: (kind + 8 * name) as u8,
            },
        );
        if name == 0 {
            put(&mut out, &channel.name);
        }
        match &channel.track {
            Track::Curve(curve) => {
                put(
                    &mut out,
                    &CurveV1 {
                        tolerance: curve.tolerance,
                        lattice: curve.lattice.0,
                    },
                );
            }
            Track::Steps(steps) => {
                put(&mut out, &steps.values.len());
                steps.values.iter().for_each(|value| value.write(&mut out));
            }
        }
    }
    put(&mut out, &events.len());
    let mut tick = 0;
    for event in events {
        // Each tick is stored as its distance from the one before.
        put(&mut out, &(event.tick - tick, &event.name));
        event.value.write(&mut out);
        tick = event.tick;
    }
    out
}

impl ChannelTable {
    /// Fails on two channels of one name, an event after the tick `end`, or more than `budget` has.
    pub fn read(bytes: &[u8], end: u32, budget: &mut Budget) -> Result<Self> {
        let mut reader = Reader::new(bytes);
        let (items, count): (u64, u64) = reader.get()?;
        budget.limits().check_channels(count)?;
        let count = check_count(count, reader.rest().len() as u64)?;
        let mut entries = budget.vec(count)?;
        for _ in 0..count {
            entries.push(read_entry(&mut reader, budget)?);
        }
        let names: HashSet<&str> = entries.iter().map(|(name, _)| name.as_str()).collect();
        if names.len() < entries.len() {
            return Err(Error::malformed("two of its channels have one name"));
        }
        budget.limits().check_events(reader.clone().count(1)?)?;
        let mut tick = 0;
        let events = reader.list(budget, |reader, budget| {
            tick = tick_after(tick, reader.get()?, end)?;
            Ok(GhostEvent {
                tick,
                name: reader.string(budget)?,
                value: Value::read(reader, budget)?,
            })
        })?;
        reader.finish()?;
        Ok(Self {
            entries,
            events,
            items,
        })
    }
}

/// One channel's name and entry.
fn read_entry(reader: &mut Reader<'_>, budget: &mut Budget) -> Result<(String, ChannelEntry)> {
    let ChannelV1 { code } = reader.get()?;
    let (Some(&kind), Some(&name)) = (
        KINDS.get(usize::from(code % 8)),
        NAMES.get(usize::from(code / 8)),
    ) else {
        return Err(Error::malformed(format!("{code} is not a kind of channel")));
    };
    let name = match name {
        Some(name) => name.to_owned(),
        None => reader.string(budget)?,
    };
    let Some(kind) = kind else {
        return Ok((name, ChannelEntry::Steps(reader.list(budget, Value::read)?)));
    };
    let CurveV1 { tolerance, lattice } = reader.get()?;
    if !tolerance.is_finite() || tolerance <= 0.0 || lattice == 0 {
        return Err(Error::malformed(format!(
            "a curve has a tolerance of {tolerance} or no step"
        )));
    }
    Ok((
        name,
        ChannelEntry::Curve {
            kind,
            tolerance,
            lattice: Lattice(lattice),
        },
    ))
}
