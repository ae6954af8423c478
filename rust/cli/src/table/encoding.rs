//! From a file's bytes to its text.

use std::borrow::Cow;

use anyhow::{Context, Result, bail};

/// Decodes UTF-8, or UTF-16 with a byte-order mark. Older encodings cannot be told apart, so they
/// are refused.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            bail!("this is a workbook or an archive; save the sheet as \"CSV UTF-8\"")
        }
        [0x1f, 0x8b, ..] => bail!("the file is compressed with gzip; unpack it first"),
        [0, _, 0, ..] | [_, 0, _, 0, ..] => {
            bail!("the text looks like UTF-16 with no byte-order mark; save it as \"CSV UTF-8\"")
        }
        _ => match std::str::from_utf8(bytes) {
            Ok(text) => Ok(text.trim_start_matches('\u{feff}').into()),
            Err(error) => bail!(
                "row {}: the text is not UTF-8; save the file as \"CSV UTF-8\"",
                1 + line_breaks(&bytes[..error.valid_up_to()])
            ),
        },
    }
}

/// Counts line ends of all three kinds.
pub fn line_breaks(bytes: &[u8]) -> usize {
    let ends_line = |&(at, &byte): &(usize, &u8)| {
        byte == b'\n' || (byte == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
    };
    bytes.iter().enumerate().filter(ends_line).count()
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>> {
    let (pairs, rest) = bytes.as_chunks();
    let text: Option<String> = char::decode_utf16(pairs.iter().copied().map(unit))
        .map(Result::ok)
        .collect();
    text.filter(|_| rest.is_empty())
        .map(Cow::Owned)
        .context("the UTF-16 text is damaged; save the file again as \"CSV UTF-8\"")
}
