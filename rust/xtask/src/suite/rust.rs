//! The Rust tests.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Tally;
use crate::{cargo, process};

const TIMEOUT: Duration = Duration::from_secs(1800);

pub fn run(tally: &Tally) -> Result<()> {
    // The GDExtension's tests are the engine tests.
    let test = |option| {
        let mut command = cargo::command();
        command.args(["test", "--workspace", "--exclude", "ghost-godot", option]);
        command
    };
    process::run(&mut test("--no-run"))?;
    let start = Instant::now();
    let run = process::capture(&mut test("--no-fail-fast"), TIMEOUT)?;
    let results = |suffix| {
        run.log
            .lines()
            .filter_map(move |line| line.strip_prefix("test ")?.strip_suffix(suffix))
    };
    let passed = results(" ... ok").count();
    tally.pass(passed);
    let Some(fault) = run.fault() else {
        println!(
            "ok   Rust tests ({passed} tests, {:.1} s)",
            start.elapsed().as_secs_f32()
        );
        return Ok(());
    };
    println!("FAIL Rust tests: {fault}");
    run.log
        .lines()
        .filter(|line| !line.ends_with(" ... ok"))
        .for_each(|line| println!("{line}"));
    let mut failed: Vec<_> = results(" ... FAILED").collect();
    if failed.is_empty() {
        failed.push("Rust tests");
    }
    failed.into_iter().for_each(|name| tally.fail(name));
    Ok(())
}
