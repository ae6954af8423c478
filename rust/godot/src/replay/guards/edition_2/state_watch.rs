//! Reads the game's values on each tick, and names one that differs.

use std::collections::{HashMap, HashSet};

use ghost_core::replay::{SlotRange, StateFingerprint, StateFingerprints, TreePart, mix};
use godot::prelude::*;

use super::is_in_tree;
use super::script_traits::KnownScripts;
use super::watched_values::{ValueHasher, WatchedValue, values_of};
use crate::replay::guards::edition_1::is_moving_body;
use crate::scene::ClassInfo;

#[derive(Debug)]
struct WatchedNode {
    node: Gd<Node>,
    /// Kept for naming it after it has gone.
    path: NodePath,
    values: Vec<WatchedValue>,
    slots: SlotRange,
    /// A moving body's transform is read on every tick, so that its desync has the exact tick.
    is_body: bool,
    /// The hash of that transform at its last turn.
    body_hash: u64,
}

/// Reading every value on every tick would cost too much, so the nodes take turns.
#[derive(Debug)]
pub(super) struct StateWatch {
    /// One list of nodes for each tick of a round.
    turns: Vec<Vec<WatchedNode>>,

    watched: HashSet<InstanceId>,
    /// How many nodes of each part have been given a turn.
    counts: [usize; 2],
    /// The paths of the nodes that have gone, by their first slot.
    gone: HashMap<u32, NodePath>,
    scripts: KnownScripts,
    fingerprints: StateFingerprints,
    /// Once typed text has been replaced by stars, only the length of a text is the same.
    pub has_masked_text: bool,
}

impl StateWatch {
    /// A desync is to be named within a quarter of a second.
    const ROUNDS_A_SECOND: u32 = 6;

    pub(super) fn new(tick_rate: u32) -> Self {
        let turns = (tick_rate / Self::ROUNDS_A_SECOND).max(1);
        Self {
            turns: (0..turns).map(|_| Vec::new()).collect(),

            watched: HashSet::new(),
            counts: [0; 2],
            gone: HashMap::new(),
            scripts: KnownScripts::default(),
            fingerprints: StateFingerprints::default(),
            has_masked_text: false,
        }
    }

    /// How many ticks pass before each node has had its turn.
    pub fn round_ticks(&self) -> u32 {
        self.turns.len() as u32
    }

    /// The fingerprints of a tick that is ending. This can run scripts.
    pub fn read_tick(
        &mut self,
        tick: u32,
        arrivals: Vec<(Gd<Node>, TreePart)>,
    ) -> Vec<StateFingerprint> {
        let turn = tick as usize % self.turns.len();
        let mut turns = std::mem::take(&mut self.turns);
        for (index, nodes) in turns.iter_mut().enumerate() {
            if index == turn {
                nodes.retain_mut(|watched| self.read_node(watched));
                continue;
            }
            for watched in nodes.iter().filter(|it| it.is_body && is_in_tree(&it.node)) {
                let hash = self.hash(watched, 1);
                self.fingerprints.set_quietly(watched.slots.slot(1), hash);
            }
        }
        for (node, part) in arrivals {
            if let Some(watched) = self.start_watching(node, part) {
                self.counts[part as usize] += 1;
                let turn = self.counts[part as usize] % turns.len();
                turns[turn].push(watched);
            }
        }
        self.turns = turns;
        self.fingerprints.end_tick()
    }

    /// The key of the value in `slot`, and how it differs from the `recorded` one.
    pub fn describe(&self, slot: u32, recorded: Option<&str>) -> (String, String) {
        let Some((watched, index)) = self.find(slot) else {
            return match self.gone.get(&slot) {
                Some(path) => (
                    path.to_string(),
                    "it has left the tree, unlike in the recording".into(),
                ),
                None => (
                    "missing node".into(),
                    format!(
                        "the recording has {}",
                        recorded.filter(|it| !it.is_empty()).unwrap_or("one more")
                    ),
                ),
            };
        };
        let value = &watched.values[index];
        let path = watched.path.to_string();
        let key = value
            .property()
            .map_or(path.clone(), |property| format!("{path}:{property}"));
        let what = match value {
            WatchedValue::Existence => "whether it exists, or how it began",
            WatchedValue::Transform => "transform",
            WatchedValue::Position => "position",
            WatchedValue::Text | WatchedValue::Variable { .. } => "",
        };
        let mut values = None;
        if let Some(recorded) = recorded
            && index > 0
            && is_in_tree(&watched.node)
        {
            let recorded = if recorded.is_empty() {
                "no change"
            } else {
                recorded
            };
            values = Some(format!(
                "recorded {recorded}, now {}",
                short_text(&value.read(&watched.node))
            ));
        }
        let parts = [Some(what.to_owned()).filter(|it| !it.is_empty()), values];
        (key, Vec::from_iter(parts.into_iter().flatten()).join(": "))
    }

    fn find(&self, slot: u32) -> Option<(&WatchedNode, usize)> {
        let mut nodes = self.turns.iter().flatten();
        nodes.find_map(|watched| Some((watched, watched.slots.index_of(slot)?)))
    }

    /// A new node stores one fingerprint for all its values, which keeps a hail of bullets cheap.
    fn start_watching(&mut self, node: Gd<Node>, part: TreePart) -> Option<WatchedNode> {
        is_in_tree(&node).then_some(())?;
        let values = values_of(&node, &mut self.scripts);
        if values.is_empty() || !self.watched.insert(node.instance_id()) {
            return None;
        }
        let mut watched = WatchedNode {
            path: node.get_path(),
            slots: self.fingerprints.allocate(part, values.len()),
            is_body: is_moving_body(&ClassInfo::of(&node)),
            body_hash: 0,
            values,
            node,
        };
        let mut all = 1;
        for index in 1..watched.values.len() {
            let hash = self.hash(&watched, index);
            self.fingerprints
                .set_quietly(watched.slots.slot(index), hash);
            watched.body_hash = if index == 1 { hash } else { watched.body_hash };
            all = mix(all, hash);
        }
        self.gone.remove(&watched.slots.slot(0));
        self.fingerprints.set(watched.slots.slot(0), all);

        Some(watched)
    }

    /// Returns whether the node is still there.
    fn read_node(&mut self, watched: &mut WatchedNode) -> bool {
        if !is_in_tree(&watched.node) {
            self.watched.remove(&watched.node.instance_id_unchecked());
            self.gone
                .insert(watched.slots.slot(0), watched.path.clone());
            self.fingerprints.free(watched.slots);

            return false;
        }
        for index in 1..watched.values.len() {
            let (slot, hash) = (watched.slots.slot(index), self.hash(watched, index));
            if watched.is_body && index == 1 {
                // Only a change since its last turn is stored.
                self.fingerprints
                    .set_quietly(slot, std::mem::replace(&mut watched.body_hash, hash));
            }
            self.fingerprints.set(slot, hash);
        }
        true
    }

    fn hash(&mut self, watched: &WatchedNode, index: usize) -> u64 {
        let mut hasher = ValueHasher {
            scripts: &mut self.scripts,
            has_masked_text: self.has_masked_text,
        };
        match watched.node.is_instance_valid() {
            true => watched.values[index].hash(&watched.node, &mut hasher),
            false => 0,
        }
    }
}

fn short_text(value: &Variant) -> String {
    const LONGEST: usize = 120;
    value.to_string().chars().take(LONGEST).collect()
}
