//! What lies below a folder, and copying it.
//!
//! A listing is a snapshot of names, sizes and times. Two of one folder tell what has been written in
//! between, without reading a file.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::Path;
use std::time::SystemTime;

/// A listing stops after this many files and folders, so that no folder makes it take long.
const MOST_ENTRIES: usize = 20_000;

/// The files and folders below a root. Paths start at the root, with `/` between names.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Listing {
    /// Parents come before their children.
    pub folders: Vec<String>,
    /// The smallest come first.
    pub files: Vec<ListedFile>,
}

/// A file as it was when it was listed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListedFile {
    /// Its size.
    pub bytes: u64,
    /// Its path from the root.
    pub path: String,
    /// Tells a file that was written again at the same size.
    modified: Option<SystemTime>,
}

impl Listing {
    /// Lists `root`, through links, without what `is_skipped` and all below that. What cannot be
    /// read, or has a name that is not Unicode, is left out: the game cannot use that either.
    pub fn of(root: &Path, is_skipped: impl Fn(&str) -> bool) -> Self {
        let path_of = |entry: &walkdir::DirEntry| {
            let names = entry.path().strip_prefix(root).ok()?.iter();
            let names: Option<Vec<_>> = names.map(|name| name.to_str()).collect();
            Some(names?.join("/"))
        };
        let walk = walkdir::WalkDir::new(root).min_depth(1).follow_links(true);
        let entries = (walk.sort_by_file_name().into_iter())
            .filter_entry(|entry| path_of(entry).is_some_and(|path| !is_skipped(&path)));
        let mut listing = Self::default();
        for entry in entries.take(MOST_ENTRIES).flatten() {
            let (Some(path), Ok(metadata)) = (path_of(&entry), entry.metadata()) else {
                continue;
            };
            if metadata.is_dir() {
                listing.folders.push(path);
            } else if metadata.is_file() {
                listing.files.push(ListedFile {
                    bytes: metadata.len(),
                    path,
                    modified: metadata.modified().ok(),
                });
            }
        }
        listing.files.sort();
        listing
    }

    /// Keeps the smallest files that fit into both bounds, and returns the others.
    pub fn limit(&mut self, most_bytes: u64, most_files: usize) -> Vec<ListedFile> {
        let mut total = 0u64;
        let fitting = self.files.iter().take(most_files).take_while(|file| {
            total = total.saturating_add(file.bytes);
            total <= most_bytes
        });
        self.files.split_off(fitting.count())
    }

    /// The size of all files together.
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }

    /// The files that were made or written since the `earlier` listing.
    pub fn changed_since<'a>(&'a self, earlier: &Self) -> Vec<&'a ListedFile> {
        let known: HashSet<_> = earlier.files.iter().collect();
        Vec::from_iter(self.files.iter().filter(|file| !known.contains(file)))
    }

    /// Copies all that is listed. A file that has gone since, or may not be read, is passed over.
    pub fn copy(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::create_dir_all(to)?;
        for folder in &self.folders {
            fs::create_dir_all(to.join(folder))?;
        }
        for file in &self.files {
            let source = from.join(&file.path);
            if let Err(error) = fs::copy(&source, to.join(&file.path))
                && fs::File::open(source).is_ok()
            {
                return Err(error);
            }
        }
        Ok(())
    }

    /// Does to the folder `to` what has happened to this one, `from`, since the `earlier` listing.
    pub fn repeat_changes(&self, earlier: &Self, from: &Path, to: &Path) -> io::Result<()> {
        for file in self.changed_since(earlier) {
            let target = to.join(&file.path);
            fs::create_dir_all(target.parent().unwrap_or(to))?;
            crate::replace(&target, fs::File::open(from.join(&file.path))?)?;
        }
        // One that differs and is gone has been deleted.
        for file in earlier.changed_since(self) {
            let target = to.join(&file.path);
            if !from.join(&file.path).exists() && target.exists() {
                fs::remove_file(target)?;
            }
        }
        Ok(())
    }
}
