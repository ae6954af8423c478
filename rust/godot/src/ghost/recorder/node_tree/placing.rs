//! Gives each node that comes a slot and a sampler, and empties the slots of those that go.
//!
//! A clip covers the whole of its viewport's world, so it also has what is drawn there from outside
//! its level: games put bullets and enemies under the root or an autoload. Those hang under two slots
//! that have no node, one for before the level and one for after it.
//!
//! A branch is read into a `SceneBlueprint`, and is then placed from the top down: `place` chooses
//! a slot, and `occupy` fills it and places the children. A node that its parent's scene has gets
//! the slot of that name. Any other gets a slot with a recipe, which tells a player how to make it.

use foldhash::HashSet;
use ghost_core::ghost::layout::NodeRecipe;
use ghost_core::scene::channel_name::{AFTER_LEVEL, BEFORE_LEVEL, child_key};
use ghost_core::scene::classes::{CopyScope, NodeCopy};
use ghost_core::scene::slots::NameUse;
use ghost_core::scene::slots::{ROOT_SLOT, SlotId};
use godot::prelude::*;

use super::{NodeTree, PLAYER_CLASS, SlotContent, outermost};
use crate::ghost::recorder::node_glance::NodeGlance;
use crate::ghost::recorder::node_sampler::NodeSampler;
use crate::kinds::pose::PoseSpace;
use crate::kinds::presence::{write_absence, write_arrival};
use crate::kinds::{Arrival, RecordedNode, SampleOutput, report_unrecorded};
use crate::scene::{
    ADDED_ENTRY, ClassInfo, IGNORED_GROUP, NodeTemplate, SceneBlueprint, SceneChange,
};

/// When a node is met.
#[derive(Clone, Copy, PartialEq)]
enum Meeting {
    /// At the start, or when the recording goes on with another target.
    WithTarget,
    /// It has been added since. In a character it is marked, so that no copy takes it for a part.
    InMidRun,
}

impl NodeTree {
    /// Places the target and all under it, and for a clip what stands around its level.
    pub(super) fn take_target(
        &mut self,
        out: &mut SampleOutput,
        target: &Gd<Node>,
        live: &SceneBlueprint,
    ) {
        // The two holders are occupied first, or a plain node of the level could be given one as a
        // vacant slot of its recipe.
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
        // The siblings of the level and of each node above it, in the order of the tree. A
        // character is its own outermost node, and has none.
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

    /// Empties the slots of nodes that have left, and finds slots for those that have come.
    pub(super) fn follow_changes(
        &mut self,
        out: &mut SampleOutput,
        target: &Gd<Node>,
        changes: &[SceneChange],
    ) {
        // The index reports a branch's nodes one by one, and they are all placed with the first.
        let mut tried = HashSet::default();
        for change in changes {
            match change {
                SceneChange::Entered(node) if node.class.is(PLAYER_CLASS) => {
                    self.players.push(node.id)
                }
                SceneChange::Left(node) if node.class.is(PLAYER_CLASS) => {
                    self.players.retain(|it| *it != node.id)
                }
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

    /// Places a node that has entered the tree. A node that shows nothing has no slot, and gets one
    /// when something is put under it. So the node to place is the outermost one without a slot,
    /// from `node` up. `tried` has the nodes that this sample has dealt with already.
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
                    self.follow_order(parent);
                }
                return;
            }
            if self.above_level.contains_key(&parent) {
                return self.place_outside(out, &top);
            }
            node = parent;
        }
    }

    /// Has a clip hear it when the children of the node in `slot` are reordered from now on.
    fn follow_order(&mut self, slot: SlotId) {
        let content = &mut self.slots[slot].content;
        if self.options.scope == CopyScope::Scene
            && let Some(sampler) = &mut content.sampler
            && let Some(entry) = content.node.and_then(|id| self.index.get(id))
            && let Ok(node) = Gd::try_from_instance_id(entry.id)
        {
            sampler.follow_order(&node, &entry.class, (slot, &self.signals));
        }
    }

    /// Places a child of one of the nodes above a clip's level, under the holder for before or
    /// after the level. The holder is made when it is first needed.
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
        let live = without_what_stays_live(node);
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

    /// Reads a node that has come under `parent`, with all under it. `None` if the recording leaves
    /// it out, which is checked first since such a branch, a menu for example, may be large.
    fn read_branch(&self, node: &Gd<Node>, parent: SlotId) -> Option<SceneBlueprint> {
        let (class, is_outside) = (ClassInfo::of(node), self.is_outside(parent));
        // A window is read all the same, so that it is named among what cannot be recorded.
        let is_left_out =
            class.node_copy(self.options.scope) == NodeCopy::LeftOut && !class.is("Window");
        if is_left_out
            || node.is_in_group(IGNORED_GROUP)
            || (is_outside && stays_live(node, &class))
        {
            return None;
        }
        Some(if is_outside {
            without_what_stays_live(node)
        } else {
            SceneBlueprint::of_node(node)
        })
    }

