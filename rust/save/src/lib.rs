//! Replaces a file in one step, whatever other threads and processes save at the same time.
//!
//! The content goes into a temporary file beside the target, which is then renamed. The writer has
//! a claim on that file, which the operating system drops when a process dies. So a temporary file
//! that nobody claims was left by a killed save, and the next save in its folder removes it.
//!
//! A [`ScratchFolder`] is claimed in the same way. With it, a [`Listing`], a [`CopyStore`] and
//! [`SetAside`], a replay gets a copy of a game's saves and leaves the real ones alone.

#[cfg_attr(windows, path = "claim_by_handle.rs")]
#[cfg_attr(not(windows), path = "claim_by_lock.rs")]
mod claim;
mod copy_store;
mod listing;
mod scratch_folder;
mod set_aside;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use copy_store::CopyStore;
pub use listing::{ListedFile, Listing};
pub use scratch_folder::{ScratchFolder, create_private_folder};
pub use set_aside::SetAside;

const PREFIX: &str = ".ghost-replay-";
const SUFFIX: &str = ".tmp";

/// How long Windows is given to let go of a file.
const PATIENCE_MS: u32 = 500;

/// Replaces the file at `path`, or leaves it as it was. Its folder must exist.
pub fn replace(path: &Path, mut content: impl Read) -> io::Result<()> {
    let folder = match path.parent() {
        Some(folder) if folder != "" => folder,
        _ => Path::new("."),
    };
    if path.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    remove_abandoned(folder);
    let (temporary, mut file) = create_claimed(folder)?;
    let mut write = || {
        io::copy(&mut content, &mut file)?;
        if let Some(old) = fs::metadata(path).ok().filter(fs::Metadata::is_file) {
            // Some file systems have no permissions to set, and the save matters more.
            let _ = file.set_permissions(old.permissions());
        }
        file.sync_data()?;
        despite_other_users(|| fs::rename(&temporary, path))
    };
    // The first error is the one to report.
    write().inspect_err(|_| drop(fs::remove_file(&temporary)))
}

/// Windows refuses to replace a file while a reader or a virus scanner has it open, and to open one
/// while it is being replaced. Both pass quickly, so there `attempt` is repeated.
pub fn despite_other_users<T, E>(mut attempt: impl FnMut() -> Result<T, E>) -> Result<T, E> {
    const PAUSE_MS: u32 = 5;
    let repeats = if cfg!(windows) {
        PATIENCE_MS / PAUSE_MS
    } else {
        0
    };
    for _ in 0..repeats {
        if let Ok(done) = attempt() {
            return Ok(done);
        }
        std::thread::sleep(Duration::from_millis(PAUSE_MS.into()));
    }
    attempt()
}

/// What the processes that save in `folder` take turns to lock.
///
/// That is the folder itself, which leaves no file behind. A folder that cannot be opened, like any
/// on Windows, gets a hidden file.
pub fn folder_lock(folder: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(windows)]
    {
        const FILE_ATTRIBUTE_HIDDEN: u32 = 2;
        std::os::windows::fs::OpenOptionsExt::attributes(&mut options, FILE_ATTRIBUTE_HIDDEN);
    }
    options.write(true).create(true).truncate(false);
    File::open(folder).or_else(|_| options.open(folder.join(".lock")))
}

/// A new temporary file, which no other save will remove while it is open.
fn create_claimed(folder: &Path) -> io::Result<(PathBuf, File)> {
    use std::hash::{BuildHasher, RandomState};
    let id = std::process::id();
    let mut path = folder.join(format!("{PREFIX}{id}{SUFFIX}"));
    loop {
        match File::create_new(&path) {
            Ok(file) if claim::take(&file, &path) => return Ok((path, file)),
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

/// Removes what killed saves left in `folder`. Every save does this too. Failures are ignored, since
/// they must not stop a save, and the next one tries again.
pub fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name.starts_with(PREFIX)
            && name.ends_with(SUFFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Some(_claim) = claim::take_abandoned(&entry.path())
        {
            let _ = fs::remove_file(entry.path());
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
        let (running, _claim) = create_claimed(folder).unwrap();
        drop(create_claimed(folder).unwrap());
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
