//! Writing closed and streamed files.
//!
//! Both collect their sections in a [`FileWriter`]. A closed file is a stream whose header states its
//! length, and which is written all at once.

use std::io::Write;

use crc32fast::Hasher;
use flate2::Compression;
use flate2::write::DeflateEncoder;

use super::{DEFLATED, MAGIC, kind};
use crate::bytes::{put, put_bytes};
use crate::header::Header;
use crate::{Limits, Result};

const CHECKSUM_BYTES: usize = 4;

/// Collects sections for a file.
#[derive(Debug, Default)]
pub struct FileWriter {
    /// Each section's tag, length and content. Checksums depend on the header, which comes last.
    frames: Vec<Vec<u8>>,
    /// The newest version that the content of a section has asked for, or 0.
    content_version: u64,
}

impl FileWriter {
    /// Adds a section, deflated if that makes it smaller.
    pub fn section(&mut self, kind: u8, content: &[u8]) {
        match deflate(content) {
            Some(packed) if packed.len() < content.len() => self.stored(kind | DEFLATED, &packed),
            _ => self.stored(kind, content),
        }
    }

    /// Adds a section as it is, for content that is already entropy coded.
    pub fn stored(&mut self, kind: u8, content: &[u8]) {
        let mut frame = vec![kind];
        put_bytes(&mut frame, content);
        self.frames.push(frame);
    }

    /// Marks the file as unfit for readers older than `version`. It is for new content in a kind of
    /// section that they know, which they would misread or call damaged.
    pub fn require_version(&mut self, version: u64) {
        self.content_version = self.content_version.max(version);
    }

    /// The oldest format version that has all of the file, so that older games open what they can.
    fn version(&self) -> u64 {
        let kinds = self.frames.iter().map(|frame| frame[0] & !DEFLATED);
        let newest_kind = kinds.map(kind::version_needed).max().unwrap_or(1);
        newest_kind.max(self.content_version)
    }

    /// The closed file. Fails if it is larger or longer than `limits` allow.
    pub fn finish(self, header: &Header, limits: &Limits) -> Result<Vec<u8>> {
        limits.check_seconds(header.duration)?;
        let body: usize = self
            .frames
            .iter()
            .map(|frame| frame.len() + CHECKSUM_BYTES)
            .sum();
        let (mut stream, mut file) =
            StreamWriter::with_body(header, self.version(), body as u64 + 1);
        limits.check_file_bytes((file.len() + body) as u64)?;
        file.append(&mut stream.append(self));
        Ok(file)
    }
}

/// Writes a file piece by piece, so that what was written before a crash can be read.
#[derive(Debug, Clone)]
pub struct StreamWriter {
    /// Over all the frames so far, without the checksums between them.
    checksum: Hasher,
}

impl StreamWriter {
    /// Starts a stream, and returns the first bytes of its file. Later sections must not need a
    /// newer format version than `first` does.
    pub fn start(header: &Header, first: FileWriter) -> (Self, Vec<u8>) {
        let (mut stream, mut file) = Self::with_body(header, first.version(), 0);
        file.append(&mut stream.append(first));
        (stream, file)
    }

    /// Returns the bytes that add `sections` to the file.
    pub fn append(&mut self, sections: FileWriter) -> Vec<u8> {
        let mut out = Vec::new();
        for frame in &sections.frames {
            self.seal(frame, &mut out);
        }
        out
    }

    /// The head of a file. `body_code` is the length of all its sections plus one, or 0 for a stream.
    fn with_body(header: &Header, version: u64, body_code: u64) -> (Self, Vec<u8>) {
        let mut fields = Vec::new();
        put(&mut fields, &body_code);
        header.write(&mut fields);
        let mut frame = MAGIC.to_vec();
        put(&mut frame, &version);
        put_bytes(&mut frame, &fields);

        let mut stream = Self {
            checksum: Hasher::new(),
        };
        let mut out = Vec::new();
        stream.seal(&frame, &mut out);
        (stream, out)
    }

    /// Each checksum covers every frame so far, so sections cannot be swapped or dropped unseen.
    fn seal(&mut self, frame: &[u8], out: &mut Vec<u8>) {
        self.checksum.update(frame);
        out.extend_from_slice(frame);
        out.extend_from_slice(&self.checksum.clone().finalize().to_le_bytes());
    }
}

/// The inflated length, then the deflate stream.
fn deflate(content: &[u8]) -> Option<Vec<u8>> {
    // Setting up the compressor costs more than it could save on these.
    const TOO_SMALL: usize = 24;
    if content.len() < TOO_SMALL {
        return None;
    }
    let mut packed = Vec::new();
    put(&mut packed, &content.len());
    let mut encoder = DeflateEncoder::new(packed, Compression::default());
    encoder.write_all(content).ok()?;
    encoder.finish().ok()
}
