//! Lap rules, best runs and the live gap.
//!
//! A [`LapTimer`] says whether a lap counts, [`Records`] keeps the fastest that did, and a [`Chase`]
//! measures the running lap against one ghost.

mod chase;
mod file_name;
mod fixed;
mod gap;
mod lap;
mod records;
mod route;
mod rules;
mod run;
mod shelf;
#[cfg(test)]
mod tests;

pub use chase::Chase;
use file_name::FileNames;
pub use fixed::FixedBuffer;
use gap::GapTracker;
pub use lap::{LapTimer, Sighting};
pub use records::Records;
pub use rules::{Rules, Void, check};
pub use run::{Level, Run};
pub use shelf::{Folder, Shelf};
