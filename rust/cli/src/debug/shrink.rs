//! `ghost shrink`: one search, with its progress, and the steps that it comes to.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use ghost_debug::shrink::{Aim, Search};

use super::{RunArgs, describe, load_replay};
use crate::files;
use crate::game::parse_seconds;
use crate::terminal::{Listing, report, status_line};

/// Find the few inputs of a replay that still give its error, and print them as steps
///
/// The best run so far is always in the output file, so it can be stopped with Ctrl+C. The exit code
/// is 1 if the replay's input gives no error, or the expression never holds.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ghost shrink bug.replay -o short.replay --game my_game/")]
pub struct Args {
    /// A replay
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// The replay to write
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// Keep this expression coming to hold, in place of the error
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    when: Option<String>,
    /// Keep the error whose place or text has this in it, such as player.gd:86, and not the first
    #[arg(long, value_name = "PART", conflicts_with = "when")]
    error: Option<String>,
    /// The longest that it searches
    #[arg(long = "for", value_name = "SECONDS", default_value = "300", value_parser = parse_seconds)]
    time: Duration,
    #[command(flatten)]
    run: RunArgs,
}

/// Searches until nothing more helps, the time is up or the user stops it. The output is written
/// after the first run and after each better one, so even a kill leaves a replay that shows the
/// bug.
pub fn run(args: &Args) -> Result<bool> {
    files::check_distinct(&args.output, std::slice::from_ref(&args.input))?;
    let replay = load_replay(&args.input)?;
    let runner = args.run.runner()?;
    let deadline = Instant::now() + args.time;
    let aim = match (&args.when, &args.error) {
        (Some(expression), _) => Aim::Holds(expression),
        (None, Some(part)) => Aim::Problem(part),
        (None, None) => Aim::FirstProblem,
    };
    let mut search = Search::begin(&runner, &replay, aim)?;
    let gestures_before = search.best.plan.gestures().len();
    files::write(&args.output, &search.best.recording)?;
    let status = status_line();
    let effort = search.shrink(&runner, deadline, |progress| {
        status.set_message(progress.to_string());
        if progress.has_improved {
            // The last write, below, reports a failure.
            let _ = files::write(&args.output, &progress.best.recording);
        }
    })?;
    status.finish_and_clear();
    files::write(&args.output, &search.best.recording)?;
    let (mut object, lines) = describe(&search, &args.output, search.play_back(&runner)?);
    object["finished"] = effort.has_finished.into();
    object["runs"] = effort.runs.into();
    Listing::new(0).print(args.run.format(object, lines))?;
    let advice = match effort.has_finished {
        true => "",
        false => "; more time may find fewer",
    };
    report(format_args!(
        "from {gestures_before} steps in {} ticks to {} in {}, by {} runs{advice}",
        replay.ticks(),
        search.best.plan.gestures().len(),
        search.best.plan.ticks,
        effort.runs,
    ));
    Ok(true)
}
