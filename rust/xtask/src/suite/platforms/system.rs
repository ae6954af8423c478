//! The systems that this machine can stand in for, and running a program on each.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::cargo::Profile;
use crate::godot::{self, Display, Godot, template};
use crate::platform::Platform;
use crate::process::{self, Finished};
use crate::{folders, tools};

/// An unoptimised or emulated engine is about this many times slower.
const SLOWDOWN: u32 = 4;

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum System {
    /// Chromium, with Godot's default of no Thread Support.
    Web,
    /// Chromium, with Thread Support.
    WebThreads,
    /// Firefox, with no Thread Support.
    WebFirefox,
    /// Chromium, with a release template.
    WebRelease,
    /// Wine.
    Windows,
    /// QEMU.
    LinuxArm64,
    /// This machine, with the library as it ships.
    Linux,
    /// This machine, with a template that has no 3D.
    #[value(name = "linux-2d")]
    Linux2d,
}

impl System {
    pub fn platform(self) -> Platform {
        match self {
            Self::Web | Self::WebFirefox | Self::WebRelease => Platform::Web,
            Self::WebThreads => Platform::WebThreads,
            Self::Windows => Platform::Windows,
            Self::LinuxArm64 => Platform::LinuxArm64,
            Self::Linux | Self::Linux2d => Platform::Linux,
        }
    }

    pub fn is_browser(self) -> bool {
        self.platform().is_web()
    }

    pub fn template(self, godot: &Godot) -> Result<PathBuf> {
        match self {
            Self::Linux2d => template::linux_2d(godot),
            Self::WebRelease => template::web_release(godot),
            _ => template::debug(godot, self.platform()),
        }
    }

    /// Which kind of template it has.
    pub fn profile(self) -> Profile {
        Profile::release_if(self == Self::WebRelease)
    }

    /// The folders of `tests` that apply.
    pub fn test_folders(self) -> &'static [&'static str] {
        match self {
            Self::Web | Self::WebThreads | Self::WebFirefox => &["engine", "platforms/web"],
            // Many engine tests expect errors that only a debug template reports.
            Self::WebRelease => &["platforms/web"],
            // Most engine tests name a 3D class, and would not compile.
            Self::Linux2d => &["platforms/no_3d"],
            _ => &["engine"],
        }
    }

    pub fn game_file(self) -> &'static str {
        match self {
            Self::Web | Self::WebThreads | Self::WebFirefox | Self::WebRelease => "index.html",
            Self::Windows => "game.exe",
            Self::LinuxArm64 => "game.arm64",
            Self::Linux | Self::Linux2d => "game.x86_64",
        }
    }

    pub fn option_for_no_picture(self) -> &'static str {
        match self.is_browser() {
            true => "--disable-render-loop",
            false => "--headless",
        }
    }

    /// Fetches what `run` needs, which several tests at once must not do.
    pub fn get_tools(self) -> Result<()> {
        let can_emulate = Platform::host()? == Platform::Linux;
        ensure!(can_emulate, "this command runs on Linux x86-64");
        ensure!(
            self != Self::WebFirefox || Display::is_available(),
            "install Xvfb and xdotool"
        );
        self.command(Path::new(""), Path::new("")).map(drop)
    }

    /// Runs an exported game or another program, with `user://` kept under `home`.
    pub fn run(
        self,
        program: &Path,
        arguments: &[impl AsRef<OsStr>],
        home: &Path,
        timeout: Duration,
    ) -> Result<Finished> {
        let mut command = self.command(program, home)?;
        godot::set_home(&mut command, home);
        // Headless, Firefox has no WebGL 2.
        let _display = match self {
            Self::WebFirefox => Some(Display::open_for(&mut command)?),
            _ => None,
        };
        process::capture(
            command.args(arguments).current_dir(home),
            timeout * SLOWDOWN,
        )
    }

    fn command(self, program: &Path, home: &Path) -> Result<Command> {
        let mut command;
        match self {
            Self::Web | Self::WebThreads | Self::WebFirefox | Self::WebRelease => {
                command = Command::new(tools::system_program("node", "nodejs")?);
                command.arg(folders::root().join("rust/xtask/tools/run-in-browser.cjs"));
                command.env("NODE_PATH", tools::playwright()?.join("node_modules"));
                let (browser, package) = match self {
                    Self::WebFirefox => ("firefox", "firefox-esr"),
                    _ => ("chromium", "chromium"),
                };
                command
                    .arg(browser)
                    .arg(tools::system_program(package, package)?);
            }
            Self::Windows => {
                command = Command::new(tools::wine()?);
                // Wine sets APPDATA itself, whatever it is given.
                let home = windows_path(home);
                command.args(["cmd", "/c", "set", &format!("APPDATA={home}&&")]);
                command.arg(windows_path(program));
                return Ok(command);
            }
            Self::LinuxArm64 => command = Command::new(tools::arm64()?.join("run")),
            Self::Linux | Self::Linux2d => return Ok(Command::new(program)),
        }
        command.arg(program);
        Ok(command)
    }
}

/// A path of this machine as Wine's programs know it.
pub fn windows_path(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

impl fmt::Display for System {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let value = self.to_possible_value().expect("no system is hidden");
        formatter.write_str(value.get_name())
    }
}
