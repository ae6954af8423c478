//! What a `SReplayRecording` holds, and the work behind its methods.

use std::sync::Arc;

use ghost_core::Value;
use ghost_core::replay::Replay;
use godot::global::Error;
use godot::prelude::*;

use crate::engine::file_content::FileContent;
use crate::engine::files::{self, Failure};
use crate::engine::locked::{ErrorMessage, Locked};
use crate::engine::variant::{to_gstring, to_value, to_variant};

/// The state of one recording, which any thread may use. The lock is held only to copy a pointer,
/// and never while a file is packed or read.
#[derive(Default)]
pub(crate) struct RecordingState {
    content: Locked<RecordingContent>,
    /// Why the last load or save failed.
    pub(crate) error_message: ErrorMessage,
}

/// What a load replaces in one step.
#[derive(Clone, Default)]
struct RecordingContent {
    /// Empty in a new recording. Playbacks and ghosts share it, so a change makes a copy.
    replay: Arc<Replay>,
    /// The user data as scripts hold it. They change it in place, so the replay's own copy may be
    /// out of date.
    user_data: Variant,
}

impl FileContent for RecordingState {
    fn decode(&self, bytes: &[u8]) -> Result<(), Failure> {
        self.set_replay(Arc::new(Replay::from_bytes(bytes, &files::limits())?));
        Ok(())
    }

    fn bytes(&self) -> Result<Vec<u8>, Failure> {
        if self.is_empty() {
            let cause = "this recording holds no tick";
            return Err(Failure::new(Error::ERR_UNCONFIGURED, cause));
        }
        Ok(self.replay()?.to_bytes(&files::limits())?)
    }

    fn error_message(&self) -> &ErrorMessage {
        &self.error_message
    }
}

impl RecordingState {
    pub fn get_user_data(&self) -> Variant {
        self.content.with(|it| it.user_data.clone())
    }

    pub fn set_user_data(&self, user_data: Variant) {
        self.content.set(|it| &mut it.user_data, user_data);
    }

    pub fn get_max_tick(&self) -> i64 {
        self.input().ticks().into()
    }

    pub fn get_duration(&self) -> f64 {
        self.input().duration()
    }

    pub fn get_tick_rate(&self) -> i64 {
        self.input().environment.tick_rate.into()
    }

    pub fn get_scene_path(&self) -> GString {
        to_gstring(&self.input().environment.scene)
    }

    pub fn get_differences(&self) -> PackedStringArray {
        let differences = (self.input().environment).differences(&super::settings::environment());
        differences.iter().map(|text| to_gstring(text)).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.input().ticks() == 0
    }

    pub fn is_incomplete(&self) -> bool {
        self.input().incomplete
    }

    /// The replay, with `user_data` as it is at this moment. Fails if that is no plain value.
    ///
    /// It converts all of the user data, and copies the replay if that has changed. Use `input`
    /// where the user data does not matter.
    pub fn replay(&self) -> Result<Arc<Replay>, Failure> {
        let content = self.content.with(|it| it.clone());
        let (mut replay, user_data) = (content.replay, plain(&content.user_data)?);
        if replay.user_data != user_data {
            Arc::make_mut(&mut replay).user_data = user_data;
        }
        Ok(replay)
    }

    /// The replay as it is stored, whose `user_data` may be out of date.
    pub fn input(&self) -> Arc<Replay> {
        self.content.with(|it| Arc::clone(&it.replay))
    }

    /// The user data as the core's value. Fails if it holds something that a file cannot, such as
    /// an object.
    pub fn plain_user_data(&self) -> Result<Value, Failure> {
        plain(&self.get_user_data())
    }

    /// Replaces the replay, and keeps the user data that scripts hold.
    pub fn set_input(&self, replay: Replay) {
        self.content.set(|it| &mut it.replay, Arc::new(replay));
    }

    /// Replaces the replay, and takes the user data from it.
    pub fn set_replay(&self, replay: Arc<Replay>) {
        let user_data = to_variant(&replay.user_data);
        self.content
            .set(|it| it, RecordingContent { replay, user_data });
    }
}

fn plain(user_data: &Variant) -> Result<Value, Failure> {
    to_value(user_data)
        .map_err(|error| Failure::new(Error::ERR_INVALID_DATA, format!("user_data: {error}")))
}

/// Reads the replay of a `.replay` or `.ghost` file. A failure names the file.
pub(super) fn read_replay(path: &GString) -> Result<Replay, Failure> {
    Replay::from_bytes(files::read(path)?.as_slice(), &files::limits())
        .map_err(|error| Failure::from(error).in_file(path))
}
