//! The `GhostData` class.

use std::sync::Arc;

use ghost_core::ghost::{ACTION_PREFIX, Ghost, Pose, Space, Track};
use ghost_core::header::{Label, Lap};
use ghost_core::{Document, Value};
use godot::global::Error;
use godot::prelude::*;

use crate::engine::files::{self, Failure};
use crate::engine::variant::{to_dictionary, to_gstring, to_pairs, to_variant};
use crate::replay::SReplayRecording;

/// A recorded run: what a character looked like, and optionally the replay that proves it.
///
/// Get one from `GhostRecorder.stop()` or `load()`, and give it to a `GhostPlayer`. Any number of
/// players can share one. Opening a stranger's file is safe: it can hold nothing but plain values.
#[derive(GodotClass)]
#[class(init, tool, base = RefCounted)]
pub struct GhostData {
    /// The length of the run in seconds of game time, or 0 if there is none. Read-only.
    #[var(get, no_set)]
    duration: PhantomVar<f64>,
    /// The level that the run was made on.
    #[var]
    level_id: GString,
    /// That level's revision. Raise it when an edit makes old runs unfair.
    #[var]
    level_revision: i64,
    /// Your own notes, such as the player's name. Plain values only: no objects or callables.
    #[var]
    metadata: VarDictionary,
    /// The `SReplay.Recording` of the run, or `null`. It is saved and loaded with the ghost.
    #[var]
    pub(crate) replay: Option<Gd<SReplayRecording>>,
    ghost: Option<Arc<Ghost>>,
    lap: Option<Lap>,
    error_message: GString,
}

#[godot_api]
impl GhostData {
    /// Reads a file. On failure nothing changes, and `get_error_message()` names the cause:
    /// `ERR_FILE_NOT_FOUND`, `ERR_FILE_UNRECOGNIZED` (not our format), `ERR_FILE_EOF` (cut short),
    /// `ERR_FILE_CORRUPT` (altered), `ERR_UNAVAILABLE` (from a newer version),
    /// `ERR_PARAMETER_RANGE_ERROR` (past a limit) or `ERR_DOES_NOT_EXIST` (a replay with no ghost).
    #[func]
    fn load(&mut self, path: GString) -> Error {
        let result = self.read(&path);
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
        let document = Document::read(bytes.as_slice(), &files::limits()).map_err(Failure::from);
        let result = document.and_then(|document| self.adopt(document));
        files::report(result, &mut self.error_message)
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

    /// Returns `duration`.
    #[func]
    fn get_duration(&self) -> f64 {
        self.ghost.as_ref().map_or(0.0, |ghost| ghost.duration())
    }

    /// Returns `true` if it holds no run yet.
    #[func]
    fn is_empty(&self) -> bool {
        self.ghost.is_none()
    }

    /// Returns `true` if the run is of a `Node3D`.
    #[func]
    fn is_3d(&self) -> bool {
        self.ghost
            .as_ref()
            .is_some_and(|ghost| ghost.space() == Space::ThreeD)
    }

    /// Returns the lap time: `duration` plus the penalties of a lap that `GhostRace` timed.
    #[func]
    fn get_lap_time(&self) -> f64 {
        self.get_duration() + self.lap.as_ref().map_or(0.0, |lap| lap.penalty)
    }

    /// Returns the lap time at each gate of a lap that `GhostRace` timed.
    #[func]
    fn get_splits(&self) -> PackedFloat64Array {
        self.lap
            .iter()
            .flat_map(|lap| lap.splits.iter().copied())
            .collect()
    }

    /// Returns the global transform of a 2D run at `time`, which is clamped to the run.
    #[func]
    fn sample_transform_2d(&self, time: f64) -> Transform2D {
        self.pose_at(time)
            .map_or(Transform2D::IDENTITY, |pose| transform_2d(&pose))
    }

    /// Returns the global transform of a 3D run at `time`, which is clamped to the run.
    #[func]
    fn sample_transform_3d(&self, time: f64) -> Transform3D {
        self.pose_at(time)
            .map_or(Transform3D::IDENTITY, |pose| transform_3d(&pose))
    }

    /// Returns the name of every recorded channel.
    #[func]
    fn get_channel_names(&self) -> PackedStringArray {
        let channels = self.ghost.iter().flat_map(|ghost| ghost.channels());
        channels.map(|channel| to_gstring(&channel.name)).collect()
    }

    /// Returns a channel's value at `time`, or `null` if there is no such channel.
    #[func]
    fn sample_channel(&self, name: GString, time: f64) -> Variant {
        self.value_at(&name.to_string(), time)
            .map_or_else(Variant::nil, |value| to_variant(&value))
    }

    /// Returns the recorded actions that were held at `time`.
    #[func]
    fn get_held_actions(&self, time: f64) -> PackedStringArray {
        let Some(ghost) = &self.ghost else {
            return PackedStringArray::new();
        };
        let held = |track: &Track| track.value_at(ghost.tick_at(time)) == Value::Bool(true);
        let actions = ghost.channels().iter().filter_map(|channel| {
            channel
                .name
                .strip_prefix(ACTION_PREFIX)
                .filter(|_| held(&channel.track))
        });
        actions.map(to_gstring).collect()
    }

    /// Returns `true` if `action` was recorded and was held at `time`.
    #[func]
    fn is_action_pressed(&self, action: StringName, time: f64) -> bool {
        self.value_at(&format!("{ACTION_PREFIX}{action}"), time) == Some(Value::Bool(true))
    }

    /// Returns every event in order, each a dictionary with `time`, `name` and `value`.
    #[func]
    fn get_events(&self) -> Array<VarDictionary> {
        let Some(ghost) = &self.ghost else {
            return Array::new();
        };
        let events = ghost.events().iter().map(|event| {
            to_dictionary(&[
                ("time".into(), Value::Float(ghost.time_of(event.tick))),
                ("name".into(), Value::Name(event.name.clone())),
                ("value".into(), event.value.clone()),
            ])
        });
        events.collect()
    }
}

impl GhostData {
    /// Wraps a document. One without a ghost gives an empty `GhostData`.
    pub(crate) fn from_document(document: Document) -> Gd<Self> {
        let mut data = Self::new_gd();
        data.bind_mut().set_document(document);
        data
    }

