//! Recording: starting, stopping, and the steps that call the game.

mod sampler;
mod session;
mod stream;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use ghost_core::Value;
use ghost_core::replay::{Environment, Replay, ReplayRecorder};
use godot::classes::InputEvent;
use godot::global::Error;
use godot::prelude::*;

use super::node::{Mode, Session};
use super::settings::{self, BoolSetting};
use super::stage::{self, SessionScene};
use super::{Deck, SReplayRecording, hooks};
use crate::engine::files::{self, Failure};
use crate::engine::variant::{to_value, to_variant};
pub(super) use session::RecordSession;
use session::TickStart;

/// What to record.
#[derive(Debug, Default)]
pub(super) struct RecordOptions {
    pub get_state: Option<Callable>,
    /// How many snapshots' worth to keep; 0 for all.
    pub length: usize,
    pub snapshot_period: f64,
    /// The scene to note, and to load if it is given.
    pub scene: (String, Option<Gd<PackedScene>>),
    pub unchanged_game: bool,
    pub seed: Option<u64>,
}

/// A seed that does not come from the game's generator, which the game may have seeded.
pub(super) fn new_seed() -> Option<u64> {
    // Thirty-two bits are plenty, and take fewer bytes in a file.
    (BoolSetting::SeedRandom.is_on()).then(|| RandomState::new().hash_one(0) >> 32)
}

fn snapshot(get_state: &Callable) -> Result<Value, Failure> {
    to_value(&get_state.callv(&VarArray::new())).map_err(|error| {
        let cause = format!("get_state returned what a replay cannot hold: {error}");
        Failure::new(Error::ERR_INVALID_DATA, cause)
    })
}

impl Deck {
    pub fn start_recording(&mut self, plan: RecordOptions) -> Result<(), Failure> {
        self.require_off()?;
        let has_scene = !plan.scene.0.is_empty();
        let get_state = plan.get_state.as_ref();
        let user_data = get_state.filter(|_| !has_scene).map(snapshot).transpose()?;
        let mut environment = Environment {
            scene: plan.scene.0,
            unchanged_game: plan.unchanged_game,
            timers_on_ticks: has_scene && BoolSetting::TimersOnTicks.is_on(),
            seed: plan.seed.or_else(new_seed),
            ..settings::environment()
        };
        let period = (plan.snapshot_period * f64::from(environment.tick_rate)).round();
        let period = period.max(1.0) as u32;
        environment.snapshot_ticks = get_state.map_or(0, |_| period);
        let mut recorder = ReplayRecorder::new(environment.clone(), &files::limits());
        if plan.length > 0 {
            recorder.keep_last(plan.length, period);
        }

        let recording = SReplayRecording::wrap(Arc::new(recorder.clone().finish()));
        recording
            .bind()
            .set_user_data(to_variant(&user_data.unwrap_or_default()));
        self.enlist_all();
        let mut stage = SessionScene::new(self.tree(), environment);
        stage.scene_to_load = plan.scene.1;
        let session = self.with(|node| {
            node.recording = Some(recording.clone());
            node.desync_tick = -1;
            let is_ring = plan.length > 0;
            RecordSession::new(node, stage, recorder, recording, plan.get_state, is_ring)
        });
        self.set_session(Session::Recording(Box::new(session)));
        self.announce_mode(Mode::Off);
        Ok(())
    }

    /// Fills in the session's recording, and closes its stream.
    pub fn finish_recording(&mut self, mut session: RecordSession) {
        let replay = session.so_far();
        if session.is_skipping {
            self.tree().set_pause(false);
        }
        let (mut recording, stream) = (session.recording, session.stream);
        session.stage.strike();
        store(&mut recording, replay);
        if let Some(Err(failure)) = stream.map(|stream| stream.close(&recording)) {
            self.report_failure(&failure.message);
        }
    }

    /// Brings the session's recording up to date, and returns it.
    pub fn replay_so_far(&mut self) -> Option<Replay> {
        self.recording(|session| {
            let replay = session.so_far();
            store(&mut session.recording, replay);
            let recording = session.recording.bind();
            let replay = recording.replay().unwrap_or_else(|_| recording.input());
            Arc::unwrap_or_clone(replay)
        })
    }

    pub fn record_tick_begins(&mut self, delta: f64) {
        self.end_skip();
        match self.recording(|session| session.tick_begins(delta)) {
            Some(TickStart::Skip) if !self.tree().is_paused() => {
                self.recording(|session| session.is_skipping = true);
                self.tree().set_pause(true);
            }
            Some(TickStart::Snapshot(get_state)) => match snapshot(&get_state) {
                Ok(state) => drop(self.recording(|session| session.snapshot(state))),
                Err(failure) => self.fail_recording(&failure.message),
            },
            _ => {}
        }
    }

    pub fn record_tick_ends(&mut self) {
        if self.load_scene() {
            self.recording(RecordSession::between_ticks);
            return;
        }
        let outcome =
            self.recording(|session| (session.tick_ends(), session.recorder.failure().cloned()));
        match outcome {
            Some((_, Some(limit))) => {
                self.fail_recording(&format!("the recording would go {limit}"))
            }
            Some((Err(failure), None)) => self.report_failure(&failure.message),
            _ => {}
        }
    }

    pub fn record_frame_begins(&mut self) {
        self.end_skip();
        self.recording(RecordSession::frame_begins);
    }

    pub fn record_frame_ends(&mut self) {
        self.recording(RecordSession::between_ticks);
        // Code that awaited the drawing may still change the scene.
        if self.recording(|session| session.stage.environment.unchanged_game) == Some(true) {
            hooks::wake_between_ticks();
        }
    }

    pub fn record_window_input(&mut self, event: &Gd<InputEvent>) {
        if self.recording(|session| session.window_input(event)) == Some(true) {
            hooks::wake_between_ticks();
        }
    }

    /// The scene at `path`, under the name that a replay will find it by.
    pub fn scene_to_record(path: &str) -> Result<(String, Option<Gd<PackedScene>>), Failure> {
        let scene = stage::open_scene(path)?;
        let path = scene.get_path().to_string();
        settings::require_allowed(&path)?;
        Ok((path, Some(scene)))
    }

    fn end_skip(&mut self) {
        if self.recording(|session| std::mem::take(&mut session.is_skipping)) == Some(true) {
            self.tree().set_pause(false);
        }
    }

    fn fail_recording(&mut self, reason: &str) {
        self.stop();
        self.report_failure(reason);
    }

    fn report_failure(&mut self, reason: &str) {
        if !self.node.has_connections("recording_failed") {
            godot_warn!("SReplay: {reason}");
        }
        self.emit("recording_failed", vslice![reason]);
    }
}

/// Once a ring has dropped its start, the user data is the snapshot that it now starts with.
fn store(recording: &mut Gd<SReplayRecording>, replay: Replay) {
    let recording = recording.bind();
    let first_snapshot = |replay: &Replay| replay.moments().find_map(|moment| moment.snapshot);
    let (old, new) = (&recording.input().environment, &replay.environment);
    if new.snapshot_ticks > 0
        && new.origin != old.origin
        && let Some(state) = first_snapshot(&replay)
    {
        recording.set_user_data(to_variant(&state));
    }
    recording.set_input(replay);
}
