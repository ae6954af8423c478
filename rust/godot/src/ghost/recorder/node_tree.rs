//! Follows the nodes under a target as they come, go and move.
//!
//! Each node has a slot, whose key names its channels. A slot that has been left is given to the next
//! node of the same kind under the same parent. So a thousand bullets take as many channels, and as
//! many nodes in a puppet, as the most that flew at once.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use ghost_core::Value;
use ghost_core::ghost::layout::{NodeRecipe, PRESENCE};
use godot::prelude::*;

use super::channel::SampleOutput;
use super::node_sampler::{NodeOptions, NodeSampler, ReadTurn};
use super::template::{NodeTemplate, RecipeBook};
use crate::ghost::puppet::{ADDED_ENTRY, AnimatedProperty, CopyScope, SceneBlueprint, child_key};
use crate::scene::{SceneChange, SceneIndex};

/// Up to this many nodes, every property is read for each sample. In a larger level fewer and fewer
/// are read whole, down to eight, so that this cost falls as the level's own rises.
const NODES_READ_WHOLE: usize = 128;

/// Up to this many nodes, every 2D colour is read for each sample, and past it a quarter of them.
const NODES_READ_FOR_COLOR: usize = 512;

struct NodeSlot {
    sampler: Option<NodeSampler>,
    key: String,
    parent: usize,
    children: Vec<usize>,
    /// The children that have a recipe and no node.
    vacant: Vec<usize>,
    template: Rc<NodeTemplate>,
    /// `None` if its parent's template has it.
    recipe: Option<NodeRecipe>,
    /// The node that is in it, or was last.
    node: Option<InstanceId>,
    /// What its animation player has been noted to set.
    animated: Option<Rc<[AnimatedProperty]>>,
}

pub(super) struct NodeTree {
    options: NodeOptions,
    /// The target's is first.
    slots: Vec<NodeSlot>,
    by_key: HashMap<String, usize>,
    by_node: HashMap<InstanceId, usize>,
    /// The slots that have had an animation player.
    animating: Vec<usize>,
    /// The slots left in this sample. They stay empty for it, so that a sound or a burst starts anew.
    left: Vec<usize>,
    recipes: RecipeBook,
    index: SceneIndex,
    /// The slot whose turn it is to be read whole.
    turn: usize,
    samples: usize,
}

impl NodeTree {
    /// `target` must be in the tree.
    pub(super) fn new(out: &mut SampleOutput, target: &Gd<Node>, options: NodeOptions) -> Self {
        let live = SceneBlueprint::of_node(target);
        let template = NodeTemplate::of_target(&live, target, options.scope);
        let mut tree = Self {
            options,
            slots: Vec::new(),
            by_key: HashMap::new(),
            by_node: HashMap::new(),
            animating: Vec::new(),
            left: Vec::new(),
            recipes: RecipeBook::default(),
            index: SceneIndex::new(target),
            turn: 0,
            samples: 0,
        };
        tree.add_slot(String::new(), 0, template, None);
        tree.occupy(out, 0, &live, false);
        tree
    }

    /// Goes on with another node as the target, or finds all the nodes of this one again.
    pub(super) fn retarget(&mut self, out: &mut SampleOutput, target: &Gd<Node>) {
        self.index = SceneIndex::new(target);
        self.vacate(out, 0);
        self.free_left_slots();
        self.occupy(out, 0, &SceneBlueprint::of_node(target), false);
    }

    /// The sampler of the node with this key.
    pub(super) fn sampler(&mut self, key: &str) -> Option<&mut NodeSampler> {
        self.slots[*self.by_key.get(key)?].sampler.as_mut()
    }

    pub(super) fn see_frame(&mut self) {
        self.slots
            .iter_mut()
            .filter_map(|slot| slot.sampler.as_mut())
            .for_each(NodeSampler::see_frame);
    }

