//! JUnit XML, which CI systems show as test results.
//!
//! The format has no owner, and its readers differ. This keeps to the elements and attributes of
//! the `junit-10.xsd` of Jenkins's xUnit plugin, which refuses a report that has any others.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::files;
use crate::terminal::safe_xml;

/// The result of one file.
pub struct TestCase {
    /// The file's path.
    pub name: String,
    /// How long it took, by the wall clock.
    pub time: Duration,
    /// The failure's type and its message, if it failed.
    pub failure: Option<(String, String)>,
    /// The body of the failure, or else the test's output.
    pub details: String,
}

/// Sees that a report can be written to `path`, before the long work on the `inputs` begins.
pub fn prepare(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    files::check_distinct(path, inputs)?;
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))
}

/// The report of one suite. Its name is ours, and is not escaped.
pub fn report(suite: &str, cases: &[TestCase]) -> Result<String> {
    let totals = format!(
        r#"name="{suite}" tests="{}" failures="{}" errors="0" time="{:.3}""#,
        cases.len(),
        cases.iter().filter(|it| it.failure.is_some()).count(),
        cases
            .iter()
            .map(|it| it.time)
            .sum::<Duration>()
            .as_secs_f64()
    );
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    writeln!(xml, "<testsuites {totals}>\n  <testsuite {totals}>")?;
    for case in cases {
        let (name, seconds) = (safe_xml(&case.name), case.time.as_secs_f64());
        writeln!(
            xml,
            r#"    <testcase classname="{suite}" name="{name}" time="{seconds:.3}">"#
        )?;
        let details = safe_xml(&case.details);
        match &case.failure {
            Some((kind, message)) => {
                let (kind, message) = (safe_xml(kind), safe_xml(message));
                writeln!(
                    xml,
                    r#"      <failure type="{kind}" message="{message}">{details}</failure>"#
                )?;
            }
            None => writeln!(xml, "      <system-out>{details}</system-out>")?,
        }
        writeln!(xml, "    </testcase>")?;
    }
    Ok(xml + "  </testsuite>\n</testsuites>\n")
}
