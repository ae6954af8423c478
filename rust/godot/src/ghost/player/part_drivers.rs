//! Everything of a puppet that a run moves, but its root's pose.
//!
//! What gets set is found by walking the puppet and asking the run for each name, never the other
//! way round, so a file cannot choose it.

use std::collections::HashSet;

use ghost_core::ghost::Ghost;
use ghost_core::ghost::layout::SCENE;
use godot::classes::{AnimationMixer, AnimationPlayer, AnimationTree, Skeleton3D};
use godot::prelude::*;

use super::animation::AnimationDriver;
use super::audio_tracks::AudioTrackDriver;
use super::binding::PropertyBinding;
use super::effects::EffectDriver;
use super::material::MaterialDriver;
use super::presence::PresenceDriver;
use super::reader::{ChannelFinder, ChannelReader};
use super::rich_text::RichTextDriver;
use super::tiles::TileDriver;
use super::tree::TreeDriver;
use crate::ghost::puppet::{
    AnimatedProperty, CopyScope, GhostStyle, PropertyPath, Puppet, ROOT_VISIBLE, TileNode,
    ValueRule, VisualProperty, animated_by, bones_of, is_layout, make_settable, visuals_of,
};
use crate::ghost::resources::ResourceFinder;

/// What drivers are made from.
pub(super) struct BindingContext<'a, 'ghost> {
    pub(super) ghost: &'ghost Ghost,
    pub(super) channels: &'a mut ChannelFinder<'ghost>,
    pub(super) resources: &'a mut ResourceFinder,
    pub(super) puppet: &'a Puppet,
    pub(super) listed: &'a [PropertyPath],
}

/// In the order in which they are applied.
#[derive(Default)]
pub(super) struct PartDrivers {
    presences: Vec<PresenceDriver>,
    /// The sizes of sprite sheets, without which an animation may ask for a frame that is not there.
    sheets: Vec<PropertyBinding>,
    tree_parameters: Vec<PropertyBinding>,
    trees: Vec<TreeDriver>,
    bindings: Vec<PropertyBinding>,
    materials: Vec<MaterialDriver>,
    animations: Vec<AnimationDriver>,
    bones: Vec<PropertyBinding>,
    tiles: Vec<TileDriver>,
    rich_texts: Vec<RichTextDriver>,
    effects: Vec<EffectDriver>,
    root_visible: Option<ChannelReader>,
    pub(super) is_root_hidden: bool,
    /// Whether an animation has a track for the root's pose, and for any node's visibility.
    moves_root: bool,
    animates_visibility: bool,
    /// The time and tick of the last pose.
    last: Option<(f64, f64)>,
    /// Whether the time has jumped since the effects last ran.
    has_jumped: bool,
}

