//! The files that Godot can name, for the core's library. It works on any thread.
//!
//! Reading goes through Godot, which alone sees into an exported pack. Writing goes through the system,
//! which alone can replace a file in one step and lock a folder against other processes.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ghost_core::race::{Disk, FileError};
use godot::classes::{DirAccess, ProjectSettings};
use godot::global::Error;
use godot::prelude::*;

use crate::engine::browser;
use crate::engine::files::{self, Failure};

/// How many milliseconds to wait for a folder's lock. A save holds it only briefly. A process that
/// holds it for this long is stopped in a debugger, and must not stop this game too.
const LOCK_PATIENCE_MS: u32 = 3000;

/// The disk, by paths such as `res://` and `user://`.
#[derive(Clone, Copy, Debug)]
pub(super) struct GodotDisk;

impl Disk for GodotDisk {
    /// The open lock file, which lets the lock go when it is dropped. `None` where the system has
    /// no locks.
    type Lock = Option<File>;

    fn names(&self, folder: &str) -> Vec<String> {
        // Listing also removes the temporary files of a save that was killed. A best may stand for
        // good, so that cannot wait for the next save.
        if let Ok(path) = system_path(folder) {
            ghost_save::remove_abandoned(&path);
        }
        // Only Godot sees into an exported pack, but it refuses some folders that the system lists,
        // such as a `user://` whose path has `..` in it.
        if let Some(folder) = DirAccess::open(folder) {
            let names = folder.get_files();
            return names.as_slice().iter().map(GString::to_string).collect();
        }
        let folder = ProjectSettings::singleton().globalize_path(folder);
        let entries = std::fs::read_dir(folder.to_string()).into_iter().flatten();
        let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        names.collect()
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        match files::read(&path.into()) {
            Ok(bytes) => Ok(bytes.to_vec()),
            Err(failure) if failure.code == Error::ERR_FILE_NOT_FOUND => {
                Err(FileError::NotFound(path.into()))
            }
            Err(failure) => Err(from_failure(failure)),
        }
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), FileError> {
        files::write(&path.into(), bytes).map_err(from_failure)
    }

    fn rename(&self, from: &str, to: &str) -> Result<(), FileError> {
        std::fs::rename(system_path(from)?, system_path(to)?)
            .map(|()| browser::keep_changed_files())
            .map_err(|error| from_io(from, "rename the file", &error))
    }

    fn remove(&self, path: &str) -> Result<(), FileError> {
        std::fs::remove_file(system_path(path)?)
            .map(|()| browser::keep_changed_files())
            .map_err(|error| from_io(path, "delete the file", &error))
    }

    fn lock(&self, folder: &str) -> Result<Option<File>, FileError> {
        // Only a file's path can be turned into the system's, so the folder is that of one in it.
        let any_file = system_path(&GString::from(folder).path_join("file").to_string())?;
        let system_folder = any_file.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(system_folder)
            .map_err(|error| from_io(folder, "make the folder", &error))?;
        let file = ghost_save::folder_lock(system_folder)
            .map_err(|error| from_io(folder, "write in the folder", &error))?;
        for _ in 0..LOCK_PATIENCE_MS {
            match file.try_lock() {
                Ok(()) => return Ok(Some(file)),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
                // The web and some network disks have no locks. Saving without one beats not saving.
                Err(TryLockError::Error(_)) => return Ok(None),
            }
        }
        let error = ErrorKind::ResourceBusy.into();
        Err(from_io(folder, "lock the folder", &error))
    }
}

/// Fails for a path that cannot be written to, such as `res://` in an exported game.
fn system_path(path: &str) -> Result<PathBuf, FileError> {
    files::system_path(&path.into()).map_err(from_failure)
}

fn from_failure(failure: Failure) -> FileError {
    FileError::System(failure.message)
}

/// `action` completes "cannot", as in "rename the file".
fn from_io(path: &str, action: &str, error: &std::io::Error) -> FileError {
    FileError::System(format!("{path}: cannot {action}: {error}"))
}
