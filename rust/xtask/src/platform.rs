//! The platforms that the library is built for.

use std::env::consts::{ARCH, OS};
use std::fmt;

use anyhow::{Result, bail};
use clap::ValueEnum;

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Platform {
    #[value(name = "linux-x86_64")]
    Linux,
    LinuxArm64,
    #[value(name = "windows-x86_64")]
    Windows,
    WindowsArm64,
    Macos,
    AndroidArm64,
    Ios,
    /// For exports without Thread Support, which is Godot's default.
    Web,
    WebThreads,
}

impl Platform {
    pub fn host() -> Result<Self> {
        Ok(match (OS, ARCH) {
            ("linux", "x86_64") => Self::Linux,
            ("linux", "aarch64") => Self::LinuxArm64,
            ("windows", "x86_64") => Self::Windows,
            ("windows", "aarch64") => Self::WindowsArm64,
            ("macos", _) => Self::Macos,
            _ => bail!("the addon has no library for {OS} on {ARCH}"),
        })
    }

    pub fn is_web(self) -> bool {
        matches!(self, Self::Web | Self::WebThreads)
    }

    /// The name that cargo gives the library.
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Linux | Self::LinuxArm64 | Self::AndroidArm64 => "libghost_replay.so",
            Self::Windows | Self::WindowsArm64 => "ghost_replay.dll",
            Self::Macos | Self::Ios => "libghost_replay.dylib",
            Self::Web | Self::WebThreads => "ghost_replay.wasm",
        }
    }

    /// The name that cargo gives the `ghost` program.
    pub fn program_name(self) -> &'static str {
        match self {
            Self::Windows | Self::WindowsArm64 => "ghost.exe",
            _ => "ghost",
        }
    }

    /// The library's path in the addon, as the manifest gives it.
    pub fn library(self) -> String {
        format!("bin/{self}/{}", self.file_name())
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
