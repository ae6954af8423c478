//! Follows the nodes under a target as they come, go and move, and gives each a slot and a sampler.
//!
//! A clip covers the whole of its viewport's world, so it also has what is drawn there from outside
//! its level: games put bullets and enemies under the root or an autoload. Those hang under two slots
//! that have no node, one for before the level and one for after it.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use ghost_core::ghost::layout::NodeRecipe;
use ghost_core::scene::channel_name::{AFTER_LEVEL, BEFORE_LEVEL, child_key, parent_and_step};
use ghost_core::scene::classes::{CopyScope, NodeCopy};
use ghost_core::scene::slots::{ROOT_SLOT, SlotId, SlotTable};
use godot::prelude::*;

use super::child_order::{OrderedChild, write_child_order};
use super::node_sampler::{NodeSampler, NodeSignal};
use crate::kinds::pose::PoseSpace;
use crate::kinds::presence::{write_absence, write_arrival};
use crate::kinds::{
    Arrival, NodeOptions, ReadRota, ReadTurn, RecordedNode, SampleOutput, report_unrecorded,
};
use crate::scene::{
    ADDED_ENTRY, ClassInfo, IGNORED_GROUP, Mailbox, NodeTemplate, RecipeBook, SceneBlueprint,
    SceneChange, SceneIndex, SceneLibrary,
};

/// Up to this many nodes, a clip's last tick is read whole. In a larger level that would take longer
/// than a millisecond, and only what games change most is read.
const MOST_READ_WHOLE: usize = 256;

/// What the recorder keeps in a slot.
struct SlotContent {
    sampler: Option<NodeSampler>,
    template: Rc<NodeTemplate>,
    /// The node that is in it, or was last, and its name.
    node: Option<InstanceId>,
    name: String,
    /// Whether it is a 3D camera or under one.
    is_under_camera: bool,
}

impl SlotContent {
    fn new(template: Rc<NodeTemplate>) -> Self {
        Self {
            sampler: None,
            template,
            node: None,
            name: String::new(),
            is_under_camera: false,
        }
    }
}

/// When a node is met.
#[derive(Clone, Copy, PartialEq)]
enum Meeting {
    WithTarget,
    InMidRun,
}

pub(super) struct NodeTree {
    options: NodeOptions,
    library: SceneLibrary,
    index: SceneIndex,
    slots: SlotTable<SlotContent>,
    by_node: HashMap<InstanceId, SlotId>,
    /// For a clip, each node above its level up to the viewport, with its child that leads to the level.
    above_level: HashMap<InstanceId, Gd<Node>>,
    /// The slots whose samplers have leaders, in the order in which they came.
    leading: Vec<SlotId>,
    /// The slots whose children may be in another order.
    reordered: Vec<SlotId>,
    signals: Mailbox<(SlotId, NodeSignal)>,
    recipes: RecipeBook,
    rota: ReadRota,
}

impl NodeTree {
    /// `target` must be in the tree.
    pub(super) fn new(
        out: &mut SampleOutput,
        target: &Gd<Node>,
        options: NodeOptions,
        library: SceneLibrary,
    ) -> Self {
        let live = SceneBlueprint::of_node(target);
        let template = NodeTemplate::of_target(&live, target, options.scope, &library);
        let mut tree = Self {
            index: SceneIndex::new(&outermost(target, options.scope)),
            options,
            library,
            slots: SlotTable::new(SlotContent::new(template), out.patience),
            by_node: HashMap::new(),
            above_level: HashMap::new(),
            leading: Vec::new(),
            reordered: Vec::new(),
            signals: Mailbox::default(),
            recipes: RecipeBook::default(),
            rota: ReadRota::default(),
        };
        tree.take_target(out, target, &live);
        tree
    }

