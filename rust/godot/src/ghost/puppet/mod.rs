//! The node that a `GhostPlayer` moves: a harmless copy of a character, or one that the game built.

mod animations;
mod blend_tree;
mod blueprint;
mod copy;
mod label;
mod property_path;
mod rest;
mod style;
mod visuals;

use godot::classes::node::InternalMode;
use godot::classes::{AnimationMixer, AnimationTree, CanvasItem};
use godot::prelude::*;

use super::borrowed::BorrowedProperties;
use crate::engine::spatial::{Spatial, find_node};
pub(crate) use animations::make_settable;
pub(crate) use blend_tree::{SEEK_PARAMETER, TreeNode, TreeNodeRole, branches};
pub(crate) use blueprint::CharacterNode;
use label::NameLabel;
pub(crate) use property_path::PropertyPath;
pub(crate) use rest::RestValues;
use style::GhostStyle;
pub(crate) use visuals::{
    ANIMATION_CHANNELS, AnimatedProperty, ROOT_VISIBLE, VisualProperty, animated_by, bones_of,
    pose_parts, visuals_of,
};

pub(crate) struct Puppet {
    pub(crate) root: Spatial,
    pub(crate) root_id: InstanceId,
    /// Each node with its key, the root first.
    pub(crate) nodes: Vec<(String, Gd<Node>)>,
    /// The keys of the character's nodes, with those that the copy does without.
    pub(crate) original_keys: Vec<String>,
    /// The node that stands for where the ghost is.
    pub(crate) focus: Spatial,
    /// The root's scale in a run that has none: one for a copy, and its own for the game's ghost.
    pub(crate) plain_scale: Vector3,
    /// The top of the copy. None if the game built the puppet.
    holder: Option<Gd<Node>>,
    style: Option<GhostStyle>,
    label: Option<NameLabel>,
    /// What was changed of a ghost that the game built.
    borrowed: BorrowedProperties,
}

impl Puppet {
    /// Takes charge of a ghost that the game built.
    pub(crate) fn adopt(root: Spatial) -> Self {
        let part = CharacterNode::of_node(&root.node());
        let mut puppet = Self::new(root, part.nodes(), part.leading_body());
        puppet.plain_scale = match &puppet.root {
            Spatial::TwoD(node) => Vector3::new(node.get_scale().x, node.get_scale().y, 1.0),
            Spatial::ThreeD(node) => node.get_scale(),
        };
        puppet
            .borrowed
            .note(&puppet.root.node().upcast(), "visible");
        puppet
    }

    /// Copies `part`, which must be 2D or 3D, under `parent`. It starts hidden. The nodes whose
    /// keys are in `wanted` are kept even if they show nothing.
    pub(crate) fn copy(
        part: CharacterNode,
        wanted: &[String],
        parent: &mut Gd<Node>,
    ) -> Option<Self> {
        let part = part.recorded_part();
        part.space()?;
        let original_keys = part.all().map(|part| part.key.clone()).collect();
        let part = part.visible_parts(wanted);
        let nodes = copy::build(&part);
        let root = nodes[0].1.clone();
        let mut puppet = Self::new(Spatial::new(root.clone())?, nodes, part.leading_body());
        puppet.original_keys = original_keys;
        let originals = part.nodes();
        if let Some((_, original)) = originals.first() {
            let rest = RestValues::of(original, &originals);
            for mut visual in visuals_of(&puppet.nodes) {
                if let Some(value) = rest.get(&visual.channel) {
                    visual.node.set(&visual.property, &value);
                }
            }
        }
        for (_, node) in puppet.nodes.clone() {
            puppet.take_over_animation(&node, true);
        }

        let nodes = puppet.nodes.iter().map(|(_, node)| node);
        let (holder, style) = match puppet.root {
            Spatial::TwoD(_) => {
                let mut holder = style::holder_for(nodes);
                holder.set_z_index(
                    originals
                        .first()
                        .map_or(copy::depth(&part), |(_, node)| depth_in_world(node)),
                );
                holder.add_child(&root);
                (holder.clone().upcast(), GhostStyle::flat(&holder.upcast()))
            }
            Spatial::ThreeD(_) => (root, GhostStyle::solid(nodes, &mut puppet.borrowed)),
        };
        puppet.root.set_visible(false);
        parent
            .add_child_ex(&holder)
            .internal(InternalMode::BACK)
            .done();
        puppet.holder = Some(holder);
        puppet.style = Some(style);
        Some(puppet)
    }

    /// In a ghost that the game built, takes over the animations of the nodes for whose keys
    /// `is_recorded` holds. The others, such as a beacon's pulse, go on by themselves.
    pub(crate) fn take_over(&mut self, is_recorded: impl Fn(&str) -> bool) {
        let is_wanted = |(key, _): &&(String, _)| !self.is_copy() && is_recorded(key);
        let wanted: Vec<_> = alive(self.nodes.iter().filter(is_wanted))
            .cloned()
            .collect();
        for node in wanted {
            self.take_over_animation(&node, false);
        }
    }

    pub(crate) fn is_copy(&self) -> bool {
        self.holder.is_some()
    }

