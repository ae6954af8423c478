//! `SReplayRecording`: a replay as scripts hold it.

use std::sync::Arc;

use ghost_core::replay::Replay;
use ghost_core::{Value, share_code};
use godot::classes::{GDExtensionManager, ResourceLoader, Script};
use godot::global::Error;
use godot::prelude::*;

use crate::engine::files::{self, Failure};
use crate::engine::locked::{ErrorMessage, Locked};
use crate::engine::variant::{to_gstring, to_value, to_variant};

/// Two files that lie side by side, in whichever folder the project keeps the addon.
const MANIFEST: &str = "ghost_replay.gdextension";
const AUTOLOAD_SCRIPT: &str = "sreplay.gd";

/// A recording of input. Scripts know it as `SReplay.Recording`.
///
/// Get one from `SReplay.recording`, `GhostData.replay` or `load()`, and assign it to
/// `SReplay.recording` to play it. Opening a stranger's file is safe: it can hold nothing but input
/// and plain values. Every method works on any thread, also on one recording from several at once.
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
    #[var(get, set)]
    user_data: PhantomVar<Variant>,
    content: Locked<RecordingContent>,
    pub(crate) error_message: ErrorMessage,
}

/// What a load replaces in one step.
#[derive(Clone, Default)]
struct RecordingContent {
    replay: Arc<Replay>,
    /// Scripts change it in place, so the replay's own copy may be out of date.
    user_data: Variant,
}

#[godot_api]
impl SReplayRecording {
    /// Reads a `.replay` file, or the replay in a `.ghost` file. On failure nothing changes and
    /// `get_error_message()` says why. The errors are those of `GhostData.load()`.
    #[func]
    fn load(&self, path: GString) -> Error {
        let result = Self::read(&path).map(|replay| self.set_replay(Arc::new(replay)));
        self.error_message.report(result)
    }

    /// Writes a file, making its folder if needed. On failure the old file stays whole.
    #[func]
    fn save(&self, path: GString) -> Error {
        let result = self.bytes().and_then(|bytes| files::write(&path, &bytes));
        self.error_message.report(result)
    }

    /// Reads the bytes of a file, with the same errors as `load()`.
    #[func]
    fn load_from_buffer(&self, bytes: PackedByteArray) -> Error {
        self.error_message.report(self.decode(bytes.as_slice()))
    }

    /// Returns the bytes that `save()` would write. They are empty on failure.
    #[func]
    fn save_to_buffer(&self) -> PackedByteArray {
        self.error_message.value_or_empty(self.bytes()).into()
    }

    /// Reads a share code, with the same errors as `load()`. The code may stand inside other text,
    /// such as a message or a link, and be broken over lines.
    #[func]
    fn load_from_text(&self, text: GString) -> Error {
        let result = files::read_share_code(&text).and_then(|bytes| self.decode(&bytes));
        self.error_message.report(result)
    }

    /// Returns a share code: all that `save()` would write, as letters and digits that are safe in
    /// a chat or a link. It is empty on failure.
    #[func]
    fn save_to_text(&self) -> GString {
        let code = self.bytes().map(|bytes| share_code::encode(&bytes));
        GString::from(&self.error_message.value_or_empty(code))
    }

    /// Returns why the last load or save failed, or an empty string if it did not.
    #[func]
    fn get_error_message(&self) -> GString {
        self.error_message.get()
    }

    /// Returns `user_data`.
    #[func]
    pub(super) fn get_user_data(&self) -> Variant {
        self.content.with(|it| it.user_data.clone())
    }

    /// Sets `user_data`.
    #[func]
    pub(super) fn set_user_data(&self, user_data: Variant) {
        self.content.set(|it| &mut it.user_data, user_data);
    }

    /// Returns `max_tick`.
    #[func]
    fn get_max_tick(&self) -> i64 {
        self.input().ticks().into()
    }

    /// Returns `duration`.
    #[func]
    fn get_duration(&self) -> f64 {
        self.input().duration()
    }

