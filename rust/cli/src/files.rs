//! Finding, reading and writing files.
//!
//! No read is unbounded, and no write leaves half a file. A path of `-` is standard input or
//! output. Errors in reading do not name the file, since each command shows that in its own way.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ghost_core::container::MAGIC;
use ghost_core::share_code::{self, ShareCodeError};
use ghost_core::{Document, Limits};

use crate::Usage;

/// The files that a command works on.
#[derive(clap::Args)]
pub struct Inputs {
    /// Ghosts, replays or texts with a share code. A folder stands for every .ghost and .replay file below it
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,
}

impl Inputs {
    /// The files in the order given, each folder's by name.
    pub fn list(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for path in &self.paths {
            if !path.is_dir() {
                files.push(path.clone());
                continue;
            }
            let before = files.len();
            for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
                let path = entry?.into_path();
                let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
                if (extension == "ghost" || extension == "replay") && path.is_file() {
                    files.push(path);
                }
            }
            // An empty regression suite must not pass.
            ensure!(
                files.len() > before,
                "{}: the folder holds no .ghost or .replay file",
                path.display()
            );
        }
        Ok(files)
    }
}

/// Reads a file, or standard input for `-`. `check` refuses a size above `limit`.
pub fn read_bounded(
    path: &Path,
    limit: usize,
    check: impl Fn(u64) -> Result<()>,
) -> Result<Vec<u8>> {
    let reader: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else if path.is_dir() {
        bail!("this is a folder, not a file");
    } else {
        let file = File::open(path).context("cannot open the file")?;
        check(file.metadata()?.len())?;
        Box::new(file)
    };
    let mut bytes = Vec::new();
    // A pipe has no size to check beforehand. One byte past the limit shows that there is more.
    let mut reader = reader.take(limit as u64 + 1);
    reader
        .read_to_end(&mut bytes)
        .context("cannot read the file")?;
    check(bytes.len() as u64)?;
    Ok(bytes)
}

/// The bytes of a ghost or a replay, from its file or from a text that holds its share code.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let limits = Limits::FORMAT;
    let check = |size| Ok(limits.check_file_bytes(size)?);
    let bytes = read_bounded(path, limits.file_bytes, check)?;
    if bytes.starts_with(&MAGIC) {
        return Ok(bytes);
    }
    match share_code::decode(&encoding_rs::UTF_8.decode(&bytes).0, &limits) {
        // Whoever reads these as a ghost will say what they are not.
        Err(ShareCodeError::NotFound) => Ok(bytes),
        file => Ok(file?),
    }
}

/// Reads and decodes a whole file, so that damage anywhere in it is an error.
pub fn load(path: &Path) -> Result<Document> {
    let document = Document::read(&read(path)?, &Limits::FORMAT)?;
    document.check_rest()?;
    Ok(document)
}

/// Refuses to write the result over one of the files that it is made from, by whatever name or
/// link.
pub fn check_distinct(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Ok(real) = fs::canonicalize(output) else {
        return Ok(());
    };
    let is_output = |input: &PathBuf| fs::canonicalize(input).is_ok_and(|input| input == real);
    if inputs.iter().any(is_output) {
        let name = output.display();
        bail!(Usage(format!(
            "{name} is also an input; give -o another name"
        )));
    }
    Ok(())
}

/// Replaces a file in one step, so that a failure leaves the old one whole. `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if path == "-" {
        let mut out = io::stdout();
        return Ok(out.write_all(bytes).and_then(|()| out.flush())?);
    }
    replace(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

/// [`write`] for a real path.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
        // A device or a pipe must be written to, not renamed over.
        return fs::write(path, bytes);
    }
    // A link is followed, so that it stays a link.
    ghost_save::replace(&fs::canonicalize(path).unwrap_or(path.into()), bytes)
}