    /// Goes on with another node as the target, or finds all the nodes of this one again.
    pub(super) fn retarget(&mut self, out: &mut SampleOutput, target: &Gd<Node>) {
        self.vacate(out, ROOT_SLOT);
        self.end_sample(out);
        self.index = SceneIndex::new(&outermost(target, self.options.scope));
        self.take_target(out, target, &SceneBlueprint::of_node(target));
    }

    /// Whether a sampler here reads the property `title` of the node with this key.
    pub(super) fn reads(&self, key: &str, title: &str) -> bool {
        let content = self
            .slots
            .find(key)
            .map(|slot| &self.slots[slot])
            .filter(|slot| slot.is_taken());
        let node = content.and_then(|slot| self.index.get(slot.content.node?));
        let table = node.and_then(|node| node.class.table(self.options.scope));
        let property =
            table.and_then(|table| Some(table.properties[table.place_of(title)?].clone()));
        // The root's pose is the run's own.
        let is_read =
            property.is_some_and(|it| !key.is_empty() || it.pose_part.is_none_or(|part| part == 3));
        self.options.detects_looks && is_read
    }

    /// Has the target's own values written again.
    pub(super) fn start_target_again(&mut self) {
        if let Some(sampler) = &mut self.slots[ROOT_SLOT].content.sampler {
            sampler.start_again();
        }
    }

    pub(super) fn see_frame(&mut self) {
        for slot in self.slots.all_mut() {
            if let Some(sampler) = &mut slot.content.sampler {
                sampler.see_frame();
            }
        }
    }

    /// For each spawned node whose key does not end in its name: its parent's key with that name, and
    /// its own key. By these a player finds a node that the game gives it a path to.
    pub(super) fn spawned_names(&self) -> VarDictionary {
        let mut spawned: Vec<_> = self
            .slots
            .all()
            .iter()
            .filter(|slot| slot.recipe.is_some())
            .collect();
        // Where two have had one name, it means the one that is still there.
        spawned.sort_by_key(|slot| slot.is_taken());
        let mut names = VarDictionary::new();
        for slot in spawned
            .into_iter()
            .filter(|slot| !slot.content.name.is_empty())
        {
            let path = child_key(parent_and_step(&slot.key).0, &slot.content.name);
            names.set(path.as_str(), slot.key.as_str());
        }
        names
    }

    /// Reads every node. It may run their scripts.
    pub(super) fn read(&mut self, out: &mut SampleOutput, target: &Gd<Node>) {
        let changes = self.index.update();
        if self.options.detects_looks && !changes.is_empty() {
            self.follow_changes(out, target, &changes);
        }
        for (slot, signal) in self.signals.take() {
            match (&mut self.slots[slot].content.sampler, signal) {
                (Some(_), NodeSignal::ChildrenReordered) => self.reordered.push(slot),
                (Some(sampler), _) => sampler.hear(signal),
                (None, _) => {}
            }
        }
        self.write_orders(out);
        self.read_leaders(out);
        let count = self.slots.all().len();
        let (least_turn, fewest_whole) = match self.options.scope {
            _ if out.is_thorough && count <= MOST_READ_WHOLE => (ReadTurn::Everything, 0.0),
            CopyScope::Scene if !out.is_thorough => (ReadTurn::Changing, 1.0),
            _ => (ReadTurn::Common, 0.125),
        };
        self.rota.advance(count, out.delta, fewest_whole);
        for (place, slot) in self.slots.all_mut().iter_mut().enumerate() {
            if let Some(sampler) = &mut slot.content.sampler {
                sampler.read(out, self.rota.turn(place).max(least_turn));
            }
        }
        self.end_sample(out);
    }

    /// Animations come first, as they say which properties need no reading.
    fn read_leaders(&mut self, out: &mut SampleOutput) {
        for slot in &self.leading {
            if let Some(sampler) = &mut self.slots[*slot].content.sampler {
                sampler.read_leaders(out);
            }
        }
        let mut nodes = std::mem::take(&mut out.newly_animated);
        nodes.dedup();
        for node in nodes {
            let titles = out.animated.get(&node).map_or(&[][..], Vec::as_slice);
            if let Some(slot) = self.taken_slot(node)
                && let Some(sampler) = &mut self.slots[slot].content.sampler
            {
                sampler.set_animated(titles);
            }
            if titles.is_empty() {
                out.animated.remove(&node);
            }
        }
    }

