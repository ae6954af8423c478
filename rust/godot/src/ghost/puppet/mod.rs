//! The node that a `GhostPlayer` moves: a harmless copy of a character, or one that the game built.
//!
//! The copy itself is made by [`crate::scene::copy`]. What makes it a ghost is here: its [`style`], its
//! [`label`], and its [`placement`] among the nodes of a 2D level.

mod ghost_material;
mod label;
mod placement;
mod shaders;
mod style;

use std::collections::{HashMap, HashSet};

use ghost_core::ghost::Space;
use ghost_core::scene::channel_name::{BEFORE_LEVEL, CAMERA_2D, CAMERA_3D};
use ghost_core::scene::classes::CopyScope;
use godot::classes::node::InternalMode;
use godot::classes::{CanvasItem, Engine};
use godot::prelude::*;

use crate::engine::spatial::Spatial;
use crate::kinds::{DriveTarget, LiveNodes, Look, Takeover};
use crate::scene::copy::{self, CopyUse};
use crate::scene::{
    CharacterRest, Loans, PuppetNode, SceneBlueprint, SceneLibrary, tree_parameters,
};
pub(crate) use ghost_material::StylePreset;
use label::{NameLabel, layers_property};
use placement::CanvasPlacement;
pub(crate) use style::{GhostStyle, StyleChoice};

/// What becomes of physics interpolation when something has been moved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interpolation {
    /// The engine may smooth the move.
    Kept,
    /// It is in its new place at once.
    Reset,
}

/// All that a copy is made from.
pub(crate) struct PuppetPlan {
    pub(crate) part: SceneBlueprint,
    pub(crate) scope: CopyScope,
    pub(crate) purpose: CopyUse,
    /// The keys of nodes that are kept even if they show nothing.
    pub(crate) wanted: Vec<String>,
    /// The live character or level, whichever scene is copied.
    pub(crate) live_nodes: LiveNodes,
    pub(crate) library: SceneLibrary,
}

