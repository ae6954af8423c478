//! Rows of cells, with their place in the file.

use anyhow::{Result, bail, ensure};

/// Bounds the memory that one row of empty cells can take.
const MAX_ROW_BYTES: usize = 16 << 20;

/// One row that is not blank.
pub struct Row {
    /// The line of the file on which the row starts, from 1.
    pub number: usize,
    /// The cells, without the spaces that stood outside quotes.
    pub cells: csv::StringRecord,
}

/// The rows of `text` that are not blank.
pub struct Rows<'a> {
    text: &'a str,
    reader: csv::Reader<&'a [u8]>,
    record: csv::StringRecord,
    separator: u8,
    /// The byte at which the previous row starts, and its line.
    previous: (usize, usize),
}

impl<'a> Rows<'a> {
    /// `first_line` is the number that the first line of `text` has in its file.
    pub fn new(text: &'a str, separator: u8, first_line: usize) -> Self {
        // The csv crate would drop the mark, and its offsets would no longer be ours.
        let text = text.trim_start_matches('\u{feff}');
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .from_reader(text.as_bytes());
        Self {
            text,
            reader,
            record: csv::StringRecord::new(),
            separator,
            previous: (0, first_line),
        }
    }

    fn read(&mut self) -> Result<Option<Row>> {
        loop {
            let from = self.reader.position().byte() as usize;
            let source = self.text[from..].trim_start_matches(['\r', '\n']);
            let start = self.text.len() - source.len();
            let (previous, line) = self.previous;
            let number = line + line_breaks(&self.text.as_bytes()[previous..start]);
            self.previous = (start, number);

            let length = source.find(['\r', '\n']).unwrap_or(source.len());
            ensure!(
                length <= MAX_ROW_BYTES,
                "row {number} is longer than the limit of 16 MiB"
            );
            if !self.reader.read_record(&mut self.record)? {
                return Ok(None);
            }
            let Some(cells) = self.cells(source) else {
                bail!("row {number}: a quote is not closed, or text follows the closing quote");
            };
            if cells.iter().any(|cell| !cell.is_empty()) {
                return Ok(Some(Row { number, cells }));
            }
        }
    }

    /// Holds the record against its `source`, since the csv crate accepts any quoting: a stray
    /// quote would swallow the rows after it.
    fn cells(&self, mut source: &str) -> Option<csv::StringRecord> {
        let mut cells =
            csv::StringRecord::with_capacity(self.record.as_slice().len(), self.record.len());
        for field in &self.record {
            if let Some(inside) = source.strip_prefix('"') {
                let (escaped, after) =
                    inside.split_at_checked(field.trim_end().len() + field.matches('"').count())?;
                let (kept, after) = after.split_once('"')?;
                let cell = (escaped.to_owned() + kept).replace("\"\"", "\"");
                let padding = field.strip_prefix(&cell)?;
                source = after.strip_prefix(padding)?;
                cells.push_field(&cell);
            } else {
                source = source.strip_prefix(field)?;
                // After a space the crate takes quotes as text.
                let field = field.trim();
                match field.strip_prefix('"') {
                    Some(inside) => {
                        cells.push_field(&inside.strip_suffix('"')?.replace("\"\"", "\""));
                    }
                    None => cells.push_field(field),
                }
            }
            source = source
                .strip_prefix(char::from(self.separator))
                .unwrap_or(source);
        }
        Some(cells)
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// Counts line ends of all three kinds.
pub fn line_breaks(bytes: &[u8]) -> usize {
    let ends_line = |&(at, &byte): &(usize, &u8)| {
        byte == b'\n' || (byte == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
    };
    bytes.iter().enumerate().filter(ends_line).count()
}
