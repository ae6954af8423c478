//! Replaces a file in one step, whatever other threads and processes save at the same time.
//!
//! The content goes into a temporary file beside the target, which is then renamed. The writer holds
//! a lock on that file, and the operating system drops the lock when a process dies. So a temporary
//! file that can be locked was left by a killed save, and the next save in its folder removes it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

const PREFIX: &str = ".ghost-replay-";
const SUFFIX: &str = ".tmp";

/// On a file system that has no locks, a temporary file of this age counts as abandoned.
const LONGEST_SAVE: Duration = Duration::from_secs(600);

/// Replaces the file at `path`, or leaves it as it was. Its folder must exist.
pub fn replace(path: &Path, mut content: impl Read) -> io::Result<()> {
    let folder = match path.parent() {
        Some(folder) if folder != "" => folder,
        _ => Path::new("."),
    };
    remove_abandoned(folder);
    let (temporary, mut file) = create_locked(folder)?;
    let mut write = || {
        io::copy(&mut content, &mut file)?;
        if let Some(old) = fs::metadata(path).ok().filter(fs::Metadata::is_file) {
            // Some file systems have no permissions to set, and the save matters more.
            let _ = file.set_permissions(old.permissions());
        }
        file.sync_data()?;
        fs::rename(&temporary, path)
    };
    // The first error is the one to report.
    write().inspect_err(|_| drop(fs::remove_file(&temporary)))
}

/// A new temporary file, which no other save will remove while it is open.
fn create_locked(folder: &Path) -> io::Result<(PathBuf, File)> {
    use std::hash::{BuildHasher, RandomState};
    let id = std::process::id();
    let mut path = folder.join(format!("{PREFIX}{id}{SUFFIX}"));
    loop {
        match File::create_new(&path) {
            // Another save can find the file before we lock it, and take it for abandoned.
            Ok(file) if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) => {}
            Ok(file) if is_at(&file, &path) => return Ok((path, file)),
            Ok(_) => {}
            // Threads share a process id, and so can processes in containers. But a folder or a
            // link was made by no save, and is reported.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                if fs::symlink_metadata(&path).is_ok_and(|found| !found.is_file()) {
                    let cause = format!("{} is in the way", path.display());
                    return Err(io::Error::new(error.kind(), cause));
                }
            }
            Err(error) => return Err(error),
        }
        let random = RandomState::new().hash_one(());
        path = folder.join(format!("{PREFIX}{random:016x}{SUFFIX}"));
    }
}

/// Whether `path` still names `file`. Once that is locked, no other save can change the answer.
fn is_at(file: &File, path: &Path) -> bool {
    let (Ok(open), Ok(named)) = (file.metadata(), fs::symlink_metadata(path)) else {
        return false;
    };
    cfg_select! {
        unix => {
            use std::os::unix::fs::MetadataExt;
            open.ino() == named.ino()
        }
        _ => (open.len(), open.modified().ok()) == (named.len(), named.modified().ok()),
    }
}

/// Removes what killed saves left in `folder`. Every save does this too. Failures are ignored, since
/// they must not stop a save, and the next one tries again.
pub fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name.starts_with(PREFIX)
            && name.ends_with(SUFFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && lock_if_abandoned(&file)
            && is_at(&file, &entry.path())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn lock_if_abandoned(file: &File) -> bool {
    match file.try_lock() {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(_)) => {
            let modified = file.metadata().and_then(|metadata| metadata.modified());
            modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LONGEST_SAVE))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(folder: &Path) -> Vec<PathBuf> {
        let entries = fs::read_dir(folder).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        names.sort();
        names
    }

    #[test]
    fn a_save_removes_what_killed_saves_left_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let (running, _lock) = create_locked(folder).unwrap();
        drop(create_locked(folder).unwrap());
        fs::write(folder.join(".ghost-replay-4711.tmp"), "half").unwrap();
        let [notes, target] = ["notes.tmp", "run.ghost"].map(|name| folder.join(name));
        fs::write(&notes, "the player's").unwrap();
        replace(&target, &b"run"[..]).unwrap();
        assert_eq!(names(folder), [running, notes, target]);
    }

    #[test]
    fn saves_at_once_each_leave_a_whole_file() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("run.ghost");
        std::thread::scope(|scope| {
            for byte in 0..6 {
                let target = &target;
                scope.spawn(move || {
                    for _ in 0..20 {
                        replace(target, &[byte; 20_000][..]).unwrap();
                        let found = fs::read(target).unwrap();
                        assert_eq!(found, [found[0]; 20_000]);
                    }
                });
            }
        });
        assert_eq!(names(folder.path()), [target]);
    }
}