    /// Reads every node. It may run their scripts.
    pub(super) fn read(&mut self, out: &mut SampleOutput) {
        let changes = self.index.update();
        if self.options.visuals {
            let changed = changes.iter().map(|change| match change {
                SceneChange::Left(node) | SceneChange::Entered(node) => node.id,
            });
            self.follow_changes(out, &changed.collect::<Vec<_>>());
        }
        // Animations come first, as they say which properties need no reading.
        for position in 0..self.animating.len() {
            let index = self.animating[position];
            let slot = &mut self.slots[index];
            let animation = slot
                .sampler
                .as_mut()
                .and_then(|sampler| sampler.animation.as_mut());
            if let Some(animation) = animation
                && (out.is_start || animation.read(out) || slot.animated.is_none())
            {
                let sets = animation.sets().unwrap_or_default();
                self.note_animated(index, Some(sets));
            }
        }
        let count = self.slots.len();
        let whole = match self.options.scope {
            CopyScope::Scene => (NODES_READ_WHOLE.pow(3) / count.pow(2)).clamp(8.min(count), count),
            _ => count,
        };
        for (index, slot) in self.slots.iter_mut().enumerate() {
            if let Some(sampler) = &mut slot.sampler {
                let since_turn = if index >= self.turn {
                    index - self.turn
                } else {
                    index + count - self.turn
                };
                let turn = match since_turn {
                    _ if since_turn < whole => ReadTurn::Everything,
                    _ if count <= NODES_READ_FOR_COLOR
                        || (index + self.samples).is_multiple_of(4) =>
                    {
                        ReadTurn::Color
                    }
                    _ => ReadTurn::WhatChanges,
                };
                sampler.read(out, turn);
            }
        }
        self.turn = (self.turn + whole) % count;
        self.samples = self.samples.wrapping_add(1);
        self.free_left_slots();
    }

    /// Goes by where each node is now, so one that came back within the tick has not left.
    fn follow_changes(&mut self, out: &mut SampleOutput, changed: &[InstanceId]) {
        let node_of = |id: &InstanceId| {
            Gd::<Node>::try_from_instance_id(*id)
                .ok()
                .filter(|node| node.is_inside_tree())
        };
        // Godot tells of a child first. A parent's slot is the earlier, and takes its children along.
        let mut slots: Vec<_> = changed
            .iter()
            .filter_map(|id| Some((self.occupied_slot(*id)?, id)))
            .collect();
        slots.sort_unstable_by_key(|(slot, _)| *slot);
        for (slot, id) in slots {
            let parent = node_of(id)
                .and_then(|node| node.get_parent())
                .map(|parent| parent.instance_id());
            let is_occupied = slot != 0 && self.slots[slot].sampler.is_some();
            if is_occupied && parent != self.slots[self.slots[slot].parent].node {
                self.vacate(out, slot);
            }
        }
        // A node that shows nothing has no slot, and gets one when something is put under it.
        let mut tried = HashSet::new();
        for node in changed
            .iter()
            .filter(|id| self.occupied_slot(**id).is_none())
            .filter_map(node_of)
            .collect::<Vec<_>>()
        {
            let mut line = std::iter::successors(Some(node), |node| node.get_parent()).peekable();
            while let Some(top) = line.next().filter(|top| {
                self.occupied_slot(top.instance_id()).is_none() && tried.insert(top.instance_id())
            }) {
                let Some(above) = line.peek() else { break };
                let Some(parent) = self.occupied_slot(above.instance_id()) else {
                    continue;
                };
                let live = SceneBlueprint::of_node(&top);
                self.place(out, parent, &live, &live.name.clone(), true);
                break;
            }
        }
    }

