//! How Godot's C# library spells the names that GDScript has.

use serde_json::Value;

use crate::godot::api_file::{list, name};

/// `sample_transform_2d` as `SampleTransform2D`, and `END_HOLD` as `EndHold`.
pub fn pascal_case(snake_case: &str) -> String {
    let mut pascal = String::new();
    let mut starts_word = true;
    for letter in snake_case.chars() {
        match letter {
            '_' => {}
            _ if starts_word => pascal.push(letter.to_ascii_uppercase()),
            _ => pascal.push(letter.to_ascii_lowercase()),
        }
        starts_word = !letter.is_alphabetic();
    }
    pascal
}

/// `is_best` as `isBest`, and `new` as `@new`.
pub fn parameter(snake_case: &str) -> String {
    let mut camel = pascal_case(snake_case);
    camel[..1].make_ascii_lowercase();
    match KEYWORDS.split_whitespace().any(|keyword| keyword == camel) {
        true => format!("@{camel}"),
        false => camel,
    }
}

const KEYWORDS: &str = "abstract as base bool break byte case catch char checked class const continue \
    decimal default delegate do double else enum event explicit extern false finally fixed float for \
    foreach goto if implicit in int interface internal is lock long namespace new null object operator \
    out override params private protected public readonly ref return sbyte sealed short sizeof \
    stackalloc static string struct switch this throw true try typeof uint ulong unchecked unsafe \
    ushort using virtual void volatile while";

/// `MultiplayerAPI` as `MultiplayerApi`.
pub fn engine_type(gdscript_name: &str) -> String {
    match gdscript_name {
        "Object" => return "GodotObject".into(),
        "GDScript" => return gdscript_name.into(),
        _ => {}
    }
    // Abbreviations of two letters keep their capitals, as in `ClassDB`.
    let letters: Vec<char> = gdscript_name.chars().collect();
    let in_abbreviation = |at: usize| {
        let starts_word = letters.get(at + 1).is_some_and(char::is_ascii_lowercase);
        letters.get(at).is_some_and(char::is_ascii_uppercase) && !starts_word
    };
    let mut spelled = String::new();
    let mut at = 0;
    while at < letters.len() {
        let length = (at..).take_while(|&at| in_abbreviation(at)).count().max(1);
        let part: String = letters[at..at + length].iter().collect();
        spelled += &if length > 2 { pascal_case(&part) } else { part };
        at += length;
    }
    // The integer vectors and rectangles.
    spelled
        .replace("2i", "2I")
        .replace("3i", "3I")
        .replace("4i", "4I")
}

/// The name of an enum inside a class of the API file. It gives way to a member of the same name.
pub fn engine_enum(class: &Value, enum_name: &str) -> String {
    let enum_name = engine_type(enum_name);
    let mut members = ["properties", "methods", "signals"]
        .into_iter()
        .flat_map(|key| list(class, key));
    match members.any(|member| pascal_case(name(member)) == enum_name) {
        true => format!("{enum_name}Enum"),
        false => enum_name,
    }
}

/// The names of an enum's values, without the words that they all start with.
pub fn enum_values(constants: &[&str]) -> Vec<String> {
    let words: Vec<Vec<&str>> = constants.iter().map(|it| it.split('_').collect()).collect();
    let is_shared = |at: usize| {
        let has_more = |it: &Vec<&str>| it.len() > at + 1 && it[at] == words[0][at];
        !words.is_empty() && words.iter().all(has_more)
    };
    let shared = (0..).take_while(|&at| is_shared(at)).count();
    let spell = |words: &Vec<&str>| {
        // A name cannot start with a digit, so `KEY_0` is `Key0`.
        let is_start = |at: &usize| !words[*at].starts_with(|it: char| it.is_ascii_digit());
        let start = (0..=shared).rev().find(is_start).unwrap_or_default();
        pascal_case(&words[start..].join("_"))
    };
    words.iter().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_spelled_as_in_godots_library() {
        assert_eq!(pascal_case("sample_transform_2d"), "SampleTransform2D");
        assert_eq!(["is_best", "new"].map(parameter), ["isBest", "@new"]);
        assert_eq!(
            ["GPUParticles2D", "ClassDB", "AABB", "AStar3D", "Vector2i"].map(engine_type),
            ["GpuParticles2D", "ClassDB", "Aabb", "AStar3D", "Vector2I"]
        );
        assert_eq!(enum_values(&["KEY_PAGE_UP", "KEY_0"]), ["PageUp", "Key0"]);
        assert_eq!(enum_values(&["OFF", "TIMES_4"]), ["Off", "Times4"]);
    }
}
