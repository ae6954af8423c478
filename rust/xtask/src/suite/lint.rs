//! Formatters and linters. None of them changes a file.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Tally;
use crate::folders::{self, ADDON};
use crate::{cargo, process};

const GDTOOLKIT: &str = "4.5.0";

pub fn run(tally: &Tally) {
    let cargo = |arguments: &str| process::run(cargo::command().args(arguments.split(' ')));
    tally.check("rustfmt", || {
        cargo("fmt --all --check")?;
        if folders::root().join("rust/fuzz").exists() {
            cargo("fmt --check --manifest-path rust/fuzz/Cargo.toml")?;
        }
        Ok(())
    });
    tally.check("clippy", || {
        cargo("clippy --workspace --all-targets -- -D warnings")
    });
    tally.check("gdformat", || gdtoolkit("gdformat", &["--check"]));
    tally.check("gdlint", || gdtoolkit("gdlint", &[]));
    tally.check("script ids", check_ids);
}

/// The scripts in a folder of the repository, without the addons that were copied into it.
fn scripts(folder: &str) -> Result<Vec<String>> {
    let mut files = folders::files(&folders::root().join(folder))?;
    files.retain(|file| file.ends_with(".gd") && !file.starts_with("addons/"));
    Ok(files
        .iter()
        .map(|file| format!("{folder}/{file}"))
        .collect())
}

/// Without its `.uid` a script gets a new id in each copy, and scenes that name it warn.
fn check_ids() -> Result<()> {
    let mut missing = [scripts(ADDON)?, scripts("demo_project")?].concat();
    missing.retain(|script| {
        !script.starts_with("demo_project/tests/")
            && !folders::root().join(format!("{script}.uid")).exists()
    });
    let remedy = format!("Godot writes those of the addon in tests/{ADDON}");
    ensure!(
        missing.is_empty(),
        "commit a .uid for {}. {remedy}",
        missing.join(", ")
    );
    Ok(())
}

fn gdtoolkit(program: &str, options: &[&str]) -> Result<()> {
    let files = [scripts(ADDON)?, scripts("demo_project")?, scripts("tests")?].concat();
    let mut command = Command::new(find_gdtoolkit(program)?);
    process::run(
        command
            .current_dir(folders::root())
            .args(options)
            .args(files),
    )
}

/// The pinned version of a gdtoolkit program: the one on `PATH`, or one in a cached environment.
fn find_gdtoolkit(program: &str) -> Result<PathBuf> {
    let environment = folders::tools()?.join(format!("gdtoolkit-{GDTOOLKIT}"));
    let bin = environment.join(if cfg!(windows) { "Scripts" } else { "bin" });
    let is_pinned = |path: &PathBuf| {
        process::output(Command::new(path).arg("--version")).is_ok_and(|v| v.ends_with(GDTOOLKIT))
    };
    if let Some(path) = [bin.join(program), program.into()]
        .into_iter()
        .find(is_pinned)
    {
        return Ok(path);
    }
    eprintln!(
        "  Installing gdtoolkit {GDTOOLKIT} into {}",
        environment.display()
    );
    let python = if cfg!(windows) { "python" } else { "python3" };
    process::output(
        Command::new(python)
            .args(["-m", "venv", "--clear"])
            .arg(&environment),
    )
    .context("gdtoolkit needs Python 3 with venv (on Debian, the package python3-venv)")?;
    let mut pip = Command::new(bin.join("python"));
    process::output(pip.args(["-m", "pip", "install", &format!("gdtoolkit=={GDTOOLKIT}")]))?;
    Ok(bin.join(program))
}
