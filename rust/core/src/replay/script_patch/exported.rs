//! Patching an exported script, which is stored as tokens.
//!
//! Its body is made of 32-bit words: some counts, the names, the constants, for each line its first
//! token with its number and then the same with its column, and the tokens. A token is its kind, with
//! the index of its name above that, and then its line.

use super::{ScriptPatch, Token};

/// The kind of a name.
const NAME: u32 = 2;
/// Set in every token that takes two words, as all do.
const LONG: u32 = 0x80;
/// What each letter of a name is combined with.
const NAME_MASK: u32 = 0xb6b6_b6b6;

/// What differs between the versions of the format.
struct Format {
    /// Where the count of tokens is. The names follow it.
    count_at: usize,
    kinds: [(Token<'static>, u32); 8],
}

impl Format {
    fn of(version: u32) -> Option<Self> {
        let (count_at, colon) = match version {
            // Godot 4.3 and 4.4.
            100 => (16, 83),
            // From Godot 4.5 on, which has `...` before the colon.
            101 => (12, 84),
            _ => return None,
        };
        let kinds = [
            (Token::Assign, 28),
            (Token::Func, 60),
            (Token::Signal, 66),
            (Token::Open, 77),
            (Token::Close, 78),
            (Token::Semicolon, 80),
            (Token::Period, 81),
            (Token::Colon, colon),
        ];
        Some(Self { count_at, kinds })
    }

    fn token_of<'a>(&self, word: u32, names: &'a [String]) -> Token<'a> {
        let known = match word & 0xff & !LONG {
            NAME => names.get(word as usize >> 8).map(|name| Token::Name(name)),
            kind => self.kinds.iter().find(|it| it.1 == kind).map(|it| it.0),
        };
        known.unwrap_or(Token::Other)
    }

    /// A name that is not among `names` is added to them.
    fn word_of(&self, token: Token<'_>, names: &mut Vec<String>) -> Option<u32> {
        let Token::Name(name) = token else {
            return Some(self.kinds.iter().find(|it| it.0 == token)?.1 | LONG);
        };
        let index = names.iter().position(|it| it == name).unwrap_or_else(|| {
            names.push(name.into());
            names.len() - 1
        });
        Some((index as u32) << 8 | LONG | NAME)
    }
}

/// The changed `body` of a script of this `version`, both unpacked. `None` if `patch` has nothing to
/// change in it, or it cannot be read.
pub fn patch_exported(version: u32, body: &[u8], patch: ScriptPatch) -> Option<Vec<u8>> {
    let format = Format::of(version)?;
    let (counts, mut rest) = body.split_at_checked(format.count_at + 4)?;
    let counts = Vec::from_iter(words(counts).map(|count| count as usize));
    let (lines, count) = (counts[2], counts[format.count_at / 4]);
    let names: Vec<String> = (0..counts[0])
        .map(|_| take_name(&mut rest))
        .collect::<Option<_>>()?;
    if !names.iter().any(|name| name == patch.needed_name()) {
        return None;
    }
    // The constants have lengths of their own, so what follows them is found from the end.
    let (rest, stored) = rest.split_at(rest.len().checked_sub(count.checked_mul(8)?)?);
    let (constants, line_starts) = rest.split_at(rest.len().checked_sub(lines.checked_mul(16)?)?);
    let tokens = Vec::from_iter(pairs(stored).map(|[word, _]| format.token_of(word, &names)));
    let edits = patch.edits(&tokens);
    if edits.is_empty() {
        return None;
    }

    let (mut new_names, mut new_tokens) = (names.clone(), Vec::new());
    // Where each token's place is afterwards. What is added before a token takes over its line's start.
    let mut places = Vec::new();
    let mut edits = edits.iter().peekable();
    for (index, [word, line]) in pairs(stored).enumerate() {
        places.push(new_tokens.len() as u32);
        let edit = edits.next_if(|edit| edit.at == index);
        for &token in edit.iter().flat_map(|edit| &edit.added) {
            new_tokens.push([format.word_of(token, &mut new_names)?, line]);
        }
        if edit.is_none_or(|edit| !edit.is_replacing) {
            new_tokens.push([word, line]);
        }
    }

    let mut head = Vec::from_iter(counts.iter().map(|&count| count as u32));
    (head[0], head[format.count_at / 4]) = (new_names.len() as u32, new_tokens.len() as u32);
    for name in &new_names {
        head.push(name.chars().count() as u32);
        head.extend(name.chars().map(|letter| u32::from(letter) ^ NAME_MASK));
    }
    let end = new_tokens.len() as u32;
    let line_starts = pairs(line_starts)
        .map(|[first, number]| [places.get(first as usize).copied().unwrap_or(end), number]);
    let mut patched = Vec::from_iter(head.into_iter().flat_map(u32::to_le_bytes));
    patched.extend(constants);
    patched.extend(
        line_starts
            .chain(new_tokens)
            .flatten()
            .flat_map(u32::to_le_bytes),
    );
    Some(patched)
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|word| u32::from_le_bytes(*word))
}

fn pairs(bytes: &[u8]) -> impl Iterator<Item = [u32; 2]> {
    let (words, _) = bytes.as_chunks::<4>();
    words
        .as_chunks()
        .0
        .iter()
        .map(|pair| pair.map(u32::from_le_bytes))
}

/// Reads a count of letters, and those.
fn take_name(rest: &mut &[u8]) -> Option<String> {
    let length = words(rest.split_off(..4)?).next()? as usize;
    let letters = words(rest.split_off(..length.checked_mul(4)?)?);
    letters
        .map(|letter| char::from_u32(letter ^ NAME_MASK))
        .collect()
}