    fn take_target(&mut self, out: &mut SampleOutput, target: &Gd<Node>, live: &SceneBlueprint) {
        // They must not be taken for empty slots of plain nodes meanwhile.
        for holder in [BEFORE_LEVEL, AFTER_LEVEL]
            .map(|key| self.slots.find(key))
            .into_iter()
            .flatten()
        {
            self.slots.occupy(holder);
        }
        self.occupy(out, ROOT_SLOT, live, Meeting::WithTarget);
        self.above_level.clear();
        let (top, mut inner) = (outermost(target, self.options.scope), target.clone());
        let mut outside = Vec::new();
        while inner != top
            && let Some(outer) = inner.get_parent()
        {
            // The siblings of outer nodes are drawn first of those before the level, and last of those after.
            let children: Vec<_> = outer.get_children().iter_shared().collect();
            let place = children
                .iter()
                .position(|child| *child == inner)
                .unwrap_or(0);
            outside.splice(0..0, children[..place].iter().cloned());
            outside.extend(
                children[place..]
                    .iter()
                    .filter(|child| **child != inner)
                    .cloned(),
            );
            self.above_level.insert(outer.instance_id(), inner);
            inner = outer;
        }
        for node in outside {
            self.place_outside(out, &node);
        }
    }

    fn follow_changes(
        &mut self,
        out: &mut SampleOutput,
        target: &Gd<Node>,
        changes: &[SceneChange],
    ) {
        let mut tried = HashSet::new();
        for change in changes {
            match change {
                // A level that has been moved has other nodes around it.
                SceneChange::Left(node) if node.id == target.instance_id() => {
                    return self.retarget(out, target);
                }
                SceneChange::Left(node) => {
                    if let Some(slot) = self.taken_slot(node.id) {
                        self.vacate(out, slot);
                    }
                }
                SceneChange::Entered(node) => self.follow_arrival(out, node.id, &mut tried),
            }
        }
    }

    /// A node that shows nothing has no slot, and gets one when something is put under it. So the node to
    /// place is the outermost one without a slot, from `node` up.
    fn follow_arrival(
        &mut self,
        out: &mut SampleOutput,
        mut node: InstanceId,
        tried: &mut HashSet<InstanceId>,
    ) {
        while self.taken_slot(node).is_none() && tried.insert(node) {
            let Some((top, parent)) = self.index.get(node).and_then(|it| it.get().zip(it.parent))
            else {
                return;
            };
            if let Some(parent) = self.taken_slot(parent) {
                if let Some(live) = self.read_branch(&top, parent) {
                    self.place(out, parent, &live, &live.name, Meeting::InMidRun);
                }
                return;
            }
            if self.above_level.contains_key(&parent) {
                return self.place_outside(out, &top);
            }
            node = parent;
        }
    }

    /// Places a child of one of the nodes above a clip's level.
    fn place_outside(&mut self, out: &mut SampleOutput, node: &Gd<Node>) {
        let scope = self.options.scope;
        let toward_level = node
            .get_parent()
            .and_then(|it| self.above_level.get(&it.instance_id()));
        let is_before =
            toward_level.is_some_and(|it| it.is_instance_valid() && it.is_greater_than(node));
        if node.is_in_group(IGNORED_GROUP) || stays_live(node, &ClassInfo::of(node)) {
            return;
        }
        let mut live = SceneBlueprint::of_node(node);
        live.remove(&|part| {
            part.node()
                .is_some_and(|node| stays_live(node, &part.class))
        });
        let key = if is_before { BEFORE_LEVEL } else { AFTER_LEVEL };
        if !live.shows(scope) {
            return self.report_branch(out, &live, &live.name);
        }
        let holder = self.slots.find(key).unwrap_or_else(|| {
            let plain = NodeTemplate::of_class(&SceneBlueprint::of_plain_node(), scope);
            let recipe = NodeRecipe::Class("Node".into());
            self.slots.add(
                ROOT_SLOT,
                key.to_owned(),
                Some(recipe),
                SlotContent::new(plain),
            )
        });
        self.slots.occupy(holder);
        write_arrival(out, key, self.slots[holder].recipe.as_ref());
        self.place(out, holder, &live, &live.name, Meeting::InMidRun);
    }

