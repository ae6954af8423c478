//! One run matched to one puppet.
//!
//! What gets set is found by walking the puppet and asking the run for each name, never the other
//! way round, so a file cannot choose it.

use std::collections::HashSet;
use std::sync::Arc;

use ghost_core::ghost::Ghost;
use godot::classes::{AnimationMixer, AnimationPlayer, AnimationTree, Skeleton3D};
use godot::prelude::*;

use super::animation::AnimationDriver;
use super::binding::PropertyBinding;
use super::reader::{ChannelFinder, ChannelReader};
use super::root_pose::RootPose;
use super::tree::TreeDriver;
use crate::ghost::puppet::{
    AnimatedProperty, PropertyPath, Puppet, ROOT_VISIBLE, TreeNodeRole, animated_by, bones_of,
    make_settable, visuals_of,
};

pub(super) struct GhostBindings {
    ghost: Arc<Ghost>,
    root_pose: RootPose,
    /// None if the run moves nothing but the root.
    parts: Option<Box<PartDrivers>>,
    missing: Vec<String>,
}

/// Everything but the root's pose, in the order in which it is applied.
#[derive(Default)]
struct PartDrivers {
    tree_parameters: Vec<PropertyBinding>,
    trees: Vec<TreeDriver>,
    bindings: Vec<PropertyBinding>,
    animations: Vec<AnimationDriver>,
    bones: Vec<PropertyBinding>,
    root_visible: Option<ChannelReader>,
    is_root_hidden: bool,
    /// Whether an animation has a track for the root's pose.
    moves_root: bool,
    /// The time and tick of the last pose.
    last: Option<(f64, f64)>,
}

impl GhostBindings {
    pub(super) fn new(ghost: Arc<Ghost>, puppet: &mut Puppet, listed: &[PropertyPath]) -> Self {
        let names = ghost
            .channels()
            .iter()
            .filter_map(|channel| channel.name.split_once(':'));
        let animated: HashSet<_> = names
            .filter(|(_, name)| is_about_animation(name))
            .map(|(key, _)| key)
            .collect();
        puppet.take_over(|key| animated.contains(key));
        let mut channels = ChannelFinder::new(&ghost);
        let parts = PartDrivers::new(&ghost, &mut channels, puppet, listed);
        let is_known = |key: &str| puppet.nodes.iter().any(|(known, _)| known == key);
        let missing = channels.into_missing(|key| {
            is_known(key)
                || puppet.original_keys.iter().any(|known| known == key)
                || key.starts_with(['.', '/', '%'])
        });
        Self {
            root_pose: RootPose::new(&ghost, puppet),
            parts: (!parts.is_empty()).then(|| Box::new(parts)),
            missing,
            ghost,
        }
    }

    pub(super) fn plays(&self, ghost: &Arc<Ghost>) -> bool {
        Arc::ptr_eq(&self.ghost, ghost)
    }

    pub(super) fn missing(&self) -> &[String] {
        &self.missing
    }

    pub(super) fn is_root_visible(&self) -> bool {
        self.parts
            .as_ref()
            .is_none_or(|parts| !parts.is_root_hidden)
    }

    /// Moves the root, if that is all that there is to do.
    #[inline]
    pub(super) fn move_root_only(&mut self, time: f64) -> bool {
        let tick = self.ghost.tick_at(time);
        self.parts.is_none()
            && self.root_pose.runs_no_script()
            && self.root_pose.is_smooth(tick)
            && !self.root_pose.pose(&self.ghost, tick, false)
    }

    /// Poses the puppet. Returns whether the root passed a cut.
    pub(super) fn pose(&mut self, time: f64, jumped: bool) -> bool {
        let tick = self.ghost.tick_at(time);
        let has_own_pose = self
            .parts
            .as_mut()
            .is_some_and(|parts| parts.pose(&self.ghost, time, tick, jumped));
        self.root_pose
            .pose(&self.ghost, tick, jumped || has_own_pose)
    }

    /// Puts back what the run changed, so that another can start from the same puppet.
    pub(super) fn undo(self) {
        let Some(parts) = self.parts else { return };
        parts
            .tree_parameters
            .into_iter()
            .chain(parts.bindings)
            .chain(parts.bones)
            .for_each(PropertyBinding::undo);
    }
}

