//! `cargo xtask test`.

mod engine;
mod examples;
mod lint;
mod manual;
pub mod platforms;
mod rust;
mod scripts;
mod shipping;
mod tally;
mod transcript;

use std::path::PathBuf;

use anyhow::Result;

use crate::cargo::{self, Profile};
use crate::godot::Godot;
use crate::package;
use crate::platform::Platform;
pub use tally::Failed;
use tally::Tally;

/// Which parts to run. With none named, all of them.
#[derive(clap::Args)]
pub struct Options {
    /// rustfmt, clippy, gdformat and gdlint.
    #[arg(long)]
    lint: bool,
    /// Rust tests.
    #[arg(long)]
    rust: bool,
    /// Godot's type check of the addon, the demo and the manual's examples; its links, reference and C#.
    #[arg(long)]
    scripts: bool,
    /// Engine tests, of the files whose path contains FILTER.
    #[arg(long, value_name = "FILTER", num_args = 0..=1, default_missing_value = "")]
    engine: Option<String>,
    /// The demo's scripted run, and `ghost verify` over its replays.
    #[arg(long)]
    demo: bool,
    /// The zip in a new project, and exported games.
    #[arg(long)]
    package: bool,
    /// Test the optimised library, which is the one that ships.
    #[arg(long)]
    release: bool,
    /// Test this machine's library from a zip that `cargo xtask package` made.
    #[arg(long, value_name = "FILE", conflicts_with = "release")]
    zip: Option<PathBuf>,
    /// Skip the engine tests that need a window.
    #[arg(long)]
    headless: bool,
    /// Print the log of engine tests that pass, too.
    #[arg(long, short)]
    verbose: bool,
}

/// What the parts that run Godot share.
struct TestSetup<'a> {
    godot: Godot,
    library: PathBuf,
    tally: &'a Tally,
    verbose: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let tally = Tally::default();
    if let Err(error) = run_parts(options, &tally) {
        tally.check("set-up", || Err(error));
    }
    tally.finish()
}

fn run_parts(options: &Options, tally: &Tally) -> Result<()> {
    let in_godot = options.scripts || options.engine.is_some() || options.demo || options.package;
    let all = !(options.lint || options.rust || in_godot);
    if all || options.lint {
        lint::run(tally);
    }
    if all || options.rust {
        rust::run(tally)?;
    }
    if !(all || in_godot) {
        return Ok(());
    }
    let setup = TestSetup {
        godot: Godot::get()?,
        library: match &options.zip {
            Some(zip) => package::library_from_zip(zip, Platform::host()?)?,
            None => cargo::library(Profile::release_if(options.release))?,
        },
        tally,
        verbose: options.verbose,
    };
    if all || options.scripts {
        scripts::run(&setup);
        manual::run(&setup);
    }
    if all || options.engine.is_some() {
        engine::run(
            &setup,
            options.engine.as_deref().unwrap_or_default(),
            options.headless,
        )?;
    }
    if all || options.demo {
        shipping::demo(&setup)?;
    }
    if all || options.package {
        shipping::package(&setup)?;
    }
    Ok(())
}
