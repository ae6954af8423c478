//! The node that a `GhostPlayer` moves: a harmless copy of a character, or one that the game built.

mod animations;
mod assembly;
mod blend_tree;
mod blueprint;
mod classes;
mod copy;
mod ghost_material;
mod known;
mod label;
mod materials;
mod placement;
mod property_path;
mod rest;
mod shaders;
mod style;
mod tile_node;
mod visuals;

use std::collections::{HashMap, HashSet};

use ghost_core::ghost::Space;
use godot::classes::node::InternalMode;
use godot::classes::{AnimationMixer, AnimationTree, CanvasItem, Engine};
use godot::prelude::*;

use crate::engine::spatial::{Spatial, find_node};
use crate::scene::Loans;
pub(crate) use animations::make_settable;
pub(crate) use assembly::{MOST_ADDED_NODES, add_nodes, cost};
pub(crate) use blend_tree::{SEEK_PARAMETER, TreeNode, TreeNodeRole, branches};
pub(crate) use blueprint::{ADDED_ENTRY, IGNORED_GROUP, SceneBlueprint, child_key};
pub(crate) use classes::{CopyScope, PARTICLES, SOUNDS};
pub(crate) use copy::CopyUse;
pub(crate) use ghost_material::StylePreset;
pub(crate) use known::ValueRule;
use label::{NameLabel, layers_property};
pub(crate) use materials::{
    PARAMETER_PREFIX, main_material, parameter_names, parameter_property, set_main_material,
};
use placement::CanvasPlacement;
pub(crate) use property_path::PropertyPath;
pub(crate) use rest::{INSTANCE_PARAMETER_PREFIX, RestValues, is_theme_property};
pub(crate) use style::{GhostStyle, StyleChoice};
pub(crate) use tile_node::{TILE_DATA, TileData, TileNode};
pub(crate) use visuals::{
    ANIMATION_CHANNELS, AnimatedProperty, FADE_CHANNEL, ROOT_VISIBLE, SOUND_CHANNELS,
    VisualProperty, animated_by, bones_of, is_layout, pose_parts, track_target, visuals_of,
};

/// All that a copy is made from.
pub(crate) struct PuppetPlan {
    pub(crate) part: SceneBlueprint,
    pub(crate) scope: CopyScope,
    pub(crate) purpose: CopyUse,
    /// The keys of nodes that are kept even if they show nothing.
    pub(crate) wanted: Vec<String>,
    /// The live character's nodes by key, whichever scene is copied.
    pub(crate) live_nodes: HashMap<String, InstanceId>,
}

pub(crate) struct Puppet {
    pub(crate) root: Spatial,
    pub(crate) root_id: InstanceId,
    /// Each node with its key, the root first.
    pub(crate) nodes: Vec<(String, Gd<Node>)>,
    pub(crate) scope: CopyScope,
    /// What a copy of a live character is put back to, and the keys of the nodes copied from it.
    pub(crate) rest: Option<(RestValues, HashSet<String>)>,
    /// The live nodes by key. They have the resources that were made in code, which no file can name.
    pub(crate) live_nodes: HashMap<String, InstanceId>,
    /// The keys of the character's nodes, with those that the copy does without.
    pub(crate) original_keys: HashSet<String>,
    /// The node that stands for where the ghost is.
    pub(crate) focus: Spatial,
    /// Its key, if a run has chosen it.
    pub(crate) focus_key: Option<String>,
    /// The root's scale in a run that has none: one for a copy, and its own for the game's ghost.
    pub(crate) plain_scale: Vector3,
    /// The top of the copy. None if the game built the puppet.
    holder: Option<Gd<Node>>,
    pub(crate) style: Option<GhostStyle>,
    placement: Option<CanvasPlacement>,
    /// The render layers that the game chose, or 0.
    layers: u32,
    label: Option<NameLabel>,
    /// What was changed of a ghost that the game built.
    loans: Loans,
}

impl Puppet {
    /// Takes charge of a ghost that the game built.
    pub(crate) fn adopt(root: Spatial) -> Self {
        let part = SceneBlueprint::of_node(&root.node());
        let mut puppet = Self::new(root, part.nodes(), part.leading_body());
        puppet.plain_scale = match &puppet.root {
            Spatial::TwoD(node) => Vector3::new(node.get_scale().x, node.get_scale().y, 1.0),
            Spatial::ThreeD(node) => node.get_scale(),
        };
        puppet.loans.note(&puppet.root.node(), "visible");
        puppet
    }

