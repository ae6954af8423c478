//! Lap rules, best runs and the live gap.
//!
//! A [`LapTimer`] says whether a lap counts, [`BestRuns`] keeps the fastest that did, and a [`GhostComparison`]
//! measures the running lap against one ghost.

mod best_runs;
mod comparison;
mod file_name;
mod fixed;
mod gap;
mod lap;
mod route;
mod rules;
mod run;
mod run_store;
#[cfg(test)]
mod tests;

pub use best_runs::BestRuns;
pub use comparison::GhostComparison;
use file_name::FileNames;
pub use fixed::FixedBuffer;
use gap::GapTracker;
pub use lap::{LapTimer, TargetPose};
pub use rules::{LapRules, VoidReason, check};
pub use run::{Level, Run};
pub use run_store::{Folder, RunStore};
