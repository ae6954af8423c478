//! Everything that one recording reads from the game.

use ghost_core::capture::{Capture, Measure, Settings};
use ghost_core::ghost::ACTION_PREFIX;
use ghost_core::{Error, Result};
use godot::classes::{AnimationPlayer, AnimationTree, Input, Skeleton3D};
use godot::prelude::*;

use super::Ending;
use super::animation::AnimationWatch;
use super::pose::{self, PoseReader};
use super::probe::{Change, Probe, Reading, Source, measure};
use super::skeleton::SkeletonWatch;
use crate::puppet::{
    Listed, Part, Rest, Role, Spatial, Visual, branches, find_node, misuse, visuals_of,
};

const BAD_POSE: &str = "the target's pose is not a finite number";

/// What to record besides the pose.
pub(super) struct Choice {
    pub(super) auto_detect: bool,
    pub(super) skeletons: bool,
    pub(super) listed: Vec<Listed>,
    pub(super) actions: Vec<StringName>,
}

pub(super) struct Watch {
    pose: PoseReader,
    visuals: Vec<Visual>,
    /// One for each of `visuals`, and then the others.
    probes: Vec<Probe>,
    animations: Vec<AnimationWatch>,
    skeletons: Vec<SkeletonWatch>,
    changes: Vec<Change>,
}

impl Watch {
    /// Reads time 0. Entries of `choice` that do not work are logged against `recorder`.
    pub(super) fn start(
        recorder: &Gd<Node>,
        target: Spatial,
        settings: Settings,
        choice: Choice,
    ) -> Result<(Self, Capture)> {
        let root = target.node();
        let mut pose = PoseReader::new(target);
        let first = pose.read().ok_or_else(|| Error::Invalid(BAD_POSE.into()))?;
        let mut capture = Capture::new(settings, first, pose::identity(settings.space))?;
        let mut watch = Self {
            pose,
            visuals: Vec::new(),
            probes: Vec::new(),
            animations: Vec::new(),
            skeletons: Vec::new(),
            changes: Vec::new(),
        };
        let mut listed = choice.listed;
        if choice.auto_detect || choice.skeletons {
            let nodes = Part::of_node(&root).visible_parts(&[]).nodes();
            if choice.auto_detect {
                watch.add_visuals(&mut capture, &nodes, &mut listed)?;
            }
            for (key, node) in nodes.into_iter().filter(|_| choice.skeletons) {
                let skeleton = node.try_cast::<Skeleton3D>().ok();
                watch.skeletons.extend(
                    skeleton.map(|skeleton| SkeletonWatch::new(&mut capture, &key, skeleton)),
                );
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
            let source = Source {
                object: node.upcast(),
                reading: Reading::Path(listed.property),
            };
            if let Err(error) = watch.add(
                &mut capture,
                (listed.channel.clone(), measure),
                source,
                None,
            ) {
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
        let input = find_node(recorder, &"/root/SReplay".into())
            .filter(|node| node.has_method("is_action_pressed"));
        let input: Gd<Object> = input.map_or_else(|| Input::singleton().upcast(), Gd::upcast);
        for (index, action) in choice.actions.iter().enumerate() {
            if !choice.actions[..index].contains(action) {
                let reading = Reading::Action("is_action_pressed".into(), action.to_variant());
                let channel = (format!("{ACTION_PREFIX}{action}"), Measure::Plain);
                watch.add(
                    &mut capture,
                    channel,
                    Source {
                        object: input.clone(),
                        reading,
                    },
                    Some(false.to_variant()),
                )?;
            }
        }
        Ok((watch, capture))
    }

    fn target(&self) -> &Spatial {
        &self.pose.target
    }

    /// Reads the end of a tick. It may run the game's scripts.
    pub(super) fn read(&mut self, delta: f64) -> std::result::Result<(), (Ending, &'static str)> {
        if !self.target().is_alive() {
            return Err((Ending::TargetGone, "the target was freed"));
        }
        if !self.target().is_inside_tree() {
            return Err((Ending::TargetGone, "the target left the tree"));
        }
        let pose = self.pose.read().ok_or((Ending::BadPose, BAD_POSE))?;
        self.changes.extend(
            Capture::POSE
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
        self.probes
            .iter_mut()
            .for_each(|probe| probe.read(&mut self.changes));
        self.skeletons
            .iter_mut()
            .for_each(|skeleton| skeleton.read(&mut self.changes));
        Ok(())
    }

    /// Gives `capture` what the last reading found.
    pub(super) fn hand_over(&mut self, capture: &mut Capture) {
        for (id, value, jumps) in self.changes.drain(..) {
            capture.set(id, value, jumps);
        }
    }

    /// A visual that is also listed is taken out of `listed`, and stored even if it never changes.
    fn add_visuals(
        &mut self,
        capture: &mut Capture,
        nodes: &[(String, Gd<Node>)],
        listed: &mut Vec<Listed>,
    ) -> Result<()> {
        let rest = Rest::of(&nodes[0].1, nodes);
        let (always, visuals): (Vec<_>, Vec<_>) = visuals_of(nodes)
            .into_iter()
            .partition(|visual| listed.iter().any(|listed| listed.channel == visual.channel));
        listed.retain(|listed| always.iter().all(|visual| visual.channel != listed.channel));
        for (key, node) in nodes {
            let player = node.clone().try_cast::<AnimationPlayer>().ok();
            self.animations
                .extend(player.map(|player| AnimationWatch::new(capture, key, player, &visuals)));
        }
        let named =
            |visual: &Visual| (visual.channel.clone(), measure(&visual.node, visual.name()));
        for (index, visual) in visuals.iter().enumerate() {
            let mut source = Source::of(visual);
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
            self.probes
                .push(Probe::new(capture, named(visual), source, rest, first)?);
        }
        self.visuals = visuals;
        self.mark_animated();
        for visual in always {
            self.add(capture, named(&visual), Source::of(&visual), None)?;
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
        capture: &mut Capture,
        key: &str,
        tree: &Gd<AnimationTree>,
    ) -> Result<()> {
        for branch in branches(tree) {
            let name = format!("{}{}", branch.path, branch.role.parameter());
            let parameter = StringName::from(&format!("parameters/{name}"));
            let (reading, rest) = match branch.role {
                Role::Animation => (Reading::Property(parameter), Some(0.0.to_variant())),
                Role::OneShot => (Reading::Property(parameter), Some(false.to_variant())),
                Role::Transition => (Reading::Property(parameter), None),
                Role::StateMachine => (Reading::State(parameter), None),
            };
            let source = Source {
                object: tree.clone().upcast(),
                reading,
            };
            self.add(
                capture,
                (format!("{key}:{name}"), Measure::Time),
                source,
                rest,
            )?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        capture: &mut Capture,
        channel: (String, Measure),
        mut source: Source,
        rest: Option<Variant>,
    ) -> Result<()> {
        let first = source.read().unwrap_or_default();
        self.probes
            .push(Probe::new(capture, channel, source, rest, first)?);
        Ok(())
    }

    fn mark_animated(&mut self) {
        self.probes
            .iter_mut()
            .for_each(|probe| probe.is_animated = false);
        for &index in self.animations.iter().flat_map(AnimationWatch::sets) {
            self.probes[index].is_animated = true;
        }
    }
}

pub(super) fn no_property(listed: &Listed) -> String {
    format!(
        "The target has no \"{}\". Correct that entry of properties: a path such as Sprite2D:scale:x.",
        listed.channel
    )
}