    /// Finds a slot under `parent` for `live`, whose name is `step`.
    fn place(
        &mut self,
        out: &mut SampleOutput,
        parent: usize,
        live: &SceneBlueprint,
        step: &str,
        is_arrival: bool,
    ) {
        let scope = self.options.scope;
        let Some(mut node) = live.node().filter(|_| live.shows(scope)).cloned() else {
            return report_own_drawing(out, live, &child_key(&self.slots[parent].key, step), scope);
        };
        let earlier = self.by_node.get(&node.instance_id()).copied();
        let is_free = |slot: &usize| self.slots[*slot].sampler.is_none();
        let key = child_key(&self.slots[parent].key, step);
        let template = self.slots[parent]
            .template
            .child_for(step, live, scope)
            .cloned();
        let slot = match (earlier, template, self.by_key.get(&key).copied()) {
            (Some(slot), ..) if is_free(&slot) && self.slots[slot].parent == parent => slot,
            (_, Some(_), Some(slot)) if is_free(&slot) => slot,
            (_, Some(template), None) => self.add_slot(key, parent, template, None),
            _ => {
                if is_arrival && scope != CopyScope::Scene && earlier.is_none() {
                    node.set_meta(ADDED_ENTRY, &true.to_variant());
                }
                self.slot_with_recipe(out, parent, live, step, earlier)
            }
        };
        self.slots[parent].vacant.retain(|vacant| *vacant != slot);
        self.occupy(out, slot, live, is_arrival);
    }

    fn slot_with_recipe(
        &mut self,
        out: &mut SampleOutput,
        parent: usize,
        live: &SceneBlueprint,
        step: &str,
        earlier: Option<usize>,
    ) -> usize {
        let scope = self.options.scope;
        // A node that was moved keeps all that its scene gave it, which no class alone would.
        let (recipe, template) = match earlier.map(|slot| &self.slots[slot]) {
            Some(NodeSlot {
                recipe,
                template,
                key,
                ..
            }) if !key.is_empty() => (
                recipe
                    .clone()
                    .unwrap_or_else(|| NodeRecipe::Copy(key.clone())),
                template.clone(),
            ),
            _ => self.recipes.recipe_for(out, live, scope),
        };
        let above = &self.slots[parent];
        if let Some(slot) = above
            .vacant
            .iter()
            .rfind(|slot| self.slots[**slot].recipe.as_ref() == Some(&recipe))
        {
            return *slot;
        }
        // A name that Godot made up differs from run to run, unless it was numbered with its siblings.
        let is_plain = !step.starts_with('@') || step[1..].parse::<u32>().is_ok();
        let mut key = child_key(&above.key, step);
        if !is_plain || above.template.has_step(step) || self.by_key.contains_key(&key) {
            let name = if step.starts_with('@') {
                live.made_class(scope)
            } else {
                step
            };
            key = child_key(&above.key, &format!("{name}@{}", above.children.len()));
        }
        self.add_slot(key, parent, template, Some(recipe))
    }

    fn add_slot(
        &mut self,
        key: String,
        parent: usize,
        template: Rc<NodeTemplate>,
        recipe: Option<NodeRecipe>,
    ) -> usize {
        let index = self.slots.len();
        self.by_key.insert(key.clone(), index);
        if index > 0 {
            self.slots[parent].children.push(index);
        }
        self.slots.push(NodeSlot {
            sampler: None,
            key,
            parent,
            children: Vec::new(),
            vacant: Vec::new(),
            template,
            recipe,
            node: None,
            animated: None,
        });
        index
    }

