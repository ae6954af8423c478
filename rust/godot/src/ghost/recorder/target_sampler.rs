//! Everything that one recording reads from the game.
//!
//! A sample reads the root's pose, then the nodes, then what the kinds follow of the run as a
//! whole, and last the listed properties and actions. The order matters: a node may name a
//! resource, which is then followed from the same sample on.

use ghost_core::Value;
use ghost_core::ghost::capture::{
    CaptureSettings, ChannelWriter, FrameClock, GhostCapture, Timing,
};
use ghost_core::ghost::layout::scene_value;
use ghost_core::ghost::{ACTION_PREFIX, Pose, Space};
use ghost_core::scene::channel_name::{CLIP, ROOT_VISIBLE, SCENE};
use ghost_core::scene::classes::CopyScope;
use godot::classes::{Engine, Input};
use godot::prelude::*;

use super::node_tree::NodeTree;
use super::standby::StandbyRota;
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::misuse::misuse;
use crate::engine::spatial::{PoseReader, Spatial};
use crate::kinds::pose::{MotionTiming, identity, pose_values};
use crate::kinds::properties::{ReadMethod, ValueSampler, unit_of};
use crate::kinds::{Arrival, KINDS, LazyChannel, NodeOptions, ReadTurn, SampleOutput, Sampler};
use crate::scene::{PropertyPath, SceneLibrary, skin_path};

/// Which sample a reading is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    /// The sample of the ticks that have ended since the last one. Nodes are read in their turns.
    Ordinary,
    /// The last of a clip that is being taken, which must not wait for anything's turn.
    LastOfClip,
}

/// What a recorder is set to record.
pub(super) struct RecordedParts {
    /// The character or the level. The game may free it at any time.
    pub(super) target: Gd<Node>,
    /// The node in whose space the pose is taken, or `None` for the world's.
    pub(super) reference: Option<Spatial>,
    /// What is recorded of the nodes under the target.
    pub(super) nodes: NodeOptions,
    /// The entries of the recorder's `properties`.
    pub(super) listed: Vec<PropertyPath>,
    /// The entries of its `actions` that the input map has.
    pub(super) actions: Vec<StringName>,
    /// The recorder's, so that scenes stay loaded after this recording.
    pub(super) library: SceneLibrary,
}

impl RecordedParts {
    /// The root's pose now, with the values for its position, rotation and scale channels. `None`
    /// if it is not finite. A target that has no place in `space`, such as a level under a plain
    /// `Node`, is at the origin.
    pub(super) fn pose(&self, reader: &mut PoseReader, space: Space) -> Option<(Pose, [Value; 3])> {
        let Some(root) = Spatial::new(self.target.clone()).filter(|root| root.space() == space)
        else {
            return Some((Pose::IDENTITY, identity(space)));
        };
        let pose = reader.read_in(&root, self.reference.as_ref())?;
        Some((pose, pose_values(&pose, reader.angle(), space)?))
    }
}

/// Reads the root's pose, the nodes under it and what the game listed, into one [`SampleOutput`].
pub(super) struct TargetSampler {
    /// What it reads. This is replaced when the recording goes on with another target.
    pub(super) parts: RecordedParts,
    /// What the samplers write to. Changes wait there until the recording hands them to the
    /// capture.
    pub(super) out: SampleOutput,
    /// Whether the run is 2D or 3D, which a later target cannot change.
    space: Space,
    /// Reads the root's pose. It remembers the last 2D angle, which tells a flip from half a turn.
    pose: PoseReader,
    /// Whether the root moves in ticks or in frames.
    motion: MotionTiming<Pose>,
    /// Where the last frame fell between two ticks.
    frames: FrameClock,
    /// `None` if neither looks nor skeletons are recorded.
    nodes: Option<NodeTree>,
    /// The listed properties and the actions.
    others: Vec<ValueSampler>,
    /// What the kinds follow of the run as a whole.
    of_run: Vec<Box<dyn Sampler>>,
    /// `None` unless it makes clips for a game's own players.
    standby: Option<StandbyRota>,
    /// How many readings there have been, which says when `of_run` is read whole.
    samples: usize,
    /// Whether the ghost is hidden for want of a character.
    is_hidden: bool,
}

