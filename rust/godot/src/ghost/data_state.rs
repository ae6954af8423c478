//! What a `GhostData` holds, and the work behind its methods.
//!
//! Any thread may call any of them. Each copies what it needs under the lock, which for the run is one
//! pointer, and does its work outside it. So a slow save on one thread never holds up a player on
//! another, and a load is seen whole or not at all. The methods that have a public method's name do
//! what its reference in `data.rs` says.

use std::sync::Arc;

use ghost_core::ghost::{ACTION_PREFIX, Ghost, Pose, Space, Track};
use ghost_core::race::LazyGhost;
use ghost_core::{Document, Value};
use godot::global::Error;
use godot::prelude::*;

use crate::engine::file_content::FileContent;
use crate::engine::files::{self, Failure};
use crate::engine::locked::{ErrorMessage, Locked};
use crate::engine::shared_state::SharedState;
use crate::engine::variant::{to_dictionary, to_gstring, to_pairs, to_variant};
use crate::replay::SReplayRecording;

/// Shared by a `GhostData` and every call that is under way on it.
#[derive(Default)]
pub(crate) struct GhostDataState {
    content: Locked<GhostDataContent>,
    /// Why the last load or save failed.
    error_message: ErrorMessage,
}

/// What a load replaces in one step.
#[derive(Clone, Default)]
struct GhostDataContent {
    /// All but the metadata and the replay, which scripts change in place.
    document: Document,
    /// In place of the document's ghost, one that a thread is still finishing, and its duration.
    unfinished: Option<(LazyGhost, f64)>,
    /// The very dictionary that scripts hold. It is checked for plain values only when it is saved.
    metadata: VarDictionary,
    /// The very recording that scripts hold, so a change to it is in the next save.
    replay: Option<Gd<SReplayRecording>>,
}

impl FileContent for GhostDataState {
    /// A file with only a replay is refused, as the object would be empty after a load that succeeded.
    fn decode(&self, bytes: &[u8]) -> Result<(), Failure> {
        let document = Document::read(bytes, &files::limits())?;
        if document.ghost.is_none() {
            return Err(ghost_core::Error::Missing("ghost").into());
        }
        self.set_document(document);
        Ok(())
    }

    /// Fails if there is no run, or if the content cannot be written within the limits of a file.
    fn bytes(&self) -> Result<Vec<u8>, Failure> {
        if self.is_empty() {
            return Err(Failure::new(
                Error::ERR_UNCONFIGURED,
                "this GhostData holds no run",
            ));
        }
        Ok(self.document()?.write(&files::limits())?)
    }

    fn error_message(&self) -> &ErrorMessage {
        &self.error_message
    }
}

impl GhostDataState {
    pub fn get_level_id(&self) -> GString {
        self.content
            .with(|it| to_gstring(&it.document.label.level_id))
    }

    pub fn set_level_id(&self, level_id: GString) {
        self.content
            .set(|it| &mut it.document.label.level_id, level_id.to_string());
    }

    pub fn get_level_revision(&self) -> i64 {
        self.content.with(|it| it.document.label.level_revision)
    }

    pub fn set_level_revision(&self, level_revision: i64) {
        self.content
            .set(|it| &mut it.document.label.level_revision, level_revision);
    }

    pub fn get_metadata(&self) -> VarDictionary {
        self.content.with(|it| it.metadata.clone())
    }

    pub fn set_metadata(&self, metadata: VarDictionary) {
        self.content.set(|it| &mut it.metadata, metadata);
    }

    pub fn get_replay(&self) -> Option<Gd<SReplayRecording>> {
        self.content.with(|it| it.replay.clone())
    }

    pub fn set_replay(&self, replay: Option<Gd<SReplayRecording>>) {
        self.content.set(|it| &mut it.replay, replay);
    }

    pub fn get_duration(&self) -> f64 {
        // The ghost itself would wait for its thread, and a finish handler asks for this at once.
        let known = self.content.with(|it| Some(it.unfinished.as_ref()?.1));
        known.unwrap_or_else(|| self.ghost().map_or(0.0, |ghost| ghost.duration()))
    }

    /// Unlike `get_duration`, this waits for a ghost that a thread is still finishing.
    pub fn is_empty(&self) -> bool {
        self.ghost().is_none()
    }

    pub fn is_3d(&self) -> bool {
        self.ghost()
            .is_some_and(|ghost| ghost.space() == Space::ThreeD)
    }

    pub fn get_lap_time(&self) -> f64 {
        let duration = self.get_duration();
        self.content.with(|it| it.document.label.lap_time(duration))
    }

    pub fn get_splits(&self) -> PackedFloat64Array {
        let lap = self.content.with(|it| it.document.label.lap.clone());
        lap.into_iter().flat_map(|lap| lap.splits).collect()
    }

    pub fn sample_transform_2d(&self, time: f64) -> Transform2D {
        self.pose_at(time)
            .map_or(Transform2D::IDENTITY, |pose| transform_2d(&pose))
    }

    pub fn sample_transform_3d(&self, time: f64) -> Transform3D {
        self.pose_at(time)
            .map_or(Transform3D::IDENTITY, |pose| transform_3d(&pose))
    }

