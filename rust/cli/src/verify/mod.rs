//! `ghost verify`: one process of the game for each file.

mod game;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use ghost_core::verify::Verdict;

use crate::files::Inputs;
use crate::terminal::{Listing, safe_json};
use game::Game;

/// Run each replay in the game, headless, and say whether it bears out its claims
///
/// Prints one line of JSON for each file, in the order given. Its "verdict" is one of: verified,
/// unverifiable, desync, wrong_claim, impossible_input, other_version, damaged, timeout,
/// game_failed. The exit code is 0 only if every file is verified.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ghost verify replays/ --game my_game/ --jobs 4")]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    /// A project folder, or an exported program
    #[arg(long, value_name = "PATH")]
    game: PathBuf,
    /// The Godot that runs a project folder [default: $GODOT, else godot or godot4 on PATH]
    #[arg(long, value_name = "PATH")]
    godot: Option<PathBuf>,
    /// How many files to run at once [default: one for each processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The time limit for each file
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,
}

pub fn run(args: &Args) -> Result<bool> {
    let game = Game::find(&args.game, args.godot.as_deref())?;
    let paths = args.inputs.list()?;
    game.prepare()?;
    let jobs = args.jobs.or(thread::available_parallelism().ok());
    let jobs = jobs.map_or(1, NonZeroUsize::get).min(paths.len());
    let listing = Listing::new(paths.len());
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, jobs) {
            let (game, paths, next) = (&game, &paths, &next);
            scope.spawn(move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(path) = paths.get(index) else { break };
                    if sender
                        .send((index, game.verify(path, args.timeout)))
                        .is_err()
                    {
                        break;
                    }
                }
            });
        }
        let mut waiting = BTreeMap::new();
        let (mut printed, mut all_good) = (0, true);
        for (index, report) in receiver {
            waiting.insert(index, report);
            while let Some(report) = waiting.remove(&printed) {
                all_good &= report.verdict == Verdict::Verified;
                listing.print(safe_json(&serde_json::to_string(&report)?))?;
                printed += 1;
            }
        }
        Ok(all_good)
    })
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero())
        .ok_or("expected a number of seconds above 0")
}
