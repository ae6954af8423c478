//! The points at which the extension's guards act. Each guard removes one cause of desync.

/// A point of a session, the same for a recording and for its playback.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GuardPoint {
    /// The session has begun, and no code of the game's has run in it.
    Began,
    /// The old scene has gone, and the recording's own is about to be loaded.
    SceneUnloaded,
    /// A node that a guard waits for has got ready. No session asks for this point.
    NodeReady,
    /// In a playback in lockstep, before the engine looks for bodies under the pointer, in a tick that
    /// the game is to run.
    BeforePicking,
    /// Before the nodes of a tick that the game runs.
    BeforeTickNodes,
    /// After a tick's last `_physics_process`.
    AfterTickNodes,
    /// After all of a recorded tick but its physics step. Its moment is still open.
    TickEnds,
    /// Before the nodes of a frame. In lockstep, only of one that the game runs.
    BeforeFrameNodes,
    /// In lockstep, before the nodes of a tick or a frame that is kept from the game. Those in
    /// process mode Always run all the same.
    BeforeKeptNodes,
    /// After a frame's last `_process`.
    AfterFrameNodes,
    /// In lockstep, the frame is about to be drawn, or its drawing left out.
    BeforeDrawing,
    /// In lockstep, the drawing is over.
    AfterDrawing,
    /// A playback is about to keep the game from running.
    Held,
    /// It is about to let the game run again.
    Released,
    /// A playback has run its last tick, and the game goes on by itself.
    Finished,
    /// The session is over.
    Ended,
}
