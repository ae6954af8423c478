//! Where a session is in its tick.

/// A tick's contact handlers run before any hook, so a tick can be entered before it is running.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TickPhase {
    /// No tick is under way.
    Between,
    /// The tick's input is in force, and its `_physics_process` calls have not begun.
    Entered,
    /// Its `_physics_process` calls have begun.
    Running,
}
