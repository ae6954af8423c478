//! The types that a column can have.

use super::number::DecimalMark;

/// The type of a column that is not part of the pose: the narrowest that keeps every cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColumnKind {
    #[default]
    Empty,
    Bool,
    Int,
    /// Whole numbers, some of which a float cannot hold.
    LongInt,
    Float,
    Text,
}

impl ColumnKind {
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
pub fn float(cell: &str, mark: DecimalMark) -> Option<f64> {
    match cell {
        "NaN" | "inf" | "-inf" => cell.parse().ok(),
        _ => mark.parse(cell),
    }
}

/// `true` or `false`, in any letter case.
pub fn boolean(cell: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find_map(|(word, value)| cell.eq_ignore_ascii_case(word).then_some(value))
}