    /// Reads a node that has come under `parent`, unless it is left out: a menu that is may be large.
    fn read_branch(&self, node: &Gd<Node>, parent: SlotId) -> Option<SceneBlueprint> {
        let (class, is_outside) = (ClassInfo::of(node), self.is_outside(parent));
        let is_left_out =
            class.node_copy(self.options.scope) == NodeCopy::LeftOut && !class.is("Window");
        if is_left_out
            || node.is_in_group(IGNORED_GROUP)
            || (is_outside && stays_live(node, &class))
        {
            return None;
        }
        let mut live = SceneBlueprint::of_node(node);
        if is_outside {
            live.remove(&|part| {
                part.node()
                    .is_some_and(|node| stays_live(node, &part.class))
            });
        }
        Some(live)
    }

    /// Finds a slot under `parent` for `live`, whose name is `step`.
    fn place(
        &mut self,
        out: &mut SampleOutput,
        parent: SlotId,
        live: &SceneBlueprint,
        step: &str,
        meeting: Meeting,
    ) {
        let scope = self.options.scope;
        let key = child_key(&self.slots[parent].key, step);
        let (Some(node), true) = (live.node(), live.shows(scope)) else {
            return self.report_branch(out, live, &key);
        };
        let earlier = self.by_node.get(&node.instance_id()).copied();
        let is_free = |slot: SlotId| !self.slots[slot].is_taken();
        let template = self.slots[parent]
            .content
            .template
            .child_for(step, live, scope)
            .cloned();
        let slot = match (earlier, template, self.slots.find(&key)) {
            (Some(slot), ..) if is_free(slot) && self.slots[slot].parent == parent => slot,
            (_, Some(_), Some(slot)) if is_free(slot) => slot,
            (_, Some(template), None) => {
                self.slots
                    .add(parent, key, None, SlotContent::new(template))
            }
            _ => {
                if meeting == Meeting::InMidRun && scope != CopyScope::Scene && earlier.is_none() {
                    node.clone().set_meta(ADDED_ENTRY, &true.to_variant());
                }
                self.reordered.push(parent);
                self.slot_with_recipe(out, parent, live, step, earlier)
            }
        };
        self.occupy(out, slot, live, meeting);
    }

    fn slot_with_recipe(
        &mut self,
        out: &mut SampleOutput,
        parent: SlotId,
        live: &SceneBlueprint,
        step: &str,
        earlier: Option<SlotId>,
    ) -> SlotId {
        let scope = self.options.scope;
        // A node that was moved keeps all that its scene gave it, which no class alone would.
        let (recipe, template) = match earlier
            .filter(|slot| *slot != ROOT_SLOT)
            .map(|slot| &self.slots[slot])
        {
            Some(slot) => {
                let copy = || NodeRecipe::Copy(slot.key.clone());
                (
                    slot.recipe.clone().unwrap_or_else(copy),
                    slot.content.template.clone(),
                )
            }
            None => self
                .recipes
                .recipe_for(live, scope, &self.library, &mut out.resources),
        };
        self.slots.find_vacant(parent, &recipe).unwrap_or_else(|| {
            let is_reserved = self.slots[parent].content.template.place_of(step).is_some();
            let key = self
                .slots
                .new_key(parent, step, live.made_class(scope).name(), is_reserved);
            self.slots
                .add(parent, key, Some(recipe), SlotContent::new(template))
        })
    }

