//! Finding Godot and running it.

mod display;
pub mod log;
mod project;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::folders;
use crate::process;
pub use display::Display;
pub use project::Project;

/// Far more than any one run needs on a slow machine.
pub const TIMEOUT: Duration = Duration::from_secs(300);

/// A Godot editor program.
pub struct Godot(PathBuf);

impl Godot {
    pub fn get() -> Result<Self> {
        if let Some(path) = env::var_os("GODOT") {
            return Ok(Self(path.into()));
        }
        let script = folders::root().join("rust/xtask/unpack-godot");
        Ok(Self(
            process::output(
                Command::new("bash")
                    .arg(script)
                    .arg(folders::cache()?.join("debian-godot")),
            )?
            .into(),
        ))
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
