//! What reaches the terminal: text from a file is shown, never obeyed.
//!
//! A file is a stranger's, and its names can hold escape sequences or markup. So each form of
//! output has a function here that makes any text safe in it. Results go to standard output, and
//! messages and progress to standard error.

use std::fmt::{Display, Write as _};
use std::io::{self, Write as _};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Whether a terminal would act on `character`, or reorder the text around it.
pub fn is_command(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        )
}

/// `text` on one line, with control characters spelled out.
pub fn printable(text: impl Display) -> String {
    let mut shown = String::new();
    for character in text.to_string().chars() {
        if is_command(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// At most `length` characters of `text`, the last an ellipsis if some are missing.
pub fn shortened(text: &str, length: usize) -> String {
    if text.chars().nth(length).is_none() {
        return text.to_owned();
    }
    text.chars().take(length - 1).chain(['…']).collect()
}

/// `text` in quotes, short enough for a message.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", shortened(text, 40))
}

/// The same compact JSON with DEL, the C1 controls and the direction marks escaped too.
pub fn safe_json(json: &str) -> String {
    let mut line = String::new();
    for character in json.chars() {
        if is_command(character) {
            let _ = write!(line, "\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    line
}

/// `text` on one line, as the content of an XML element or attribute.
pub fn safe_xml(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Writes one line to standard error. If that is closed, there is nobody left to tell.
pub fn report(message: impl Display) {
    let _ = writeln!(io::stderr(), "ghost: {}", printable(message));
}

/// A bar on standard error that counts `units`. It is drawn only on a terminal, and not for a few.
pub fn progress_bar(total: u64, units: &str) -> ProgressBar {
    if total < 4 {
        return ProgressBar::hidden();
    }
    let template = format!("{{wide_bar}} {{pos}}/{{len}} {units}, {{eta}} left");
    let style = ProgressStyle::with_template(&template).expect("the template is valid");
    ProgressBar::new(total)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}

/// A line on standard error that says how some work goes. It is drawn only on a terminal.
pub fn status_line() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{elapsed} {wide_msg}").expect("the template is valid");
    ProgressBar::no_length()
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}

/// Whether `error` only says that the reader of our output has gone, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Standard output of a command whose exit code judges many files. When the reader goes away, the
/// rest is dropped and the work goes on, so that the code is still true.
pub struct Listing {
    /// Lines are printed above it.
    pub progress: ProgressBar,
}

impl Listing {
    /// With a bar for so many files. With 0 there is none.
    pub fn new(files: usize) -> Self {
        Self {
            progress: progress_bar(files as u64, "files"),
        }
    }

    /// Prints one file's text, which must be fit for a terminal, and counts the file as done.
    pub fn print(&self, text: impl Display) -> io::Result<()> {
        self.progress.inc(1);
        match self.progress.suspend(|| writeln!(io::stdout(), "{text}")) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result,
        }
    }

    /// Reports a file that could not be used, and counts it as done.
    pub fn fail(&self, path: &std::path::Path, error: &anyhow::Error) {
        self.progress.inc(1);
        self.progress
            .suspend(|| report(format_args!("{}: {error:#}", path.display())));
    }
}
