//! The `GhostRecorder` class.

mod animation;
mod character_sampler;
mod pose;
mod property_sampler;
mod recording;
mod skeleton;

use std::collections::VecDeque;

use ghost_core::Document;
use ghost_core::ghost::capture::CaptureSettings;
use ghost_core::ghost::{Ghost, ROTATION_TOLERANCE_DEGREES, Space};
use godot::classes::node::ProcessMode;
use godot::classes::{Engine, InputMap};
use godot::prelude::*;

use crate::engine::lifecycle::{Lifecycle, LifecycleEvent, LifecycleListener};
use crate::engine::misuse::misuse;
use crate::engine::requests::{Requester, perform_requests};
use crate::engine::spatial::Spatial;
use crate::engine::{clock, files, variant};
use crate::ghost::data::GhostData;
use crate::ghost::puppet::{PropertyPath, RestValues};
use character_sampler::RecordedParts;
use recording::RecordingError;
pub(crate) use recording::{GhostRecording, StopReason};

/// After the game's own nodes, and before `GhostRace` and `SReplay` close the tick.
const PRIORITY: i32 = i32::MAX - 2;

/// The group of every recorder's lifecycle node.
pub(super) const RECORDER_GROUP: &str = "_ghost_recorders";

/// Records what a character looks like, tick by tick, as a `GhostData`.
///
/// Put it under the character, call `start()`, and later `stop()`. It finds by itself the
/// animations and the children that move, turn, flip or hide, and stores nothing for what never
/// changes. Time is game time: it stands still while the tree is paused and follows
/// `Engine.time_scale`. Settings take effect at the next `start()`.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct GhostRecorder {
    /// The `Node2D` or `Node3D` to record, in global space. By default the parent.
    #[export]
    #[var(set, hint = NODE_PATH_VALID_TYPES, hint_string = "Node2D,Node3D")]
    #[init(val = "..".into())]
    target_path: NodePath,
    /// If `true`, records the animations and the visible children of the target as well as its pose.
    #[export_group(name = "Content")]
    #[export]
    #[init(val = true)]
    auto_detect: bool,
    /// If `true`, records every bone of each `Skeleton3D`. Needed only where code, IK or a ragdoll
    /// poses the bones, and it makes the file much larger.
    #[export]
    record_skeletons: bool,
    /// More properties to record, by their path from the target, such as `FlipAnchor:scale:x` or
    /// `:health`. A `GhostPlayer` sets those that its own `properties` list too.
    #[export]
    #[var(set)]
    properties: PackedStringArray,
    /// Input actions whose held state is recorded, for `GhostData.get_held_actions()`.
    #[export]
    actions: PackedStringArray,
    /// The furthest that the ghost may be from where the target was, in pixels or metres. 0 stands
    /// for 0.25 pixels or 0.01 metres. Larger makes smaller files.
    #[export_group(name = "Precision")]
    #[export(range = (0.0, 10.0, 0.001, or_greater))]
    position_tolerance: f64,
    /// The most that the ghost may be turned from how the target was.
    #[export(range = (0.01, 10.0, 0.01, degrees))]
    #[init(val = ROTATION_TOLERANCE_DEGREES)]
    rotation_tolerance_degrees: f64,
    /// Stored poses a second, or 0 for one each physics tick. The tolerances hold at stored poses.
    #[export(range = (0.0, 120.0, 1.0, or_greater, suffix = "Hz"))]
    sample_rate: f64,
    /// Seconds after which the recording ends with `recording_failed`, or 0 for the format's 24 hours.
    #[export(range = (0.0, 3600.0, 0.1, or_greater, suffix = "s"))]
    max_duration: f64,

    recording: Option<GhostRecording>,
    requests: VecDeque<RecorderRequest>,
    marked_teleports: u32,
    /// The last physics frame that was a tick of game time for this node, recording or not.
    pub(super) counted_frame: Option<u64>,
    #[init(val = Lifecycle::new::<Self>(&base))]
    lifecycle: Lifecycle,
    base: Base<Node>,
}

#[godot_api]
impl INode for GhostRecorder {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        let Some(target) = self.target() else {
            return [GString::from(NO_TARGET)].into();
        };
        let root = target.node();
        // The variables of a script that is not a tool cannot all be seen in the editor.
        let is_wrong = |listed: &PropertyPath| {
            listed.node(&root).is_none()
                && listed
                    .holder(&root)
                    .is_none_or(|node| node.get_script().is_none())
        };
        let wrong = PropertyPath::all(&self.properties)
            .into_iter()
            .filter(is_wrong);
        wrong
            .map(|listed| GString::from(&character_sampler::no_property(&listed)))
            .collect()
    }
}

const NO_TARGET: &str = "There is nothing to record. Put this node under a Node2D or Node3D, or set target_path to one.";

