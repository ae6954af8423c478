//! What a race leaves to be done once it is no longer borrowed.

use std::collections::VecDeque;

use ghost_core::race::{GateCrossing, GhostSource, LazyRun};
use godot::prelude::*;

use crate::ghost::data::GhostData;
use crate::ghost::player::GhostPlayer;
use crate::ghost::recorder::{GhostRecorder, GhostRecording};

/// One thing that can run a game's script.
pub(crate) enum RaceRequest {
    StartRecording(Gd<GhostRecorder>),
    /// Brings a recording up to this many seconds, under this recorder if it has lost its own.
    CatchUp(Option<Gd<GhostRecorder>>, GhostRecording, f64),
    Player(Gd<GhostPlayer>, PlayerCommand),
    /// Makes the player for a medal's ghost.
    AddMedalRival(GString, LazyRun),
    Emit(RaceSignal),
    CrossGate(GateCrossing),
}

pub(crate) enum PlayerCommand {
    SetVisible(bool),
    /// Has a rival's player copy this character, if it has nothing else to copy.
    EnsureSource(Gd<Node>),
    SetData(Gd<GhostData>),
    /// Makes the ghost's nodes before they are needed.
    MakePuppet,
    /// Plays from this time. Before 0, the ghost is shown standing at its start.
    Play(Gd<GhostData>, f64),
    Stop,
}

pub(crate) enum RaceSignal {
    LapStarted,
    LapFinished(f64, bool),
    RaceFinished(f64, bool),
    LapInvalidated(GString),
    GatePassed(i64, f64, f64),
    BestChanged(Option<Gd<GhostData>>),
    GhostsChanged,
    GhostRefused(GhostSource, GString),
    SaveFailed(GString),
}

/// Hands out requests in the order that scripts rely on.
#[derive(Default)]
pub(super) struct RaceRequests {
    /// Calls on other nodes. They are made even from within a handler, so that the recorder and the
    /// ghosts have started by the time that `start_lap()` returns.
    calls: VecDeque<RaceRequest>,
    /// A handler's own signals wait for it, so that every listener hears them in the same order.
    signals: VecDeque<RaceSignal>,
    /// A gate waits for the signals of the one before. A handler of `lap_finished` thus sees the
    /// finished lap, although the lap line starts another.
    pub crossings: VecDeque<GateCrossing>,
    /// Set while a handler runs.
    pub is_emitting: bool,
}

impl RaceRequests {
    pub fn call(&mut self, request: RaceRequest) {
        self.calls.push_back(request);
    }

    pub fn command(&mut self, player: &Gd<GhostPlayer>, command: PlayerCommand) {
        self.call(RaceRequest::Player(player.clone(), command));
    }

    pub fn emit(&mut self, signal: RaceSignal) {
        self.signals.push_back(signal);
    }

    /// Emits `ghosts_changed`, unless that is about to be.
    pub fn emit_once_ghosts_changed(&mut self) {
        if !matches!(self.signals.back(), Some(RaceSignal::GhostsChanged)) {
            self.emit(RaceSignal::GhostsChanged);
        }
    }

    pub fn has_failed_save(&self) -> bool {
        let is_failure = |signal: &RaceSignal| matches!(signal, RaceSignal::SaveFailed(_));
        self.signals.iter().any(is_failure)
    }

    pub fn next(&mut self) -> Option<RaceRequest> {
        if self.is_emitting || !self.calls.is_empty() {
            return self.calls.pop_front();
        }
        let signal = self.signals.pop_front().map(RaceRequest::Emit);
        signal.or_else(|| self.crossings.pop_front().map(RaceRequest::CrossGate))
    }
}

impl PlayerCommand {
    pub fn perform(self, mut player: Gd<GhostPlayer>) {
        if let Self::EnsureSource(character) = &self
            && player.is_instance_valid()
        {
            return super::rival_player::ensure_source(player, character);
        }
        // Setting the same run again would match its channels to the puppet again.
        let has_data = matches!(&self, Self::Play(data, _)
            if player.is_instance_valid() && player.get("data") == data.to_variant());
        // Each call can run a script that frees the player, and so can an earlier request.
        let mut call = |method: &str, arguments: &[Variant]| {
            if player.is_instance_valid() {
                player.call(method, arguments);
            }
        };
        match self {
            Self::EnsureSource(_) => {}
            Self::SetVisible(visible) => call("set_ghost_visible", vslice![visible]),
            Self::SetData(data) => call("set_data", vslice![data]),
            Self::MakePuppet => call("get_puppet", &[]),
            Self::Stop => call("stop", &[]),
            Self::Play(data, from) => {
                call("stop", &[]);
                if !has_data {
                    call("set_data", vslice![data]);
                }
                call(
                    if from < 0.0 { "seek" } else { "play" },
                    vslice![from.max(0.0)],
                );
            }
        }
    }
}
