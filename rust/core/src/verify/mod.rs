//! Whether running a file's replay bears out what the file claims.
//!
//! The engine opens a [`Verifier`], plays its replay, shows it each lap that the game finishes, and
//! prints the [`Report`].

mod claim;
mod imposed;
mod inputs;
mod progress;
#[cfg(test)]
mod tests;
mod verdict;
mod verifier;

pub use imposed::USER_FILES;
pub use progress::{Verification, VerifyProgress};
pub use verdict::{Report, Verdict};
pub use verifier::{Playthrough, Verifier};
