//! Export templates: the official ones where the editor has installed them, else Debian's, else
//! small ones that are built from source.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, bail};

use super::Godot;
use crate::platform::Platform;
use crate::{process, tools};

/// This machine's release template, if it is Linux and has one.
pub fn linux_release(godot: &Godot) -> Option<PathBuf> {
    official(godot, "linux_release.x86_64").or_else(|| debian(godot, "release"))
}

/// A debug template, which reports more errors. One that has to be built takes a quarter of an hour.
pub fn debug(godot: &Godot, platform: Platform) -> Result<PathBuf> {
    let file = match platform {
        Platform::Linux => "linux_debug.x86_64",
        Platform::LinuxArm64 => "linux_debug.arm64",
        Platform::Windows => "windows_debug_x86_64.exe",
        Platform::Web => "web_dlink_nothreads_debug.zip",
        Platform::WebThreads => "web_dlink_debug.zip",
        other => bail!("there is no template for {other}"),
    };
    if let Some(path) = official(godot, file) {
        return Ok(path);
    }
    match platform {
        Platform::Web => build(godot, "web"),
        Platform::WebThreads => build(godot, "web-threads"),
        Platform::Windows => tools::mingw().and_then(|_| build(godot, "windows")),
        Platform::LinuxArm64 => Ok(tools::arm64()?.join("template")),
        _ => match debian(godot, "debug") {
            Some(path) => Ok(path),
            None => bail!("install Godot's export templates"),
        },
    }
}

/// A debug template for Linux with no 3D, no navigation and next to no modules.
pub fn linux_2d(godot: &Godot) -> Result<PathBuf> {
    build(godot, "linux-2d")
}

/// A release template for the web without threads.
pub fn web_release(godot: &Godot) -> Result<PathBuf> {
    match official(godot, "web_dlink_nothreads_release.zip") {
        Some(path) => Ok(path),
        None => build(godot, "web-release"),
    }
}

/// An editor with the mono module, which is built as a template is.
pub fn mono_editor(godot: &Godot) -> Result<PathBuf> {
    build_with(godot, "mono", |_| {
        let packages = ["clang", "lld", "scons", "pkg-config", "libpcre2-dev"];
        process::run(tools::script("install-package").args(packages))
    })
}

fn official(godot: &Godot, file: &str) -> Option<PathBuf> {
    let data = env::var_os("XDG_DATA_HOME").map(PathBuf::from);
    let data = data.or_else(|| Some(env::home_dir()?.join(".local/share")))?;
    let number = godot.version_number().ok()?;
    let path = data.join(format!("godot/export_templates/{number}.stable/{file}"));
    path.is_file().then_some(path)
}

/// Debian puts its templates beside the editor.
fn debian(godot: &Godot, kind: &str) -> Option<PathBuf> {
    let editor = fs::canonicalize(godot.path()).ok()?;
    let path = editor.with_file_name(format!("godot-template-{kind}"));
    path.is_file().then_some(path)
}

fn build(godot: &Godot, name: &str) -> Result<PathBuf> {
    build_with(godot, name, |command| {
        let path = [vec![tools::emscripten()?], tools::search_path()].concat();
        command.env("PATH", env::join_paths(path)?);
        Ok(())
    })
}

/// `get_tools` is called only if there is something to build, with the command that will do it.
fn build_with(
    godot: &Godot,
    name: &str,
    get_tools: impl FnOnce(&mut Command) -> Result<()>,
) -> Result<PathBuf> {
    let number = godot.version_number()?;
    let folder = tools::cached(&format!("template-{name}-{number}"), |folder| {
        let source = tools::cached(&format!("godot-source-{number}"), |folder| {
            process::run(tools::script("unpack-godot-source").arg(folder))
        })?;
        let mut command = tools::script("build-template");
        get_tools(&mut command)?;
        process::run(command.arg(name).arg(source).arg(folder))
    })?;
    Ok(folder.join("template"))
}
