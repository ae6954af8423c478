//! Whether running a file's replay bears out what the file claims.

mod verdict;

pub use verdict::{Report, Verdict};