    /// Finds a slot under `parent` for `live`, whose name is `step`, and occupies it. A branch that
    /// shows nothing gets none.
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
        // In order of choice: the slot that the node has just left, the one that its parent's scene has
        // for it, and one that says how to make it.
        let slot = match (earlier, template, self.slots.find(&key)) {
            (Some(slot), ..) if is_free(slot) && self.slots[slot].parent == parent => slot,
            (_, Some(_), Some(slot)) if is_free(slot) => slot,
            (_, Some(template), None) => {
                self.slots
                    .add(parent, key, None, SlotContent::new(template))
            }
            _ => {
                // A later copy of the live character must not take this node for one of its parts.
                if meeting == Meeting::InMidRun && scope != CopyScope::Scene && earlier.is_none() {
                    node.clone().set_meta(ADDED_ENTRY, &true.to_variant());
                }
                self.reordered.push(parent);
                self.slot_with_recipe(out, parent, live, step, earlier)
            }
        };
        self.occupy(out, slot, live, meeting);
    }

    /// A slot for a node that its parent's scene does not provide: a vacant one of the same recipe, or
    /// a new one. `earlier` is the slot that the node had before it was moved.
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
            self.arrivals += 1;
            let name_use = match self.slots[parent].content.template.place_of(step) {
                Some(_) => NameUse::InScene,
                None => NameUse::Free,
            };
            let key = self
                .slots
                .new_key(parent, step, live.made_class(scope).name(), name_use);
            self.slots
                .add(parent, key, Some(recipe), SlotContent::new(template))
        })
    }

    /// Puts `live` in `slot` with a new sampler, and places its children.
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
            glanced: (self.options.scope == CopyScope::Scene)
                .then(|| self.casts.of(node.instance_id_unchecked(), &live.class))
                .flatten(),
            options: &self.options,
        };
        if self.glances.len() <= slot {
            self.glances.resize_with(slot + 1, NodeGlance::default);
        }
        self.glances[slot] = NodeGlance::new(recorded.glanced, self.calls.number_of(&live.class));
        // The channels of a slot that has had a node still hold that one's values.
        let arrival = if earlier.is_some() {
            Arrival::Successor
        } else {
            Arrival::First
        };
        // A node from outside the level hangs under a holder in the copy, and so lacks the
        // transform of a 2D or 3D parent. A child of a plain node is in the world's space as it is.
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

    /// Writes as away each child that the slot's copy will have and its node lacks: one of its
    /// scene that the game has removed, or one that an earlier node in the slot had.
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
        // Mostly each has its slot already, and no key need be made to find that out.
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
        // The children may be in another order than the copy's from the start.
        if self.slots[slot].children.len() > 1 {
            self.reordered.push(slot);
        }
    }

    /// Empties `top` and the slots below it, and ends their samplers.
    pub(super) fn vacate(&mut self, out: &mut SampleOutput, top: SlotId) {
        if self.has_presence(top) {
            write_absence(out, &self.slots[top].key, self.slots[top].recipe.as_ref());
        }
        for slot in self.slots.vacate(top) {
            if let Some(sampler) = self.slots[slot].content.sampler.take() {
                sampler.end(out);
                self.glances[slot] = NodeGlance::default();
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

    /// Reports what a run cannot hold in a branch that gets no slot, such as a video.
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

    /// Whether the run says when the slot's node is there. The target always is, and without
    /// `auto_detect` nothing is said of any node.
    fn has_presence(&self, slot: SlotId) -> bool {
        slot != ROOT_SLOT && self.options.detects_looks
    }

    /// Whether the slot holds something from outside a clip's level.
    fn is_outside(&self, slot: SlotId) -> bool {
        let key = &self.slots[slot].key;
        key.starts_with(BEFORE_LEVEL) || key.starts_with(AFTER_LEVEL)
    }
}

/// Whether a node from outside the level goes on over a clip, as a menu or the music does.
fn stays_live(node: &Gd<Node>, class: &ClassInfo) -> bool {
    // A clip is shown on canvas layer 0.
    let is_over_clip = || {
        node.get("layer")
            .try_to::<i64>()
            .is_ok_and(|layer| layer >= 1)
    };
    class.is("AudioStreamPlayer")
        || class.is("Window")
        || (class.is("CanvasLayer") && is_over_clip())
}

/// Reads a branch from outside a clip's level, less the parts that the clip leaves to the game.
fn without_what_stays_live(node: &Gd<Node>) -> SceneBlueprint {
    let mut live = SceneBlueprint::of_node(node);
    live.remove(&|part| {
        part.node()
            .is_some_and(|node| stays_live(node, &part.class))
    });
    live
}
