//! Ending the processes that a command leaves behind, however it ends itself.
//!
//! Wine's server and a browser's helpers leave their parent and its process group, so each process
//! that we start carries a mark in its environment, which they inherit. A watcher waits for its
//! input to close, as it does even when we are killed, and then ends whatever has the mark.

use std::process::{self, Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::SystemTime;

use anyhow::Result;

use crate::tools;

const VARIABLE: &str = "GHOST_XTASK_RUN";
/// No other run has the same.
static MARK: LazyLock<String> = LazyLock::new(|| {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("{}-{}", process::id(), now.as_nanos())
});

pub fn mark(command: &mut Command) -> &mut Command {
    command.env(VARIABLE, &*MARK)
}

/// Does `work`, and leaves none of its processes running. It needs `/proc`, and so Linux.
pub fn end_after(work: impl FnOnce() -> Result<()>) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return work();
    }
    let mut watcher = start_watcher(&MARK)?;
    let result = work();
    // This closes its input first.
    watcher.wait()?;
    result
}

fn start_watcher(mark: &str) -> Result<Child> {
    let mut command = tools::script("end-leftovers");
    command
        .arg(format!("{VARIABLE}={mark}"))
        .stdin(Stdio::piped());
    // A signal to our group must not end the watcher with us.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    Ok(command.spawn()?)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::{BufRead, BufReader, Read};

    use super::*;
    use crate::process::Running;

    #[test]
    fn a_marked_orphan_is_ended_and_another_process_is_not() {
        let mark = format!("{}-test", *MARK);
        let start = |mark: &str, script: &str| {
            let mut shell = Command::new("sh");
            shell.args(["-c", script]).env(VARIABLE, mark);
            let mut shell = Running(shell.stdout(Stdio::piped()).spawn().unwrap());
            let mut output = BufReader::new(shell.0.stdout.take().unwrap());
            output.read_line(&mut String::new()).unwrap();
            (shell, output)
        };
        let (_parent, mut orphan) = start(&mark, "(echo started; sleep 60; echo survived) &");
        let (mut other, _) = start(&format!("{mark}2"), "echo started; exec sleep 60");

        start_watcher(&mark).unwrap().wait().unwrap();

        let mut last_words = String::new();
        orphan.read_to_string(&mut last_words).unwrap();
        assert_eq!(last_words, "");
        assert!(other.0.try_wait().unwrap().is_none());
    }
}
