//! The `GhostRecorder` class.
//!
//! The class counts ticks and hands out [`request`]s. A [`recording`] feeds the core's capture from a
//! [`target_sampler`], which reads the root's pose and what the game listed. Its [`node_tree`] gives
//! every other node a slot and a [`node_sampler`].
//!
//! Counting a tick and sampling it are separate steps. A character is sampled at the end of each
//! tick. A clip is sampled at the end of each frame that had a tick, so one sample may stand for
//! several.
//!
//! The other files serve those samplers. `node_glance` and `node_calls` spare them the nodes that
//! stand still, `child_order` writes the order of siblings, and `standby` has the level's players get
//! ready for a clip.

mod child_order;
mod node_calls;
mod node_glance;
mod node_sampler;
mod node_tree;
mod recording;
mod request;
mod standby;
mod target_sampler;

use std::collections::VecDeque;

use ghost_core::Document;
use ghost_core::ghost::capture::CaptureSettings;
use ghost_core::ghost::{Ghost, ROTATION_TOLERANCE_DEGREES, Space};
use godot::classes::Engine;
use godot::classes::node::ProcessMode;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use crate::engine::lifecycle::{Lifecycle, LifecycleEvent, LifecycleListener};
use crate::engine::misuse::misuse;
use crate::engine::requests::{Requester, perform_requests};
use crate::engine::spatial::{Spatial, find_node};
use crate::engine::{clock, files, variant};
use crate::ghost::data::GhostData;
use crate::kinds::{self, Hearing};
use crate::scene::{PropertyPath, SceneLibrary};
pub(crate) use recording::{GhostRecording, StopReason};
use request::RecorderRequest;
use target_sampler::Reading;

/// After the game's own nodes, and before `GhostRace` and `SReplay` close the tick.
const PRIORITY: i32 = i32::MAX - 2;

/// The group of every recorder's lifecycle node. A recorder is found as the parent of a member, and
/// is in no group of ours itself.
pub(super) const RECORDER_GROUP: &str = "_ghost_recorders";

/// Records what a character or a whole level looks like, as a `GhostData`.
///
/// Put it under the character or the level, call `start()`, and later `stop()` or `get_clip()`. It
/// finds by itself the animations and the nodes that move, change, come and go, and stores nothing
/// for what never changes. It leaves out the nodes in the group `ghost_ignore`. Time is game time:
/// it stands still while the tree is paused and follows `Engine.time_scale`. Settings take effect at
/// the next `start()`.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct GhostRecorder {
    /// The `Node2D` or `Node3D` to record, or for `SCOPE_SCENE` any node. By default the parent.
    #[export]
    #[var(set)]
    #[init(val = "..".into())]
    target_path: NodePath,
    /// `SCOPE_CHARACTER` for a ghost, or `SCOPE_SCENE` for a clip of a whole level.
    #[export(enum = (Character, Scene))]
    #[var(set)]
    scope: i32,
    /// A node in whose space the pose is recorded, such as a moving ship. By default the world's.
    /// Give the `GhostPlayer` the same.
    #[export]
    #[var(hint = NODE_PATH_VALID_TYPES, hint_string = "Node2D,Node3D")]
    relative_to_path: NodePath,
    /// If `true`, records the animations and the visible children of the target as well as its pose.
    #[export_group(name = "Content")]
    #[export]
    #[init(val = true)]
    auto_detect: bool,
    /// If `true`, records every bone of each `Skeleton3D`. Needed only where code, IK or a ragdoll
    /// poses the bones, and it makes the file much larger.
    #[export]
    record_skeletons: bool,
    /// If `true`, records when a character's particles are emitted. A clip always does.
    #[export]
    record_particles: bool,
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
    /// Keeps only the last so many seconds, in constant memory, or everything if 0.
    #[export(range = (0.0, 600.0, 0.1, or_greater, suffix = "s"))]
    keep_seconds: f64,

    /// The last recording that it began or took over. It stays after `stop()`, so that
    /// `get_unrecorded_names()` still has an answer.
    recording: Option<GhostRecording>,
    /// What is to be done once the borrow has ended, the oldest first.
    requests: VecDeque<RecorderRequest>,
    /// How often `mark_teleport()` has been called, wrapping round. A race watches it for a change,
    /// which tells it that the game meant a jump.
    marked_teleports: u32,
    /// Whether a `GhostRewind` is taking the target back.
    is_halted: bool,
    /// Whether it records the replay viewer's preview.
    is_preview: bool,
    /// Keeps the scenes of its target loaded from one recording to the next.
    library: SceneLibrary,
    /// Lets the kinds hear the game's scripts, while it is in the tree and set to make clips.
    hearings: Vec<Hearing>,
    /// The last physics frame that was a tick of game time for this node, recording or not.
    pub(super) counted_frame: Option<u64>,
    /// The hidden child through which it gets ticks and frames.
    #[init(val = Lifecycle::new::<Self>(&base))]
    lifecycle: Lifecycle,
    base: Base<Node>,
}

