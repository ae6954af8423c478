//! Naming, once each, what could not be taken back.

use std::collections::HashSet;
use std::ops::Range;

use ghost_core::rewind::Tick;
use godot::prelude::*;

/// The warnings of one `GhostRewind`.
pub(super) struct Notices {
    /// The node that they come from, as text.
    speaker: String,
    /// The subjects that have had their warning.
    given: HashSet<String>,
    /// Changes that were found by a turn, each with the ticks at which it may already have been made.
    late_changes: Vec<(Range<Tick>, String)>,
}

impl Notices {
    pub fn new(speaker: String) -> Self {
        Self {
            speaker,
            given: HashSet::new(),
            late_changes: Vec::new(),
        }
    }

    /// Logs a warning, unless there has been one on this `subject`.
    pub fn give(&mut self, subject: &str, message: impl FnOnce() -> String) {
        if self.given.insert(subject.to_owned()) {
            godot_warn!("{}: {}", self.speaker, message());
        }
    }

    /// Notes that `what` was first seen to differ at `tick`, after `unread` ticks without a look.
    pub fn note_late_change(&mut self, tick: Tick, unread: u32, what: String) {
        (self.late_changes).push((tick.saturating_sub(unread)..tick, what));
    }

    /// Names a value that may be wrong at the tick that the game goes on from.
    pub fn arrive_at(&mut self, tick: Tick) {
        let doubted = (self.late_changes.iter()).find(|(ticks, _)| ticks.contains(&tick));
        if let Some((ticks, what)) = doubted.cloned() {
            self.give("late change", || {
                format!(
                    "{what} changed for the first time within {} ticks of the one that was gone back \
                     to, and may have its earlier value. It is read on every tick from now on. Raise \
                     full_scan_limit to read more from the start.",
                    ticks.len()
                )
            });
        }
        self.late_changes.retain(|(ticks, _)| ticks.end <= tick);
    }
}
