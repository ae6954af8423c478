//! `cargo xtask reference`: `docs/reference/` and the C# wrappers, from the classes and comments
//! that make the editor's help.

pub mod class;
mod class_page;
pub mod markup;
mod project_page;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::cargo::{self, Profile};
use crate::folders::{self, ADDON};
use crate::godot::{self, Godot, Project, log};
use crate::{csharp, process};
use class::Class;

const PAGES: &str = "docs/reference";
/// The folders that hold nothing but generated files.
const FOLDERS: [&str; 2] = [PAGES, csharp::wrappers::FOLDER];
const NOTICE: &str =
    "<!-- `cargo xtask reference` writes this page from comments in the source. -->";

/// The text of each generated file, by its path from the top of the repository.
type Files = BTreeMap<String, String>;

pub fn write() -> Result<()> {
    let files = generate(&Godot::get()?, &cargo::library(Profile::Debug)?)?;
    for old in existing_files()? {
        fs::remove_file(folders::root().join(old))?;
    }
    for (path, text) in &files {
        folders::write(&folders::root().join(path), text)?;
    }
    println!("{} files in {}", files.len(), FOLDERS.join(" and "));
    Ok(())
}

/// Fails if a public member has no comment, or the files are not what the source gives.
pub fn check(godot: &Godot, library: &Path) -> Result<()> {
    let files = generate(godot, library)?;
    let mut stale = existing_files()?;
    stale.retain(|path| !files.contains_key(path));
    for (path, text) in files {
        if fs::read_to_string(folders::root().join(&path)).ok() != Some(text) {
            stale.push(path);
        }
    }
    ensure!(
        stale.is_empty(),
        "run `cargo xtask reference`; these are out of date: {}",
        stale.join(", ")
    );
    Ok(())
}

fn existing_files() -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for folder in FOLDERS {
        let files = folders::files(&folders::root().join(folder))?;
        paths.extend(files.iter().map(|file| format!("{folder}/{file}")));
    }
    Ok(paths)
}

fn generate(godot: &Godot, library: &Path) -> Result<Files> {
    let classes = class::public(ask_godot(godot, library)?)?;
    let undocumented: Vec<_> = classes.iter().flat_map(Class::undocumented).collect();
    ensure!(
        undocumented.is_empty(),
        "give these a doc comment, or a name that starts with `_`: {}",
        undocumented.join(", ")
    );
    let links = class_page::links(&classes);
    let mut pages = vec![
        ("settings.md".into(), project_page::settings()?),
        ("command-line.md".into(), project_page::flags()?),
        ("classes.md".into(), class_page::overview(&classes, &links)),
    ];
    for class in &classes {
        pages.push((class.file(), class_page::render(class, &links)));
    }
    let mut files = csharp::wrappers::generate(&classes)?;
    for (file, text) in pages {
        files.insert(
            format!("{PAGES}/{file}"),
            format!("{NOTICE}\n{}\n", text.trim()),
        );
    }
    Ok(files)
}

/// Every class of the library and of the addon's scripts, as Godot's documentation tool has it.
fn ask_godot(godot: &Godot, library: &Path) -> Result<Vec<Class>> {
    let scratch = tempfile::tempdir()?;
    let project = Project::create(&scratch.path().join("project"))?;
    project.add_settings(
        "autoload",
        &format!("SReplay=\"*res://{ADDON}/sreplay.gd\""),
    )?;
    project.prepare(godot, library)?;
    let output = scratch.path().join("output");
    // The tool lists the library's members itself, and keeps the descriptions that it finds here.
    let help_pages = output.join("doc_classes");
    fs::create_dir_all(&help_pages)?;
    let addon = format!("res://{ADDON}");
    for subject in [&["--gdextension-docs"][..], &["--gdscript-docs", &addon]] {
        let mut command = godot.command(&project, &scratch.path().join("home"));
        if subject == ["--gdextension-docs"] {
            command.env("GHOST_REPLAY_HELP_FOLDER", &help_pages);
        }
        command.args(["--headless", "--doctool"]).arg(&output);
        log::clean(process::capture(command.args(subject), godot::TIMEOUT)?)?;
    }
    let files = folders::files(&output)?;
    let parse = |file: &String| Class::parse(&folders::read_text(&output.join(file))?);
    files.iter().map(parse).collect()
}
