//! The smooth channels of an exported ghost, which come back as curves and not as exact values.
//!
//! Numbers alone do not say that four columns are a rotation, or how exact they need to be. So an
//! export has a column [`CURVES`]. Its first cell gives each curve's kind and tolerance, as
//! `{"Arm:offset":["vector2",0.25]}`, and a later one lists the curves that jump at that tick.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use ghost_core::ghost::{Approach, CurveId, CurveKind, GhostBuilder};

use super::channels::channel_name;
use super::columns::Columns;
use crate::table::Row;

/// The name of the column that describes the curves.
pub const CURVES: &str = "curves";

/// How that column spells the kinds.
pub const KIND_NAMES: [(CurveKind, &str); 6] = [
    (CurveKind::Scalar, "scalar"),
    (CurveKind::Vector2, "vector2"),
    (CurveKind::Vector3, "vector3"),
    (CurveKind::Vector4, "vector4"),
    (CurveKind::Angle, "angle"),
    (CurveKind::Rotation, "rotation"),
];

/// The columns that a curve of this name and kind takes.
pub fn part_names(name: &str, kind: CurveKind) -> Vec<String> {
    let part = |part| format!("{name}.{part}");
    match kind.width() {
        1 => vec![name.to_owned()],
        width => ["x", "y", "z", "w"][..width].iter().map(part).collect(),
    }
}

/// One curve that the table describes.
struct SmoothChannel {
    /// As [`CURVES`] lists it.
    name: String,
    id: CurveId,
    /// The columns of its numbers, in their order.
    parts: Vec<usize>,
}

/// The curves beside the pose. There are none in a table that is no export.
#[derive(Default)]
pub struct SmoothChannels {
    channels: Vec<SmoothChannel>,
    /// The place of [`CURVES`].
    column: usize,
    /// That of the last row that was added.
    last_tick: Option<u32>,
}

impl SmoothChannels {
    /// Takes its columns out of [`Columns::others`]. A curve that lacks one leaves the rest there.
    pub fn new(builder: &mut GhostBuilder, columns: &mut Columns) -> Result<Self> {
        let names = &columns.table.names;
        let mut free: HashMap<_, _> =
            (columns.others.iter().map(|&it| (&*names[it], it))).collect();
        let (Some(column), Some(Ok(first))) = (free.remove(CURVES), columns.table.rows().next())
        else {
            return Ok(Self::default());
        };
        // A table that is no export may have a column of that name, which is then like any other.
        let Ok(described) =
            serde_json::from_str::<BTreeMap<String, (String, f64)>>(&first.cells[column])
        else {
            return Ok(Self::default());
        };
        let mut channels = Vec::new();
        for (name, (kind, tolerance)) in described {
            let Some(&(kind, _)) = KIND_NAMES.iter().find(|it| it.1 == kind) else {
                continue;
            };
            let part_names = part_names(&name, kind);
            if part_names.iter().all(|it| free.contains_key(&**it)) {
                channels.push(SmoothChannel {
                    id: builder.add_curve(&channel_name(&name), kind, tolerance)?,
                    parts: (part_names.iter().filter_map(|it| free.remove(&**it))).collect(),
                    name,
                });
            }
        }
        columns.others.retain(|&it| free.contains_key(&*names[it]));
        Ok(Self {
            channels,
            column,
            last_tick: None,
        })
    }

    /// Adds a row, unless its tick has one.
    pub fn push(
        &mut self,
        builder: &mut GhostBuilder,
        columns: &Columns,
        tick: u32,
        row: &Row,
    ) -> Result<()> {
        if self.channels.is_empty() || self.last_tick.replace(tick) == Some(tick) {
            return Ok(());
        }
        // Most cells of the column are empty, and the first is no list.
        let jumps: HashSet<String> =
            serde_json::from_str(&row.cells[self.column]).unwrap_or_default();
        for SmoothChannel { name, id, parts } in &self.channels {
            let mut sample = [0.0; 4];
            for (number, &column) in sample.iter_mut().zip(parts) {
                *number = columns.number(row, column)?;
            }
            let pushed = builder.push_curve(
                *id,
                tick,
                &sample[..parts.len()],
                Approach::cut_if(jumps.contains(name)),
            );
            pushed.map_err(|error| anyhow::anyhow!("row {}: {error}", row.number))?;
        }
        Ok(())
    }
}
