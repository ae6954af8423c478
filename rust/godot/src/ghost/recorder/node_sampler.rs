//! Reads one node.
//!
//! A level has too many properties to read them all for each sample. So a node's transform is
//! always read, and so is every property that has changed once. The others are read when
//! the node signals that it looks different, and otherwise in turn with those of the other nodes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ghost_core::ghost::capture::ChannelUnit;
use godot::classes::{AnimationPlayer, AnimationTree, CanvasItem, RichTextLabel, Skeleton3D};
use godot::prelude::*;

use super::animation::AnimationSampler;
use super::channel::{LazyChannel, SampleOutput};
use super::level_parts::{SoundSampler, TileSampler};
use super::pose::PoseSampler;
use super::property_sampler::{PropertySampler, ReadMethod, unit_of};
use super::rich_text::RichTextSampler;
use super::skeleton::SkeletonSampler;
use super::template::NodeTemplate;
use super::unrecorded::UnrecordedWatch;
use crate::engine::spatial::Spatial;
use crate::ghost::puppet::{
    CopyScope, PARAMETER_PREFIX, SOUNDS, TILE_DATA, TileNode, TreeNodeRole, ValueRule,
    VisualProperty, branches, main_material, parameter_names, parameter_property, visuals_of,
};
use crate::scene::Connection;

/// What is recorded of each node.
#[derive(Clone)]
pub(super) struct NodeOptions {
    pub(super) scope: CopyScope,
    pub(super) visuals: bool,
    pub(super) skeletons: bool,
    /// The channels that the game listed, which are stored even if they never change.
    pub(super) listed: Vec<String>,
}

/// How much of a node is read for one sample, besides what a signal has told of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReadTurn {
    /// Its transform, and the properties that have changed before.
    WhatChanges,
    /// Its colour too.
    Color,
    Everything,
}

/// What only some classes have.
enum SpecialSampler {
    Skeleton(SkeletonSampler),
    Sound(SoundSampler),
    Tiles(TileSampler),
    RichText(RichTextSampler),
}

pub(super) struct NodeSampler {
    pub(super) node: Gd<Node>,
    pose: Option<PoseSampler>,
    /// A 2D node's `modulate`, which no signal tells of.
    color: Option<(Gd<CanvasItem>, Color)>,
    /// Whether a signal has said that it looks different.
    is_changed: Arc<AtomicBool>,
    /// The first `changing` of them are read for each sample.
    properties: Vec<PropertySampler>,
    changing: usize,
    special: Option<Box<SpecialSampler>>,
    unrecorded: Vec<UnrecordedWatch>,
    /// Until its first reading: whether another node had its place before.
    starting: Option<bool>,
    pub(super) animation: Option<Box<AnimationSampler>>,
    key: String,
    /// The material whose parameters are among `properties`.
    material: Option<InstanceId>,
    /// The channels that an animation may be left to set.
    animatable: Vec<String>,
    scope: CopyScope,
    follows_material: bool,
    _connections: Vec<Connection>,
}

