//! Counting results, and the last line of the test command.

use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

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

    pub fn finish(self) -> Result<()> {
        let failed = self.failed.into_inner().expect("no holder panics");
        println!();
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
