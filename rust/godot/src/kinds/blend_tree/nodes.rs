//! Walks an `AnimationTree`'s nodes, and rebuilds them so that a recording can steer them.
//!
//! The engine has no way to set where an animation inside a tree is. In the rebuilt tree each one
//! stands behind a seek node of its own, and state machines never move on by themselves.
//!
//! A node here is an `AnimationNode`, which is a resource that the game's trees share. The rebuilt
//! nodes are new objects under the same names, so a parameter has the same path in the recorded
//! tree and in the puppet's.

use godot::classes::animation_node_state_machine_transition::{AdvanceMode, SwitchMode};
use godot::classes::{
    AnimationNode, AnimationNodeAnimation, AnimationNodeBlendTree, AnimationNodeOneShot,
    AnimationNodeStateMachine, AnimationNodeTimeSeek, AnimationNodeTransition, AnimationRootNode,
    AnimationTree,
};
use godot::prelude::*;

use crate::engine::gdext::raw_object::RawObject;
use crate::scene::Loans;

/// What a recording holds for a node of the tree, besides the parameters that a game can set.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TreeNodeRole {
    /// It plays one animation, whose position is stored.
    Animation,
    /// Its current state is stored.
    StateMachine,
    /// Whether it is firing is stored.
    OneShot,
    /// Its current input is stored.
    Transition,
}

impl TreeNodeRole {
    /// The parameter that is read. The channel is named after it.
    pub(super) fn parameter(self) -> &'static str {
        match self {
            Self::Animation => "current_position",
            Self::StateMachine => "playback",
            Self::OneShot => "active",
            Self::Transition => "current_state",
        }
    }
}

/// A node that has state of its own.
#[derive(Clone)]
pub(super) struct TreeNode {
    /// What follows `parameters/` in its parameters' names: empty, or ending in a slash.
    pub(super) path: String,
    pub(super) role: TreeNodeRole,
    /// Its tree keeps it alive.
    pub(super) node: RawObject<AnimationNode>,
}

/// The nodes from `root` down that have state of their own, parents first.
///
/// It takes the game's tree and a rebuilt one alike, and gives the same paths for both.
pub(super) fn branches(root: Gd<AnimationNode>) -> Vec<TreeNode> {
    let (mut found, mut pending) = (Vec::new(), vec![(String::new(), root)]);
    while let Some((path, node)) = pending.pop() {
        let role = match node.get_class().to_string().as_str() {
            "AnimationNodeAnimation" => Some(TreeNodeRole::Animation),
            "AnimationNodeStateMachine" => Some(TreeNodeRole::StateMachine),
            "AnimationNodeOneShot" => Some(TreeNodeRole::OneShot),
            "AnimationNodeTransition" => Some(TreeNodeRole::Transition),
            _ if node.get_name() == PINNED => Some(TreeNodeRole::Animation),
            _ => None,
        };
        // What is inside a pinned tree is ours, and has no channel.
        if role != Some(TreeNodeRole::Animation) {
            let below = |(child_name, child): (String, _)| {
                (
                    format!("{path}{}/", name_in_parameters(&node, &child_name)),
                    child,
                )
            };
            pending.extend(children(&node).into_iter().map(below));
        }
        let node = RawObject::new(&node);
        found.extend(role.map(|role| TreeNode { path, role, node }));
    }
    found
}

/// The step by which the tree's parameters name a child of `parent`.
///
/// `child_name` is a number for a blend point. Since Godot 4.7 a point has a name too, under which
/// the tree lists its parameters.
fn name_in_parameters(parent: &Gd<AnimationNode>, child_name: &str) -> String {
    let is_blend_space = parent.has_method("get_blend_point_name");
    match child_name.parse::<i32>() {
        Ok(point) if is_blend_space => parent
            .clone()
            .call("get_blend_point_name", vslice![point])
            .to_string(),
        _ => child_name.to_owned(),
    }
}

/// The resource name of the small tree that takes the place of one animation. It marks the tree as
/// ours, so that it is taken for an animation and not rebuilt again.
const PINNED: &str = "ghost_pinned";

/// The parameter, after a [`TreeNode::path`], that sets where a rebuilt animation is.
pub(super) const SEEK_PARAMETER: &str = "seek/seek_request";

/// Lends `tree` a rebuilt root, and leaves the game's nodes as they are. A tree with a scripted
/// node cannot be rebuilt, and is switched off instead.
pub(super) fn give_own_nodes(tree: &Gd<AnimationTree>, loans: &mut Loans) {
    let Some(root) = tree.get_tree_root() else {
        return;
    };
    match rebuild(&root.upcast()).and_then(|root| root.try_cast::<AnimationRootNode>().ok()) {
        Some(root) => loans.set(tree, "tree_root", root),
        None => loans.set(tree, "active", false),
    }
}

