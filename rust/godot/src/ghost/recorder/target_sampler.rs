//! Everything that one recording reads from the game.

use ghost_core::Value;
use ghost_core::ghost::capture::{
    CaptureSettings, ChannelUnit, ChannelWriter, FrameClock, GhostCapture, Timing,
};
use ghost_core::ghost::layout::{CLIP, SCENE, scene_value};
use ghost_core::ghost::{ACTION_PREFIX, Pose, Space};
use godot::classes::{Engine, Input};
use godot::prelude::*;

use super::channel::{LazyChannel, SampleOutput};
use super::level_parts::CameraSampler;
use super::node_sampler::NodeOptions;
use super::node_tree::NodeTree;
use super::pose::{MotionTiming, identity, pose_values};
use super::property_sampler::{PropertySampler, ReadMethod, unit_of};
use crate::engine::misuse::misuse;
use crate::engine::spatial::{PoseReader, Spatial};
use crate::ghost::puppet::{CopyScope, PropertyPath, ROOT_VISIBLE};
use crate::ghost::resources::{scene_of, skin_path};

/// What a recorder is set to record.
pub(super) struct RecordedParts {
    pub(super) target: Gd<Node>,
    /// The node in whose space the pose is taken.
    pub(super) reference: Option<Spatial>,
    pub(super) nodes: NodeOptions,
    pub(super) listed: Vec<PropertyPath>,
    pub(super) actions: Vec<StringName>,
}

impl RecordedParts {
    /// The root's pose now, unless it is broken. A level with no place in the world is at the origin.
    pub(super) fn pose(&self, reader: &mut PoseReader, space: Space) -> Option<(Pose, [Value; 3])> {
        let Some(root) = Spatial::new(self.target.clone()).filter(|root| root.space() == space)
        else {
            return Some((Pose::IDENTITY, identity(space)));
        };
        let pose = reader.read_in(&root, self.reference.as_ref())?;
        Some((pose, pose_values(&pose, reader.angle(), space)?))
    }
}

