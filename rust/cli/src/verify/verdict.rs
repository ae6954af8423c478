//! Starts the game on one file and reads its verdict.
//!
//! The game judges the file. This adds only what no game can say of itself: that it gave no verdict, or
//! gave none in time.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use ghost_core::container::read_header;
use ghost_core::verify::{Report, Verdict};
use ghost_core::{Document, Limits};

use crate::files;
use crate::game::{Game, ProcessEnd, RunFolder};

/// Runs one file. Whatever goes wrong is a verdict, so that it never stops the other files.
pub fn verify(game: &Game, path: &Path, timeout: Option<Duration>) -> Report {
    let mut report = match files::read(path) {
        Ok(bytes) => judge(game, &bytes, timeout)
            .unwrap_or_else(|error| Report::new(Verdict::GameFailed, "", format!("{error:#}"))),
        Err(error) => Report::new(Verdict::Damaged, "", format!("{error:#}")),
    };
    report.file = path.to_string_lossy().into();
    report
}

/// An error is the reason of a `game_failed` verdict.
fn judge(game: &Game, bytes: &[u8], timeout: Option<Duration>) -> Result<Report> {
    let folder = RunFolder::new()?;
    let copy = folder.store(bytes)?;
    // The game judges a bad file.
    let tick_rate = read_header(bytes, &Limits::FORMAT).map_or(60, |header| header.tick_rate);
    let timeout = timeout.unwrap_or_else(|| default_timeout(bytes));
    let start = Instant::now();
    let status = match game.verify(&folder, &copy, tick_rate, || start.elapsed() > timeout)? {
        ProcessEnd::Exit(status) => status,
        ProcessEnd::TooMuchOutput => {
            bail!("the game printed more than 32 MiB{}", folder.first_error())
        }
        ProcessEnd::Timeout => {
            let reason = format!(
                "no verdict within {} seconds; is the Ghost Replay plugin enabled in the game?{}",
                timeout.as_secs_f64(),
                folder.first_error()
            );
            return Ok(Report::new(Verdict::Timeout, "", reason));
        }
    };
    let output = folder.text("stdout");
    let Some(line) = Report::line_in(&output) else {
        bail!(
            "the game ended ({status}) without a verdict{}",
            folder.first_error()
        );
    };
    let mut report: Report =
        serde_json::from_str(line).context("the game's verdict is unreadable")?;
    // The game knows the file only by the name of its copy.
    report.reason = report.reason.replace(&format!("{}: ", copy.display()), "");
    if report.verdict == Verdict::Verified && !status.success() {
        bail!(
            "the game said \"verified\" but then failed ({status}){}",
            folder.first_error()
        );
    }
    Ok(report)
}

/// A lap's replay holds all the play that came before it, and a game runs at least as fast as it was
/// played.
fn default_timeout(bytes: &[u8]) -> Duration {
    const TO_START: Duration = Duration::from_secs(120);
    let document = Document::read(bytes, &Limits::FORMAT).ok();
    let replay = document.and_then(|document| document.replay);
    TO_START + Duration::from_secs_f64(replay.map_or(0.0, |replay| replay.duration()))
}
