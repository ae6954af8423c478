//! Zip files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Cursor, Write};
use std::path::Path;

use anyhow::{Context, Result};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

/// Packs files, given by path, with an entry for each folder, and one more folder that is empty.
/// The same files give the same bytes.
pub fn pack(files: &BTreeMap<String, Vec<u8>>, empty_folder: &str) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default();
    let mut folders = BTreeSet::new();
    for (path, content) in files {
        for (end, _) in path.match_indices('/') {
            if folders.insert(&path[..end]) {
                zip.add_directory(&path[..end], options)?;
            }
        }
        zip.start_file(path, options)?;
        zip.write_all(content)?;
    }
    zip.add_directory(empty_folder, options)?;
    Ok(zip.finish()?.into_inner())
}

pub fn open(path: &Path) -> Result<ZipArchive<File>> {
    ZipArchive::new(File::open(path)?).with_context(|| format!("{} is no zip", path.display()))
}
