//! The named steps that a playback's hooks are made of.

use crate::replay::{Event, ViewKind};

/// How far to go towards the next tick.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Up to the frame that follows the scene's arrival in lockstep, which is not a recorded one.
    BeforeFirstFrame,
    /// Up to the next recorded frame, since a real one is about to come.
    BeforeFrame,
    /// Past the next recorded frame, since a real one is beginning.
    ThroughFrame,
    /// All the way.
    Tick,
}

/// One step. A stage runs after the requests of the one before it, and so sees what they did.
/// `hooks` has their order, and `PlaySession::run` the function of each.
#[derive(Debug, Clone)]
pub(super) enum PlayStage {
    NoteTick {
        delta: f64,
    },
    /// Skips the rest of the hook while the scene has yet to be loaded.
    WaitForScene,
    PassHeldInput,
    DeliverOverdueEvents,
    EnterTick,
    DeliverLateEvents,
    /// Gives the tree the pause that the tick began with, and goes on unless the watcher has
    /// paused.
    MatchTickPause,
    StartTickNodes,
    DeliverTickEvents {
        early: bool,
    },
    SyncTickInput,
    /// `could_run` is whether `EnterTick` found nothing to hold the tick back.
    HoldUnlessRunning {
        could_run: bool,
    },
    MatchStepPause,
    CheckTick,
    CloseTick,
    LoadScene,
    AfterSceneLoad,

    NoteFrame,
    ShowFrame,
    LeaveFrame,
    HoldOrPass(Reach),
    PassMoments(Reach),
    AfterPassing(Reach),
    MatchEventPause(Box<Event>),
    /// Seeds for an event between ticks, and has it delivered as a recorded call.
    DeliverEvent(Box<Event>),
    /// `view` is what the game was shown before the event. `is_press` is any event but a motion.
    AfterEvent {
        view: ViewKind,
        is_press: bool,
    },
    EnterTickEarly,
    SeedContacts,
    WakeIfNeeded,

    BeginSeek,
    RestoreSnapshot,
    FinishSeek,
    BreakIfDue,

    CloseLockstepFrame,
    WakeBeforeFrame,
    PassRecordedFrame,
    ShowRecordedFrame,
    HoldOrPassInLockstep,
    WaitForFrame,
    HoldWallClock,
    PlanFrame,
    PlacePointer,

    /// Ends the watcher's pause if they have unpaused the tree.
    NoticeUnpause,
    LookForSceneChange,
    SetClock,
    /// Hands an event to the game, and nothing else.
    Deliver(Box<Event>),
    DisableBindings,
    ReportDesync,
}
