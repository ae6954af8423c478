//! `ghost fuzz`: a line of progress while it searches, the steps of each problem once that is
//! shrunk, and at the end how much of the game was reached.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result};
use ghost_core::debug::text;
use ghost_debug::Start;
use ghost_debug::fuzz::{Coverage, Event, Options, fuzz};
use ghost_debug::shrink::Search;
use serde_json::json;

use super::{RunArgs, describe, load_replay};
use crate::files;
use crate::game::parse_seconds;
use crate::terminal::{Listing, status_line};

/// How long a search lasts if no option limits it.
const DEFAULT_TIME: Duration = Duration::from_secs(60);
/// A year: longer than any search, and short enough to add to the present time.
const NO_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// Play the game at random, and write a shrunk replay for each distinct problem
///
/// It finds errors, crashes, hangs, positions that are not numbers and endless falls, and says how
/// much of the game it reached. The exit code is 1 if it found a problem.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ghost fuzz --for 300 -o found/ --game my_game/")]
pub struct Args {
    /// How long to search. Shrinking is not counted [default: 60, or no limit with --runs]
    #[arg(long = "for", value_name = "SECONDS", value_parser = parse_seconds)]
    time: Option<Duration>,
    /// Stop after this many runs. With --seed and --jobs 1, a search then repeats exactly
    #[arg(long, value_name = "N")]
    runs: Option<usize>,
    /// The folder for the replays
    #[arg(long, short, value_name = "FOLDER")]
    output: PathBuf,
    /// Decides all random choices [default: a new one, which is printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Go on from a replay, with its saves
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Start in this scene, and not in the main one
    #[arg(long, value_name = "res://PATH", conflicts_with = "from")]
    scene: Option<String>,
    /// The longest that it shrinks each problem
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    shrink_for: Duration,
    #[command(flatten)]
    run: RunArgs,
}

/// Searches, and returns whether it found nothing.
pub fn run(args: &Args) -> Result<bool> {
    let (mut start, mut plan) = (Start(text::plain_start()), None);
    start.0.scene = args.scene.clone().unwrap_or_default();
    if let Some(path) = &args.from {
        let (recorded, input) = Start::with_input_of(&*load_replay(path)?)?;
        (start, plan) = (recorded, Some(input));
    }
    // Thirty-two bits are short enough to type again.
    let seed = (args.seed).unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
    let options = Options {
        start,
        plan,
        seed,
        time: args.time.unwrap_or(match args.runs {
            Some(_) => NO_LIMIT,
            None => DEFAULT_TIME,
        }),
        most_runs: args.runs.unwrap_or(usize::MAX),
        shrink_time: args.shrink_for,
    };
    let runner = args.run.runner()?;
    std::fs::create_dir_all(&args.output)
        .with_context(|| format!("cannot make {}", args.output.display()))?;
    let listing = Listing {
        progress: status_line(),
    };
    // A file that cannot be written does not end the search, whose other results are still printed.
    let failure = OnceLock::new();
    let show = |event: Event<'_>| match event {
        Event::Ran(coverage) => {
            listing.progress.set_message(summary(coverage));
            Ok(())
        }
        // The file is written before shrinking too, so that a kill does not lose the find.
        Event::Found(number, search) => {
            files::write(&args.file(seed, number, search), &search.best.recording)
        }
        Event::Shrunk {
            number,
            search,
            playback,
        } => {
            let (object, lines) = describe(search, &args.file(seed, number, search), playback);
            Ok(listing.print(args.run.format(object, lines))?)
        }
    };
    let coverage = fuzz(&runner, &options, |event| {
        if let Err(error) = show(event) {
            let _ = failure.set(error);
        }
    })?;
    listing.print(args.describe_coverage(&coverage, seed))?;
    failure.into_inner().map_or(Ok(coverage.problems == 0), Err)
}

impl Args {
    /// Where a problem's replay goes, such as `7-1-player-gd-86.replay`. The seed is in the name,
    /// so that searches on several machines can share a folder.
    fn file(&self, seed: u64, number: usize, search: &Search) -> PathBuf {
        let id = search.best.problem.as_ref().map_or("", |it| &it.id);
        let last_part = id.rsplit('/').next().unwrap_or_default();
        let words = last_part.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let name = Vec::from_iter(words.filter(|it| !it.is_empty()).take(8)).join("-");
        self.output
            .join(format!("{seed}-{number}-{name:.80}.replay"))
    }

    /// The last result. Only the JSON names all that was not reached.
    fn describe_coverage(&self, coverage: &Coverage, seed: u64) -> String {
        const MOST_NAMED: usize = 8;
        let pair = |(reached, of)| json!({ "reached": reached, "of": of });
        let object = json!({
            "seed": seed,
            "runs": coverage.runs,
            "ticks": coverage.ticks,
            "problems": coverage.problems,
            "scenes": pair(coverage.scenes()),
            "scripts": pair(coverage.scripts()),
            "controls": coverage.controls,
            "unreached": coverage.unreached,
            "caveats": coverage.caveats,
        });
        let mut lines = vec![format!("seed {seed}: {}", summary(coverage))];
        let named = Vec::from_iter(
            coverage
                .unreached
                .iter()
                .take(MOST_NAMED)
                .map(String::as_str),
        );
        match coverage.unreached.len() - named.len() {
            _ if named.is_empty() => {}
            0 => lines.push(format!("not reached: {}", named.join(", "))),
            more => lines.push(format!(
                "not reached: {}, and {more} more",
                named.join(", ")
            )),
        }
        lines.extend(coverage.caveats.iter().cloned());
        self.run.format(object, lines)
    }
}

/// One line, for the progress and for the end.
fn summary(coverage: &Coverage) -> String {
    let Coverage {
        problems,
        runs,
        ticks,
        controls,
        ..
    } = coverage;
    let ((scenes, all_scenes), (scripts, all_scripts)) = (coverage.scenes(), coverage.scripts());
    format!(
        "{problems} found in {runs} runs of {ticks} ticks together; reached {scenes} of {all_scenes} \
         scenes and {scripts} of {all_scripts} scripts, and pressed {controls} controls"
    )
}