pub(super) struct TargetSampler {
    pub(super) parts: RecordedParts,
    pub(super) out: SampleOutput,
    space: Space,
    pose: PoseReader,
    motion: MotionTiming<Pose>,
    frames: FrameClock,
    nodes: Option<NodeTree>,
    /// The listed properties and the actions.
    others: Vec<PropertySampler>,
    camera: Option<CameraSampler>,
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
            settings.keep_seconds > 0.0,
        );
        let (target, is_clip) = (&parts.target, parts.nodes.scope == CopyScope::Scene);
        let scene = if is_clip {
            target.get_scene_file_path().to_string()
        } else {
            skin_path(target)
        };
        if let Some(scene) = scene_value(&scene).filter(|_| parts.nodes.visuals) {
            out.set_step(SCENE, Value::Nil, scene);
        }
        if is_clip {
            out.set_step(CLIP, Value::Nil, Value::Bool(scene_of(target).is_some()));
        }
        let tick = 1.0 / f64::from(settings.tick_rate);
        // A replay repeats the game's deltas and not where its frames fell on the wall clock.
        let is_live = crate::replay::mode() == crate::replay::Mode::Off;
        let ahead = if is_live {
            Engine::singleton().get_physics_interpolation_fraction()
        } else {
            0.0
        };
        let has_nodes = parts.nodes.visuals || parts.nodes.skeletons;
        let mut sampler = Self {
            nodes: has_nodes.then(|| NodeTree::new(&mut out, target, parts.nodes.clone())),
            camera: is_clip.then(CameraSampler::default),
            frames: FrameClock::new(if is_live { ahead * tick } else { 0.0 }, tick),
            space: settings.space,
            pose: PoseReader::default(),
            motion: MotionTiming::default(),
            others: Vec::new(),
            is_hidden: false,
            parts,
            out,
        };
        sampler.read_nodes();
        sampler.start_others(recorder);
        sampler.out.is_start = false;
        sampler
    }

    /// Goes on with the target of `parts`, in the same channels.
    pub(super) fn retarget(&mut self, recorder: &Gd<Node>, parts: RecordedParts) {
        if let Some(nodes) = &mut self.nodes {
            nodes.retarget(&mut self.out, &parts.target);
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
        let target = Some(&self.parts.target).filter(|target| target.is_instance_valid());
        if let Some(camera) = &mut self.camera
            && let Some(viewport) = target.and_then(|target| target.get_viewport())
        {
            camera.see_tick(&viewport);
        }
    }

    /// Notes what moved in a frame. It runs no script.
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
        self.nodes.iter_mut().for_each(NodeTree::see_frame);
    }

    /// Reads the end of a tick. It may run the game's scripts. `None` if the pose is broken.
    pub(super) fn read(&mut self, delta: f64) -> Option<()> {
        let (pose, values) = self.parts.pose(&mut self.pose, self.space)?;
        (self.out.delta, self.out.frame_part) = (delta, self.frames.tick(delta));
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
            self.nodes
                .iter_mut()
                .filter_map(|nodes| nodes.sampler(""))
                .for_each(|root| root.start_again());
        }
        self.read_nodes();
        self.others
            .iter_mut()
            .for_each(|other| _ = other.read(&mut self.out));
        Some(())
    }

    fn read_nodes(&mut self) {
        let Self {
            parts: RecordedParts { target, .. },
            out,
            ..
        } = self;
        if !target.is_instance_valid() {
            return;
        }
        if let Some((camera, viewport)) = self.camera.as_mut().zip(target.get_viewport()) {
            camera.read(out, &viewport);
        }
        self.nodes.iter_mut().for_each(|nodes| nodes.read(out));
        if out.writer.is_full() {
            out.report("the nodes past the limit on channels".to_owned());
        }
    }

    fn start_others(&mut self, recorder: &Gd<Node>) {
        let complain = |message: String| {
            if recorder.is_instance_valid() {
                misuse(recorder, &message);
            }
        };
        self.others.clear();
        for listed in &self.parts.listed {
            let known = self
                .nodes
                .as_mut()
                .and_then(|nodes| nodes.sampler(&listed.key));
            if known.is_some_and(|node| node.has_channel(&listed.channel)) {
                continue;
            }
            let target = Some(&self.parts.target).filter(|target| target.is_instance_valid());
            let Some(node) = target.and_then(|target| listed.node(target)) else {
                complain(no_property(listed));
                continue;
            };
            let channel = LazyChannel::new(
                listed.channel.clone(),
                unit_of(&node, &listed.channel[listed.key.len() + 1..]),
                None,
            );
            let mut sampler = PropertySampler::new(
                channel,
                node.upcast(),
                ReadMethod::Path(listed.property.clone()),
            );
            match sampler.start(&mut self.out, true) {
                Ok(()) => self.others.push(sampler),
                Err(error) => complain(format!(
                    "\"{}\" cannot be recorded: {error}. Take it out of properties.",
                    listed.channel
                )),
            }
        }
        // A replayed run must record the ghost that the live run did.
        let input: Gd<Object> =
            crate::replay::autoload().map_or_else(|| Input::singleton().upcast(), Gd::upcast);
        for (index, action) in self.parts.actions.iter().enumerate() {
            let channel = LazyChannel::new(
                format!("{ACTION_PREFIX}{action}"),
                ChannelUnit::Plain,
                Some(false.to_variant()),
            );
            let method = ReadMethod::Action("is_action_pressed".into(), action.to_variant());
            let mut sampler = PropertySampler::new(channel, input.clone(), method);
            if !self.parts.actions[..index].contains(action)
                && sampler.start(&mut self.out, true).is_ok()
            {
                self.others.push(sampler);
            }
        }
    }
}

pub(super) fn no_property(listed: &PropertyPath) -> String {
    format!(
        "The target has no \"{}\". Correct that entry of properties: a path such as Sprite2D:scale:x.",
        listed.channel
    )
}
