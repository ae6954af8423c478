//! Engine tests: a Godot process and a fresh `user://` for each run of each `test_*.gd`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::{Tally, transcript};
use crate::cargo::{self, Profile};
use crate::folders::{self, Scratch};
use crate::godot::{self, Display, Godot, Project, log};
use crate::process::{self, Finished};

/// Each project with tests: its folder, the folder of its tests, and where the harness is in it.
const PROJECTS: [(&str, &str, &str); 2] = [
    ("tests", "engine", "harness"),
    ("demo_project", "tests", "addons/test_harness"),
];

/// What a test file asks for in its comment lines.
struct Needs {
    /// `# run: ARGUMENTS`, once for each run.
    runs: Vec<String>,
    /// `# display`: a window.
    display: bool,
    /// `# ghost`: the `ghost` program, in the variable `GHOST`.
    ghost: bool,
    /// `# timeout: SECONDS`.
    timeout: Duration,
}

impl Needs {
    fn parse(source: &str) -> Result<Self> {
        let values = |key| {
            source
                .lines()
                .filter_map(move |line| line.strip_prefix(key))
        };
        let flag = |name| source.lines().any(|line| line.trim_end() == name);
        let mut runs: Vec<String> = values("# run:").map(|text| text.trim().into()).collect();
        if runs.is_empty() {
            runs.push("--fixed-fps 60".into());
        }
        let timeout = match values("# timeout:").next() {
            Some(text) => Duration::from_secs(text.trim().parse().context("bad `# timeout:`")?),
            None => godot::TIMEOUT,
        };
        Ok(Self {
            runs,
            display: flag("# display"),
            ghost: flag("# ghost"),
            timeout,
        })
    }
}

struct Job<'a> {
    label: String,
    project: &'a Project,
    harness: &'a str,
    script: &'a str,
    arguments: &'a str,
    needs: &'a Needs,
    ghost: Option<&'a PathBuf>,
}

pub fn run(
    godot: &Godot,
    library: &Path,
    filter: &str,
    verbose: bool,
    tally: &Tally,
) -> Result<()> {
    let mut found = false;
    for (name, tests, harness) in PROJECTS {
        let folder = folders::root().join(name);
        let mut scripts = Vec::new();
        for file in folders::files(&folder.join(tests))? {
            let script = format!("{tests}/{file}");
            let is_test = folders::file_name(&file).starts_with("test_") && file.ends_with(".gd");
            if is_test && format!("{name}/{script}").contains(filter) {
                let needs = Needs::parse(&folders::read_text(&folder.join(&script))?)?;
                scripts.push((script, needs));
            }
        }
        if scripts.is_empty() {
            continue;
        }
        found = true;
        let project = Project::open(&folder)?;
        folders::mirror(
            &folders::root().join("tests/harness"),
            &folder.join(harness),
            |_| false,
        )?;
        project.prepare(godot, library)?;
        let wants_ghost = scripts.iter().any(|(_, needs)| needs.ghost);
        let ghost = wants_ghost
            .then(|| cargo::program(Profile::Debug))
            .transpose()?;
        let mut jobs = Vec::new();
        for (script, needs) in &scripts {
            jobs.extend(needs.runs.iter().map(|arguments| Job {
                label: match needs.runs.len() {
                    1 => format!("{name}/{script}"),
                    _ => format!("{name}/{script} [{arguments}]"),
                },
                project: &project,
                harness,
                script,
                arguments,
                needs,
                ghost: ghost.as_ref().filter(|_| needs.ghost),
            }));
        }
        in_parallel(jobs, |job| job.report(godot, verbose, tally));
    }
    ensure!(found, "no engine test has {filter:?} in its path");
    Ok(())
}

fn in_parallel<T: Send>(jobs: Vec<T>, work: impl Fn(T) + Sync) {
    let queue = Mutex::new(jobs.into_iter());
    let next = || queue.lock().expect("no holder panics").next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| std::iter::from_fn(next).for_each(&work));
        }
    });
}

impl Job<'_> {
    fn start(&self, godot: &Godot) -> Result<Finished> {
        let home = Scratch::new()?;
        let mut command = godot.command(self.project, home.path());
        let _display = self
            .needs
            .display
            .then(|| Display::attach(&mut command))
            .transpose()?;
        command.args((!self.needs.display).then_some("--headless"));
        command.arg(format!("res://{}/runner.tscn", self.harness));
        command.args(self.arguments.split_whitespace());
        command.env("ENGINE_TEST", format!("res://{}", self.script));
        command.envs(self.ghost.map(|path| ("GHOST", path)));
        process::capture(&mut command, self.needs.timeout)
    }

    fn report(&self, godot: &Godot, verbose: bool, tally: &Tally) {
        let start = Instant::now();
        let run = match self.start(godot) {
            Ok(run) => run,
            Err(error) => {
                println!("FAIL {}: {error:#}", self.label);
                return tally.fail(&self.label);
            }
        };
        let verdicts = transcript::judge(&run);
        let mut faults = String::new();
        for verdict in &verdicts {
            if verdict.faults.is_empty() {
                tally.pass(1);
            } else {
                tally.fail(format!("{} {}", self.label, verdict.name));
            }
            for fault in verdict.faults.iter().take(8) {
                let _ = writeln!(faults, "  {}: {fault}", verdict.name);
            }
        }
        let mark = if faults.is_empty() { "ok  " } else { "FAIL" };
        let log = if verbose || !faults.is_empty() {
            log::excerpt(&run.log)
        } else {
            String::new()
        };
        let (count, seconds) = (verdicts.len(), start.elapsed().as_secs_f32());
        print!(
            "{mark} {} ({count} tests, {seconds:.1} s)\n{log}{faults}",
            self.label
        );
    }
}
