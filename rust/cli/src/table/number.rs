//! Numbers as people write them: with a decimal point or a decimal comma, and perhaps with their
//! thousands grouped. A cell that could mean two numbers is never read as either in silence.

/// What stands between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl DecimalMark {
    /// The mark itself, then the other one, which may group thousands.
    fn marks(self) -> (char, char) {
        match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        }
    }

    /// The mark with which `cell` is a number that has a fraction.
    pub fn of(cell: &str) -> Option<Self> {
        let mark = match cell.bytes().rfind(|byte| matches!(byte, b'.' | b','))? {
            b'.' => Self::Point,
            _ => Self::Comma,
        };
        mark.parse(cell).map(|_| mark)
    }

    /// The finite number in `cell`. Groups of thousands are read only before a decimal mark, where
    /// they cannot be mistaken for one.
    pub fn parse(self, cell: &str) -> Option<f64> {
        let (mark, other) = self.marks();
        let number = match cell.parse() {
            Ok(number) if self == Self::Point || !cell.contains(other) => number,
            _ => {
                // Some spreadsheets write a true minus sign.
                let cell = cell.replace('\u{2212}', "-");
                let Some((whole, fraction)) = cell.split_once(mark) else {
                    let finite = |number: &f64| number.is_finite() && !cell.contains(other);
                    return cell.parse().ok().filter(finite);
                };
                format!("{}.{fraction}", ungroup(whole, other)?)
                    .parse()
                    .ok()?
            }
        };
        f64::is_finite(number).then_some(number)
    }

    /// The value of the last digit of `cell`: 0.01 for `1.25`.
    pub fn resolution(self, cell: &str) -> f64 {
        let (digits, exponent) = cell.split_once(['e', 'E']).unwrap_or((cell, "0"));
        let places = digits
            .split_once(self.marks().0)
            .map_or(0, |(_, fraction)| fraction.len());
        10f64.powf(exponent.parse().unwrap_or(0.0) - places as f64)
    }
}

/// Whether the one mark in `cell` could as well group thousands, as in `1,234`.
pub fn may_be_grouped(cell: &str) -> bool {
    let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = cell.trim_start_matches(['-', '+', '\u{2212}']);
    unsigned.split_once(['.', ',']).is_some_and(|(head, tail)| {
        (1..=3).contains(&head.len())
            && !head.starts_with('0')
            && tail.len() == 3
            && digits(head)
            && digits(tail)
    })
}

/// The whole part of a number without the marks between its thousands. `None` unless they are in
/// threes.
fn ungroup(whole: &str, separator: char) -> Option<String> {
    let mut groups = whole.split([separator, ' ', '\u{a0}', '\u{202f}', '\'', '’']);
    let mut digits = groups.next()?.to_owned();
    let head = digits.trim_start_matches(['-', '+']).len();
    for group in groups {
        if group.len() != 3 || !(1..=3).contains(&head) {
            return None;
        }
        digits.push_str(group);
    }
    Some(digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_mark_with_its_own_groups() {
        for (mark, cell, expected) in [
            (DecimalMark::Point, "1,234.5", Some(1234.5)),
            (DecimalMark::Point, "−2.5e1", Some(-25.0)),
            (DecimalMark::Point, "1,234", None),
            (DecimalMark::Point, "12,34.5", None),
            (DecimalMark::Point, "NaN", None),
            (DecimalMark::Point, "1e999", None),
            (DecimalMark::Comma, "-1.234,5", Some(-1234.5)),
            (DecimalMark::Comma, "1\u{a0}234,5", Some(1234.5)),
            (DecimalMark::Comma, "1,5E-01", Some(0.15)),
            (DecimalMark::Comma, "1.5", None),
            (DecimalMark::Comma, "1,2,3", None),
        ] {
            assert_eq!(mark.parse(cell), expected, "{cell}");
        }
    }
}
