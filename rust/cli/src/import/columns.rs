//! What each column of a table is for, and how its numbers become ours.
//!
//! A column's unit comes from the user's options, or else from a row of units below the names.
//! Whatever is assumed or passed over becomes a note, so that no ghost is wrong in silence.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use super::options::ImportOptions;
use super::units::Quantity;
use crate::table::{
    ANGLE, DecimalMark, EULER, POSITION, QUATERNION, Row, SCALE, TableHeader, decimal_mark,
    identity, is_named,
};
use crate::terminal::quoted;

/// The columns that give the rotation.
pub enum RotationColumns {
    /// The ghost never turns.
    None,
    /// In 2D.
    Angle(usize),
    /// Its x, y, z and w.
    Quaternion([usize; 4]),
    /// Yaw, pitch and roll. The last two may be missing.
    Euler([Option<usize>; 3]),
}

/// A table, and the use of each of its columns. Those are given by index, and a part that is absent
/// has none.
pub struct Columns<'a> {
    pub table: TableHeader<'a>,
    /// Of all numbers in the table.
    pub mark: DecimalMark,
    /// At least one of this and `time` is there.
    pub tick: Option<usize>,
    pub time: Option<usize>,
    /// Two columns in 2D, and three in 3D.
    pub position: Vec<usize>,
    pub rotation: RotationColumns,
    /// As many as the position has, or none.
    pub scale: Vec<usize>,
    /// The named columns that are none of the above.
    pub others: Vec<usize>,
    /// What each column's numbers are multiplied by, if their unit was given in any way.
    pub factors: Vec<Option<f64>>,
    /// The number in each column that becomes 0.
    origins: Vec<f64>,
}

impl<'a> Columns<'a> {
    /// Finds the columns by their names. It fails if they contradict each other or the options.
    pub fn new(
        mut table: TableHeader<'a>,
        options: &ImportOptions,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let (tick, time) = (table.column("tick"), table.column("time"));
        let all = |names: &[&str]| -> Vec<usize> {
            names.iter().filter_map(|name| table.column(name)).collect()
        };
        let position = all(&POSITION);
        let rotation = RotationColumns::find(&table)?;
        let mut scale = all(&SCALE[..position.len()]);
        // Half a scale is none, and its columns become channels.
        if scale.len() < position.len() {
            scale.clear();
        }
        let clock = tick.into_iter().chain(time).collect();
        let numeric = [clock, position.clone(), rotation.all(), scale.clone()].concat();
        let others = name_apart(&mut table, &numeric, notes)?;
        let units = table.take_units(&numeric);
        let mark = match options.decimal {
            Some(mark) => mark,
            None => decimal_mark(&table, &numeric, &others, notes)?,
        };
        let mut columns = Self {
            factors: vec![None; table.names.len()],
            origins: vec![0.0; table.names.len()],
            table,
            mark,
            tick,
            time,
            position,
            rotation,
            scale,
            others,
        };
        columns.follow(options, &numeric)?;
        if let Some(units) = units {
            columns.convert(&units, notes);
        }
        columns.note_lookalikes(notes);
        Ok(columns)
    }

    /// The number in a column that must have one, in our unit and from our origin.
    pub fn number(&self, row: &Row, column: usize) -> Result<f64> {
        let number = self.table.number(row, column, self.mark)?;
        Ok((number - self.origins[column]) * self.factors[column].unwrap_or(1.0))
    }

    /// Takes the origins and factors that the user gave.
    fn follow(&mut self, options: &ImportOptions, numeric: &[usize]) -> Result<()> {
        let find = |option: &str, name: &str| match self.table.column(name) {
            Some(column) if numeric.contains(&column) => Ok(column),
            _ => bail!(
                "row {}: {option} names {name}, which is no part of this table's time or pose",
                self.table.line
            ),
        };
        for (name, factor) in &options.factors {
            *self.factors[find("--multiply", name)?].get_or_insert(1.0) *= factor;
        }
        if let Some(unit) = options.angles {
            for column in self.rotation.angles() {
                *self.factors[column].get_or_insert(1.0) *= unit.radians();
            }
        }
        for (name, origin) in &options.origins {
            let column = find("--origin", name)?;
            self.origins[column] = match (origin, self.table.rows().next()) {
                (None, Some(first)) => self.table.number(&first?, column, self.mark)?,
                _ => origin.unwrap_or_default(),
            };
        }
        Ok(())
    }

