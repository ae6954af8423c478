//! `ghost test`: finds the tests, runs several at once, and prints each as it ends.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use ghost_debug::test::Outcome;
use serde_json::json;

use super::RunArgs;
use crate::files;
use crate::junit::{self, TestCase};
use crate::terminal::Listing;

/// Run tests of an outcome: each NAME.replay that has a NAME.toml
///
/// The replay's input is fed to a fresh run. The .toml has expect = [...], expressions that must come
/// to hold, and never = [...]. An error fails a test, and a failure leaves NAME.failed.replay.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ghost test tests/ --game my_game/ --junit report.xml")]
pub struct Args {
    /// Tests, or folders that have them somewhere below
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Also write the results as a JUnit XML report, for CI
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
}

/// Returns whether all passed. The report has them in the order of their names, whichever ended
/// first.
pub fn run(args: &Args) -> Result<bool> {
    let mut tests = Vec::new();
    for path in &args.paths {
        tests.extend(tests_in(path)?);
    }
    // A report that cannot be written must be found out before the tests have run.
    if let Some(junit) = &args.junit {
        let rules = tests.iter().map(|it| it.with_extension("toml"));
        junit::prepare(junit, &Vec::from_iter(rules.chain(tests.iter().cloned())))?;
    }
    let runner = args.run.runner()?;
    let listing = Listing::new(tests.len());
    let cases = runner.for_each(&tests, |path| {
        let began = Instant::now();
        let outcome = ghost_debug::test::run(&runner, path);
        listing.print(describe(args, path, &outcome))?;
        anyhow::Ok(TestCase {
            name: path.display().to_string(),
            time: began.elapsed(),
            failure: (outcome.failures.first()).map(|first| ("failed".into(), first.clone())),
            details: [outcome.failures, outcome.caveats].concat().join("; "),
        })
    });
    let cases = cases.into_iter().collect::<Result<Vec<_>>>()?;
    if let Some(junit) = &args.junit {
        files::write(junit, junit::report("ghost test", &cases)?.as_bytes())?;
    }
    let failed = cases.iter().filter(|it| it.failure.is_some()).count();
    if !args.run.json {
        listing.print(format_args!(
            "{} passed, {failed} failed",
            cases.len() - failed
        ))?;
    }
    Ok(failed == 0)
}

/// The replay of each test. A project has other `.toml` files, and replays that are no tests.
fn tests_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.with_extension("replay")]);
    }
    let mut tests = Vec::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|it| it == "replay") && path.with_extension("toml").exists()
        {
            tests.push(path);
        }
    }
    // An empty suite must not pass.
    ensure!(
        !tests.is_empty(),
        "{}: the folder holds no NAME.replay with a NAME.toml",
        path.display()
    );
    Ok(tests)
}

/// A test's result: one line if it passed, and below that each failure and caveat.
fn describe(args: &Args, path: &Path, outcome: &Outcome) -> String {
    let has_passed = outcome.failures.is_empty();
    let failed_replay = outcome
        .failed_replay
        .as_ref()
        .map(|it| it.to_string_lossy());
    let object = json!({
        "file": path.to_string_lossy(),
        "passed": has_passed,
        "ticks": outcome.ticks,
        "failures": outcome.failures,
        "caveats": outcome.caveats,
        "failed_replay": failed_replay,
    });
    let head = format!(
        "{} {}",
        if has_passed { "ok  " } else { "FAIL" },
        path.display()
    );
    let replay = failed_replay.map(|it| format!("its run is in {it}"));
    let details = outcome
        .failures
        .iter()
        .chain(&outcome.caveats)
        .chain(&replay);
    let details = details.map(|it| format!("     {it}"));
    args.run.format(object, [head].into_iter().chain(details))
}
