//! `ghost export`: a run as a table with one row for each tick.
//!
//! `ghost` and `replay` each say which columns their part of a file has, and add them to a `sheet`,
//! which writes CSV or JSON. A ghost's CSV is what `ghost import` reads back.

mod ghost;
mod replay;
mod sheet;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use ghost_core::Error;

use crate::files;

/// Print a run as CSV, one row for each tick as playback shows it
///
/// A ghost's columns are tick, time, the pose, then its other channels by name. A replay's are
/// tick, time, the strength of each action, and which were just pressed and released. Text that a
/// spreadsheet would run as a formula gets an apostrophe in front, which `ghost import` takes off.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ghost export best.ghost > best.csv")]
pub struct Args {
    /// A ghost or a replay, or - for standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Print a JSON array with one object for each row
    #[arg(long)]
    json: bool,
    /// Print the replay of a file that holds a ghost too
    #[arg(long)]
    replay: bool,
}

/// Prints the table. Of a file with both parts it takes the ghost, unless the replay is asked for.
pub fn run(args: &Args) -> Result<()> {
    let name = || args.input.display().to_string();
    let document = files::load(&args.input).with_context(name)?;
    let sheet = match (&document.ghost, &document.replay) {
        (Some(ghost), _) if !args.replay => ghost::sheet(ghost),
        (_, Some(replay)) => replay::sheet(replay),
        _ => return Err(Error::Missing("replay")).with_context(name),
    };
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    if args.json {
        sheet.write_json(&mut out)?;
    } else {
        sheet.write_csv(&mut out)?;
    }
    Ok(out.flush()?)
}
