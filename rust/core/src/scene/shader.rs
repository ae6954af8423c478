//! Finds out whether a shader moves by itself, which no clip can hold.
//!
//! The engine knows and does not tell. But `TIME` is a reserved word of its shading language, so
//! outside comments it can mean nothing else.

/// Whether `code` reads the engine's clock.
pub fn reads_time(code: &str) -> bool {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let code = without_comments(code);
    code.split(|letter| !is_in_word(letter))
        .any(|word| word == "TIME")
}

/// The paths of the files that `code` includes, as it spells them.
pub fn included_paths(code: &str) -> Vec<String> {
    let path = |line: &str| {
        let quoted = line.trim_start().strip_prefix("#include")?;
        Some(quoted.split('"').nth(1)?.to_owned())
    };
    without_comments(code).lines().filter_map(path).collect()
}

/// Each comment becomes a blank, so that the words around it stay apart.
fn without_comments(mut code: &str) -> String {
    let mut kept = String::with_capacity(code.len());
    while let Some(start) = code.find(['/', '"']) {
        let (before, rest) = code.split_at(start);
        kept.push_str(before);
        let after = |end: &str| rest[2..].split_once(end).map_or("", |parts| parts.1);
        code = if rest.starts_with("//") {
            kept.push('\n');
            after("\n")
        } else if rest.starts_with("/*") {
            kept.push(' ');
            after("*/")
        } else {
            // A quoted path is kept whole, as it has two slashes of its own.
            let quoted = rest.strip_prefix('"').and_then(|text| text.find('"'));
            let (same, rest) = rest.split_at(quoted.map_or(1, |length| length + 2));
            kept.push_str(same);
            rest
        };
    }
    kept + code
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_word_itself_counts() {
        assert!(reads_time("/* waves */ VERTEX.y += sin(TIME/2.0);"));
        assert!(!reads_time(
            "float LIFETIME; // TIME\n/* TIME */ float a = 1.0/2.0;"
        ));
        assert!(!reads_time("/* TIME"));
    }

    #[test]
    fn includes_are_found() {
        let code = "#include \"res://wind.gdshaderinc\" // sways\n// #include \"old\"";
        assert_eq!(included_paths(code), ["res://wind.gdshaderinc"]);
    }
}
