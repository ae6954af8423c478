//! Everything that one recording reads from the game.

use ghost_core::ghost::ACTION_PREFIX;
use ghost_core::ghost::capture::{ChannelUnit, GhostCapture};
use ghost_core::{Result, Value};
use godot::classes::{AnimationPlayer, AnimationTree, Input, Skeleton3D};
use godot::prelude::*;

use super::animation::AnimationSampler;
use super::pose::pose_values;
use super::property_sampler::{
    ChannelChange, PropertySampler, PropertySource, ReadMethod, measure,
};
use super::skeleton::SkeletonSampler;
use crate::engine::misuse::misuse;
use crate::engine::spatial::{PoseReader, Spatial};
use crate::ghost::puppet::{
    CharacterNode, PropertyPath, RestValues, TreeNodeRole, VisualProperty, branches, visuals_of,
};

/// What to record besides the pose.
pub(super) struct RecordedParts {
    pub(super) auto_detect: bool,
    pub(super) skeletons: bool,
    pub(super) listed: Vec<PropertyPath>,
    pub(super) actions: Vec<StringName>,
}

pub(super) struct CharacterSampler {
    pub(super) target: Spatial,
    pose: PoseReader,
    visuals: Vec<VisualProperty>,
    /// One for each of `visuals`, and then the others.
    properties: Vec<PropertySampler>,
    animations: Vec<AnimationSampler>,
    skeletons: Vec<SkeletonSampler>,
    changes: Vec<ChannelChange>,
}

impl CharacterSampler {
    /// Reads time 0. Entries of `choice` that do not work are logged against `recorder`.
    pub(super) fn start(
        recorder: &Gd<Node>,
        target: Spatial,
        capture: &mut GhostCapture,
        choice: RecordedParts,
    ) -> Result<Self> {
        let root = target.node();
        let mut sampler = Self {
            target,
            pose: PoseReader::default(),
            visuals: Vec::new(),
            properties: Vec::new(),
            animations: Vec::new(),
            skeletons: Vec::new(),
            changes: Vec::new(),
        };
        let mut listed = choice.listed;
        if choice.auto_detect || choice.skeletons {
            let nodes = CharacterNode::of_node(&root).visible_parts(&[]).nodes();
            if choice.auto_detect {
                sampler.add_visuals(capture, &nodes, &mut listed)?;
            }
            for (key, node) in nodes.into_iter().filter(|_| choice.skeletons) {
                let skeleton = node.try_cast::<Skeleton3D>().ok();
                sampler
                    .skeletons
                    .extend(skeleton.map(|skeleton| SkeletonSampler::new(capture, &key, skeleton)));
            }
        }
        for listed in listed {
            let Some(node) = root
                .is_instance_valid()
                .then(|| listed.node(&root))
                .flatten()
            else {
                misuse(recorder, &no_property(&listed));
                continue;
            };
            let measure = measure(&node, &listed.channel[listed.key.len() + 1..]);
            let source = PropertySource {
                object: node.upcast(),
                reading: ReadMethod::Path(listed.property),
            };
            if let Err(error) =
                sampler.add(capture, (listed.channel.clone(), measure), source, None)
            {
                misuse(
                    recorder,
                    &format!(
                        "\"{}\" cannot be recorded: {error}. Take it out of properties.",
                        listed.channel
                    ),
                );
            }
        }
        // A replayed run must record the ghost that the live run did.
        let input = crate::replay::autoload();
        let input: Gd<Object> = input.map_or_else(|| Input::singleton().upcast(), Gd::upcast);
        for (index, action) in choice.actions.iter().enumerate() {
            if !choice.actions[..index].contains(action) {
                let reading = ReadMethod::Action("is_action_pressed".into(), action.to_variant());
                let channel = (format!("{ACTION_PREFIX}{action}"), ChannelUnit::Plain);
                sampler.add(
                    capture,
                    channel,
                    PropertySource {
                        object: input.clone(),
                        reading,
                    },
                    Some(false.to_variant()),
                )?;
            }
        }
        Ok(sampler)
    }

    /// Reads the end of a tick. It may run the game's scripts. `None` if the pose is broken.
    pub(super) fn read(&mut self, delta: f64) -> Option<()> {
        let pose = read_pose(&mut self.pose, &self.target)?;
        self.changes.extend(
            GhostCapture::POSE
                .into_iter()
                .zip(pose)
                .map(|(id, value)| (id, value, false)),
        );
        let mut switched = false;
        for animation in &mut self.animations {
            switched |= animation.read(delta, &self.visuals, &mut self.changes);
        }
        if switched {
            self.mark_animated();
        }
        self.properties
            .iter_mut()
            .for_each(|property| property.read(&mut self.changes));
        self.skeletons
            .iter_mut()
            .for_each(|skeleton| skeleton.read(&mut self.changes));
        Some(())
    }