    /// Returns the physics ticks in a second when it was recorded.
    #[func]
    fn get_tick_rate(&self) -> i64 {
        self.input().environment.tick_rate.into()
    }

    /// Returns the scene that playing it loads, or an empty string if it loads none.
    #[func]
    fn get_scene_path(&self) -> GString {
        to_gstring(&self.input().environment.scene)
    }

    /// Returns how the running game differs from the one that was recorded: its name, version,
    /// engine version, tick rate and actions. One sentence for each difference.
    #[func]
    fn get_differences(&self) -> PackedStringArray {
        let differences = (self.input().environment).differences(&super::settings::environment());
        differences.iter().map(|text| to_gstring(text)).collect()
    }

    /// Returns `true` if it holds no tick.
    #[func]
    fn is_empty(&self) -> bool {
        self.input().ticks() == 0
    }

    /// Returns `true` if it was being streamed to disk when its game crashed or was killed.
    #[func]
    fn is_incomplete(&self) -> bool {
        self.input().incomplete
    }
}

impl SReplayRecording {
    /// A new `SReplay.Recording`.
    pub(crate) fn wrap(replay: Arc<Replay>) -> Gd<Self> {
        let recording = Self::new_script_instance().unwrap_or_else(Self::new_gd);
        recording.bind().set_replay(replay);
        recording
    }

    /// The replay of a file.
    pub(crate) fn read(path: &GString) -> Result<Replay, Failure> {
        Replay::from_bytes(files::read(path)?.as_slice(), &files::limits())
            .map_err(|error| Failure::from(error).in_file(path))
    }

    /// The replay, with `user_data` as it is now. Fails if that is no plain value.
    pub(crate) fn replay(&self) -> Result<Arc<Replay>, Failure> {
        let content = self.content.with(|it| it.clone());
        let (mut replay, user_data) = (content.replay, plain(&content.user_data)?);
        if replay.user_data != user_data {
            Arc::make_mut(&mut replay).user_data = user_data;
        }
        Ok(replay)
    }

    /// The replay, for those who do not read `user_data`.
    pub(crate) fn input(&self) -> Arc<Replay> {
        self.content.with(|it| Arc::clone(&it.replay))
    }

    pub(super) fn plain_user_data(&self) -> Result<Value, Failure> {
        plain(&self.get_user_data())
    }

    /// Replaces all but `user_data`.
    pub(super) fn set_input(&self, replay: Replay) {
        self.content.set(|it| &mut it.replay, Arc::new(replay));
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
    pub(crate) fn set_replay(&self, replay: Arc<Replay>) {
        let user_data = to_variant(&replay.user_data);
        self.content
            .set(|it| it, RecordingContent { replay, user_data });
    }

    fn decode(&self, bytes: &[u8]) -> Result<(), Failure> {
        self.set_replay(Arc::new(Replay::from_bytes(bytes, &files::limits())?));
        Ok(())
    }

    /// Only an instance of the autoload's inner class fits a variable typed `SReplay.Recording`.
    fn new_script_instance() -> Option<Gd<Self>> {
        let manifests = GDExtensionManager::singleton().get_loaded_extensions();
        let manifest = (manifests.as_slice().iter()).find(|path| path.get_file() == MANIFEST)?;
        let path = manifest.get_base_dir().path_join(AUTOLOAD_SCRIPT);
        let mut loader = ResourceLoader::singleton();
        // A thread that only looks in the cache cannot come to wait for another thread's load.
        let script = (loader.get_cached_ref(&path))
            .or_else(|| loader.exists(&path).then(|| loader.load(&path))?)?;
        let script = script.try_cast::<Script>().ok()?;
        let mut class = script.get("Recording").try_to::<Gd<Script>>().ok()?;
        let instance = class.can_instantiate().then(|| class.call("new", &[]))?;
        instance.try_to().ok()
    }
}

fn plain(user_data: &Variant) -> Result<Value, Failure> {
    to_value(user_data)
        .map_err(|error| Failure::new(Error::ERR_INVALID_DATA, format!("user_data: {error}")))
}
