//! Finds the row of column names, and what each column is for.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use super::names::{ANGLE, ColumnMap, POSITION, QUATERNION, SCALE, identity, is_named};
use super::number::DecimalMark;
use super::rows::{Row, Rows};
use super::text::unguard;
use crate::terminal::quoted;

const SEPARATORS: [u8; 4] = *b",;\t|";
const MAX_LINES_ABOVE: usize = 100;
const MAX_HEADER_BYTES: usize = 1 << 20;

/// The table in a file's text. Columns are given by index; a part that is absent has none.
pub struct TableHeader<'a> {
    text: &'a str,
    map: &'a ColumnMap,
    /// The line that holds the names, from 1.
    pub line: usize,
    pub separator: u8,
    /// Our name for each column.
    pub names: Vec<String>,
    /// What each column's numbers are multiplied by.
    pub factors: Vec<f64>,
    pub tick: Option<usize>,
    pub time: Option<usize>,
    pub position: Vec<usize>,
    pub rotation: Vec<usize>,
    pub scale: Vec<usize>,
    /// The named columns that are none of the above.
    pub others: Vec<usize>,
}

impl<'a> TableHeader<'a> {
    /// Takes the first line that names the needed columns, under whichever separator it does.
    pub fn find(text: &'a str, map: &'a ColumnMap) -> Result<Self> {
        ensure!(!text.trim().is_empty(), "the file is empty");
        let mut closest: Option<(Vec<String>, usize)> = None;
        let mut first_numbers = None;
        let mut rest = text;
        for line in 1..=MAX_LINES_ABOVE {
            let start = &rest[..rest.floor_char_boundary(MAX_HEADER_BYTES)];
            for separator in SEPARATORS {
                let row = Rows::new(start, separator, line).next();
                let Some(Ok(row)) = row.filter(|row| matches!(row, Ok(row) if row.number == line))
                else {
                    continue;
                };
                let (missing, has_any) = map.missing_names(&row);
                if missing.is_empty() {
                    if let Some(above) = first_numbers {
                        bail!("row {above}: data stands above the column names in row {line}");
                    }
                    return Self::new(rest, map, separator, &row);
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

    fn new(text: &'a str, map: &'a ColumnMap, separator: u8, row: &Row) -> Result<Self> {
        let line = row.number;
        let names: Vec<String> = row
            .cells
            .iter()
            .map(|cell| map.rename(&unguard(cell)))
            .collect();
        let mut seen = HashSet::new();
        for name in names.iter().filter(|name| !name.is_empty()) {
            ensure!(
                seen.insert(identity(name)),
                "row {line}: two columns are named {}",
                quoted(name)
            );
        }
        let column = |wanted: &str| names.iter().position(|name| is_named(name, wanted));
        let columns = |wanted: &[&str]| -> Vec<usize> {
            wanted.iter().filter_map(|name| column(name)).collect()
        };

        let position = columns(&POSITION);
        let quaternion = columns(&QUATERNION);
        if !quaternion.is_empty()
            && let Some(name) = ["z"]
                .iter()
                .chain(&QUATERNION)
                .find(|n| column(n).is_none())
        {
            bail!(
                "row {line}: no column is named {name}; a 3D rotation needs z, qx, qy, qz and qw"
            );
        }
        let rotation = match position.len() {
            2 => columns(&ANGLE),
            _ => quaternion,
        };
        let mut scale = columns(&SCALE[..position.len()]);
        if scale.len() < position.len() {
            scale.clear();
        }
        let mut header = Self {
            text,
            map,
            factors: names.iter().map(|name| map.factor(name)).collect(),
            line,
            separator,
            tick: column("tick"),
            time: column("time"),
            position,
            rotation,
            scale,
            others: Vec::new(),
            names,
        };
        let known: Vec<usize> = header.numeric().collect();
        for (name, _) in &map.factors {
            ensure!(
                known.iter().any(|&it| is_named(&header.names[it], name)),
                "row {line}: --multiply names {name}, which is no part of this table's time or pose"
            );
        }
        header.others = (0..header.names.len())
            .filter(|index| !known.contains(index) && !header.names[*index].is_empty())
            .collect();
        Ok(header)
    }

    /// The columns that must hold a number in every row.
    pub fn numeric(&self) -> impl Iterator<Item = usize> {
        let clock = self.tick.iter().chain(&self.time);
        let pose = self
            .position
            .iter()
            .chain(&self.rotation)
            .chain(&self.scale);
        clock.chain(pose).copied()
    }

    /// What is left out, and what looks like part of the pose but is not read as that.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.line > 1 {
            notes.push(format!(
                "the column names are in row {}; what is above is left out",
                self.line
            ));
        }
        if self.names[0].is_empty() {
            notes.push("the first column has no name and is left out".into());
        }
        let mut absent = Vec::new();
        if self.position.len() == 2 {
            absent.push("z");
        }
        if self.rotation.is_empty() {
            absent.extend(["rotation", "rot", "angle", "yaw", "heading", "qx", "quat"]);
        }
        for name in self.others.iter().map(|&column| &self.names[column]) {
            let mut words = name.split(|character: char| !character.is_alphanumeric());
            if words.any(|word| absent.iter().any(|part| is_named(word, part))) {
                notes.push(format!(
                    "column {} becomes a channel of its own; the pose is read from x, y, rotation \
                     or from x, y, z, qx, qy, qz, qw",
                    quoted(name)
                ));
            }
        }
        notes
    }

    /// The rows below the names, each with a cell for every named column.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row>> {
        let named = self.names.iter().rposition(|name| !name.is_empty());
        let named = named.map_or(0, |last| last + 1);
        let rows = Rows::new(self.text, self.separator, self.line).skip(1);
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

fn is_data(row: &Row) -> bool {
    let is_number = |cell: &&str| {
        DecimalMark::Point
            .parse(cell)
            .or(DecimalMark::Comma.parse(cell))
            .is_some()
    };
    row.cells.iter().filter(is_number).count() >= 3
}