impl PartDrivers {
    pub(super) fn new(mut context: BindingContext) -> Self {
        let mut parts = Self {
            root_visible: context.channels.claim(ROOT_VISIBLE),
            ..Self::default()
        };
        let (root, puppet) = (context.puppet.root.node(), context.puppet);
        let mut animated = Vec::new();
        for (key, node) in puppet
            .nodes
            .iter()
            .filter(|(_, node)| node.is_instance_valid())
        {
            let before = parts.animations.len() + parts.trees.len();
            parts.add_node(&mut context, key, node);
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
        parts.moves_root = animated
            .iter()
            .any(|track| track.node == root.instance_id() && track.is_pose());
        parts.animates_visibility = animated.iter().any(|track| track.name == "visible");
        let animated: HashSet<_> = animated
            .iter()
            .map(|track| (track.node, track.name.as_str()))
            .collect();
        let names_scene = context.ghost.track(SCENE).is_some();
        // A viewport takes its container's size, which a file must not be able to blow up.
        let containers = puppet
            .nodes
            .iter()
            .filter(|(_, node)| node.is_instance_valid() && node.is_class("SubViewportContainer"));
        let above = containers.flat_map(|(_, node)| {
            std::iter::successors(node.get_parent(), |node| node.get_parent())
        });
        let above_viewports: HashSet<_> = above.map(|node| node.instance_id()).collect();
        for visual in visuals_of(&puppet.nodes, puppet.scope) {
            let id = visual.node.instance_id();
            if visual.channel != ROOT_VISIBLE
                && !(is_layout(visual.name()) && above_viewports.contains(&id))
            {
                let is_animated = animated.contains(&(id, visual.name()));
                parts.add_visual(&mut context, visual, is_animated, names_scene);
            }
        }
        for listed in context.listed {
            let Some(reader) = context.channels.claim(&listed.channel) else {
                continue;
            };
            let may_set = |node: &mut Gd<Node>| {
                !puppet.is_copy()
                    || (puppet.nodes.iter().any(|(_, own)| own == node)
                        && make_settable(node, &listed.property, puppet.scope))
            };
            match root
                .is_instance_valid()
                .then(|| listed.node(&root))
                .flatten()
                .take_if(may_set)
            {
                Some(node) => parts.bindings.push(PropertyBinding::listed(
                    node,
                    listed.property.clone(),
                    reader,
                )),
                None => context.channels.report(listed.channel.clone()),
            }
        }
        parts
    }

    pub(super) fn is_empty(&self) -> bool {
        let lengths = [
            self.presences.len(),
            self.sheets.len(),
            self.bindings.len(),
            self.materials.len(),
            self.animations.len(),
            self.trees.len(),
            self.bones.len(),
            self.tiles.len(),
            self.rich_texts.len(),
            self.effects.len(),
        ];
        lengths == [0; 10] && self.root_visible.is_none()
    }

    pub(super) fn has_effects(&self) -> bool {
        !self.effects.is_empty()
    }

    /// Playing animations overrule channels, as the recorder leaves out what they set. Channels
    /// overrule the rest. Returns whether an animation may have moved the root.
    pub(super) fn pose(
        &mut self,
        ghost: &Ghost,
        time: f64,
        tick: f64,
        jumped: bool,
        mut style: Option<&mut GhostStyle>,
    ) -> bool {
        let last = self.last.replace((time, tick));
        let jumped = jumped || last.is_none();
        let (last_time, last_tick) = last.unwrap_or((time, tick));
        let ticks = (last_tick, tick);
        self.has_jumped |= jumped && last_time != time;

        let presences = self.presences.iter_mut().enumerate();
        let arrivals: Vec<_> = presences
            .filter_map(|(index, presence)| presence.choose(ghost, tick).then_some(index))
            .collect();
        // A sheet of another size moves its frame, so all is set again.
        let mut jumped = jumped;
        for sheet in &mut self.sheets {
            jumped |= sheet.apply(ghost, ticks, false, None);
        }
        let mut disturbed = jumped || !self.trees.is_empty();
        for animation in &mut self.animations {
            disturbed |= animation.choose(ghost, tick);
            disturbed |= animation.is_stopped && animation.apply(ghost, tick, jumped);
        }
        for parameter in &mut self.tree_parameters {
            parameter.apply(ghost, ticks, jumped, None);
        }
        for tree in &mut self.trees {
            tree.apply(
                ghost,
                tick,
                (!jumped && time >= last_time).then_some(time - last_time),
            );
        }
        let (mut overwrote, mut may_have_shown) = (disturbed, jumped || !arrivals.is_empty());
        let mut reset_nodes = Vec::new();
        for binding in &mut self.bindings {
            let forced = jumped
                || (disturbed && binding.is_animated)
                || reset_nodes.last() == Some(&binding.node_id())
                || (binding.is_visibility() && !arrivals.is_empty());
            if binding.apply(ghost, ticks, forced, style.as_deref_mut()) {
                reset_nodes.extend(binding.resets().filter(|_| !jumped));
                overwrote |= binding.is_animated;
                may_have_shown |= binding.is_visibility();
            }
        }
        for material in &mut self.materials {
            material.apply(
                ghost,
                tick,
                jumped || reset_nodes.contains(&material.node_id()),
                style.as_deref_mut(),
            );
        }
        // Showing a node that has come undid what an animation had made of its visibility.
        overwrote |= self.animates_visibility && !arrivals.is_empty();
        for animation in self
            .animations
            .iter_mut()
            .filter(|animation| !animation.is_stopped)
        {
            // A later player overrules an earlier one, as in the game.
            overwrote |= animation.apply(ghost, tick, overwrote);
        }
        for bone in &mut self.bones {
            bone.apply(ghost, ticks, overwrote, None);
        }
        self.tiles
            .iter_mut()
            .for_each(|tiles| tiles.apply(ghost, Some(tick)));
        for text in &mut self.rich_texts {
            text.apply(ghost, Some(tick));
        }
        if may_have_shown || (overwrote && self.animates_visibility) {
            self.presences
                .iter_mut()
                .for_each(PresenceDriver::hide_if_away);
        }
        arrivals
            .into_iter()
            .for_each(|index| self.presences[index].snap());
        self.is_root_hidden = self
            .root_visible
            .as_mut()
            .and_then(|reader| reader.is_true(ghost, tick))
            == Some(false);
        overwrote && self.moves_root
    }

    pub(super) fn run_effects(&mut self, ghost: &Ghost, speed: f64) {
        let (tick, jumped) = (
            self.last.map_or(0.0, |last| last.1),
            std::mem::take(&mut self.has_jumped),
        );
        self.effects
            .iter_mut()
            .for_each(|effect| effect.apply(ghost, tick, speed, jumped));
    }

    pub(super) fn undo(mut self, ghost: &Ghost) {
        self.presences.iter_mut().for_each(PresenceDriver::show);
        self.materials.into_iter().for_each(MaterialDriver::undo);
        self.tiles
            .iter_mut()
            .for_each(|tiles| tiles.apply(ghost, None));
        for text in &mut self.rich_texts {
            text.apply(ghost, None);
        }
        self.effects.into_iter().for_each(EffectDriver::undo);
        self.tree_parameters
            .into_iter()
            .chain(self.sheets)
            .chain(self.bindings)
            .chain(self.bones)
            .for_each(PropertyBinding::undo);
    }

    fn add_node(&mut self, context: &mut BindingContext, key: &str, node: &Gd<Node>) {
        let BindingContext {
            ghost,
            channels,
            resources,
            puppet,
            ..
        } = context;
        self.presences
            .extend(PresenceDriver::new(channels, key, node));
        if let Some(player) = node
            .clone()
            .try_cast()
            .ok()
            .filter(|_| puppet.scope == CopyScope::Scene)
        {
            self.effects.extend(
                AudioTrackDriver::new(ghost, channels, key, &player).map(EffectDriver::AudioTracks),
            );
        }
        match_class! { node.clone(),
            player @ AnimationPlayer => self.animations.extend(AnimationDriver::new(ghost, channels, key, player, puppet.is_copy())),
            tree @ AnimationTree => self.trees.extend(TreeDriver::new(ghost, channels, key, tree)),
            skeleton @ Skeleton3D => self.add_bones(channels, key, &skeleton),
        }
        if puppet.is_copy() {
            self.materials
                .extend(MaterialDriver::new(ghost, channels, resources, key, node));
            self.effects.extend(EffectDriver::new(channels, key, node));
        }
        if puppet.scope == CopyScope::Scene {
            let tiles = TileNode::new(node);
            self.tiles
                .extend(tiles.and_then(|node| TileDriver::new(channels, resources, key, node)));
            self.rich_texts
                .extend(RichTextDriver::new(ghost, channels, key, node));
        }
    }

    fn add_visual(
        &mut self,
        context: &mut BindingContext,
        visual: VisualProperty,
        is_animated: bool,
        names_scene: bool,
    ) {
        let BindingContext {
            ghost,
            channels,
            resources,
            puppet,
            listed,
        } = context;
        let is_listed = listed.iter().any(|listed| listed.channel == visual.channel);
        let is_listed_euler =
            is_listed && visual.property == "quaternion" && is_euler(ghost, &visual.channel);
        let may_set = !is_listed_euler && (visual.rule.is_none() || puppet.is_copy() || is_listed);
        let reader = may_set.then(|| channels.claim(&visual.channel)).flatten();
        let rest = reader
            .is_none()
            .then(|| rest_to_restore(puppet, &visual, names_scene))
            .flatten();
        if reader.is_none() && rest.is_none() && !(is_animated && may_set) {
            return;
        }
        let (key, name) = visual
            .channel
            .split_at(visual.channel.len() - visual.name().len());
        let (key, name) = (key.to_owned(), name.to_owned());
        let live = puppet
            .live_nodes
            .get(key.trim_end_matches(':'))
            .filter(|_| matches!(visual.rule, Some(ValueRule::Resource(_))));
        let live = live
            .and_then(|id| Gd::<Node>::try_from_instance_id(*id).ok())
            .filter(|live| live.is_class(&visual.node.get_class()));
        let stand_in = live.map(|live| live.get(&visual.property));
        let list = if visual.node.is_class("AnimationTree") {
            &mut self.tree_parameters
        } else if matches!(name.as_str(), "hframes" | "vframes") && !is_animated {
            &mut self.sheets
        } else {
            &mut self.bindings
        };
        let mut binding = PropertyBinding::known(visual, reader, is_animated);
        if let Some(rest) = rest {
            binding = binding.resting_at(rest);
        }
        for path in binding.find_resources(ghost, resources, stand_in) {
            channels.report(path.unwrap_or_else(|| {
                format!("a {name} of {key} that was made in code").replace(": ", " ")
            }));
        }
        // A sprite whose frames are swapped has animations that its present frames lack.
        if name == "animation" && ghost.track(&format!("{key}sprite_frames")).is_none() {
            binding
                .missing_animations(ghost)
                .for_each(|name| channels.report(format!("{key}{name}")));
        }
        list.push(binding);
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
}

/// The rest value of a texture or the like that the live character has changed and the run has not.
/// Runs from before these were recorded name no scene, and go on wearing what the character wears.
fn rest_to_restore(puppet: &Puppet, visual: &VisualProperty, names_scene: bool) -> Option<Variant> {
    let is_restored = match visual.rule? {
        _ if visual.name() == "top_level" => false,
        ValueRule::Length(_) if visual.name() == "points" => true,
        _ => names_scene,
    };
    let (key, _) = visual.channel.split_once(':')?;
    let rest = puppet
        .rest
        .as_ref()
        .filter(|(_, keys)| is_restored && keys.contains(key))?;
    rest.0
        .get(&visual.channel)
        .filter(|rest| *rest != visual.get())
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
