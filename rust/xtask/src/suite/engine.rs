//! Engine tests: a Godot process and a fresh `user://` for each run of each `test_*.gd`.

use std::ffi::OsString;
use std::fmt::Write;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::{TestSetup, transcript};
use crate::cargo::{self, Profile};
use crate::folders::{self, ADDON};
use crate::godot::{self, Display, Project, Script, api_file, log};
use crate::process::Finished;

/// Each project with tests, and their folder in it.
const PROJECTS: [(&str, &str); 2] = [("tests", "engine"), ("demo_project", "tests")];

pub fn run(setup: &TestSetup, filter: &str, headless: bool) -> Result<()> {
    let mut found = false;
    for (name, folder) in PROJECTS {
        let project = Project::open(&folders::root().join(name))?;
        let mut scripts = Script::find(&project, folder, "test_", godot::TIMEOUT)?;
        scripts.retain(|script| format!("{name}/{}", script.path).contains(filter));
        if scripts.is_empty() {
            continue;
        }
        found = true;
        let has_window = !headless && scripts.iter().any(|script| script.asks("display"));
        let has_window = has_window && Display::is_available();
        scripts.retain(|script| {
            let reason = reason_to_skip(setup, script, has_window);
            let skip = |reason| setup.tally.skip(&format!("{name}/{}", script.path), reason);
            reason.map(skip).is_none()
        });
        project.add_harness()?;
        project.prepare(&setup.godot, &setup.library)?;
        let mut variables = Vec::new();
        if scripts.iter().any(|script| script.asks("ghost")) {
            variables.push(("GHOST", cargo::program(Profile::Debug)?.into()));
        }
        if scripts.iter().any(|script| script.asks("api files")) {
            variables.push(("API_FILES", api_file::folder()?.into()));
        }
        if scripts.iter().any(|script| script.asks("forge")) {
            variables.push(("FORGE", cargo::forge()?.into()));
        }
        let runs = scripts
            .iter()
            .flat_map(|script| script.runs().into_iter().map(move |run| (script, run)));
        in_parallel(runs.collect(), |(script, arguments)| {
            let label = format!("{name}/{}", script.label(arguments));
            report(setup, &label, || {
                start(setup, &project, script, arguments, &variables)
            });
        });
    }
    ensure!(found, "no engine test has {filter:?} in its path");
    Ok(())
}

fn reason_to_skip(setup: &TestSetup, script: &Script, has_window: bool) -> Option<&'static str> {
    if script.asks("display") && !has_window {
        Some("it needs a window; on Linux, install Xvfb and xdotool")
    } else if script.asks("linux") && !cfg!(target_os = "linux") {
        Some("it uses programs of Linux")
    } else if script.asks("godot 4.5") && !setup.godot.is_at_least((4, 5)) {
        Some("it needs Godot 4.5")
    } else {
        None
    }
}

fn start(
    setup: &TestSetup,
    project: &Project,
    script: &Script,
    arguments: &str,
    variables: &[(&str, OsString)],
) -> Result<Finished> {
    if !script.asks("editor") {
        return script.run(&setup.godot, project, arguments, variables);
    }
    // The editor writes to the project that it has open.
    let scratch = tempfile::tempdir()?;
    let copy = project.copy_to(scratch.path())?;
    copy.add_harness()?;
    copy.add_addon(&setup.library)?;
    copy.enable_plugins(&[ADDON, copy.harness()])?;
    script.run(&setup.godot, &copy, arguments, variables)
}

pub fn in_parallel<T: Send>(jobs: Vec<T>, work: impl Fn(T) + Sync) {
    let queue = Mutex::new(jobs.into_iter());
    let next = || queue.lock().expect("no holder panics").next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| std::iter::from_fn(next).for_each(&work));
        }
    });
}

/// Runs a test file, and prints and counts the verdict on each of its functions.
pub fn report(setup: &TestSetup, label: &str, start: impl FnOnce() -> Result<Finished>) {
    let began = Instant::now();
    let run = match start() {
        Ok(run) => run,
        Err(error) => return setup.tally.check(label, || Err(error)),
    };
    let verdicts = transcript::judge(&run);
    let mut faults = String::new();
    for verdict in &verdicts {
        if verdict.faults.is_empty() {
            setup.tally.pass(1);
        } else {
            setup.tally.fail(format!("{label} {}", verdict.name));
        }
        for fault in verdict.faults.iter().take(8) {
            let _ = writeln!(faults, "  {}: {fault}", verdict.name);
        }
    }
    let mark = if faults.is_empty() { "ok  " } else { "FAIL" };
    let shown = setup.verbose || !faults.is_empty();
    let log = if shown {
        log::excerpt(&run.log)
    } else {
        String::new()
    };
    let (count, seconds) = (verdicts.len(), began.elapsed().as_secs_f32());
    print!("{mark} {label} ({count} tests, {seconds:.1} s)\n{log}{faults}");
}
