//! `ghost encode` and `ghost decode`: files to share codes and back.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ghost_core::{Document, Limits, share_code};

use crate::files;

/// Print a ghost or a replay as a share code, for a chat, a link or a text field
#[derive(clap::Args)]
pub struct EncodeArgs {
    /// A ghost or a replay, or - for standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Leave out the replay that a ghost carries. Whoever has it can send in the lap as their own
    #[arg(long)]
    without_replay: bool,
}

/// Write the ghost or replay in a share code to a file
///
/// The code may stand inside other text and be broken over lines. The other commands read such a
/// text as well as a file, so this is needed only for a game.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ghost decode message.txt -o friend.ghost")]
pub struct DecodeArgs {
    /// A file of text, or - for standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// The file to write. It is replaced only by a whole file
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
}

/// Prints the code on one line.
pub fn encode(args: &EncodeArgs) -> Result<()> {
    let mut bytes = read_checked(&args.input)?;
    if args.without_replay {
        bytes = without_replay(&bytes).with_context(|| args.input.display().to_string())?;
    }
    let line = share_code::encode(&bytes) + "\n";
    files::write(Path::new("-"), line.as_bytes())
}

/// Writes the bytes that the code holds, unchanged.
pub fn decode(args: &DecodeArgs) -> Result<()> {
    files::check_distinct(&args.output, std::slice::from_ref(&args.input))?;
    files::write(&args.output, &read_checked(&args.input)?)
}

/// A file's bytes, once all of them have been decoded, so that no damaged file is passed on.
fn read_checked(path: &Path) -> Result<Vec<u8>> {
    let checked = files::read(path).and_then(|bytes| {
        Document::read(&bytes, &Limits::FORMAT)?.check_rest()?;
        Ok(bytes)
    });
    checked.with_context(|| path.display().to_string())
}

/// The same file with only its ghost. It fails if there is none.
fn without_replay(bytes: &[u8]) -> ghost_core::Result<Vec<u8>> {
    let mut document = Document::read(bytes, &Limits::FORMAT)?;
    document.replay = None;
    if document.ghost.is_none() {
        return Err(ghost_core::Error::Missing("ghost"));
    }
    document.write(&Limits::FORMAT)
}
