//! `cargo xtask reference`: `docs/reference/`, from the comments that make the editor's help.

mod class;
mod class_page;
mod markup;
mod project_page;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::cargo::{self, Profile};
use crate::folders::{self, ADDON};
use crate::godot::{self, Godot, Project, log};
use crate::process;
use class::Class;

const FOLDER: &str = "docs/reference";
const NOTICE: &str =
    "<!-- `cargo xtask reference` writes this page from comments in the source. -->";

pub fn write() -> Result<()> {
    let pages = generate(&Godot::get()?, &cargo::library(Profile::Debug)?)?;
    let folder = folders::root().join(FOLDER);
    for old in folders::files(&folder)? {
        fs::remove_file(folder.join(old))?;
    }
    for (file, text) in &pages {
        folders::write(&folder.join(file), text)?;
    }
    println!("{} pages in {FOLDER}", pages.len());
    Ok(())
}

/// Fails if a public member has no comment, or the pages are not what the comments give.
pub fn check(godot: &Godot, library: &Path) -> Result<()> {
    let pages = generate(godot, library)?;
    let folder = folders::root().join(FOLDER);
    let mut stale = folders::files(&folder)?;
    stale.retain(|file| !pages.contains_key(file));
    for (file, text) in pages {
        if fs::read_to_string(folder.join(&file)).ok() != Some(text) {
            stale.push(file);
        }
    }
    ensure!(
        stale.is_empty(),
        "{FOLDER} is out of date ({}); run `cargo xtask reference`",
        stale.join(", ")
    );
    Ok(())
}

/// Each page's text by its file name.
fn generate(godot: &Godot, library: &Path) -> Result<BTreeMap<String, String>> {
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
    let finish = |(file, text): (String, String)| (file, format!("{NOTICE}\n{}\n", text.trim()));
    Ok(pages.into_iter().map(finish).collect())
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
