//! What a referee is told.

use crate::race::{LazyRun, Medals, VoidReason};

use super::OpponentId;

/// Something that has happened to a race. Each `early` is how many seconds before the end of the
/// present tick it did.
#[derive(Debug)]
pub enum RaceEvent {
    /// The race's scene is ready.
    Ready,
    /// The engine's `physics_frame`, before the game's own handlers of it.
    BeforeTick,
    /// One of the engine's ticks begins, before the game's nodes. It comes during a pause too.
    TickBegins {
        /// Seconds of game time.
        delta: f64,
    },
    /// The game's nodes and the recorder have had the tick. A pause keeps this from coming.
    TickEnds {
        /// Seconds of game time.
        delta: f64,
    },
    /// An idle frame begins, before the game's nodes.
    FrameBegins,
    /// The game's nodes have had the frame.
    FrameEnds,
    /// The tree has been paused or let go.
    PauseChanged,
    /// The tick that has just begun is paused, and a part of the game runs in it all the same.
    GameRunsInPause,
    /// A script is about to start, split or finish a lap, so the clock has to be up to date.
    BeforeCall,
    /// What [`RaceRequest::Continue`](super::RaceRequest::Continue) asked for.
    Continue,
    /// The settings or the level's ghosts may have changed. It ends every call of the race.
    Refresh,

    /// `start_lap()`.
    Start {
        /// In seconds.
        early: f64,
    },
    /// `pass_gate()`.
    PassGate {
        /// Counted from 0.
        index: usize,
        /// In seconds.
        early: f64,
    },
    /// `finish_lap()`.
    Finish {
        /// In seconds.
        early: f64,
    },
    /// `add_penalty()`, in seconds.
    Penalty(f64),
    /// `invalidate_lap()`, or a change of the level.
    Void(VoidReason),
    /// `abandon_lap()`.
    Abandon,
    /// `reset()`.
    Reset,
    /// A pause, a menu or a loss of focus, as it happens.
    Interrupted(VoidReason),
    /// The race is leaving the tree, perhaps only to be put somewhere else.
    Leaving,

    /// The game is about to be taken back in time. Until `RewindEnds`, no tick counts.
    RewindBegins,
    /// The character and its recording have been put back.
    Rewound {
        /// By how much game time.
        seconds: f64,
    },
    /// The game runs on.
    RewindEnds,

    /// The answer to [`Chore::KeepRun`](super::Chore::KeepRun) for a run that counts.
    RunKept {
        /// The run.
        run: LazyRun,
        /// Whether it is the new best.
        is_best: bool,
    },
    /// The answer to that if no ghost could be made of the recording.
    GhostLost,
    /// The race has these medals from now on.
    MedalsChanged(Medals),
    /// Another node shows the chosen ghost from now on.
    PlayerChanged,
    /// The game has freed a rival's node.
    RivalFreed(OpponentId),
    /// `clear_rivals()`.
    ClearRivals,
}
