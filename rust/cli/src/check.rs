//! `ghost check`: whether files are whole. It needs no game, so a server can run it on each upload
//! before the far slower `ghost verify`.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::files::{self, Inputs};
use crate::terminal::{Listing, printable};

/// Say whether each file is whole and within the limits
///
/// Decodes every file completely and prints one line for each. A checksum finds damage, not
/// cheating: see `ghost verify` for that.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
}

/// Prints a line for each file, and returns whether all are good.
pub fn run(args: &Args) -> Result<bool> {
    let paths = args.inputs.list()?;
    let listing = Listing::new(paths.len());
    let mut all_good = true;
    for path in paths {
        let finding = check(&path).map_err(|error| format!("{error:#}"));
        all_good &= finding.is_ok();
        let finding = finding.err().unwrap_or_else(|| "ok".into());
        listing.print(printable(format_args!("{}: {finding}", path.display())))?;
    }
    Ok(all_good)
}

/// Fails with what is wrong. A replay that was cut off still plays, but it is not whole.
fn check(path: &Path) -> Result<()> {
    let replay = files::load(path)?.replay;
    ensure!(
        !replay.is_some_and(|replay| replay.incomplete),
        "incomplete: the recording was never closed, and plays up to its last flush"
    );
    Ok(())
}