impl PartDrivers {
    fn new(
        ghost: &Ghost,
        channels: &mut ChannelFinder,
        puppet: &Puppet,
        listed: &[PropertyPath],
    ) -> Self {
        let mut parts = Self {
            root_visible: channels.claim(ROOT_VISIBLE),
            ..Self::default()
        };
        let mut animated = Vec::new();
        for (key, node) in puppet
            .nodes
            .iter()
            .filter(|(_, node)| node.is_instance_valid())
        {
            let before = parts.animations.len() + parts.trees.len();
            match_class! { node.clone(),
                player @ AnimationPlayer => parts.animations.extend(AnimationDriver::new(ghost, channels, key, player)),
                tree @ AnimationTree => parts.trees.extend(TreeDriver::new(ghost, channels, key, tree)),
                skeleton @ Skeleton3D => parts.add_bones(channels, key, &skeleton),
            }
            if parts.animations.len() + parts.trees.len() > before {
                animated.extend(
                    node.clone()
                        .try_cast()
                        .ok()
                        .into_iter()
                        .flat_map(everything_animated_by),
                );
            }
        }
        let root = puppet.root.node();
        parts.moves_root = animated
            .iter()
            .any(|track| track.node == root.instance_id() && track.is_pose());

        for visual in visuals_of(&puppet.nodes)
            .into_iter()
            .filter(|visual| visual.channel != ROOT_VISIBLE)
        {
            let is_animated = animated.iter().any(|track| track.is(&visual));
            let is_listed_euler = visual.property == "quaternion"
                && listed.iter().any(|listed| listed.channel == visual.channel)
                && is_euler(ghost, &visual.channel);
            let reader = (!is_listed_euler)
                .then(|| channels.claim(&visual.channel))
                .flatten();
            if reader.is_none() && !is_animated {
                continue;
            }
            let key = visual.channel[..visual.channel.len() - visual.name().len()].to_owned();
            let list = if visual.node.is_class("AnimationTree") {
                &mut parts.tree_parameters
            } else {
                &mut parts.bindings
            };
            let binding = PropertyBinding::known(visual, reader, is_animated);
            binding
                .missing_animations(ghost)
                .for_each(|name| channels.report(format!("{key}{name}")));
            list.push(binding);
        }
        for listed in listed {
            let Some(reader) = channels.claim(&listed.channel) else {
                continue;
            };
            let may_set = |node: &mut Gd<Node>| {
                !puppet.is_copy()
                    || (puppet.nodes.iter().any(|(_, own)| own == node)
                        && make_settable(node, &listed.property))
            };
            match listed.node(&root).take_if(may_set) {
                Some(node) => parts.bindings.push(PropertyBinding::listed(
                    node,
                    listed.property.clone(),
                    reader,
                )),
                None => channels.report(listed.channel.clone()),
            }
        }
        parts
    }

    /// If the run holds any bone of a skeleton, the bones that it leaves out were at rest.
    fn add_bones(&mut self, channels: &mut ChannelFinder, key: &str, skeleton: &Gd<Skeleton3D>) {
        let bones = bones_of(key, skeleton);
        if bones.iter().any(|(bone, _)| channels.has(&bone.channel)) {
            self.bones.extend(bones.into_iter().map(|(bone, rest)| {
                let reader = channels.claim(&bone.channel);
                PropertyBinding::known(bone, reader, true).resting_at(rest)
            }));
        }
    }

    fn is_empty(&self) -> bool {
        self.bindings.is_empty()
            && self.animations.is_empty()
            && self.trees.is_empty()
            && self.bones.is_empty()
            && self.root_visible.is_none()
    }

    /// Playing animations overrule channels, as the recorder leaves out what they set. Channels
    /// overrule the rest. Returns whether an animation may have moved the root.
    fn pose(&mut self, ghost: &Ghost, time: f64, tick: f64, jumped: bool) -> bool {
        let last = self.last.replace((time, tick));
        let jumped = jumped || last.is_none();
        let (last_time, last_tick) = last.unwrap_or((time, tick));

        let mut disturbed = jumped || !self.trees.is_empty();
        for animation in &mut self.animations {
            disturbed |= animation.choose(ghost, tick);
            disturbed |= animation.is_stopped && animation.apply(ghost, tick, jumped);
        }
        for parameter in &mut self.tree_parameters {
            parameter.apply(ghost, last_tick, tick, jumped);
        }
        for tree in &mut self.trees {
            tree.apply(
                ghost,
                tick,
                (!jumped && time >= last_time).then_some(time - last_time),
            );
        }
        let (mut overwrote, mut was_reset) = (disturbed, false);
        for binding in &mut self.bindings {
            let was_set = binding.apply(
                ghost,
                last_tick,
                tick,
                jumped || was_reset || (disturbed && binding.is_animated),
            );
            was_reset = was_set && binding.resets_next();
            overwrote |= was_set && binding.is_animated;
        }
        for animation in self
            .animations
            .iter_mut()
            .filter(|animation| !animation.is_stopped)
        {
            // A later player overrules an earlier one, as in the game.
            overwrote |= animation.apply(ghost, tick, overwrote);
        }
        for bone in &mut self.bones {
            bone.apply(ghost, last_tick, tick, overwrote);
        }
        self.is_root_hidden = self
            .root_visible
            .as_mut()
            .and_then(|reader| reader.is_true(ghost, tick))
            == Some(false);
        overwrote && self.moves_root
    }
}

fn is_about_animation(name: &str) -> bool {
    matches!(name, "animation" | "frame") || name.ends_with(TreeNodeRole::Animation.parameter())
}

fn everything_animated_by(mixer: Gd<AnimationMixer>) -> Vec<AnimatedProperty> {
    let names = mixer.get_animation_list();
    let animations = names
        .as_slice()
        .iter()
        .filter_map(|name| mixer.get_animation(&StringName::from(name)));
    animations
        .flat_map(|animation| animated_by(&mixer, &animation))
        .collect()
}

/// Without `auto_detect`, a listed 3D rotation is recorded as the three angles that it is.
fn is_euler(ghost: &Ghost, channel: &str) -> bool {
    ghost.track(channel).is_some_and(|track| {
        crate::engine::variant::to_variant(&track.value_at(0.0)).get_type() == VariantType::VECTOR3
    })
}
