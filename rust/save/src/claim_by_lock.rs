//! On Unix, a save claims its temporary file with a lock.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

/// On a file system that has no locks, a temporary file of this age counts as abandoned.
const LONGEST_SAVE: Duration = Duration::from_secs(600);

/// Claims a file that was just made at `path`. Another save can have found it first, and taken it for
/// abandoned.
pub fn take(file: &File, path: &Path) -> bool {
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && is_at(file, path)
}

/// Claims the file at `path`, if no save has it.
pub fn take_abandoned(path: &Path) -> Option<File> {
    let file = File::open(path).ok()?;
    let is_abandoned = match file.try_lock() {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(_)) => {
            let modified = file.metadata().and_then(|metadata| metadata.modified());
            modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LONGEST_SAVE))
        }
    };
    (is_abandoned && is_at(&file, path)).then_some(file)
}

/// Whether `path` still names `file`. Once that is locked, no other save can change the answer.
fn is_at(file: &File, path: &Path) -> bool {
    let both = (file.metadata(), fs::symlink_metadata(path));
    matches!(both, (Ok(open), Ok(named)) if open.ino() == named.ino())
}
