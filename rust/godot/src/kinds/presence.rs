//! Which nodes are there, and in which order.
//!
//! A puppet has every node that a run ever had, and hides those that are away. The recorder knows of
//! both from its slots, so it calls the two functions here in place of a sampler.
//!
//! So playback never makes or frees a node, and can go backwards and seek as cheaply as it goes
//! forwards.

use std::collections::HashMap;

use ghost_core::Value;
use ghost_core::ghost::Ghost;
use ghost_core::ghost::layout::NodeRecipe;
use ghost_core::scene::channel_name::{CHILD_ORDER, PRESENCE, channel, parent_and_step};
use ghost_core::scene::reader::ChannelReader;
use godot::prelude::*;

use super::{ApplyPhase, Driver, NodeKind, Posing, RunBinding, SampleOutput};
use crate::scene::{ClassInfo, PuppetNode};

/// The most children whose order a run holds.
pub(crate) const MOST_ORDERED: usize = 1024;

/// Says that the node `key` is there. `recipe` is how it is made, unless its parent's scene has it.
///
/// A node with a recipe is away at rest, and one of the scene is there at rest. Only what differs
/// from that needs a channel.
pub(crate) fn write_arrival(out: &mut SampleOutput, key: &str, recipe: Option<&NodeRecipe>) {
    let value = recipe.map_or(Value::Bool(true), NodeRecipe::to_value);
    out.set_step(
        &channel(key, PRESENCE),
        Value::Bool(recipe.is_none()),
        value,
    );
}

/// Says that the node `key` is away. `recipe` must be the one of its arrival, as it decides the
/// rest.
pub(crate) fn write_absence(out: &mut SampleOutput, key: &str, recipe: Option<&NodeRecipe>) {
    out.set_step(
        &channel(key, PRESENCE),
        Value::Bool(recipe.is_none()),
        Value::Bool(false),
    );
}

/// Says in which order the children of `key` are, by the last steps of their keys. `None` is the order
/// that a copy gives them: the scene's own, and then the others as they first came.
pub(crate) fn write_order(out: &mut SampleOutput, key: &str, steps: Option<Vec<String>>) {
    out.set_step(
        &channel(key, CHILD_ORDER),
        Value::Nil,
        steps.map_or(Value::Nil, Value::Strings),
    );
}

/// The kind of nodes that come and go, and of the order of children.
pub(super) struct Presence;

impl NodeKind for Presence {
    /// The root is always there, and only a clip's children are ordered.
    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        if let Some(reader) = binding.channels.claim(&node.key, PRESENCE)
            && !node.key.is_empty()
        {
            let mut hidden = Vec::new();
            collect_hidden(&node.node, None, &mut hidden);
            binding.add(PresenceDriver {
                reader,
                hidden,
                is_there: true,
                has_changed: false,
                visible: "visible".into(),
            });
        }
        if let Some(reader) = binding.channels.claim(&node.key, CHILD_ORDER)
            && binding.target.is_clip()
        {
            let own = binding.children_of(&node.key);
            let steps = own
                .iter()
                .map(|child| parent_and_step(&child.key).1.to_owned());
            let places = steps.zip(0..).collect();
            let children = own.iter().map(|child| child.node.clone()).collect();
            binding.add(OrderDriver {
                parent: node.node.clone(),
                children,
                places,
                reader,
                shown: None,
            });
        }
    }
}

/// Hides a node and all under it while the run says that it is away.
struct PresenceDriver {
    reader: ChannelReader,
    /// The nodes that have to be hidden for all of it to be, each with whether it is visible at rest.
    hidden: Vec<(Gd<Node>, bool)>,
    /// At the last pose.
    is_there: bool,
    /// Whether it has come or gone in this pose.
    has_changed: bool,
    /// The name of that property, which 2D and 3D nodes and layers share.
    visible: StringName,
}

impl PresenceDriver {
    /// Calls `act` with each node of `hidden`, the name `visible`, and whether it is visible at rest.
    fn for_each_alive(&mut self, act: impl Fn(&mut Gd<Node>, &StringName, bool)) {
        for (node, is_visible) in &mut self.hidden {
            if node.is_instance_valid() {
                act(node, &self.visible, *is_visible);
            }
        }
    }

    /// Makes each as visible as it is at rest. Its own channels may hide it again.
    fn show(&mut self) {
        self.for_each_alive(|node, visible, at_rest| node.set(visible, &at_rest.to_variant()));
    }
}

