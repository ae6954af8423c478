//! Rows of cells, with their place in the file.
//!
//! The `csv` crate splits them. It accepts anything, so this adds what an error needs: the line
//! that an editor shows, and a check of the quotes.

use anyhow::{Result, ensure};
use csv::StringRecord;

/// Bounds the memory that one row of empty cells can take.
const MAX_ROW_BYTES: usize = 16 << 20;

/// One row that is not blank.
pub struct Row {
    /// The line of the file on which the row starts, from 1.
    pub number: usize,
    /// The cells, without the spaces that stood outside quotes.
    pub cells: StringRecord,
}

/// The rows of `text` that are not blank. `line` is the number of its first line in the file.
pub fn rows(text: &str, separator: u8, mut line: usize) -> impl Iterator<Item = Result<Row>> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    // The crate counts only line feeds and skips blank lines, so lines are counted here, up to this
    // byte.
    let mut counted = 0;
    let mut read = move || -> Result<Option<Row>> {
        let rest = text[reader.position().byte() as usize..].trim_start_matches(['\r', '\n']);
        let start = text.len() - rest.len();
        line += line_breaks(&text.as_bytes()[std::mem::replace(&mut counted, start)..start]);
        let first_line = rest.find(['\r', '\n']).unwrap_or(rest.len());
        ensure!(
            first_line <= MAX_ROW_BYTES,
            "row {line} is longer than the limit of 16 MiB"
        );
        let mut cells = StringRecord::new();
        if !reader.read_record(&mut cells)? {
            return Ok(None);
        }
        let written = text[start..reader.position().byte() as usize].trim_end_matches(['\r', '\n']);
        let separator = char::from(separator);
        // The crate accepts any quoting, so a stray quote would swallow the rows after it.
        ensure!(
            written.len() <= first_line || closes_its_quotes(written, separator),
            "row {line}: a quote is not closed, or text follows the closing quote"
        );
        if is_padded(written, separator) {
            cells = cells.iter().map(unpadded).collect();
        }
        Ok(Some(Row {
            number: line,
            cells,
        }))
    };
    let is_blank = |row: &Row| row.cells.as_slice().is_empty();
    std::iter::from_fn(move || read().transpose())
        .filter(move |it| !it.as_ref().is_ok_and(is_blank))
}

/// Whether each quoted cell of a row, as it is written, ends just before a separator or the row's
/// end.
fn closes_its_quotes(written: &str, separator: char) -> bool {
    let mut after_quotes = written.split('"').step_by(2).skip(1);
    written.matches('"').count().is_multiple_of(2)
        && after_quotes
            .all(|it| it.trim().is_empty() || it.trim_matches(' ').starts_with(separator))
}

/// Whether a row has spaces around its cells. Spaces within quotes are a part of the text.
fn is_padded(written: &str, separator: char) -> bool {
    let outside = written.split('"').step_by(2);
    (outside.flat_map(|text| text.split(separator))).any(|cell| cell != cell.trim())
}

/// A cell without the spaces around it, and without its quotes: after a space, the crate takes
/// those as text.
fn unpadded(cell: &str) -> &str {
    let inside = || cell.trim().strip_prefix('"')?.strip_suffix('"');
    inside().unwrap_or(cell.trim())
}

/// Counts line ends of all three kinds.
pub fn line_breaks(bytes: &[u8]) -> usize {
    let ends_line = |&(at, &byte): &(usize, &u8)| {
        byte == b'\n' || (byte == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
    };
    bytes.iter().enumerate().filter(ends_line).count()
}
