//! What a cell holds: part of a pose, or a value of some other column.

use anyhow::{Result, bail, ensure};
use ghost_core::Value;
use glam::DVec4;

use super::header::TableHeader;
use super::kind::{ColumnKind, boolean, float};
use super::number::DecimalMark;
use super::rows::Row;
use super::text::unguard;
use crate::terminal::quoted;

/// One row's pose. Numbers that the table does not have are 0.
#[derive(Clone, Copy)]
pub struct PoseCells {
    pub position: DVec4,
    /// An angle, or a unit quaternion.
    pub rotation: DVec4,
    pub scale: DVec4,
}

impl PoseCells {
    pub fn read(header: &TableHeader, row: &Row, mark: DecimalMark) -> Result<Self> {
        let part = |columns: &[usize]| -> Result<DVec4> {
            let mut numbers = DVec4::ZERO;
            for (index, &column) in columns.iter().enumerate() {
                numbers[index] = number(header, row, column, mark)?;
            }
            Ok(numbers)
        };
        let position = part(&header.position)?;
        let mut rotation = part(&header.rotation)?;
        if header.rotation.len() == 4 {
            let length = rotation.length();
            ensure!(
                (0.9..=1.1).contains(&length),
                "row {}: qx, qy, qz, qw is not a rotation: its length is {length:.3}, not 1",
                row.number
            );
            rotation /= length;
        }
        Ok(Self {
            position,
            rotation,
            scale: part(&header.scale)?,
        })
    }
}

/// The number in a column that must have one.
pub fn number(header: &TableHeader, row: &Row, column: usize, mark: DecimalMark) -> Result<f64> {
    let cell = row.cells[column].trim();
    if let Some(number) = mark.parse(cell) {
        return Ok(number * header.factors[column]);
    }
    let (line, name, shown) = (row.number, header.names[column].trim(), quoted(cell));
    let has_digits = |column| row.cells[column].contains(char::is_numeric);
    match mark {
        _ if !header.numeric().any(has_digits) => bail!(
            "row {line} has no numbers, and {name} is {shown}; remove rows of units or remarks"
        ),
        _ if cell.is_empty() => bail!("row {line}: {name} is empty"),
        _ if DecimalMark::of(cell).is_none() => {
            bail!("row {line}: {name} is {shown}, which is not a finite number")
        }
        DecimalMark::Point => bail!(
            "row {line}: {name} is {shown}, but the file has decimal points; \
             use one decimal mark and no thousands separators"
        ),
        DecimalMark::Comma => bail!(
            "row {line}: {name} is {shown}, but the file has decimal commas; \
             use one decimal mark and no thousands separators"
        ),
    }
}

/// The value of a cell in a column of this kind. An empty cell is null, except among text.
pub fn cell_value(kind: ColumnKind, cell: &str, mark: DecimalMark) -> Value {
    let value = match kind {
        ColumnKind::Empty => None,
        ColumnKind::Bool => boolean(cell).map(Value::Bool),
        ColumnKind::Int | ColumnKind::LongInt => cell.parse().ok().map(Value::Int),
        ColumnKind::Float => float(cell, mark).map(Value::Float),
        ColumnKind::Text => Some(Value::String(unguard(cell).into())),
    };
    value.unwrap_or_default()
}