    /// Heeds a row of units, in the columns for which the user gave no factor.
    fn convert(&mut self, units: &Row, notes: &mut Vec<String>) {
        let mut quantities: Vec<_> = self.time.iter().map(|&it| (it, Quantity::Time)).collect();
        // A pixel has no length.
        if self.position.len() == 3 {
            quantities.extend(self.position.iter().map(|&it| (it, Quantity::Length)));
        }
        let angles = self.rotation.angles().into_iter();
        quantities.extend(angles.map(|it| (it, Quantity::Angle)));
        let mut note = format!("row {} has no numbers, and is read as units", units.number);
        for (column, quantity) in quantities {
            let (name, unit) = (&self.table.names[column], units.cells.get(column));
            let (unit, factor) = (unit.unwrap_or_default(), &mut self.factors[column]);
            let (name, shown) = (name.trim(), quoted(unit));
            note += &match (*factor, quantity.factor(unit)) {
                (Some(_), Some(own)) if own != 1.0 => {
                    format!("; {shown} of {name} gives way to the options")
                }
                (None, Some(own)) if *factor.insert(own) != 1.0 => {
                    format!("; {name} is converted from {shown}")
                }
                (None, None) if !unit.is_empty() => {
                    format!("; {shown} of {name} is unknown, and needs --multiply")
                }
                _ => continue,
            };
        }
        notes.push(note);
    }

    /// Names what looks like a part of the pose but is not read as that.
    fn note_lookalikes(&self, notes: &mut Vec<String>) {
        let mut absent = Vec::new();
        if self.position.len() == 2 {
            absent.push("z");
        }
        if matches!(self.rotation, RotationColumns::None) {
            absent.extend(["rotation", "rot", "angle", "yaw", "heading", "qx", "quat"]);
        }
        for name in self.others.iter().map(|&column| &self.table.names[column]) {
            let mut words = name.split(|character: char| !character.is_alphanumeric());
            if words.any(|word| absent.iter().any(|part| is_named(word, part))) {
                notes.push(format!(
                    "column {} becomes a channel of its own; the pose is read from x, y, rotation \
                     or from x, y, z with qx, qy, qz, qw or yaw, pitch, roll",
                    quoted(name)
                ));
            }
        }
    }
}

impl RotationColumns {
    /// A quaternion goes before angles. A part of one is an error, and not a few more channels.
    fn find(table: &TableHeader) -> Result<Self> {
        let is_3d = table.column("z").is_some();
        let [yaw, pitch, roll] = EULER.map(|name| table.column(name));
        Ok(match QUATERNION.map(|name| table.column(name)) {
            [Some(x), Some(y), Some(z), Some(w)] if is_3d => Self::Quaternion([x, y, z, w]),
            [None, None, None, None] => match table.column(ANGLE[0]).or(yaw) {
                Some(angle) if !is_3d => Self::Angle(angle),
                _ if yaw.is_some() => Self::Euler([yaw, pitch, roll]),
                _ => Self::None,
            },
            _ => {
                let mut needed = ["z"].into_iter().chain(QUATERNION);
                bail!(
                    "row {}: no column is named {}; a 3D rotation needs z, qx, qy, qz and qw",
                    table.line,
                    needed.find(|it| table.column(it).is_none()).unwrap_or("z")
                )
            }
        })
    }

    /// The columns that hold an angle.
    pub fn angles(&self) -> Vec<usize> {
        match self {
            Self::Angle(column) => vec![*column],
            Self::Euler(columns) => columns.iter().flatten().copied().collect(),
            Self::None | Self::Quaternion(_) => Vec::new(),
        }
    }

    /// All columns that it takes.
    fn all(&self) -> Vec<usize> {
        match self {
            Self::Quaternion(columns) => columns.to_vec(),
            _ => self.angles(),
        }
    }
}

/// The named columns beside `numeric`. One whose name is taken gets its number, as in an export.
fn name_apart(
    table: &mut TableHeader,
    numeric: &[usize],
    notes: &mut Vec<String>,
) -> Result<Vec<usize>> {
    let needed: HashSet<_> = (numeric.iter().map(|&it| identity(&table.names[it]))).collect();
    let (mut taken, mut others) = (HashSet::new(), Vec::new());
    for (column, name) in table.names.iter_mut().enumerate() {
        if name.is_empty() || numeric.contains(&column) {
            continue;
        }
        let (line, shown) = (table.line, quoted(name));
        ensure!(
            !needed.contains(&identity(name)),
            "row {line}: two columns are named {shown}; rename the one that is not the time or the pose"
        );
        if taken.contains(name) {
            while taken.contains(name) {
                *name = format!("{name}#{}", column + 1);
            }
            let new = quoted(name);
            notes.push(format!("a second column {shown} becomes the channel {new}"));
        }
        taken.insert(name.clone());
        others.push(column);
    }
    Ok(others)
}
