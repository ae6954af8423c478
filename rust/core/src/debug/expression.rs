//! Making GDScript's `$Path` and `%Name` fit for Godot's `Expression`, which has neither.

/// An expression in which each node has become an input.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Prepared {
    /// The text to parse. Its inputs for the nodes are named by [`input_name`].
    pub code: String,
    /// The path of each node, from the current scene.
    pub paths: Vec<String>,
    /// The words that stand by themselves, and so may name an autoload or a singleton.
    pub names: Vec<String>,
}

/// The name of the input for the node with this index.
pub fn input_name(index: usize) -> String {
    format!("__node_{index}")
}

/// Finds the nodes in an expression. What is in quotes stays as it is. It never fails: what is no
/// expression is left for Godot's parser to refuse.
pub fn prepare(mut text: &str) -> Prepared {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let mut prepared = Prepared::default();
    while let Some(first) = text.chars().next() {
        let before = prepared.code.trim_end();
        let last_word = before.rsplit(|it| !is_word(it)).next().unwrap_or_default();
        // After a value, `%` is the remainder.
        let follows_value = before.ends_with(|it| is_word(it) || ")]}\"'".contains(it))
            && !["and", "or", "not", "in"].contains(&last_word);
        let is_member = before.ends_with('.');
        if first == '$' || first == '%' && !follows_value {
            let (path, length) = node_path(text);
            let known = prepared.paths.iter().position(|it| *it == path);
            prepared.code += &input_name(known.unwrap_or(prepared.paths.len()));
            if known.is_none() {
                prepared.paths.push(path);
            }
            text = &text[length..];
            continue;
        }
        let length = match first {
            '"' | '\'' => quoted_length(text),
            _ if is_word(first) => text.find(|it| !is_word(it)).unwrap_or(text.len()),
            _ => first.len_utf8(),
        };
        let (part, rest) = text.split_at(length);
        if first.is_alphabetic() && !is_member && !prepared.names.iter().any(|it| it == part) {
            prepared.names.push(part.to_owned());
        }
        prepared.code += part;
        text = rest;
    }
    prepared
}

/// The path that `text` starts with, and the length of that part.
fn node_path(text: &str) -> (String, usize) {
    let (unique, rest) = (if text.starts_with('%') { "%" } else { "" }, &text[1..]);
    if rest.starts_with(['"', '\'']) {
        let length = quoted_length(rest);
        let path = rest[..length].trim_matches(['"', '\'']);
        return (format!("{unique}{path}"), 1 + length);
    }
    let is_path = |it: char| it.is_alphanumeric() || "_/%".contains(it);
    let length = rest.find(|it| !is_path(it)).unwrap_or(rest.len());
    (format!("{unique}{}", &rest[..length]), 1 + length)
}

/// The length of the string that `text` starts with, quotes included.
fn quoted_length(text: &str) -> usize {
    let mut characters = text.char_indices();
    let quote = characters.next().map(|it| it.1);
    while let Some((index, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if Some(character) == quote {
            return index + 1;
        }
    }
    text.len()
}
