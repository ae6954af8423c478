//! The product as users meet it: the demo, the zip in a new project, and exported games.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{TestSetup, engine};
use crate::cargo::{self, Profile};
use crate::folders;
use crate::godot::{self, Preset, Project, Script, log, template};
use crate::platform::Platform;
use crate::{archive, demo, package, process};

pub fn demo(setup: &TestSetup) -> Result<()> {
    let project = demo::project()?;
    project.prepare(&setup.godot, &setup.library)?;
    setup.tally.check("the demo's scripted run", || {
        let home = tempfile::tempdir()?;
        demo::scripted_run(&mut setup.godot.command(&project, home.path()), home.path()).map(drop)
    });
    setup.tally.check("the demo's replays verify", || {
        verify_replays(setup, project.path())
    });
    Ok(())
}

/// Runs `ghost verify` over the files that the demo ships, in a project or an exported game.
fn verify_replays(setup: &TestSetup, game: &Path) -> Result<()> {
    let project = demo::project()?;
    let mut files = folders::files(project.path())?;
    files.retain(|file| {
        (file.ends_with(".ghost") || file.ends_with(".replay")) && !file.starts_with("tests/")
    });
    ensure!(!files.is_empty(), "the demo ships no replay");
    let home = tempfile::tempdir()?;
    let mut command = Command::new(cargo::program(Profile::Debug)?);
    command
        .current_dir(project.path())
        .env("GODOT", setup.godot.path());
    godot::set_home(&mut command, home.path());
    command.arg("verify").args(&files).arg("--game").arg(game);
    let run = process::capture(&mut command, godot::TIMEOUT)?;
    // The runs were made on one system, and need not repeat with another maths library.
    let count = |text: &str| {
        run.log
            .lines()
            .filter(|line| line.starts_with("{\"verdict\":") && line.contains(text))
            .count()
    };
    let excused = count("whose maths library");
    if excused > 0 && excused + count("\"verdict\":\"verified\"") == files.len() {
        return Ok(());
    }
    log::clean(run).map(drop)
}

pub fn package(setup: &TestSetup) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let zip = scratch.path().join("ghost_replay.zip");
    package::write_zip(&[(Platform::host()?, setup.library.clone())], &zip)?;

    let open = new_project(&scratch.path().join("open"))?;
    run_test(
        setup,
        "the zip, unpacked while the editor is open",
        &open,
        "test_install.gd",
        &zip,
    );
    let closed = new_project(&scratch.path().join("closed"))?;
    archive::open(&zip)?.extract(closed.path())?;
    run_test(
        setup,
        "the zip, unpacked before the first open",
        &closed,
        "test_install.gd",
        &zip,
    );
    run_test(
        setup,
        "the first run of that project",
        &closed,
        "test_first_run.gd",
        &zip,
    );

    let template = if cfg!(target_os = "linux") {
        template::linux_release(&setup.godot)
    } else {
        None
    };
    let Some(template) = template else {
        setup
            .tally
            .skip("exported games", "needs Linux and Godot's export templates");
        return Ok(());
    };
    setup.tally.check("export filters", || {
        export_filters(setup, &closed, &template)
    });
    setup.tally.check("an export's replay, in the editor", || {
        replay_of_export(setup, &closed, &template)
    });
    setup.tally.check("an export with no library", || {
        export_without_library(setup, &closed, &template)
    });
    setup.tally.check("the exported demo", || {
        exported_demo(setup, &zip, &template)
    });
    Ok(())
}

/// An empty project, but for the harness and the tests of `tests/package` in an ignored folder.
fn new_project(folder: &Path) -> Result<Project> {
    let project = Project::create(folder)?;
    project.enable_plugins(&[project.harness()])?;
    folders::mirror(
        &folders::root().join("tests/package"),
        &folder.join("package"),
        |_| false,
    )?;
    Ok(project)
}

fn run_test(setup: &TestSetup, label: &str, project: &Project, file: &str, zip: &Path) {
    engine::report(setup, label, || {
        let script = Script::open(project, &format!("package/{file}"), godot::TIMEOUT)?;
        script.run(
            &setup.godot,
            project,
            script.runs()[0],
            &[
                ("GHOST_PACKAGE", zip.into()),
                ("GHOST_README", folders::root().join("README.md").into()),
            ],
        )
    });
}

/// Exports for this machine, with these filters to include and to exclude.
fn export(
    setup: &TestSetup,
    project: &Project,
    template: &Path,
    [include_filter, exclude_filter]: [&str; 2],
    to: &Path,
) -> Result<()> {
    let preset = Preset {
        include_filter,
        exclude_filter,
        ..Preset::new(Platform::host()?, template, Profile::Release)
    };
    preset.export(&setup.godot, project, to)
}