impl TargetSampler {
    /// Reads time 0. Entries of `parts` that do not work are logged against `recorder`.
    pub(super) fn start(
        recorder: &Gd<Node>,
        parts: RecordedParts,
        settings: &CaptureSettings,
    ) -> Self {
        let mut out = SampleOutput::new(
            ChannelWriter::new(&settings.limits),
            parts.nodes.scope,
            settings.keep_seconds,
        );
        let (target, is_clip) = (&parts.target, parts.nodes.scope == CopyScope::Scene);
        let scene = if is_clip {
            target.get_scene_file_path().to_string()
        } else {
            skin_path(target)
        };
        if parts.nodes.detects_looks
            && let Some(scene) = scene_value(&scene)
        {
            out.set_step(SCENE, Value::Nil, scene);
        }
        if is_clip {
            out.set_step(
                CLIP,
                Value::Nil,
                Value::Bool(parts.library.scene_of(target).is_some()),
            );
        }
        let tick = 1.0 / f64::from(settings.tick_rate);
        // A replay repeats the game's deltas and not where its frames fell on the wall clock.
        let is_live = crate::replay::mode() == crate::replay::Mode::Off;
        let ahead = if is_live {
            Engine::singleton().get_physics_interpolation_fraction()
        } else {
            0.0
        };
        let has_nodes = parts.nodes.detects_looks || parts.nodes.records_skeletons;
        let mut sampler = Self {
            nodes: has_nodes.then(|| {
                NodeTree::new(&mut out, target, parts.nodes.clone(), parts.library.clone())
            }),
            of_run: Vec::new(),
            standby: (is_clip && !parts.nodes.is_preview).then(StandbyRota::default),
            samples: 0,
            frames: FrameClock::new(if is_live { ahead * tick } else { 0.0 }, tick),
            space: settings.space,
            pose: PoseReader::default(),
            motion: MotionTiming::default(),
            others: Vec::new(),
            is_hidden: false,
            parts,
            out,
        };
        let RecordedParts { target, nodes, .. } = &sampler.parts;
        // In reverse, since a later kind's sampler may find resources, which that of the first kind
        // then follows in the same sample.
        sampler.of_run = KINDS
            .iter()
            .rev()
            .filter_map(|kind| kind.run_sampler(target, nodes.scope))
            .collect();
        // The nodes come first, as `start_others` asks which properties they cover.
        sampler.read_nodes();
        sampler.start_others(recorder);
        sampler.out.is_start = false;
        sampler
    }

    /// Goes on with the target of `parts`, in the same channels. The node tree keeps the options
    /// that the recording started with.
    pub(super) fn retarget(&mut self, recorder: &Gd<Node>, parts: RecordedParts) {
        if let Some(nodes) = &mut self.nodes {
            nodes.retarget(&mut self.out, &parts.target);
        }
        for sampler in &mut self.of_run {
            sampler.retarget(&parts.target);
        }
        (self.parts, self.motion) = (parts, MotionTiming::default());
        self.start_others(recorder);
    }

    /// Hides the ghost until the next reading.
    pub(super) fn hide(&mut self) {
        if !std::mem::replace(&mut self.is_hidden, true) {
            self.out
                .set_step(ROOT_VISIBLE, Value::Bool(true), Value::Bool(false));
        }
    }

    /// Notes what a clip can read only within a tick. It runs no script.
    pub(super) fn see_tick(&mut self) {
        for sampler in &mut self.of_run {
            sampler.see_tick();
        }
    }

    /// What the recording cannot hold, and what only a file of it will lack.
    pub(super) fn unrecorded_names(&self) -> Vec<String> {
        let classes = self.out.resources.unsaveable.iter();
        let unsaveable =
            classes.map(|class| format!("in a saved file, each {class} that was made in code"));
        self.out
            .unrecorded
            .iter()
            .cloned()
            .chain(unsaveable)
            .collect()
    }

    /// The nodes that it follows, if it looks for any.
    pub(super) fn nodes(&self) -> Option<&NodeTree> {
        self.nodes.as_ref()
    }

    /// Lets one of the players of a clip's level work on its copy of that.
    pub(super) fn let_player_stand_by(&mut self) {
        if let Some(mut standby) = self.standby.take() {
            standby.give_turn(self, self.space);
            self.standby = Some(standby);
        }
    }

    /// [`NodeTree::spawned_names`].
    pub(super) fn spawned_names(&self) -> VarDictionary {
        self.nodes
            .as_ref()
            .map(NodeTree::spawned_names)
            .unwrap_or_default()
    }

    /// Notes what moved in a frame of `delta` seconds, so that motion in `_process` is timed
    /// rightly. It runs no script.
    pub(super) fn see_frame(&mut self, delta: f64) {
        self.frames.frame(delta);
        let root = Some(&self.parts.target)
            .filter(|target| target.is_instance_valid())
            .and_then(|target| Spatial::new(target.clone()));
        if let Some(pose) =
            root.and_then(|root| self.pose.read_in(&root, self.parts.reference.as_ref()))
        {
            self.motion.see_frame(pose);
        }
        if let Some(nodes) = &mut self.nodes {
            nodes.see_frame();
        }
    }