impl Driver for PresenceDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::Arrivals, ApplyPhase::Absences]
    }

    /// A node is shown before all else in a pose and hidden after all else, so that nothing shows
    /// one that is away.
    fn apply(&mut self, phase: ApplyPhase, pose: &mut Posing) {
        if phase == ApplyPhase::Arrivals {
            // A recipe is no flag, so every value but `false` means that the node is there.
            let is_there = self.reader.is_true(pose.ghost, pose.tick) != Some(false);
            self.has_changed = std::mem::replace(&mut self.is_there, is_there) != is_there;
            pose.has_presence_changed |= self.has_changed;
            if self.has_changed && is_there {
                self.show();
            }
        // An absent node is hidden again only if something in this pose may have shown it.
        } else if !self.is_there {
            let may_show = pose.has_jumped
                || pose.may_have_shown
                || (pose.animates_visibility && pose.are_animations_stale());
            if self.has_changed || may_show || pose.has_presence_changed {
                self.for_each_alive(|node, visible, _| node.set(visible, &false.to_variant()));
            }
        } else if self.has_changed {
            // It must not slide in from where the last node in its slot left.
            self.for_each_alive(|node, _, _| node.reset_physics_interpolation());
        }
    }

    fn undo(&mut self, _: &Ghost) {
        self.show();
    }
}

/// Keeps the children of a clip's node in the recorded order.
struct OrderDriver {
    parent: Gd<Node>,
    /// In the copy's own order.
    children: Vec<Gd<Node>>,
    /// Where each is in `children`, by the last step of its key.
    places: HashMap<String, usize>,
    reader: ChannelReader,
    /// The index of the channel's value whose order the children have. `None` before the first
    /// pose.
    shown: Option<usize>,
}

impl OrderDriver {
    /// Moves the children that `steps` names to the front, in that order. With `None`, all go back
    /// to the copy's own order.
    ///
    /// `steps` is a file's, so names that no child has are passed over.
    fn order(&mut self, steps: Option<&[String]>) {
        let named = |step: &String| Some(&self.children[*self.places.get(step)?]);
        let children: Vec<_> = match steps {
            Some(steps) => steps
                .iter()
                .take(MOST_ORDERED.min(self.children.len()))
                .filter_map(named)
                .collect(),
            None => self.children.iter().collect(),
        };
        // The game can reach the copy, and may have moved or freed any of them.
        let is_still_child = |child: &&Gd<Node>| {
            child.is_instance_valid()
                && child.get_parent().map(|it| it.instance_id())
                    == Some(self.parent.instance_id_unchecked())
        };
        let children: Vec<_> = children.into_iter().filter(is_still_child).collect();
        for (place, child) in (0..).zip(children) {
            self.parent.move_child(child, place);
        }
    }
}

impl Driver for OrderDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::Arrivals]
    }

    fn apply(&mut self, _: ApplyPhase, pose: &mut Posing) {
        let index = self.reader.index(pose.ghost, pose.tick);
        if std::mem::replace(&mut self.shown, index) != index {
            match index.map(|index| &self.reader.values(pose.ghost)[index]) {
                Some(Value::Strings(steps)) => self.order(Some(steps)),
                _ => self.order(None),
            }
        }
    }

    /// The next clip starts from the copy's own order.
    fn undo(&mut self, _: &Ghost) {
        self.order(None);
    }
}

/// Adds to `hidden` the nodes that must each be hidden for nothing of the branch `node` to show,
/// with their present visibility.
///
/// Being hidden passes only from a 2D node to a 2D child, and from a 3D one to a 3D child.
/// `parent_kind` is the base class by which the parent would pass it on.
fn collect_hidden(node: &Gd<Node>, parent_kind: Option<&str>, hidden: &mut Vec<(Gd<Node>, bool)>) {
    let own = ClassInfo::of(node);
    let kind = ["CanvasItem", "Node3D", "CanvasLayer"]
        .into_iter()
        .find(|class| own.is(class));
    if kind.is_some() && (kind != parent_kind || kind == Some("CanvasLayer")) {
        hidden.push((node.clone(), node.get("visible").booleanize()));
    }
    for child in node.get_children().iter_shared() {
        collect_hidden(&child, kind, hidden);
    }
}
