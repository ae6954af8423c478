//! All entries of a recording, in a file that stays on the machine where it was made.
//!
//! The recording holds only the log's number. So a developer who opens their own recording sees
//! every print, and whoever is sent the file sees only what was allowed to travel.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::{Path, PathBuf};

use ghost_core::debug::{Entry, EntryKind, Journal};

/// Prints end when a log has this size, and all else but errors at twice this size.
const MOST_BYTES: usize = 2 << 20;
/// How many logs the folder holds. The oldest make room for a new one.
const MOST_LOGS: usize = 100;

/// A line of JSON for each entry. Nothing here may call the engine, whose logger it serves.
pub(super) struct PrivateLog {
    /// The number that the recording knows it by.
    pub id: u64,
    /// `None` if it cannot be written. The recording goes on without it.
    file: Option<File>,
    /// How many bytes have been written, not counting the line breaks.
    bytes: usize,
}

impl PrivateLog {
    /// Makes an empty log in `folder`, under a number that says nothing of the user or the time.
    pub fn new(folder: PathBuf) -> Self {
        let id = RandomState::new().hash_one(());
        remove_oldest(&folder);
        let file = ghost_save::create_private_folder(&folder)
            .and_then(|()| File::create(folder.join(Journal::private_log_name(id))));
        Self {
            id,
            file: file.ok(),
            bytes: 0,
        }
    }

    /// The entry is with the system when this returns, so a kill cannot lose it.
    pub fn append(&mut self, entry: &Entry) {
        let is_print = entry.kind == EntryKind::Print;
        // The log already bounds the number of errors, so they are always written.
        if (is_print && self.bytes >= MOST_BYTES)
            || (!entry.kind.is_error() && self.bytes >= 2 * MOST_BYTES)
        {
            return;
        }
        self.write(entry);
        if is_print && self.bytes >= MOST_BYTES {
            let notice = "(later prints were not kept)";
            self.write(&Entry::new(entry.tick, EntryKind::Print, notice));
        }
    }

    /// Appends a line with no buffer. A full disk costs the log, and not the recording.
    fn write(&mut self, entry: &Entry) {
        if let (Some(file), Ok(line)) = (&mut self.file, serde_json::to_string(entry)) {
            self.bytes += line.len();
            let _ = file.write_all((line + "\n").as_bytes());
        }
    }
}

/// Leaves room for one more log.
fn remove_oldest(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let dated = entries.filter_map(|it| Some((it.metadata().ok()?.modified().ok()?, it.path())));
    let mut logs = Vec::from_iter(dated);
    logs.sort();
    for (_, path) in logs.iter().rev().skip(MOST_LOGS - 1) {
        let _ = fs::remove_file(path);
    }
}