    /// Copies a character, which must be 2D or 3D, under `player`. It starts hidden.
    pub(crate) fn copy_character(
        plan: PuppetPlan,
        choice: StyleChoice,
        player: &mut Gd<Node>,
    ) -> Option<Self> {
        let space = plan.part.space()?;
        let z_index = plan
            .live_nodes
            .get("")
            .and_then(|id| Gd::try_from_instance_id(*id).ok());
        let z_index = z_index.map_or(copy::z_index(&plan.part), |node| z_index_in_world(&node));
        let mut puppet = Self::copy(plan, space);
        let mut holder = puppet.root.node();
        let mut style = GhostStyle::new(choice.clone());
        if space == Space::TwoD {
            let mut group = style::holder_for(alive(&puppet.nodes), &choice);
            group.set_z_as_relative(false);
            group.set_z_index(z_index);
            group.add_child(&holder);
            holder = group.upcast();
            style.add(&holder);
        } else {
            alive(&puppet.nodes).for_each(|node| style.add(node));
        }
        player
            .add_child_ex(&holder)
            .internal(InternalMode::BACK)
            .done();
        (puppet.holder, puppet.style) = (Some(holder), Some(style));
        Some(puppet)
    }

    /// Copies a level under `viewport`, which shows it as it was.
    pub(crate) fn copy_level(plan: PuppetPlan, space: Space, viewport: &mut Gd<Node>) -> Self {
        let mut puppet = Self::copy(plan, space);
        let mut level = puppet.nodes[0].1.clone();
        if puppet.root.node() != level {
            level
                .add_child_ex(&puppet.root.node())
                .internal(InternalMode::BACK)
                .done();
        }
        viewport.add_child(&level);
        puppet.holder = Some(level);
        puppet
    }

    /// A level whose root has no place in `space` gets an empty node to take the root's pose.
    fn copy(plan: PuppetPlan, space: Space) -> Self {
        let original_keys = plan.part.all().map(|part| part.key.clone()).collect();
        let part = plan.part.visible_parts(plan.scope, &plan.wanted);
        let nodes = copy::build(&part, plan.scope, plan.purpose);
        let root = Spatial::new(nodes[0].1.clone())
            .filter(|root| root.space() == space)
            .unwrap_or_else(|| match space {
                Space::TwoD => Spatial::TwoD(Node2D::new_alloc()),
                Space::ThreeD => Spatial::ThreeD(Node3D::new_alloc()),
            });
        let mut puppet = Self::new(root, nodes, part.leading_body());
        puppet.root_id = puppet.nodes[0].1.instance_id();
        (puppet.scope, puppet.original_keys, puppet.live_nodes) =
            (plan.scope, original_keys, plan.live_nodes);
        if let Some(original) = part.node() {
            let originals = part.nodes();
            let rest = RestValues::of(original, &originals);
            let keys: HashSet<_> = originals.into_iter().map(|(key, _)| key).collect();
            let is_from_live = |(key, _): &&(String, _)| keys.contains(key);
            let copies: Vec<_> = puppet.nodes.iter().filter(is_from_live).cloned().collect();
            for mut visual in visuals_of(&copies, plan.scope) {
                if let Some(value) = rest.get(&visual.channel).filter(|_| visual.rule.is_none()) {
                    visual.node.set(&visual.property, &value);
                }
            }
            puppet.rest = Some((rest, keys));
        }
        for (_, node) in puppet.nodes.clone() {
            puppet.take_over_animation(&node, true);
        }
        puppet.root.set_visible(false);
        puppet
    }

    /// Tints a ghost's lines that the run makes ignore their parent, which takes them out of its group.
    pub(crate) fn tint_apart(&mut self, is_top_level: impl Fn(&str) -> bool) {
        let holder = self
            .holder
            .as_ref()
            .filter(|holder| holder.is_instance_valid());
        let (Some(style), Some(z_index)) = (&mut self.style, holder.map(z_index_in_world)) else {
            return;
        };
        for (key, line) in self
            .nodes
            .iter_mut()
            .filter(|(_, node)| node.is_instance_valid() && node.is_class("Line2D"))
        {
            style.remove(line.instance_id());
            line.set(
                "z_index",
                &(if is_top_level(key) { z_index } else { 0 }).to_variant(),
            );
            if is_top_level(key) {
                style.add(line);
            }
        }
    }

    /// Runs `work` while a 3D ghost has its character's own materials and colours.
    pub(crate) fn with_own_look<T>(&mut self, work: impl FnOnce(&Self) -> T) -> T {
        let style = self
            .style
            .as_mut()
            .filter(|_| self.root.space() == Space::ThreeD);
        let styled: Vec<_> = style.map_or_else(Vec::new, |style| {
            alive(&self.nodes)
                .filter(|node| style.remove(node.instance_id()))
                .cloned()
                .collect()
        });
        let result = work(self);
        if let Some(style) = &mut self.style {
            styled
                .iter()
                .filter(|node| node.is_instance_valid())
                .for_each(|node| style.add(node));
        }
        result
    }

    /// Draws it on these render layers, unless they are 0.
    pub(crate) fn set_layers(&mut self, layers: u32) {
        self.layers = layers;
        let holder = self
            .holder
            .iter()
            .filter(|holder| holder.is_instance_valid());
        for node in alive(&self.nodes).chain(holder).filter(|_| layers != 0) {
            // A mesh that only cast a shadow has been taken off every layer.
            if node.get(layers_property(node)).booleanize() {
                self.loans.set(node, layers_property(node), layers);
            }
        }
    }

