//! The named steps that a recording's hooks are made of.

/// One step. A stage runs after the requests of the one before it, and so sees what they did.
#[derive(Debug, Clone, Copy)]
pub(super) enum RecordStage {
    /// Lets physics run again, after the step that a scene's load left out.
    EndPhysicsRest,
    /// A tick's nodes are next, and get this `delta`.
    OpenTick { delta: f64 },
    /// The guards have checked the tick.
    CloseTick,
    /// An idle frame's nodes are next.
    OpenFrame,
    /// The game's code that follows belongs to no moment.
    CloseMoment,
    /// Stores and emits the signals that the guards have held back.
    RecordNodeSignals,
    /// In lockstep, sleeps until the coming frame is due.
    WaitForFrame,
    /// In lockstep, sets the engine's clock for it.
    PlanFrame,
}
