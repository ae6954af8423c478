//! Builds a copy from its plan, and puts it to rest.
//!
//! A live character may be in mid-jump when it is copied. A run stores nothing for what stays at
//! rest, so the copy has to start from the character's rest, and not from how that looks now.

use std::collections::HashSet;

use ghost_core::ghost::Space;
use ghost_core::scene::classes::CopyScope;
use godot::prelude::*;

use super::Puppet;
use crate::engine::spatial::Spatial;
use crate::kinds::{DriveTarget, LiveNodes, TreeShape};
use crate::scene::copy::{self, CopyUse};
use crate::scene::{CharacterRest, PuppetNode, SceneBlueprint, SceneLibrary};

/// All that a copy is made from.
pub(crate) struct PuppetPlan {
    /// The character or level, with the nodes that the run adds. What shows nothing is still in it.
    pub(crate) part: SceneBlueprint,
    pub(crate) scope: CopyScope,
    pub(crate) purpose: CopyUse,
    /// The keys of nodes that are kept even if they show nothing.
    pub(crate) wanted: Vec<String>,
    /// The live character or level, whichever scene is copied.
    pub(crate) live_nodes: LiveNodes,
    /// Has the scene from which a live character's rest is read.
    pub(crate) library: SceneLibrary,
}

impl Puppet {
    /// Builds the copy, hidden and outside the tree. The caller gives it a parent and a `holder`.
    ///
    /// A level whose root has no place in `space` gets an empty node to take the root's pose. That
    /// has no parent either, and leaks unless the caller gives it one.
    pub(super) fn copy(plan: PuppetPlan, space: Space) -> Self {
        let (part, others) = plan.part.visible_parts_and_others(plan.scope, &plan.wanted);
        let spared_keys = others.into_iter().collect();
        let nodes = copy::build(&part, plan.scope, plan.purpose);
        let root = Spatial::new(nodes[0].node.clone())
            .filter(|root| root.space() == space)
            .unwrap_or_else(|| match space {
                Space::TwoD => Spatial::TwoD(Node2D::new_alloc()),
                Space::ThreeD => Spatial::ThreeD(Node3D::new_alloc()),
            });
        let mut puppet = Self::new(root, nodes, part.leading_body());
        puppet.root_id = puppet.nodes[0].node.instance_id();
        (puppet.target, puppet.spared_keys) = (DriveTarget::Copy(plan.scope), spared_keys);
        puppet.live_nodes = plan.live_nodes;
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
        // The root's position, rotation and scale come from the run. Part 3 of a pose is the skew.
        let is_root_pose = made.key.is_empty() && property.pose_part.is_some_and(|part| part < 3);
        if let Some(value) = rest.get(&made.key, &property.name)
            && !is_root_pose
            && node.get(&property.name) != value
            && property.fits(&node.clone().upcast(), &value)
        {
            node.set(&property.name, &value);
        }
    }
    if let Some(tree) = made.cast() {
        for parameter in &TreeShape::of(&tree).amounts {
            if let Some(value) = rest.get(&made.key, &parameter.name) {
                node.set(&parameter.name, &value);
            }
        }
    }
}
