//! The third-party notices, made from the crates that are linked into the library.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::{cargo, folders, process};

const INTRODUCTION: &str = "\
Third-party notices for Ghost Replay

Ghost Replay is under the MIT licence: see LICENSE. Its libraries in bin/ also contain the
software below. Ship this file and LICENSE with a game that uses them.

The godot-rust crates are under the Mozilla Public License 2.0, which you can read at
https://mozilla.org/MPL/2.0/. They are used unchanged, and their source code is available at the
addresses below. That licence covers their files only, not Ghost Replay and not your game.

The Rust standard library (MIT OR Apache-2.0), https://github.com/rust-lang/rust
";

/// Licences that let a closed game ship the library with no more than this notice.
const ALLOWED: [&str; 8] = [
    "MIT",
    "Apache-2.0",
    "MPL-2.0",
    "Zlib",
    "0BSD",
    "BSD-3-Clause",
    "Unlicense",
    "Unicode-3.0",
];

pub fn text() -> Result<String> {
    let tree = "tree --package ghost-godot --edges normal,no-proc-macro --prefix none --format {p}";
    let mut linked = BTreeSet::new();
    for target in TARGETS {
        let crates = process::output(
            cargo::command()
                .args(tree.split(' '))
                .args(["--target", target]),
        )?;
        linked.extend(
            crates
                .lines()
                .map(|line| line.trim_end_matches(" (*)").to_owned()),
        );
    }
    let packages = cargo::packages()?;

    let mut text = String::from(INTRODUCTION);
    let mut licences: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for package in &packages {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let (name, version, licence) = (field("name"), field("version"), field("license"));
        // The workspace's own crates are listed with a path, and so do not match.
        if !linked.contains(&format!("{name} v{version}")) {
            continue;
        }
        ensure!(
            is_allowed(licence),
            "{name} is under {licence:?}, which needs a look"
        );
        writeln!(
            text,
            "{name} {version} ({licence}), {}",
            field("repository")
        )?;
        for licence in licence_files(Path::new(field("manifest_path")))? {
            licences.entry(licence).or_default().insert(name);
        }
    }
    for (licence, names) in licences {
        let names = Vec::from_iter(names).join(", ");
        write!(text, "\n{}\n{names}\n\n{licence}\n", "-".repeat(79))?;
    }
    Ok(text)
}

/// A target of each system, since some crates are only linked on one.
const TARGETS: [&str; 5] = [
    "x86_64-unknown-linux-gnu",
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "aarch64-linux-android",
    "wasm32-unknown-emscripten",
];

fn is_allowed(expression: &str) -> bool {
    expression.split(" AND ").all(|choice| {
        choice
            .split([' ', '/', '(', ')'])
            .any(|licence| ALLOWED.contains(&licence))
    })
}

fn licence_files(manifest: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(manifest.parent().context("no crate folder")?)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        let is_notice = ["LICEN", "COPYING", "NOTICE"]
            .iter()
            .any(|start| name.starts_with(start));
        if is_notice && entry.path().is_file() {
            texts.push(folders::read_text(&entry.path())?.trim().to_owned());
        }
    }
    Ok(texts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_notices_name_what_is_linked_and_nothing_else() {
        let text = text().unwrap();
        assert!(
            text.lines()
                .any(|line| line.starts_with("godot-core ") && line.contains("MPL"))
        );
        assert!(text.contains("Permission is hereby granted"));
        assert!(
            !text
                .lines()
                .any(|line| line.starts_with("clap ") || line.starts_with("syn "))
        );
    }

    #[test]
    fn a_copyleft_crate_is_refused_unless_there_is_a_choice() {
        assert!(is_allowed("MIT OR GPL-3.0") && is_allowed("(MIT OR Apache-2.0) AND Unicode-3.0"));
        assert!(!is_allowed("GPL-3.0") && !is_allowed("MIT AND GPL-3.0") && !is_allowed(""));
    }
}
