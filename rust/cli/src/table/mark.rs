//! Settles whether a table's numbers have a decimal point or a decimal comma.

use anyhow::{Result, bail};

use super::header::TableHeader;
use super::number::{DecimalMark, may_be_grouped};
use crate::terminal::quoted;

/// The mark of the first number that can be read in one way only. Cells that disagree with it are
/// refused when they are read. `numeric` are the columns of the time and the pose.
///
/// If all numbers are like `1,234`, the mark is taken for a decimal one with a note, unless
/// something speaks against that. Then it fails, and asks for `--decimal`.
pub fn decimal_mark(
    header: &TableHeader,
    numeric: &[usize],
    others: &[usize],
    notes: &mut Vec<String>,
) -> Result<DecimalMark> {
    // The first number whose mark might group thousands: that mark, its row and its text.
    let mut doubtful = None;
    let mut has_bare_number = vec![false; header.names.len()];
    let mut has_mark = has_bare_number.clone();
    // Counts only when the pose says nothing, since "1,2" in another column may be a list.
    let mut elsewhere = None;
    for row in header.rows() {
        let row = row?;
        for &column in numeric {
            let cell = row.cells[column].trim();
            match DecimalMark::of(cell) {
                Some(mark) if !may_be_grouped(cell) => return Ok(mark),
                Some(mark) => {
                    has_mark[column] = true;
                    doubtful.get_or_insert_with(|| (mark, row.number, quoted(cell)));
                }
                None => has_bare_number[column] = true,
            }
        }
        if elsewhere.is_none() && header.separator != b',' {
            let cells = others.iter().map(|&column| &row.cells[column]);
            elsewhere = cells
                .filter(|cell| !may_be_grouped(cell))
                .find_map(DecimalMark::of);
        }
    }
    let Some((mark, row, cell)) = doubtful else {
        return Ok(elsewhere.unwrap_or(DecimalMark::Point));
    };
    if elsewhere == Some(mark) || (mark, header.separator) == (DecimalMark::Point, b',') {
        return Ok(mark);
    }
    // 998, 999, 1.000: a column that gains its mark on the way is likely to be grouped.
    let is_mixed = numeric.iter().any(|&c| has_mark[c] && has_bare_number[c]);
    if is_mixed || elsewhere.is_some() || header.separator == b',' {
        bail!(
            "row {row}: {cell} may have a fraction or a thousands separator; \
             give --decimal point or --decimal comma, and save numbers without such separators"
        );
    }
    notes.push(format!(
        "row {row}: {cell} is read as a number with a fraction, not as thousands"
    ));
    Ok(mark)
}
