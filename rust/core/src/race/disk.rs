//! What a race needs of a file system.

/// Why a race's file cannot be read or written. Each message names the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FileError {
    /// There is no file at this path.
    #[error("{0}: the file was not found")]
    NotFound(String),
    /// The system refused, in these words.
    #[error("{0}")]
    System(String),
    /// The file's content is not a run of this level, or the run cannot be made into a file.
    #[error("{path}: {cause}")]
    Content {
        /// The file.
        path: String,
        /// What is wrong.
        cause: crate::Error,
    },
}

impl FileError {
    pub(super) fn content(path: &str) -> impl Fn(crate::Error) -> Self {
        move |cause| Self::Content {
            path: path.to_owned(),
            cause,
        }
    }
}

/// A file system. Paths have `/` between their parts.
pub trait Disk: Clone {
    /// Held for as long as a folder is locked.
    type Lock;

    /// The names that can be seen in a folder. There may be files that it does not show, since a
    /// folder can be writable and still refuse to be listed.
    fn names(&self, folder: &str) -> Vec<String>;
    /// A file's content.
    fn read(&self, path: &str) -> Result<Vec<u8>, FileError>;
    /// Replaces a file whole, or leaves it as it was.
    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), FileError>;
    /// Gives a file a path that is free.
    fn rename(&self, from: &str, to: &str) -> Result<(), FileError>;
    /// Deletes a file.
    fn remove(&self, path: &str) -> Result<(), FileError>;
    /// Makes the folder, and keeps every other race and process from saving in it.
    fn lock(&self, folder: &str) -> Result<Self::Lock, FileError>;
}

/// The path of `name` in `folder`, which may end in a slash, as `user://` does.
pub(super) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || folder.ends_with('/') {
        format!("{folder}{name}")
    } else {
        format!("{folder}/{name}")
    }
}
