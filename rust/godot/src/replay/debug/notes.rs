//! The file in which a game with a job tells of its run.
//!
//! The starter, which is `ghost` or the editor, reads it while the game runs. It takes a file that
//! stops growing for a hang, and one that lacks its last note for a crash.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use ghost_core::debug::Note;

/// How often a running game shows that it is alive.
const PULSE: Duration = Duration::from_millis(200);

/// Writes each note as a line of JSON.
pub(super) struct Notes {
    file: BufWriter<File>,
    /// When the game last showed that it is alive. It is by the wall clock, since that is what the
    /// starter measures a hang by.
    last_pulse: Instant,
}

impl Notes {
    /// Begins an empty file, which the starter watches grow.
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: BufWriter::new(File::create(path)?),
            last_pulse: Instant::now(),
        })
    }

    /// Appends a note. A failure is ignored: whatever keeps this note from being written stops the
    /// pulse too, so the starter learns of it.
    pub fn add(&mut self, note: &Note) {
        let _ = serde_json::to_writer(&mut self.file, note);
        let _ = self.file.write_all(b"\n");
        // These come by the hundred, and matter little if a crash loses them.
        if !matches!(note, Note::Reached(..) | Note::Changed { .. }) {
            let _ = self.file.flush();
        }
    }

    /// Shows that the game is alive, if that is due. Call it after every tick.
    pub fn pulse(&mut self, ticks: u32) {
        if self.last_pulse.elapsed() >= PULSE {
            self.last_pulse = Instant::now();
            self.add(&Note::Alive(ticks));
        }
    }
}
