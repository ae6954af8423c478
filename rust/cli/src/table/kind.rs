//! The types that a column can have.
//!
//! Each cell has a kind, and a column's is all of those joined by [`ColumnKind::with`]. Text is the
//! last resort, as it can hold any cell without loss.

use ghost_core::Value;

use super::number::DecimalMark;
use super::text::unguard;

/// The type of a column that is not part of the pose: the narrowest that keeps every cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColumnKind {
    /// No cell has anything in it.
    #[default]
    Empty,
    /// `true` and `false`.
    Bool,
    /// Whole numbers, which may also stand in a column of floats.
    Int,
    /// Whole numbers, some of which a float cannot hold.
    LongInt,
    /// Numbers, of which some have a fraction.
    Float,
    /// Anything else, and any mixture that no other kind keeps.
    Text,
}

impl ColumnKind {
    /// The narrowest kind for one cell.
    pub fn of(cell: &str, mark: DecimalMark) -> Self {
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

    /// The value of a cell in a column of this kind. An empty cell is null, except among text.
    pub fn value(self, cell: &str, mark: DecimalMark) -> Value {
        let value = match self {
            Self::Empty => None,
            Self::Bool => boolean(cell).map(Value::Bool),
            Self::Int | Self::LongInt => cell.parse().ok().map(Value::Int),
            Self::Float => float(cell, mark).map(Value::Float),
            Self::Text => Some(Value::String(unguard(cell).into())),
        };
        value.unwrap_or_default()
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
}

/// Also the three values that are not finite, as export spells them.
fn float(cell: &str, mark: DecimalMark) -> Option<f64> {
    match cell {
        "NaN" | "inf" | "-inf" => cell.parse().ok(),
        _ => mark.parse(cell),
    }
}

/// `true` or `false`, in any letter case.
fn boolean(cell: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find_map(|(word, value)| cell.eq_ignore_ascii_case(word).then_some(value))
}