/// The nodes that a run is played on, with what makes them look like a ghost.
pub(crate) struct Puppet {
    /// The node that takes the run's pose.
    pub(crate) root: Spatial,
    /// The node that `get_puppet()` returns. It is `root`, unless a level's own root cannot take the
    /// pose.
    pub(crate) root_id: InstanceId,
    /// The root first.
    pub(crate) nodes: Vec<PuppetNode>,
    pub(crate) target: DriveTarget,
    pub(crate) purpose: CopyUse,
    /// What a copy of a live character is put back to, and the keys of the nodes copied from it.
    pub(crate) rest: Option<(CharacterRest, HashSet<String>)>,
    pub(crate) live_nodes: LiveNodes,
    /// The keys of the character's nodes, with those that the copy does without.
    known_keys: HashSet<String>,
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
        let nodes = part
            .nodes()
            .into_iter()
            .map(|(key, node)| PuppetNode::new(key, node));
        let mut puppet = Self::new(root, nodes.collect(), part.leading_body());
        puppet.known_keys = part.all().map(|part| part.key.clone()).collect();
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
        let z_index = plan.live_nodes.root();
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
        let mut level = puppet.nodes[0].node.clone();
        if puppet.root.node() != level {
            level
                .add_child_ex(&puppet.root.node())
                .internal(InternalMode::BACK)
                .done();
        }
        viewport.add_child(&level);
        puppet.holder = Some(level);
        puppet.move_before_level();
        puppet
    }

    /// Turns the copy of a level into that for another clip, which differs in what was spawned. Nodes
    /// for whose keys `stays` holds are kept, and must include the root and each one's parent.
    pub(crate) fn change_level(&mut self, plan: PuppetPlan, stays: impl Fn(&str) -> bool) {
        let known_keys = plan.part.all().map(|part| part.key.clone());
        let (old, mut spare) = (std::mem::take(&mut self.nodes), HashMap::new());
        (self.known_keys, self.live_nodes) = (known_keys.collect(), plan.live_nodes);
        let mut cameras = Vec::new();
        for node in old.into_iter().filter(PuppetNode::is_alive) {
            if [CAMERA_2D, CAMERA_3D].contains(&node.key.as_str()) {
                cameras.push(node);
            } else if stays(&node.key) {
                spare.insert(node.key.clone(), node);
            } else {
                remove(&node.node);
            }
        }
        let kept: HashSet<_> = spare
            .values()
            .map(|it| it.node.instance_id_unchecked())
            .collect();
        let part = plan.part.visible_parts(plan.scope, &plan.wanted);
        self.nodes = copy::build(&part, plan.scope, plan.purpose, &mut spare);
        // They held only what has gone.
        for unused in spare.values() {
            remove(&unused.node);
        }
        self.take_over(|node| !kept.contains(&node.node.instance_id_unchecked()));
        self.move_before_level();
        for camera in cameras {
            self.add_node(camera);
        }
    }

    /// What was drawn before a level has to stand before it.
    fn move_before_level(&self) {
        let mut level = self.nodes[0].node.clone();
        if let Some(before) = self.nodes.iter().find(|made| made.key == BEFORE_LEVEL)
            && before.node.get_parent().as_ref() == Some(&level)
            && let Some(mut viewport) = level.get_parent()
        {
            before.node.clone().set_owner(Gd::null_arg());
            level.remove_child(&before.node);
            viewport.add_child(&before.node);
            viewport.move_child(&before.node, level.get_index());
        }
    }

    /// A level whose root has no place in `space` gets an empty node to take the root's pose.
    fn copy(plan: PuppetPlan, space: Space) -> Self {
        let known_keys = plan.part.all().map(|part| part.key.clone()).collect();
        let part = plan.part.visible_parts(plan.scope, &plan.wanted);
        let nodes = copy::build(&part, plan.scope, plan.purpose, &mut HashMap::new());
        let root = Spatial::new(nodes[0].node.clone())
            .filter(|root| root.space() == space)
            .unwrap_or_else(|| match space {
                Space::TwoD => Spatial::TwoD(Node2D::new_alloc()),
                Space::ThreeD => Spatial::ThreeD(Node3D::new_alloc()),
            });
        let mut puppet = Self::new(root, nodes, part.leading_body());
        puppet.root_id = puppet.nodes[0].node.instance_id();
        (puppet.target, puppet.known_keys) = (DriveTarget::Copy(plan.scope), known_keys);
        (puppet.live_nodes, puppet.purpose) = (plan.live_nodes, plan.purpose);
        if plan.scope != CopyScope::Scene
            && let Some(original) = part.node()
        {
            let rest = CharacterRest::of(original, &part, &plan.library);
            let keys: HashSet<_> = part.nodes().into_iter().map(|(key, _)| key).collect();
            for made in puppet.nodes.iter().filter(|made| keys.contains(&made.key)) {
                put_to_rest(made, &rest);
            }
            puppet.rest = Some((rest, keys));
        }
        puppet.take_over(|_| true);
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
        for made in self
            .nodes
            .iter_mut()
            .filter(|it| it.class.is("Line2D") && it.is_alive())
        {
            let (key, line) = (&made.key, &mut made.node);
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
        let mut styled = Vec::new();
        if self.root.space() == Space::ThreeD
            && let Some(style) = &mut self.style
        {
            styled.extend(
                alive(&self.nodes)
                    .filter(|node| style.remove(node.instance_id()))
                    .cloned(),
            );
        }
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
        if layers == 0 {
            return;
        }
        let holder = self
            .holder
            .iter()
            .filter(|holder| holder.is_instance_valid());
        for node in alive(&self.nodes).chain(holder) {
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
            && !self.target.is_clip()
            && !Engine::singleton().is_editor_hint()
        {
            let character = self.live_nodes.root();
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
        if let Some(placement) = &mut self.placement
            && self.focus.is_alive()
        {
            let focus = &self.focus;
            placement.update(|| Vector2::new(focus.position().x, focus.position().y));
        }
    }

    /// Stops the nodes for which `is_wanted` holds from moving by themselves.
    pub(crate) fn take_over(&mut self, is_wanted: impl Fn(&PuppetNode) -> bool) {
        if !self.root.is_alive() {
            return;
        }
        let mut takeover = Takeover {
            target: self.target,
            root: &self.root.node(),
            nodes: &self.nodes,
            loans: &mut self.loans,
        };
        for node in self.nodes.iter().filter(|node| is_wanted(node)) {
            takeover.take(node);
        }
    }

    /// Whether the character has a node with this key, be it in the puppet or not.
    pub(crate) fn knows(&self, key: &str) -> bool {
        self.known_keys.contains(key)
    }

    /// Adds a node that a run's channels move although it is no part of the copy.
    pub(crate) fn add_node(&mut self, node: PuppetNode) {
        self.known_keys.insert(node.key.clone());
        self.nodes.push(node);
    }

    /// Takes the node with this key for where the ghost is, as in a run whose root stands still.
    pub(crate) fn focus_on(&mut self, key: Option<&str>) {
        let found = self
            .nodes
            .iter()
            .find(|it| Some(it.key.as_str()) == key && it.is_alive());
        if let Some((key, focus)) =
            found.and_then(|it| Some((it.key.clone(), Spatial::new(it.node.clone())?)))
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
    pub(crate) fn place_label(&mut self, opacity: f32, interpolation: Interpolation) {
        let Some(label) = self.label.as_mut().filter(|label| label.anchor.is_alive()) else {
            return;
        };
        label.set_opacity(opacity);
        if self.focus.is_alive() {
            label.follow(&self.focus);
        }
        if interpolation == Interpolation::Reset {
            label.anchor.node().reset_physics_interpolation();
        }
    }

    /// Removes a copy, or gives back a ghost that the game built.
    pub(crate) fn discard(mut self) {
        self.remove_label();
        let Some(mut holder) = self.holder else {
            if let Some(style) = self.style {
                style.give_back();
            }
            return self.loans.give_back();
        };
        if self.root.is_alive() {
            self.root.set_visible(false);
        }
        if holder.is_instance_valid() {
            holder.queue_free();
        }
    }

    /// A puppet as the game would have built it. `leading_body` is the key of the node to take for its
    /// focus.
    fn new(root: Spatial, nodes: Vec<PuppetNode>, leading_body: Option<&str>) -> Self {
        let body = nodes
            .iter()
            .find(|it| Some(it.key.as_str()) == leading_body);
        let focus = body
            .and_then(|body| Spatial::new(body.node.clone()))
            .unwrap_or_else(|| root.clone());
        Self {
            root_id: root.node().instance_id(),
            loans: Loans::default(),
            root,
            nodes,
            known_keys: HashSet::new(),
            target: DriveTarget::GamePuppet,
            purpose: CopyUse::Showing,
            rest: None,
            live_nodes: LiveNodes::default(),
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

    fn remove_label(&mut self) {
        if let Some(mut label) = self.label.take().filter(|label| label.anchor.is_alive()) {
            label.anchor.set_visible(false);
            label.anchor.node().queue_free();
        }
    }
}

/// Frees a node of a copy, at once, as a new one may need its name. Its parent may have taken it along.
fn remove(node: &Gd<Node>) {
    if node.is_instance_valid() {
        node.clone().free();
    }
}

fn alive(nodes: &[PuppetNode]) -> impl Iterator<Item = &Gd<Node>> {
    nodes.iter().filter(|it| it.is_alive()).map(|it| &it.node)
}

/// Gives the copy of a live node the pose, colours and frame that it has at rest. Its other common
/// properties depend on the run, and are put back when that is bound.
fn put_to_rest(made: &PuppetNode, rest: &CharacterRest) {
    let (table, mut node) = (
        made.class.own_table(CopyScope::Character),
        made.node.clone(),
    );
    for property in table
        .properties
        .iter()
        .filter(|property| property.is_basic())
    {
        let is_root_pose = made.key.is_empty() && property.pose_part.is_some_and(|part| part < 3);
        if let Some(value) = rest.get(&made.key, &property.name)
            && !is_root_pose
            && node.get(&property.name) != value
            && property.fits(&node.clone().upcast(), &value)
        {
            node.set(&property.name, &value);
        }
    }
    if made.class.is("AnimationTree") {
        for parameter in tree_parameters(&node) {
            if let Some(value) = rest.get(&made.key, &parameter.name) {
                node.set(&parameter.name, &value);
            }
        }
    }
}

/// The z index at which `node` is drawn, its parents' included.
fn z_index_in_world(node: &Gd<Node>) -> i32 {
    let Ok(item) = node.clone().try_cast::<CanvasItem>() else {
        return 0;
    };
    let inherited = match item.get_parent() {
        Some(parent) if item.is_z_relative() => z_index_in_world(&parent),
        _ => 0,
    };
    (item.get_z_index() + inherited).clamp(-4096, 4096)
}
