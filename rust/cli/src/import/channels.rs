//! The columns beside the pose, as channels of exact values.

use anyhow::Result;
use ghost_core::ghost::{GhostBuilder, POSITION, ROTATION, SCALE, StepsId};

use crate::table::{Decimal, Header, Kind};
use crate::terminal::quoted;

/// Starts the channel name of a column that is called as one of the root's channels are, such as a
/// racer's `position` in the field.
const PREFIX: &str = "column/";

pub struct Channels {
    columns: Vec<(usize, Kind, StepsId)>,
    mark: Decimal,
}

#[derive(Clone, Default)]
struct Survey {
    kind: Kind,
    has_numbers: bool,
    first_text: Option<(usize, String)>,
}

impl Channels {
    /// Reads the whole table to learn each column's kind.
    pub fn new(
        builder: &mut GhostBuilder,
        header: &Header,
        mark: Decimal,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut columns = Vec::new();
        for &column in &header.others {
            let name = &header.names[column];
            let prefix = if is_reserved(name) { PREFIX } else { "" };
            columns.push((
                column,
                Kind::Empty,
                builder.add_steps(&format!("{prefix}{name}"))?,
            ));
        }
        let mut surveys = vec![Survey::default(); columns.len()];
        for row in header.rows().take_while(|_| !columns.is_empty()) {
            let row = row?;
            for (survey, &column) in surveys.iter_mut().zip(&header.others) {
                let cell = &row.cells[column];
                let kind = Kind::of(cell, mark);
                survey.kind = survey.kind.with(kind);
                survey.has_numbers |= matches!(kind, Kind::Int | Kind::Float);
                if kind == Kind::Text {
                    survey
                        .first_text
                        .get_or_insert_with(|| (row.number, quoted(cell)));
                }
            }
        }
        for ((column, kind, _), survey) in columns.iter_mut().zip(surveys) {
            *kind = survey.kind;
            if let Some((row, cell)) = survey.first_text.filter(|_| survey.has_numbers) {
                let name = quoted(&header.names[*column]);
                notes.push(format!(
                    "row {row}: column {name} holds {cell}, so all of it is kept as text"
                ));
            }
        }
        Ok(Self { columns, mark })
    }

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

/// The column that a channel was imported from, or else the channel's own name.
pub fn column_name(channel: &str) -> &str {
    channel
        .strip_prefix(PREFIX)
        .filter(|name| is_reserved(name))
        .unwrap_or(channel)
}

fn is_reserved(name: &str) -> bool {
    [POSITION, ROTATION, SCALE].contains(&name.trim_start_matches(PREFIX))
}
