//! A file as text, to paste into a chat, a link or a text field.
//!
//! A code is `GHST1`, the file's size in decimal, `x`, the file in base 62, and `Z`. A checksum of
//! the file stands in place of its magic bytes. There are only letters and digits, because chats
//! take Base64's `_` for markup and cut a link at its `-`.

use crate::Limits;
use crate::container::MAGIC;

const START: &str = "GHST";
const VERSION: u8 = b'1';
const AFTER_SIZE: u8 = b'x';
const END: u8 = b'Z';
const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// Each group of this many bytes is one number of [`GROUP_DIGITS`] digits.
const GROUP_BYTES: usize = 14;
/// The fewest that hold such a group, which also fits a `u128`.
const GROUP_DIGITS: usize = 19;

/// How many codes of one text are tried, so that a text full of false ones takes little time.
const MAX_CODES: usize = 8;

/// Why a text gave no file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ShareCodeError {
    /// Nothing in the text starts as a code does.
    #[error("the text holds no share code; one starts with {START}")]
    NotFound,
    /// The code does not end where it says.
    #[error("the share code is cut short, or has lost or gained characters; copy all of it again")]
    CutShort,
    /// Its length is right, and its checksum is not.
    #[error("the share code is damaged or was altered: its checksum does not match")]
    Altered,
    /// It has a version that we do not know.
    #[error("the share code is from a newer program, or its start was altered")]
    Newer,
    /// The file in it is too large.
    #[error(transparent)]
    TooLarge(crate::Error),
}

/// The code of a ghost's or a replay's file, without the saved files and the journal that a replay may carry.
pub fn encode(file: &[u8]) -> String {
    // A code is pasted in public, and the player would not know what is in it.
    let stripped = crate::replay::strip_private_parts(file);
    let file = stripped.as_deref().unwrap_or(file);
    let content = file.strip_prefix(&MAGIC).unwrap_or(file);
    let bytes = [&crc32fast::hash(content).to_le_bytes(), content].concat();
    let mut code = format!("{START}{}{}", char::from(VERSION), bytes.len());
    code.push(AFTER_SIZE.into());
    for group in bytes.chunks(GROUP_BYTES) {
        let mut number = (group.iter().rev()).fold(0, |high, &byte| high << 8 | u128::from(byte));
        for _ in 0..digit_count(group.len()) {
            code.push(DIGITS[(number % 62) as usize].into());
            number /= 62;
        }
    }
    code.push(END.into());
    code
}

/// The file of the first whole code in `text`. If there is none, the error is that of the first code.
pub fn decode(text: &str, limits: &Limits) -> Result<Vec<u8>, ShareCodeError> {
    let text: String = text.chars().filter(|&it| !is_wrapping(it)).collect();
    let codes = (text.match_indices(START))
        .map(|(at, _)| &text.as_bytes()[at + START.len()..])
        .filter(|code| code.first().is_none_or(u8::is_ascii_digit));
    let mut first_error = None;
    for code in codes.take(MAX_CODES) {
        match decode_one(code, limits) {
            Ok(file) => return Ok(file),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or(ShareCodeError::NotFound))
}

/// What mail, chats and forums put into a long word: breaks, quote marks and invisible characters.
fn is_wrapping(character: char) -> bool {
    character.is_whitespace()
        || matches!(
            character,
            '>' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}'
        )
}

