//! `SReplayRecording`: a replay as scripts hold it.

use std::sync::Arc;

use ghost_core::Value;
use ghost_core::replay::Replay;
use godot::classes::{ResourceLoader, Script};
use godot::global::Error;
use godot::prelude::*;

use crate::engine::files::{self, Failure};
use crate::engine::variant::{to_gstring, to_value, to_variant};

const AUTOLOAD_SCRIPT: &str = "res://addons/ghost_replay/sreplay.gd";

/// A recording of input. Scripts know it as `SReplay.Recording`.
///
/// Get one from `SReplay.recording`, `GhostData.replay` or `load()`, and assign it to
/// `SReplay.recording` to play it. Opening a stranger's file is safe: it can hold nothing but input
/// and plain values.
#[derive(GodotClass)]
#[class(init, base = RefCounted)]
pub struct SReplayRecording {
    /// How many physics ticks it holds. Read-only.
    #[var(get, no_set)]
    max_tick: PhantomVar<i64>,
    /// Its length in seconds at the recorded tick rate. Read-only.
    #[var(get, no_set)]
    duration: PhantomVar<f64>,
    /// Any plain value that the game wants to keep with it. It starts as the first snapshot.
    #[var]
    pub(super) user_data: Variant,
    replay: Arc<Replay>,
    pub(crate) error_message: GString,
}

#[godot_api]
impl SReplayRecording {
    /// Reads a `.replay` file, or the replay in a `.ghost` file. On failure nothing changes and
    /// `get_error_message()` says why. The errors are those of `GhostData.load()`.
    #[func]
    fn load(&mut self, path: GString) -> Error {
        let result = Self::read(&path).map(|replay| self.set_replay(Arc::new(replay)));
        files::report(result, &mut self.error_message)
    }

    /// Writes a file, making its folder if needed. On failure the old file stays whole.
    #[func]
    fn save(&mut self, path: GString) -> Error {
        let result = self.bytes().and_then(|bytes| files::write(&path, &bytes));
        files::report(result, &mut self.error_message)
    }

    /// Reads the bytes of a file, with the same errors as `load()`.
    #[func]
    fn load_from_buffer(&mut self, bytes: PackedByteArray) -> Error {
        let replay = Replay::from_bytes(bytes.as_slice(), &files::limits());
        let result = replay.map(|replay| self.set_replay(Arc::new(replay)));
        files::report(result.map_err(Failure::from), &mut self.error_message)
    }

    /// Returns the bytes that `save()` would write. They are empty on failure.
    #[func]
    fn save_to_buffer(&mut self) -> PackedByteArray {
        let mut buffer = PackedByteArray::new();
        let result = self.bytes().map(|bytes| buffer = bytes.into());
        files::report(result, &mut self.error_message);
        buffer
    }

    /// Returns why the last load or save failed, or an empty string if it did not.
    #[func]
    fn get_error_message(&self) -> GString {
        self.error_message.clone()
    }

    /// Returns `max_tick`.
    #[func]
    fn get_max_tick(&self) -> i64 {
        self.replay.ticks().into()
    }

    /// Returns `duration`.
    #[func]
    fn get_duration(&self) -> f64 {
        self.replay.duration()
    }

    /// Returns the physics ticks in a second when it was recorded.
    #[func]
    fn get_tick_rate(&self) -> i64 {
        self.replay.environment.tick_rate.into()
    }

    /// Returns the scene that playing it loads, or an empty string if it loads none.
    #[func]
    fn get_scene_path(&self) -> GString {
        to_gstring(&self.replay.environment.scene)
    }

    /// Returns how the running game differs from the one that was recorded: its name, version,
    /// engine version, tick rate and actions. One sentence for each difference.
    #[func]
    fn get_differences(&self) -> PackedStringArray {
        let differences = (self.replay.environment).differences(&super::settings::environment());
        differences.iter().map(|text| to_gstring(text)).collect()
    }

    /// Returns `true` if it holds no tick.
    #[func]
    fn is_empty(&self) -> bool {
        self.replay.ticks() == 0
    }

    /// Returns `true` if it was being streamed to disk when its game crashed or was killed.
    #[func]
    fn is_incomplete(&self) -> bool {
        self.replay.incomplete
    }
}

impl SReplayRecording {
    /// A new `SReplay.Recording`.
    pub(crate) fn wrap(replay: Arc<Replay>) -> Gd<Self> {
        let mut recording = Self::new_script_instance().unwrap_or_else(Self::new_gd);
        recording.bind_mut().set_replay(replay);
        recording
    }

    /// The replay of a file.
    pub(crate) fn read(path: &GString) -> Result<Replay, Failure> {
        Replay::from_bytes(files::read(path)?.as_slice(), &files::limits())
            .map_err(|error| Failure::from(error).in_file(path))
    }

    /// The replay, with `user_data` as it is now. Fails if that is no plain value.
    pub(crate) fn replay(&self) -> Result<Arc<Replay>, Failure> {
        let user_data = self.plain_user_data()?;
        let mut replay = Arc::clone(&self.replay);
        if replay.user_data != user_data {
            Arc::make_mut(&mut replay).user_data = user_data;
        }
        Ok(replay)
    }

    /// The replay, for those who do not read `user_data`.
    pub(crate) fn input(&self) -> &Arc<Replay> {
        &self.replay
    }

    pub(super) fn plain_user_data(&self) -> Result<Value, Failure> {
        to_value(&self.user_data)
            .map_err(|error| Failure::new(Error::ERR_INVALID_DATA, format!("user_data: {error}")))
    }

    /// Replaces all but `user_data`.
    pub(super) fn set_input(&mut self, replay: Replay) {
        self.replay = Arc::new(replay);
    }

    /// The file that `save()` writes.
    pub(crate) fn bytes(&self) -> Result<Vec<u8>, Failure> {
        if self.is_empty() {
            let cause = "this recording holds no tick";
            return Err(Failure::new(Error::ERR_UNCONFIGURED, cause));
        }
        Ok(self.replay()?.to_bytes(&files::limits())?)
    }

    /// Replaces all of it.
    pub(crate) fn set_replay(&mut self, replay: Arc<Replay>) {
        self.user_data = to_variant(&replay.user_data);
        self.replay = replay;
    }

    /// Only an instance of the autoload's inner class fits a variable typed `SReplay.Recording`.
    fn new_script_instance() -> Option<Gd<Self>> {
        let mut loader = ResourceLoader::singleton();
        let script = loader
            .exists(AUTOLOAD_SCRIPT)
            .then(|| loader.load(AUTOLOAD_SCRIPT))??;
        let script = script.try_cast::<Script>().ok()?;
        let mut class = script.get("Recording").try_to::<Gd<Script>>().ok()?;
        let instance = class.can_instantiate().then(|| class.call("new", &[]))?;
        instance.try_to().ok()
    }
}
