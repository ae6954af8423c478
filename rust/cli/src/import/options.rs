//! How a table is to be read, and the parsers of the options that say so.
//!
//! Each option settles something that the table itself may leave open. What the user gives goes
//! before what the table shows.

use anyhow::{Context, Result, ensure};
use ghost_core::Limits;

use super::units::AngleUnit;
use crate::table::{ColumnMap, DecimalMark, known_name};

/// How to read a table.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// Ticks a second. Without it: what the `tick` and `time` columns imply together, else 60.
    pub rate: Option<u32>,
    /// The decimal mark. Without it: the one that the numbers show.
    pub decimal: Option<DecimalMark>,
    /// Whether the first row becomes tick 0.
    pub start_at_zero: bool,
    /// Other names of columns.
    pub columns: ColumnMap,
    /// A column of the time or the pose, and what its numbers are multiplied by.
    pub factors: Vec<(String, f64)>,
    /// Such a column, and the number in it that becomes 0. Without one: that of the first row.
    pub origins: Vec<(String, Option<f64>)>,
    /// The unit of the angles. Without it: the one in the row of units, else radians.
    pub angles: Option<AngleUnit>,
    /// What the ghost may not exceed.
    pub limits: Limits,
}

/// Reads the value of `--column`.
pub(super) fn parse_rename(text: &str) -> Result<(String, String)> {
    let (ours, theirs) = text.split_once('=').unwrap_or_default();
    let (ours, theirs) = (ours.trim(), theirs.trim());
    ensure!(
        !ours.is_empty() && !theirs.is_empty(),
        "expected our name and then the file's, such as x=PosX"
    );
    Ok((ours.into(), theirs.into()))
}

/// Reads the value of `--multiply`.
pub(super) fn parse_factor(text: &str) -> Result<(String, f64)> {
    let parsed = text.split_once('=').and_then(|(name, factor)| {
        let factor = DecimalMark::Point
            .parse(factor.trim())
            .filter(|it| *it != 0.0);
        Some((known_name(name)?.into(), factor?))
    });
    parsed.context("expected a column of the time or the pose and a number, such as time=0.001")
}

/// Reads the value of `--origin`.
pub(super) fn parse_origin(text: &str) -> Result<(String, Option<f64>)> {
    let parse = || match text.split_once('=') {
        Some((name, origin)) => Some((
            known_name(name)?.into(),
            Some(DecimalMark::Point.parse(origin.trim())?),
        )),
        None => Some((known_name(text)?.into(), None)),
    };
    parse().context("expected a column of the time or the pose, such as x or x=512000")
}
