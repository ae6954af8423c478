//! The automatic checks: fingerprints of the game's values, stored only when they change.
//!
//! Each value has a slot. A tick stores one byte for each slot that it saw change, which gives a
//! difference its name, and two bytes over all values, which finds it even if that byte is the same.

use std::collections::BTreeMap;

use super::fingerprint::mix;

/// The part of the tree that a value belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TreePart {
    /// The current scene, and what the game adds to the root.
    Scene,
    /// The autoloads. They start alike only if both runs start with their process.
    Autoloads,
}

/// A slot's new fingerprint. Even slots are the scene's, and slots 0 and 1 are the totals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct StateFingerprint {
    /// The slot.
    pub slot: u32,
    /// The low [`bits`](Self::bits) of its hash.
    pub fingerprint: u16,
}

impl StateFingerprint {
    /// The fingerprint of a value's `hash`.
    pub fn of(slot: u32, hash: u64) -> Self {
        let fingerprint = mix(slot.into(), hash) as u16 & 0xff;
        Self { slot, fingerprint }
    }

    /// Whether it stands for all values of a [`TreePart`].
    pub fn is_total(self) -> bool {
        self.slot < 2
    }

    /// How many bits a file holds.
    pub fn bits(self) -> u32 {
        if self.is_total() { 16 } else { 8 }
    }

    fn is_of_autoloads(self) -> bool {
        self.slot % 2 == TreePart::Autoloads as u32
    }
}

/// A run of slots for the values of one node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SlotRange {
    first: u32,
    count: u32,
}

impl SlotRange {
    /// The slot of the node's value with this index.
    pub fn slot(self, index: usize) -> u32 {
        self.first + 2 * index as u32
    }

    /// The index of the value in `slot`, if it is the node's.
    pub fn index_of(self, slot: u32) -> Option<usize> {
        let offset = slot.checked_sub(self.first)?;
        (offset % 2 == 0 && offset / 2 < self.count).then_some(offset as usize / 2)
    }
}

/// The parts of the tree in which a difference counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ComparedParts {
    /// The scene and the autoloads.
    All,
    /// Not the autoloads, which may have started from another state.
    SceneOnly,
}

/// How a tick's fingerprints differ from the recorded ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StateDifference {
    /// The value in this slot differs.
    Slot(u32),
    /// Only a total does. The value's own turn is still to come.
    Unnamed,
}

/// The slots and the total of one [`TreePart`].
#[derive(Debug, Clone, Default)]
struct PartFingerprints {
    slots_made: u32,
    /// The first slots of the ranges that have been freed, by their length.
    free: BTreeMap<u32, Vec<u32>>,
    /// Each slot's share is folded in by XOR, so that a change costs the same however many there
    /// are.
    total: u64,
    /// The total at the end of the last tick.
    stored_total: u64,
}

/// The hashes of all watched values.
#[derive(Debug, Clone, Default)]
pub struct StateFingerprints {
    /// By slot.
    hashes: Vec<u64>,
    parts: [PartFingerprints; 2],
    /// The fingerprints of the slots that have changed in this tick.
    changes: Vec<StateFingerprint>,
}

impl StateFingerprints {
    /// Slots for a node with `count` values. Freed ones are used again, so that the slots of a
    /// game that spawns for hours stay few and easy to foretell.
    pub fn allocate(&mut self, part: TreePart, count: usize) -> SlotRange {
        let (fingerprints, count) = (&mut self.parts[part as usize], count as u32);
        let first = fingerprints
            .free
            .get_mut(&count)
            .and_then(Vec::pop)
            .unwrap_or_else(|| {
                fingerprints.slots_made += count;
                // The parts take turns at the slots, after the two totals.
                2 * (1 + fingerprints.slots_made - count) + part as u32
            });
        let range = SlotRange { first, count };
        let end = range.slot(count as usize) as usize;
        self.hashes.resize(self.hashes.len().max(end), 0);
        range
    }

    /// Notes that a node has gone. Its first slot says so.
    pub fn free(&mut self, range: SlotRange) {
        self.set(range.first, 0);
        (1..range.count as usize).for_each(|index| _ = self.set_quietly(range.slot(index), 0));
        let free = &mut self.parts[range.first as usize % 2].free;
        free.entry(range.count).or_default().push(range.first);
    }

