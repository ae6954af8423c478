//! Finds the row of column names, and reads the rows below it.
//!
//! The separator is not guessed from how often a character occurs. The names that we need are
//! known, so the right line and the right separator are those under which these names appear.

use anyhow::{Result, anyhow, bail, ensure};

use super::names::{ColumnMap, is_named};
use super::number::DecimalMark;
use super::rows::{Row, rows};
use super::text::unguard;
use crate::terminal::quoted;

/// In the order in which they are tried.
const SEPARATORS: [u8; 4] = *b",;\t|";
/// Loggers write a title and their settings above the names, but not more than this.
const MAX_LINES_ABOVE: usize = 100;
/// Each of those lines is parsed once for each separator, so only so much of it is.
const MAX_HEADER_BYTES: usize = 1 << 20;

/// The table in a file's text.
pub struct TableHeader<'a> {
    /// From the line of the names on.
    text: &'a str,
    map: &'a ColumnMap,
    /// The line that holds the names, from 1.
    pub line: usize,
    /// The one under which that line has the names.
    pub separator: u8,
    /// Our name for each column.
    pub names: Vec<String>,
    /// How many rows, from the names on, hold no data.
    head_rows: usize,
}

impl<'a> TableHeader<'a> {
    /// Takes the first line that names the needed columns, under whichever separator it does.
    pub fn find(text: &'a str, map: &'a ColumnMap) -> Result<Self> {
        ensure!(!text.trim().is_empty(), "the file is empty");
        // For the error: the names that the best line lacks, and its number.
        let mut closest: Option<(Vec<String>, usize)> = None;
        let mut first_numbers = None;
        let mut rest = text;
        for line in 1..=MAX_LINES_ABOVE {
            let start = &rest[..rest.floor_char_boundary(MAX_HEADER_BYTES)];
            for separator in SEPARATORS {
                // A blank line gives a later row, which gets its own turn.
                let row = rows(start, separator, line).next();
                let Some(Ok(row)) = row.filter(|row| matches!(row, Ok(row) if row.number == line))
                else {
                    continue;
                };
                let (missing, has_any) = map.missing_names(&row);
                if missing.is_empty() {
                    if let Some(above) = first_numbers {
                        bail!("row {above}: data stands above the column names in row {line}");
                    }
                    let names = row.cells.iter().map(|it| map.rename(&unguard(it)));
                    return Ok(Self {
                        text: rest,
                        map,
                        line,
                        separator,
                        names: names.collect(),
                        head_rows: 1,
                    });
                }
                let is_closer = |(names, _): &(Vec<_>, _)| missing.len() < names.len();
                if has_any && closest.as_ref().is_none_or(is_closer) {
                    closest = Some((missing, line));
                }
                if is_data(&row) {
                    first_numbers.get_or_insert(line);
                }
            }
            let Some(end) = rest.find(['\r', '\n']) else {
                break;
            };
            rest = &rest[end + 1 + usize::from(rest[end..].starts_with("\r\n"))..];
        }
        match closest {
            Some((missing, line)) => {
                bail!(
                    "row {line}: no column is named {}; --column maps other names",
                    missing.join(", nor ")
                )
            }
            None => bail!(
                "no row names the columns; the table needs tick or time, x and y, \
                 separated by commas, semicolons or tabs, and --column maps other names; \
                 if this is a workbook or an archive, save the sheet as \"CSV UTF-8\""
            ),
        }
    }

    /// The first column with this name of ours.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|it| is_named(it, name))
    }

    /// Passes over the rows below the names that have no number in the columns `numeric`, and
    /// returns the first of them.
    pub fn take_units(&mut self, numeric: &[usize]) -> Option<Row> {
        let has_none = |row: &Row| {
            let mut cells = numeric.iter().filter_map(|&it| row.cells.get(it));
            !cells.any(|cell| {
                cell.trim_start_matches(['-', '+', '.'])
                    .starts_with(char::is_numeric)
            })
        };
        let below = rows(self.text, self.separator, self.line).skip(1);
        let mut remarks = below.map_while(Result::ok).take_while(has_none);
        let units = remarks.next()?;
        self.head_rows += 1 + remarks.count();
        Some(units)
    }

    /// The number in a cell that must have one. The error names the row, the column and the fault.
    pub fn number(&self, row: &Row, column: usize, mark: DecimalMark) -> Result<f64> {
        let cell = row.cells[column].trim();
        mark.parse(cell).ok_or_else(|| {
            let fault = match (DecimalMark::of(cell), mark) {
                (None, _) => "which is not a finite number",
                (_, DecimalMark::Point) => "but the file has decimal points; use one decimal mark",
                (_, DecimalMark::Comma) => "but the file has decimal commas; use one decimal mark",
            };
            let (line, name) = (row.number, self.names[column].trim());
            match cell {
                "" => anyhow!("row {line}: {name} is empty"),
                _ => anyhow!("row {line}: {name} is {}, {fault}", quoted(cell)),
            }
        })
    }

    /// The rows below the names, each with a cell for every named column. Each call parses the text
    /// again, so that the rows take no memory.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row>> {
        // A separator at the end of each line adds a column that has no name, and needs no cell.
        let named = self.names.iter().rposition(|name| !name.is_empty());
        let named = named.map_or(0, |last| last + 1);
        let rows = rows(self.text, self.separator, self.line).skip(self.head_rows);
        // A table that was copied from a chat ends with the fence of its block of code.
        let is_fence = |row: &Row| row.cells.len() == 1 && &row.cells[0] == "```";
        let rows = rows.filter(move |row| !row.as_ref().is_ok_and(is_fence));
        rows.map(move |row| {
            let row = row?;
            let (number, found) = (row.number, row.cells.len());
            ensure!(
                !self.map.missing_names(&row).0.is_empty(),
                "row {number} names the columns again; import one run at a time"
            );
            ensure!(
                found >= named,
                "row {number} has {found} of {named} cells; it starts with {}",
                quoted(&row.cells[0])
            );
            // A first column with no name holds row numbers, as pandas and R write them.
            let stray = row.cells.iter().enumerate().skip(1).find(|(index, cell)| {
                !cell.is_empty() && self.names.get(*index).is_none_or(String::is_empty)
            });
            if let Some((index, cell)) = stray {
                bail!(
                    "row {number}: cell {} holds {}, but its column has no name; \
                     a cell that contains the separator needs quotes",
                    index + 1,
                    quoted(cell)
                );
            }
            Ok(row)
        })
    }
}

/// Whether a row has enough numbers to be a time and a position.
fn is_data(row: &Row) -> bool {
    let is_number = |cell: &&str| {
        DecimalMark::Point
            .parse(cell)
            .or(DecimalMark::Comma.parse(cell))
            .is_some()
    };
    row.cells.iter().filter(is_number).count() >= 3
}
