//! Lap rules, gates, best runs and the live gap.
//!
//! A [`GateTracker`] finds the gates that the player crosses, a [`LapTimer`] says whether the lap
//! counts, a [`GhostLibrary`] keeps the fastest that did, and a [`GhostComparison`] measures the
//! running lap against one ghost.

mod attempts;
mod best_runs;
mod comparison;
mod course;
mod disk;
mod file_name;
mod fixed;
mod gap;
mod gates;
mod lap;
mod lazy_run;
mod library;
mod moving_part;
mod route;
mod rules;
mod run;
mod run_store;
mod save_job;
#[cfg(test)]
mod tests;
mod tick_ledger;

pub use comparison::GhostComparison;
pub use course::{CourseProgress, GateAction};
pub use disk::{Disk, FileError};
pub use fixed::FixedBuffer;
use gap::GapTracker;
pub use gates::{Gate, GateCrossing, GateRole, GateTracker};
pub use lap::{LapStart, LapTimer, TargetPose};
pub use lazy_run::{LazyGhost, LazyRun};
pub use library::{GhostLibrary, GhostSource, KeptRuns, LibraryPaths};
pub use moving_part::{GhostPath, MovingPartFinder};
pub use rules::{LapRules, VoidReason, check};
pub use run::{Level, LevelNaming, Run, RunKind};
pub use save_job::SaveJob;
pub use tick_ledger::{EndedTick, TickLedger, TickStart};
