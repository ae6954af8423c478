//! The methods by which scripts load and save a `GhostData` or a recording.
//!
//! A class says how it becomes bytes and back, and gets the rest from here. Each method has the name of
//! the public one, keeps its outcome for `get_error_message()`, and logs nothing.

use ghost_core::share_code;
use godot::global::Error;
use godot::prelude::*;

use super::files::{self, Failure};
use super::locked::ErrorMessage;

/// The state of an object that is stored as one file, in a buffer or as a share code.
pub(crate) trait FileContent {
    /// Encodes it as a whole file. That may take long, so call it under no borrow.
    fn bytes(&self) -> Result<Vec<u8>, Failure>;

    /// Replaces all of it with a file's content, or changes nothing. `bytes` may be a stranger's.
    fn decode(&self, bytes: &[u8]) -> Result<(), Failure>;

    /// Where it keeps the outcome of its last load or save.
    fn error_message(&self) -> &ErrorMessage;

    /// As [`load`](Self::load), for a caller that reports the failure itself. It leaves the kept
    /// message as it is.
    fn read(&self, path: &GString) -> Result<(), Failure> {
        self.decode(files::read(path)?.as_slice())
            .map_err(|failure| failure.in_file(path))
    }

    /// Changes nothing if it fails, as do the other two ways of loading.
    fn load(&self, path: GString) -> Error {
        self.error_message().report(self.read(&path))
    }

    /// Replaces the file in one step, and makes its folders if they are missing.
    fn save(&self, path: GString) -> Error {
        let result = self.bytes().and_then(|bytes| files::write(&path, &bytes));
        self.error_message().report(result)
    }

    fn load_from_buffer(&self, bytes: PackedByteArray) -> Error {
        self.error_message().report(self.decode(bytes.as_slice()))
    }

    /// Empty if it fails, as is a share code.
    fn save_to_buffer(&self) -> PackedByteArray {
        self.error_message().value_or_empty(self.bytes()).into()
    }

    /// Loads the file in a share code that `text` holds.
    fn load_from_text(&self, text: GString) -> Error {
        let result = files::read_share_code(&text).and_then(|bytes| self.decode(&bytes));
        self.error_message().report(result)
    }

    fn save_to_text(&self) -> GString {
        let code = self.bytes().map(|bytes| share_code::encode(&bytes));
        GString::from(&self.error_message().value_or_empty(code))
    }

    /// Why the last load or save failed, or an empty string if it did not.
    fn get_error_message(&self) -> GString {
        self.error_message().get()
    }
}
