//! Whether running a file's replay bears out what the file claims.
//!
//! The engine opens a [`Trial`], plays its replay, shows it each lap that the game finishes, and
//! prints the [`Report`].

mod claim;
mod inputs;
#[cfg(test)]
mod tests;
mod trial;
mod verdict;

pub use trial::{Playthrough, Trial};
pub use verdict::{Report, Verdict};
