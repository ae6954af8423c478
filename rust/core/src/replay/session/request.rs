//! What a session asks the extension to do.
//!
//! Many of these run the game's scripts, so the extension carries them out with nothing borrowed,
//! one at a time.

use std::sync::Arc;

use super::engine_view::EngineClock;
use super::guard_point::GuardPoint;
use super::lockstep::FramePart;
use super::node_signal::NodeSignal;
use crate::replay::{Bindings, Desync, Event};
use crate::{Error, Value};

/// One thing to do to the engine or the game. A tick moves dozens of these, so what is large is boxed.
#[derive(Debug, Clone, PartialEq)]
pub enum Request {
    /// Pause or unpause the tree.
    SetPaused(bool),
    /// Switch the physics servers on or off, and leave the tree's pause as it is.
    SetPhysicsActive(bool),
    /// Give the engine this clock, which is not the game's own.
    SetClock(EngineClock),
    /// Give the engine the game's own clock again.
    RestoreClock(EngineClock),
    /// Change the engine's tick rate alone.
    SetTickRate(u32),
    /// Switch off the engine's smoothing of frame times, and its sleep when idle.
    BeginLockstep,
    /// Switch those on again.
    EndLockstep,
    /// Give the nodes this `delta` in the part of the frame that is beginning.
    SetDelta(FramePart, f64),
    /// Have the `Timer` nodes that ignore the time scale count this step, in the part that is beginning.
    SteerTimerNodes(f64),
    /// The nodes have run. Have the tree's timers and tweens count these steps, in place of the engine's.
    SteerTimers(TimerSteps),
    /// The engine has counted: put right what it has left in the timers.
    SettleTimers,
    /// Start what [`EngineView::stopwatch_seconds`](super::EngineView::stopwatch_seconds) reads.
    StartStopwatch,
    /// Say that the recording has a frame that no playback can repeat.
    WarnOfSpoiledFrame,
    /// Keep the engine from drawing the frames that follow.
    StopDrawing,
    /// Let it draw them again.
    ResumeDrawing,
    /// Wait for so many seconds.
    Sleep(f64),
    /// Stop the wall clock, where that can be done, so that the engine reads the time that a frame
    /// was planned for.
    HoldWallClock,
    /// Let it show the true time again.
    ReleaseWallClock,
    /// Draw the frame that has ended, unless the engine has, and tell whoever awaits that.
    FinishDrawing {
        /// How many frames before it were not drawn, whose time the renderer is owed.
        missed_frames: u32,
    },
    /// Let the guards act. They can run scripts, and store or read what they need in the session.
    RunGuards(GuardPoint),
    /// Emit a sound's or a notifier's signal.
    EmitNodeSignal(NodeSignal),
    /// Tell the game's nodes of a gain or loss of the focus, with this notification.
    NotifyFocus(i32),
    /// Give the input map these bindings.
    ApplyBindings(Bindings),
    /// Put the pointer at this window pixel, for a game that asks where it is.
    MovePointer([f32; 2]),
    /// End every hover, as the pointer has left the window.
    DropHover,
    /// Put the pointer back where the watcher had it.
    ReturnPointer,
    /// Seed the global random generator.
    Seed(i64),
    /// Have the engine reach [`Hook::BetweenTicks`](super::Hook::BetweenTicks) at its next flush
    /// of events.
    WakeBetweenTicks,
    /// Replace the current scene by the recording's, in new physics worlds.
    LoadScene {
        /// The seed for the scene's member variables and `_ready` calls.
        seed: Option<i64>,
    },
    /// Emit `frame_post_draw` for a frame that is not drawn, as a game may be awaiting it.
    EmitFrameDrawn,
    /// Ask the game for its state, and give it to the recorder.
    TakeSnapshot,
    /// Give the game a state.
    RestoreSnapshot {
        /// The snapshot. Where there is none, the recording's user data stands for it.
        state: Option<Arc<Value>>,
        /// How the game is to hear of it.
        restoring: Restoring,
    },
    /// Bring the recording's stream, if it has one, up to the moment that is beginning.
    FlushStream,
    /// Stop the recording, which has reached a limit.
    FailRecording(Box<Error>),
    /// Call `_sreplay_input` with a recorded event.
    TellListeners(Box<Event>),
    /// Send a recorded event through `Input` and the tree, as if a device had.
    Inject(Box<Event>),
    /// Tell the session what is down in `Input`, through `add_held_input`.
    RecordHeldInput,
    /// Put this key, button, axis or action down in `Input`, and tell no node.
    HoldDown(Box<Event>),
    /// Switch the input map's bindings on, for recorded events to match.
    EnableBindings,
    /// Switch off the bindings that [`Self::EnableBindings`] or [`Self::Inject`] switched on.
    DisableBindings,
    /// Switch off the bindings that the game has added.
    DisableNewBindings,
    /// Make `Input`'s actions what the entered tick recorded.
    SyncActions(SyncTime),
    /// Release the actions that have gone down since the last tick, so that [`Self::SyncActions`] can
    /// press them anew.
    UndoNewPresses,
    /// Make `Input`'s keys what was recorded.
    SyncKeys,
    /// Leave nothing pressed in `Input`.
    ReleaseInput,
    /// Give the window this size in pixels.
    ResizeWindow([u32; 2]),
    /// Silence the game.
    Mute,
    /// End the silence.
    Unmute,
    /// End the short sounds that were started during a seek.
    EndShortSounds,
    /// Stop in the debugger before this tick's nodes run.
    Break(u32),
    /// Print the outcome of `--sreplay-play`, and end it.
    ReportOutcome,
    /// Give the global generator a seed that is not the recording's.
    Randomize,
    /// Undo what the session has done to nodes, the window and the input map.
    GiveBack,
    /// Emit a signal of the autoload.
    Emit(SessionSignal),
}

/// The seconds that the timers of `SceneTree.create_timer()` count in one tick or frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TimerSteps {
    /// For those that follow the time scale. `None` if the engine's own step is right.
    pub scaled: Option<f64>,
    /// For those that ignore it.
    pub unscaled: f64,
}

/// How a game is given a snapshot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Restoring {
    /// By `apply_state`, as a playback starts or passes the snapshot.
    Apply,
    /// By `shift_started`, in a seek that has no snapshot or no `apply_state`.
    Shift,
    /// By `shift_started` and then `apply_state`, in a seek.
    ShiftAndApply,
}

/// A signal that a session has the autoload emit.
#[derive(Debug, Clone, PartialEq)]
pub enum SessionSignal {
    /// `seek_finished`.
    SeekFinished,
    /// `playback_finished`.
    PlaybackFinished,
    /// `desync_detected`.
    Desync(Box<Desync>),
}

/// When `Input`'s actions are set, which decides whether the game sees an edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SyncTime {
    /// The tick has yet to begin, so a change is "just pressed" or "just released" in it.
    BeforeTick,
    /// It has begun, so a change shows no edge in it.
    InTick,
}