impl NodeSampler {
    /// Properties are first read by [`Self::read`], when it is known which of them animations set.
    pub(super) fn new(
        out: &mut SampleOutput,
        key: &str,
        node: Gd<Node>,
        options: &NodeOptions,
        template: &NodeTemplate,
        was_shown: bool,
    ) -> Self {
        let is_clip = options.scope == CopyScope::Scene;
        let rest = |name: &str| template.rest(name);
        let visuals = if options.visuals {
            visuals_of(&[(key.to_owned(), node.clone())], options.scope)
        } else {
            Vec::new()
        };
        // A player that is made from its class has no animations, so what it moves is read instead.
        let has_animations = options.visuals && !template.is_bare;
        let is_top_level = node.get("top_level").booleanize();
        let keeps_top_level = visuals.iter().any(|visual| visual.name() == "top_level");
        let is_listed = |visual: &VisualProperty| options.listed.contains(&visual.channel);
        let channel = |visual: &VisualProperty| {
            let rest = match visual.name() {
                "emitting" => None,
                // A ghost's copy is made without it, and setting it changes a 3D node's transform.
                "top_level" if !is_clip => Some(false.to_variant()),
                _ if is_listed(visual)
                    || (is_top_level && keeps_top_level && visual.pose_index().is_some()) =>
                {
                    None
                }
                name => rest(name),
            };
            LazyChannel::new(visual.channel.clone(), unit_of(&node, visual.name()), rest)
        };
        let has_pose = visuals.iter().any(|visual| visual.pose_index().is_some());
        let (pose, others): (Vec<_>, Vec<_>) = visuals.iter().partition(|visual| {
            visual.pose_index().is_some() || (has_pose && visual.name() == "skew")
        });
        let properties = others.into_iter().map(|visual| {
            let method = match visual.rule {
                Some(ValueRule::Length(most)) if visual.name() != "text" => {
                    ReadMethod::Points(visual.property.clone(), most)
                }
                _ => ReadMethod::Property(visual.property.clone()),
            };
            PropertySampler::new(channel(visual), node.clone().upcast(), method)
        });
        let mut properties: Vec<_> = properties.collect();
        let mut changing = 0;
        if let Some(tree) = node
            .clone()
            .try_cast::<AnimationTree>()
            .ok()
            .filter(|_| has_animations)
        {
            properties.extend(tree_samplers(key, &tree));
            changing = properties.len();
        }
        let pose = Spatial::new(node.clone())
            .filter(|_| has_pose)
            .map(|spatial| {
                PoseSampler::new(
                    spatial,
                    pose.into_iter().map(channel).collect(),
                    is_top_level && !keeps_top_level,
                )
            });
        let special = match_class! { node.clone(),
            skeleton @ Skeleton3D => options.skeletons.then(|| SpecialSampler::Skeleton(SkeletonSampler::start(out, key, skeleton, was_shown))),
            label @ RichTextLabel => is_clip.then(|| SpecialSampler::RichText(RichTextSampler::new(key, label, rest("text")))),
            other => match TileNode::new(&other) {
                _ if !is_clip => None,
                Some(tiles) => Some(SpecialSampler::Tiles(TileSampler::new(key, tiles, rest(TILE_DATA)))),
                None => SOUNDS.iter().any(|class| other.is_class(*class)).then(|| SpecialSampler::Sound(SoundSampler::start(out, key, other))),
            },
        };
        let player = node
            .clone()
            .try_cast::<AnimationPlayer>()
            .ok()
            .filter(|_| has_animations);
        let is_changed = Arc::new(AtomicBool::new(false));
        let signals = ["visibility_changed", "draw", "frame_changed"]
            .into_iter()
            .filter(|signal| is_clip && node.has_signal(*signal));
        let connections = signals.map(|signal| {
            let is_changed = is_changed.clone();
            Connection::new(&node, signal, move |_| {
                is_changed.store(true, Ordering::Relaxed)
            })
        });
        let animatable = visuals
            .iter()
            .filter(|visual| visual.follows_animations() && !is_listed(visual));
        Self {
            _connections: connections.collect(),
            animatable: animatable.map(|visual| visual.name().to_owned()).collect(),
            animation: player
                .map(|player| Box::new(AnimationSampler::start(out, key, player, was_shown))),
            color: node
                .clone()
                .try_cast::<CanvasItem>()
                .ok()
                .filter(|_| is_clip)
                .map(|item| (item, Color::WHITE)),
            special: special.map(Box::new),
            unrecorded: match options.visuals {
                true => UnrecordedWatch::all_of(out, key, &node, template, options.scope),
                false => Vec::new(),
            },
            starting: Some(was_shown),
            key: key.to_owned(),
            material: None,
            scope: options.scope,
            follows_material: options.visuals,
            node,
            pose,
            is_changed,
            properties,
            changing,
        }
    }

    /// Whether it has the channel of this full name.
    pub(super) fn has_channel(&mut self, name: &str) -> bool {
        self.channels().any(|channel| channel.name == name)
    }

    /// Says that one more, or one fewer, playing animation sets the property `name`.
    pub(super) fn set_animated(&mut self, name: &str, is_animated: bool) {
        if !self.animatable.iter().any(|known| known == name) {
            return;
        }
        let start = self.key.len() + 1;
        if let Some(channel) = self
            .channels()
            .find(|channel| channel.name[start..] == *name)
        {
            channel.animations =
                channel
                    .animations
                    .saturating_add_signed(if is_animated { 1 } else { -1 });
        }
        self.pose.iter_mut().for_each(PoseSampler::forget);
        self.is_changed.store(true, Ordering::Relaxed);
    }

    /// Has every value written again, as after the ghost was hidden for want of a character.
    pub(super) fn start_again(&mut self) {
        self.starting = Some(true);
    }

    pub(super) fn see_frame(&mut self) {
        if let Some(pose) = self.pose.as_mut().filter(|_| self.node.is_instance_valid()) {
            pose.see_frame();
        }
    }

