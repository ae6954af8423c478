//! The enums that a class's constants make.
//!
//! A script's enums have names. The library's constants have only a first word in common, such as
//! `SOURCE_`, and its members are plain integers. A member that has that word in its name, such as
//! `source` or `get_remembered_source`, gets the enum as its type.

use super::names;
use crate::manual::reference::class::{Class, Member, MemberKind};

/// Integers whose name ends in one of these are numbers, whatever other word it has.
const NUMBERS: [&str; 4] = ["count", "index", "id", "tick"];

pub struct Enum<'a> {
    /// Such as `Source`, for the constants `SOURCE_*`.
    pub name: String,
    /// Each constant with its value.
    pub constants: Vec<(&'a Member, i64)>,
}

impl Enum<'_> {
    /// A property often has the enum's own name, so every enum gives way as Godot's do.
    pub fn csharp_name(&self) -> String {
        format!("{}Enum", self.name)
    }

    pub fn value_names(&self) -> Vec<String> {
        let constants = self.constants.iter().map(|(it, _)| it.name.as_str());
        names::enum_values(&constants.collect::<Vec<_>>())
    }

    pub fn is_flags(&self) -> bool {
        self.constants.len() > 2 && self.constants.iter().all(|(_, it)| it.count_ones() == 1)
    }

    /// Whether an integer of this name holds its values.
    pub fn is_named_in(&self, snake_case: &str) -> bool {
        let word = self.name.to_lowercase();
        let mut words = snake_case.split('_');
        let is_number = words
            .clone()
            .next_back()
            .is_some_and(|it| NUMBERS.contains(&it));
        !is_number && words.any(|it| it == word || it.strip_suffix('s') == Some(&word))
    }
}

/// The enums of a class. A constant that is in none stays a constant.
pub fn of(class: &Class) -> Vec<Enum<'_>> {
    let mut enums: Vec<Enum> = Vec::new();
    for member in &class.members {
        let MemberKind::Constant { enum_name, value } = &member.kind else {
            continue;
        };
        let Ok(value) = value.parse() else { continue };
        let name = match (enum_name, member.name.split_once('_')) {
            (Some(name), _) => name.clone(),
            (None, Some((word, _))) => names::pascal_case(word),
            (None, None) => continue,
        };
        match enums.iter_mut().find(|it| it.name == name) {
            Some(known) => known.constants.push((member, value)),
            None => enums.push(Enum {
                name,
                constants: vec![(member, value)],
            }),
        }
    }
    enums.retain(|it| it.constants.len() > 1);
    enums
}
