//! Patching a script's text.

use std::ops::Range;

use super::{ScriptPatch, Token};

/// The changed text, or `None` if `patch` has nothing to change in it.
pub fn patch_source(source: &str, patch: ScriptPatch) -> Option<String> {
    if !source.contains(patch.needed_name()) {
        return None;
    }
    let (tokens, places) = cut(source);
    let (mut patched, mut copied) = (String::new(), 0);
    for edit in patch.edits(&tokens) {
        let place = &places[edit.at];
        patched += source.get(copied..place.start)?;
        patched.extend(edit.added.into_iter().map(text_of));
        copied = if edit.is_replacing {
            place.end
        } else {
            place.start
        };
    }
    (!patched.is_empty()).then(|| patched + &source[copied..])
}

/// The tokens that have one spelling.
const SPELLINGS: [(Token<'static>, &str); 8] = [
    (Token::Func, "func"),
    (Token::Signal, "signal"),
    (Token::Open, "("),
    (Token::Close, ")"),
    (Token::Period, "."),
    (Token::Colon, ":"),
    (Token::Semicolon, ";"),
    (Token::Assign, "="),
];

fn text_of(token: Token<'_>) -> &str {
    match token {
        Token::Name(name) => name,
        _ => SPELLINGS
            .iter()
            .find(|it| it.0 == token)
            .map_or("", |it| it.1),
    }
}

/// The tokens, and the bytes of each. Other keywords and numbers pass for names, which does no harm.
fn cut(source: &str) -> (Vec<Token<'_>>, Vec<Range<usize>>) {
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
    let (mut tokens, mut places, mut start) = (Vec::new(), Vec::new(), 0);
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        let length = match first {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '"' | '\'' => quoted_length(rest),
            _ if is_in_word(first) => rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        if !first.is_whitespace() && !matches!(first, '#' | '\\') {
            let text = &rest[..length];
            tokens.push(match SPELLINGS.iter().find(|it| it.1 == text) {
                Some(&(token, _)) => token,
                None if is_in_word(first) => Token::Name(text),
                None => Token::Other,
            });
            places.push(start..start + length);
        }
        start += length;
    }
    (tokens, places)
}

/// The length of the string literal that `text` starts with.
fn quoted_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let quotes = if bytes.starts_with(&[bytes[0]; 3]) {
        &bytes[..3]
    } else {
        &bytes[..1]
    };
    let mut at = quotes.len();
    while at < bytes.len() {
        if bytes[at..].starts_with(quotes) {
            return at + quotes.len();
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    bytes.len()
}