    /// Has a 2D copy drawn in the level, as the live character is. Entering the tree undoes that.
    pub(crate) fn place_in_level(&mut self, player: &Gd<Node>) {
        let is_placed = self
            .placement
            .as_ref()
            .is_some_and(CanvasPlacement::is_current);
        let holder = self
            .holder
            .as_ref()
            .filter(|holder| !is_placed && holder.is_instance_valid() && holder.is_inside_tree());
        if let Some(holder) = holder.and_then(|holder| holder.clone().try_cast::<CanvasItem>().ok())
            && self.scope != CopyScope::Scene
            && !Engine::singleton().is_editor_hint()
        {
            let character = self
                .live_nodes
                .get("")
                .and_then(|id| Gd::try_from_instance_id(*id).ok());
            self.placement = CanvasPlacement::new(&holder, player, character);
        }
    }

    /// `None` if it is not placed in a level, and otherwise whether that level is still there.
    pub(crate) fn has_level(&self) -> Option<bool> {
        self.placement.as_ref().map(CanvasPlacement::is_current)
    }

    pub(crate) fn leave_level(&mut self) {
        self.placement = None;
    }

    /// Keeps a 2D copy's place among the level's nodes.
    pub(crate) fn follow_level(&mut self) {
        if let Some(placement) = self.placement.as_mut().filter(|_| self.focus.is_alive()) {
            let focus = &self.focus;
            placement.update(|| Vector2::new(focus.position().x, focus.position().y));
        }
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

    /// Takes the node with this key for where the ghost is, as in a run whose root stands still.
    pub(crate) fn focus_on(&mut self, key: Option<&str>) {
        let found = self
            .nodes
            .iter()
            .find(|(known, node)| Some(known.as_str()) == key && node.is_instance_valid());
        if let Some((key, focus)) =
            found.and_then(|(key, node)| Some((key.clone(), Spatial::new(node.clone())?)))
        {
            (self.focus, self.focus_key) = (focus, Some(key));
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
        let style = self.style.get_or_insert_with(|| {
            let mut style = GhostStyle::new(StyleChoice {
                preset: StylePreset::Plain,
                material: None,
            });
            match &self.root {
                Spatial::TwoD(root) => style.add(&root.clone().upcast()),
                Spatial::ThreeD(_) => alive(&self.nodes).for_each(|node| style.add(node)),
            }
            style
        });
        style.set_tint(tint);
    }

    /// Shows `text` above the puppet, in a child of `parent`. Empty text removes the label.
    pub(crate) fn set_label(&mut self, text: &GString, parent: &mut Gd<Node>) {
        self.remove_label();
        if !text.is_empty() && self.focus.is_alive() && self.focus.is_inside_tree() {
            let mut label = NameLabel::new(&self.focus, alive(&self.nodes));
            label.set_text(text);
            let holder = self
                .holder
                .as_ref()
                .filter(|holder| holder.is_instance_valid());
            label.set_layers(self.layers, holder.map_or(0, z_index_in_world));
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
        let Some(mut holder) = self.holder else {
            self.style.into_iter().for_each(GhostStyle::give_back);
            return self.loans.give_back();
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
            loans: Loans::default(),
            root,
            nodes,
            original_keys: HashSet::new(),
            scope: CopyScope::Character,
            rest: None,
            live_nodes: HashMap::new(),
            placement: None,
            layers: 0,
            focus,
            focus_key: None,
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
            blend_tree::take_over_animation(&tree, &mut self.loans);
            // The tree takes its animations from that player.
            let player = find_node(node, &tree.get_animation_player());
            let player = alive(&self.nodes)
                .find(|node| Some(*node) == player.as_ref())
                .cloned();
            match player {
                Some(player) if player.is_class("AnimationPlayer") => {
                    self.take_over_animation(&player, is_copy)
                }
                // Clearing the path also clears the tree's own libraries.
                _ if is_copy && !tree.get_animation_player().is_empty() => {
                    tree.set_animation_player(&NodePath::default())
                }
                _ => {}
            }
        }
        if let Ok(mut mixer) = node.clone().try_cast::<AnimationMixer>() {
            animations::take_over_animation(
                &mut mixer,
                &self.root.node(),
                is_copy.then_some(self.scope),
                &mut self.loans,
            );
        }
        if node.is_class("AnimatedSprite2D") || node.is_class("AnimatedSprite3D") {
            if node.clone().call("is_playing", &[]).booleanize() {
                self.loans.call_later(node, "play", Vec::new());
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
fn z_index_in_world(node: &Gd<Node>) -> i32 {
    let Ok(item) = node.clone().try_cast::<CanvasItem>() else {
        return 0;
    };
    let inherited = item
        .get_parent()
        .filter(|_| item.is_z_relative())
        .map_or(0, |parent| z_index_in_world(&parent));
    (item.get_z_index() + inherited).clamp(-4096, 4096)
}
