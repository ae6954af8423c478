//! On Windows, a save claims its temporary file by having it open. A lock would keep readers out
//! of the finished file, from the rename until the file is closed.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

const FILE_SHARE_DELETE: u32 = 4;

/// Claims a file that was just made. It has been open since, so nobody else can have it.
pub fn take(_file: &File, _path: &Path) -> bool {
    true
}

/// Claims the file at `path`, if no save has it: this way of opening admits no other writer.
pub fn take_abandoned(path: &Path) -> Option<File> {
    let mut options = File::options();
    options.read(true).share_mode(FILE_SHARE_DELETE);
    options.open(path).ok()
}
