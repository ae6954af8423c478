//! `cargo xtask bench`: each `tests/bench/bench_*.gd` in a process of its own, one at a time.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::cargo::{self, Profile};
use crate::folders;
use crate::godot::{Godot, Project, Script, log};
use crate::process::Finished;

/// Where the original addon expects to be.
const ORIGINAL: &str = "addons/stardust.sreplay";

#[derive(clap::Args)]
pub struct Options {
    /// Run only the files whose name contains this.
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// Measure the original SReplay addon too: its repository, or its addon folder.
    #[arg(long, value_name = "PATH")]
    original: Option<PathBuf>,
    /// Use the debug library: quick for writing a benchmark, useless for figures.
    #[arg(long)]
    debug: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let tests = Project::open(&folders::root().join("tests"))?;
    let scripts = find(&tests, &options.filter)?;
    let original = options.original.as_deref().map(find_original).transpose()?;

    let godot = Godot::get()?;
    let profile = Profile::release_if(!options.debug);
    let library = cargo::library(profile)?;
    let scratch = tempfile::tempdir()?;
    let project = tests.copy_to(&scratch.path().join("tests"))?;
    let mut variables = Vec::new();
    if let Some(original) = original {
        folders::mirror(&original, &project.path().join(ORIGINAL), |_| false)?;
        variables.push((
            "SREPLAY_ORIGINAL",
            format!("res://{ORIGINAL}/sreplay.gd").into(),
        ));
    }
    project.prepare(&godot, &library)?;
    if scripts.iter().any(|script| script.asks("ghost")) {
        variables.push(("GHOST", cargo::program(profile)?.into()));
    }
    if scripts.iter().any(|script| script.asks("demo")) {
        let demo = crate::demo::project()?.copy_to(&scratch.path().join("demo"))?;
        demo.prepare(&godot, &library)?;
        variables.push(("DEMO_PROJECT", demo.path().into()));
    }

    measure(&scripts, |script, arguments| {
        script.run(&godot, &project, arguments, &variables)
    })
}

/// The benchmarks whose file name contains `filter`. It is an error if there is none.
pub fn find(project: &Project, filter: &str) -> Result<Vec<Script>> {
    let mut scripts = Script::find(project, "bench", "bench_", Duration::from_secs(3600))?;
    scripts.retain(|script| folders::file_name(&script.path).contains(filter));
    ensure!(
        !scripts.is_empty(),
        "no benchmark has {filter:?} in its name"
    );
    Ok(scripts)
}

/// Has `run` carry out each run of each benchmark, and prints all their rows as one table.
pub fn measure(scripts: &[Script], run: impl Fn(&Script, &str) -> Result<Finished>) -> Result<()> {
    let mut rows = Vec::new();
    let mut failed = Vec::new();
    for script in scripts {
        for arguments in script.runs() {
            println!("\n{}", script.label(arguments));
            match run(script, arguments).and_then(log::completed) {
                Ok(printed) => {
                    let lines = printed.lines().filter(|line| !log::is_routine(line));
                    lines.clone().for_each(|line| println!("{line}"));
                    rows.extend(
                        lines
                            .filter(|line| line.starts_with("| "))
                            .map(String::from),
                    );
                }
                Err(error) => {
                    println!("FAIL: {error:#}");
                    failed.push(script.label(arguments));
                }
            }
        }
    }
    println!("\n| Work | Ours | Baseline | Ratio |\n|---|---|---|---|");
    rows.iter().for_each(|row| println!("{row}"));
    ensure!(
        failed.is_empty(),
        "these benchmarks failed: {}",
        failed.join(", ")
    );
    Ok(())
}

fn find_original(path: &Path) -> Result<PathBuf> {
    [path.join(ORIGINAL), path.to_owned()]
        .into_iter()
        .find(|folder| folder.join("sreplay.gd").is_file())
        .with_context(|| format!("{} holds no sreplay.gd or {ORIGINAL}", path.display()))
}
