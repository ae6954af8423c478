//! `cargo xtask platforms`: the libraries that ship, in exported games.

mod exchange;
mod shipping;
mod skips;
mod system;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use super::{Tally, TestSetup, engine};
use crate::cargo::{self, Profile};
use crate::folders::{self, ADDON};
use crate::godot::{self, Godot, Preset, Project, Script};
use crate::package;
use crate::process::Finished;
use skips::SkipList;
use system::System;

#[derive(clap::Args)]
pub struct Options {
    /// Where to run [default: all of them].
    #[arg(value_name = "NAME")]
    systems: Vec<System>,
    /// Run only the checks whose name contains one of these.
    #[arg(long, value_name = "FILTER", value_delimiter = ',', default_value = "")]
    only: Vec<String>,
    /// Print the log of tests that pass, too.
    #[arg(long, short)]
    verbose: bool,
}

impl Options {
    fn wants(&self, name: &str) -> bool {
        self.only.iter().any(|filter| name.contains(filter))
    }
}

/// What the checks of one system share.
struct SystemSetup<'a> {
    host: &'a TestSetup<'a>,
    system: System,
    template: PathBuf,
    library: PathBuf,
    /// The exported tests.
    game: PathBuf,
    scratch: &'a Path,
}

impl SystemSetup<'_> {
    fn preset(&self) -> Preset<'_> {
        Preset::new(self.system.platform(), &self.template, Profile::Debug)
    }

    /// Runs a test file in the exported game, but for the `skipped` functions.
    fn run_test(&self, script: &Script, arguments: &str, skipped: &[&str]) -> Result<Finished> {
        let mut arguments: Vec<_> = arguments.split_whitespace().map(String::from).collect();
        arguments.extend(["--".into(), format!("--test=res://{}", script.path)]);
        arguments.extend(skipped.iter().map(|function| format!("--skip={function}")));
        let draws = script.asks("display") || script.asks("draws") && self.system.is_browser();
        if !draws {
            arguments.insert(0, self.system.option_for_no_picture().into());
        }
        let home = tempfile::tempdir()?;
        self.system
            .run(&self.game, &arguments, home.path(), script.timeout)
    }
}

pub fn run(options: &Options) -> Result<()> {
    let tally = Tally::default();
    let setup = TestSetup {
        godot: Godot::get()?,
        library: cargo::library(Profile::Debug)?,
        tally: &tally,
        verbose: options.verbose,
    };
    let systems = match options.systems.is_empty() {
        true => System::value_variants(),
        false => &options.systems,
    };
    for &system in systems {
        if let Err(error) = check_system(&setup, system, options) {
            tally.check(&format!("{system}: set-up"), || Err(error));
        }
    }
    tally.finish()
}

fn check_system(host: &TestSetup, system: System, options: &Options) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    system.get_tools()?;
    let setup = SystemSetup {
        host,
        system,
        template: system.template(&host.godot)?,
        library: package::build(Some(system.platform()))?,
        game: scratch.path().join("tests").join(system.game_file()),
        scratch: scratch.path(),
    };
    let project = Project::open(&folders::root().join("tests"))?;
    let project = project.copy_to(&scratch.path().join("project"))?;
    project.add_addon(&host.library)?;
    project.add_library(system.platform(), &setup.library)?;
    project.enable_plugins(&[ADDON])?;
    project.import(&host.godot)?;

    let exchanges = system != System::Linux2d && options.wants(exchange::SCRIPT);
    if exchanges {
        exchange::record_here(&setup, &project)?;
    }
    let preset = Preset {
        include_filter: "*.json, *.txt",
        ..setup.preset()
    };
    preset.export(&host.godot, &project, &setup.game)?;
    run_engine_tests(&setup, &project, options)?;
    if exchanges {
        exchange::there_and_back(&setup, &project)?;
    }
    shipping::run(&setup, &project, options);
    Ok(())
}

/// Runs each file once. Its other runs only vary the frame rate, which no platform changes.
fn run_engine_tests(setup: &SystemSetup, project: &Project, options: &Options) -> Result<()> {
    let (system, tally) = (setup.system, setup.host.tally);
    let skips = SkipList::read()?;
    let mut runs = Vec::new();
    for folder in system.test_folders() {
        runs.extend(Script::find(project, folder, "test_", godot::TIMEOUT)?);
    }
    runs.retain(|script| options.wants(&script.path));
    engine::in_parallel(runs, |script| {
        let label = format!("{system}: {}", script.path);
        if let Some(reason) = skips.reason_for_file(system, &script) {
            return tally.skip(&label, reason);
        }
        let mut skipped = Vec::new();
        for (function, reason) in skips.functions(system, &script) {
            tally.skip(&format!("{label} {function}"), reason);
            skipped.push(function);
        }
        engine::report(setup.host, &label, || {
            setup.run_test(&script, script.runs()[0], &skipped)
        });
    });
    Ok(())
}