    /// Reads a file that must hold a ghost.
    pub(crate) fn open(path: &GString) -> Result<Gd<Self>, Failure> {
        let mut data = Self::new_gd();
        data.bind_mut().read(path)?;
        Ok(data)
    }

    /// The run. A later `load()` replaces the `Arc`; it never changes the ghost behind it.
    pub(crate) fn ghost(&self) -> Option<&Arc<Ghost>> {
        self.ghost.as_ref()
    }

    /// Everything that a file of it holds. Fails if the metadata is not plain values.
    pub(crate) fn document(&self) -> Result<Document, Failure> {
        let metadata = to_pairs(&self.metadata)
            .map_err(|error| Failure::new(Error::ERR_INVALID_DATA, format!("metadata: {error}")))?;
        let label = Label {
            level_id: self.level_id.to_string(),
            level_revision: self.level_revision,
            metadata,
            lap: self.lap.clone(),
        };
        let replay = self.replay.as_ref().map(|replay| replay.bind().replay());
        Ok(Document {
            label,
            ghost: self.ghost.clone(),
            replay: replay.transpose()?,
        })
    }

    /// Replaces everything.
    pub(crate) fn set_document(&mut self, document: Document) {
        self.level_id = to_gstring(&document.label.level_id);
        self.level_revision = document.label.level_revision;
        self.metadata = to_dictionary(&document.label.metadata);
        self.lap = document.label.lap;
        self.ghost = document.ghost;
        self.replay = document.replay.map(SReplayRecording::wrap);
    }

    fn read(&mut self, path: &GString) -> Result<(), Failure> {
        let document = files::read_document(path)?;
        self.adopt(document)
            .map_err(|failure| failure.in_file(path))
    }

    fn adopt(&mut self, document: Document) -> Result<(), Failure> {
        document
            .ghost
            .as_ref()
            .ok_or(ghost_core::Error::Missing("ghost"))?;
        self.set_document(document);
        Ok(())
    }

    fn bytes(&self) -> Result<Vec<u8>, Failure> {
        if self.is_empty() {
            return Err(Failure::new(
                Error::ERR_UNCONFIGURED,
                "this GhostData holds no run",
            ));
        }
        Ok(self.document()?.write(&files::limits())?)
    }

    fn pose_at(&self, time: f64) -> Option<Pose> {
        Some(self.ghost.as_ref()?.pose_at(time))
    }

    fn value_at(&self, channel: &str, time: f64) -> Option<Value> {
        let ghost = self.ghost.as_ref()?;
        Some(ghost.track(channel)?.value_at(ghost.tick_at(time)))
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

fn columns(pose: &Pose) -> [glam::DVec3; 3] {
    let basis = glam::DMat3::from_quat(pose.rotation);
    [
        basis.x_axis * pose.scale.x,
        basis.y_axis * pose.scale.y,
        basis.z_axis * pose.scale.z,
    ]
}