    fn occupy(
        &mut self,
        out: &mut SampleOutput,
        slot: SlotId,
        live: &SceneBlueprint,
        meeting: Meeting,
    ) {
        let Some(node) = live.node() else { return };
        self.slots.occupy(slot);
        let earlier = self.forget_node(slot);
        self.by_node.insert(node.instance_id(), slot);
        let template = self.slots[slot].content.template.clone();
        let is_under_camera =
            live.is("Camera3D") || self.slots[self.slots[slot].parent].content.is_under_camera;
        self.slots[slot].content.is_under_camera = is_under_camera;
        let carries_camera = || live.all().any(|part| part.is("Camera3D"));
        let recorded = RecordedNode {
            is_near_camera: self.options.scope == CopyScope::Scene
                && live.is("Node3D")
                && (is_under_camera || carries_camera()),
            key: self.slots[slot].key.as_str().into(),
            node,
            class: &live.class,
            table: live
                .made_class(self.options.scope)
                .own_table(self.options.scope),
            template: &template,
            options: &self.options,
        };
        let arrival = if earlier.is_some() {
            Arrival::Successor
        } else {
            Arrival::First
        };
        // A top-level canvas item or a child of a plain node is in the world's space as it is.
        let has_other_parent = self.slots[self.slots[slot].parent].content.node.is_none()
            && slot != ROOT_SLOT
            && node
                .get_parent()
                .is_some_and(|it| it.is_class("Node2D") || it.is_class("Node3D"));
        let space = if has_other_parent {
            PoseSpace::World
        } else {
            PoseSpace::Local
        };
        let sampler = NodeSampler::new(out, &recorded, (arrival, space), (slot, &self.signals));
        if sampler.has_leaders() && !self.leading.contains(&slot) {
            self.leading.push(slot);
        }
        if self.options.detects_looks {
            report_unrecorded(out, live, &recorded.key, self.options.scope);
        }
        let content = &mut self.slots[slot].content;
        (content.sampler, content.node) = (Some(sampler), Some(node.instance_id()));
        content.name.clone_from(&live.name);
        if self.has_presence(slot) {
            write_arrival(out, &self.slots[slot].key, self.slots[slot].recipe.as_ref());
        }
        for child in &live.children {
            self.place(out, slot, child, child.step(), meeting);
        }
        self.note_absent_children(out, slot, &template);
    }

    /// What the puppet has, and this node has lost or never had, is away.
    fn note_absent_children(
        &mut self,
        out: &mut SampleOutput,
        slot: SlotId,
        template: &NodeTemplate,
    ) {
        let scenes_own = self.slots[slot]
            .children
            .iter()
            .filter(|it| self.slots[**it].recipe.is_none());
        let shown = template.children.iter().filter(|(_, child)| child.shows);
        if scenes_own.count() != shown.clone().count()
            || template.children.iter().any(|it| !it.1.shows)
        {
            for (step, template) in shown {
                let key = child_key(&self.slots[slot].key, step);
                if self.slots.find(&key).is_none() {
                    self.slots
                        .add(slot, key, None, SlotContent::new(template.clone()));
                }
            }
        }
        for child in &self.slots[slot].children {
            if !self.slots[*child].is_taken() && self.has_presence(*child) {
                write_absence(
                    out,
                    &self.slots[*child].key,
                    self.slots[*child].recipe.as_ref(),
                );
            }
        }
        if self.slots[slot].children.len() > 1 {
            self.reordered.push(slot);
        }
    }

