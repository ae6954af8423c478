//! Temporary folders that do not outlast a killed process.
//!
//! Each has a claimed file beside it, like that of a save. A folder whose file is gone or unclaimed
//! belongs to nobody.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::{PREFIX, create_claimed, remove_abandoned};

/// A folder is named as the file that claims it, with this for its extension.
const EXTENSION: &str = "files";

/// Makes a folder and its parents. Only this user may enter those that are new.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut private = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
    private.recursive(true).create(path)
}

/// A folder that is removed when this is dropped, or else by [`remove_abandoned_in`](Self::remove_abandoned_in).
#[derive(Debug)]
pub struct ScratchFolder {
    path: PathBuf,
    claim_path: PathBuf,
    /// The claim lasts while this is open.
    _claim: File,
}

impl ScratchFolder {
    /// Makes an empty one in `parent`, which only this user may then enter.
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        create_private_folder(parent)?;
        Self::remove_abandoned_in(parent);
        let (claim_path, claim) = create_claimed(parent)?;
        let folder = Self {
            path: claim_path.with_extension(EXTENSION),
            claim_path,
            _claim: claim,
        };
        fs::create_dir(&folder.path)?;
        Ok(folder)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes those in `parent` whose process has died. What fails is tried again by the next call.
    pub fn remove_abandoned_in(parent: &Path) {
        remove_abandoned(parent);
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let path = entry.path();
            if entry.file_name().to_string_lossy().starts_with(PREFIX)
                && path.extension().is_some_and(|it| it == EXTENSION)
                && !path.with_extension("tmp").exists()
            {
                let _ = fs::remove_dir_all(path);
            }
        }
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        // What stays here has lost its claim, and so goes with the abandoned ones.
        let _ = fs::remove_dir_all(&self.path);
        let _ = fs::remove_file(&self.claim_path);
    }
}
