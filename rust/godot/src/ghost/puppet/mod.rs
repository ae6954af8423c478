//! The node that a `GhostPlayer` moves: a harmless copy of a character or a level, or a ghost that the
//! game built.
//!
//! [`making`] has [`crate::scene::copy`] build a copy, and [`level`] adds what only a clip's needs.
//! [`look`] makes a character's copy a ghost, with its [`style`], its [`label`], and its [`placement`]
//! and [`draw_order`] among the nodes of a 2D level.
//!
//! In 3D the style draws with a `ghost_material`, and the code for both spaces is in `shaders`.
//!
//! A copy is ours: it is changed freely, and freed in the end. A ghost that the game built is only
//! lent, so each change to it goes on a list of `Loans`. The game can free any node of either sort.

mod draw_order;
mod ghost_material;
mod label;
mod level;
mod look;
mod making;
mod placement;
mod shaders;
mod style;

use std::collections::HashSet;

use godot::prelude::*;

use crate::engine::spatial::Spatial;
use crate::kinds::tiles::LayerFilling;
use crate::kinds::{DriveTarget, LiveNodes, Takeover};
use crate::scene::{CharacterRest, Loans, PuppetNode, SceneBlueprint};
pub(crate) use ghost_material::StylePreset;
use label::NameLabel;
pub(crate) use making::PuppetPlan;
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

/// The nodes that a run is played on, with what makes them look like a ghost. Dropping it neither
/// frees a copy nor gives a ghost back: call [`Self::discard`].
pub(crate) struct Puppet {
    /// The node that takes the run's pose.
    pub(crate) root: Spatial,
    /// The node that `get_puppet()` returns. It is `root`, unless a level's own root cannot take the
    /// pose.
    pub(crate) root_id: InstanceId,
    /// The nodes that a run's channels can be matched to, the root first. A clip's cameras come
    /// last.
    pub(crate) nodes: Vec<PuppetNode>,
    /// Whether it is a copy, and of what, which decides how much a run may set.
    pub(crate) target: DriveTarget,
    /// What a copy of a live character is put back to, and the keys of the nodes copied from it.
    pub(crate) rest: Option<(CharacterRest, HashSet<String>)>,
    /// The live character or level that a copy stands for.
    pub(crate) live_nodes: LiveNodes,
    /// The keys of the character's nodes that a copy does without.
    spared_keys: HashSet<String>,
    /// The node that stands for where the ghost is, for its label, its fade and its y-sorting. It
    /// is the root, unless a part does the moving.
    pub(crate) focus: Spatial,
    /// Its key, if a run has chosen it.
    pub(crate) focus_key: Option<String>,
    /// The root's scale in a run that has none: one for a copy, and its own for the game's ghost.
    pub(crate) plain_scale: Vector3,
    /// The top of the copy, which is freed to remove it: the node that a 2D character's copy hangs
    /// under, or else the copy's own top node. `None` if the game built the puppet.
    holder: Option<Gd<Node>>,
    /// `None` for a level's copy, and for a ghost that the game built until that is first tinted.
    pub(crate) style: Option<GhostStyle>,
    /// `Some` while a 2D character's copy is drawn in its level.
    placement: Option<CanvasPlacement>,
    /// The render layers that the game chose, or 0.
    layers: u32,
    label: Option<NameLabel>,
    /// The large tile maps of a level's copy that are being filled in slices.
    fillings: Vec<LayerFilling>,
    /// What was changed of a ghost that the game built.
    loans: Loans,
}

impl Puppet {
    /// Takes charge of a ghost that the game built. Nothing is changed yet, but its visibility is
    /// noted to be given back.
    pub(crate) fn adopt(root: Spatial) -> Self {
        let part = SceneBlueprint::of_node(&root.node());
        let nodes = part
            .nodes()
            .into_iter()
            .map(|(key, node)| PuppetNode::new(key, node));
        let mut puppet = Self::new(root, nodes.collect(), part.leading_body());
        puppet.plain_scale = match &puppet.root {
            Spatial::TwoD(node) => Vector3::new(node.get_scale().x, node.get_scale().y, 1.0),
            Spatial::ThreeD(node) => node.get_scale(),
        };
        puppet.loans.note(&puppet.root.node(), "visible");
        puppet
    }

    /// Stops the nodes for which `is_wanted` holds from moving by themselves, as by playing their
    /// own animations.
    pub(crate) fn take_over(&mut self, is_wanted: impl Fn(&PuppetNode) -> bool) {
        let mut places: Vec<_> = (0..self.nodes.len()).collect();
        places.retain(|place| is_wanted(&self.nodes[*place]));
        self.take_over_at(&places);
    }

    /// The same for the nodes at these `places`.
    fn take_over_at(&mut self, places: &[usize]) {
        if !self.root.is_alive() {
            return;
        }
        let mut takeover = Takeover {
            target: self.target,
            root: &self.root.node(),
            nodes: &self.nodes,
            loans: &mut self.loans,
        };
        for place in places {
            takeover.take(&self.nodes[*place]);
        }
    }

    /// Whether the character has a node with this key that its copy does without.
    pub(crate) fn does_without(&self, key: &str) -> bool {
        self.spared_keys.contains(key)
    }

    /// Adds a node that a run's channels move although it is no part of the copy.
    pub(crate) fn add_node(&mut self, node: PuppetNode) {
        self.nodes.push(node);
    }

    /// Takes the node with this key for where the ghost is, as in a run whose root stands still.
    /// With no key, or no such 2D or 3D node, the focus stays as it is.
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

    /// False for a ghost that the game built, and for a copy that has yet to be put under its
    /// parent.
    pub(crate) fn is_copy(&self) -> bool {
        self.holder.is_some()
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
        // It is hidden at once, as `queue_free` leaves it in the tree for the rest of the frame.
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
            spared_keys: HashSet::new(),
            target: DriveTarget::GamePuppet,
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
            fillings: Vec::new(),
        }
    }
}

/// Those of `nodes` that the game has not freed.
fn alive(nodes: &[PuppetNode]) -> impl Iterator<Item = &Gd<Node>> {
    nodes.iter().filter(|it| it.is_alive()).map(|it| &it.node)
}
