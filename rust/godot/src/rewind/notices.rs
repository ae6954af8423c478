//! Naming, once each, what could not be taken back.

use std::collections::HashSet;

use godot::prelude::*;

/// What a warning is about. A session gives at most one warning on each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    /// A tween that was running at the tick gone back to.
    Tween,
    /// A connection to a lambda of a node that was freed.
    LostLambda,
    /// An `await` that began in the abandoned future.
    FutureAwait,
    /// An `await` that was waiting at the tick gone back to, and is over.
    EndedAwait,
    /// A timer of `SceneTree.create_timer()`.
    TreeTimer,
    /// `Engine.time_scale`, if it differs from that tick's.
    TimeScale,
}

/// The warnings of one `GhostRewind`.
pub(super) struct Notices {
    /// The node that they come from, as text.
    speaker: String,
    /// The subjects that have had their warning. A player rewinds often, and the same warning would
    /// fill the log.
    given: HashSet<Subject>,
}

impl Notices {
    pub fn new(speaker: String) -> Self {
        Self {
            speaker,
            given: HashSet::new(),
        }
    }

    /// Logs a warning, unless there has been one on this `subject`.
    pub fn give(&mut self, subject: Subject, message: impl FnOnce() -> String) {
        if self.given.insert(subject) {
            godot_warn!("{}: {}", self.speaker, message());
        }
    }
}
