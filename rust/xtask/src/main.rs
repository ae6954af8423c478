//! Developer commands: `cargo xtask --help`.

mod archive;
mod bench;
mod cargo;
mod csharp;
mod demo;
mod folders;
mod godot;
mod leftovers;
mod manual;
mod package;
mod platform;
mod process;
mod suite;
mod tools;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::cargo::Profile;
use crate::godot::{Godot, Project};
use crate::platform::Platform;

/// Developer commands for Ghost Replay.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Open the demo game.
    Demo(demo::Options),
    /// Run the checks and tests, and end with `N passed, N failed`.
    Test(suite::Options),
    /// Run the engine tests in games exported for other platforms, and end with `N passed, N failed`.
    Platforms(suite::platforms::Options),
    /// Build the optimised library into addons/ghost_replay/bin, and the `ghost` program.
    Build {
        /// Build the library as it ships for this platform, and no program.
        #[arg(long)]
        platform: Option<Platform>,
        /// Build that platform's `ghost` program into this folder instead.
        #[arg(long, value_name = "FOLDER", requires = "platform")]
        program: Option<PathBuf>,
    },
    /// Run the benchmarks, each beside its baseline.
    Bench(bench::Options),
    /// Make dist/ghost_replay-VERSION.zip.
    Package(package::Options),
    /// Copy the addon with a fresh library into a Godot project, and import the project.
    Install {
        /// The folder that holds `project.godot`.
        project: PathBuf,
        /// Use the optimised library.
        #[arg(long)]
        release: bool,
    },
    /// Write docs/reference and the C# wrappers again, from the classes and their comments.
    Reference,
    /// Build the manual as a searchable site, in target/site.
    Site,
    /// Print the path of the Godot that these commands use, getting it first if need be.
    Godot,
}

fn run(task: Task) -> Result<()> {
    match task {
        Task::Demo(options) => demo::run(&options),
        Task::Test(options) => leftovers::end_after(|| suite::run(&options)),
        Task::Platforms(options) => leftovers::end_after(|| suite::platforms::run(&options)),
        Task::Build {
            platform: Some(platform),
            program: Some(folder),
        } => package::Plan::new(platform)?.build_program(&folder.join(platform.program_name())),
        Task::Build { platform, .. } => {
            println!("{}", package::build(platform)?.display());
            if platform.is_none() {
                println!("{}", cargo::program(Profile::Release)?.display());
            }
            Ok(())
        }
        Task::Bench(options) => bench::run(&options),
        Task::Package(options) => package::run(&options),
        Task::Install { project, release } => {
            let project = Project::open(&project)?;
            project.prepare(
                &Godot::get()?,
                &cargo::library(Profile::release_if(release))?,
            )
        }
        Task::Reference => manual::reference::write(),
        Task::Site => manual::site::build(),
        Task::Godot => {
            println!("{}", Godot::get()?.path().display());
            Ok(())
        }
    }
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<suite::Failed>() => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
