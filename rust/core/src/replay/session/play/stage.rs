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

/// Which of the events that a script flushed during a tick.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TickEvents {
    /// Those that the game's nodes saw the effect of in that tick.
    BeforeNodes,
    /// Those that came too late for that.
    AfterNodes,
}

/// What `EnterTick` found of the engine's tick.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TickChance {
    /// Nothing stood in its way, though the recording may have no tick left.
    CouldRun,
    /// The game is held, or waits for a frame or a scene.
    HeldBack,
}

/// An event that has been delivered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PassedEvent {
    /// These come too often to look for what each has started.
    Motion,
    /// Any other.
    Press,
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
    DeliverTickEvents(TickEvents),
    SyncTickInput,
    HoldUnlessRunning(TickChance),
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
    /// `view` is what the game was shown before the event.
    AfterEvent {
        view: ViewKind,
        passed: PassedEvent,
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