    pub fn get_channel_names(&self) -> PackedStringArray {
        let ghost = self.ghost();
        let channels = ghost.iter().flat_map(|ghost| ghost.channels());
        channels.map(|channel| to_gstring(&channel.name)).collect()
    }

    pub fn sample_channel(&self, name: GString, time: f64) -> Variant {
        self.value_at(&name.to_string(), time)
            .map_or_else(Variant::nil, |value| to_variant(&value))
    }

    pub fn get_held_actions(&self, time: f64) -> PackedStringArray {
        let Some(ghost) = self.ghost() else {
            return PackedStringArray::new();
        };
        let held = |track: &Track| track.value_at(ghost.tick_at(time)) == Value::Bool(true);
        let actions = ghost.channels().iter().filter_map(|channel| {
            let action = channel.name.strip_prefix(ACTION_PREFIX)?;
            held(&channel.track).then_some(action)
        });
        actions.map(to_gstring).collect()
    }

    pub fn is_action_pressed(&self, action: StringName, time: f64) -> bool {
        self.value_at(&format!("{ACTION_PREFIX}{action}"), time) == Some(Value::Bool(true))
    }

    pub fn get_events(&self) -> Array<VarDictionary> {
        let Some(ghost) = self.ghost() else {
            return Array::new();
        };
        // The dictionaries share their keys, which would otherwise take a fifth of the memory.
        let [time, name, value] = ["time", "name", "value"].map(|key| key.to_variant());
        let events = ghost.events().iter().map(|event| {
            let mut entry = VarDictionary::new();
            entry.set(&time, ghost.time_of(event.tick));
            entry.set(&name, &StringName::from(&to_gstring(&event.name)));
            entry.set(&value, &to_variant(&event.value));
            entry
        });
        events.collect()
    }

    /// The run. If a thread is still finishing it, this waits, and gives `None` if that thread
    /// fails.
    ///
    /// A later `load()` replaces the `Arc` and never changes the ghost behind it, so a player can
    /// tell runs apart by their pointers.
    pub fn ghost(&self) -> Option<Arc<Ghost>> {
        let ready = self.content.with(|it| it.document.ghost.clone());
        ready.or_else(|| {
            let (unfinished, _) = self.content.with(|it| it.unfinished.clone())?;
            unfinished.get().ok().cloned()
        })
    }

    /// Everything that a file of it holds. Fails if the metadata is not plain values.
    pub fn document(&self) -> Result<Document, Failure> {
        let content = self.content.with(|it| it.clone());
        let mut document = content.document;
        if let Some((unfinished, _)) = &content.unfinished {
            document.ghost = Some(unfinished.get().map_err(Clone::clone)?.clone());
        }
        document.label.metadata = to_pairs(&content.metadata)
            .map_err(|error| Failure::new(Error::ERR_INVALID_DATA, format!("metadata: {error}")))?;
        let replay = content.replay.map(|replay| replay.state().replay());
        document.replay = replay.transpose()?;
        Ok(document)
    }

    /// Replaces everything. The metadata and the replay move out of the document, into a new
    /// dictionary and a new recording for scripts to hold.
    pub fn set_document(&self, mut document: Document) {
        let content = GhostDataContent {
            metadata: to_dictionary(&std::mem::take(&mut document.label.metadata)),
            replay: document.replay.take().map(SReplayRecording::wrap),
            unfinished: None,
            document,
        };
        self.content.set(|it| it, content);
    }

    fn pose_at(&self, time: f64) -> Option<Pose> {
        Some(self.ghost()?.pose_at(time))
    }

    /// `None` if there is no run, or it has no such channel.
    fn value_at(&self, channel: &str, time: f64) -> Option<Value> {
        let ghost = self.ghost()?;
        Some(ghost.track(channel)?.value_at(ghost.tick_at(time)))
    }

    /// Takes a ghost that a thread is still finishing, with its duration in seconds. The document
    /// must have no ghost of its own, since `ghost` would prefer that.
    pub fn set_unfinished(&self, ghost: LazyGhost, duration: f64) {
        self.content
            .set(|it| &mut it.unfinished, Some((ghost, duration)));
    }
}

/// A 2D pose as Godot's transform.
fn transform_2d(pose: &Pose) -> Transform2D {
    let vector = |vector: glam::DVec3| Vector2::new(vector.x as f32, vector.y as f32);
    let [a, b, ..] = columns(pose).map(vector);
    Transform2D::from_cols(a, b, vector(pose.position))
}

/// A 3D pose as Godot's transform.
fn transform_3d(pose: &Pose) -> Transform3D {
    let vector = |vector: glam::DVec3| Vector3::from_array(vector.as_vec3().to_array());
    let [a, b, c] = columns(pose).map(vector);
    Transform3D::from_cols(a, b, c, vector(pose.position))
}

/// The axes of a pose's basis, scaled.
fn columns(pose: &Pose) -> [glam::DVec3; 3] {
    let basis = glam::DMat3::from_quat(pose.rotation);
    [
        basis.x_axis * pose.scale.x,
        basis.y_axis * pose.scale.y,
        basis.z_axis * pose.scale.z,
    ]
}