#[godot_api]
impl INode for GhostRecorder {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        let Some(root) = self.target_node() else {
            return [GString::from(NO_TARGET)].into();
        };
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
            .map(|listed| GString::from(&target_sampler::no_property(&listed)))
            .collect()
    }
}

/// Both the editor's warning and the error of `start()`.
const NO_TARGET: &str = "There is nothing to record. Put this node under a Node2D or Node3D, or set target_path to one.";

#[godot_api]
impl GhostRecorder {
    /// Records one character: what it draws, in global space.
    #[constant]
    const SCOPE_CHARACTER: i32 = 0;
    /// Records a level: what spawns and dies, sounds, lights, tiles, controls and the camera too.
    #[constant]
    const SCOPE_SCENE: i32 = 1;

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
    #[func(gd_self)]
    fn stop(this: Gd<Self>) -> Option<Gd<GhostData>> {
        let recording = Self::sampled_recording(this, Reading::Ordinary)?;
        // Taking the capture drops the sampler and the kept resources, so these are read first.
        let entries = recording.entries();
        Some(wrap(recording.take_capture()?.finish().ok()?, entries))
    }

    /// Returns the last `seconds` of the recording, or as much as there is, and goes on recording.
    /// It ends with what has changed in the present tick. `null` if there is no recording.
    #[func(gd_self)]
    fn get_clip(this: Gd<Self>, seconds: f64) -> Option<Gd<GhostData>> {
        let recording = Self::sampled_recording(this, Reading::LastOfClip)?;
        Some(wrap(recording.clip(seconds)?, recording.entries()))
    }

