//! Counting results, and the last line of the test command.

use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::Result;

/// The error of a run whose failures have already been printed.
#[derive(Debug)]
pub struct Failed;

impl fmt::Display for Failed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("tests failed")
    }
}

impl std::error::Error for Failed {}

#[derive(Default)]
pub struct Tally {
    passed: AtomicUsize,
    skipped: Mutex<Vec<String>>,
    failed: Mutex<Vec<String>>,
}

impl Tally {
    pub fn pass(&self, count: usize) {
        self.passed.fetch_add(count, Ordering::Relaxed);
    }

    pub fn fail(&self, name: impl Into<String>) {
        self.failed
            .lock()
            .expect("no holder panics")
            .push(name.into());
    }

    /// Runs one check, and prints and counts its result.
    pub fn check(&self, name: &str, check: impl FnOnce() -> Result<()>) {
        let start = Instant::now();
        match check() {
            Ok(()) => {
                println!("ok   {name} ({:.1} s)", start.elapsed().as_secs_f32());
                self.pass(1);
            }
            Err(error) => {
                println!("FAIL {name}: {error:#}");
                self.fail(name);
            }
        }
    }

    /// Notes a test that this machine cannot run.
    pub fn skip(&self, name: &str, remedy: &str) {
        self.skipped
            .lock()
            .expect("no holder panics")
            .push(format!("{name}: {remedy}"));
    }

    pub fn finish(self) -> Result<()> {
        let failed = self.failed.into_inner().expect("no holder panics");
        println!();
        for note in self.skipped.into_inner().expect("no holder panics") {
            println!("skipped: {note}");
        }
        for name in &failed {
            println!("failed: {name}");
        }
        println!(
            "{} passed, {} failed",
            self.passed.into_inner(),
            failed.len()
        );
        if failed.is_empty() {
            Ok(())
        } else {
            Err(Failed.into())
        }
    }
}
