//! File names for level ids, which may hold any text.

use std::fmt::Write;

use super::RunKind;

/// Leaves room for a folder within Windows' 260 characters.
const MAX_STEM_LENGTH: usize = 80;
const EXTENSION: &str = ".ghost";

/// The names of one level's files: `STEM.ghost`, then `STEM.2.ghost` and so on.
///
/// A stem has only lower-case letters, digits, `_` and `-`, with every other byte written as `%xx`.
/// Ids that differ only in case or in Unicode form therefore keep different files on every disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileNames {
    stem: String,
}

impl FileNames {
    /// The names for `level_id`.
    pub fn new(level_id: &str) -> Self {
        let mut stem = String::new();
        for (index, byte) in level_id.bytes().enumerate() {
            let plain = matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-');
            if plain && !(index == 0 && is_windows_device(level_id)) {
                stem.push(char::from(byte));
            } else {
                let _ = write!(stem, "%{byte:02x}");
            }
        }
        if stem.is_empty() {
            stem.push('%');
        }
        if stem.len() > MAX_STEM_LENGTH {
            stem.truncate(MAX_STEM_LENGTH - 17);
            let _ = write!(stem, "+{:016x}", fnv1a(level_id.as_bytes()));
        }
        Self { stem }
    }

    /// The names for one kind of run. Standing laps keep the plain ones.
    pub fn of_kind(mut self, kind: RunKind) -> Self {
        let _ = match kind {
            RunKind::StandingLap => Ok(()),
            RunKind::FlyingLap => write!(self.stem, ".flying"),
            RunKind::Race(count) => write!(self.stem, ".{count}laps"),
        };
        self
    }

    /// The name of the level's file `number`, counted from 1.
    pub fn name(&self, number: u32) -> String {
        match number {
            1 => format!("{}{EXTENSION}", self.stem),
            _ => format!("{}.{number}{EXTENSION}", self.stem),
        }
    }

    /// Which of the level's files `name` is, if it is one.
    pub fn number(&self, name: &str) -> Option<u32> {
        let middle = name.strip_prefix(&self.stem)?.strip_suffix(EXTENSION)?;
        let number = match middle {
            "" => 1,
            _ => middle.strip_prefix('.')?.parse().ok()?,
        };
        (number > 0 && self.name(number) == name).then_some(number)
    }
}

/// Windows opens a device for these names, whatever extension follows.
fn is_windows_device(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}

/// Names must never change, which the standard library's hashers do not promise.
fn fnv1a(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn first(level_id: &str) -> String {
        FileNames::new(level_id).name(1)
    }

    #[test]
    fn names_stay_as_released() {
        assert_eq!(first("forest_1-b"), "forest_1-b.ghost");
        assert_eq!(first("Forest"), "%46orest.ghost");
        assert_eq!(first("../a:b"), "%2e%2e%2fa%3ab.ghost");
        assert_eq!(first("é"), "%c3%a9.ghost");
        assert_eq!(first(""), "%.ghost");
        assert_eq!(first("nul"), "%6eul.ghost");
        assert_eq!(first("com1"), "%63om1.ghost");
        assert_eq!(first("console"), "console.ghost");
        assert_eq!(fnv1a(b"a"), 0xaf63_dc4c_8601_ec8c);
    }

    #[test]
    fn a_level_owns_only_its_own_files() {
        let names = FileNames::new("a");
        assert_eq!(names.number("a.ghost"), Some(1));
        assert_eq!(names.number("a.12.ghost"), Some(12));
        for other in [
            "a.1.ghost",
            "a.0.ghost",
            "a.02.ghost",
            "ab.ghost",
            "a.flying.ghost",
            "a.3laps.2.ghost",
            "a.ghost.tmp",
            &first("a.2"),
        ] {
            assert_eq!(names.number(other), None, "{other}");
        }
    }

    proptest! {
        #![proptest_config(crate::race::tests::seeded(256))]

        #[test]
        fn ids_get_distinct_portable_names(shared in ".{0,90}", a in "[aA.%/ é]{0,3}", b in "[aA.%/ é]{0,3}") {
            let names = [&a, &b].map(|tail| first(&format!("{shared}{tail}")));
            prop_assert_eq!(a == b, names[0].eq_ignore_ascii_case(&names[1]));
            let stem = names[0].strip_suffix(EXTENSION).unwrap();
            prop_assert!((1..=MAX_STEM_LENGTH).contains(&stem.len()));
            prop_assert!(stem.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-%+".contains(&byte)));
        }
    }
}
