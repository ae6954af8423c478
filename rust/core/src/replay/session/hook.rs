//! The points of Godot's main loop at which a session runs.
//!
//! The extension reaches each through a signal, a hidden node or an event of its own.
//! `docs/architecture.md` sets them beside the engine's steps.

use std::fmt;

use crate::replay::Event;

/// A point of the main loop. Those up to `FrameEnds` are in the engine's order.
#[derive(Debug, Clone, Copy)]
pub enum Hook<'a> {
    /// After a tick's area and contact handlers, and before other handlers of `physics_frame`.
    PhysicsFrame,
    /// Before a tick's first `_physics_process`.
    TickBegins {
        /// The `delta` that the tick's nodes get.
        delta: f64,
    },
    /// After the autoloads' `_physics_process` or `_process`, and before the scene's.
    BeforeSceneNodes,
    /// After a tick's last `_physics_process`.
    AfterTickNodes,
    /// After all of a tick but the physics step.
    TickEnds,
    /// Outside both a tick and a frame, which is where live events come. It is reached only after
    /// a [`Request::WakeBetweenTicks`](super::Request::WakeBetweenTicks).
    BetweenTicks,
    /// Before other handlers of `process_frame`.
    FrameBegins,
    /// Before a frame's first `_process`, and after the calls that were deferred to it.
    BeforeFrameNodes,
    /// After a frame's last `_process`.
    AfterFrameNodes,
    /// After all of an idle frame but the drawing.
    FrameEnds,
    /// The main scene of a process that has just started is ready. Its first frame is next.
    Booted,
    /// A node has been added to the root outside a tick, as a new scene is.
    SceneAdded {
        /// Whether it is the current scene.
        is_current: bool,
    },
    /// The editor has suspended the game. No hook follows until [`Self::Resumed`].
    Suspended,
    /// The game goes on, after frames that no session has heard of.
    Resumed,
    /// The tree has been paused or unpaused.
    PauseChanged,
    /// The window or the application has gained or lost the focus: Godot's notification for that.
    /// The game's nodes get it next.
    Focus(i32),
    /// An event has changed `Input`, and no node has seen it yet.
    WindowEvent(&'a dyn IncomingEvent),
    /// No node has taken an event. The listeners get it next.
    UnhandledEvent(&'a dyn IncomingEvent),
    /// A pad has come or gone. The handlers of that signal run next.
    JoyConnection {
        /// The pad.
        device: i32,
        /// Whether it has come.
        connected: bool,
    },
    /// The listeners have had the last unhandled event or pad connection.
    ListenersDone,
}

/// An event of the engine. Copying one takes a call for each field, so it is done on demand.
pub trait IncomingEvent: fmt::Debug {
    /// Tells one event object from another.
    fn id(&self) -> i64;

    /// A copy, if it is of a kind that a replay can hold.
    fn copy(&self) -> Option<Event>;

    /// Whether it is the mouse motion `other`, going by the fields that a stretch changes.
    fn is_same_motion(&self, other: &Event) -> bool;
}
