//! Where things are, and copying folders about.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

/// The addon's place in the repository, in a project and in the zip.
pub const ADDON: &str = "addons/ghost_replay";

/// The top of the repository.
pub fn root() -> PathBuf {
    let mut folder = env::var_os("CARGO_MANIFEST_DIR")
        .map_or_else(|| env!("CARGO_MANIFEST_DIR").into(), PathBuf::from);
    folder.pop();
    folder.pop();
    folder
}

/// Cargo's output folder.
pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// The user's cache folder, where downloaded tools are kept.
pub fn cache() -> Result<PathBuf> {
    env::var_os("XDG_CACHE_HOME")
        .or_else(|| env::var_os("LOCALAPPDATA"))
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .context("there is no home folder to keep tools in; set XDG_CACHE_HOME")
}

/// Where this project keeps the tools that it installs.
pub fn tools() -> Result<PathBuf> {
    Ok(cache()?.join("ghost-replay"))
}

/// The files under `folder`, sorted, relative to it and with `/` between names. Hidden folders
/// are left out, and a missing folder has no files.
pub fn files(folder: &Path) -> Result<Vec<String>> {
    let mut found = Vec::new();
    if !folder.is_dir() {
        return Ok(found);
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !entry.path().is_dir() {
            found.push(name);
        } else if !name.starts_with('.') {
            found.extend(
                files(&entry.path())?
                    .iter()
                    .map(|file| format!("{name}/{file}")),
            );
        }
    }
    found.sort();
    Ok(found)
}

/// The last part of a path from [`files`].
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, content))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Copies a file unless `to` already has its content.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let content = fs::read(from).with_context(|| format!("cannot read {}", from.display()))?;
    if fs::read(to).is_ok_and(|old| old == content) {
        return Ok(());
    }
    // Writing over a library would crash a Godot that has it loaded.
    let _ = fs::remove_file(to);
    write(to, content)
}

/// Makes `to` a copy of `from`, apart from the paths that `skip` names, which it leaves alone.
/// The `.uid` and `.import` files that Godot wrote in `to` stay for as long as their subject does.
pub fn mirror(from: &Path, to: &Path, skip: impl Fn(&str) -> bool) -> Result<()> {
    let wanted = files(from)?;
    for file in files(to)?.iter().filter(|file| !skip(file)) {
        let subject = file.trim_end_matches(".uid").trim_end_matches(".import");
        if !wanted.iter().any(|name| name == file || name == subject) {
            fs::remove_file(to.join(file))?;
        }
    }
    for file in wanted.iter().filter(|file| !skip(file)) {
        copy(&from.join(file), &to.join(file))?;
    }
    Ok(())
}
