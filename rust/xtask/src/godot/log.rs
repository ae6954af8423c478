//! Reading Godot's log. Its exit code is 0 after a script error, so the log decides.

use anyhow::{Result, bail, ensure};

use crate::process::Finished;

/// The last line that the harness prints.
pub const DONE: &str = "[test] done";

const PROBLEM_PREFIXES: [&str; 6] = [
    "ERROR:",
    "SCRIPT ERROR:",
    "SHADER ERROR:",
    "USER ERROR:",
    "WARNING:",
    "USER WARNING:",
];

/// Complaints that say nothing about the project.
const HARMLESS: [&str; 4] = [
    // On a virtual screen.
    "Could not set V-Sync mode",
    // An engine without threads never frees the task group of a physics step.
    "PagedAllocator: N16WorkerThreadPool5GroupE",
    // Debian's release template logs these when any container loses a child, with no addon at all.
    // Only a release build leaves the callable's name empty.
    "Signal: 'size_flags_changed', callable: ''.",
    "Signal: 'visibility_changed', callable: ''.",
];

/// Whether a problem is a Rust panic, which no test may expect.
pub fn is_panic(problem: &str) -> bool {
    problem.contains("[panic") || problem.contains("panicked at")
}

/// The errors, warnings, leaks and panics in a log, each with the indented lines under it.
pub fn problems<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    let mut open = false;
    for line in lines {
        if PROBLEM_PREFIXES
            .iter()
            .any(|prefix| line.starts_with(prefix))
            || is_panic(line)
        {
            found.push(line.into());
            open = true;
        } else if open
            && line.starts_with(' ')
            && let Some(last) = found.last_mut()
        {
            last.push('\n');
            last.push_str(line);
        } else {
            open = false;
        }
    }
    found.retain(|problem| !HARMLESS.iter().any(|text| problem.contains(text)));
    found
}

/// The log of a run that ended well and reported no problem.
pub fn clean(run: Finished) -> Result<String> {
    match problems(run.log.lines()).into_iter().next().or(run.fault()) {
        Some(problem) => bail!("{problem}\n{}", excerpt(&run.log)),
        None => Ok(run.log),
    }
}

/// The log of a clean run in which the harness reached its end.
pub fn completed(run: Finished) -> Result<String> {
    let log = clean(run)?;
    ensure!(
        log.lines().any(|line| line == DONE),
        "Godot quit early\n{}",
        excerpt(&log)
    );
    Ok(log)
}

/// Whether a line is one that every run prints.
pub fn is_routine(line: &str) -> bool {
    line.is_empty()
        || ["Godot Engine v", "Initialize godot-rust", DONE]
            .iter()
            .any(|start| line.starts_with(start))
}

/// A log for people to read: the middle of a long one is left out.
pub fn excerpt(log: &str) -> String {
    const KEPT: usize = 100;
    let is_progress = |line: &str| line.starts_with("[ DONE ]") || line.get(5..8) == Some("% ]");
    let mut lines: Vec<&str> = log
        .lines()
        .filter(|line| !line.trim().is_empty() && !is_progress(line))
        .collect();
    if lines.len() > 2 * KEPT {
        lines.splice(KEPT..lines.len() - KEPT, ["[...]"]);
    }
    lines.iter().map(|line| format!("  | {line}\n")).collect()
}
