//! `cargo xtask test`.

mod engine;
mod tally;
mod transcript;

use anyhow::Result;

use crate::cargo::{self, Profile};
use crate::godot::Godot;
pub use tally::Failed;
use tally::Tally;

/// Which parts to run.
#[derive(clap::Args)]
pub struct Options {
    /// Engine tests, of the files whose path contains FILTER.
    #[arg(long, value_name = "FILTER", num_args = 0..=1, default_missing_value = "")]
    engine: Option<String>,
    /// Print the log of engine tests that pass, too.
    #[arg(long, short)]
    verbose: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let tally = Tally::default();
    let filter = options.engine.as_deref().unwrap_or_default();
    let library = cargo::library(Profile::Debug)?;
    engine::run(&Godot::get()?, &library, filter, options.verbose, &tally)?;
    tally.finish()
}
