//! Emptying a folder for a while, so that a kill at any moment loses nothing.
//!
//! The folder's entries are renamed into a shelter. The name of the shelter's subfolder says what
//! the entries of the folder itself are: its own while that is `moving`, and disposable while it is
//! `aside`.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

const MOVING: &str = "moving";
const ASIDE: &str = "aside";

/// A folder whose entries can be set aside.
#[derive(Debug, Clone)]
pub struct SetAside {
    /// The folder.
    pub folder: PathBuf,
    /// Where the entries go, on the same file system.
    pub shelter: PathBuf,
    /// Whether the entry of this name stays where it is. The shelter must.
    pub stays: fn(&str) -> bool,
}

impl SetAside {
    /// Moves the entries away, and returns the folder that holds them. After a failure too, call
    /// [`put_back`](Self::put_back).
    pub fn begin(&self) -> io::Result<PathBuf> {
        self.put_back()?;
        let (moving, aside) = (self.shelter.join(MOVING), self.shelter.join(ASIDE));
        fs::create_dir_all(&moving)?;
        self.move_entries(&self.folder, &moving)?;
        fs::rename(moving, &aside)?;
        Ok(aside)
    }

    /// Deletes what came into the folder since, and puts its own entries back. It does nothing
    /// if none are aside, so every process can start with it.
    pub fn put_back(&self) -> io::Result<()> {
        let (moving, aside) = (self.shelter.join(MOVING), self.shelter.join(ASIDE));
        // The order matters: once it is called `moving` again, nothing more is deleted.
        if aside.exists() {
            for entry in self.entries(&self.folder)? {
                match entry.file_type()?.is_dir() {
                    true => fs::remove_dir_all(entry.path())?,
                    false => fs::remove_file(entry.path())?,
                }
            }
            fs::rename(aside, &moving)?;
        }
        if moving.exists() {
            self.move_entries(&moving, &self.folder)?;
            fs::remove_dir(moving)?;
        }
        Ok(())
    }

    /// Those of `folder` that do not stay.
    fn entries(&self, folder: &Path) -> io::Result<Vec<fs::DirEntry>> {
        let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        entries.retain(|entry| !(self.stays)(&entry.file_name().to_string_lossy()));
        Ok(entries)
    }

    fn move_entries(&self, from: &Path, to: &Path) -> io::Result<()> {
        for entry in self.entries(from)? {
            fs::rename(entry.path(), to.join(entry.file_name()))?;
        }
        Ok(())
    }
}
