//! Carries the referee's requests out, with no borrow held.
//!
//! Each of them can run a script that frees the race, so it is looked for again after every call.

use ghost_core::race::referee::{RaceEvent, RaceRequest, RaceSignal};
use godot::prelude::*;

use super::ghost_nodes;
use super::node::GhostRace;
use super::recording::LapRecording;
use super::session::RaceSession;
use crate::engine::requests::Requester;
use crate::engine::variant::to_gstring;
use crate::ghost::recorder::GhostRecorder;

impl Requester for GhostRace {
    type Request = RaceRequest;

    fn next_request(&mut self) -> Option<RaceRequest> {
        self.session.as_mut()?.referee.requests.next_request()
    }

    fn perform(this: &mut Gd<Self>, request: RaceRequest) {
        match request {
            RaceRequest::StartRecording => start_recording(this),
            RaceRequest::CatchUpRecording { seconds } => catch_up_recording(this, seconds),
            RaceRequest::Ghost(id, order) => ghost_nodes::perform(this, id, order),
            RaceRequest::ShowGhosts | RaceRequest::HideGhosts => {
                ghost_nodes::apply_visibility(this)
            }
            // A handler of one gate's signal may change what the next gate does, so they come one at a
            // time.
            RaceRequest::Continue => {
                let mut race = this.bind_mut();
                race.change(|session, race| session.tell(RaceEvent::Continue, race));
            }
            RaceRequest::Emit(signal) => {
                // A handler may call the race, and the signals of that call wait until every
                // handler of this one has returned.
                with_session(this, |it, _| it.referee.requests.begin_handlers());
                emit(this, signal);
                with_session(this, |it, _| it.referee.requests.end_handlers());
            }
        }
    }
}

/// Borrows the race for `work`, which must run no script. `None` if the race has been freed, or has
/// no session yet.
pub(super) fn with_session<T>(
    this: &mut Gd<GhostRace>,
    work: impl FnOnce(&mut RaceSession, &GhostRace) -> T,
) -> Option<T> {
    this.is_instance_valid()
        .then(|| this.bind_mut().with_session(work))?
}

/// Starts the recorder, and makes its recording the lap's. Starting takes a first sample, which can
/// run the game's getters.
fn start_recording(this: &mut Gd<GhostRace>) {
    let Some(recorder) = with_session(this, |it, race| it.target.recorder(race)).flatten() else {
        return;
    };
    GhostRecorder::start(recorder.clone());
    if !recorder.is_instance_valid() {
        return;
    }
    let recording = LapRecording::of(&recorder);
    with_session(this, |session, _| {
        session.recording = recording;
        // A getter that the recorder ran may have ended the lap.
        if !session.referee.timer().is_running() {
            session.recording.cancel();
        }
    });
}

/// Brings a recording that has fallen behind up to the lap's `seconds`.
fn catch_up_recording(this: &mut Gd<GhostRace>, seconds: f64) {
    let parts = with_session(this, |it, race| {
        (it.recording.get(), it.target.recorder(race))
    });
    let Some((Some(recording), recorder)) = parts else {
        return;
    };
    // A recording that has lost its recorder goes on under the new character's.
    if let Some(recorder) = recorder
        && !recording.is_attached()
    {
        GhostRecorder::resume(recorder, recording.clone());
    }
    recording.catch_up(seconds);
}

/// Gives a signal of the referee's its arguments as scripts know them, and emits it.
fn emit(this: &mut Gd<GhostRace>, signal: RaceSignal) {
    match signal {
        RaceSignal::LapStarted => this.signals().lap_started().emit(),
        RaceSignal::LapFinished { time, is_best } => {
            this.signals().lap_finished().emit(time, is_best);
        }
        RaceSignal::RaceFinished { time, is_best } => {
            this.signals().race_finished().emit(time, is_best);
        }
        RaceSignal::LapInvalidated(reason) => {
            (this.signals().lap_invalidated()).emit(&to_gstring(reason.id()));
        }
        RaceSignal::GatePassed { index, time, gap } => {
            this.signals().gate_passed().emit(index as i64, time, gap);
        }
        RaceSignal::BestChanged(run) => {
            let data = with_session(this, |it, _| it.ghosts.data(&run?)).flatten();
            this.signals().best_changed().emit(data.as_ref());
        }
        RaceSignal::GhostsChanged => this.signals().ghosts_changed().emit(),
        RaceSignal::GhostRefused { source, reason } => {
            (this.signals().ghost_refused()).emit(source as i64, &to_gstring(&reason));
        }
        RaceSignal::SaveFailed(reason) => this.signals().save_failed().emit(&to_gstring(&reason)),
    }
}
