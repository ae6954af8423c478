//! Follows the nodes under a target as they come, go and move, and gives each a slot and a sampler.
//!
//! [`placing`] decides which slot a node gets, and empties it when the node leaves. This file reads the
//! nodes that are in slots, and writes the order of their children.
//!
//! A sample first follows the changes of the tree, and then passes on the nodes' signals. It writes
//! the orders of children, reads the samplers that lead, and last glances at every slot. So its
//! cost grows with the number of slots, though a node that stands still costs only a glance.

mod placing;

use std::rc::Rc;

use foldhash::HashMap;
use ghost_core::ghost::layout::NodeRecipe;
use ghost_core::scene::channel_name::{child_key, parent_and_step};
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::slots::{ROOT_SLOT, Slot, SlotId, SlotTable};
use godot::prelude::*;

use super::child_order::{OrderedChild, write_child_order};
use super::node_calls::NodeCalls;
use super::node_glance::{GlanceCasts, NodeGlance};
use super::node_sampler::{NodeSampler, NodeSignal};
use crate::kinds::{NodeOptions, ReadRota, ReadTurn, SampleOutput};
use crate::scene::{
    ClassInfo, Mailbox, NodeTemplate, RecipeBook, SceneBlueprint, SceneIndex, SceneLibrary,
};

/// Up to this many nodes, a clip's last tick is read whole. In a larger level that would take longer
/// than a millisecond, and only what games change most is read.
const MOST_READ_WHOLE: usize = 256;

/// Nodes of this class get no slot. They are listed, so that they can make their copies ahead.
const PLAYER_CLASS: &str = "GhostPlayer";

/// What the recorder keeps in a slot.
struct SlotContent {
    /// `None` while the slot is empty, and in a slot that only holds others.
    sampler: Option<NodeSampler>,
    /// What the slot's copy is like when nothing is stored for it.
    template: Rc<NodeTemplate>,
    /// The node that is in it, or was last. `None` in a slot that has never had one, and in the two
    /// that only hold others.
    node: Option<InstanceId>,
    /// That node's name as the game had it, which a spawned node's key need not end in.
    name: String,
    /// Whether it is a 3D camera or under one.
    is_under_camera: bool,
}

