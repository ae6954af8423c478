//! `ghost import`: a ghost from a table.
//!
//! [`crate::table`] finds the names and the rows, and `columns` says what each column is for.
//! `times` places the rows on ticks. Each row then goes to `pose`, `curves` and `channels`.

mod channels;
mod columns;
pub(crate) mod curves;
mod options;
mod pose;
mod times;
mod units;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ghost_core::ghost::{Ghost, GhostBuilder};
use ghost_core::header::Label;
use ghost_core::{Document, Limits};

use crate::files;
pub use crate::table::{ColumnMap, DecimalMark};
use crate::table::{TableHeader, line_breaks};
use crate::terminal::report;
use channels::ExactChannels;
pub(crate) use channels::column_name;
use columns::Columns;
use curves::SmoothChannels;
pub use options::ImportOptions;
use pose::{PoseCells, PoseChannels};
use times::RowTimes;
pub use units::AngleUnit;

/// The whole text is kept in memory, as the table is gone through several times.
const MAX_CSV_BYTES: usize = 256 << 20;

/// Make a ghost from a CSV file
///
/// Columns are found by name, in any order and letter case: tick (which may skip) or time in
/// seconds; x, y and optional rotation, or x, y, z and optional qx, qy, qz, qw or yaw, pitch, roll.
/// A row of units below the names is heeded. Poses are kept within 0.25 px or 1 cm, and 0.5
/// degrees. Any other column becomes a channel whose values are kept exactly.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ghost import lap.csv -o lap.ghost --rate 120\n  \
                        ghost import log.csv -o lap.ghost --column time=Millis --multiply time=0.001"
)]
pub(crate) struct Args {
    /// The table, or - for standard input
    #[arg(value_name = "FILE.csv")]
    input: PathBuf,
    /// The ghost to write. It is replaced only by a whole file
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// Ticks a second [default: what the tick and time columns imply together, else 60]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=i64::from(Limits::TICK_RATE)))]
    rate: Option<u32>,
    /// The decimal mark, for a file whose numbers do not show it
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// Read the file's column HEADER as if it were called NAME. May be repeated
    #[arg(long, value_name = "NAME=HEADER", value_parser = options::parse_rename)]
    column: Vec<(String, String)>,
    /// Multiply the time or a part of the pose, for other units or axes. May be repeated
    #[arg(long, value_name = "NAME=FACTOR", value_parser = options::parse_factor)]
    multiply: Vec<(String, f64)>,
    /// Count a part of the pose from VALUE, in the file's units, or from its first row. May be repeated
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = options::parse_origin)]
    origin: Vec<(String, Option<f64>)>,
    /// The unit of rotation, yaw, pitch and roll [default: that in the row of units, else radians]
    #[arg(long, value_name = "UNIT")]
    angles: Option<AngleUnit>,
    /// Count ticks from the first row
    #[arg(long)]
    start_at_zero: bool,
    /// The level_id that the ghost gets
    #[arg(long, value_name = "ID")]
    level: Option<String>,
    /// The level_revision that the ghost gets
    #[arg(
        long,
        value_name = "N",
        default_value_t = 0,
        allow_negative_numbers = true
    )]
    revision: i64,
}

/// A table that was read.
#[derive(Debug)]
pub struct Imported {
    /// The run.
    pub ghost: Ghost,
    /// What was left out or assumed, for the user to see.
    pub notes: Vec<String>,
}

