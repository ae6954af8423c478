//! Finding Godot and running it.

pub mod api_file;
mod display;
mod download;
mod export;
pub mod log;
mod project;
mod script;
pub mod template;

use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::{folders, process, tools};
pub use display::Display;
pub use export::Preset;
pub use project::Project;
pub use script::Script;

/// Far more than any one run needs on a slow machine.
pub const TIMEOUT: Duration = Duration::from_secs(300);

/// The oldest Godot that the demo and the tests run on. The addon itself asks for less.
const OLDEST: (u32, u32) = (4, 6);

/// A Godot editor program.
pub struct Godot(PathBuf);

impl Godot {
    /// `$GODOT`, else one on `PATH` that is new enough, else a cached one, fetched if need be.
    pub fn get() -> Result<Self> {
        if let Some(name) = env::var_os("GODOT").filter(|name| !name.is_empty()) {
            let path = which::which(&name).or_else(|_| path::absolute(&name))?;
            let version = version(&path).context("GODOT does not name a program that runs")?;
            ensure!(
                is_at_least(&version, (4, 4)),
                "GODOT must be Godot 4.4 or later, but its version is {version:?}"
            );
            return Ok(Self(path));
        }
        let mut installed = ["godot", "godot4"].into_iter().flat_map(which::which);
        let new_enough = |path: &PathBuf| version(path).is_ok_and(|v| is_at_least(&v, OLDEST));
        match installed.find(new_enough) {
            Some(path) => Ok(Self(path)),
            None if is_debian() => from_debian().map(Self),
            None => download::official().map(Self),
        }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Godot on a project, with `user://` and the editor's settings kept under `home`.
    pub fn command(&self, project: &Project, home: &Path) -> Command {
        let mut command = Command::new(&self.0);
        command
            .arg("--path")
            .arg(project.path())
            .env("GODOT", &self.0);
        set_home(&mut command, home);
        command
    }

    pub fn is_at_least(&self, oldest: (u32, u32)) -> bool {
        version(&self.0).is_ok_and(|version| is_at_least(&version, oldest))
    }

    /// Such as "4.6.3".
    pub fn version_number(&self) -> Result<String> {
        let version = version(&self.0)?;
        let is_number = |part: &&str| part.parse::<u32>().is_ok();
        Ok(Vec::from_iter(version.split('.').take_while(is_number)).join("."))
    }
}

/// Keeps the `user://` of a Godot, and of any that it starts, under `home`.
pub fn set_home(command: &mut Command, home: &Path) {
    let variables: &[&str] = match env::consts::OS {
        "windows" => &["APPDATA"],
        "macos" => &["HOME"],
        _ => &["XDG_DATA_HOME", "XDG_CONFIG_HOME"],
    };
    command.envs(variables.iter().map(|name| (name, home)));
    command.env("GODOT_SILENCE_ROOT_WARNING", "1");
}

fn version(program: &Path) -> Result<String> {
    let printed = process::output(Command::new(program).arg("--version"))?;
    Ok(printed.lines().last().unwrap_or_default().to_owned())
}

fn is_at_least(version: &str, (major, minor): (u32, u32)) -> bool {
    let mut numbers = version.split('.').map(|part| part.parse::<u32>().ok());
    numbers.next() == Some(Some(major)) && numbers.next() >= Some(Some(minor))
}

pub fn is_debian() -> bool {
    fs::read_to_string("/etc/os-release").is_ok_and(|text| text.lines().any(|l| l == "ID=debian"))
}

fn from_debian() -> Result<PathBuf> {
    let mut command = tools::script("unpack-godot");
    command
        .arg(folders::cache()?.join("debian-godot"))
        .stderr(Stdio::inherit());
    let path = process::output(&mut command);
    Ok(path
        .context("cannot get Godot from Debian; set GODOT to one of your own")?
        .into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_late_enough_godot_4_is_taken() {
        for version in ["4.6.stable.official", "4.6.3.stable.debian", "4.10.dev"] {
            assert!(is_at_least(version, OLDEST), "{version}");
        }
        for version in [
            "4.5.1.stable",
            "3.6.stable",
            "5.0.stable",
            "4",
            "",
            "no such option",
        ] {
            assert!(!is_at_least(version, OLDEST), "{version}");
        }
    }
}
