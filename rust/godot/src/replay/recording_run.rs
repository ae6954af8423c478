//! A recording that is being made: the core's session, with the Godot values that go with it.
//!
//! The `polled` methods, `capture` and `check` store what a script was told, in the moment that the
//! script's code belongs to. Code that runs outside every moment is not recorded, with one
//! exception: what a scene is told while it arrives goes into the recorder's `arrival`.

use std::sync::Arc;

use ghost_core::Value;
use ghost_core::replay::session::{LetterKeys, RecordSession};
use ghost_core::replay::{InputReading, InputSource, MomentKind, Replay, fingerprint};
use godot::global::Error;
use godot::prelude::*;

use super::guards::drawn_fields;
use super::input::sampler;
use super::recording::SReplayRecording;
use super::session_engine::SessionEngine;
use super::stream::StreamFile;
use crate::engine::files::Failure;
use crate::engine::gdext::input_calls::ActionQuery;
use crate::engine::gdext::name_map::NameMap;
use crate::engine::shared_state::SharedState;
use crate::engine::variant::to_variant;

/// A recording, from its start until it is stopped.
#[derive(Debug)]
pub(super) struct RecordingRun {
    /// Decides all that happens, and holds the recorder.
    pub session: RecordSession,
    /// What `session` reads the engine through. It is a separate field so that both can be borrowed
    /// at once.
    pub engine: SessionEngine,
    /// What scripts see as `SReplay.recording`. It is only as recent as the last
    /// `update_recording`.
    pub recording: Gd<SReplayRecording>,
    /// The game's function that makes a snapshot. `None` if the recording has no snapshots.
    pub get_state: Option<Callable>,
    /// The file that the recording is written to as it is made, until a write to it fails.
    pub stream: Option<StreamFile>,
    /// Whether only the last snapshots' worth is kept. Such a ring cannot be streamed.
    pub is_ring: bool,
    /// The source index of each action's deadzone.
    pub deadzones: NameMap<u16>,
    /// The key of each name that was captured or checked.
    pub keys: NameMap<u16>,
    /// The names that the game has captured, in the order of their first use. A file imposes their
    /// values, so a trial names them as obstacles to verification.
    pub captured: Vec<StringName>,
}

impl RecordingRun {
    /// Notes what `Input` has answered. `question` is the query and its `exact_match`.
    #[inline]
    pub fn action_polled(&mut self, name: &StringName, question: (ActionQuery, bool), answer: f32) {
        let is_in_moment = self.session.action_polled(&mut self.engine).is_some();
        let Some(sampler) = &mut self.engine.sampler else {
            return;
        };
        if is_in_moment {
            sampler.action_polled(self.session.recorder(), name, question, answer);
        } else if let Some(reading) = sampler.storable_action(name) {
            self.polled_on_arrival(&InputSource::Action(name.to_string()), reading);
        }
    }

    /// Notes what the game was told of `source`, unless that would give away hidden typing.
    pub fn polled(&mut self, source: &InputSource, answer: InputReading) {
        if let InputSource::Key(code)
        | InputSource::PhysicalKey(code)
        | InputSource::KeyLabel(code) = *source
        {
            drawn_fields::note_poll(code);
        }
        if self.session.open_moment(&mut self.engine).is_some() {
            // A field that the game draws itself hides no key that the game polls.
            let has_field_keys = self
                .engine
                .sampler
                .as_ref()
                .is_some_and(|it| it.has_field_keys);
            let is_in_field = || has_field_keys || self.engine.text_fields.focused().is_some();
            let letter_keys = match self.session.letter_keys() {
                LetterKeys::Hidden if is_in_field() => LetterKeys::Hidden,
                _ => LetterKeys::Noted,
            };
            sampler::note_poll(self.session.recorder(), source, answer, letter_keys);
        } else if self.session.letter_keys() == LetterKeys::Noted || !source.is_character_key() {
            self.polled_on_arrival(source, answer);
        }
    }

    /// Notes an answer outside any moment, if it went to a scene that is arriving.
    fn polled_on_arrival(&mut self, source: &InputSource, answer: InputReading) {
        if let Some(recorder) = self.session.arriving_scene()
            && let Some(source_index) = recorder.source_index(source)
        {
            recorder.arrival().add_reading(source_index, answer);
        }
    }

