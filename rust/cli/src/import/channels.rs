//! The columns beside the pose, as channels of exact values.
//!
//! A channel has one type, and a cell alone does not show it: `1` may stand in a column of floats
//! or of text. So the table is gone through once for the types, before any value is stored.

use anyhow::Result;
use ghost_core::ghost::{GhostBuilder, POSITION, ROTATION, SCALE, StepsId};

use super::columns::Columns;
use crate::table::{ColumnKind, DecimalMark, PREFIX};
use crate::terminal::quoted;

/// A channel for each column that is neither the time, the pose nor a curve.
pub struct ExactChannels {
    /// Each one's place in the table, the type of its values, and its channel.
    columns: Vec<(usize, ColumnKind, StepsId)>,
    mark: DecimalMark,
}

/// What the cells of a column have been so far.
#[derive(Clone, Default)]
struct ColumnSurvey {
    kind: ColumnKind,
    has_numbers: bool,
    /// The row and the quoted cell. One typing error turns a column of numbers into text, and a
    /// note says where it is.
    first_text: Option<(usize, String)>,
}

impl ExactChannels {
    /// Adds the channels, and reads the whole table to learn each column's kind.
    pub fn new(builder: &mut GhostBuilder, all: &Columns, notes: &mut Vec<String>) -> Result<Self> {
        let (header, mark) = (&all.table, all.mark);
        let mut columns = Vec::new();
        for &column in &all.others {
            let id = builder.add_steps(&channel_name(&header.names[column]))?;
            columns.push((column, ColumnKind::Empty, id));
        }
        let mut surveys = vec![ColumnSurvey::default(); columns.len()];
        if columns.is_empty() {
            return Ok(Self { columns, mark });
        }
        for row in header.rows() {
            let row = row?;
            for (survey, &column) in surveys.iter_mut().zip(&all.others) {
                let cell = &row.cells[column];
                let kind = ColumnKind::of(cell, mark);
                survey.kind = survey.kind.with(kind);
                survey.has_numbers |= matches!(kind, ColumnKind::Int | ColumnKind::Float);
                if kind == ColumnKind::Text {
                    survey
                        .first_text
                        .get_or_insert_with(|| (row.number, quoted(cell)));
                }
            }
        }
        for ((column, kind, _), survey) in columns.iter_mut().zip(surveys) {
            *kind = survey.kind;
            if survey.has_numbers
                && let Some((row, cell)) = survey.first_text
            {
                let name = quoted(&header.names[*column]);
                notes.push(format!(
                    "row {row}: column {name} holds {cell}, so all of it is kept as text"
                ));
            }
        }
        Ok(Self { columns, mark })
    }

    /// Gives each channel its value from `tick` on. A second call for a tick replaces the first.
    pub fn push(
        &self,
        builder: &mut GhostBuilder,
        tick: u32,
        cells: &csv::StringRecord,
    ) -> ghost_core::Result<()> {
        self.columns.iter().try_for_each(|&(column, kind, id)| {
            builder.push_step(id, tick, &kind.value(&cells[column], self.mark))
        })
    }
}

/// The channel that a column becomes.
pub fn channel_name(column: &str) -> String {
    let prefix = if is_reserved(column) { PREFIX } else { "" };
    format!("{prefix}{column}")
}

/// The column that a channel was imported from, or else the channel's own name.
pub fn column_name(channel: &str) -> &str {
    channel
        .strip_prefix(PREFIX)
        .filter(|name| is_reserved(name))
        .unwrap_or(channel)
}

/// Whether a column is called as one of the root's channels is, such as a racer's `position` in the
/// field.
fn is_reserved(name: &str) -> bool {
    [POSITION, ROTATION, SCALE].contains(&name.trim_start_matches(PREFIX))
}