    /// It may run the node's script.
    #[inline]
    pub(super) fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) {
        let mut is_its_turn = turn == ReadTurn::Everything;
        if !self.node.is_instance_valid() {
            return;
        }
        // What runs no script comes first: a getter could free the node.
        match self.special.as_deref_mut() {
            None => {}
            Some(SpecialSampler::Tiles(tiles)) => tiles.read(out),
            Some(SpecialSampler::RichText(text)) => {
                let may_differ = self.starting.is_some() || self.is_changed.load(Ordering::Relaxed);
                if is_its_turn || may_differ {
                    text.read(out);
                }
            }
            Some(_) if self.starting.is_some() => {}
            Some(SpecialSampler::Skeleton(skeleton)) => skeleton.read(out),
            Some(SpecialSampler::Sound(sound)) => sound.read(out),
        }
        if let Some(was_shown) = self.starting.take() {
            return self.start(out, was_shown);
        }
        if self.special.is_some() && !self.node.is_instance_valid() {
            return;
        }
        if let Some(pose) = &mut self.pose {
            pose.read(out);
        }
        if let Some((item, last)) = self
            .color
            .as_mut()
            .filter(|_| turn != ReadTurn::WhatChanges)
        {
            let color = item.get_modulate();
            is_its_turn |= std::mem::replace(last, color) != color;
        }
        if self.is_changed.load(Ordering::Relaxed) {
            self.is_changed.store(false, Ordering::Relaxed);
            is_its_turn = true;
        }
        if is_its_turn {
            self.follow_material(out, true);
        }
        for index in 0..if is_its_turn {
            self.properties.len()
        } else {
            self.changing
        } {
            if self.properties[index].read(out) && index >= self.changing {
                self.properties.swap(index, self.changing);
                self.changing += 1;
            }
        }
        if !self.unrecorded.is_empty() {
            self.unrecorded.retain_mut(|watch| watch.look(out));
        }
    }

    /// The node has left: what it played must end on the ghost.
    pub(super) fn end(mut self, out: &mut SampleOutput) {
        self.animation
            .iter_mut()
            .for_each(|animation| animation.end(out));
        match self.special.as_deref_mut() {
            Some(SpecialSampler::Sound(sound)) => sound.end(out),
            Some(SpecialSampler::Tiles(tiles)) => tiles.end(out),
            Some(SpecialSampler::RichText(text)) => text.end(out),
            Some(SpecialSampler::Skeleton(_)) | None => {}
        }
    }

    fn start(&mut self, out: &mut SampleOutput, was_shown: bool) {
        if let Some(pose) = self.pose.as_mut().filter(|_| self.node.is_instance_valid()) {
            pose.start(out, was_shown);
        }
        // A script may put a value of any type in a known property's place, and that is left out.
        self.properties
            .iter_mut()
            .for_each(|property| _ = property.start(out, was_shown));
        self.follow_material(out, was_shown);
    }

    /// Reads the parameters of the node's material, and of another once it has another.
    fn follow_material(&mut self, out: &mut SampleOutput, was_shown: bool) {
        let material = (self.follows_material && self.node.is_instance_valid())
            .then(|| main_material(&self.node))
            .flatten();
        let id = material.as_ref().map(Gd::instance_id);
        if std::mem::replace(&mut self.material, id) == id {
            return;
        }
        let prefix = format!("{}:{PARAMETER_PREFIX}", self.key);
        let is_parameter = |property: &PropertySampler| property.channel.name.starts_with(&prefix);
        self.changing -= self.properties[..self.changing]
            .iter()
            .filter(|property| is_parameter(property))
            .count();
        self.properties.retain(|property| !is_parameter(property));
        let Some(material) = material else { return };
        // A shared material is whatever the game last made it, so a character's shader has no rest.
        // A level has too many parameters for that, and they are stored once they change.
        let is_always_stored =
            self.scope != CopyScope::Scene && material.is_class("ShaderMaterial");
        for name in parameter_names(&material) {
            let Some(property) = parameter_property(&material, &name) else {
                continue;
            };
            let rest = (!is_always_stored).then(|| material.get(&property));
            let channel = LazyChannel::new(format!("{prefix}{name}"), ChannelUnit::Plain, rest);
            let mut sampler = PropertySampler::new(
                channel,
                material.clone().upcast(),
                ReadMethod::Property(property),
            );
            if sampler.start(out, was_shown).is_ok() {
                self.properties.push(sampler);
            }
        }
    }

    fn channels(&mut self) -> impl Iterator<Item = &mut LazyChannel> {
        let properties = self
            .properties
            .iter_mut()
            .map(|property| &mut property.channel);
        self.pose
            .iter_mut()
            .flat_map(PoseSampler::channels)
            .chain(properties)
    }
}

/// The states and positions inside an animation tree.
fn tree_samplers(key: &str, tree: &Gd<AnimationTree>) -> impl Iterator<Item = PropertySampler> {
    branches(tree).into_iter().map(move |branch| {
        let name = format!("{}{}", branch.path, branch.role.parameter());
        let parameter = StringName::from(&format!("parameters/{name}"));
        let (method, rest) = match branch.role {
            TreeNodeRole::Animation => (ReadMethod::Property(parameter), Some(0.0.to_variant())),
            TreeNodeRole::OneShot => (ReadMethod::Property(parameter), Some(false.to_variant())),
            TreeNodeRole::Transition => (ReadMethod::Property(parameter), None),
            TreeNodeRole::StateMachine => (ReadMethod::State(parameter), None),
        };
        let channel = LazyChannel::new(format!("{key}:{name}"), ChannelUnit::Time, rest);
        PropertySampler::new(channel, tree.clone().upcast(), method)
    })
}
