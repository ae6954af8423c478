//! Finding bugs with replays.
//!
//! A recording's [`Journal`] has its errors and prints. To try other input, a replay is reduced to an
//! [`InputPlan`], which is fed to a fresh run of the game: an edited replay could not simply be
//! played, as it holds the old run's pauses and checks. A plan can be written as [`text`], made
//! shorter by [`shrink`], or continued by a [`Monkey`]. The process that starts such a run gives it a
//! [`Job`] and reads its [`Note`]s; a job's questions are [`expression`]s, and [`Fall`] is one of the
//! things that it looks out for.

mod control;
pub mod expression;
mod fall;
mod job;
mod journal;
mod monkey;
mod plan;
mod random;
mod shrink;
#[cfg(test)]
mod tests;
pub mod text;

pub use control::Control;
pub use fall::Fall;
pub use job::{Asking, Exploration, Feed, Job, Note, Problem, ProblemKind, Question};
pub use journal::{Entry, EntryKind, Journal};
pub use monkey::{Monkey, Target};
pub use plan::{Act, Feeder, Gesture, InputPlan, Step};
pub use random::Random;
pub use shrink::{Clues, Trial, shrink};