fn export_filters(setup: &TestSetup, project: &Project, template: &Path) -> Result<()> {
    let packed = ["a.ghost", "deep/er/b.REPLAY", "listed/c.ghost"];
    let left_out = ["drafts/d.ghost", "ignored/e.ghost", ".hidden/f.ghost"];
    for file in packed.iter().chain(&left_out).chain(&["ignored/.gdignore"]) {
        folders::write(&project.path().join(file), file)?;
    }
    project.enable_plugins(&[folders::ADDON])?;
    let scratch = tempfile::tempdir()?;
    let pack = scratch.path().join("game.zip");
    export(
        setup,
        project,
        template,
        ["listed/*", "*.tmp, drafts/*"],
        &pack,
    )?;
    let unpacked = scratch.path().join("unpacked");
    archive::open(&pack)?.extract(&unpacked)?;
    for file in packed {
        ensure!(
            folders::read_text(&unpacked.join(file))? == file,
            "{file} was changed"
        );
    }
    for file in left_out {
        ensure!(!unpacked.join(file).exists(), "{file} was packed");
    }
    // The .NET editor refuses to export a C# file of a project that has no solution.
    let wrappers = project.path().join(folders::ADDON).join("csharp");
    ensure!(
        wrappers.join("Wrapper.cs").exists() && wrappers.join(".gdignore").exists(),
        "the zip lacks the C# wrappers, or does not hide them from the editor"
    );
    Ok(())
}

/// The game reads the clock and calls `randomize()`, and the export has its scripts as tokens.
fn replay_of_export(setup: &TestSetup, project: &Project, template: &Path) -> Result<()> {
    let (game_files, folder) = (
        folders::root().join("tests/package/clock_game"),
        "clock_game",
    );
    folders::mirror(&game_files, &project.path().join(folder), |_| false)?;
    let main_scene = format!("run/main_scene=\"res://{folder}/clock_game.tscn\"");
    project.add_settings("application", &main_scene)?;
    let home = tempfile::tempdir()?;
    let (game, replay) = (home.path().join("game"), home.path().join("run.replay"));
    export(setup, project, template, ["", ""], &game)?;
    let run = |command: &mut Command, frames: &str, flag: &str| {
        command.args([
            "--headless",
            "--fixed-fps",
            "60",
            "--quit-after",
            frames,
            "--",
        ]);
        command.arg(format!("{flag}={}", replay.display()));
        log::clean(process::capture(command, godot::TIMEOUT)?)
    };
    let mut exported = Command::new(&game);
    godot::set_home(&mut exported, home.path());
    run(&mut exported, "40", "--sreplay-record")?;
    let mut editor = setup.godot.command(project, home.path());
    let mut exported = Command::new(&game);
    godot::set_home(&mut exported, home.path());
    for player in [&mut editor, &mut exported] {
        let printed = run(player, "1000", "--sreplay-play")?;
        ensure!(printed.contains("checks matched"), "{printed}");
    }
    Ok(())
}

/// Takes the library out of the manifest, but for the editor.
fn export_without_library(setup: &TestSetup, project: &Project, template: &Path) -> Result<()> {
    let manifest = project
        .path()
        .join(folders::ADDON)
        .join("ghost_replay.gdextension");
    let text = folders::read_text(&manifest)?;
    folders::write(&manifest, text.replace("\nlinux.", "\nlinux.editor."))?;
    let scratch = tempfile::tempdir()?;
    let game = scratch.path().join("game");
    let Err(error) = export(setup, project, template, ["", ""], &game) else {
        anyhow::bail!("the export went through");
    };
    let error = format!("{error:#}");
    ensure!(
        error.contains("preset \"Game\" failed") && error.contains("no library for Linux"),
        "{error}"
    );
    project.add_settings("autoload", "SReplay=null")?;
    export(
        setup,
        project,
        template,
        ["", "addons/ghost_replay/*"],
        &game,
    )
}

fn exported_demo(setup: &TestSetup, zip: &Path, template: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = |name: &str| -> Result<PathBuf> {
        fs::create_dir(scratch.path().join(name))?;
        Ok(scratch.path().join(name))
    };
    let project = demo::project()?.copy_to(&folder("project")?)?;
    archive::open(zip)?.extract(project.path())?;
    project.import(&setup.godot)?;
    let game = folder("game")?.join("demo.x86_64");
    export(setup, &project, template, ["", ""], &game)?;
    fs::remove_dir_all(project.path())?;

    let (empty, home) = (folder("empty")?, folder("home")?);
    let start = || demo::scripted_run(Command::new(&game).current_dir(&empty), &home);
    let (first, second) = (start()?, start()?);
    let value = |printed: &str, key: &str| {
        let value = printed.lines().find_map(|line| line.strip_prefix(key));
        value
            .map(String::from)
            .with_context(|| format!("no `{key}`\n{}", log::excerpt(printed)))
    };
    value(&first, "developer ghost: ")?;
    ensure!(
        value(&first, "saved best: ")? == "none",
        "a new player had a best time"
    );
    ensure!(
        value(&second, "saved best: ")? != "none",
        "the best time was gone on the next start"
    );
    verify_replays(setup, &game)
}