/// `code` starts at its version, and may go on past its end.
fn decode_one(code: &[u8], limits: &Limits) -> Result<Vec<u8>, ShareCodeError> {
    use ShareCodeError::{Altered, CutShort, Newer, TooLarge};
    let (&version, rest) = code.split_first().ok_or(CutShort)?;
    if version != VERSION {
        return Err(Newer);
    }
    let (size, rest) = rest.split_at(rest.iter().take_while(|it| it.is_ascii_digit()).count());
    let rest = rest.strip_prefix(&[AFTER_SIZE]).ok_or(CutShort)?;
    let size: u64 = String::from_utf8_lossy(size).parse().or(Err(Altered))?;
    limits.check_file_bytes(size).map_err(TooLarge)?;
    let size = size as usize;
    let Some((digits, [END, ..])) = rest.split_at_checked(digit_count(size)) else {
        return Err(CutShort);
    };

    let mut bytes = Vec::with_capacity(size);
    for group in digits.chunks(GROUP_DIGITS) {
        let number = (group.iter().rev())
            .try_fold(0, |high: u128, &digit| {
                Some(high * 62 + digit_value(digit)?)
            })
            .ok_or(Altered)?;
        let count = GROUP_BYTES.min(size - bytes.len());
        // Digits can spell more than their bytes hold, and no two codes may give one file.
        if number >> (8 * count) != 0 {
            return Err(Altered);
        }
        bytes.extend_from_slice(&number.to_le_bytes()[..count]);
    }
    match bytes.split_first_chunk_mut() {
        Some((checksum, content)) if *checksum == crc32fast::hash(content).to_le_bytes() => {
            *checksum = MAGIC;
            Ok(bytes)
        }
        _ => Err(Altered),
    }
}

/// How many digits so many bytes take. The last group has only as many as it needs.
fn digit_count(bytes: usize) -> usize {
    (bytes * GROUP_DIGITS).div_ceil(GROUP_BYTES)
}

fn digit_value(digit: u8) -> Option<u128> {
    let value = match digit {
        b'0'..=b'9' => digit - b'0',
        b'A'..=b'Z' => digit - b'A' + 10,
        b'a'..=b'z' => digit - b'a' + 36,
        _ => return None,
    };
    Some(value.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(length: usize) -> Vec<u8> {
        let content = (0..length).map(|index| 255 - (index * index % 7 * 40) as u8);
        MAGIC.into_iter().chain(content).collect()
    }

    fn read(text: &str) -> Result<Vec<u8>, ShareCodeError> {
        decode(text, &Limits::FORMAT)
    }

    #[test]
    fn a_file_of_any_length_comes_back_from_letters_and_digits() {
        for file in
            (0..60).flat_map(|length| [file(length), [&MAGIC, &[255; 60][..length]].concat()])
        {
            let code = encode(&file);
            assert!(code.bytes().all(|byte| byte.is_ascii_alphanumeric()));
            assert_eq!(read(&code), Ok(file));
        }
    }

    #[test]
    fn a_code_is_found_in_other_text_and_across_lines() {
        let code = encode(&file(200));
        let wrapped = |width, gap| {
            let lines = code.as_bytes().chunks(width).map(String::from_utf8_lossy);
            lines.collect::<Vec<_>>().join(gap)
        };
        for text in [
            format!("Beat my GHST 雨 run:{code}and tell me"),
            format!("https://example.com/race?ghost={code}&lap=2"),
            format!("[{}…](https://example.com/#{code})", &code[..30]),
            format!("```\n{}\n```", wrapped(3, "\r\n")),
            wrapped(72, "\n> > "),
            wrapped(20, "\u{200b}"),
        ] {
            assert_eq!(read(&text), Ok(file(200)), "{text}");
        }
    }

    #[test]
    fn every_cut_and_every_changed_character_is_refused_with_its_cause() {
        let code = encode(&file(50));
        let body = code.find('x').unwrap() + 1..code.len() - 1;
        for at in START.len()..code.len() {
            assert_eq!(read(&code[..at]), Err(ShareCodeError::CutShort));
            for other in DIGITS.iter().chain(b"*").map(|&it| char::from(it)) {
                let changed = format!("{}{other}{}", &code[..at], &code[at + 1..]);
                if changed != code {
                    let error = read(&changed).unwrap_err();
                    assert!(!body.contains(&at) || error == ShareCodeError::Altered);
                }
            }
        }
        let in_a_sentence = format!("{} {}", &code[..40], "so that was my lap ".repeat(9));
        assert_eq!(read(&in_a_sentence), Err(ShareCodeError::CutShort));
        assert_eq!(read("good luck"), Err(ShareCodeError::NotFound));
        assert_eq!(read("GHST212xabcZ"), Err(ShareCodeError::Newer));
        let huge = read("GHST199999999999xZ").unwrap_err();
        assert_eq!(huge.to_string(), "past the file size limit of 64 MiB");
    }
}
