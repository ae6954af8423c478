//! The `GhostData` class as scripts see it.
//!
//! Its methods take `Gd<Self>` and work on a shared `GhostDataState`, so that none holds a borrow
//! while it reads or writes a file.

use std::sync::Arc;

use ghost_core::Document;
use ghost_core::race::LazyGhost;
use godot::global::Error;
use godot::prelude::*;

use super::data_state::GhostDataState;
use crate::engine::file_content::FileContent;
use crate::engine::files::Failure;
use crate::engine::gdext::accessors::accessors_without_borrow;
use crate::engine::shared_state::{HasSharedState, SharedState};
use crate::replay::SReplayRecording;
use crate::scene::resources::{KEPT_ENTRY, SPAWNED_ENTRY};

/// A recorded run: what a character looked like, and optionally the replay that proves it.
///
/// Get one from `GhostRecorder.stop()` or `load()`, and give it to a `GhostPlayer`. Any number of
/// those can share one. Opening a stranger's file is safe: it can hold nothing but plain values.
/// Every method works on any thread, also on one `GhostData` from several at once.
#[derive(GodotClass)]
#[class(init, tool, base = RefCounted)]
pub struct GhostData {
    /// The length of the run in seconds of game time, or 0 if there is none. Read-only.
    #[var(get = duration_getter, no_set)]
    duration: PhantomVar<f64>,
    /// The level that the run was made on.
    #[var(get = level_id_getter, set = level_id_setter)]
    level_id: PhantomVar<GString>,
    /// The revision of the run's level. Raise it when an edit makes old runs unfair.
    #[var(get = level_revision_getter, set = level_revision_setter)]
    level_revision: PhantomVar<i64>,
    /// Your own notes, such as the player's name. Plain values only: no objects or callables.
    #[var(get = metadata_getter, set = metadata_setter)]
    metadata: PhantomVar<VarDictionary>,
    /// The `SReplay.Recording` of the run, or `null`. It is saved and loaded with the ghost.
    #[var(get = replay_getter, set = replay_setter)]
    replay: PhantomVar<Option<Gd<SReplayRecording>>>,
    /// All that it holds. A call clones the pointer, and then works with no borrow of the object.
    state: Arc<GhostDataState>,
}

accessors_without_borrow! {
    GhostData,
    get {
        duration_getter => get_duration,
        level_id_getter => get_level_id,
        level_revision_getter => get_level_revision,
        metadata_getter => get_metadata,
        replay_getter => get_replay
    }
    set {
        level_id_setter => set_level_id,
        level_revision_setter => set_level_revision,
        metadata_setter => set_metadata,
        replay_setter => set_replay
    }
}

impl HasSharedState for GhostData {
    type State = GhostDataState;

    fn state_field(&self) -> &Arc<GhostDataState> {
        &self.state
    }
}

#[godot_api]
impl GhostData {
    /// Reads a file. On failure nothing changes, and `get_error_message()` names the cause:
    /// `ERR_FILE_NOT_FOUND`, `ERR_FILE_UNRECOGNIZED` (not our format), `ERR_FILE_EOF` (cut short),
    /// `ERR_FILE_CORRUPT` (altered), `ERR_UNAVAILABLE` (from a newer version),
    /// `ERR_PARAMETER_RANGE_ERROR` (past a limit) or `ERR_DOES_NOT_EXIST` (a replay with no ghost).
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

    /// Returns `level_id`.
    #[func(gd_self)]
    fn get_level_id(this: Gd<Self>) -> GString {
        this.state().get_level_id()
    }

    /// Sets `level_id`.
    #[func(gd_self)]
    fn set_level_id(this: Gd<Self>, level_id: GString) {
        this.state().set_level_id(level_id)
    }

    /// Returns `level_revision`.
    #[func(gd_self)]
    fn get_level_revision(this: Gd<Self>) -> i64 {
        this.state().get_level_revision()
    }

    /// Sets `level_revision`.
    #[func(gd_self)]
    fn set_level_revision(this: Gd<Self>, level_revision: i64) {
        this.state().set_level_revision(level_revision)
    }

    /// Returns `metadata`.
    #[func(gd_self)]
    fn get_metadata(this: Gd<Self>) -> VarDictionary {
        this.state().get_metadata()
    }

    /// Sets `metadata`.
    #[func(gd_self)]
    fn set_metadata(this: Gd<Self>, metadata: VarDictionary) {
        this.state().set_metadata(metadata)
    }

    /// Returns `replay`.
    #[func(gd_self)]
    fn get_replay(this: Gd<Self>) -> Option<Gd<SReplayRecording>> {
        this.state().get_replay()
    }

