//! The platforms that the library is built for.

use std::env::consts::{ARCH, OS};
use std::fmt;

use anyhow::{Result, bail};
use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Platform {
    #[value(name = "linux-x86_64")]
    Linux,
    LinuxArm64,
    #[value(name = "windows-x86_64")]
    Windows,
    WindowsArm64,
    Macos,
    AndroidArm64,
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

    /// The name that cargo gives the library.
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Linux | Self::LinuxArm64 | Self::AndroidArm64 => "libghost_replay.so",
            Self::Windows | Self::WindowsArm64 => "ghost_replay.dll",
            Self::Macos => "libghost_replay.dylib",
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
