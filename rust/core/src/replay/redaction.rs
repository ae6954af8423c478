//! Taking a game's values out of a message of the engine's, before that travels in a recording.
//!
//! The engine quotes what it was given, such as an address or a dictionary's key, and that may be a
//! login token. So a word stays only if it has the form of prose, of a name in code, or of a small
//! number. A playback raises the error again, with all its words.

/// What stands for a word that is left out.
const GAP: &str = "…";

/// `message` without the words that may be a value. `is_class` knows the engine's classes.
pub fn redacted(message: &str, is_class: impl Fn(&str) -> bool) -> String {
    // The rest of this message is the game's own text.
    const ASSERTION: &str = "Assertion failed";
    if message.starts_with(ASSERTION) {
        return format!("{ASSERTION}.");
    }
    let redact = |spaced: &str| {
        let word = spaced.trim_matches(|it: char| it.is_whitespace() || "'\"().,:;".contains(it));
        let is_quoted = spaced.contains(['\'', '"']);
        // Prose has words such as "read-only".
        let is_prose = !is_quoted && word.chars().all(|it| it.is_ascii_lowercase() || it == '-');
        if is_prose || is_plain_word(word, &is_class) {
            spaced.to_owned()
        } else {
            spaced.replacen(word, GAP, 1)
        }
    };
    message
        .split_inclusive(char::is_whitespace)
        .map(redact)
        .collect()
}

/// Whether it is one of the game's own files, or is made of plain names and small numbers.
fn is_plain_word(word: &str, is_class: &impl Fn(&str) -> bool) -> bool {
    if word.starts_with("res://") {
        return true;
    }
    let word = word.strip_prefix("user://").unwrap_or(word);
    let is_address = word.contains("://") || word.matches('.').count() > 2;
    let is_in_name = |it: char| it.is_alphanumeric() || "_-@".contains(it);
    let mut names = word
        .split(|it| !is_in_name(it))
        .map(|it| it.trim_matches('-'));
    !is_address && names.all(|name| is_plain_name(name) || is_class(name))
}

fn is_plain_name(name: &str) -> bool {
    const LONGEST_NAME: usize = 40;
    /// More are rare in a name, and common in random letters.
    const MOST_CAPITALS: usize = 4;
    /// One more could be a PIN.
    const MOST_DIGITS: usize = 3;
    /// The engine's types and the names made after them, such as `Vector3i` and `hit_box_2d`.
    const DIMENSIONS: [&str; 10] = [
        "Vector2", "Vector3", "Vector4", "Rect2", "2D", "3D", "_2d", "_3d", "32Array", "64Array",
    ];
    if name.chars().all(|it| it.is_ascii_digit()) {
        return name.len() <= MOST_DIGITS;
    }
    let letters = (DIMENSIONS.iter()).fold(name.to_owned(), |rest, part| rest.replace(part, ""));
    letters.len() <= LONGEST_NAME
        && letters
            .chars()
            .all(|it| it.is_ascii_alphabetic() || it == '_')
        && letters.matches(char::is_uppercase).count() <= MOST_CAPITALS
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(message: &str) -> String {
        redacted(message, |name| name == "HTTPRequest")
    }

    #[test]
    fn a_value_that_the_engine_quotes_is_left_out() {
        for (message, rest) in [
            (
                "Invalid key 'hunter2' of a Dictionary.",
                "Invalid key '…' of a Dictionary.",
            ),
            (
                "Error parsing URL: 'https://example.com/?key=abc'.",
                "Error parsing URL: '…'.",
            ),
            (
                "Node not found: \"my-secret-token\"",
                "Node not found: \"…\"",
            ),
            ("Cannot open user://76561198000/save", "Cannot open …"),
            (
                "No reply from zoe@example.com at 10.0.0.7",
                "No reply from … at …",
            ),
            ("Bad index SECRETTOKEN, or 4711", "Bad index …, or …"),
            (
                "Assertion failed: the password is swordfish",
                "Assertion failed.",
            ),
        ] {
            assert_eq!(shown(message), rest);
        }
    }

    #[test]
    fn prose_and_the_names_of_code_stay() {
        for message in [
            "Invalid access to property or key 'hit_points' on a base object of type 'HTTPRequest'.",
            "Condition \"!is_inside_tree()\" is true. Returning: Transform2D()",
            "Couldn't open the read-only \"user://slots/1.cfg\" for res://levels/level_12.tscn",
            "Node not found: \"Player/Sprite2D\".\nIndex -1 of a PackedInt32Array or Vector3i",
        ] {
            assert_eq!(shown(message), message);
        }
    }
}
