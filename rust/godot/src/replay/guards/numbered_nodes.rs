//! Nodes by a number that is the same in a recording and in its replay.
//!
//! A file stores a node's signal under that number. Instance ids differ from run to run, but the
//! order in which the game's nodes enter the tree does not.

use std::collections::{BTreeMap, HashMap};

use ghost_core::replay::TreePart;
use godot::prelude::*;

use crate::engine::gdext::raw_object::RawObject;
use crate::engine::sweeper::Sweeper;

/// The nodes of one guard, each with a state `T`.
///
/// A number is twice the node's order of arrival in its part of the tree, plus that part. The parts
/// are counted apart, so that autoloads which differ between two runs do not shift the scene's
/// numbers.
#[derive(Debug)]
pub(super) struct NumberedNodes<T> {
    /// Ordered by number, so that every run goes through them alike.
    entries: BTreeMap<i32, (RawObject<Node>, T)>,
    /// The number of each node in `entries`.
    numbers: HashMap<InstanceId, i32>,
    /// How many have arrived in each `TreePart`. The number of a freed node is not used again.
    counts: [i32; 2],
    sweeper: Sweeper,
}

impl<T> Default for NumberedNodes<T> {
    fn default() -> Self {
        Self {
            entries: BTreeMap::new(),
            numbers: HashMap::new(),
            counts: [0; 2],
            sweeper: Sweeper::default(),
        }
    }
}

impl<T> NumberedNodes<T> {
    /// Adds a node with this `state`. One that comes back into the tree keeps its number and its
    /// state, which is returned.
    pub fn add(&mut self, node: &Gd<Node>, part: TreePart, state: T) -> &mut T {
        self.sweeper.sweep_if_due(self.entries.len(), || {
            self.entries.retain(|_, (node, _)| node.is_alive());
            self.numbers
                .retain(|_, number| self.entries.contains_key(number));
            self.entries.len()
        });
        let number = *self.numbers.entry(node.instance_id()).or_insert_with(|| {
            let count = &mut self.counts[part as usize];
            *count = count.wrapping_add(1);
            count.wrapping_mul(2) | part as i32
        });
        let (_, state) = (self.entries.entry(number)).or_insert((RawObject::new(node), state));
        state
    }

    /// Each with its number and its state. Some may have been freed.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (i32, RawObject<Node>, &mut T)> {
        (self.entries.iter_mut()).map(|(&number, (node, state))| (number, *node, state))
    }

    /// The node with this number, unless it has been freed.
    pub fn get(&mut self, number: i32) -> Option<(Gd<Node>, &mut T)> {
        let (node, state) = self.entries.get_mut(&number)?;
        Some((node.to_gd()?, state))
    }
}
