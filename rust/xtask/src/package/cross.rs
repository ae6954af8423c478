//! Building the optimised library for any platform, and saying which tool is missing if one is.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::cargo::{self, Profile};
use crate::platform::Platform;
use crate::{folders, process};

/// How one platform's library gets built on this machine.
pub struct Plan {
    platform: Platform,
    /// None for this machine's own platform, and two for macOS.
    targets: Vec<Target>,
}

struct Target {
    triple: &'static str,
    linker: Option<PathBuf>,
    /// A toolchain with the standard library's source, for when that has to be built too.
    source_toolchain: Option<PathBuf>,
}

impl Plan {
    /// Fails with what to install if a tool is missing.
    pub fn new(platform: Platform) -> Result<Self> {
        let tool = |name: &str, package: &str| {
            which::which(name).with_context(|| {
                format!("{platform} needs {name}: install it (on Debian, the package {package})")
            })
        };
        let targets = match platform {
            Platform::Macos => {
                ensure!(
                    cfg!(target_os = "macos"),
                    "macos can only be built on a Mac with Xcode"
                );
                vec![
                    ("aarch64-apple-darwin", None),
                    ("x86_64-apple-darwin", None),
                ]
            }
            _ if platform == Platform::host()? => vec![],
            Platform::Windows if cfg!(windows) => vec![("x86_64-pc-windows-msvc", None)],
            Platform::Windows => {
                let linker = tool("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64")?;
                vec![("x86_64-pc-windows-gnu", Some(linker))]
            }
            Platform::WindowsArm64 => {
                ensure!(
                    cfg!(windows),
                    "{platform} can only be built on Windows with Visual C++"
                );
                vec![("aarch64-pc-windows-msvc", None)]
            }
            Platform::Linux => {
                let linker = tool("x86_64-linux-gnu-gcc", "gcc-x86-64-linux-gnu")?;
                vec![("x86_64-unknown-linux-gnu", Some(linker))]
            }
            Platform::LinuxArm64 => {
                let linker = tool("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu")?;
                vec![("aarch64-unknown-linux-gnu", Some(linker))]
            }
            Platform::AndroidArm64 => vec![("aarch64-linux-android", Some(android_linker()?))],
        };
        let target = |(triple, linker)| {
            Ok(Target {
                triple,
                linker,
                source_toolchain: source_toolchain(triple)?,
            })
        };
        Ok(Self {
            platform,
            targets: targets.into_iter().map(target).collect::<Result<_>>()?,
        })
    }

    /// Builds the library and puts it at `path`.
    pub fn build(&self, path: &Path) -> Result<()> {
        let build = |target: &Target| Ok(target.build()?.join(self.platform.file_name()));
        match &self.targets.iter().map(build).collect::<Result<Vec<_>>>()?[..] {
            [] => folders::copy(&cargo::library(Profile::Release)?, path),
            [library] => folders::copy(library, path),
            slices => {
                folders::write(path, [])?;
                process::run(
                    Command::new("lipo")
                        .arg("-create")
                        .args(slices)
                        .arg("-output")
                        .arg(path),
                )
            }
        }
    }
}

impl Target {
    /// Returns the folder that the library is in.
    fn build(&self) -> Result<PathBuf> {
        // A folder apart, because RUSTC_BOOTSTRAP would have the host's bindings built again.
        let folder = folders::target().join("cross");
        let mut command = self
            .source_toolchain
            .as_deref()
            .map_or_else(cargo::command, cargo_that_builds_std);
        command.args([
            "build",
            "--release",
            "--package",
            "ghost-godot",
            "--target",
            self.triple,
        ]);
        command.arg("--target-dir").arg(&folder);
        if let Some(linker) = &self.linker {
            let triple = self.triple.to_uppercase().replace('-', "_");
            command.env(format!("CARGO_TARGET_{triple}_LINKER"), linker);
        }
        process::run(&mut command)?;
        Ok(folder.join(self.triple).join("release"))
    }
}

fn cargo_that_builds_std(toolchain: &Path) -> Command {
    let mut command = Command::new(toolchain.join("bin/cargo"));
    command
        .current_dir(folders::root())
        .arg("-Zbuild-std=std,panic_unwind");
    command
        .env("RUSTC", toolchain.join("bin/rustc"))
        .env("RUSTC_BOOTSTRAP", "1");
    // rustup points this at its own compiler library, which would bring its own sysroot.
    command.env_remove("LD_LIBRARY_PATH");
    command
}

fn android_linker() -> Result<PathBuf> {
    let ndk = env::var_os("ANDROID_NDK_HOME")
        .context("android-arm64 needs the Android NDK: install it and set ANDROID_NDK_HOME")?;
    let (host, suffix) = match env::consts::OS {
        "windows" => ("windows", ".cmd"),
        "macos" => ("darwin", ""),
        other => (other, ""),
    };
    let linker = Path::new(&ndk).join(format!(
        "toolchains/llvm/prebuilt/{host}-x86_64/bin/aarch64-linux-android24-clang{suffix}"
    ));
    ensure!(
        linker.is_file(),
        "ANDROID_NDK_HOME is no NDK: there is no {}",
        linker.display()
    );
    Ok(linker)
}

/// `None` if the target's standard library is installed. Otherwise a toolchain that has its source:
/// the usual one, or the same version from conda-forge where rustup is not at hand.
fn source_toolchain(triple: &str) -> Result<Option<PathBuf>> {
    let rustc = |arguments: &[&str]| process::output(Command::new("rustc").args(arguments));
    let has_source = |sysroot: &Path| sysroot.join("lib/rustlib/src/rust/library").is_dir();
    let sysroot = PathBuf::from(rustc(&["--print", "sysroot"])?);
    if sysroot.join("lib/rustlib").join(triple).is_dir() {
        return Ok(None);
    }
    if has_source(&sysroot) {
        return Ok(Some(sysroot));
    }
    let version = rustc(&["--version"])?;
    let version = version.split(' ').nth(1).unwrap_or_default();
    let prefix = folders::tools()?.join(format!("rust-{version}"));
    if !has_source(&prefix) {
        let remedy = format!("Rust has no {triple}: run `rustup target add {triple}`");
        let Ok(micromamba) = which::which("micromamba") else {
            bail!(remedy)
        };
        eprintln!(
            "  Installing Rust {version} with its source into {}",
            prefix.display()
        );
        let host = rustc(&["--print", "host-tuple"])?;
        let packages = ["rust", "rust-src", &format!("rust-std-{host}")];
        let mut command = Command::new(micromamba);
        command.args([
            "create",
            "--yes",
            "--no-deps",
            "--channel",
            "conda-forge",
            "--prefix",
        ]);
        command
            .arg(&prefix)
            .args(packages.map(|name| format!("{name}={version}")));
        process::output(&mut command).context(remedy)?;
    }
    Ok(Some(prefix))
}
