//! `SReplayRecording`: a replay as scripts hold it.
//!
//! The methods only pass on to `RecordingState`, which any thread can use without borrowing the
//! object. The class has more of them in `dictionary` and in `launch/saves/api.rs`.

use std::sync::Arc;

use ghost_core::replay::Replay;
use godot::classes::{GDExtensionManager, ResourceLoader, Script};
use godot::global::Error;
use godot::prelude::*;

use super::recording_state::{RecordingState, read_replay};
use crate::engine::file_content::FileContent;
use crate::engine::files::Failure;
use crate::engine::gdext::accessors::accessors_without_borrow;
use crate::engine::shared_state::{HasSharedState, SharedState};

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
    #[var(get = max_tick_getter, no_set)]
    max_tick: PhantomVar<i64>,
    /// Its length in seconds at the recorded tick rate. Read-only.
    #[var(get = duration_getter, no_set)]
    duration: PhantomVar<f64>,
    /// Any plain value that the game wants to keep with it. It starts as the first snapshot.
    #[var(get = user_data_getter, set = user_data_setter)]
    user_data: PhantomVar<Variant>,
    state: Arc<RecordingState>,
}

accessors_without_borrow! {
    SReplayRecording,
    get {
        max_tick_getter => get_max_tick,
        duration_getter => get_duration,
        user_data_getter => get_user_data
    }
    set {
        user_data_setter => set_user_data
    }
}

impl HasSharedState for SReplayRecording {
    type State = RecordingState;

    fn state_field(&self) -> &Arc<RecordingState> {
        &self.state
    }
}

#[godot_api]
impl SReplayRecording {
    /// Reads a `.replay` file, or the replay in a `.ghost` file. On failure nothing changes and
    /// `get_error_message()` says why. The errors are those of `GhostData.load()`.
    #[func(gd_self)]
    fn load(this: Gd<Self>, path: GString) -> Error {
        this.state().load(path)
    }

    /// Writes a file, making its folder if needed. On failure the old file stays whole.
    #[func(gd_self)]
    fn save(this: Gd<Self>, path: GString) -> Error {
        this.state().save(path)
    }

    /// Reads the bytes of a file, with the same errors as `load()`.
    #[func(gd_self)]
    fn load_from_buffer(this: Gd<Self>, bytes: PackedByteArray) -> Error {
        this.state().load_from_buffer(bytes)
    }

    /// Returns the bytes that `save()` would write. They are empty on failure.
    #[func(gd_self)]
    fn save_to_buffer(this: Gd<Self>) -> PackedByteArray {
        this.state().save_to_buffer()
    }

    /// Reads a share code, with the same errors as `load()`. The code may stand inside other text,
    /// such as a message or a link, and be broken over lines.
    #[func(gd_self)]
    fn load_from_text(this: Gd<Self>, text: GString) -> Error {
        this.state().load_from_text(text)
    }

    /// Returns a share code: all that `save()` would write, as letters and digits that are safe in
    /// a chat or a link. It is empty on failure.
    #[func(gd_self)]
    fn save_to_text(this: Gd<Self>) -> GString {
        this.state().save_to_text()
    }

    /// Returns why the last load or save failed, or an empty string if it did not.
    #[func(gd_self)]
    fn get_error_message(this: Gd<Self>) -> GString {
        this.state().get_error_message()
    }

    /// Returns `user_data`.
    #[func(gd_self)]
    fn get_user_data(this: Gd<Self>) -> Variant {
        this.state().get_user_data()
    }

    /// Sets `user_data`.
    #[func(gd_self)]
    fn set_user_data(this: Gd<Self>, user_data: Variant) {
        this.state().set_user_data(user_data)
    }

    /// Returns `max_tick`.
    #[func(gd_self)]
    fn get_max_tick(this: Gd<Self>) -> i64 {
        this.state().get_max_tick()
    }

    /// Returns `duration`.
    #[func(gd_self)]
    fn get_duration(this: Gd<Self>) -> f64 {
        this.state().get_duration()
    }

    /// Returns the physics ticks in a second when it was recorded.
    #[func(gd_self)]
    fn get_tick_rate(this: Gd<Self>) -> i64 {
        this.state().get_tick_rate()
    }

    /// Returns the scene that playing it loads, or an empty string if it loads none.
    #[func(gd_self)]
    fn get_scene_path(this: Gd<Self>) -> GString {
        this.state().get_scene_path()
    }

    /// Returns how the running game differs from the one that was recorded: its name, version,
    /// engine version, tick rate and actions. One sentence for each difference.
    #[func(gd_self)]
    fn get_differences(this: Gd<Self>) -> PackedStringArray {
        this.state().get_differences()
    }

    /// Returns `true` if it holds no tick.
    #[func(gd_self)]
    fn is_empty(this: Gd<Self>) -> bool {
        this.state().is_empty()
    }

    /// Returns `true` if it was being streamed to disk when its game ended without closing it:
    /// by a crash, a kill or the editor's Stop button.
    #[func(gd_self)]
    fn is_incomplete(this: Gd<Self>) -> bool {
        this.state().is_incomplete()
    }
}

impl SReplayRecording {
    /// Makes an `SReplay.Recording` of `replay`. It is a plain instance of this class if the
    /// autoload's script cannot be found.
    pub(crate) fn wrap(replay: Arc<Replay>) -> Gd<Self> {
        let recording = Self::new_script_instance().unwrap_or_else(Self::new_gd);
        recording.state().set_replay(replay);
        recording
    }

    /// Reads the replay of a `.replay` or `.ghost` file. It makes no object, and so works before
    /// any script is loaded.
    pub(crate) fn read(path: &GString) -> Result<Replay, Failure> {
        read_replay(path)
    }

    /// Makes an instance of the inner class `Recording` of the autoload's script, since only that
    /// fits a variable typed `SReplay.Recording`.
    ///
    /// A project may keep the addon in any folder, so the script is looked for beside the manifest
    /// that the engine has loaded.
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
