//! Tests of an outcome: a replay's input, and what must and must not come of it.
//!
//! The input is fed to a fresh run, and nothing else is taken from the replay. So a test survives an
//! edit of the game that makes the exact replay desync.

use std::fs;
use std::path::{Path, PathBuf};

use ghost_core::Limits;
use ghost_core::debug::{Asking, Feed, Job, Problem, Question};
use ghost_core::replay::Replay;
use serde::Deserialize;

use crate::{Error, Result, Run, Runner, Start, cannot};

/// The content of a test's `.toml` file.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rules {
    /// Each must hold at some time.
    expect: Vec<String>,
    /// None may hold at any time.
    never: Vec<String>,
    /// Parts of the places or texts of errors that do not fail the test.
    allow_errors: Vec<String>,
    /// How long the run goes on after its input, while an `expect` has yet to hold.
    extra_seconds: f64,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            expect: Vec::new(),
            never: Vec::new(),
            allow_errors: Vec::new(),
            extra_seconds: 2.0,
        }
    }
}

/// How a test went.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Why it failed. Empty if it passed.
    pub failures: Vec<String>,
    /// What may have had a part in that, or makes a pass mean less.
    pub caveats: Vec<String>,
    /// How many ticks ran.
    pub ticks: u32,
    /// The recording of the run that failed.
    pub failed_replay: Option<PathBuf>,
}

/// Runs the test of which `path` is the replay or the rules. A failure leaves its replay beside it, as
/// `NAME.failed.replay`, and a pass removes that. A test that cannot be run has failed.
pub fn run(runner: &Runner, path: &Path) -> Outcome {
    try_run(runner, path).unwrap_or_else(|error| Outcome {
        failures: vec![error.to_string()],
        ..Outcome::default()
    })
}

/// Fails if the test's files are unfit or the game does not start. Any other failure is in the
/// outcome.
fn try_run(runner: &Runner, path: &Path) -> Result<Outcome> {
    let rules = read_rules(&path.with_extension("toml"))?;
    let replay = Replay::from_bytes(&read(&path.with_extension("replay"))?, &Limits::FORMAT)?;
    let (start, plan) = Start::with_input_of(&replay)?;
    // `judge` counts on this order: first all that is expected, then all that must never hold.
    let expected = rules.expect.iter().map(|it| (it, Asking::Expect));
    let questions = expected.chain(rules.never.iter().map(|it| (it, Asking::Until)));
    let question = |(expression, asking): (&String, _)| Question {
        expression: expression.clone(),
        asking,
    };
    let job = Job {
        feed: Some(Feed {
            extra_seconds: if rules.expect.is_empty() {
                0.0
            } else {
                rules.extra_seconds
            },
            ..Feed::default()
        }),
        questions: questions.map(question).collect(),
        ..Job::default()
    };
    let run = runner.feed((&start, &plan), &job, None)?;
    let mut outcome = Outcome {
        failures: rules.judge(&run, &job),
        caveats: run.caveats(),
        ticks: run.ticks,
        failed_replay: None,
    };
    let failed_replay = path.with_extension("failed.replay");
    if outcome.failures.is_empty() {
        let _ = fs::remove_file(failed_replay);
    } else if !run.was_stopped && !run.recording.is_empty() {
        match ghost_save::replace(&failed_replay, &run.recording[..]) {
            Ok(()) => outcome.failed_replay = Some(failed_replay),
            Err(error) => (outcome.caveats).push(format!("its replay cannot be saved: {error}")),
        }
    }
    Ok(outcome)
}

/// A file's bytes, unless it is larger than any replay may be.
fn read(path: &Path) -> Result<Vec<u8>> {
    let cannot_read = || cannot(format!("read {}", path.display()));
    Limits::FORMAT.check_file_bytes(fs::metadata(path).map_err(cannot_read())?.len())?;
    fs::read(path).map_err(cannot_read())
}

/// Its errors name the file and the line. An unknown key is one, or a misspelt `expect` would pass.
fn read_rules(path: &Path) -> Result<Rules> {
    let unfit = |cause: String| Error::Unfit(format!("{}: {cause}", path.display()));
    let text = String::from_utf8(read(path)?).map_err(|_| unfit("it is not UTF-8".into()))?;
    let rules: Rules = toml::from_str(&text).map_err(|error| {
        let before = text.get(..error.span().map_or(0, |span| span.start));
        let line = before.unwrap_or_default().split('\n').count();
        unfit(format!("line {line}: {}", error.message()))
    })?;
    if !(0.0..=3600.0).contains(&rules.extra_seconds) {
        return Err(unfit("extra_seconds must be from 0 to 3600".into()));
    }
    Ok(rules)
}

impl Rules {
    /// Each way in which the run has broken the rules, as a sentence.
    fn judge(&self, run: &Run, job: &Job) -> Vec<String> {
        if run.was_stopped {
            return vec!["it was stopped".into()];
        }
        let is_allowed = |problem: &Problem| {
            let mut parts = self.allow_errors.iter();
            problem.kind.is_error()
                && parts.any(|it| problem.id.contains(it) || problem.text.contains(it))
        };
        let problems = run.problems().filter(|it| !is_allowed(it));
        let mut failures = Vec::from_iter(problems.map(Problem::to_string));
        let mut is_cut_short = run.problems().any(|it| !it.kind.is_error());
        for (index, expression) in (self.expect.len()..).zip(&self.never) {
            if let Some(tick) = run.held_at(index) {
                failures.push(format!(
                    "{expression} must never hold, and did after tick {tick}"
                ));
                is_cut_short = true;
            }
        }
        // Of a run that ended early, it means nothing that something did not come.
        if is_cut_short {
            return failures;
        }
        if let Err(error) = run.check_answers(job) {
            failures.push(error.to_string());
            return failures;
        }
        let ending = if run.has_quit() {
            ", after which the game quit"
        } else {
            ""
        };
        for (index, expression) in self.expect.iter().enumerate() {
            if run.held_at(index).is_none() {
                failures.push(format!(
                    "{expression} did not come to hold in {} ticks{ending}",
                    run.ticks
                ));
            }
        }
        failures
    }
}
