//! The named steps that a recording's hooks are made of.

/// One step. A stage runs after the requests of the one before it, and so sees what they did.
#[derive(Debug, Clone, Copy)]
pub(super) enum RecordStage {
    EndPhysicsRest,
    OpenTick {
        delta: f64,
    },
    CloseTick,
    OpenFrame,
    /// The game's code that follows belongs to no moment.
    CloseMoment,
    RecordNodeSignals,
    WaitForFrame,
    PlanFrame,
}
