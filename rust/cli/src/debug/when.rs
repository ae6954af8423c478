//! `ghost when`: plays a replay with one question, and prints the answer.

use std::path::{PathBuf, absolute};

use anyhow::{Result, bail, ensure};
use ghost_core::debug::{Asking, Job, Note, Question};
use serde_json::json;

use super::{RunArgs, load_replay};
use crate::Usage;
use crate::files;
use crate::terminal::{Listing, report};

/// Print the first tick of a replay after which an expression holds
///
/// The expression is Godot's, on the current scene, with $Path and the autoloads. The exit code is 1
/// if it never holds, and 2 if it cannot be evaluated.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ghost when bug.replay '$Player.position.y > 900' --game my_game/"
)]
pub struct Args {
    /// A replay
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Such as '$Player.health <= 0'
    #[arg(allow_hyphen_values = true)]
    expression: String,
    /// List each change of its value
    #[arg(long)]
    watch: bool,
    /// Save a PNG picture of the game at that tick. This opens a window
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    shot: Option<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
}

/// Returns whether the expression came to hold, or with `--watch` had a value.
pub fn run(args: &Args) -> Result<bool> {
    let replay = load_replay(&args.input)?;
    let runner = args.run.runner()?;
    // The game writes the picture here, so that a run which fails leaves the user's file as it was.
    let picture_folder = ghost_debug::RunFolder::new()?;
    let job = Job {
        questions: vec![Question {
            expression: args.expression.clone(),
            asking: if args.watch {
                Asking::Watch
            } else {
                Asking::Until
            },
        }],
        picture: (args.shot.as_ref()).map(|_| picture_folder.file("shot.png")),
        ..Job::default()
    };
    if let Some(shot) = &args.shot {
        files::check_distinct(shot, std::slice::from_ref(&args.input))?;
    }
    let run = runner.play(&replay, &job)?;
    run.caveats().into_iter().for_each(report);
    let listing = Listing::new(0);
    for note in &run.notes {
        let (object, line) = match note {
            Note::Held { tick, .. } => (json!({ "tick": tick }), format!("tick {tick}")),
            Note::Changed { tick, value, .. } => (
                json!({ "tick": tick, "value": value }),
                format!("tick {tick}: {value}"),
            ),
            _ => continue,
        };
        listing.print(args.run.format(object, [line]))?;
    }
    if run.held_at(0).is_some() {
        if let (Some(shot), Some(picture)) = (&args.shot, &job.picture) {
            ensure!(picture.exists(), "the game saved no picture");
            files::write(&absolute(shot)?, &std::fs::read(picture)?)?;
        }
        return Ok(true);
    }
    // "It never holds" would be a wrong answer for a run that did not get to its end.
    ensure!(!run.was_stopped, "it was stopped after {} ticks", run.ticks);
    if let Some(problem) = run.problems().find(|it| !it.kind.is_error()) {
        bail!("{problem}");
    }
    run.check_answers(&job)
        .map_err(|error| Usage(error.to_string()))?;
    if !args.watch {
        let line = format!("it never holds in {} ticks", run.ticks);
        listing.print(args.run.format(json!({ "tick": null }), [line]))?;
    }
    Ok(args.watch)
}