    fn vacate(&mut self, out: &mut SampleOutput, top: SlotId) {
        if self.has_presence(top) {
            write_absence(out, &self.slots[top].key, self.slots[top].recipe.as_ref());
        }
        for slot in self.slots.vacate(top) {
            if let Some(sampler) = self.slots[slot].content.sampler.take() {
                sampler.end(out);
            }
            // The nodes around a level are met anew with it, and some may be gone by then.
            if top == ROOT_SLOT
                && slot != top
                && self.slots[self.slots[slot].parent].content.node.is_none()
            {
                write_absence(out, &self.slots[slot].key, self.slots[slot].recipe.as_ref());
            }
        }
    }

    fn end_sample(&mut self, out: &mut SampleOutput) {
        let dropped = self.slots.end_sample(out.time);
        if dropped.is_empty() {
            return;
        }
        for slot in &dropped {
            self.forget_node(*slot);
            self.slots[*slot].content.name.clear();
        }
        self.leading.retain(|slot| !dropped.contains(slot));
        out.writer
            .remove(dropped.iter().map(|slot| self.slots[*slot].key.as_str()));
    }

    fn write_orders(&mut self, out: &mut SampleOutput) {
        let mut reordered = std::mem::take(&mut self.reordered);
        if self.options.scope != CopyScope::Scene {
            return;
        }
        reordered.sort_unstable();
        reordered.dedup();
        for slot in reordered
            .into_iter()
            .map(|slot| &self.slots[slot])
            .filter(|slot| slot.is_taken())
        {
            let describe = |child: InstanceId| {
                let id = self.taken_slot(child)?;
                let (child, template) = (&self.slots[id], &slot.content.template);
                let step = parent_and_step(&child.key).1;
                Some(match (template.place_of(step), &child.recipe) {
                    (Some(place), None) => OrderedChild::OfScene(place, step),
                    _ => OrderedChild::Spawned(child.number, step),
                })
            };
            if let Some(parent) = slot.content.node.and_then(|id| self.index.get(id)) {
                write_child_order(out, &slot.key, parent, describe);
            }
        }
    }

    /// Names what cannot be held of nodes that get no slot.
    fn report_branch(&self, out: &mut SampleOutput, live: &SceneBlueprint, key: &str) {
        if self.options.detects_looks {
            report_unrecorded(out, live, key, self.options.scope);
        }
        if !live.is_left_out(self.options.scope) {
            for child in &live.children {
                self.report_branch(out, child, &child_key(key, child.step()));
            }
        }
    }

    /// Returns the node that was last in `slot`.
    fn forget_node(&mut self, slot: SlotId) -> Option<InstanceId> {
        let earlier = self.slots[slot].content.node.take()?;
        if self.by_node.get(&earlier) == Some(&slot) {
            self.by_node.remove(&earlier);
        }
        Some(earlier)
    }

    fn has_presence(&self, slot: SlotId) -> bool {
        slot != ROOT_SLOT && self.options.detects_looks
    }

    fn is_outside(&self, slot: SlotId) -> bool {
        let key = &self.slots[slot].key;
        key.starts_with(BEFORE_LEVEL) || key.starts_with(AFTER_LEVEL)
    }

    fn taken_slot(&self, node: InstanceId) -> Option<SlotId> {
        let slot = *self.by_node.get(&node)?;
        self.slots[slot].is_taken().then_some(slot)
    }
}

/// The node under which all that is recorded lies.
fn outermost(target: &Gd<Node>, scope: CopyScope) -> Gd<Node> {
    match target.get_viewport() {
        Some(viewport) if scope == CopyScope::Scene => viewport.upcast(),
        _ => target.clone(),
    }
}

/// Whether a node from outside the level goes on over a clip, as a menu or the music does.
fn stays_live(node: &Gd<Node>, class: &ClassInfo) -> bool {
    let is_over_clip = || {
        node.get("layer")
            .try_to::<i64>()
            .is_ok_and(|layer| layer >= 1)
    };
    class.is("AudioStreamPlayer")
        || class.is("Window")
        || (class.is("CanvasLayer") && is_over_clip())
}
