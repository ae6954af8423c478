//! Why a file or a value was refused.

/// The result of reading, writing or building.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a file or a value was refused. Each message reads on its own after a file's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The magic bytes are missing.
    #[error("not a ghost or replay file")]
    Foreign,
    /// The file ends before its content does.
    #[error("the file is cut short (truncated)")]
    Truncated,
    /// A checksum does not match.
    #[error("the file is damaged or was altered: the checksum of its {0} does not match")]
    Altered(&'static str),
    /// The file's format version is above ours.
    #[error(
        "the file has format version {found}, newer than version {known} that this program reads"
    )]
    Newer {
        /// The file's version.
        found: u64,
        /// The newest version that we read.
        known: u64,
    },
    /// The file has a required section that we do not know.
    #[error("the file is from a newer program: it needs section kind {0}")]
    NewerSection(u8),
    /// The checksums match, but the content breaks a rule of the format.
    #[error("the file is damaged: {0}")]
    Malformed(String),
    /// One of the [`Limits`](crate::Limits) would be passed.
    #[error("past the {name} limit of {allowed}")]
    Limit {
        /// The limit's name.
        name: &'static str,
        /// Its value, with the unit.
        allowed: String,
    },
    /// A whole file that lacks the part that was asked for: `"ghost"` or `"replay"`.
    #[error("the file holds no {0}")]
    Missing(&'static str),
    /// The caller gave something that cannot be stored.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// Shorthand for [`Error::Malformed`].
    pub fn malformed(what: impl Into<String>) -> Self {
        Self::Malformed(what.into())
    }
}
