//! The compilers and emulators that other platforms need. Each is fetched once, into the cache.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{folders, process};

/// Godot's own web templates are built with Emscripten 4.
const EMSCRIPTEN: &str = "4.0.9";
const ZIG: &str = "0.15.2";
const PLAYWRIGHT: &str = "1.64.1";

/// The cache's folder of that name, which `make` fills unless it has finished doing so before.
pub fn cached(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = folders::tools()?.join(name);
    // Tools note their own path, so they cannot be made elsewhere and then moved in.
    let marker = folder.join(".complete");
    if !marker.exists() {
        eprintln!("     Getting {}", folder.display());
        let _ = fs::remove_dir_all(&folder);
        make(&folder).with_context(|| format!("cannot get {name}"))?;
        folders::write(&marker, "")?;
    }
    Ok(folder)
}

/// A script of `rust/xtask/tools`.
pub fn script(name: &str) -> Command {
    let mut command = Command::new("bash");
    command.arg(folders::root().join("rust/xtask/tools").join(name));
    command
}

/// A program on `PATH`. Where there is `apt-get`, its package is installed if it is missing.
pub fn system_program(program: &str, package: &str) -> Result<PathBuf> {
    if which::which(program).is_err() && which::which("apt-get").is_ok() {
        eprintln!("  Installing the system package {package}");
        process::run(script("install-package").arg(package))?;
    }
    which::which(program)
        .with_context(|| format!("{program} is missing (on Debian, the package {package})"))
}

/// MinGW's compiler, with the headers and libraries of Windows.
pub fn mingw() -> Result<PathBuf> {
    system_program("x86_64-w64-mingw32-g++", "g++-mingw-w64-x86-64-posix")?;
    Ok(which::which("x86_64-w64-mingw32-gcc")?)
}

/// Packages of conda-forge, in a folder of the cache.
pub fn from_conda(name: &str, arguments: &[&str]) -> Result<PathBuf> {
    cached(name, |folder| {
        let micromamba = which::which("micromamba").context("install micromamba")?;
        let mut command = Command::new(micromamba);
        command.args(["create", "--yes", "--channel", "conda-forge", "--prefix"]);
        process::output(command.arg(folder).args(arguments)).map(drop)
    })
}

/// Whether the `emcc` on `PATH` has our major version. Godot cannot load what a later one links.
pub fn has_own_emscripten() -> bool {
    let major = |version: &str| version.split('.').next().map(String::from);
    let version = process::output(Command::new("emcc").arg("-dumpversion"));
    version.is_ok_and(|version| major(&version) == major(EMSCRIPTEN))
}

/// The folder of the programs of conda-forge's Emscripten, with Clang, Binaryen and SCons.
pub fn emscripten() -> Result<PathBuf> {
    let packages = [&format!("emscripten={EMSCRIPTEN}"), "scons"];
    Ok(from_conda(&format!("emscripten-{EMSCRIPTEN}"), &packages)?.join("bin"))
}

/// The folders of `PATH`.
pub fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

/// The folder of the Python packages `ziglang` and `cargo-zigbuild`. Zig knows the symbols of old
/// versions of glibc, and those of macOS.
pub fn zig() -> Result<PathBuf> {
    cached(&format!("zig-{ZIG}"), |folder| {
        let mut command = Command::new("python3");
        command
            .args(["-m", "pip", "install", "--target"])
            .arg(folder);
        command.args([&format!("ziglang=={ZIG}"), "cargo-zigbuild"]);
        process::output(&mut command).map(drop)
    })
}

/// The script that runs a Windows program.
pub fn wine() -> Result<PathBuf> {
    let unpack = |folder: &Path| process::run(script("unpack-wine").arg(folder));
    Ok(cached("wine", unpack)?.join("wine"))
}

/// The folder with Debian's arm64 `template`, and `run`, which runs an arm64 program.
pub fn arm64() -> Result<PathBuf> {
    cached("arm64", |folder| {
        process::run(script("unpack-arm64").arg(folder))
    })
}

/// The folder whose `node_modules` holds Playwright's library, without its browsers.
pub fn playwright() -> Result<PathBuf> {
    cached(&format!("playwright-{PLAYWRIGHT}"), |folder| {
        let mut command = Command::new(system_program("npm", "npm")?);
        command.args(["install", "--prefix"]).arg(folder);
        process::output(command.arg(format!("playwright-core@{PLAYWRIGHT}"))).map(drop)
    })
}

/// Writes a shell script that can be run.
pub fn write_script(path: &Path, lines: &str) -> Result<()> {
    folders::write(path, format!("#!/bin/sh\n{lines}\n"))?;
    make_executable(path)
}

pub fn make_executable(path: &Path) -> Result<()> {
    match cfg!(unix) {
        true => process::run(Command::new("chmod").arg("+x").arg(path)),
        false => Ok(()),
    }
}
