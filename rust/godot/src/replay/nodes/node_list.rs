//! Lists of nodes that may be freed at any time.

use std::collections::BTreeMap;

use ghost_core::replay::TreePart;
use godot::prelude::*;

pub(super) fn is<T: Inherits<Node>>(node: &Gd<Node>) -> bool {
    node.clone().try_cast::<T>().is_ok()
}

pub(super) fn is_in_tree<T: Inherits<Node>>(node: &Gd<T>) -> bool {
    node.is_instance_valid() && node.upcast_ref().is_inside_tree()
}

/// Adds to a list, and drops freed nodes before the list would grow.
pub(super) fn keep<T: GodotClass>(list: &mut Vec<Gd<T>>, node: Gd<T>) {
    if list.len() == list.capacity() {
        list.retain(Gd::is_instance_valid);
        list.sort_by_key(Gd::instance_id_unchecked);
        list.dedup_by_key(|node| node.instance_id_unchecked());
    }
    list.push(node);
}

/// Nodes by a number that is the same in a recording and in its replay: their order of arrival in
/// their part of the tree.
#[derive(Debug)]
pub(super) struct NumberedNodes<T> {
    pub entries: BTreeMap<i32, (Gd<Node>, T)>,
    counts: [i32; 2],
}

impl<T> Default for NumberedNodes<T> {
    fn default() -> Self {
        Self {
            entries: BTreeMap::new(),
            counts: [0; 2],
        }
    }
}

impl<T> NumberedNodes<T> {
    /// Adds a node with this `state`. One that comes back into the tree keeps its number and its
    /// state, which is returned.
    pub fn add(&mut self, node: &Gd<Node>, part: TreePart, state: T) -> &mut T {
        let id = node.instance_id();
        let known = self
            .entries
            .iter()
            .find(|(_, entry)| entry.0.instance_id_unchecked() == id);
        let number = known.map(|(&number, _)| number).unwrap_or_else(|| {
            let count = &mut self.counts[part as usize];
            *count = count.wrapping_add(1);
            count.wrapping_mul(2) | part as i32
        });
        &mut self
            .entries
            .entry(number)
            .or_insert((node.clone(), state))
            .1
    }

    /// Drops the freed nodes, and returns the others.
    pub fn alive(&mut self) -> impl Iterator<Item = (i32, &mut Gd<Node>, &mut T)> {
        self.entries.retain(|_, entry| entry.0.is_instance_valid());
        self.entries
            .iter_mut()
            .map(|(&number, (node, state))| (number, node, state))
    }

    pub fn get(&mut self, number: i32) -> Option<&mut (Gd<Node>, T)> {
        self.entries
            .get_mut(&number)
            .filter(|entry| entry.0.is_instance_valid())
    }
}
