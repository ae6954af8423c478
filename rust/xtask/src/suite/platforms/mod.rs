//! `cargo xtask platforms`: the libraries that ship, in exported games.

mod android;
mod csharp;
mod exchange;
mod shipping;
mod skips;
mod system;
mod target;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use super::{Tally, TestSetup, engine};
use crate::cargo::{self, Profile};
use crate::folders::{self, ADDON};
use crate::godot::{self, Godot, Preset, Project, Script};
use crate::platform::Platform;
use crate::process::Finished;
use crate::{bench, package};
use skips::SkipList;
use system::System;
use target::Target;

#[derive(clap::Args)]
pub struct Options {
    /// Where to run [default: all of them].
    #[arg(value_name = "NAME")]
    targets: Vec<Target>,
    /// Run only the checks whose name contains one of these.
    #[arg(long, value_name = "FILTER", value_delimiter = ',', default_value = "")]
    only: Vec<String>,
    /// In place of the checks, run the benchmarks whose file name contains this.
    #[arg(long, value_name = "FILTER", conflicts_with = "only")]
    bench: Option<String>,
    /// Build no library: take them from a zip that `cargo xtask package` made.
    #[arg(long, value_name = "FILE")]
    zip: Option<PathBuf>,
    /// Print the log of tests that pass, too.
    #[arg(long, short)]
    verbose: bool,
}

impl Options {
    fn wants(&self, name: &str) -> bool {
        self.only.iter().any(|filter| name.contains(filter))
    }

    /// A platform's library as it ships.
    fn library(&self, platform: Platform) -> Result<PathBuf> {
        match &self.zip {
            Some(zip) => package::library_from_zip(zip, platform),
            None => package::build(Some(platform)),
        }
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
        Preset::new(
            self.system.platform(),
            &self.template,
            self.system.profile(),
        )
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
        library: match &options.zip {
            Some(zip) => package::library_from_zip(zip, Platform::host()?)?,
            None => cargo::library(Profile::Debug)?,
        },
        tally: &tally,
        verbose: options.verbose,
    };
    let targets = match options.targets.is_empty() {
        true => Target::value_variants(),
        false => &options.targets,
    };
    for &target in targets {
        let result = match target {
            Target::System(system) => check_system(&setup, system, options),
            Target::Android => android::run(&tally, options),
            Target::Csharp => csharp::run(&setup),
        };
        if let Err(error) = result {
            tally.check(&format!("{target}: set-up"), || Err(error));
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
        library: options.library(system.platform())?,
        game: scratch.path().join("tests").join(system.game_file()),
        scratch: scratch.path(),
    };
    let project = Project::open(&folders::root().join("tests"))?;
    let project = project.copy_to(&scratch.path().join("project"))?;
    project.add_addon(&host.library)?;
    project.add_library(system.platform(), &setup.library)?;
    project.enable_plugins(&[ADDON])?;
    project.import(&host.godot)?;

    let exchanges =
        system != System::Linux2d && options.bench.is_none() && options.wants(exchange::SCRIPT);
    if exchanges {
        exchange::record_here(&setup, &project)?;
    }
    let preset = Preset {
        include_filter: "*.json, *.txt",
        ..setup.preset()
    };
    preset.export(&host.godot, &project, &setup.game)?;
    if let Some(filter) = &options.bench {
        host.tally.check(&format!("{system}: benchmarks"), || {
            bench::measure(&bench::find(&project, filter)?, |script, arguments| {
                setup.run_test(script, arguments, &[])
            })
        });
        return Ok(());
    }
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
