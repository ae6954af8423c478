//! Verdicts as JUnit XML.
//!
//! Each case has the verdict's whole line of JSON for its details, so that a CI page shows the tick and
//! the key.

use std::time::Duration;

use anyhow::Result;
use ghost_core::verify::{Report, Verdict};

use crate::junit::{self, TestCase};
use crate::terminal::safe_json;

/// One test case for each file, with the time that it took. Any verdict but `verified` fails.
pub fn report(outcomes: &[(Report, Duration)]) -> Result<String> {
    let case = |(report, time): &(Report, Duration)| {
        let verdict = serde_json::to_value(report.verdict)?;
        let verdict = verdict.as_str().unwrap_or_default();
        let failure = (verdict.to_owned(), format!("{verdict}: {}", report.reason));
        Ok(TestCase {
            name: report.file.clone(),
            time: *time,
            failure: (report.verdict != Verdict::Verified).then_some(failure),
            details: safe_json(&serde_json::to_string(report)?),
        })
    };
    junit::report(
        "ghost verify",
        &outcomes.iter().map(case).collect::<Result<Vec<_>>>()?,
    )
}