    fn occupy(
        &mut self,
        out: &mut SampleOutput,
        index: usize,
        live: &SceneBlueprint,
        is_arrival: bool,
    ) {
        let Some(node) = live.node() else { return };
        let slot = &mut self.slots[index];
        let earlier = slot.node.replace(node.instance_id());
        if let Some(earlier) = earlier.filter(|earlier| self.by_node.get(earlier) == Some(&index)) {
            self.by_node.remove(&earlier);
        }
        self.by_node.insert(node.instance_id(), index);
        let template = slot.template.clone();
        let sampler = NodeSampler::new(
            out,
            &slot.key,
            node.clone(),
            &self.options,
            &template,
            earlier.is_some(),
        );
        if sampler.animation.is_some() && !self.animating.contains(&index) {
            self.animating.push(index);
        }
        slot.sampler = Some(sampler);
        report_own_drawing(out, live, &slot.key, self.options.scope);
        self.write_presence(out, index, true);
        for child in &live.children {
            self.place(out, index, child, child.step(), is_arrival);
        }
        // What the puppet has, and this node has lost or never had, is away.
        for (step, template) in template
            .children
            .iter()
            .filter(|(_, template)| template.shows)
        {
            let key = child_key(&self.slots[index].key, step);
            if !self.by_key.contains_key(&key) {
                self.add_slot(key, index, template.clone(), None);
            }
        }
        for child in self.slots[index].children.clone() {
            if self.slots[child].sampler.is_none() {
                self.write_presence(out, child, false);
            }
        }
    }

    fn vacate(&mut self, out: &mut SampleOutput, index: usize) {
        self.write_presence(out, index, false);
        let slot = &self.slots[index];
        let can_hide = slot
            .template
            .rest("visible")
            .filter(|_| index > 0 && slot.recipe.is_none());
        // Older players know nothing of presence, and a character's scripts may ask this channel.
        if let Some(rest) = can_hide.filter(|_| self.options.scope != CopyScope::Scene) {
            out.set_step(
                &format!("{}:visible", slot.key),
                Value::Bool(rest.booleanize()),
                Value::Bool(false),
            );
        }
        let mut pending = vec![index];
        while let Some(index) = pending.pop() {
            if let Some(sampler) = self.slots[index].sampler.take() {
                sampler.end(out);
                self.note_animated(index, None);
                self.left.push(index);
                pending.extend(&self.slots[index].children);
            }
        }
    }

    fn free_left_slots(&mut self) {
        for index in std::mem::take(&mut self.left) {
            let NodeSlot {
                sampler: None,
                recipe: Some(_),
                parent,
                ..
            } = self.slots[index]
            else {
                continue;
            };
            if !self.slots[parent].vacant.contains(&index) {
                self.slots[parent].vacant.push(index);
            }
        }
    }

    fn write_presence(&self, out: &mut SampleOutput, index: usize, is_there: bool) {
        let slot = &self.slots[index];
        if index == 0 || !self.options.visuals {
            return;
        }
        let value = slot
            .recipe
            .as_ref()
            .filter(|_| is_there)
            .map_or(Value::Bool(is_there), NodeRecipe::to_value);
        out.set_step(
            &format!("{}:{PRESENCE}", slot.key),
            Value::Bool(slot.recipe.is_none()),
            value,
        );
    }

    fn note_animated(&mut self, index: usize, sets: Option<Rc<[AnimatedProperty]>>) {
        let before = std::mem::replace(&mut self.slots[index].animated, sets.clone());
        for (properties, is_animated) in [(before, false), (sets, true)] {
            for property in properties.iter().flat_map(|properties| properties.iter()) {
                let slot = self.by_node.get(&property.node);
                if let Some(sampler) = slot.and_then(|slot| self.slots[*slot].sampler.as_mut()) {
                    sampler.set_animated(&property.name, is_animated);
                }
            }
        }
    }

    fn occupied_slot(&self, node: InstanceId) -> Option<usize> {
        self.by_node
            .get(&node)
            .copied()
            .filter(|slot| self.slots[*slot].sampler.is_some())
    }
}

/// Names a node whose picture no copy can have.
fn report_own_drawing(out: &mut SampleOutput, live: &SceneBlueprint, key: &str, scope: CopyScope) {
    let Some(node) = live.node().filter(|_| !live.is_left_out(scope)) else {
        return;
    };
    let name = if key.is_empty() { &live.name } else { key };
    if live.is("CanvasItem") && node.get_script().is_some() && node.has_method("_draw") {
        out.report(format!("what {name} draws in _draw()"));
    } else if live.is("VideoStreamPlayer") {
        out.report(format!("the video of {name}"));
    }
}