#[godot_api]
impl GhostRecorder {
    #[func(gd_self)]
    fn _make_up_tick(this: Gd<Self>, delta: f64) {
        Self::on_lifecycle(this, LifecycleEvent::Tick(delta));
    }

    /// Emitted when a recording ends by itself: the target was freed, its pose is not a number, or
    /// `max_duration` or a file limit was reached. `stop()` still returns the run up to then.
    #[signal]
    pub(crate) fn recording_failed(reason: GString);

    /// Starts a recording, and drops any that is under way. The target's present pose is time 0;
    /// after that, one sample is taken at the end of each physics tick.
    #[func(gd_self)]
    pub(crate) fn start(mut this: Gd<Self>) {
        this.bind_mut().cancel();
        Self::request(this, RecorderRequest::Start);
    }

    /// Ends the recording and returns it, or `null` if there is none. Its duration is the game time
    /// of the physics ticks that ended since `start()`.
    #[func]
    fn stop(&mut self) -> Option<Gd<GhostData>> {
        self.finish()
            .map(|ghost| GhostData::from_document(Document::of_ghost(ghost)))
    }

    /// Ends the recording and drops it.
    #[func]
    pub(crate) fn cancel(&mut self) {
        if let Some(recording) = self.recording() {
            recording.take_capture();
        }
        self.recording = None;
    }

    /// Returns `true` from `start()` until the recording ends.
    #[func]
    pub(crate) fn is_recording(&self) -> bool {
        self.recording()
            .is_some_and(|recording| recording.is_running())
    }

    /// Says that the target jumps in this tick, so that the ghost does not slide there. Long jumps
    /// are found without it.
    #[func]
    fn mark_teleport(&mut self) {
        self.marked_teleports = self.marked_teleports.wrapping_add(1);
        if let Some(recording) = self.recording() {
            recording.mark_teleport();
        }
    }

    /// Stores an event in this tick, for `GhostPlayer.event_reached`. `value` may be `null` or any
    /// plain value, but no object. Does nothing unless recording.
    #[func(gd_self)]
    fn add_event(this: Gd<Self>, name: StringName, value: Variant) {
        let Some(recording) = this.bind().recording().filter(GhostRecording::is_running) else {
            return;
        };
        let value = match variant::to_value(&value) {
            Ok(value) => value,
            Err(error) => {
                let message =
                    format!("Event \"{name}\" was left out: {error}. Give it a plain value.");
                return misuse(&this.upcast(), &message);
            }
        };
        if let Err(error) = recording.add_event(&name.to_string(), value) {
            recording.fail(error.clone());
            Self::request(this, RecorderRequest::EmitFailure(error));
        }
    }

    /// Sets `target_path`.
    #[func]
    fn set_target_path(&mut self, path: NodePath) {
        self.target_path = path;
        self.base_mut().update_configuration_warnings();
    }

    /// Sets `properties`.
    #[func]
    fn set_properties(&mut self, properties: PackedStringArray) {
        self.properties = properties;
        self.base_mut().update_configuration_warnings();
    }
}

impl GhostRecorder {
    /// The node at `target_path` now.
    pub(crate) fn target(&self) -> Option<Spatial> {
        let path = if self.target_path.is_empty() {
            "..".into()
        } else {
            self.target_path.clone()
        };
        Spatial::find(&self.base(), &path)
    }

    /// The recording under way, unless another recorder has gone on with it.
    pub(crate) fn recording(&self) -> Option<GhostRecording> {
        let id = self.base().instance_id();
        self.recording
            .clone()
            .filter(|recording| recording.belongs_to(id))
    }

    /// Goes on with a recording that another recorder or another target began. Does nothing while
    /// there is no target, or if the recording has ended for another reason than losing its own.
    pub(crate) fn resume(this: Gd<Self>, recording: GhostRecording) {
        let can_go_on = matches!(recording.stop_reason(), None | Some(StopReason::TargetGone));
        if can_go_on && !recording.is_closed() {
            Self::request(this, RecorderRequest::Resume(recording));
        }
    }

    /// `stop()`, without the wrapping.
    pub(crate) fn finish(&mut self) -> Option<Ghost> {
        let capture = self.recording()?.take_capture();
        self.recording = None;
        capture?.finish().ok()
    }

    /// Every call of `mark_teleport()` so far, recording or not.
    pub(crate) fn marked_teleports(&self) -> u32 {
        self.marked_teleports
    }

    /// The settings of a recording that would start now, with bad numbers replaced by the defaults.
    pub(crate) fn settings(&self, space: Space) -> CaptureSettings {
        let or = |value: f64, default: f64| {
            if value > 0.0 {
                value.clamp(1e-5, 1e5)
            } else {
                default
            }
        };
        CaptureSettings {
            space,
            tick_rate: clock::game_tick_rate(),
            sample_rate: self.sample_rate,
            position_tolerance: or(self.position_tolerance, space.position_tolerance()),
            rotation_tolerance: or(self.rotation_tolerance_degrees, ROTATION_TOLERANCE_DEGREES)
                .clamp(0.001, 45.0)
                .to_radians(),
            max_duration: self.max_duration,
            limits: files::limits(),
        }
    }

