//! Godot's own check of the scripts that users read, with untyped declarations as errors.

use anyhow::{Result, ensure};

use super::{TestSetup, examples};
use crate::folders::{self, ADDON};
use crate::godot::{self, Project, Script, log};

/// Godot 4.6 and its forerunners each have a setting of their own for checking addons.
const TYPED: &str = r#"gdscript/warnings/untyped_declaration=2
gdscript/warnings/exclude_addons=false
gdscript/warnings/directory_rules={"res://addons": 1}"#;

/// Godot lets a script name a member that a class lacks, since a subclass might have it.
const KNOWN_MEMBERS: &str = "gdscript/warnings/unsafe_method_access=2
gdscript/warnings/unsafe_property_access=2";

pub fn run(setup: &TestSetup) {
    setup
        .tally
        .check("types of the addon and the demo", || addon_and_demo(setup));
    setup
        .tally
        .check("examples in the manual", || manual(setup));
}

fn addon_and_demo(setup: &TestSetup) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let project = crate::demo::project()?.copy_to(scratch.path())?;
    project.add_harness()?;
    project.prepare(&setup.godot, &setup.library)?;
    project.add_settings("debug", TYPED)?;
    let mut files = folders::files(project.path())?;
    files.retain(|file| {
        [".gd", ".tscn", ".tres"]
            .iter()
            .any(|kind| file.ends_with(kind))
            && !file.starts_with("tests/")
            && !file.starts_with(project.harness())
    });
    compile(setup, &project, &files, |_| true)
}

fn manual(setup: &TestSetup) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let project = Project::create(scratch.path())?;
    project.add_settings(
        "autoload",
        &format!("SReplay=\"*res://{ADDON}/sreplay.gd\""),
    )?;
    let mut files = Vec::new();
    for (file, source) in examples::all()? {
        folders::write(&project.path().join(&file), source)?;
        files.push(file);
    }
    ensure!(!files.is_empty(), "the manual has no `gdscript` block");
    project.prepare(&setup.godot, &setup.library)?;
    project.add_settings(
        "debug",
        &format!("gdscript/warnings/untyped_declaration=2\n{KNOWN_MEMBERS}"),
    )?;
    compile(setup, &project, &files, is_fault_in_example)
}

/// An example may reach into the reader's own nodes, but not for a member that our classes lack.
fn is_fault_in_example(problem: &str) -> bool {
    match problem.split_once("is not present on the inferred type \"") {
        Some((_, kind)) => ["Ghost", "SReplay", "Recording", "res://addons"]
            .iter()
            .any(|name| kind.starts_with(name)),
        None => !problem.contains("Failed to load script \"res://examples/"),
    }
}

fn compile(
    setup: &TestSetup,
    project: &Project,
    files: &[String],
    is_fault: fn(&str) -> bool,
) -> Result<()> {
    let list: String = files.iter().map(|file| format!("res://{file}\n")).collect();
    let loader = format!("{}/load_all.gd", project.harness());
    let loader = Script::open(project, &loader, godot::TIMEOUT)?;
    let run = loader.run(&setup.godot, project, "", &[("LOAD_FILES", list.into())])?;
    let mut faults = log::problems(run.log.lines());
    faults.retain(|problem| is_fault(problem));
    faults.extend(run.fault());
    ensure!(faults.is_empty(), "\n{}", log::excerpt(&faults.join("\n")));
    ensure!(
        run.log.contains(log::DONE),
        "Godot quit early\n{}",
        log::excerpt(&run.log)
    );
    Ok(())
}
