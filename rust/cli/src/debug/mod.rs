//! The commands that run a game to find and pin down bugs. `ghost-debug` does the running; these
//! read the options and print.
//!
//! Each result is made in two forms, as JSON and as lines, and [`RunArgs::format`] chooses.
//! Progress and caveats go to standard error, so that `--json` leaves nothing else on standard
//! output.

pub mod fuzz;
pub mod input;
pub mod shrink;
pub mod test;
pub mod when;

use std::ffi::OsString;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Result};
use ghost_core::replay::Replay;
use ghost_debug::Runner;
use ghost_debug::shrink::{Playback, Search};
use serde_json::{Value as Json, json};

use crate::files;
use crate::game::{Game, GameArgs, parse_seconds};
use crate::terminal::{printable, safe_json};

/// The options that all of them have.
#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    game: GameArgs,
    /// Print one object of JSON on each line
    #[arg(long)]
    json: bool,
    /// How many games to run at once [default: one for each processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// A game that finishes no tick for this long hangs. It gets four times as long to start
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_seconds)]
    timeout: Duration,
    /// Give the game the saved files that a replay carries. They could run code
    #[arg(long)]
    trust_files: bool,
    /// Arguments for the game's own scripts
    #[arg(last = true, value_name = "ARGUMENTS")]
    arguments: Vec<OsString>,
}

impl RunArgs {
    /// Finds the game. From here on Ctrl+C ends its runs, and the command says what it has so far.
    fn runner(&self) -> Result<Runner> {
        let game = Game::find(&self.game)?;
        game.prepare()?;
        let mut runner = Runner::new((*game).clone());
        runner.jobs = self.jobs.map_or(runner.jobs, NonZeroUsize::get);
        runner.patience = self.timeout;
        runner.arguments.clone_from(&self.arguments);
        if self.trust_files {
            runner.arguments.push("--sreplay-trust-files".into());
        }
        let stop = Arc::clone(&runner.stop);
        ctrlc::set_handler(move || stop.store(true, Ordering::Relaxed))?;
        Ok(runner)
    }

    /// The form of a result that was asked for, fit for a terminal.
    fn format(&self, object: Json, lines: impl IntoIterator<Item = impl Display>) -> String {
        match self.json {
            true => safe_json(&object.to_string()),
            false => Vec::from_iter(lines.into_iter().map(printable)).join("\n"),
        }
    }
}

/// The replay in a file or a share code. The error names the file.
fn load_replay(path: &Path) -> Result<Arc<Replay>> {
    let replay = files::load(path).and_then(|it| it.replay.context("the file holds no replay"));
    replay.with_context(|| path.display().to_string())
}

/// A search's result, which is in `file`: as JSON, and as steps to reproduce it.
fn describe(search: &Search, file: &Path, playback: Playback) -> (Json, Vec<String>) {
    /// More steps than this are of no use to a person. The JSON has them all.
    const MOST_PRINTED: usize = 30;
    let (best, steps) = (&search.best, search.steps());
    let object = json!({
        "file": file.to_string_lossy(),
        "tick": best.tick,
        "problem": best.problem,
        "replays": (playback != Playback::NotTried).then_some(playback == Playback::Shows),
        "steps": Json::from_iter(steps.iter().map(|(tick, text)| json!({ "tick": tick, "text": text }))),
    });
    let mut lines = vec![match &best.problem {
        Some(problem) => format!("{}: {problem}", file.display()),
        None => format!("{}: it holds after tick {}", file.display(), best.tick),
    }];
    let numbered = (1..=MOST_PRINTED).zip(&steps);
    lines.extend(numbered.map(|(number, (tick, text))| format!("  {number}. tick {tick}: {text}")));
    if steps.len() > MOST_PRINTED {
        let more = steps.len() - MOST_PRINTED;
        lines.push(format!(
            "  And {more} more. With more time, ghost shrink may find fewer."
        ));
    }
    if steps.is_empty() {
        lines.push("  It takes no input.".into());
    }
    if playback == Playback::DoesNotShow {
        lines.push(
            "  Playing the file did not show it again: the game may not be deterministic.".into(),
        );
    }
    (object, lines)
}
