//! The pages of the project settings and of the flags, for which Godot's help has no place.

use anyhow::{Result, ensure};

use crate::manual::{product_source, read};

const SETTINGS: &str = "addons/ghost_replay/settings.gd";
const FLAGS: &str = "rust/godot/src/replay/launch/command_line.rs";

pub fn settings() -> Result<String> {
    let rows = setting_rows(&read(SETTINGS)?)?;
    Ok(format!(
        "# Project settings\n\n\
         These are under `ghost_replay/` in Project Settings while the plugin is enabled.\n\n\
         | Setting | Default | Meaning |\n|---|---|---|\n{rows}"
    ))
}

/// A row for each line `"KEY": DEFAULT,` of a constant dictionary, with the comment above it.
fn setting_rows(script: &str) -> Result<String> {
    let mut rows = String::new();
    let mut comment = Vec::new();
    for line in script.lines() {
        if let Some(text) = line.strip_prefix("\t# ") {
            comment.push(text);
            continue;
        }
        if let Some((key, default)) = line
            .strip_prefix("\t\"")
            .and_then(|it| it.split_once("\": "))
        {
            ensure!(!comment.is_empty(), "{SETTINGS}: give {key} a comment");
            let default = default.trim_end_matches(',');
            rows += &format!("| `{key}` | `{default}` | {} |\n", comment.join(" "));
        }
        comment.clear();
    }
    Ok(rows)
}

/// The module comment of the file that reads the flags, which must name every one.
pub fn flags() -> Result<String> {
    let source = read(FLAGS)?;
    let lines = source.lines().map_while(|line| line.strip_prefix("//!"));
    let lines: Vec<_> = lines.map(|it| it.strip_prefix(' ').unwrap_or(it)).collect();
    let page = format!("# Command-line flags\n\n{}", lines.join("\n"));
    let (source, described) = (product_source()?, flag_names(&page));
    let mut missing = flag_names(&source);
    missing.retain(|name| !name.is_empty() && !described.contains(name));
    ensure!(
        missing.is_empty(),
        "describe these flags at the top of {FLAGS}: {missing:?}"
    );
    Ok(page)
}

fn flag_names(text: &str) -> Vec<&str> {
    let ends_name = |letter: char| !letter.is_ascii_lowercase() && letter != '-';
    let starts = text.split("--sreplay-").skip(1);
    starts.filter_map(|it| it.split(ends_name).next()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_needs_a_comment() {
        let script = "const A = {\n\t# Turns\n\t# it on.\n\t\"a/b\": true,\n";
        assert_eq!(
            setting_rows(script).unwrap(),
            "| `a/b` | `true` | Turns it on. |\n"
        );
        assert!(setting_rows(&format!("{script}\t\"a/c\": 1,\n")).is_err());
    }
}
