//! Developer commands: `cargo xtask --help`.

mod cargo;
mod folders;
mod godot;
mod process;
mod suite;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::cargo::Profile;
use crate::godot::{Godot, Project};

/// Developer commands for Ghost Replay.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Run the checks and tests, and end with `N passed, N failed`.
    Test(suite::Options),
    /// Copy the addon with a fresh library into a Godot project, and import the project.
    Install {
        /// The folder that holds `project.godot`.
        project: PathBuf,
        /// Use the optimised library.
        #[arg(long)]
        release: bool,
    },
    /// Print the path of the Godot that these commands use, getting it first if need be.
    Godot,
}

fn run(task: Task) -> Result<()> {
    match task {
        Task::Test(options) => suite::run(&options),
        Task::Install { project, release } => {
            let profile = if release {
                Profile::Release
            } else {
                Profile::Debug
            };
            Project::open(&project)?.prepare(&Godot::get()?, &cargo::library(profile)?)
        }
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
