//! A table whose cells are worked out as it is written, so that its length costs no memory.
//!
//! Columns are added in groups, each with a closure that gives its cells for a tick. Rows are asked
//! for in order, so a closure may keep a cursor into what it reads.

use std::collections::HashSet;
use std::io::{self, Write};

use ghost_core::Value;

use crate::json;
use crate::table::text::{guard, is_literal};
use crate::table::{ColumnKind, DecimalMark, identity};
use crate::terminal::safe_json;

/// Adds a tick's cells of some columns to a row. It is called once for each tick, in order.
type Filler<'a> = Box<dyn FnMut(u32, &mut Vec<Value>) + 'a>;

/// The columns of a table, and how to work out their cells. Writing it uses it up.
pub struct Sheet<'a> {
    rows: u32,
    columns: Vec<Column>,
    /// In the order of the columns. One may fill several.
    fillers: Vec<Filler<'a>>,
    /// The [`identity`] of each name that no further column may have.
    taken: HashSet<String>,
}

/// What is known of a column before any row.
struct Column {
    name: String,
    literals: Literals,
}

/// How a column writes text that reads as a number or a boolean, such as `"12"`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Literals {
    /// As it is, since other cells show import that the column is text.
    Plain,
    /// After an apostrophe, or import would change its type.
    Marked,
}

impl<'a> Sheet<'a> {
    /// A sheet with the columns `tick` and `time`.
    pub fn new(rows: u32, time_of: impl Fn(u32) -> f64 + 'a) -> Self {
        let mut sheet = Self {
            rows,
            columns: Vec::new(),
            fillers: Vec::new(),
            taken: HashSet::new(),
        };
        sheet.add(["tick", "time"], move |tick, row| {
            row.extend([Value::Int(tick.into()), rounded(time_of(tick), 9)]);
        });
        sheet
    }

    /// Keeps later columns from having these names.
    pub fn reserve(&mut self, names: &[&str]) {
        self.taken.extend(names.iter().map(|name| identity(name)));
    }

    /// Adds columns, of which `filler` gives one cell each for every tick. A name that is empty or
    /// taken gets the column's number.
    pub fn add(
        &mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
        filler: impl FnMut(u32, &mut Vec<Value>) + 'a,
    ) {
        for name in names {
            let mut name = name.into();
            while name.is_empty() || !self.taken.insert(identity(&name)) {
                name = format!("{name}#{}", self.columns.len() + 1);
            }
            self.columns.push(Column {
                name,
                literals: Literals::Plain,
            });
        }
        self.fillers.push(Box::new(filler));
    }

    /// Adds a column whose cells are among `values`. `index_at` says which of them a tick has.
    pub fn add_values(
        &mut self,
        name: &str,
        values: &'a [Value],
        mut index_at: impl FnMut(u32) -> usize + 'a,
    ) {
        self.add([name], move |tick, row| {
            row.push(values[index_at(tick)].clone())
        });
        let kinds = values
            .iter()
            .map(|value| ColumnKind::of(&cell(value, Literals::Plain), DecimalMark::Point));
        if kinds.fold(ColumnKind::Empty, ColumnKind::with) != ColumnKind::Text
            && let Some(column) = self.columns.last_mut()
        {
            column.literals = Literals::Marked;
        }
    }

    /// Writes a row of names, and then the rows. No cell is a formula to a spreadsheet.
    pub fn write_csv(self, out: &mut impl Write) -> io::Result<()> {
        let names: Vec<_> = self
            .columns
            .iter()
            .map(|column| guard(&column.name).into())
            .collect();
        write_record(out, names.into_iter())?;
        self.each_row(|columns, row| {
            let cells = columns.iter().zip(row);
            write_record(
                out,
                cells.map(|(column, value)| cell(value, column.literals)),
            )
        })
    }

    /// Writes an array with an object on each line, whose members are in the order of the columns.
    pub fn write_json(self, out: &mut impl Write) -> io::Result<()> {
        // The array is written by hand, so that no more than a row is ever in memory.
        let mut before = "";
        write!(out, "[")?;
        self.each_row(|columns, row| {
            let pairs = columns.iter().zip(row).map(|(column, value)| {
                format!(
                    "{}:{}",
                    serde_json::json!(column.name),
                    json::from_value(value)
                )
            });
            let pairs = safe_json(&pairs.collect::<Vec<_>>().join(","));
            write!(out, "{}\n{{{pairs}}}", std::mem::replace(&mut before, ","))
        })?;
        writeln!(out, "\n]")
    }

    /// Works out each row in turn, and gives it to `write`.
    fn each_row(
        mut self,
        mut write: impl FnMut(&[Column], &[Value]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut row = Vec::new();
        (0..self.rows).try_for_each(|tick| {
            row.clear();
            self.fillers
                .iter_mut()
                .for_each(|filler| filler(tick, &mut row));
            write(&self.columns, &row)
        })
    }
}

/// `number` without the digits after `decimals`, and without a sign on zero.
pub fn rounded(number: f64, decimals: i32) -> Value {
    let scale = 10f64.powi(decimals);
    // A float has some 15 digits, and scaling a larger one would only add an error.
    let has_more_digits = (number * scale).abs() < 1e15;
    Value::Float(if has_more_digits {
        (number * scale).round() / scale + 0.0
    } else {
        number
    })
}

/// The text of a cell, before CSV's own quoting. Null is an empty one.
fn cell(value: &Value, literals: Literals) -> String {
    match (value, value.as_str()) {
        (_, Some(text)) if literals == Literals::Marked && is_literal(text) => format!("'{text}"),
        (_, Some(text)) => guard(text).into(),
        (Value::Nil, _) => String::new(),
        _ => value.to_string(),
    }
}

/// Quotes more than the csv crate would: spaces at the ends, which import trims, and the other
/// separators, at which a spreadsheet might split a cell and find a formula.
fn write_record(out: &mut impl Write, cells: impl Iterator<Item = String>) -> io::Result<()> {
    for (index, cell) in cells.enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        if cell.contains([',', ';', '|', '"', '\t', '\n']) || cell.trim() != cell {
            write!(out, "\"{}\"", cell.replace('"', "\"\""))?;
        } else {
            out.write_all(cell.as_bytes())?;
        }
    }
    writeln!(out)
}
