//! The frame of a file: magic bytes, version, header, and checksummed sections.
//!
//! `write` and `read` know nothing of what a section means, and `inflate` unpacks one within the
//! limits. Each checksum covers all the file before it.
//!
//! A closed file states the length of its body, so any cut is found. A streamed file does not: it reads
//! up to its last whole section and is always [`Container::incomplete`].

mod inflate;
mod read;
mod write;

use std::borrow::Cow;

pub use read::{PREFIX_BYTES, header_bytes, read_header};
pub use write::{FileWriter, StreamWriter};

use crate::header::Header;

/// The first four bytes of every file.
pub const MAGIC: [u8; 4] = *b"\x89GHO";

/// The newest format version that we read. A file is written with the oldest that can open it.
pub const VERSION: u64 = 3;

/// The kind of a section: 0 to 63 must be understood, 64 to 127 may be skipped.
pub mod kind {
    use std::ops::RangeInclusive;

    /// A ghost's channel names, distinct values and events.
    pub const CHANNELS: u8 = 1;
    /// A ghost's samples.
    pub const SAMPLES: u8 = 2;
    /// The kinds that belong to a replay, whose reader refuses those that it does not know.
    pub const REPLAY: RangeInclusive<u8> = 16..=31;
    /// The kinds that a reader may skip.
    pub const OPTIONAL: RangeInclusive<u8> = 64..=127;

    /// The oldest format version whose readers can open a file with a section of this kind.
    pub fn version_needed(kind: u8) -> u64 {
        match kind {
            // These rows are those of the releases, and never change.
            CHANNELS | SAMPLES | 16..=19 => 1,
            _ if OPTIONAL.contains(&kind) => 1,
            20 | 21 => 2,
            _ => 3,
        }
    }
}

/// Set in a section's tag when its content is deflated.
const DEFLATED: u8 = 0x80;

/// One section, checked and inflated.
#[derive(Debug, Clone, PartialEq)]
pub struct Section<'a> {
    /// One of [`kind`].
    pub kind: u8,
    /// The content, which is borrowed from the file unless it had to be inflated.
    pub bytes: Cow<'a, [u8]>,
    /// The size in the file, frame included.
    pub stored_bytes: usize,
}

/// A file whose checksums match, with its sections not yet decoded.
#[derive(Debug, Clone, PartialEq)]
pub struct Container<'a> {
    /// The format version.
    pub version: u64,
    /// The header.
    pub header: Header,
    /// The sections in file order.
    pub sections: Vec<Section<'a>>,
    /// Whether it is a stream that was never closed. Its header's duration is then meaningless.
    pub incomplete: bool,
}

impl Container<'_> {
    /// The content of each section of one kind, in file order.
    pub fn sections_of(&self, kind: u8) -> impl Iterator<Item = &[u8]> {
        let matching = self
            .sections
            .iter()
            .filter(move |section| section.kind == kind);
        matching.map(|section| &*section.bytes)
    }

    /// The content of the one section of this kind. Fails if there is none, or several.
    pub fn only(&self, kind: u8) -> crate::Result<&[u8]> {
        let mut all = self.sections_of(kind);
        match (all.next(), all.next()) {
            (Some(bytes), None) => Ok(bytes),
            _ => Err(crate::Error::malformed(format!(
                "it needs exactly one section of kind {kind}"
            ))),
        }
    }
}
