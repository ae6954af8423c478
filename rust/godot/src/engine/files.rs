//! Bounded reads and atomic writes. A failure is returned, and not logged.
//!
//! Paths are Godot's. Everything here works on any thread, and waits for a lap that is being saved
//! before it reads. A file's size is checked before any of it is in memory.

use std::path::{Path, PathBuf};

use ghost_core::container::{PREFIX_BYTES, header_bytes};
use ghost_core::header::Header;
use ghost_core::share_code::{self, ShareCodeError};
use ghost_core::{Document, Limits};
use godot::classes::file_access::ModeFlags;
use godot::classes::{FileAccess, ProjectSettings, ResourceUid};
use godot::global::Error;
use godot::prelude::*;

use super::browser;

/// How a path starts that comes from Android's file dialog.
const ANDROID_DOCUMENT: &str = "content://";

/// What went wrong, as a script is told: a code, and a message that names the cause.
#[derive(Debug, Clone)]
pub(crate) struct Failure {
    /// Part of the public interface: the reference says which cause gives which.
    pub code: Error,
    /// Starts in lower case and has no full stop, so that a caller can put more around it.
    pub message: String,
}

impl Failure {
    pub fn new(code: Error, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
        }
    }

    /// Puts the file's path before the message.
    pub fn in_file(self, path: &GString) -> Self {
        Self::new(self.code, format!("{path}: {}", self.message))
    }
}

impl From<ghost_core::Error> for Failure {
    fn from(error: ghost_core::Error) -> Self {
        use ghost_core::Error as Core;
        let code = match error {
            Core::Foreign => Error::ERR_FILE_UNRECOGNIZED,
            Core::Truncated => Error::ERR_FILE_EOF,
            Core::Altered(_) | Core::Malformed(_) => Error::ERR_FILE_CORRUPT,
            Core::Newer { .. } | Core::NewerSection(_) => Error::ERR_UNAVAILABLE,
            Core::Limit { .. } => Error::ERR_PARAMETER_RANGE_ERROR,
            Core::Missing(_) => Error::ERR_DOES_NOT_EXIST,
            Core::Invalid(_) => Error::ERR_INVALID_DATA,
        };
        Self::new(code, error.to_string())
    }
}

impl From<ShareCodeError> for Failure {
    fn from(error: ShareCodeError) -> Self {
        let code = match error {
            ShareCodeError::NotFound => Error::ERR_FILE_UNRECOGNIZED,
            ShareCodeError::CutShort => Error::ERR_FILE_EOF,
            ShareCodeError::Altered => Error::ERR_FILE_CORRUPT,
            ShareCodeError::Newer => Error::ERR_UNAVAILABLE,
            ShareCodeError::TooLarge(_) => Error::ERR_PARAMETER_RANGE_ERROR,
        };
        Self::new(code, error.to_string())
    }
}

/// Turns a result into the `Error` that a method returns. `message` is given the failure's text, or
/// is emptied after a success.
pub(crate) fn report(result: Result<(), Failure>, message: &mut GString) -> Error {
    let failure = result.err().unwrap_or_else(|| Failure::new(Error::OK, ""));
    *message = crate::engine::variant::to_gstring(&failure.message);
    failure.code
}

/// The format's limits, lowered by the project settings under `ghost_replay/limits/`. A setting
/// cannot raise one. They are read anew on each call, so a game may change them as it runs.
pub(crate) fn limits() -> Limits {
    const MIB: f64 = (1 << 20) as f64;
    let settings = ProjectSettings::singleton();
    let lowered = |name: &str, unit: f64, most: f64| {
        // A setting that is missing, not a number or not above 0 lowers nothing.
        let setting = settings.get_setting(&format!("ghost_replay/limits/{name}"));
        let number = setting
            .try_to_relaxed::<f64>()
            .ok()
            .filter(|number| *number > 0.0);
        number.map_or(most, |number| (number * unit).min(most))
    };
    let most = Limits::FORMAT;
    Limits {
        file_bytes: lowered("max_file_size_mib", MIB, most.file_bytes as f64) as usize,
        decoded_bytes: lowered("max_decoded_size_mib", MIB, most.decoded_bytes as f64) as usize,
        seconds: lowered("max_duration_seconds", 1.0, most.seconds),
        channels: lowered("max_channels", 1.0, most.channels as f64) as usize,
        depth: lowered("max_value_depth", 1.0, most.depth as f64) as usize,
    }
}

/// Reads a whole file, unless it is past the size limit. It may be inside an exported pack.
pub(crate) fn read(path: &GString) -> Result<PackedByteArray, Failure> {
    let mut file = open(path)?;
    let length = file.get_length();
    limits().check_file_bytes(length).map_err(in_file(path))?;
    Ok(file.get_buffer(length as i64))
}

/// The file in a text that holds a share code.
pub(crate) fn read_share_code(text: &GString) -> Result<Vec<u8>, Failure> {
    Ok(share_code::decode(&text.to_string(), &limits())?)
}

