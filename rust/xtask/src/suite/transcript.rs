//! Judging an engine test from the `[test]` lines that the harness prints and Godot's own log.

use crate::godot::log;
use crate::process::Finished;

/// One test function, or what happened outside them.
pub struct Verdict {
    pub name: String,
    pub faults: Vec<String>,
}

/// A verdict for each function that began, and one more if something else went wrong.
pub fn judge(run: &Finished) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    let mut outside = Vec::new();
    let mut lines = run.log.lines();
    while let Some(line) = lines.next() {
        let Some(name) = line.strip_prefix("[test] start ") else {
            outside.push(line);
            continue;
        };
        let mut ended = false;
        let body = lines.by_ref().take_while(|line| {
            ended = *line == "[test] end";
            !ended
        });
        let mut faults = faults(&body.collect::<Vec<_>>());
        if !ended {
            faults.push("the function never returned".into());
        }
        verdicts.push(Verdict {
            name: name.into(),
            faults,
        });
    }
    let mut faults = faults(&outside);
    faults.extend(run.fault());
    if faults.is_empty() && !outside.contains(&log::DONE) {
        faults.push("Godot quit before the last test".into());
    }
    if faults.is_empty() && verdicts.is_empty() {
        faults.push("the file has no test_ function".into());
    }
    if !faults.is_empty() {
        verdicts.push(Verdict {
            name: "(the process)".into(),
            faults,
        });
    }
    verdicts
}

fn faults(lines: &[&str]) -> Vec<String> {
    let marked = |mark| lines.iter().filter_map(move |line| line.strip_prefix(mark));
    let mut faults: Vec<String> = marked("[test] fail ").map(String::from).collect();
    let mut problems = log::problems(lines.iter().copied());
    for text in marked("[test] expect ") {
        match problems
            .iter()
            .position(|found| found.contains(text) && !log::is_panic(found))
        {
            Some(index) => drop(problems.remove(index)),
            None => faults.push(format!("no error containing {text:?} was logged")),
        }
    }
    faults.extend(problems);
    faults
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failures(body: &str, tail: &str) -> Vec<String> {
        let log = format!("[test] start test_a\n{body}\n[test] end\n{tail}\n");
        let verdicts = judge(&Finished {
            status: Some(Default::default()),
            log,
        });
        verdicts
            .into_iter()
            .filter(|v| !v.faults.is_empty())
            .map(|v| v.name)
            .collect()
    }

    #[test]
    fn an_expected_error_is_excused_once() {
        let once = "[test] expect no target\nERROR: Ghost has no target.\n   at: here";
        assert!(failures(once, "[test] done").is_empty());
        let twice = format!("{once}\nERROR: Ghost has no target.");
        assert_eq!(failures(&twice, "[test] done"), ["test_a"]);
    }

    #[test]
    fn each_kind_of_fault_fails_its_function() {
        for body in [
            "[test] fail 1 is not 2",
            "SCRIPT ERROR: Assertion failed.",
            "WARNING: deprecated",
            "[test] expect never logged",
            "[test] expect index\nERROR: [panic src/lib.rs:1] index out of bounds",
        ] {
            assert_eq!(failures(body, "[test] done"), ["test_a"], "{body}");
        }
    }

    #[test]
    fn a_leak_or_an_early_exit_fails_the_process() {
        let leak = "[test] done\nWARNING: ObjectDB instances leaked at exit";
        assert_eq!(failures("", leak), ["(the process)"]);
        assert_eq!(failures("", ""), ["(the process)"]);
    }
}
