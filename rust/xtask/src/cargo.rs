//! Building the library and the `ghost` program for this machine.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{folders, process};

#[derive(Clone, Copy)]
pub enum Profile {
    Debug,
    Release,
}

impl Profile {
    pub fn release_if(release: bool) -> Self {
        if release { Self::Release } else { Self::Debug }
    }
}

/// Cargo, at the top of the repository.
pub fn command() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(folders::root());
    command
}

/// What `cargo metadata` says of each crate that the workspace uses.
pub fn packages() -> Result<Vec<Value>> {
    let metadata = process::output(command().args(["metadata", "--format-version", "1"]))?;
    let mut metadata: Value = serde_json::from_str(&metadata)?;
    Ok(serde_json::from_value(metadata["packages"].take())?)
}

/// The folder of a dependency's source.
pub fn source_of(name: &str) -> Result<PathBuf> {
    let packages = packages()?;
    let package = packages.iter().find(|package| package["name"] == name);
    let manifest = package.and_then(|package| package["manifest_path"].as_str());
    let manifest = manifest.with_context(|| format!("{name} is no dependency"))?;
    Ok(Path::new(manifest).with_file_name(""))
}

/// Builds the GDExtension and returns its path.
pub fn library(profile: Profile) -> Result<PathBuf> {
    Ok(build(&["--package", "ghost-godot"], profile)?
        .join(format!("{DLL_PREFIX}ghost_replay{DLL_SUFFIX}")))
}

/// Builds the `ghost` program and returns its path.
pub fn program(profile: Profile) -> Result<PathBuf> {
    Ok(build(&["--package", "ghost"], profile)?.join(format!("ghost{EXE_SUFFIX}")))
}

/// Builds the program with which tests alter a ghost, and returns its path.
pub fn forge() -> Result<PathBuf> {
    let folder = build(
        &["--package", "ghost-core", "--example", "forge"],
        Profile::Debug,
    )?;
    Ok(folder.join(format!("examples/forge{EXE_SUFFIX}")))
}

fn build(selection: &[&str], profile: Profile) -> Result<PathBuf> {
    let (name, folder) = match profile {
        Profile::Debug => ("dev", "debug"),
        Profile::Release => ("release", "release"),
    };
    let target = folders::target();
    let options = ["--profile", name, "--target-dir"];
    process::run(
        command()
            .arg("build")
            .args(selection)
            .args(options)
            .arg(&target),
    )?;
    Ok(target.join(folder))
}