impl SlotContent {
    /// For a slot that no node has been in.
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

/// The nodes that a recording follows, each in a slot.
pub(super) struct NodeTree {
    /// As they were at the start, also after the recording has gone on with another recorder.
    options: NodeOptions,
    /// The recorder's, which holds the scenes of what is spawned.
    library: SceneLibrary,
    /// Every node under the target, or for a clip in its viewport, whether it has a slot or not.
    index: SceneIndex,
    /// Gives out the keys, and decides when an empty slot is used again or dropped.
    slots: SlotTable<SlotContent>,
    /// A glance for each slot, at the index of its id. It grows only when a slot gets a node, so it
    /// may be shorter than the table.
    glances: Vec<NodeGlance>,
    casts: GlanceCasts,
    calls: NodeCalls,
    /// The slot that each node is in, or was last in.
    by_node: HashMap<InstanceId, SlotId>,
    /// For a clip, each node above its level up to the viewport, with its child that leads to the level.
    above_level: HashMap<InstanceId, Gd<Node>>,
    /// The slots whose samplers have leaders, in the order in which they came.
    leading: Vec<SlotId>,
    /// The slots whose children may be in another order.
    reordered: Vec<SlotId>,
    /// What the nodes have signalled since the last sample.
    signals: Mailbox<(SlotId, NodeSignal)>,
    /// The `GhostPlayer`s that have been met, any of which may show a clip of this level.
    players: Vec<InstanceId>,
    /// How many slots have been made for nodes that the target's scene lacks.
    arrivals: usize,
    /// How each sort of spawned node is made, so that its scene is looked up once.
    recipes: RecipeBook,
    /// Says whose turn it is to be read more thoroughly.
    rota: ReadRota,
}

impl NodeTree {
    /// Gives `target`, which must be in the tree, and the nodes under it their slots. Their values
    /// are first read by [`Self::read`].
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
            glances: Vec::new(),
            casts: GlanceCasts::new(),
            calls: NodeCalls::new(),
            players: Vec::new(),
            arrivals: 0,
            by_node: HashMap::default(),
            above_level: HashMap::default(),
            leading: Vec::new(),
            reordered: Vec::new(),
            signals: Mailbox::default(),
            recipes: RecipeBook::default(),
            rota: ReadRota::default(),
        };
        // Growing these by steps would touch three times the memory.
        let count = live.all().count();
        tree.slots.reserve(count);
        tree.glances.reserve(count);
        tree.by_node.reserve(count);
        tree.find_players();
        tree.take_target(out, target, &live);
        tree
    }

    /// Goes on with another node as the target, or finds all the nodes of this one again.
    pub(super) fn retarget(&mut self, out: &mut SampleOutput, target: &Gd<Node>) {
        self.vacate(out, ROOT_SLOT);
        // The slots that were just left become vacant only here, and the new nodes are to have
        // them.
        self.end_sample(out);
        self.index = SceneIndex::new(&outermost(target, self.options.scope));
        self.find_players();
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
        // The root's position, rotation and scale are the run's own, and no node's sampler reads
        // them. Part 3 of a pose is the skew.
        let is_read =
            property.is_some_and(|it| !key.is_empty() || it.pose_part.is_none_or(|part| part == 3));
        self.options.detects_looks && is_read
    }

    /// Has the target's own values written again, after the ghost was hidden for want of a
    /// character.
    pub(super) fn start_target_again(&mut self) {
        if let Some(sampler) = &mut self.slots[ROOT_SLOT].content.sampler {
            sampler.start_again();
            self.glances[ROOT_SLOT].wake();
        }
    }

    /// Lets each node's sampler see a frame. Only a character's are told of frames.
    pub(super) fn see_frame(&mut self) {
        for slot in self.slots.all_mut() {
            if let Some(sampler) = &mut slot.content.sampler {
                sampler.see_frame();
            }
        }
    }

    /// Maps each spawned node's name, after its parent's key, to its own key, which need not end in
    /// that name. By this a player finds a node that the game gives it a path to.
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

    /// The nodes that are there now and that the target's scene lacks, parents first.
    pub(super) fn added_nodes(&self) -> Vec<(String, NodeRecipe)> {
        let mut added: Vec<_> = self
            .slots
            .all()
            .iter()
            .filter(|slot| slot.is_taken())
            .collect();
        added.retain(|slot| slot.recipe.is_some());
        added.sort_by_key(|slot| (slot.key.matches('/').count(), slot.number));
        let entry = |slot: &Slot<SlotContent>| Some((slot.key.clone(), slot.recipe.clone()?));
        added.into_iter().filter_map(entry).collect()
    }

    /// How many slots there are, and how many have ever been made for nodes that the scene lacks.
    pub(super) fn growth(&self) -> (usize, usize) {
        (self.slots.all().len(), self.arrivals)
    }

    /// The `GhostPlayer`s in the level's viewport.
    pub(super) fn players(&self) -> &[InstanceId] {
        &self.players
    }

    /// The nodes of the level's viewport whose class `is_wanted` holds for, and those of any class
    /// that have entered the tree since the last sample. Some may have been freed since.
    pub(super) fn nodes_of(&self, is_wanted: impl Fn(&ClassInfo) -> bool) -> Vec<InstanceId> {
        let mut wanted: Vec<_> = self
            .index
            .each()
            .filter(|node| is_wanted(&node.class))
            .collect();
        wanted.sort_unstable_by_key(|node| node.number);
        wanted
            .iter()
            .map(|node| node.id)
            .chain(self.index.pending())
            .collect()
    }

    /// Lists the players of a new index. Later ones are noted as they enter.
    fn find_players(&mut self) {
        let players = self.index.each().filter(|node| node.class.is(PLAYER_CLASS));
        let mut players: Vec<_> = players.collect();
        players.sort_unstable_by_key(|player| player.number);
        self.players = players.into_iter().map(|player| player.id).collect();
    }

    /// Takes one sample of the nodes, each as far as its turn says. It may run their scripts.
    pub(super) fn read(&mut self, out: &mut SampleOutput, target: &Gd<Node>) {
        let changes = self.index.update();
        if self.options.detects_looks && !changes.is_empty() {
            self.follow_changes(out, target, &changes);
        }
        for (slot, signal) in self.signals.take() {
            match (&mut self.slots[slot].content.sampler, signal) {
                (Some(_), NodeSignal::ChildrenReordered) => self.reordered.push(slot),
                (Some(sampler), _) => {
                    sampler.hear(signal);
                    self.glances[slot].wake();
                }
                (None, _) => {}
            }
        }
        self.write_orders(out);
        self.read_leaders(out);
        let count = self.slots.all().len();
        // A character is small, so what games change most is read of all its nodes each time. The
        // same goes for the last sample of a large clip. `fewest_whole` is in nodes a sample, so
        // 0.125 is one node in every eighth.
        let (least_turn, fewest_whole) = match self.options.scope {
            _ if out.is_thorough && count <= MOST_READ_WHOLE => (ReadTurn::Everything, 0.0),
            CopyScope::Scene if !out.is_thorough => (ReadTurn::Changing, 1.0),
            _ => (ReadTurn::Common, 0.125),
        };
        self.rota.advance(count, out.delta, fewest_whole);
        self.calls.begin_sample();
        let slots = self.slots.all_mut().iter_mut();
        for (place, (glance, slot)) in self.glances.iter_mut().zip(slots).enumerate() {
            let turn = self.rota.turn(place).max(least_turn);
            glance.read(out, turn, &self.calls, || slot.content.sampler.as_mut());
        }
        if self.options.scope == CopyScope::Scene && !out.is_thorough {
            self.calls.end_sample();
        }
        self.end_sample(out);
    }

    /// Reads the samplers that lead. Animations come first, as they say which properties need no
    /// reading.
    fn read_leaders(&mut self, out: &mut SampleOutput) {
        for slot in &self.leading {
            if let Some(sampler) = &mut self.slots[*slot].content.sampler {
                sampler.read_leaders(out);
            }
        }
        // An animation that has begun or ended changes what has to be read of the nodes it sets.
        let mut nodes = std::mem::take(&mut out.newly_animated);
        nodes.dedup();
        for node in nodes {
            let titles = out.animated.get(&node).map_or(&[][..], Vec::as_slice);
            if let Some(slot) = self.taken_slot(node)
                && let Some(sampler) = &mut self.slots[slot].content.sampler
            {
                sampler.set_animated(titles);
                self.glances[slot].wake();
            }
            if titles.is_empty() {
                out.animated.remove(&node);
            }
        }
    }

    /// Makes the slots that were left in this sample vacant, and removes the channels of those that
    /// the table drops. Only a recording with `keep_seconds` drops any.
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

    /// Writes the order of the children of each slot in `reordered`. Only a clip holds that.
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

    /// Takes the node that was last in `slot` off the record, and returns it.
    fn forget_node(&mut self, slot: SlotId) -> Option<InstanceId> {
        let earlier = self.slots[slot].content.node.take()?;
        // The node may have moved on to another slot, whose entry has to stay.
        if self.by_node.get(&earlier) == Some(&slot) {
            self.by_node.remove(&earlier);
        }
        Some(earlier)
    }

    /// The slot that `node` is in now. `None` if it has left its slot, or never had one.
    fn taken_slot(&self, node: InstanceId) -> Option<SlotId> {
        let slot = *self.by_node.get(&node)?;
        self.slots[slot].is_taken().then_some(slot)
    }
}

/// The node under which all that is recorded lies: a clip's viewport, or the character itself.
fn outermost(target: &Gd<Node>, scope: CopyScope) -> Gd<Node> {
    match target.get_viewport() {
        Some(viewport) if scope == CopyScope::Scene => viewport.upcast(),
        _ => target.clone(),
    }
}