/// Reads and decodes a whole file.
pub(crate) fn read_document(path: &GString) -> Result<Document, Failure> {
    Document::read(read(path)?.as_slice(), &limits()).map_err(in_file(path))
}

/// Reads a file's header and none of its body, so it is quick enough to list many files. Damage to
/// the body goes unnoticed.
pub(crate) fn read_header(path: &GString) -> Result<Header, Failure> {
    let (mut file, limits) = (open(path)?, limits());
    let prefix = file.get_buffer(PREFIX_BYTES as i64);
    let length = header_bytes(prefix.as_slice(), &limits).map_err(in_file(path))?;
    file.seek(0);
    // Godot allocates what it is asked for, whatever the file holds.
    let length = file.get_length().min(length as u64);
    let bytes = file.get_buffer(length as i64);
    ghost_core::container::read_header(bytes.as_slice(), &limits).map_err(in_file(path))
}

/// Replaces the file, or leaves it as it was. Missing folders are made.
///
/// This goes through the standard library because its rename replaces the target in one step on
/// Windows too, where Godot's deletes the target first.
pub(crate) fn write(path: &GString, bytes: &[u8]) -> Result<(), Failure> {
    if path.begins_with(ANDROID_DOCUMENT) {
        return write_android_document(path, bytes);
    }
    replace(&system_path(path)?, bytes).map_err(|error| {
        let code = match error.kind() {
            std::io::ErrorKind::PermissionDenied => Error::ERR_FILE_NO_PERMISSION,
            _ => Error::ERR_FILE_CANT_WRITE,
        };
        Failure::new(code, format!("cannot write the file: {error}")).in_file(path)
    })?;
    browser::keep_changed_files();
    Ok(())
}

/// Writes to a `content://` path through Godot. Another app holds such a file, so it cannot be
/// replaced in one step, and a failure may leave it cut short.
fn write_android_document(path: &GString, bytes: &[u8]) -> Result<(), Failure> {
    let refuse = |code, cause: &str| Err(Failure::new(code, cause).in_file(path));
    let file = cfg!(target_os = "android").then(|| FileAccess::open(path, ModeFlags::WRITE));
    let Some(mut file) = file.flatten() else {
        let cause = "cannot open the document; that takes Android, Godot 4.6 or later, and a path \
                     that the player chose in a file dialog";
        return refuse(Error::ERR_FILE_CANT_OPEN, cause);
    };
    match file.store_buffer(&bytes.into()) {
        true => Ok(()),
        false => refuse(Error::ERR_FILE_CANT_WRITE, "cannot write the document"),
    }
}

/// Where the operating system keeps a file that is to be written.
///
/// It fails for a path that the standard library cannot write to: an Android document, one that
/// names no file, and `res://` in an exported game.
pub(crate) fn system_path(path: &GString) -> Result<PathBuf, Failure> {
    let refuse = |cause: &str| Err(Failure::new(Error::ERR_FILE_BAD_PATH, cause).in_file(path));
    let system = PathBuf::from(
        ProjectSettings::singleton()
            .globalize_path(path)
            .to_string(),
    );
    if path.begins_with(ANDROID_DOCUMENT) {
        return refuse("a content:// path takes only a whole file from save(); use user://");
    }
    if system.file_name().is_none() {
        return refuse("the path names no file");
    }
    // In an exported game, Godot has no folder to put in place of `res://`.
    if path.begins_with("res://") && system.is_relative() {
        return refuse("res:// is read-only in an exported game; save under user://");
    }
    Ok(system)
}

/// [`ghost_save::replace`], in a folder that may not exist yet.
fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    ghost_save::replace(path, bytes)
}

/// Opens a file for reading, once no save is under way. A missing file has a code of its own, as
/// games expect that before anything has been saved.
fn open(path: &GString) -> Result<Gd<FileAccess>, Failure> {
    super::background::wait_for_saves();
    if !FileAccess::file_exists(path) {
        return Err(
            Failure::new(Error::ERR_FILE_NOT_FOUND, "the file was not found").in_file(path),
        );
    }
    let open = || FileAccess::open(path, ModeFlags::READ).ok_or_else(FileAccess::get_open_error);
    ghost_save::despite_other_users(open)
        .map_err(|code| Failure::new(code, "cannot open the file").in_file(path))
}

/// For `map_err`: the core's error as a failure that names the file.
fn in_file(path: &GString) -> impl Fn(ghost_core::Error) -> Failure {
    move |error| Failure::from(error).in_file(path)
}

/// The path that a `uid://` stands for. Any other text is given back as it is.
pub(crate) fn resolve_uid(path_or_uid: &str) -> String {
    let uids = ResourceUid::singleton();
    let id = uids.text_to_id(path_or_uid);
    if uids.has_id(id) {
        uids.get_id_path(id).to_string()
    } else {
        path_or_uid.to_owned()
    }
}
