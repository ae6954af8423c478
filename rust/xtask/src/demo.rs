//! `cargo xtask demo`.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::cargo::{self, Profile};
use crate::godot::{self, Godot, Preset, Project, log, template};
use crate::platform::Platform;
use crate::process::Finished;
use crate::{folders, package, process};

/// The arguments with which the demo plays itself.
pub const SCRIPTED_RUN: [&str; 4] = ["--fixed-fps", "60", "--", "--scripted"];

#[derive(clap::Args)]
pub struct Options {
    /// Open no window: a script plays a level, and its ghost is saved, loaded and raced.
    #[arg(long)]
    headless: bool,
    /// Export it for the web, and serve it on this machine until Ctrl+C.
    #[arg(long, conflicts_with_all = ["headless", "release"])]
    web: bool,
    /// The port for --web. A browser keeps a game's saves for one port only.
    #[arg(long, default_value_t = 8060, requires = "web")]
    port: u16,
    /// Use the optimised library, which takes some minutes longer to build.
    #[arg(long)]
    release: bool,
}

pub fn project() -> Result<Project> {
    Project::open(&folders::root().join("demo_project"))
}

pub fn run(options: &Options) -> Result<()> {
    let godot = Godot::get()?;
    if options.web {
        return serve(&godot, options.port);
    }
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

fn serve(godot: &Godot, port: u16) -> Result<()> {
    let template = template::debug(godot, Platform::Web)?;
    let library = package::build(Some(Platform::Web))?;
    let site = folders::target().join("demo-web");
    let preset = Preset::new(Platform::Web, &template, Profile::Debug);
    export(godot, &preset, &library, &site.join("index.html"))?;
    println!("Open http://127.0.0.1:{port}/");
    let mut server = Command::new("python3");
    server.args(["-m", "http.server", "--bind", "127.0.0.1", "--directory"]);
    process::run(server.arg(site).arg(port.to_string()))
}

/// Exports a copy of the demo with `library`, which is for the preset's platform.
pub fn export(godot: &Godot, preset: &Preset, library: &Path, to: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let copy = project()?.copy_to(scratch.path())?;
    copy.add_addon(&cargo::library(Profile::Debug)?)?;
    copy.add_library(preset.platform, library)?;
    copy.import(godot)?;
    preset.export(godot, &copy, to)
}

/// Has the demo, as a project or an exported game, play itself, and returns what it printed.
pub fn scripted_run(game: &mut Command, home: &Path) -> Result<String> {
    godot::set_home(game, home);
    game.arg("--headless").args(SCRIPTED_RUN);
    passed_scripted_run(process::capture(game, godot::TIMEOUT)?)
}

/// What a run with `SCRIPTED_RUN` printed, if it passed.
pub fn passed_scripted_run(run: Finished) -> Result<String> {
    let printed = log::clean(run)?;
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
