//! Runs that are recorded on this machine and played on another system, and the other way round.
//!
//! They travel as share codes in the log, which every system has.

use anyhow::{Result, ensure};

use super::SystemSetup;
use crate::folders;
use crate::godot::{self, Project, Script};
use crate::process::Finished;
use crate::suite::engine;

pub const SCRIPT: &str = "platforms/exchange/test_exchange.gd";
const RECEIVED: &str = "platforms/exchange/received.txt";
const ARGUMENTS: &str = "--fixed-fps 60";
const RECORDING_TEST: &str = "test_records_runs_for_another_system";
const PLAYING_TEST: &str = "test_plays_the_runs_of_another_system";

/// Puts this machine's runs into the project, before it is exported.
pub fn record_here(setup: &SystemSetup, project: &Project) -> Result<()> {
    let script = Script::open(project, SCRIPT, godot::TIMEOUT)?;
    let label = format!("runs are recorded for {}", setup.system);
    let log = report(setup, &label, || {
        run_here(setup, project, &script, PLAYING_TEST)
    });
    receive(project, &log)
}

pub fn there_and_back(setup: &SystemSetup, project: &Project) -> Result<()> {
    let (system, script) = (setup.system, Script::open(project, SCRIPT, godot::TIMEOUT)?);
    let label = format!("{system}: runs from this machine are played there");
    let log = report(setup, &label, || setup.run_test(&script, ARGUMENTS, &[]));
    receive(project, &log)?;
    let label = format!("{system}: its runs are played on this machine");
    report(setup, &label, || {
        run_here(setup, project, &script, RECORDING_TEST)
    });
    Ok(())
}

fn run_here(
    setup: &SystemSetup,
    project: &Project,
    script: &Script,
    skipped: &str,
) -> Result<Finished> {
    let arguments = format!("{ARGUMENTS} -- --skip={skipped}");
    script.run(&setup.host.godot, project, &arguments, &[])
}

/// Judges a run, prints how far each replay stayed exact, and returns the log.
fn report(setup: &SystemSetup, label: &str, start: impl FnOnce() -> Result<Finished>) -> String {
    let mut log = String::new();
    engine::report(setup.host, label, || {
        start().inspect(|run| log.clone_from(&run.log))
    });
    for result in marked(&log, "[replayed] ") {
        println!("       {result}");
    }
    log
}

fn receive(project: &Project, log: &str) -> Result<()> {
    let runs: Vec<_> = marked(log, "[run] ").collect();
    ensure!(!runs.is_empty(), "no run was recorded");
    folders::write(&project.path().join(RECEIVED), runs.join("\n"))
}

fn marked<'a>(log: &'a str, mark: &'a str) -> impl Iterator<Item = &'a str> {
    log.lines().filter_map(move |line| line.strip_prefix(mark))
}
