//! What a referee asks for.

use std::collections::VecDeque;

use super::OpponentId;
use crate::Value;
use crate::ghost::Ghost;
use crate::header::Lap;
use crate::race::{GateCrossing, GhostSource, LazyRun, RunKind, VoidReason};
use crate::verify::LapConduct;

/// Work that can run no script. All of it is done before the next event, since that may depend on it.
#[derive(Debug)]
pub enum Chore {
    /// A run of this kind has begun, so the level's ghosts of that kind are the ones to offer.
    BeginRun(RunKind),
    /// End the recording, and drop it.
    DropRecording,
    /// End the recording, and keep the run.
    KeepRun(Box<EndedRun>),
    /// Leave this in the replay that is being recorded, under this key.
    Note(&'static str, Value),
}

/// A run that is to be kept.
#[derive(Debug)]
pub struct EndedRun {
    /// Its timing, or why it is only an attempt.
    pub outcome: Result<Lap, String>,
    /// Its ghost, if that is not the recorder's.
    pub fixed_ghost: Option<Ghost>,
    /// Who drove it.
    pub driver: Driver,
    /// What a verifier wants to know of it.
    pub conduct: LapConduct,
}

/// Who drove a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Driver {
    /// The player, from start to end.
    #[default]
    Player,
    /// A replay drove some of it, so it can set no record.
    Replay,
}

/// Work that can run a game's script, which may call the race again.
#[derive(Clone, Debug, PartialEq)]
pub enum RaceRequest {
    /// Start the recorder.
    StartRecording,
    /// Bring the recording up to the lap's clock, for a tick that no recorder sampled.
    CatchUpRecording {
        /// The length that it is to have.
        seconds: f64,
    },
    /// Do this with one ghost's node.
    Ghost(OpponentId, GhostOrder),
    /// Show every ghost.
    ShowGhosts,
    /// Hide every ghost.
    HideGhosts,
    /// Emit this, between [`RaceRequests::begin_handlers`] and [`RaceRequests::end_handlers`].
    Emit(RaceSignal),
    /// Send [`RaceEvent::Continue`](super::RaceEvent::Continue).
    Continue,
}

/// What to do with the node that shows a ghost.
#[derive(Clone, Debug, PartialEq)]
pub enum GhostOrder {
    /// Make one for a rival.
    Create {
        /// For its label.
        name: String,
        /// How many rivals there were before it, for its colour.
        number: usize,
        /// What it is to play.
        run: LazyRun,
    },
    /// Make its puppet, before that is needed. The chosen ghost may have no run yet.
    Prepare,
    /// Play a run.
    Play {
        /// Which.
        run: LazyRun,
        /// From which of its seconds.
        from: f64,
    },
    /// Show one moment of a run.
    Hold {
        /// Which run.
        run: LazyRun,
        /// Which of its seconds.
        at: f64,
    },
    /// Stop playing.
    Stop,
    /// Free a rival's.
    Remove,
}

/// One of `GhostRace`'s signals, with the arguments that it has there.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each is the Godot signal of that name")]
pub enum RaceSignal {
    LapStarted,
    LapFinished { time: f64, is_best: bool },
    RaceFinished { time: f64, is_best: bool },
    LapInvalidated(VoidReason),
    GatePassed { index: usize, time: f64, gap: f64 },
    BestChanged(Option<LazyRun>),
    GhostsChanged,
    GhostRefused { source: GhostSource, reason: String },
    SaveFailed(String),
}

/// What a gate has yet to do.
#[derive(Clone, Copy, Debug)]
pub(super) enum GateWork {
    Cross(GateCrossing),
    /// The second half of a lap line's crossing.
    FlyingStart {
        early: f64,
    },
}

/// Hands out requests in the order that scripts rely on.
#[derive(Debug, Default)]
pub struct RaceRequests {
    chores: VecDeque<Chore>,
    /// Calls on other nodes. They are made even from within a handler, so that the recorder and the
    /// ghosts have started by the time that `start_lap()` returns.
    calls: VecDeque<RaceRequest>,
    /// A handler's own signals wait for it, so that every listener hears them in the same order.
    signals: VecDeque<RaceSignal>,
    /// A gate waits for the signals of the one before. A handler of `lap_finished` thus sees the
    /// finished lap, although the lap line starts another.
    pub(super) gate_work: VecDeque<GateWork>,
    is_in_handlers: bool,
}

impl RaceRequests {
    /// The next work that can run no script.
    pub fn next_chore(&mut self) -> Option<Chore> {
        self.chores.pop_front()
    }

    /// The next work that can.
    pub fn next_request(&mut self) -> Option<RaceRequest> {
        if self.is_in_handlers || !self.calls.is_empty() {
            return self.calls.pop_front();
        }
        let signal = self.signals.pop_front().map(RaceRequest::Emit);
        signal.or((!self.gate_work.is_empty()).then_some(RaceRequest::Continue))
    }

    /// Holds signals and gates back while a signal's handlers run.
    pub fn begin_handlers(&mut self) {
        self.is_in_handlers = true;
    }

    /// Lets them go on.
    pub fn end_handlers(&mut self) {
        self.is_in_handlers = false;
    }

    /// Queues a signal. `ghosts_changed` is not repeated.
    pub fn emit(&mut self, signal: RaceSignal) {
        if signal != RaceSignal::GhostsChanged || self.signals.back() != Some(&signal) {
            self.signals.push_back(signal);
        }
    }

    /// Whether `save_failed` is waiting.
    pub fn has_failed_save(&self) -> bool {
        let is_failure = |signal: &RaceSignal| matches!(signal, RaceSignal::SaveFailed(_));
        self.signals.iter().any(is_failure)
    }

    pub(super) fn chore(&mut self, chore: Chore) {
        self.chores.push_back(chore);
    }

    pub(super) fn call(&mut self, request: RaceRequest) {
        self.calls.push_back(request);
    }

    pub(super) fn order(&mut self, ghost: OpponentId, order: GhostOrder) {
        self.call(RaceRequest::Ghost(ghost, order));
    }
}
