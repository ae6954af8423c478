//! Building the library that ships, for any platform.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::linking::{self, Linking};
use super::{trimmed_api, universal};
use crate::platform::Platform;
use crate::{cargo, folders, process, tools};

/// How one platform's library gets built on this machine.
pub struct Plan {
    platform: Platform,
    /// Two for macOS.
    targets: Vec<Target>,
}

struct Target {
    linking: Linking,
    /// A toolchain with the standard library's source, for when that has to be built too.
    source_toolchain: Option<PathBuf>,
}

impl Plan {
    /// Gets the tools, and fails with what to install if one cannot be had.
    pub fn new(platform: Platform) -> Result<Self> {
        let mut targets = Vec::new();
        for linking in linking::for_platform(platform)? {
            // Rust's own build of the library for the web unwinds, and has no threads.
            let is_installed = !platform.is_web() && rustlib(&sysroot()?, linking.triple).is_dir();
            let source_toolchain = (!is_installed).then(source_toolchain).transpose();
            let source_toolchain = source_toolchain.with_context(|| {
                format!("{platform} needs Rust's source: run `rustup component add rust-src`")
            })?;
            targets.push(Target {
                linking,
                source_toolchain,
            });
        }
        Ok(Self { platform, targets })
    }

    /// Builds the library and puts it at `path`.
    pub fn build_library(&self, path: &Path) -> Result<()> {
        let features = match self.platform {
            Platform::Web => "trimmed-api,no-threads",
            // No editor runs there, so nobody would read the help pages.
            Platform::WebThreads | Platform::Ios => "trimmed-api,threads",
            _ => "trimmed-api,threads,help",
        };
        let selection = [
            "ghost-godot",
            "--no-default-features",
            "--features",
            features,
        ];
        self.build(&selection, self.platform.file_name(), path)?;
        if self.platform.is_web() {
            linking::shrink_for_web(path)?;
        }
        Ok(())
    }

    /// Builds the `ghost` program and puts it at `path`.
    pub fn build_program(&self, path: &Path) -> Result<()> {
        self.build(&["ghost"], self.platform.program_name(), path)?;
        tools::make_executable(path)
    }

    fn build(&self, selection: &[&str], file_name: &str, path: &Path) -> Result<()> {
        let mut built = Vec::new();
        for target in &self.targets {
            built.push(target.build(self.platform, selection)?.join(file_name));
        }
        if let [only] = &built[..] {
            return folders::copy(only, path);
        }
        let libraries: Result<Vec<_>, _> = built.iter().map(fs::read).collect();
        folders::write(path, universal::join(&libraries?)?)?;
        linking::sign_for_macos(path)
    }
}

impl Target {
    /// Returns the folder that the result is in.
    fn build(&self, platform: Platform, selection: &[&str]) -> Result<PathBuf> {
        let profile = if platform.is_web() { "web" } else { "release" };
        // Folders apart, because cargo would otherwise build the same crates again and again.
        let (mut command, folder) = match &self.source_toolchain {
            Some(toolchain) => (cargo_of(toolchain), "with-std"),
            None => (cargo::command(), "installed-std"),
        };
        let folder = match platform {
            Platform::WebThreads => folders::target().join("cross/web-threads"),
            _ => folders::target().join("cross").join(folder),
        };
        let triple = self.linking.triple;
        command.args(["build", "--profile", profile, "--target", triple]);
        command.arg("--target-dir").arg(&folder);
        command.arg("--package").args(selection);
        if platform.is_web() {
            command.arg("-Zbuild-std=std,panic_abort");
            command.arg("-Zbuild-std-features=optimize_for_size");
        } else if self.source_toolchain.is_some() {
            command.arg("-Zbuild-std=std,panic_unwind");
        }
        command.env("GDRUST_GODOT_API_JSON", trimmed_api::write()?);
        self.linking.apply(&mut command);
        process::run(&mut command)?;
        Ok(folder.join(triple).join(profile))
    }
}

/// A cargo that takes the unstable options with which the standard library is built.
fn cargo_of(toolchain: &Path) -> Command {
    let mut command = Command::new(toolchain.join("bin/cargo"));
    command.current_dir(folders::root());
    command
        .env("RUSTC", toolchain.join("bin/rustc"))
        .env("RUSTC_BOOTSTRAP", "1");
    // rustup points this at its own compiler library, which would bring its own sysroot.
    command.env_remove("LD_LIBRARY_PATH");
    command
}

fn rustc(arguments: &[&str]) -> Result<String> {
    process::output(Command::new("rustc").args(arguments))
}

fn sysroot() -> Result<PathBuf> {
    Ok(rustc(&["--print", "sysroot"])?.into())
}

fn rustlib(sysroot: &Path, part: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(part)
}

/// A toolchain that has the standard library's source: the usual one, or else the same version
/// from conda-forge.
fn source_toolchain() -> Result<PathBuf> {
    let sysroot = sysroot()?;
    if rustlib(&sysroot, "src/rust/library").is_dir() {
        return Ok(sysroot);
    }
    let version = rustc(&["--version"])?;
    let version = version.split(' ').nth(1).unwrap_or_default();
    let host = rustc(&["--print", "host-tuple"])?;
    tools::from_conda(
        &format!("rust-{version}"),
        &[
            "--no-deps",
            &format!("rust={version}"),
            &format!("rust-src={version}"),
            &format!("rust-std-{host}={version}"),
        ],
    )
}
