//! Writing a recording while it is made, so that a crash leaves a file that plays up to it.
//!
//! The file is a *settled* part that only grows, and a *tail* that is written over as each moment
//! begins. Settling closes a block, which costs bytes in the finished replay, so it is done only
//! twice a second. What an old tail leaves behind a shorter one fails its checksum and is not read.

use std::sync::Arc;

use super::codec::Names;
use super::file::{NAMES, write_blocks};
use super::{Replay, ReplayRecorder};
use crate::Value;
use crate::container::{FileWriter, StreamWriter};

/// Bytes to put into a stream's file, in one write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StreamWrite {
    /// Where they go, from the start of the file.
    pub offset: u64,
    /// The bytes.
    pub bytes: Vec<u8>,
}

impl StreamWrite {
    /// Does the write to a file that is held in memory.
    pub fn apply_to(&self, file: &mut Vec<u8>) {
        let start = self.offset as usize;
        let end = start + self.bytes.len();
        file.resize(file.len().max(end), 0);
        file[start..end].copy_from_slice(&self.bytes);
    }
}

/// How much of a recording its file has for good.
#[derive(Debug)]
pub struct ReplayStream {
    writer: StreamWriter,
    names: Names,
    checked_names: usize,
    blocks: usize,
    journal_entries: usize,
    settled_bytes: u64,
    /// The recording's ticks when its open block was last closed.
    settled_ticks: u32,
}

impl ReplayStream {
    const SETTLED_A_SECOND: u32 = 2;

    /// Starts a stream, and returns the first bytes of its file. The recorder must keep all of its
    /// ticks.
    pub fn start(recorder: &ReplayRecorder, user_data: Value) -> (Self, Vec<u8>) {
        let replay = Replay {
            user_data,
            ..recorder.replay.clone()
        };
        let mut sections = FileWriter::default();
        replay.write_head(&mut sections);
        replay.write_extras(&mut sections);
        let (writer, bytes) = StreamWriter::start(&replay.header(), sections);
        let stream = Self {
            writer,
            names: Names::of(&replay),
            checked_names: replay.checked_names.len(),
            blocks: 0,
            journal_entries: replay.journal.entries().len(),
            settled_bytes: bytes.len() as u64,
            settled_ticks: 0,
        };
        (stream, bytes)
    }

    /// How long the settled part is.
    pub fn settled_bytes(&self) -> u64 {
        self.settled_bytes
    }

    /// The write after which the file holds every moment so far, the open one included.
    pub fn catch_up(&mut self, recorder: &mut ReplayRecorder) -> StreamWrite {
        let period = (recorder.environment().tick_rate).div_ceil(Self::SETTLED_A_SECOND);
        if recorder.writer.ticks() >= self.settled_ticks + period {
            self.settled_ticks = recorder.writer.ticks();
            recorder.writer.close_block();
        }
        let offset = self.settled_bytes;
        let mut bytes = self.settle(recorder);
        self.settled_bytes += bytes.len() as u64;

        let mut tail = FileWriter::default();
        let unclosed = (recorder.writer).unclosed_blocks(recorder.moments_under_way());
        write_blocks(unclosed.iter(), &mut tail);
        bytes.extend(self.writer.clone().append(tail));
        StreamWrite { offset, bytes }
    }

    /// The bytes that add the new names, the new entries and the closed blocks.
    fn settle(&mut self, recorder: &ReplayRecorder) -> Vec<u8> {
        let mut sections = FileWriter::default();
        let names = Names::of(&recorder.replay);
        if names != self.names {
            let mut out = Vec::new();
            recorder.replay.write_names(self.names, &mut out);
            sections.section(NAMES, &out);
        }
        recorder
            .replay
            .write_checked_names(self.checked_names, &mut sections);
        self.checked_names = recorder.replay.checked_names.len();
        let entries = recorder.replay.journal.entries().len();
        if entries != self.journal_entries {
            let first = std::mem::replace(&mut self.journal_entries, entries);
            recorder.replay.write_journal(first, &mut sections);
        }
        let closed = recorder.writer.blocks().skip(self.blocks);
        write_blocks(closed.map(Arc::as_ref), &mut sections);
        (self.names, self.blocks) = (names, recorder.writer.blocks().len());
        self.writer.append(sections)
    }
}
