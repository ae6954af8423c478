//! Turning a script's calls of `randomize()` into calls of `SReplayNode._randomize()`.
//!
//! The engine lets a method be stood in for, but not a global function, and that one takes its seed
//! from the wall clock. So it is the one thing that is changed in a script. Lines keep their numbers.

const CALLED: &str = "randomize";
const CLASS: &str = "SReplayNode";
const METHOD: &str = "_randomize";

/// A script's text with the calls replaced, or `None` if it has none.
pub fn patch_source(source: &str) -> Option<String> {
    if !source.contains(CALLED) {
        return None;
    }
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
    let (mut patched, mut rest, mut last_token) = (String::new(), source, "");
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '"' | '\'' => quoted_length(rest),
            _ if is_in_word(first) => rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        let is_call = token == CALLED
            && !matches!(last_token, "." | "func" | "signal")
            && rest.trim_start_matches([' ', '\t']).starts_with('(');
        if is_call {
            patched.extend([CLASS, ".", METHOD]);
        } else {
            patched += token;
        }
        if !first.is_whitespace() && !matches!(first, '#' | '\\') {
            last_token = token;
        }
    }
    (patched.len() != source.len()).then_some(patched)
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

/// The layout of an exported script's tokens, by the version in its header.
struct TokenFormat {
    /// Where the count of tokens is. The names follow it.
    count_at: usize,
    func: u32,
    signal: u32,
    open: u32,
    period: u32,
}

impl TokenFormat {
    const IDENTIFIER: u32 = 2;
    /// Set in every token that takes eight bytes, as all do.
    const LONG: u32 = 0x80;
    /// What each byte of a name is combined with.
    const NAME_MASK: u8 = 0xb6;

    fn of(version: u32) -> Option<Self> {
        match version {
            // Godot 4.3 and 4.4.
            100 => Some(Self {
                count_at: 16,
                func: 60,
                signal: 66,
                open: 77,
                period: 81,
            }),
            // From Godot 4.5 on.
            101 => Some(Self {
                count_at: 12,
                func: 60,
                signal: 66,
                open: 77,
                period: 81,
            }),
            _ => None,
        }
    }

    fn name(text: &str) -> Vec<u8> {
        let letters = text.chars().flat_map(|it| u32::from(it).to_le_bytes());
        let length = (text.len() as u32).to_le_bytes();
        length
            .into_iter()
            .chain(letters.map(|byte| byte ^ Self::NAME_MASK))
            .collect()
    }
}

/// The same for the unpacked `body` of an exported script: counts, names, constants, the token that
/// starts each line with its line and then with its column, and the tokens.
pub fn patch_tokens(version: u32, body: &[u8]) -> Option<Vec<u8>> {
    let format = TokenFormat::of(version)?;
    let word = |at: usize| {
        Some(u32::from_le_bytes(
            body.get(at..at.checked_add(4)?)?.try_into().ok()?,
        ))
    };
    let (names, lines, count) = (word(0)?, word(8)?, word(format.count_at)?);

    let (mut names_end, mut called, called_name) =
        (format.count_at + 4, None, TokenFormat::name(CALLED));
    for index in 0..names {
        let end = names_end.checked_add((word(names_end)? as usize).checked_mul(4)? + 4)?;
        if body.get(names_end..end)? == called_name {
            called = Some(index);
        }
        names_end = end;
    }
    let identifier = |index: u32| index << 8 | TokenFormat::LONG | TokenFormat::IDENTIFIER;
    let called = identifier(called?);
    let tokens_at = body.len().checked_sub((count as usize).checked_mul(8)?)?;
    let lines_at = tokens_at.checked_sub((lines as usize).checked_mul(16)?)?;
    let token = |index: u32| word(tokens_at + 8 * index as usize);
    let kind = |index: u32| token(index).map(|it| it & !TokenFormat::LONG & 0xff);
    let is_call = |&index: &u32| {
        let before = index.checked_sub(1).and_then(kind);
        token(index) == Some(called)
            && kind(index + 1) == Some(format.open)
            && ![format.period, format.func, format.signal]
                .map(Some)
                .contains(&before)
    };
    let calls = Vec::from_iter((0..count).filter(is_call));
    if calls.is_empty() {
        return None;
    }

    let mut patched = body[..names_end].to_vec();
    patched[..4].copy_from_slice(&(names + 2).to_le_bytes());
    patched[format.count_at..][..4]
        .copy_from_slice(&(count + 2 * calls.len() as u32).to_le_bytes());
    patched.extend([CLASS, METHOD].into_iter().flat_map(TokenFormat::name));
    patched.extend(body.get(names_end..lines_at)?);
    let mut put = |words: [u32; 2]| patched.extend(words.into_iter().flat_map(u32::to_le_bytes));
    for at in (lines_at..tokens_at).step_by(8) {
        let first_token = word(at)?;
        let added = 2 * calls.partition_point(|&call| call < first_token) as u32;
        put([first_token + added, word(at + 4)?]);
    }
    for index in 0..count {
        let line = word(tokens_at + 8 * index as usize + 4)?;
        if calls.binary_search(&index).is_ok() {
            put([identifier(names), line]);
            put([format.period | TokenFormat::LONG, line]);
            put([identifier(names + 1), line]);
        } else {
            put([token(index)?, line]);
        }
    }
    Some(patched)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_of_the_global_function_are_replaced() {
        let source = "func _ready():\n\trandomize() # randomize()\n\tif a: randomize ()\n";
        let expected = "func _ready():\n\tSReplayNode._randomize() # randomize()\n\tif a: SReplayNode._randomize ()\n";
        assert_eq!(patch_source(source).as_deref(), Some(expected));
        for source in [
            "rng.randomize()",
            "func randomize():",
            "my_randomize()",
            "var randomize := true",
            r#"print("é \" randomize()")"#,
            "\"\"\" a \" randomize() \"\"\"",
        ] {
            assert_eq!(patch_source(source), None, "{source}");
        }
    }

    #[test]
    fn tokens_that_are_cut_short_or_of_another_version_are_left_alone() {
        let mut body = Vec::from_iter([1_u32, 0, 0, 2].into_iter().flat_map(u32::to_le_bytes));
        body.extend(TokenFormat::name(CALLED));
        body.extend(
            [0x82_u32, 1, 0x80 | 77, 1]
                .into_iter()
                .flat_map(u32::to_le_bytes),
        );
        assert!(patch_tokens(101, &body).is_some_and(|patched| patched[12] == 4));
        assert_eq!(patch_tokens(102, &body), None);
        assert!((0..body.len()).all(|cut| patch_tokens(101, &body[..cut]).is_none()));
    }
}