    /// Sets `replay`.
    #[func(gd_self)]
    fn set_replay(this: Gd<Self>, replay: Option<Gd<SReplayRecording>>) {
        this.state().set_replay(replay)
    }

    /// Returns `duration`.
    #[func(gd_self)]
    fn get_duration(this: Gd<Self>) -> f64 {
        this.state().get_duration()
    }

    /// Returns `true` if it holds no run yet.
    #[func(gd_self)]
    fn is_empty(this: Gd<Self>) -> bool {
        this.state().is_empty()
    }

    /// Returns `true` if the run is of a `Node3D`.
    #[func(gd_self)]
    fn is_3d(this: Gd<Self>) -> bool {
        this.state().is_3d()
    }

    /// Returns the lap time: `duration`, or for a run that `GhostRace` timed, the time from its
    /// start to its finish, which may lie between ticks, with its penalties.
    #[func(gd_self)]
    fn get_lap_time(this: Gd<Self>) -> f64 {
        this.state().get_lap_time()
    }

    /// Returns the lap time at each gate of a lap that `GhostRace` timed.
    #[func(gd_self)]
    fn get_splits(this: Gd<Self>) -> PackedFloat64Array {
        this.state().get_splits()
    }

    /// Returns the global transform of a 2D run at `time`, which is clamped to the run.
    #[func(gd_self)]
    fn sample_transform_2d(this: Gd<Self>, time: f64) -> Transform2D {
        this.state().sample_transform_2d(time)
    }

    /// Returns the global transform of a 3D run at `time`, which is clamped to the run.
    #[func(gd_self)]
    fn sample_transform_3d(this: Gd<Self>, time: f64) -> Transform3D {
        this.state().sample_transform_3d(time)
    }

    /// Returns the stretch from `from` to `to` seconds as a new run that starts at 0, with all that was
    /// showing at `from`. Both are clamped to the run and rounded to ticks. It has the level and the
    /// metadata of this one, and neither its lap's timing nor its replay. `null` if there is no run.
    #[func(gd_self)]
    fn slice(
        this: Gd<Self>,
        from: f64,
        #[opt(default = f64::INFINITY)] to: f64,
    ) -> Option<Gd<Self>> {
        let state = this.state();
        let mut slice = Self::from_document(Document::of_ghost(state.ghost()?.slice(from, to)));
        slice.state().set_level_id(state.get_level_id());
        slice.state().set_level_revision(state.get_level_revision());
        slice
            .state()
            .set_metadata(state.get_metadata().duplicate_deep());
        // The slice names the same resources by number, and has the same spawned nodes.
        for entry in [KEPT_ENTRY, SPAWNED_ENTRY] {
            if this.has_meta(entry) {
                slice.set_meta(entry, &this.get_meta(entry));
            }
        }
        Some(slice)
    }

    /// Returns the name of every recorded channel.
    #[func(gd_self)]
    fn get_channel_names(this: Gd<Self>) -> PackedStringArray {
        this.state().get_channel_names()
    }

    /// Returns a channel's value at `time`, or `null` if there is no such channel.
    #[func(gd_self)]
    fn sample_channel(this: Gd<Self>, name: GString, time: f64) -> Variant {
        this.state().sample_channel(name, time)
    }

    /// Returns the recorded actions that were held at `time`.
    #[func(gd_self)]
    fn get_held_actions(this: Gd<Self>, time: f64) -> PackedStringArray {
        this.state().get_held_actions(time)
    }

    /// Returns `true` if `action` was recorded and was held at `time`.
    #[func(gd_self)]
    fn is_action_pressed(this: Gd<Self>, action: StringName, time: f64) -> bool {
        this.state().is_action_pressed(action, time)
    }

    /// Returns every event in order, each a dictionary with `time`, `name` and `value`.
    #[func(gd_self)]
    fn get_events(this: Gd<Self>) -> Array<VarDictionary> {
        this.state().get_events()
    }
}

impl GhostData {
    /// Wraps a document. One without a ghost gives an empty `GhostData`.
    pub(crate) fn from_document(document: Document) -> Gd<Self> {
        let data = Self::new_gd();
        data.state().set_document(document);
        data
    }

    /// Wraps a run whose ghost a thread is still finishing. Whatever needs the ghost waits for it.
    /// `rest` is the document without that ghost, and `duration` is the ghost's, in seconds.
    pub(crate) fn from_unfinished(rest: Document, ghost: LazyGhost, duration: f64) -> Gd<Self> {
        let data = Self::from_document(rest);
        data.state().set_unfinished(ghost, duration);
        data
    }

    /// Reads a file that must hold a ghost.
    pub(crate) fn open(path: &GString) -> Result<Gd<Self>, Failure> {
        let data = Self::new_gd();
        data.state().read(path)?;
        Ok(data)
    }
}
