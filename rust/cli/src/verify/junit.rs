//! Verdicts as JUnit XML, which CI systems show as test results.

use std::fmt::Write;
use std::time::Duration;

use anyhow::Result;
use ghost_core::verify::{Report, Verdict};

use crate::terminal::{safe_json, safe_xml};

/// One test case for each file, with the time that it took. Any verdict but `verified` fails.
pub fn report(outcomes: &[(Report, Duration)]) -> Result<String> {
    let has_failed = |report: &Report| report.verdict != Verdict::Verified;
    let totals = format!(
        r#"name="ghost verify" tests="{}" failures="{}" errors="0" time="{:.3}""#,
        outcomes.len(),
        outcomes.iter().filter(|it| has_failed(&it.0)).count(),
        outcomes
            .iter()
            .map(|it| it.1)
            .sum::<Duration>()
            .as_secs_f64()
    );
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    writeln!(xml, "<testsuites {totals}>\n  <testsuite {totals}>")?;
    for (report, time) in outcomes {
        let (file, seconds) = (safe_xml(&report.file), time.as_secs_f64());
        writeln!(
            xml,
            r#"    <testcase classname="ghost verify" name="{file}" file="{file}" time="{seconds:.3}">"#
        )?;
        let evidence = safe_xml(&safe_json(&serde_json::to_string(report)?));
        if has_failed(report) {
            let verdict = serde_json::to_value(report.verdict)?;
            let verdict = verdict.as_str().unwrap_or_default();
            let reason = safe_xml(&report.reason);
            writeln!(
                xml,
                r#"      <failure type="{verdict}" message="{verdict}: {reason}">{evidence}</failure>"#
            )?;
        } else {
            writeln!(xml, "      <system-out>{evidence}</system-out>")?;
        }
        writeln!(xml, "    </testcase>")?;
    }
    Ok(xml + "  </testsuite>\n</testsuites>\n")
}