    /// Reads the end of a tick, `delta` seconds after the last reading, or with a `delta` of 0 a
    /// tick that is under way. It may run the game's scripts. `None` if the pose is broken, and
    /// then nothing is written.
    pub(super) fn read(&mut self, delta: f64, reading: Reading) -> Option<()> {
        let (pose, values) = self.parts.pose(&mut self.pose, self.space)?;
        self.out.advance(delta);
        self.out.is_thorough = reading == Reading::LastOfClip;
        self.out.frame_part = if delta > 0.0 {
            self.frames.tick(delta)
        } else {
            None
        };
        // A pose that has not changed is not written. After being hidden, the ghost jumps to it.
        if let Some(timing) = self.motion.see_tick(pose, self.out.frame_part) {
            for (id, value) in GhostCapture::POSE.into_iter().zip(values) {
                self.out.writer.set(
                    id,
                    value,
                    if self.is_hidden { Timing::Jump } else { timing },
                );
            }
        }
        if std::mem::take(&mut self.is_hidden) {
            self.out
                .set_step(ROOT_VISIBLE, Value::Bool(true), Value::Bool(true));
            if let Some(nodes) = &mut self.nodes {
                nodes.start_target_again();
            }
        }
        self.read_nodes();
        for other in &mut self.others {
            other.read(&mut self.out);
        }
        Some(())
    }

    /// Reads the nodes, and after them what the kinds follow of the run as a whole.
    fn read_nodes(&mut self) {
        /// What belongs to no node is read whole as often as a node of a small level is.
        const SAMPLES_PER_WHOLE_READ: usize = 16;
        let (target, out) = (&self.parts.target, &mut self.out);
        if !target.is_instance_valid() {
            return;
        }
        if let Some(nodes) = &mut self.nodes {
            nodes.read(out, target);
        }
        self.samples += 1;
        let is_whole = out.is_thorough || self.samples.is_multiple_of(SAMPLES_PER_WHOLE_READ);
        for sampler in &mut self.of_run {
            sampler.read(
                out,
                if is_whole {
                    ReadTurn::Everything
                } else {
                    ReadTurn::Changing
                },
            );
        }
        if out.writer.is_full() {
            out.report("the nodes past the limit on channels".to_owned());
        }
    }

    /// Starts a sampler for each action, and for each listed property that no node's sampler reads.
    fn start_others(&mut self, recorder: &Gd<Node>) {
        let complain = |message: String| {
            if recorder.is_instance_valid() {
                misuse(recorder, &message);
            }
        };
        self.others.clear();
        for listed in &self.parts.listed {
            // A channel's name is the node's key, a colon and the property's title.
            let title = &listed.channel[listed.key.len() + 1..];
            if self
                .nodes
                .as_ref()
                .is_some_and(|nodes| nodes.reads(&listed.key, title))
            {
                continue;
            }
            let target = Some(&self.parts.target).filter(|target| target.is_instance_valid());
            let Some(node) = target.and_then(|target| listed.node(target)) else {
                complain(no_property(listed));
                continue;
            };
            let channel = LazyChannel::new(
                &listed.key.as_str().into(),
                title.to_owned(),
                unit_of(Some(&node), title),
                None,
            );
            let method = ReadMethod::Path(listed.property.clone());
            // A listed property is stored even at rest, since its player may know no rest for it.
            let mut sampler = ValueSampler::new(channel, RawObject::new(&node).upcast(), method);
            match sampler.start(&mut self.out, Arrival::Successor) {
                Ok(()) => self.others.push(sampler),
                Err(error) => complain(format!(
                    "\"{}\" cannot be recorded: {error}. Take it out of properties.",
                    listed.channel
                )),
            }
        }
        // A replayed run must record the ghost that the live run did, so the autoload is asked if
        // there is one: it answers from the replay.
        let input: Gd<Object> =
            crate::replay::autoload().map_or_else(|| Input::singleton().upcast(), Gd::upcast);
        for (index, action) in self.parts.actions.iter().enumerate() {
            let channel =
                LazyChannel::without_key(format!("{ACTION_PREFIX}{action}"), false.to_variant());
            let method = ReadMethod::Call("is_action_pressed".into(), action.to_variant());
            let mut sampler = ValueSampler::new(channel, RawObject::new(&input), method);
            // An action that is listed twice is recorded once.
            if !self.parts.actions[..index].contains(action)
                && sampler.start(&mut self.out, Arrival::Successor).is_ok()
            {
                self.others.push(sampler);
            }
        }
    }
}

/// The message for an entry of `properties` that leads nowhere.
pub(super) fn no_property(listed: &PropertyPath) -> String {
    format!(
        "The target has no \"{}\". Correct that entry of properties: a path such as Sprite2D:scale:x.",
        listed.channel
    )
}
