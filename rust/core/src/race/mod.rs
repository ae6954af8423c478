//! Lap rules, gates, best runs and the live gap.
//!
//! The [`referee`] runs a race, and is made of the rest. A [`GateTracker`] finds the gates that the
//! player crosses, and [`CourseProgress`] says what a crossing does. A [`LapTimer`] is the clock, and
//! applies the `rules`. A [`GhostComparison`] measures the running lap against one ghost. Beside the
//! referee, a [`GhostLibrary`] keeps a level's fastest runs.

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
mod medals;
mod moving_part;
pub mod referee;
mod route;
mod rules;
mod run;
mod run_store;
mod save_job;
#[cfg(test)]
mod tests;

pub use comparison::GhostComparison;
pub use course::{CourseProgress, GateAction};
pub use disk::{Disk, FileError};
pub use fixed::FixedBuffer;
use gap::GapTracker;
pub use gates::{Direction, Gate, GateCrossing, GateRole, GateTracker};
pub use lap::{LapMemory, LapStart, LapTimer, TargetPose, Travel};
pub use lazy_run::{LazyGhost, LazyRun};
pub use library::{GhostChoice, GhostLibrary, GhostSource, KeptRuns, LibraryPaths};
pub use medals::{Medal, Medals};
pub use moving_part::{GhostPath, MovingPartFinder};
pub use rules::{LapRules, VoidReason, check};
pub use run::{Level, LevelNaming, Run, RunKind};
pub use save_job::SaveJob;
