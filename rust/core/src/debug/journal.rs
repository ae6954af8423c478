//! What happened in a run besides input: errors, prints, changes of scene and a tester's marks.

use serde::{Deserialize, Serialize};

use crate::bytes::{Reader, put};
use crate::{Budget, Error, Result};

/// What an [`Entry`] tells of. Its position here is its tag in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    /// An error that ended a script's function.
    ScriptError,
    /// An error of the engine's, or from `push_error()`.
    Error,
    /// A warning.
    Warning,
    /// Printed text.
    Print,
    /// The current scene has changed, to the one that the text names.
    Scene,
    /// A tester pressed the key that marks a moment.
    Mark,
}

impl EntryKind {
    /// Whether it is either kind of error.
    pub fn is_error(self) -> bool {
        matches!(self, Self::ScriptError | Self::Error)
    }

    /// Its name for people.
    pub fn label(self) -> &'static str {
        match self {
            Self::ScriptError => "script error",
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Print => "print",
            Self::Scene => "scene",
            Self::Mark => "mark",
        }
    }
}

/// One thing that happened.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The tick in which it happened, or else the last tick before it. Ticks that a recording has
    /// dropped are counted.
    pub tick: u32,
    /// What it is.
    pub kind: EntryKind,
    /// The message. It is empty if it has to stay on the machine that recorded it.
    pub text: String,
    /// The game's own script, or if none was running the engine's function.
    pub file: String,
    /// The line in that script, or 0.
    pub line: u32,
}

impl Entry {
    /// Texts are cut to this many bytes.
    pub const LONGEST_TEXT: usize = 1000;

    /// An entry with no place. The text loses its line end, and what is past the limit.
    pub fn new(tick: u32, kind: EntryKind, text: &str) -> Self {
        let text = text.trim_end();
        Self {
            tick,
            kind,
            text: text[..text.floor_char_boundary(Self::LONGEST_TEXT)].to_owned(),
            file: String::new(),
            line: 0,
        }
    }

    /// Such as `res://player.gd:12`. It tells errors apart, since their texts hold object ids.
    pub fn place(&self) -> String {
        match self.line {
            0 => self.file.clone(),
            line => format!("{}:{line}", self.file),
        }
    }

    /// The place and the text, on one line unless the text has several.
    pub fn summary(&self) -> String {
        let place = self.place();
        let parts = [place.as_str(), self.text.as_str()];
        Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join(": ")
    }
}

/// The entries that a recording carries, in order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Journal {
    /// The random number under which the recording machine keeps the entries that did not travel.
    pub private_log: Option<u64>,
    /// Whether the engine could not tell of errors and prints, as Godot 4.4 cannot.
    pub is_deaf: bool,
    entries: Vec<Entry>,
    /// How many of the entries are errors, and how many bytes the prints take.
    errors: usize,
    print_bytes: usize,
}

impl Journal {
    /// The most errors. Each place counts once.
    pub const MOST_ERRORS: usize = 256;
    /// The most entries of the other kinds together.
    pub const MOST_OTHERS: usize = 4096;
    /// The most bytes of prints.
    pub const MOST_PRINT_BYTES: usize = 64 << 10;

    /// The name of the file of a private log.
    pub fn private_log_name(id: u64) -> String {
        format!("{id:016x}.jsonl")
    }

    /// All of them.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The errors.
    pub fn errors(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.kind.is_error())
    }

    /// Adds an entry, and returns whether there was room. Errors have room of their own, so that
    /// no amount of printing can crowd one out.
    pub fn add(&mut self, entry: Entry) -> bool {
        if entry.kind.is_error() {
            if self.errors >= Self::MOST_ERRORS {
                return false;
            }
            self.errors += 1;
        } else if self.entries.len() - self.errors >= Self::MOST_OTHERS {
            return false;
        } else if entry.kind == EntryKind::Print {
            // Short prints must leave entries for the marks and scenes.
            const LEAST_CHARGE: usize = 32;
            let bytes = self.print_bytes + entry.text.len().max(LEAST_CHARGE);
            if bytes > Self::MOST_PRINT_BYTES {
                return false;
            }
            self.print_bytes = bytes;
        }
        self.entries.push(entry);
        true
    }

    /// The entries, with what `private` adds to them: its prints, and the texts that were withheld.
    pub(crate) fn with_private(&self, private: Vec<Entry>) -> Vec<Entry> {
        let is_same = |one: &Entry, other: &Entry| {
            (one.tick, one.kind, &one.file, one.line)
                == (other.tick, other.kind, &other.file, other.line)
        };
        let mut all = self.entries.clone();
        all.retain(|entry| !private.iter().any(|it| is_same(it, entry)));
        all.splice(0..0, private);
        all.sort_by_key(|entry| entry.tick);
        all
    }

    /// Writes a section with the entries from `first` on. A stream has one for each addition.
    pub(crate) fn write(&self, first: usize, out: &mut Vec<u8>) {
        put(out, &(self.private_log, self.is_deaf));
        put(out, &self.entries[first..]);
    }

    /// Adds the entries of one section. It fails on more than a recording could have written.
    pub(crate) fn read_more(&mut self, reader: &mut Reader<'_>, budget: &mut Budget) -> Result<()> {
        (self.private_log, self.is_deaf) = reader.get()?;
        for _ in 0..reader.count(5)? {
            let (tick, kind, text, file, line): (_, _, &str, &str, _) = reader.get()?;
            budget.charge_block(text.len() + file.len())?;
            let entry = Entry {
                tick,
                kind,
                text: text.to_owned(),
                file: file.to_owned(),
                line,
            };
            if text.len().max(file.len()) > Entry::LONGEST_TEXT || !self.add(entry) {
                return Err(Error::malformed("its journal is too long"));
            }
        }
        Ok(())
    }
}
