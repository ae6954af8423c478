//! Running other programs.

use std::env;
use std::fs::File;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::{folders, leftovers};

/// A program that prints more than this is stuck in a loop.
const MAX_LOG_BYTES: u64 = 32 << 20;

/// What a finished program left behind.
pub struct Finished {
    /// `None` if it had to be stopped.
    pub status: Option<ExitStatus>,
    /// Standard output and standard error, in the order in which they were written.
    pub log: String,
}

impl Finished {
    /// What was wrong with the way it ended.
    pub fn fault(&self) -> Option<String> {
        match self.status {
            Some(status) if status.success() => None,
            Some(status) => Some(format!("it ended with {status}")),
            None => Some("it did not end in time and was stopped".into()),
        }
    }
}

/// A child process that is ended when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn name(command: &Command) -> String {
    command.get_program().to_string_lossy().into_owned()
}

pub fn spawn(command: &mut Command) -> Result<Running> {
    // With RUST_BACKTRACE alone, a debug library takes a backtrace at each borrow of an object.
    if env::var_os("RUST_LIB_BACKTRACE").is_none() {
        command.env("RUST_LIB_BACKTRACE", "0");
    }
    let child = leftovers::mark(command)
        .spawn()
        .with_context(|| format!("cannot start {}", name(command)))?;
    Ok(Running(child))
}

/// Runs a program on our terminal, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let status = spawn(command)?.0.wait()?;
    ensure!(status.success(), "{} ended with {status}", name(command));
    Ok(())
}

/// A program's trimmed standard output. Fails with its standard error if the program fails.
pub fn output(command: &mut Command) -> Result<String> {
    let output = leftovers::mark(command)
        .output()
        .with_context(|| format!("cannot start {}", name(command)))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{} ended with {}\n{errors}",
        name(command),
        output.status
    );
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// Runs a program for at most `timeout`, and keeps what it prints.
pub fn capture(command: &mut Command, timeout: Duration) -> Result<Finished> {
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("log");
    let log = File::create(&path)?;
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?);
    let mut running = spawn(command)?;
    let start = Instant::now();
    let status = loop {
        let status = running.0.try_wait()?;
        if status.is_some() || start.elapsed() > timeout || log.metadata()?.len() > MAX_LOG_BYTES {
            break status;
        }
        thread::sleep(Duration::from_millis(25));
    };
    drop(running);
    Ok(Finished {
        status,
        log: without_colours(&folders::read_text(&path)?),
    })
}

/// Godot colours some lines even in a file, and a code at the start of a line would hide its kind.
fn without_colours(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| part.split_once('m').map_or(part, |(_, text)| text));
    std::iter::once(first).chain(rest).collect()
}