    /// Returns what the recording has met so far and cannot hold, such as a video. After `stop()` it
    /// returns those of the recording that ended.
    #[func]
    fn get_unrecorded_names(&self) -> PackedStringArray {
        let names = self
            .recording()
            .map(|it| it.unrecorded_names())
            .unwrap_or_default();
        names.iter().map(|name| variant::to_gstring(name)).collect()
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

    // For the replay viewer, whose recorder must not disturb the replay.
    #[func]
    fn _use_for_preview(&mut self) {
        self.is_preview = true;
    }

    /// Sets `target_path`.
    #[func]
    fn set_target_path(&mut self, path: NodePath) {
        self.target_path = path;
        self.base_mut().update_configuration_warnings();
    }

    /// Sets `scope`.
    #[func]
    fn set_scope(&mut self, scope: i32) {
        if ![Self::SCOPE_CHARACTER, Self::SCOPE_SCENE].contains(&scope) {
            return misuse(
                &self.base(),
                &format!("{scope} is no scope. Use a SCOPE_ constant."),
            );
        }
        self.scope = scope;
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
    /// The node at `target_path` now, if it is 2D or 3D.
    pub(crate) fn target(&self) -> Option<Spatial> {
        self.target_node().and_then(Spatial::new)
    }

    /// A recorder in the tree that makes clips of `level`. No recorder may be borrowed.
    pub(crate) fn of_level(level: &Gd<Node>) -> Option<Gd<Self>> {
        let recorder_of = |lifecycle: Gd<Node>| lifecycle.get_parent()?.try_cast::<Self>().ok();
        let records_it = |recorder: &Gd<Self>| {
            let recorder = recorder.bind();
            recorder.scope == Self::SCOPE_SCENE && recorder.target_node().as_ref() == Some(level)
        };
        let all = level
            .is_inside_tree()
            .then(|| level.get_tree().get_nodes_in_group(RECORDER_GROUP))?;
        all.iter_shared().filter_map(recorder_of).find(records_it)
    }

    /// The node at `relative_to_path`.
    pub(crate) fn reference(&self) -> Option<Spatial> {
        Spatial::find(&self.base(), &self.relative_to_path)
    }

    /// The last recording that it began or took over, which may have ended. `None` once another
    /// recorder has gone on with it.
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

    /// How often `mark_teleport()` has been called, recording or not. Only a change in it has a
    /// meaning.
    pub(crate) fn marked_teleports(&self) -> u32 {
        self.marked_teleports
    }

    /// The settings of a recording that would start now, with bad numbers replaced by the defaults.
    pub(crate) fn settings(&self, space: Space) -> CaptureSettings {
        // NaN fails the comparison too, and so gets the default.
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
            keep_seconds: self.keep_seconds,
            is_clip: self.scope == Self::SCOPE_SCENE,
            limits: files::limits(),
        }
    }

    /// Stops its time until [`go_on`](Self::go_on), for a rewind. The ticks that have been counted
    /// are sampled first, while the target is still as they left it. It may run the game's scripts.
    pub(crate) fn halt(mut this: Gd<Self>) {
        this.bind_mut().is_halted = true;
        Self::sampled_recording(this, Reading::Ordinary);
    }

    /// Forgets the last `seconds` of what it is recording.
    pub(crate) fn cut_back(&self, seconds: f64) {
        if let Some(recording) = self.recording() {
            recording.cut_back(seconds);
        }
    }

    /// Lets its time run again after [`halt`](Self::halt).
    pub(crate) fn go_on(&mut self) {
        self.is_halted = false;
    }

    /// Queues `request`, and carries out all that waits. No borrow may be held.
    fn request(mut this: Gd<Self>, request: RecorderRequest) {
        this.bind_mut().requests.push_back(request);
        perform_requests(&mut this);
    }

    /// The recording, once every tick so far has been sampled: a clip's last sample may still be
    /// waiting for its frame to end. It may run the game's scripts.
    fn sampled_recording(this: Gd<Self>, reading: Reading) -> Option<GhostRecording> {
        let recording = this.bind().recording()?;
        if recording.is_running() && recording.check_target().is_ok() {
            Self::request(this, RecorderRequest::Sample(recording.clone(), reading));
        }
        Some(recording)
    }

    /// The node at `target_path`, or the parent if that is empty. `None` if there is no such node,
    /// or if a character's is neither 2D nor 3D.
    pub(crate) fn target_node(&self) -> Option<Gd<Node>> {
        let path = Some(self.target_path.clone()).filter(|path| !path.is_empty());
        let node = find_node(&self.base(), &path.unwrap_or_else(|| "..".into()))?;
        (self.scope == Self::SCOPE_SCENE || Spatial::new(node.clone()).is_some()).then_some(node)
    }

    /// Whether game time passes. It does for a character that is frozen in a level that runs, and
    /// does not in a level that is paused or disabled, or for a recorder that is disabled itself.
    fn is_time_running(&self) -> bool {
        let base = self.base();
        let is_level_running = || {
            let level = self.target().and_then(|target| target.node().get_parent());
            self.scope == Self::SCOPE_CHARACTER
                && level.is_some_and(|level| level.is_inside_tree() && level.can_process())
        };
        base.is_inside_tree()
            && !self.is_halted
            && (base.can_process()
                || (base.get_process_mode() != ProcessMode::DISABLED && is_level_running()))
    }

    /// Asks for ticks and frames, and queues what is best done while the level still loads.
    fn enter_tree(&mut self) {
        let mut node = self.lifecycle.node();
        self.lifecycle.set_priority(PRIORITY);
        // The child gets every tick, and `is_time_running` decides which of them count.
        node.set_process_mode(ProcessMode::ALWAYS);
        node.add_to_group(RECORDER_GROUP);
        self.lifecycle.set_ticks(true);
        self.lifecycle.set_frames(true);
        if self.scope == Self::SCOPE_SCENE && godot::init::is_main_thread() {
            self.hearings = kinds::listen();
            if !self.is_preview
                && let Some(level) = self.target_node()
            {
                self.requests.push_back(RecorderRequest::ReadLevel(level));
            }
        }
        if self.auto_detect
            && self.scope == Self::SCOPE_CHARACTER
            && let Some(target) = self.target()
        {
            self.requests
                .push_back(RecorderRequest::NoteRest(target.node()));
        }
        // Godot skips the rest of a tick for a node that left the tree in it, as in a reparent.
        // Deferred calls run right after that part of the tick.
        if self.is_recording() && Engine::singleton().is_in_physics_frame() {
            let (id, delta) = (
                self.base().instance_id(),
                self.base().get_physics_process_delta_time(),
            );
            let make_up = crate::scene::callable(move |_| {
                if let Ok(this) = Gd::try_from_instance_id(id) {
                    Self::on_lifecycle(this, LifecycleEvent::Tick(delta));
                }
            });
            make_up.call_deferred(&[]);
        }
    }

    /// Counts a tick of `delta` seconds of game time. It queues the sample at once for a character,
    /// and for a clip when the frame ends.
    fn end_tick(&mut self, delta: f64) {
        if !self.is_time_running() {
            return;
        }
        // Players ask for this even while nothing is recorded, to learn whether they owe a tick.
        self.counted_frame = Some(Engine::singleton().get_physics_frames());
        let Some(recording) = self.recording().filter(GhostRecording::is_running) else {
            return;
        };
        let is_first = recording.count_tick(delta);
        // A replay that runs fast has many ticks in a frame, and its clip must miss none.
        if !recording.is_clip() || clock::is_hurried() {
            self.sample();
        } else if is_first {
            // A clip is what was drawn, so it is sampled when the frame ends. A timer runs after
            // `_process`, and a call that it defers runs after the tweens and `queue_free()` too.
            let id = self.base().instance_id();
            let sample = crate::scene::callable(move |_| {
                if let Ok(mut this) = Gd::<Self>::try_from_instance_id(id) {
                    this.bind_mut().sample();
                    perform_requests(&mut this);
                }
            });
            if let Some(mut timer) = self.base().get_tree().create_timer(0.0) {
                timer.connect_flags("timeout", &sample, ConnectFlags::DEFERRED);
            }
        }
    }

    /// Queues a sample of the ticks that have been counted.
    fn sample(&mut self) {
        if let Some(recording) = self.recording().filter(GhostRecording::is_running) {
            if recording.check_target().is_err() {
                // Another node may have taken the target's place.
                self.requests
                    .push_back(RecorderRequest::Resume(recording.clone()));
            }
            self.requests
                .push_back(RecorderRequest::Sample(recording, Reading::Ordinary));
        }
    }

    /// Lets a ghost's recording see what has moved in `_process`.
    fn end_frame(&self, delta: f64) {
        if let Some(recording) = self
            .recording()
            .filter(|recording| !recording.is_clip() && self.is_time_running())
        {
            recording.see_frame(delta);
        }
    }
}

/// A ghost as a `GhostData`. `entries` become its object metadata, which no file holds: the
/// resources that the ghost names by number, and the keys of spawned nodes.
fn wrap(ghost: Ghost, entries: [(&str, Variant); 2]) -> Gd<GhostData> {
    let mut data = GhostData::from_document(Document::of_ghost(ghost));
    for (name, value) in entries {
        data.set_meta(name, &value);
    }
    data
}

impl LifecycleListener for GhostRecorder {
    fn on_lifecycle(mut this: Gd<Self>, event: LifecycleEvent) {
        // The arms that return at once queue no request.
        match event {
            LifecycleEvent::EnteredTree if !Engine::singleton().is_editor_hint() => {
                this.bind_mut().enter_tree()
            }
            LifecycleEvent::ExitingTree => return this.bind_mut().hearings.clear(),
            LifecycleEvent::Tick(delta) => this.bind_mut().end_tick(delta),
            LifecycleEvent::Frame(delta) => return this.bind().end_frame(delta),
            _ => return,
        }
        perform_requests(&mut this);
    }
}

impl Requester for GhostRecorder {
    type Request = RecorderRequest;

    fn next_request(&mut self) -> Option<RecorderRequest> {
        self.requests.pop_front()
    }

    fn perform(this: &mut Gd<Self>, request: RecorderRequest) {
        request.perform(this);
    }
}
