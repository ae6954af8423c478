//! Carries a race's requests out, with no borrow held.

use ghost_core::race::LazyRun;
use godot::prelude::*;

use super::node::GhostRace;
use super::opponents::RivalOrigin;
use super::requests::{RaceRequest, RaceSignal};
use super::rival_player;
use crate::engine::requests::Requester;
use crate::ghost::player::GhostPlayer;
use crate::ghost::recorder::GhostRecorder;

impl Requester for GhostRace {
    type Request = RaceRequest;

    fn next_request(&mut self) -> Option<RaceRequest> {
        self.session.as_mut()?.requests.next()
    }

    fn perform(this: &mut Gd<Self>, request: RaceRequest) {
        match request {
            RaceRequest::StartRecording(recorder) => start_recording(this, recorder),
            RaceRequest::CatchUp(recorder, recording, seconds) => {
                let recorder = recorder.filter(Gd::is_instance_valid);
                if let Some(recorder) = recorder.filter(|_| !recording.is_attached()) {
                    GhostRecorder::resume(recorder, recording.clone());
                }
                recording.catch_up(seconds);
            }
            RaceRequest::Player(player, command) => command.perform(player),
            RaceRequest::AddMedalRival(name, run) => {
                add_rival(this, RivalOrigin::Medal, &name, run);
            }
            RaceRequest::CrossGate(crossing) => {
                let mut race = this.bind_mut();
                race.change(|session, settings| session.cross(crossing, settings));
            }
            RaceRequest::Emit(signal) => {
                set_emitting(this, true);
                emit(this, signal);
                set_emitting(this, false);
            }
        }
    }
}

/// Makes a player for `run` and enters it in the race.
pub(super) fn add_rival(
    race: &mut Gd<GhostRace>,
    origin: RivalOrigin,
    name: &GString,
    run: LazyRun,
) -> Option<Gd<GhostPlayer>> {
    let template = race.bind().settings().player();
    let (name, color) = race
        .bind()
        .session
        .as_ref()?
        .opponents
        .next_identity(name, run.label());
    // The race itself takes no child while its own are entering the tree, and one of those may be
    // the caller. Its internal child has entered before them.
    let mut parent = race.bind().lifecycle.node();
    let player = rival_player::add(&mut parent, template, &name, color)?;
    if race.is_instance_valid() {
        race.bind_mut().change(|it, _| {
            it.opponents
                .add_rival(origin, name, run, player.clone(), &mut it.requests);
        });
    }
    Some(player)
}

fn start_recording(race: &mut Gd<GhostRace>, recorder: Gd<GhostRecorder>) {
    if recorder.is_instance_valid() {
        GhostRecorder::start(recorder.clone());
    }
    if !(race.is_instance_valid() && recorder.is_instance_valid()) {
        return;
    }
    let recording = recorder.bind().recording();
    let mut race = race.bind_mut();
    match race.session.as_mut().and_then(|it| it.run.running.as_mut()) {
        Some(running) => running.recording = recording,
        // A getter that the recorder ran has ended the lap.
        None => _ = recording.map(|recording| recording.take_capture()),
    }
}

fn set_emitting(race: &mut Gd<GhostRace>, is_emitting: bool) {
    if race.is_instance_valid()
        && let Some(session) = &mut race.bind_mut().session
    {
        session.requests.is_emitting = is_emitting;
    }
}

fn emit(race: &Gd<GhostRace>, signal: RaceSignal) {
    let signals = &mut race.signals();
    match signal {
        RaceSignal::LapStarted => signals.lap_started().emit(),
        RaceSignal::LapFinished(time, is_best) => signals.lap_finished().emit(time, is_best),
        RaceSignal::RaceFinished(time, is_best) => signals.race_finished().emit(time, is_best),
        RaceSignal::LapInvalidated(reason) => signals.lap_invalidated().emit(&reason),
        RaceSignal::GatePassed(index, time, gap) => signals.gate_passed().emit(index, time, gap),
        RaceSignal::BestChanged(data) => signals.best_changed().emit(data.as_ref()),
        RaceSignal::GhostsChanged => signals.ghosts_changed().emit(),
        RaceSignal::GhostRefused(source, reason) => {
            signals.ghost_refused().emit(source as i64, &reason);
        }
        RaceSignal::SaveFailed(reason) => signals.save_failed().emit(&reason),
    }
}
