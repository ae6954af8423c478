//! Text in a cell. A spreadsheet must not run it and a terminal must not obey it, yet import gives
//! it back exactly.
//!
//! A leading apostrophe, the spreadsheets' own sign for text, guards whatever would be taken for
//! something else. Text with control characters follows the apostrophe as a JSON string.

use std::borrow::Cow;

use super::kind::ColumnKind;
use super::number::DecimalMark;
use crate::terminal::{is_command, safe_json};

/// The cell that holds `text`, from which [`unguard`] gives it back.
pub fn guard(text: &str) -> Cow<'_, str> {
    if has_commands(text) {
        format!("'{}", safe_json(&serde_json::json!(text).to_string())).into()
    } else if is_formula(text) || unguard(text) != text {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// The text that `cell` holds. An apostrophe that guards nothing, as in `'twas`, is part of it.
pub fn unguard(cell: &str) -> Cow<'_, str> {
    let Some(rest) = cell.strip_prefix('\'') else {
        return cell.into();
    };
    let bare = rest.trim_start_matches('\'');
    match serde_json::from_str::<String>(bare) {
        Ok(text) if has_commands(&text) && bare.len() == rest.len() => text.into(),
        Ok(text) if has_commands(&text) => rest.into(),
        _ if is_formula(bare) || is_literal(bare) => rest.into(),
        _ => cell.into(),
    }
}

/// Whether a column that held only the likes of `text` might be read as numbers or booleans.
pub fn is_literal(text: &str) -> bool {
    !matches!(
        ColumnKind::of(text, DecimalMark::Point),
        ColumnKind::Empty | ColumnKind::Text
    )
}

/// Whether a spreadsheet might run it. Some take the full-width signs too. A number may have a
/// sign.
fn is_formula(text: &str) -> bool {
    let starts = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let is_number = || DecimalMark::Point.parse(text).is_some();
    text.starts_with(['\t', '\n']) || (text.trim_start().starts_with(starts) && !is_number())
}

/// Whether it has a character that a terminal acts on, other than those that CSV can quote.
fn has_commands(text: &str) -> bool {
    text.contains(|character| is_command(character) && !matches!(character, '\n' | '\t'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_from_its_cell() {
        let parts = ["", "'", "=", "-", "5", "\"", "\\u001b", "\x1b", " ", "a"];
        for index in 0..100_000 {
            let text: String = (0..5)
                .map(|place| parts[index / 10usize.pow(place) % 10])
                .collect();
            let cell = guard(&text);
            assert!(!is_formula(&cell) && !has_commands(&cell), "{cell:?}");
            assert_eq!(unguard(&cell), text);
        }
    }
}