/// Writes the ghost, and reports each note. Nothing is written if a row is refused.
pub(crate) fn run(args: &Args) -> Result<()> {
    files::check_distinct(&args.output, std::slice::from_ref(&args.input))?;
    let options = ImportOptions {
        rate: args.rate,
        decimal: args.decimal,
        start_at_zero: args.start_at_zero,
        columns: ColumnMap {
            renames: args.column.clone(),
        },
        factors: args.multiply.clone(),
        origins: args.origin.clone(),
        angles: args.angles,
        limits: Limits::FORMAT,
    };
    let name = args.input.display();
    let check_size = |size| {
        ensure!(
            size <= MAX_CSV_BYTES as u64,
            "past the CSV size limit of 256 MiB"
        );
        Ok(())
    };
    let Imported { ghost, notes } = files::read_bounded(&args.input, MAX_CSV_BYTES, check_size)
        .and_then(|bytes| from_csv(&bytes, &options))
        .with_context(|| name.to_string())?;
    for note in notes {
        report(format_args!("{name}: note: {note}"));
    }
    let label = Label {
        level_id: args.level.clone().unwrap_or_default(),
        level_revision: args.revision,
        ..Label::default()
    };
    let document = Document {
        label,
        ..Document::of_ghost(ghost)
    };
    files::write(&args.output, &document.write(&options.limits)?)
}

/// Reads a CSV file's bytes. An error names the row and the cause.
pub fn from_csv(bytes: &[u8], options: &ImportOptions) -> Result<Imported> {
    ensure!(
        !bytes.starts_with(&ghost_core::container::MAGIC),
        "this is a ghost or a replay already; `ghost export` turns one into CSV"
    );
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(
        !is_malformed,
        "row {}: the text is not UTF-8; save the sheet as \"CSV UTF-8\", \
         also if this is a workbook or an archive",
        1 + line_breaks(&text.as_bytes()[..text.find('\u{fffd}').unwrap_or(0)])
    );
    let table = TableHeader::find(&text, &options.columns)?;
    let mut notes = Vec::new();
    if table.line > 1 {
        let line = table.line;
        notes.push(format!(
            "the column names are in row {line}; what is above is left out"
        ));
    }
    if table.names[0].is_empty() {
        notes.push("the first column has no name and is left out".into());
    }
    let mut columns = Columns::new(table, options, &mut notes)?;
    let times = RowTimes::read(&columns, options, &mut notes)?;

    let mut builder = GhostBuilder::new(times.rate, &options.limits)?;
    let mut pose = PoseChannels::new(&mut builder, &columns)?;
    let mut curves = SmoothChannels::new(&mut builder, &mut columns)?;
    let channels = ExactChannels::new(&mut builder, &columns, &mut notes)?;
    let mut last_tick = 0;
    let mut previous_place = f64::NEG_INFINITY;
    // Of several rows with one time, the last counts.
    let is_last_of_its_time = |at: usize| times.places.get(at + 1) != Some(&times.places[at]);
    let rows = columns.table.rows().enumerate();
    let rows = rows
        .filter(|(at, _)| is_last_of_its_time(*at))
        .map(|(at, row)| {
            let row = row?;
            anyhow::Ok(((times.places[at], PoseCells::read(&columns, &row)?), row))
        });
    // Whether a row is a teleport depends on the one after it too.
    let mut rows = rows.peekable();
    while let Some((sample, row)) = rows.next().transpose()? {
        let next = rows.peek().and_then(|next| Some(next.as_ref().ok()?.0));
        last_tick = sample.0.round() as u32;
        let in_row = || format!("row {}", row.number);
        pose.push(&mut builder, sample, next).with_context(in_row)?;
        curves.push(&mut builder, &columns, last_tick, &row)?;
        // Exact values cannot be blended, so a tick gets those of the nearest of its rows.
        let distance = |place: f64| (place - f64::from(last_tick)).abs();
        if previous_place.round() != sample.0.round()
            || distance(sample.0) < distance(previous_place)
        {
            (channels.push(&mut builder, last_tick, &row.cells)).with_context(in_row)?;
        }
        previous_place = sample.0;
    }
    pose.finish(&mut builder, last_tick, &mut notes)?;
    let ghost = builder.finish(f64::from(last_tick) / f64::from(times.rate))?;
    Ok(Imported { ghost, notes })
}