    fn request(mut this: Gd<Self>, request: RecorderRequest) {
        this.bind_mut().requests.push_back(request);
        perform_requests(&mut this);
    }

    /// What to record besides the pose. Logs the actions that do not exist.
    fn recorded_parts(&self) -> RecordedParts {
        let mut actions: Vec<_> = self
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
                    &self.base(),
                    &format!("There is no action \"{action}\". {remedy}"),
                );
            }
            exists
        });
        RecordedParts {
            auto_detect: self.auto_detect,
            skeletons: self.record_skeletons,
            listed: PropertyPath::all(&self.properties),
            actions,
        }
    }

    /// Whether game time passes. It does for a character that is frozen in a level that runs, and
    /// does not in a level that is paused or disabled, or for a recorder that is disabled itself.
    fn is_time_running(&self) -> bool {
        let base = self.base();
        let is_level_running = || {
            let level = self.target().and_then(|target| target.node().get_parent());
            level.is_some_and(|level| level.is_inside_tree() && level.can_process())
        };
        base.is_inside_tree()
            && (base.can_process()
                || (base.get_process_mode() != ProcessMode::DISABLED && is_level_running()))
    }

    fn enter_tree(&mut self) {
        let mut node = self.lifecycle.node();
        node.set_physics_process_priority(PRIORITY);
        node.set_process_mode(ProcessMode::ALWAYS);
        node.add_to_group(RECORDER_GROUP);
        self.lifecycle.set_ticks(true);
        if let Some(target) = self.target().filter(|_| self.auto_detect) {
            self.requests
                .push_back(RecorderRequest::NoteRest(target.node()));
        }
        // Godot skips the rest of a tick for a node that left the tree in it, as in a reparent.
        // Deferred calls run right after that part of the tick.
        if self.is_recording() && Engine::singleton().is_in_physics_frame() {
            let delta = self.base().get_physics_process_delta_time();
            let make_up = self.base().callable("_make_up_tick");
            make_up.call_deferred(vslice![delta]);
        }
    }

    fn end_tick(&mut self, delta: f64) {
        if !self.is_time_running() {
            return;
        }
        self.counted_frame = Some(Engine::singleton().get_physics_frames());
        if let Some(recording) = self.recording().filter(GhostRecording::is_running) {
            if recording.check_target().is_err() {
                // Another node may have taken the target's place.
                self.requests
                    .push_back(RecorderRequest::Resume(recording.clone()));
            }
            self.requests
                .push_back(RecorderRequest::Sample(recording, delta));
        }
    }
}

impl LifecycleListener for GhostRecorder {
    fn on_lifecycle(mut this: Gd<Self>, event: LifecycleEvent) {
        match event {
            LifecycleEvent::EnteredTree if !Engine::singleton().is_editor_hint() => {
                this.bind_mut().enter_tree()
            }
            LifecycleEvent::Tick(delta) => this.bind_mut().end_tick(delta),
            _ => return,
        }
        perform_requests(&mut this);
    }
}

/// What a recorder does with no borrow held: reading a property may run a script's getter.
pub(crate) enum RecorderRequest {
    NoteRest(Gd<Node>),
    Start,
    Resume(GhostRecording),
    Sample(GhostRecording, f64),
    EmitFailure(RecordingError),
}

impl Requester for GhostRecorder {
    type Request = RecorderRequest;

    fn next_request(&mut self) -> Option<RecorderRequest> {
        self.requests.pop_front()
    }

    fn perform(this: &mut Gd<Self>, request: RecorderRequest) {
        let node = this.clone().upcast();
        let target = || this.bind().target().filter(Spatial::is_inside_tree);
        let (recording, result) = match request {
            RecorderRequest::NoteRest(target) => return RestValues::note(&target),
            RecorderRequest::EmitFailure(error) => {
                let reason = variant::to_gstring(&error.to_string());
                return this.signals().recording_failed().emit(&reason);
            }
            RecorderRequest::Start => {
                let Some(target) = target() else {
                    return misuse(&node, NO_TARGET);
                };
                let settings = this.bind().settings(target.space());
                let parts = this.bind().recorded_parts();
                let started = GhostRecording::start(&node, target, settings, parts);
                (started.clone().ok(), started.map(drop))
            }
            RecorderRequest::Resume(recording) => {
                let Some(target) = target() else { return };
                let parts = this.bind().recorded_parts();
                let result = recording.retarget(&node, target, parts);
                (Some(recording), result)
            }
            RecorderRequest::Sample(recording, delta) => {
                let Err(error) = recording.sample(delta) else {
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
                .extend(result.err().map(RecorderRequest::EmitFailure));
        }
    }
}