    /// Whether [`Self::set_tint`] has something to undo.
    pub(crate) fn is_tinted(&self) -> bool {
        self.style.is_some()
    }

    /// Multiplies the puppet's colours by `tint`.
    pub(crate) fn set_tint(&mut self, tint: Color) {
        let style = self.style.get_or_insert_with(|| match &self.root {
            Spatial::TwoD(root) => GhostStyle::flat(&root.clone().upcast()),
            Spatial::ThreeD(_) => GhostStyle::solid(alive(&self.nodes), &mut self.borrowed),
        });
        style.set_tint(tint);
    }

    /// Shows `text` above the puppet, in a child of `parent`. Empty text removes the label.
    pub(crate) fn set_label(&mut self, text: &GString, parent: &mut Gd<Node>) {
        self.remove_label();
        if !text.is_empty() && self.focus.is_alive() && self.focus.is_inside_tree() {
            let mut label = NameLabel::new(&self.focus, alive(&self.nodes));
            label.set_text(text);
            parent
                .add_child_ex(&label.anchor.node())
                .internal(InternalMode::BACK)
                .done();
            self.label = Some(label);
        }
    }

    /// Brings the label to the puppet. An opacity of 0 hides it.
    pub(crate) fn place_label(&mut self, opacity: f32, jumped: bool) {
        let Some(label) = self.label.as_mut().filter(|label| label.anchor.is_alive()) else {
            return;
        };
        label.set_opacity(opacity);
        if self.focus.is_alive() {
            label.follow(&self.focus);
        }
        if jumped {
            label.anchor.node().reset_physics_interpolation();
        }
    }

    /// Removes a copy, or gives back a ghost that the game built.
    pub(crate) fn discard(mut self) {
        self.remove_label();
        if let Some(style) = &mut self.style {
            style.set_tint(Color::WHITE);
        }
        let Some(mut holder) = self.holder else {
            return self.borrowed.give_back();
        };
        if self.root.is_alive() {
            self.root.set_visible(false);
        }
        if holder.is_instance_valid() {
            holder.queue_free();
        }
    }

    fn new(root: Spatial, nodes: Vec<(String, Gd<Node>)>, leading_body: Option<&str>) -> Self {
        let body = nodes
            .iter()
            .find(|(key, _)| Some(key.as_str()) == leading_body);
        let focus = body
            .and_then(|(_, node)| Spatial::new(node.clone()))
            .unwrap_or_else(|| root.clone());
        Self {
            root_id: root.node().instance_id(),
            borrowed: BorrowedProperties::default(),
            root,
            nodes,
            original_keys: Vec::new(),
            focus,
            plain_scale: Vector3::ONE,
            holder: None,
            style: None,
            label: None,
        }
    }

    /// Stops `node` from animating by itself.
    fn take_over_animation(&mut self, node: &Gd<Node>, is_copy: bool) {
        if !node.is_instance_valid() || !self.root.is_alive() {
            return;
        }
        if let Ok(mut tree) = node.clone().try_cast::<AnimationTree>() {
            blend_tree::take_over_animation(&tree, &mut self.borrowed);
            // The tree takes its animations from that player.
            let player = find_node(node, &tree.get_animation_player());
            let player = alive(&self.nodes)
                .find(|node| Some(*node) == player.as_ref())
                .cloned();
            match player {
                Some(player) if player.is_class("AnimationPlayer") => {
                    self.take_over_animation(&player, is_copy)
                }
                _ if is_copy => tree.set_animation_player(&NodePath::default()),
                _ => {}
            }
        }
        if let Ok(mut mixer) = node.clone().try_cast::<AnimationMixer>() {
            animations::take_over_animation(
                &mut mixer,
                &self.root.node(),
                is_copy,
                &mut self.borrowed,
            );
        }
        if node.is_class("AnimatedSprite2D") || node.is_class("AnimatedSprite3D") {
            if node.clone().call("is_playing", &[]).booleanize() {
                self.borrowed
                    .call_later(&node.clone().upcast(), "play", Vec::new());
            }
            node.clone().call("pause", &[]);
        }
    }

    fn remove_label(&mut self) {
        if let Some(mut label) = self.label.take().filter(|label| label.anchor.is_alive()) {
            label.anchor.set_visible(false);
            label.anchor.node().queue_free();
        }
    }
}

fn alive<'a>(
    nodes: impl IntoIterator<Item = &'a (String, Gd<Node>)>,
) -> impl Iterator<Item = &'a Gd<Node>> {
    nodes
        .into_iter()
        .map(|(_, node)| node)
        .filter(|node| node.is_instance_valid())
}

/// The z index at which `node` is drawn, its parents' included.
fn depth_in_world(node: &Gd<Node>) -> i32 {
    let Ok(item) = node.clone().try_cast::<CanvasItem>() else {
        return 0;
    };
    let inherited = item
        .get_parent()
        .filter(|_| item.is_z_relative())
        .map_or(0, |parent| depth_in_world(&parent));
    (item.get_z_index() + inherited).clamp(-4096, 4096)
}
