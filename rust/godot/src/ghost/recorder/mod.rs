//! The `GhostRecorder` class.

mod animation;
mod character_sampler;
mod pose;
mod property_sampler;
mod skeleton;

use std::sync::atomic::{AtomicU64, Ordering};

use ghost_core::ghost::capture::{CaptureSettings, GhostCapture};
use ghost_core::ghost::{Ghost, ROTATION_TOLERANCE_DEGREES, Space};
use ghost_core::{Document, Error};
use godot::classes::{Engine, InputMap};
use godot::prelude::*;

use crate::engine::misuse::misuse;
use crate::engine::spatial::Spatial;
use crate::engine::{clock, files, variant};
use crate::ghost::data::GhostData;
use crate::ghost::puppet::{PropertyPath, RestValues};
use character_sampler::{CharacterSampler, RecordedParts};

/// After the game's own nodes, and before `GhostRace` and `SReplay` close the tick.
const PRIORITY: i32 = i32::MAX - 2;

/// The last physics frame whose sample was taken.
static SAMPLED_FRAME: AtomicU64 = AtomicU64::new(u64::MAX);

/// Whether a recording that starts now still counts the tick that is under way.
pub(crate) fn is_tick_open() -> bool {
    let engine = Engine::singleton();
    engine.is_in_physics_frame()
        && SAMPLED_FRAME.load(Ordering::Relaxed) != engine.get_physics_frames()
}

/// Whether the physics frame `frame` is over and was a tick of game time: a pause may have cut it short.
pub(crate) fn was_counted(frame: u64) -> bool {
    let now = Engine::singleton().get_physics_frames();
    frame != now && (frame + 1 == now || SAMPLED_FRAME.load(Ordering::Relaxed) == frame)
}

/// Why a recording ended by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StopReason {
    Limit,
    BadPose,
    TargetGone,
}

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

    capture: Option<GhostCapture>,
    /// Absent while it reads the target, whose script may call back.
    watch: Option<CharacterSampler>,
    /// Counts recordings, so that one which was replaced during a reading is noticed.
    generation: u32,
    ending: Option<StopReason>,
    marks: u32,
    base: Base<Node>,
}

#[godot_api]
impl INode for GhostRecorder {
    fn enter_tree(&mut self) {
        if Engine::singleton().is_editor_hint() {
            return;
        }
        self.base_mut().set_physics_process_priority(PRIORITY);
        if let Some(target) = self.target().filter(|_| self.auto_detect) {
            let _unlocked = self.base_mut();
            RestValues::note(&target.node());
        }
    }

    fn physics_process(&mut self, delta: f64) {
        SAMPLED_FRAME.store(Engine::singleton().get_physics_frames(), Ordering::Relaxed);
        if self.is_recording()
            && let Err((ending, reason)) = self.sample(delta)
        {
            self.fail(ending, &reason);
        }
    }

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
    /// Emitted when a recording ends by itself: the target was freed, its pose is not a number, or
    /// `max_duration` or a file limit was reached. `stop()` still returns the run up to then.
    #[signal]
    pub(crate) fn recording_failed(reason: GString);

    /// Starts a recording, and drops any that is under way. The target's present pose is time 0;
    /// after that, one sample is taken at the end of each physics tick.
    #[func]
    pub(crate) fn start(&mut self) {
        self.cancel();
        let node = self.to_gd().upcast();
        let Some(target) = self.target().filter(Spatial::is_inside_tree) else {
            return misuse(&node, NO_TARGET);
        };
        let settings = self.settings(target.space());
        let mut actions = self
            .actions
            .as_slice()
            .iter()
            .map(StringName::from)
            .collect::<Vec<_>>();
        actions.retain(|action| {
            let exists = InputMap::singleton().has_action(action);
            if !exists {
                misuse(&node, &format!("There is no action \"{action}\". Add it to the input map, or take it out of actions."));
            }
            exists
        });
        let choice = RecordedParts {
            auto_detect: self.auto_detect,
            skeletons: self.record_skeletons,
            listed: PropertyPath::all(&self.properties),
            actions,
        };
        let started = {
            let _unlocked = self.base_mut();
            CharacterSampler::start(&node, target, settings, choice)
        };
        match started {
            Ok((watch, capture)) => (self.watch, self.capture) = (Some(watch), Some(capture)),
            Err(error) => self.fail(StopReason::BadPose, &error.to_string()),
        }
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
        (self.capture, self.watch, self.ending) = (None, None, None);
        self.generation = self.generation.wrapping_add(1);
    }

    /// Returns `true` from `start()` until the recording ends.
    #[func]
    pub(crate) fn is_recording(&self) -> bool {
        self.capture.is_some() && self.ending.is_none()
    }

    /// Says that the target jumps in this tick, so that the ghost does not slide there. Long jumps
    /// are found without it.
    #[func]
    fn mark_teleport(&mut self) {
        self.marks = self.marks.wrapping_add(1);
        if let Some(capture) = &mut self.capture {
            capture.mark_teleport();
        }
    }

    /// Stores an event in this tick, for `GhostPlayer.event_reached`. `value` may be `null` or any
    /// plain value, but no object. Does nothing unless recording.
    #[func]
    fn add_event(&mut self, name: StringName, value: Variant) {
        let Some(capture) = self.capture.as_mut().filter(|_| self.ending.is_none()) else {
            return;
        };
        let value = match variant::to_value(&value) {
            Ok(value) => value,
            Err(error) => {
                let message =
                    format!("Event \"{name}\" was left out: {error}. Give it a plain value.");
                return misuse(&self.to_gd().upcast(), &message);
            }
        };
        if let Err(error) = capture.add_event(&name.to_string(), value) {
            self.fail(StopReason::Limit, &error.to_string());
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

/// For `GhostRace`. Like the methods above, these may be called through `bind_mut()`: the borrow is
/// given up around every call that could come back.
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

    /// `stop()`, without the wrapping.
    pub(crate) fn finish(&mut self) -> Option<Ghost> {
        let capture = self.capture.take();
        self.cancel();
        capture?.finish().ok()
    }

    /// What the ghost's duration would be if it were finished now.
    pub(crate) fn elapsed(&self) -> f64 {
        self.capture.as_ref().map_or(0.0, GhostCapture::elapsed)
    }

    /// Why the recording ended by itself, until the next `start`, `stop` or `cancel`.
    pub(crate) fn ending(&self) -> Option<StopReason> {
        self.ending
    }

    /// Every call of `mark_teleport()` so far, recording or not.
    pub(crate) fn marked_teleports(&self) -> u32 {
        self.marks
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
}

impl GhostRecorder {
    fn sample(&mut self, delta: f64) -> Result<(), (StopReason, String)> {
        let Some(mut watch) = self.watch.take() else {
            return Ok(());
        };
        let generation = self.generation;
        let read = {
            let _unlocked = self.base_mut();
            watch.read(delta)
        };
        let Some(capture) = self
            .capture
            .as_mut()
            .filter(|_| generation == self.generation)
        else {
            return Ok(());
        };
        let watch = self.watch.insert(watch);
        read.map_err(|(ending, reason)| (ending, reason.to_owned()))?;
        watch.hand_over(capture);
        capture.sample(delta).map_err(|error| {
            let ending = if matches!(error, Error::Limit { .. }) {
                StopReason::Limit
            } else {
                StopReason::BadPose
            };
            (ending, error.to_string())
        })
    }

    fn fail(&mut self, ending: StopReason, reason: &str) {
        self.ending = Some(ending);
        self.signals()
            .recording_failed()
            .emit(&variant::to_gstring(reason));
    }
}