    /// Gives `capture` what the last reading found.
    pub(super) fn hand_over(&mut self, capture: &mut GhostCapture) {
        for (id, value, jumps) in self.changes.drain(..) {
            capture.set(id, value, jumps);
        }
    }

    /// A visual that is also listed is taken out of `listed`, and stored even if it never changes.
    fn add_visuals(
        &mut self,
        capture: &mut GhostCapture,
        nodes: &[(String, Gd<Node>)],
        listed: &mut Vec<PropertyPath>,
    ) -> Result<()> {
        let rest = RestValues::of(&nodes[0].1, nodes);
        let (always, visuals): (Vec<_>, Vec<_>) = visuals_of(nodes)
            .into_iter()
            .partition(|visual| listed.iter().any(|listed| listed.channel == visual.channel));
        listed.retain(|listed| always.iter().all(|visual| visual.channel != listed.channel));
        for (key, node) in nodes {
            let player = node.clone().try_cast::<AnimationPlayer>().ok();
            self.animations
                .extend(player.map(|player| AnimationSampler::new(capture, key, player, &visuals)));
        }
        let named = |visual: &VisualProperty| {
            (visual.channel.clone(), measure(&visual.node, visual.name()))
        };
        for (index, visual) in visuals.iter().enumerate() {
            let mut source = PropertySource::of(visual);
            let rest = rest.get(&visual.channel);
            let is_animated = self
                .animations
                .iter()
                .any(|animation| animation.sets().contains(&index));
            let first = rest
                .clone()
                .filter(|_| is_animated)
                .or_else(|| source.read())
                .unwrap_or_default();
            self.properties.push(PropertySampler::new(
                capture,
                named(visual),
                source,
                rest,
                first,
            )?);
        }
        self.visuals = visuals;
        self.mark_animated();
        for visual in always {
            self.add(capture, named(&visual), PropertySource::of(&visual), None)?;
        }
        for (key, node) in nodes {
            if let Ok(tree) = node.clone().try_cast::<AnimationTree>() {
                self.add_tree(capture, key, &tree)?;
            }
        }
        Ok(())
    }

    fn add_tree(
        &mut self,
        capture: &mut GhostCapture,
        key: &str,
        tree: &Gd<AnimationTree>,
    ) -> Result<()> {
        for branch in branches(tree) {
            let name = format!("{}{}", branch.path, branch.role.parameter());
            let parameter = StringName::from(&format!("parameters/{name}"));
            let (reading, rest) = match branch.role {
                TreeNodeRole::Animation => {
                    (ReadMethod::Property(parameter), Some(0.0.to_variant()))
                }
                TreeNodeRole::OneShot => {
                    (ReadMethod::Property(parameter), Some(false.to_variant()))
                }
                TreeNodeRole::Transition => (ReadMethod::Property(parameter), None),
                TreeNodeRole::StateMachine => (ReadMethod::State(parameter), None),
            };
            let source = PropertySource {
                object: tree.clone().upcast(),
                reading,
            };
            self.add(
                capture,
                (format!("{key}:{name}"), ChannelUnit::Time),
                source,
                rest,
            )?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        capture: &mut GhostCapture,
        channel: (String, ChannelUnit),
        mut source: PropertySource,
        rest: Option<Variant>,
    ) -> Result<()> {
        let first = source.read().unwrap_or_default();
        self.properties
            .push(PropertySampler::new(capture, channel, source, rest, first)?);
        Ok(())
    }

    fn mark_animated(&mut self) {
        self.properties
            .iter_mut()
            .for_each(|property| property.is_animated = false);
        for &index in self.animations.iter().flat_map(AnimationSampler::sets) {
            self.properties[index].is_animated = true;
        }
    }
}

pub(super) fn no_property(listed: &PropertyPath) -> String {
    format!(
        "The target has no \"{}\". Correct that entry of properties: a path such as Sprite2D:scale:x.",
        listed.channel
    )
}

pub(super) fn read_pose(reader: &mut PoseReader, target: &Spatial) -> Option<[Value; 3]> {
    pose_values(&reader.read(target)?, reader.angle(), target.space())
}
