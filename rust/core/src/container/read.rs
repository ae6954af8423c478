//! Reading a file's frame.
//!
//! It tells apart a file that is not ours, one that is cut short, one that is damaged and one that is
//! too new, as each calls for another remedy.

use std::borrow::Cow;

use crc32fast::Hasher;

use super::inflate::inflate;
use super::{Container, DEFLATED, MAGIC, Section, VERSION, kind};
use crate::bytes::Reader;
use crate::header::Header;
use crate::{Budget, Error, Limits, Result};

/// How much of a file [`header_bytes`] needs: the magic bytes and two varints.
pub const PREFIX_BYTES: usize = MAGIC.len() + 2 * 10;

/// How many bytes from a file's start [`read_header`] needs, given its first [`PREFIX_BYTES`].
pub fn header_bytes(prefix: &[u8], limits: &Limits) -> Result<usize> {
    let (_, fields, rest) = read_prefix(prefix)?;
    let total = fields.saturating_add((prefix.len() - rest.len() + 4) as u64);
    limits.check_file_bytes(total)?;
    Ok(total as usize)
}

/// Reads the header alone. `bytes` may stop anywhere after it.
pub fn read_header(bytes: &[u8], limits: &Limits) -> Result<Header> {
    Ok(FileHead::read(&mut SectionFrames::new(bytes), &mut Budget::new(limits))?.header)
}

impl<'a> Container<'a> {
    /// Checks a whole file and inflates its sections.
    pub fn read(bytes: &'a [u8], budget: &mut Budget) -> Result<Self> {
        budget.limits().check_file_bytes(bytes.len() as u64)?;
        let mut frames = SectionFrames::new(bytes);
        let head = FileHead::read(&mut frames, budget)?;
        match head.body_bytes {
            Some(body) if body > frames.rest.len() as u64 => return Err(Error::Truncated),
            Some(body) if body < frames.rest.len() as u64 => {
                return Err(Error::malformed("it was altered: bytes follow its end"));
            }
            _ => {}
        }
        let incomplete = head.body_bytes.is_none();
        let mut sections = Vec::new();
        while !frames.rest.is_empty() {
            let before = frames.rest.len();
            let (tag, content) = match frames.section() {
                Some(section) => section,
                // A crash may have cut the last section short, and all before it is good.
                None if incomplete => break,
                None => return Err(Error::Altered("content")),
            };
            let kind = tag & !DEFLATED;
            let known = matches!(kind, kind::CHANNELS | kind::SAMPLES)
                || kind::REPLAY.contains(&kind)
                || kind::OPTIONAL.contains(&kind);
            if !known {
                return Err(Error::NewerSection(kind));
            }
            // Twice, since the list grows by doubling.
            budget.charge_block(2 * size_of::<Section>())?;
            let bytes = match tag & DEFLATED {
                0 => Cow::Borrowed(content),
                _ => Cow::Owned(inflate(content, budget)?),
            };
            let stored_bytes = before - frames.rest.len();
            sections.push(Section {
                kind,
                bytes,
                stored_bytes,
            });
        }
        Ok(Self {
            version: head.version,
            header: head.header,
            sections,
            incomplete,
        })
    }
}

/// All that comes before the first section.
struct FileHead {
    version: u64,
    /// `None` in a stream.
    body_bytes: Option<u64>,
    header: Header,
}

impl FileHead {
    fn read(frames: &mut SectionFrames<'_>, budget: &mut Budget) -> Result<Self> {
        let (version, length, rest) = read_prefix(frames.rest)?;
        if length.saturating_add(4) > rest.len() as u64 {
            return Err(Error::Truncated);
        }
        let fields = frames.close(rest, length).ok_or(Error::Altered("header"))?;
        // The checksum comes first, so that a damaged version is not taken for a newer one.
        if version > VERSION {
            return Err(Error::Newer {
                found: version,
                known: VERSION,
            });
        }
        if version == 0 {
            return Err(Error::malformed("its format version is 0"));
        }
        let mut reader = Reader::new(fields);
        // The length is stored plus one, so that 0 can mark a stream.
        let body_bytes = reader.get::<u64>()?.checked_sub(1);
        let before = budget.used();
        let header = Header::read(&mut reader, budget)?;
        // A document copies the label.
        budget.charge_block(budget.used() - before)?;
        budget.charge_name(&header.label.level_id)?;
        Ok(Self {
            version,
            body_bytes,
            header,
        })
    }
}

/// The version, the length of the header's fields, and what follows. This part never changes.
fn read_prefix(bytes: &[u8]) -> Result<(u64, u64, &[u8])> {
    let Some(rest) = bytes.strip_prefix(&MAGIC) else {
        return Err(if MAGIC.starts_with(bytes) {
            Error::Truncated
        } else {
            Error::Foreign
        });
    };
    let mut reader = Reader::new(rest);
    match reader.get() {
        Ok((version, length)) => Ok((version, length, reader.rest())),
        Err(_) if bytes.len() < PREFIX_BYTES => Err(Error::Truncated),
        Err(_) => Err(Error::Altered("header")),
    }
}

/// Walks the frames of a file, checking the running checksum after each.
struct SectionFrames<'a> {
    /// From the start of the next frame.
    rest: &'a [u8],
    checksum: Hasher,
}

impl<'a> SectionFrames<'a> {
    fn new(rest: &'a [u8]) -> Self {
        Self {
            rest,
            checksum: Hasher::new(),
        }
    }

    /// The next section's tag and content. `None` if it is cut short or its checksum is wrong.
    fn section(&mut self) -> Option<(u8, &'a [u8])> {
        let mut reader = Reader::new(self.rest);
        let (tag, length): (u8, u64) = reader.get().ok()?;
        Some((tag, self.close(reader.rest(), length)?))
    }

    /// Ends the current frame, whose content is the first `length` bytes of `from_content`.
    fn close(&mut self, from_content: &'a [u8], length: u64) -> Option<&'a [u8]> {
        let (content, after) = from_content.split_at_checked(length.try_into().ok()?)?;
        let (stored, rest) = after.split_first_chunk()?;
        self.checksum
            .update(&self.rest[..self.rest.len() - after.len()]);
        self.rest = rest;
        (self.checksum.clone().finalize() == u32::from_le_bytes(*stored)).then_some(content)
    }
}
