//! What a `GhostRecorder` does with no borrow held.
//!
//! Every request but `EmitFailure` reads the game's nodes, and a property's getter may be a script.
//! That script can stop the recording, start another or free the recorder, so the result is stored
//! only after looking at both again.

use ghost_core::ghost::Space;
use ghost_core::scene::classes::CopyScope;
use godot::classes::InputMap;
use godot::prelude::*;

use super::recording::{GhostRecording, RecordingError};
use super::target_sampler::{Reading, RecordedParts};
use super::{GhostRecorder, NO_TARGET};
use crate::engine::misuse::misuse;
use crate::engine::spatial::Spatial;
use crate::engine::variant;
use crate::kinds::NodeOptions;
use crate::scene::{CharacterRest, PropertyPath};

/// One piece of a recorder's work that may run a script.
pub(crate) enum RecorderRequest {
    /// Notes how the target looks before the game changes it.
    NoteRest(Gd<Node>),
    /// Reads the level's scene and its classes while that loads, so that `start()` need not.
    ReadLevel(Gd<Node>),
    /// Begins a recording, and reads its time 0.
    Start,
    /// Goes on with a recording, on the node that is the target now.
    Resume(GhostRecording),
    /// Reads the ticks that have been counted.
    Sample(GhostRecording, Reading),
    /// Emits `recording_failed`.
    EmitFailure(RecordingError),
}

impl RecorderRequest {
    /// Carries it out, and queues the signal if the recording has failed meanwhile.
    pub(super) fn perform(self, this: &mut Gd<GhostRecorder>) {
        let node = this.clone().upcast();
        // An arm that has nothing to store in the recorder returns at once.
        let (recording, result) = match self {
            Self::NoteRest(target) => {
                let library = this.bind().library.clone();
                return CharacterRest::note(&target, &library);
            }
            Self::ReadLevel(level) => {
                let library = this.bind().library.clone();
                // The template is dropped, as only the work of reading it is wanted.
                return library
                    .scene_of(&level)
                    .map_or((), |saved| drop(saved.template(CopyScope::Scene)));
            }
            Self::EmitFailure(error) => {
                let reason = variant::to_gstring(&error.to_string());
                return this.signals().recording_failed().emit(&reason);
            }
            Self::Start => {
                let Some(parts) = recorded_parts(&this.bind()) else {
                    return misuse(&node, NO_TARGET);
                };
                parts.library.renew();
                let settings = this.bind().settings(space_of(&parts.target));
                let started = GhostRecording::start(&node, settings, parts);
                (started.clone().ok(), started.map(drop))
            }
            Self::Resume(recording) => {
                let Some(parts) = recorded_parts(&this.bind()) else {
                    return;
                };
                let result = recording.retarget(&node, parts);
                (Some(recording), result)
            }
            Self::Sample(recording, reading) => {
                let Err(error) = recording.sample(reading) else {
                    return;
                };
                (Some(recording), Err(error))
            }
        };
        if let (Some(recording), Err(error)) = (&recording, &result) {
            recording.fail(error.clone());
        }
        // A getter may have freed the recorder, or stopped this recording and started another.
        if this.is_instance_valid() && !recording.as_ref().is_some_and(GhostRecording::is_closed) {
            let mut recorder = this.bind_mut();
            recorder.recording = recording;
            recorder
                .requests
                .extend(result.err().map(Self::EmitFailure));
        }
    }
}

/// What to record, if there is a target in the tree. Logs the settings that lead nowhere.
fn recorded_parts(recorder: &GhostRecorder) -> Option<RecordedParts> {
    let target = recorder
        .target_node()
        .filter(|target| target.is_inside_tree())?;
    if !recorder.relative_to_path.is_empty() && recorder.reference().is_none() {
        misuse(
            &recorder.base(),
            "relative_to_path leads to no Node2D or Node3D. Correct it, or clear it.",
        );
    }
    let mut actions: Vec<_> = recorder
        .actions
        .as_slice()
        .iter()
        .map(StringName::from)
        .collect();
    actions.retain(|action| {
        let exists = InputMap::singleton().has_action(action);
        if !exists {
            let remedy = "Add it to the input map, or take it out of actions.";
            misuse(
                &recorder.base(),
                &format!("There is no action \"{action}\". {remedy}"),
            );
        }
        exists
    });
    let listed = PropertyPath::all(&recorder.properties);
    let nodes = NodeOptions {
        scope: match (recorder.scope, recorder.record_particles) {
            (GhostRecorder::SCOPE_SCENE, _) => CopyScope::Scene,
            (_, true) => CopyScope::CharacterWithParticles,
            (_, false) => CopyScope::Character,
        },
        detects_looks: recorder.auto_detect || recorder.scope == GhostRecorder::SCOPE_SCENE,
        records_skeletons: recorder.record_skeletons,
        is_preview: recorder.is_preview,
        listed: listed.iter().map(|listed| listed.channel.clone()).collect(),
    };
    Some(RecordedParts {
        target,
        reference: recorder.reference(),
        nodes,
        listed,
        actions,
        library: recorder.library.clone(),
    })
}

/// Whether a run of `target` is 2D or 3D. A level whose root is neither counts as 3D if its
/// viewport has a 3D camera.
fn space_of(target: &Gd<Node>) -> Space {
    match Spatial::new(target.clone()) {
        Some(target) => target.space(),
        None if crate::engine::optional_parts::has_3d()
            && target
                .get_viewport()
                .is_some_and(|viewport| viewport.get_camera_3d().is_some()) =>
        {
            Space::ThreeD
        }
        None => Space::TwoD,
    }
}