/// The nodes inside `node`, each with its name or its blend point's number, less the engine's fixed
/// ones.
///
/// They are found by the names of the properties that store them, which serves for blend trees,
/// state machines and blend spaces alike.
fn children(node: &Gd<AnimationNode>) -> Vec<(String, Gd<AnimationNode>)> {
    let child = |info: VarDictionary| {
        let property = info.get_or_nil("name").to_string();
        let path = property.strip_suffix("/node")?;
        let name = ["nodes/", "states/", "blend_point_"]
            .iter()
            .find_map(|start| path.strip_prefix(start))?;
        // A blend space lists more points than it has.
        if property.starts_with("blend_point_")
            && name.parse::<i32>().ok()?
                >= node
                    .clone()
                    .call("get_blend_point_count", &[])
                    .try_to()
                    .ok()?
        {
            return None;
        }
        let child = node.get(&property).try_to::<Gd<AnimationNode>>().ok()?;
        let is_fixed = [
            "AnimationNodeOutput",
            "AnimationNodeStartState",
            "AnimationNodeEndState",
        ];
        (!is_fixed.iter().any(|class| child.is_class(*class))).then(|| (name.to_owned(), child))
    };
    // A list of properties is slow to get, and only what may be a tree's root can hold others.
    if !node.is_class("AnimationRootNode") {
        return Vec::new();
    }
    node.get_property_list()
        .iter_shared()
        .filter_map(child)
        .collect()
}

/// A copy of `node` that does nothing by itself. `None` if it or a node inside it has a script.
fn rebuild(node: &Gd<AnimationNode>) -> Option<Gd<AnimationNode>> {
    if node.get_script().is_some() {
        return None;
    }
    if node.get_name() == PINNED {
        return Some(node.clone());
    }
    if let Ok(animation) = node.clone().try_cast::<AnimationNodeAnimation>() {
        return Some(pinned(&animation));
    }
    let children: Vec<_> = children(node)
        .into_iter()
        .map(|(name, child)| Some((name, rebuild(&child)?)))
        .collect::<Option<_>>()?;

    if node.is_class("AnimationNodeBlendTree") {
        let mut own = AnimationNodeBlendTree::new_gd();
        for (name, child) in children {
            own.add_node(&name, &child);
        }
        own.set("node_connections", &node.get("node_connections"));
        return Some(own.upcast());
    }
    if let Ok(machine) = node.clone().try_cast::<AnimationNodeStateMachine>() {
        return Some(steered(&machine, children));
    }
    // Only a blend space has children at this point, and they are named by their numbers.
    let mut own = node.duplicate_resource();
    for (index, child) in children {
        own.call(
            "set_blend_point_node",
            &vslice![index.parse::<i32>().ok()?, child][..],
        );
    }
    if let Ok(mut shot) = own.clone().try_cast::<AnimationNodeOneShot>() {
        // Restarting by itself draws a random number.
        shot.set_autorestart(false);
    }
    if let Ok(mut switch) = own.clone().try_cast::<AnimationNodeTransition>() {
        for input in 0..switch.get_input_count() {
            switch.set_input_as_auto_advance(input, false);
        }
    }
    Some(own)
}

/// A small tree that plays `animation` behind a seek node.
fn pinned(animation: &Gd<AnimationNodeAnimation>) -> Gd<AnimationNode> {
    let mut own = AnimationNodeBlendTree::new_gd();
    own.set_name(PINNED);
    own.add_node("animation", &animation.duplicate_resource());
    own.add_node("seek", &AnimationNodeTimeSeek::new_gd());
    own.connect_node("seek", 0, "animation");
    own.connect_node("output", 0, "seek");
    own.upcast()
}

/// A machine with `states` and the transitions of `machine`, which are taken only when it is told to
/// travel.
fn steered(
    machine: &Gd<AnimationNodeStateMachine>,
    states: Vec<(String, Gd<AnimationNode>)>,
) -> Gd<AnimationNode> {
    let mut own = AnimationNodeStateMachine::new_gd();
    for (name, state) in states {
        own.add_node(&name, &state);
    }
    for index in 0..machine.get_transition_count() {
        let Some(transition) = machine.get_transition(index) else {
            continue;
        };
        let mut transition = transition.duplicate_resource();
        // `ENABLED` lets `travel()` use a transition, where `AUTO` would take it unasked. The run
        // says when the state changed, so the switch must not wait for an animation's end either.
        transition.set_advance_mode(AdvanceMode::ENABLED);
        transition.set_switch_mode(SwitchMode::IMMEDIATE);
        transition.set_advance_expression("");
        own.add_transition(
            &machine.get_transition_from(index),
            &machine.get_transition_to(index),
            &transition,
        );
    }
    own.upcast()
}
