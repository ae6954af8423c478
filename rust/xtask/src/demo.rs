//! `cargo xtask demo`.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::cargo::{self, Profile};
use crate::godot::{self, Godot, Project, log};
use crate::{folders, process};

#[derive(clap::Args)]
pub struct Options {
    /// Open no window: a script plays a level, and its ghost is saved, loaded and raced.
    #[arg(long)]
    headless: bool,
    /// Use the optimised library, which takes some minutes longer to build.
    #[arg(long)]
    release: bool,
}

pub fn project() -> Result<Project> {
    Project::open(&folders::root().join("demo_project"))
}

pub fn run(options: &Options) -> Result<()> {
    let godot = Godot::get()?;
    let project = project()?;
    project.prepare(
        &godot,
        &cargo::library(Profile::release_if(options.release))?,
    )?;
    if !options.headless && has_display() {
        return process::run(Command::new(godot.path()).arg("--path").arg(project.path()));
    }
    // Its own `user://` keeps the scripted run out of the player's best times.
    let home = folders::target().join("demo-home");
    let _ = std::fs::remove_dir_all(&home);
    print!(
        "{}",
        scripted_run(&mut godot.command(&project, &home), &home)?
    );
    Ok(())
}

/// Has the demo, as a project or an exported game, play itself, and returns what it printed.
pub fn scripted_run(game: &mut Command, home: &Path) -> Result<String> {
    godot::set_home(game, home);
    game.args(["--headless", "--fixed-fps", "60", "--", "--scripted"]);
    let printed = log::clean(process::capture(game, godot::TIMEOUT)?)?;
    let passed = printed.lines().any(|line| line == "scripted run passed");
    ensure!(
        passed,
        "the scripted run did not finish\n{}",
        log::excerpt(&printed)
    );
    Ok(printed)
}

fn has_display() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