    /// Sets a value's hash, and returns whether that changed it.
    pub fn set(&mut self, slot: u32, hash: u64) -> bool {
        let has_changed = self.set_quietly(slot, hash);
        if has_changed {
            self.changes.push(StateFingerprint::of(slot, hash));
        }
        has_changed
    }

    /// Like [`set`](Self::set), but only the total shows the change.
    pub fn set_quietly(&mut self, slot: u32, hash: u64) -> bool {
        let old = std::mem::replace(&mut self.hashes[slot as usize], hash);
        if old != hash {
            let key = mix(0, slot.into());
            self.parts[slot as usize % 2].total ^= mix(key, old) ^ mix(key, hash);
        }
        old != hash
    }

    /// What the tick stores: the totals that changed, then the slots.
    pub fn end_tick(&mut self) -> Vec<StateFingerprint> {
        let totals = self.parts.iter_mut().zip(0..).filter_map(|(part, slot)| {
            let fingerprint = part.total as u16;
            (std::mem::replace(&mut part.stored_total, part.total) != part.total)
                .then_some(StateFingerprint { slot, fingerprint })
        });
        totals.chain(self.changes.drain(..)).collect()
    }
}

/// The first way in which a tick's `own` fingerprints differ from the `recorded` ones.
pub fn first_difference(
    own: &[StateFingerprint],
    recorded: &[StateFingerprint],
    compared: ComparedParts,
) -> Option<StateDifference> {
    let counts = |fingerprint: &&StateFingerprint| {
        compared == ComparedParts::All || !fingerprint.is_of_autoloads()
    };
    if own.iter().filter(counts).eq(recorded.iter().filter(counts)) {
        return None;
    }
    let by_slot = |fingerprints: &[StateFingerprint]| -> BTreeMap<u32, u16> {
        fingerprints
            .iter()
            .map(|it| (it.slot, it.fingerprint))
            .collect()
    };
    let missing_from = |fingerprints: &[StateFingerprint], others: &[StateFingerprint]| {
        let others = by_slot(others);
        let mut named = fingerprints
            .iter()
            .filter(counts)
            .filter(|it| !it.is_total());
        named
            .find(|it| others.get(&it.slot) != Some(&it.fingerprint))
            .map(|it| it.slot)
    };
    let slot = missing_from(own, recorded).or_else(|| missing_from(recorded, own));
    Some(slot.map_or(StateDifference::Unnamed, StateDifference::Slot))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_node(part: TreePart) -> (StateFingerprints, SlotRange) {
        let mut fingerprints = StateFingerprints::default();
        fingerprints.allocate(part, 2);
        let range = fingerprints.allocate(part, 3);
        (fingerprints, range)
    }

    #[test]
    fn a_tick_in_which_nothing_changes_stores_nothing() {
        let (mut fingerprints, node) = with_node(TreePart::Scene);
        fingerprints.set(node.slot(1), 5);
        assert_eq!(fingerprints.end_tick().len(), 2);
        fingerprints.set(node.slot(1), 5);
        assert_eq!(fingerprints.end_tick(), []);
    }

    #[test]
    fn a_value_that_changes_in_only_one_run_is_named() {
        let (mut live, node) = with_node(TreePart::Scene);
        let mut replayed = live.clone();
        live.set(node.slot(1), 5);
        live.set(node.slot(2), 6);
        replayed.set(node.slot(1), 5);
        let found = first_difference(&replayed.end_tick(), &live.end_tick(), ComparedParts::All);
        assert_eq!(found, Some(StateDifference::Slot(node.slot(2))));
        assert_eq!(node.index_of(node.slot(2)), Some(2));
    }

    #[test]
    fn a_quiet_change_is_found_by_the_total_unless_it_is_of_autoloads_that_do_not_count() {
        let (mut fingerprints, node) = with_node(TreePart::Autoloads);
        fingerprints.set_quietly(node.slot(0), 1);
        let own = fingerprints.end_tick();
        assert_eq!(
            first_difference(&own, &[], ComparedParts::All),
            Some(StateDifference::Unnamed)
        );
        assert_eq!(first_difference(&own, &[], ComparedParts::SceneOnly), None);
    }

    #[test]
    fn freed_slots_are_used_again() {
        let (mut fingerprints, node) = with_node(TreePart::Scene);
        fingerprints.free(node);
        assert_eq!(fingerprints.allocate(TreePart::Scene, 3), node);
    }
}
