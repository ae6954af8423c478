//! `ghost input` and `ghost record`: a replay's input to text, and back.
//!
//! The way back needs the game. A replay also holds the checks and the answers of its own run,
//! which no edit could keep true, so the text is fed to a fresh run that is recorded.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ghost_core::Limits;
use ghost_core::debug::{Job, text};
use ghost_debug::Start;
use serde_json::json;

use super::{RunArgs, load_replay};
use crate::files;
use crate::terminal::{Listing, report};

/// Write a replay's input as text, which can be edited and given to `ghost record`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ghost input bug.replay -o bug.txt")]
pub struct InputArgs {
    /// A replay
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// The file to write
    #[arg(long, short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

/// Feed input in text form to the game, and write the replay of that run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ghost record bug.txt -o edited.replay --game my_game/")]
pub struct RecordArgs {
    /// Lines such as "30 press Space", or - for standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// The replay to write
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    run: RunArgs,
}

/// Writes the text. It needs no game.
pub fn input(args: &InputArgs) -> Result<()> {
    files::check_distinct(&args.output, std::slice::from_ref(&args.input))?;
    let (start, plan) = Start::with_input_of(&*load_replay(&args.input)?)?;
    files::write(&args.output, text::write(&start.0, &plan).as_bytes())
}

/// Writes the replay. An error in the game is printed and is no failure: to record one may be the
/// aim.
pub fn record(args: &RecordArgs) -> Result<()> {
    files::check_distinct(&args.output, std::slice::from_ref(&args.input))?;
    let read = || {
        let limits = Limits::FORMAT;
        let check = |size| Ok(limits.check_file_bytes(size)?);
        let bytes = files::read_bounded(&args.input, limits.file_bytes, check)?;
        let (start, plan) = text::read(&encoding_rs::UTF_8.decode(&bytes).0)?;
        limits.check_seconds(f64::from(plan.ticks) / f64::from(start.tick_rate))?;
        anyhow::Ok((Start(start), plan))
    };
    let (start, plan) = read().with_context(|| args.input.display().to_string())?;
    let run = (args.run.runner()?).feed((&start, &plan), &Job::default(), None)?;
    ensure!(!run.was_stopped, "it was stopped after {} ticks", run.ticks);
    run.replay().context("the game left no recording")?;
    files::write(&args.output, &run.recording)?;
    run.caveats().into_iter().for_each(report);
    let problems = Vec::from_iter(run.problems());
    let file = args.output.to_string_lossy();
    let object = json!({ "file": file, "ticks": run.ticks, "problems": problems });
    let lines = [format!("{file}: {} ticks", run.ticks)].into_iter();
    let lines = lines.chain(problems.iter().map(|it| format!("  {it}")));
    Ok(Listing::new(0).print(args.run.format(object, lines))?)
}
