//! Copies of a folder that are kept by number, within a bound.
//!
//! A recording keeps the number, and its playback opens the copy by that. Many processes share one
//! store with no lock: a copy comes and goes by a single rename.

use std::cmp::Reverse;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};

use crate::{Listing, ScratchFolder};

/// In a copy's folder: the copied files.
const FILES: &str = "files";
/// In a copy's folder: their size as text. It is written again whenever the copy is used.
const USED: &str = "used";

/// A folder of copies. Those that were used longest ago make room for new ones.
#[derive(Debug)]
pub struct CopyStore {
    /// Where they are.
    pub folder: PathBuf,
    /// How large they may be together. The newest stays, whatever its size.
    pub most_bytes: u64,
    /// How many there may be.
    pub most_copies: usize,
}

impl CopyStore {
    /// Copies the `listed` files of `root`, and returns the copy's number. That is random, so it
    /// tells nothing of the files. If the last used copy is just the same, it serves again.
    pub fn keep(&self, root: &Path, listed: &Listing) -> io::Result<u64> {
        if let Some(&(id, _)) = self.last_used_first().first()
            && is_copy_of(&self.path(id).join(FILES), root, listed)
            && self.open(id).is_some()
        {
            return Ok(id);
        }
        // It gets its number in one step, so no other process can find half of it.
        let scratch = ScratchFolder::new_in(&self.folder)?;
        listed.copy(root, &scratch.path().join(FILES))?;
        fs::write(scratch.path().join(USED), listed.bytes().to_string())?;
        let id = RandomState::new().hash_one(());
        crate::despite_other_users(|| fs::rename(scratch.path(), self.path(id)))?;
        self.make_room_for(id, listed.bytes());
        Ok(id)
    }

    /// The folder that holds the files of a copy, if it is still there. This counts as using it.
    pub fn open(&self, id: u64) -> Option<PathBuf> {
        let used = self.path(id).join(USED);
        let size = fs::read(&used).ok()?;
        // A store that cannot be written can still be read.
        let _ = fs::write(used, size);
        Some(self.path(id).join(FILES))
    }

    fn path(&self, id: u64) -> PathBuf {
        self.folder.join(format!("{id:016x}"))
    }

    /// Each copy's number and size.
    fn last_used_first(&self) -> Vec<(u64, u64)> {
        let describe = |entry: fs::DirEntry| {
            let id = u64::from_str_radix(entry.file_name().to_str()?, 16).ok()?;
            let used = entry.path().join(USED);
            let bytes = fs::read_to_string(&used).ok()?.parse().unwrap_or(0);
            Some((Reverse(used.metadata().ok()?.modified().ok()?), id, bytes))
        };
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut copies: Vec<_> = entries.filter_map(describe).collect();
        copies.sort();
        Vec::from_iter(copies.into_iter().map(|(_, id, bytes)| (id, bytes)))
    }

    /// Removes the copies that no longer fit beside a new one. What cannot be removed is left for the
    /// next time.
    fn make_room_for(&self, new_id: u64, new_bytes: u64) {
        let mut total = new_bytes;
        let others = self.last_used_first().into_iter();
        for (index, (id, bytes)) in others.filter(|it| it.0 != new_id).enumerate() {
            total = total.saturating_add(bytes);
            if total > self.most_bytes || index + 1 >= self.most_copies {
                // Out of sight in one step, so that half a copy never passes for a whole one.
                if let Ok(scratch) = ScratchFolder::new_in(&self.folder) {
                    let _ = fs::rename(self.path(id), scratch.path().join(FILES));
                }
            }
        }
    }
}

/// Whether `copy` has the `listed` files of `root` and no others. Contents are compared, since a copy
/// does not keep the times.
fn is_copy_of(copy: &Path, root: &Path, listed: &Listing) -> bool {
    let copied = Listing::of(copy, |_| false);
    let is_same = |path: &str| match (fs::read(copy.join(path)), fs::read(root.join(path))) {
        (Ok(copied), Ok(original)) => copied == original,
        _ => false,
    };
    copied.folders == listed.folders
        && (copied.files.len(), copied.bytes()) == (listed.files.len(), listed.bytes())
        && listed.files.iter().all(|file| is_same(&file.path))
}