    /// Notes an action's deadzone. `get_vector()` depends on it, and players change it in their
    /// settings, so a playback cannot take it from its own input map.
    pub fn deadzone_polled(&mut self, action: &StringName, deadzone: f32) {
        // `bits` marks the reading as present, which tells a deadzone of 0 from none.
        let reading = InputReading {
            bits: 1,
            ..InputReading::from_floats(&[deadzone])
        };
        let Some(recorder) = self.session.open_moment(&mut self.engine) else {
            return self.polled_on_arrival(&InputSource::Deadzone(action.to_string()), reading);
        };
        let find = || recorder.source_index(&InputSource::Deadzone(action.to_string()));
        if let Some(source_index) = self.deadzones.get_or(action, find) {
            recorder.set(source_index, reading);
        }
    }

    /// Stores `value` for a playback to give back. One that is captured outside every moment is
    /// dropped, unless a scene is arriving.
    pub fn capture(&mut self, name: &StringName, value: Value) {
        if let Some(key) = self.key(name) {
            self.session.recorder().capture(key, value);
        } else if let Some(recorder) = self.session.arriving_scene()
            && let Some(key) = recorder.key(&name.to_string())
        {
            recorder.arrival().add_capture(key, value);
        }
    }

    /// Stores a fingerprint of `value` for a playback to compare with. Idle frames come and go with
    /// the frame rate, so a check in one is not kept.
    pub fn check(&mut self, name: &StringName, value: &Value) {
        if let Some(key) = self.key(name)
            && self.session.recorder().kind() != MomentKind::Frame
        {
            self.session.recorder().check(key, fingerprint(value));
        }
    }

    /// The number that `name` is stored under. `None` outside a moment, and if the recorder can
    /// take no more names.
    fn key(&mut self, name: &StringName) -> Option<u16> {
        let recorder = self.session.open_moment(&mut self.engine)?;
        self.keys.get_or(name, || recorder.key(&name.to_string()))
    }

    /// Stores what `get_state` has returned. The snapshot of tick 0 also becomes the user data, if
    /// the game has set none.
    pub fn add_snapshot(&mut self, state: Value) {
        let recording = self.recording.state();
        if self.session.tick() == 0 && recording.get_user_data().is_nil() {
            recording.set_user_data(to_variant(&state));
        }
        self.session.recorder().snapshot(state);
    }

    /// Starts writing the recording to `path` as it is made.
    pub fn stream_to(&mut self, path: GString) -> Result<(), Failure> {
        if self.is_ring || self.stream.is_some() {
            let cause = "only a recording with no length, and no stream yet, can be streamed";
            return Err(Failure::new(Error::ERR_UNAVAILABLE, cause));
        }
        self.stream = Some(StreamFile::open(
            path,
            self.session.recorder(),
            &self.recording,
        )?);
        Ok(())
    }

    /// Writes what is new to the stream, if there is one. After a failure the stream is given up,
    /// and its file is left as it is, since that plays up to there.
    pub fn flush_stream(&mut self) -> Result<(), Failure> {
        let Some(stream) = &mut self.stream else {
            return Ok(());
        };
        let flushed = stream.flush(self.session.recorder());
        flushed.inspect_err(|_| self.stream = None)
    }

    /// Brings `recording` up to date, and returns what it then holds. This copies the recorder, so
    /// it is not for every tick.
    pub fn update_recording(&mut self) -> Arc<Replay> {
        let replay = self.session.so_far(&mut self.engine);
        let recording = self.recording.state();
        // Once a ring has dropped its start, the user data is the snapshot that it now starts with.
        if replay.environment.snapshot_ticks > 0
            && replay.environment.origin != recording.input().environment.origin
            && let Some(state) = replay.moments().find_map(|moment| moment.snapshot)
        {
            recording.set_user_data(to_variant(&state));
        }
        recording.set_input(replay);
        // User data that a file cannot hold is left out here. Saving the recording reports it.
        recording.replay().unwrap_or_else(|_| recording.input())
    }
}
