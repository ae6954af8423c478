//! Telling what is the game's in a text or a number from what differs between any two runs.

use std::borrow::Cow;
use std::collections::VecDeque;

/// Whether a number has the form of an instance id or a RID: a running number above a small index.
/// Fewer than one in a hundred other numbers past 32 bits do.
pub fn is_instance_id(number: i64) -> bool {
    const INDEX_BITS: u32 = 24;
    const MOST_OBJECTS: u64 = 1 << 17;
    let index = number as u64 & ((1 << INDEX_BITS) - 1);
    number.unsigned_abs() > u32::MAX.into() && (1..MOST_OBJECTS).contains(&index)
}

/// A text without instance ids, and without the running numbers in names like `@Area2D@12`.
pub fn repeatable_text(text: &str) -> Cow<'_, str> {
    let mut kept = String::new();
    let (mut copied, mut searched) = (0, 0);
    while let Some(found) = text[searched..].find(|it: char| it.is_ascii_digit()) {
        let start = searched + found;
        let length = text[start..].find(|it: char| !it.is_ascii_digit());
        searched = length.map_or(text.len(), |length| start + length);
        let before = &text[..start];
        let is_in_name = (before.strip_suffix('@'))
            .is_some_and(|it| it.trim_end_matches(char::is_alphanumeric).ends_with('@'));
        // The id of a `RefCounted` is negative.
        let is_id = (text[start..searched].parse::<i64>())
            .is_ok_and(|it| is_instance_id(if before.ends_with('-') { -it } else { it }));
        if is_in_name || is_id {
            kept += &text[copied..start];
            copied = searched;
        }
    }
    if copied == 0 {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(kept + &text[copied..])
    }
}

/// What the player has typed lately, for finding it again in the game's values. It stays in memory.
#[derive(Debug, Clone, Default)]
pub struct TypedTexts(VecDeque<String>);

impl TypedTexts {
    const MOST: usize = 64;
    /// A shorter text turns up by chance.
    const TELLING_LENGTH: usize = 4;

    /// Notes what a field holds after some typing.
    pub fn note(&mut self, text: &str) {
        let text = text.trim().to_lowercase();
        if text.is_empty() || self.0.back() == Some(&text) {
            return;
        }
        self.0.pop_back_if(|shorter| text.starts_with(&*shorter));
        if self.0.len() == Self::MOST {
            self.0.pop_front();
        }
        self.0.push_back(text);
    }

    /// Whether one that is too long for chance is the name of a node in `path`.
    pub fn names_node_in(&self, path: &str) -> bool {
        let mut telling = self.0.iter().filter(|it| it.len() >= Self::TELLING_LENGTH);
        telling.any(|typed| path.to_lowercase().split('/').any(|name| name == typed))
    }

    /// Whether `text` has one of them in it. A short one must stand as a word, or it would be found
    /// everywhere.
    pub fn are_in(&self, text: &str) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let text = text.to_lowercase();
        self.0.iter().any(|typed| {
            text.match_indices(typed).any(|(start, _)| {
                typed.len() >= Self::TELLING_LENGTH
                    || !(text[..start].ends_with(char::is_alphanumeric)
                        || text[start + typed.len()..].starts_with(char::is_alphanumeric))
            })
        })
    }
}
