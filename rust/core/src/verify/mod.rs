//! Whether running a file's replay bears out what the file claims.
//!
//! The engine opens a [`Verifier`], plays its replay, shows it each lap that the game finishes, and
//! prints the [`Report`]. Before the run, `inputs`, `presses` and `imposed` refuse what no player
//! could have given the game. During it, a [`Verification`] follows the playback and gives it its
//! `cues`. Afterwards `claim` compares the file's lap with the game's. [`obstacles`] is for the other
//! end: it tells a developer, while a lap is recorded, why it would be refused.

mod claim;
mod cues;
mod imposed;
mod inputs;
mod obstacles;
mod presses;
mod progress;
#[cfg(test)]
mod tests;
mod verdict;
mod verifier;

pub use cues::{ActionEdge, START_NOTE};
pub use imposed::USER_FILES;
pub use obstacles::{FrameDependence, SeenHabits, obstacle_in, obstacles};
pub use progress::{Verification, VerifyProgress};
pub use verdict::{LapKind, ProducedLap, Report, Verdict};
pub use verifier::{LapConduct, Playthrough, Verifier};
