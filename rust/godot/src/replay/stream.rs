//! A recording's file while it is being written.
//!
//! Each write is handed to the system and not forced to the disk. That survives a crash of the
//! game, and takes microseconds.
//!
//! The core's `ReplayStream` says which bytes go where, and this file only writes them. A stream
//! that is never closed still plays, as an incomplete replay.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use ghost_core::replay::{ReplayRecorder, ReplayStream};
use godot::global::Error;
use godot::prelude::*;

use super::recording::SReplayRecording;
use crate::engine::browser;
use crate::engine::file_content::FileContent;
use crate::engine::files::{self, Failure};
use crate::engine::shared_state::SharedState;

/// The open file into which the core's [`ReplayStream`] is written.
#[derive(Debug)]
pub(super) struct StreamFile {
    /// As the game gave it, for messages and for the closed file.
    path: GString,
    file: File,
    stream: ReplayStream,
}

impl StreamFile {
    /// Writes the head of the file, and keeps it open for what follows. A file that is at `path` is
    /// replaced, and the user data goes in as it is at this moment.
    pub fn open(
        path: GString,
        recorder: &ReplayRecorder,
        recording: &Gd<SReplayRecording>,
    ) -> Result<Self, Failure> {
        let (stream, head) = ReplayStream::start(recorder, recording.state().plain_user_data()?);
        let system_path = files::system_path(&path)?;
        files::write(&path, &head)?;
        let file = File::options().write(true).open(system_path);
        let file = file.map_err(|error| failure(&path, &error))?;
        Ok(Self { path, file, stream })
    }

    /// Hands what is new to the system, which keeps it if the game is killed.
    pub fn flush(&mut self, recorder: &mut ReplayRecorder) -> Result<(), Failure> {
        let settled_before = self.stream.settled_bytes();
        let write = self.stream.catch_up(recorder);
        // The end of the file is not settled yet and is written again, so this cannot just append.
        let written = (self.file.seek(SeekFrom::Start(write.offset)))
            .and_then(|_| self.file.write_all(&write.bytes));
        // A browser copies the whole file to its store, which is too slow for every tick. It is
        // asked to only when more of the file has settled.
        if self.stream.settled_bytes() != settled_before {
            browser::keep_changed_files();
        }
        written.map_err(|error| failure(&self.path, &error))
    }

    /// Replaces the stream by an ordinary file of `recording`, which must be up to date. If that
    /// fails, the stream stays.
    pub fn close(self, recording: &Gd<SReplayRecording>) -> Result<(), Failure> {
        drop(self.file);
        let bytes = recording.state().bytes();
        files::write(
            &self.path,
            &bytes.map_err(|failure| failure.in_file(&self.path))?,
        )
    }
}

fn failure(path: &GString, error: &std::io::Error) -> Failure {
    let cause = format!("cannot write the file: {error}");
    Failure::new(Error::ERR_FILE_CANT_WRITE, cause).in_file(path)
}
