//! What a cell holds: part of a pose, or a value of some other column.

use anyhow::{Result, bail, ensure};
use ghost_core::Value;
use glam::DVec4;

use super::header::Header;
use super::number::Decimal;
use super::rows::Row;
use super::text::{boolean, unguard};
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
    pub fn read(header: &Header, row: &Row, mark: Decimal) -> Result<Self> {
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
pub fn number(header: &Header, row: &Row, column: usize, mark: Decimal) -> Result<f64> {
    let cell = row.cells[column].trim();
    if let Some(number) = mark.parse(cell) {
        return Ok(number);
    }
    let (line, name, shown) = (row.number, header.names[column].trim(), quoted(cell));
    let has_digits = |column| row.cells[column].contains(char::is_numeric);
    match mark {
        _ if !header.numeric().any(has_digits) => bail!(
            "row {line} has no numbers, and {name} is {shown}; remove rows of units or remarks"
        ),
        _ if cell.is_empty() => bail!("row {line}: {name} is empty"),
        _ if Decimal::of(cell).is_none() => {
            bail!("row {line}: {name} is {shown}, which is not a finite number")
        }
        Decimal::Point => bail!(
            "row {line}: {name} is {shown}, but the file has decimal points; \
             use one decimal mark and no thousands separators"
        ),
        Decimal::Comma => bail!(
            "row {line}: {name} is {shown}, but the file has decimal commas; \
             use one decimal mark and no thousands separators"
        ),
    }
}

/// The type of a column that is not part of the pose: the narrowest that keeps every cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Empty,
    Bool,
    Int,
    /// Whole numbers, some of which a float cannot hold.
    LongInt,
    Float,
    Text,
}

impl Kind {
    pub fn of(cell: &str, mark: Decimal) -> Self {
        let digits = cell.strip_prefix(['-', '+']).unwrap_or(cell);
        if cell.is_empty() {
            Self::Empty
        } else if boolean(cell).is_some() {
            Self::Bool
        } else if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            // "007", "+49" and twenty digits would not come back as they were written.
            match cell.parse::<i64>() {
                Ok(number) if number.to_string() != cell => Self::Text,
                Ok(number) if number.unsigned_abs() > 1 << 53 => Self::LongInt,
                Ok(_) => Self::Int,
                Err(_) => Self::Text,
            }
        } else if float(cell, mark).is_some() {
            Self::Float
        } else {
            Self::Text
        }
    }

    /// The kind of a column that holds both.
    pub fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Empty, kind) | (kind, Self::Empty) => kind,
            (Self::Int, kind @ (Self::LongInt | Self::Float))
            | (kind @ (Self::LongInt | Self::Float), Self::Int) => kind,
            _ if self == other => self,
            _ => Self::Text,
        }
    }

    /// The value of a cell in a column of this kind. An empty cell is null, except among text.
    pub fn value(self, cell: &str, mark: Decimal) -> Value {
        let value = match self {
            Self::Empty => None,
            Self::Bool => boolean(cell).map(Value::Bool),
            Self::Int | Self::LongInt => cell.parse().ok().map(Value::Int),
            Self::Float => float(cell, mark).map(Value::Float),
            Self::Text => Some(Value::String(unguard(cell).into())),
        };
        value.unwrap_or_default()
    }
}

/// Also the three values that are not finite, as export spells them.
fn float(cell: &str, mark: Decimal) -> Option<f64> {
    match cell {
        "NaN" | "inf" | "-inf" => cell.parse().ok(),
        _ => mark.parse(cell),
    }
}
