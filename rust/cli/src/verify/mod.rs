//! `ghost verify`: one process of the game for each file.
//!
//! A stranger's file may crash or hang the game, and must not affect the next file's verdict, so no
//! process is used twice. Some threads each take the next file and wait for its process. `verdict`
//! turns whatever becomes of that into a report, and `junit` writes all reports for CI.

mod junit;
mod verdict;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use ghost_core::verify::Verdict;

use crate::files::{self, Inputs};
use crate::game::{Game, GameArgs, parse_seconds};
use crate::terminal::{Listing, safe_json};

/// Run each replay in the game, headless, and say whether it bears out its claims
///
/// Prints one line of JSON for each file, in the order given. Its "verdict" is one of: verified,
/// unverifiable, desync, wrong_claim, script_error, impossible_input, other_version, damaged, timeout,
/// game_failed. The exit code is 0 only if every file is verified.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ghost verify replays/ --game my_game/ --jobs 4")]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    game: GameArgs,
    /// How many files to run at once [default: one for each processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The time limit for each file [default: 120 more than its replay lasts]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Also write the verdicts as a JUnit XML report, for CI
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

/// Returns whether every file is verified. An error is the command's own, such as a game that cannot be
/// found.
pub fn run(args: &Args) -> Result<bool> {
    let game = Game::find(&args.game)?;
    let paths = args.inputs.list()?;
    // A report that cannot be written is better known before the games have run.
    if let Some(junit) = &args.junit {
        crate::junit::prepare(junit, &paths)?;
    }
    game.prepare()?;
    let jobs = args.jobs.or(thread::available_parallelism().ok());
    let jobs = jobs.map_or(1, NonZeroUsize::get).min(paths.len());
    let listing = Listing::new(paths.len());
    let next = AtomicUsize::new(0);
    let outcomes = thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, jobs) {
            let (game, paths, next) = (&game, &paths, &next);
            scope.spawn(move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(path) = paths.get(index) else { break };
                    let start = Instant::now();
                    let report = verdict::verify(game, path, args.timeout);
                    if sender.send((index, (report, start.elapsed()))).is_err() {
                        break;
                    }
                }
            });
        }
        // Verdicts come as their games end, and are printed in the order of the files.
        let mut waiting = BTreeMap::new();
        let mut outcomes = Vec::new();
        for (index, outcome) in receiver {
            waiting.insert(index, outcome);
            while let Some(outcome) = waiting.remove(&outcomes.len()) {
                listing.print(safe_json(&serde_json::to_string(&outcome.0)?))?;
                outcomes.push(outcome);
            }
        }
        anyhow::Ok(outcomes)
    })?;
    if let Some(junit) = &args.junit {
        files::write(junit, junit::report(&outcomes)?.as_bytes())?;
    }
    Ok((outcomes.iter()).all(|(report, _)| report.verdict == Verdict::Verified))
}
