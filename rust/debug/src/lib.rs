//! Runs a game in other processes, to test, shrink and fuzz it. The `ghost` program and the editor's
//! Runs panel are both built on this.
//!
//! A [`Game`] starts one process in a [`RunFolder`], which is also its `user://`. A [`Runner`] gives
//! such a process a job and collects the [`Run`] that it reports. [`test`], [`shrink`] and [`fuzz`]
//! each decide which runs to make.

pub mod fuzz;
mod game;
mod private;
mod run;
mod runner;
pub mod shrink;
pub mod test;

use std::io;

pub use game::{Game, ProcessEnd, RunFolder};
pub use private::entries_of;
pub use run::Run;
pub use runner::{Runner, Start};

/// Why something could not be run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system refused something.
    #[error("{what}: {cause}")]
    System {
        /// What could not be done.
        what: String,
        /// Why not.
        cause: io::Error,
    },
    /// A replay is damaged or too large.
    #[error(transparent)]
    Replay(#[from] ghost_core::Error),
    /// The game did not start its job, or cannot do it.
    #[error("{0}")]
    Game(String),
    /// An expression does not parse, or had no value at any time.
    #[error("{expression} cannot be evaluated: {cause}")]
    Expression {
        /// As the user wrote it.
        expression: String,
        /// Why not.
        cause: String,
    },
    /// A file is unfit for what was asked.
    #[error("{0}")]
    Unfit(String),
}

/// The result of running something.
pub type Result<T> = std::result::Result<T, Error>;

/// Turns an error of the system into one that says `what` could not be done.
fn cannot(what: impl std::fmt::Display) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::System {
        what: format!("cannot {what}"),
        cause,
    }
}
