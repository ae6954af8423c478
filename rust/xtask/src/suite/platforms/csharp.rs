//! The C# game of `tests/platforms/csharp`, with the addon from its zip.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::csharp::engine::Engine;
use crate::csharp::{self, dotnet};
use crate::folders::{self, ADDON};
use crate::godot::{self, Project, log};
use crate::platform::Platform;
use crate::process::{self, Finished};
use crate::suite::{TestSetup, engine, examples};
use crate::{archive, package};

const ASSEMBLY: &str = "Game";

struct Game<'a> {
    engine: &'a Engine,
    project: Project,
    home: &'a Path,
}

pub fn run(setup: &TestSetup) -> Result<()> {
    ensure!(csharp::can_compile(), "this needs Debian and micromamba");
    let engine = Engine::get(&setup.godot)?;
    setup
        .tally
        .check("csharp: the manual's examples compile", || {
            csharp::compile_examples(&engine.godot_sharp(), &examples::csharp()?)
        });
    let scratch = tempfile::tempdir()?;
    let game = Game {
        engine: &engine,
        project: make_project(setup, scratch.path())?,
        home: &scratch.path().join("home"),
    };
    engine.build_game(&game.project, ASSEMBLY)?;
    engine::report(setup, "csharp: the wrappers", || {
        game.run(&["res://tests.tscn"])
    });
    setup
        .tally
        .check("csharp: an unchanged game is recorded and replayed", || {
            unchanged_game(&game)
        });
    Ok(())
}

fn make_project(setup: &TestSetup, scratch: &Path) -> Result<Project> {
    let project = Project::create(&scratch.join("project"))?;
    let source = folders::root().join("tests/platforms/csharp");
    for file in folders::files(&source)?
        .iter()
        .filter(|file| *file != ".gdignore")
    {
        folders::copy(&source.join(file), &project.path().join(file))?;
    }
    let zip = scratch.join("addon.zip");
    package::write_zip(&[(Platform::host()?, setup.library.clone())], &zip)?;
    archive::open(&zip)?.extract(project.path())?;
    project.add_settings(
        "application",
        "run/main_scene=\"res://unchanged_game.tscn\"",
    )?;
    project.add_settings(
        "autoload",
        &format!("SReplay=\"*res://{ADDON}/sreplay.gd\""),
    )?;
    project.add_settings("dotnet", &format!("project/assembly_name=\"{ASSEMBLY}\""))?;
    // That editor is built with no 3D physics.
    project.add_settings("physics", "3d/physics_engine=\"Dummy\"")?;
    project.import(&setup.godot)?;
    Ok(project)
}

impl Game<'_> {
    fn run(&self, arguments: &[&str]) -> Result<Finished> {
        let mut command = Command::new(self.engine.program());
        godot::set_home(&mut command, self.home);
        dotnet::provide_to(&mut command)?;
        command.arg("--path").arg(self.project.path());
        command
            .args(["--headless", "--fixed-fps", "60"])
            .args(arguments);
        process::capture(&mut command, godot::TIMEOUT)
    }
}

fn unchanged_game(game: &Game) -> Result<()> {
    let outcome = |printed: &str| {
        let line = printed.lines().find(|line| line.starts_with("outcome: "));
        line.map(String::from)
            .with_context(|| format!("no outcome\n{}", log::excerpt(printed)))
    };
    let file = game.home.join("run.replay");
    let [record, play] =
        ["record", "play"].map(|verb| format!("--sreplay-{verb}={}", file.display()));

    let recorded =
        log::clean(game.run(&["--quit-after", "180", "--", &record, "--press-keys"])?)?;
    let replayed = log::clean(game.run(&["--quit-after", "1000", "--", &play])?)?;
    ensure!(replayed.contains("checks matched"), "{replayed}");
    let expected = outcome(&recorded)?;
    ensure!(
        expected.contains("2 jumps"),
        "the keys did not reach the game: {expected}"
    );
    ensure!(
        outcome(&replayed)? == expected,
        "expected {expected}\n{replayed}"
    );

    // An exported field of a C# script is checked as a GDScript variable is.
    let altered = game
        .run(&["--quit-after", "1000", "--", &play, "--extra-coin"])?
        .log;
    ensure!(
        altered.contains("desync at tick") && altered.contains(":_coins"),
        "{altered}"
    );
    Ok(())
}
