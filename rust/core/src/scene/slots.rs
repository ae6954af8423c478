//! Gives the nodes of a recording their keys.
//!
//! Each node has a slot, whose key names its channels. A slot that has been left is given to the next
//! node of the same recipe under the same parent. So a thousand bullets take as many channels, and as
//! many nodes in a puppet, as the most that flew at once. A recording that keeps only its last seconds
//! also drops the slots that have been empty for longer, so that it never fills up.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::channel_name::{child_key, lineage};
use crate::ghost::layout::NodeRecipe;

/// A slot of one [`SlotTable`]. A dropped slot's is given to a later one.
pub type SlotId = usize;

/// The slot of the recorder's target.
pub const ROOT_SLOT: SlotId = 0;

/// Whether a slot has a node, and if not, whether it may be given one.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Occupancy {
    Taken,
    /// It was left in this sample, and stays empty for it, so that a sound or a burst starts anew.
    Left,
    /// It has been empty since this time.
    Vacant(f64),
    /// It is no longer in the table.
    Dropped,
}

/// A place for one node at a time, with what its recorder keeps there.
#[derive(Debug)]
pub struct Slot<T> {
    /// The start of its channels' names.
    pub key: String,
    /// The root's is itself.
    pub parent: SlotId,
    /// In the order in which they were added.
    pub children: Vec<SlotId>,
    /// `None` if its parent's scene has it.
    pub recipe: Option<NodeRecipe>,
    /// How many children its parent had before it, which is its order among a copy's added nodes.
    pub number: usize,
    /// The recorder's own.
    pub content: T,
    occupancy: Occupancy,
    /// The children that have a recipe and no node, the one that was left last at the end.
    vacant: Vec<SlotId>,
    /// How many children it has had, which numbers the next.
    children_made: usize,
    /// Whether another slot is a copy of it or of one below it, so that it has to stay.
    is_copied: bool,
}

impl<T> Slot<T> {
    /// Whether a node is in it.
    pub fn is_taken(&self) -> bool {
        self.occupancy == Occupancy::Taken
    }
}

/// Whether the scene that a parent was made from has a child of some name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameUse {
    /// It has none, so the name can be a new node's key.
    Free,
    /// It has one, and a copy of the parent will too, even if the game has freed its own.
    InScene,
}

/// The slots of one recording.
#[derive(Debug)]
pub struct SlotTable<T> {
    /// By their ids.
    slots: Vec<Slot<T>>,
    by_key: HashMap<String, SlotId>,
    /// Those that have been left in this sample.
    left: Vec<SlotId>,
    /// When each slot with a recipe became vacant, the earliest first. It may have been taken since.
    vacancies: VecDeque<(f64, SlotId)>,
    /// The ids that new slots get first.
    dropped: Vec<SlotId>,
    /// How long an empty slot is kept. `None` is for ever.
    patience: Option<f64>,
}

impl<T> SlotTable<T> {
    /// A table with only the root's slot, which is empty. Slots that stay empty for `patience` seconds
    /// are dropped.
    pub fn new(root: T, patience: Option<f64>) -> Self {
        let mut table = Self {
            slots: Vec::new(),
            by_key: HashMap::default(),
            left: Vec::new(),
            vacancies: VecDeque::new(),
            dropped: Vec::new(),
            patience,
        };
        table.add(ROOT_SLOT, String::new(), None, root);
        table
    }

    /// Makes room for so many more slots.
    pub fn reserve(&mut self, count: usize) {
        self.slots.reserve(count);
        self.by_key.reserve(count);
    }

    /// The slot with this key.
    pub fn find(&self, key: &str) -> Option<SlotId> {
        self.by_key.get(key).copied()
    }

    /// Every slot by its id. Dropped ones are among them, and are not taken.
    pub fn all_mut(&mut self) -> &mut [Slot<T>] {
        &mut self.slots
    }

    /// The same to look at.
    pub fn all(&self) -> &[Slot<T>] {
        &self.slots
    }

    /// Adds an empty slot. No other may have `key`.
    pub fn add(
        &mut self,
        parent: SlotId,
        key: String,
        recipe: Option<NodeRecipe>,
        content: T,
    ) -> SlotId {
        if let Some(NodeRecipe::Copy(original)) = &recipe {
            for id in lineage(original).filter_map(|key| self.by_key.get(key)) {
                self.slots[*id].is_copied = true;
            }
        }
        let id = self.dropped.pop().unwrap_or(self.slots.len());
        self.by_key.insert(key.clone(), id);
        let mut number = 0;
        if let Some(parent) = self.slots.get_mut(parent) {
            number = parent.children_made;
            parent.children.push(id);
            parent.children_made += 1;
        }
        let slot = Slot {
            key,
            parent,
            children: Vec::new(),
            recipe,
            number,
            content,
            occupancy: Occupancy::Vacant(0.0),
            vacant: Vec::new(),
            children_made: 0,
            is_copied: false,
        };
        match self.slots.get_mut(id) {
            Some(place) => *place = slot,
            None => self.slots.push(slot),
        }
        id
    }

    /// An empty slot under `parent` that was made by `recipe`. The one that was left last is chosen,
    /// so that the others stay empty and can be dropped.
    pub fn find_vacant(&self, parent: SlotId, recipe: &NodeRecipe) -> Option<SlotId> {
        let mut vacant = self.slots[parent].vacant.iter().copied();
        vacant.rfind(|id| self.slots[*id].recipe.as_ref() == Some(recipe))
    }

    /// A key under `parent` that no slot has, for a node called `name` whose class is `class`.
    pub fn new_key(&self, parent: SlotId, name: &str, class: &str, name_use: NameUse) -> String {
        let parent = &self.slots[parent];
        // A name that Godot made up differs from run to run, unless it was numbered with its siblings.
        let made_up = name.strip_prefix('@');
        let key = child_key(&parent.key, name);
        let is_usable = made_up.is_none_or(|number| number.parse::<u32>().is_ok());
        if is_usable && name_use == NameUse::Free && !self.by_key.contains_key(&key) {
            return key;
        }
        let stem = if made_up.is_some() { class } else { name };
        child_key(&parent.key, &format!("{stem}@{}", parent.children_made))
    }

    /// Puts a node in a slot.
    pub fn occupy(&mut self, id: SlotId) {
        self.slots[id].occupancy = Occupancy::Taken;
        let parent = self.slots[id].parent;
        let vacant = &mut self.slots[parent].vacant;
        if let Some(place) = vacant.iter().rposition(|vacant| *vacant == id) {
            vacant.remove(place);
        }
    }

    /// Empties a slot and those below it. Returns the ones that had a node.
    pub fn vacate(&mut self, id: SlotId) -> Vec<SlotId> {
        let (mut pending, mut emptied) = (vec![id], Vec::new());
        while let Some(id) = pending.pop() {
            let slot = &mut self.slots[id];
            if slot.is_taken() {
                slot.occupancy = Occupancy::Left;
                pending.extend(&slot.children);
                emptied.push(id);
            }
        }
        self.left.extend(&emptied);
        emptied
    }

    /// Frees the slots that were left in the sample at `time`. Returns those that are dropped, whose
    /// keys and contents stay readable until the next [`add`](Self::add).
    pub fn end_sample(&mut self, time: f64) -> Vec<SlotId> {
        for id in std::mem::take(&mut self.left) {
            let slot = &mut self.slots[id];
            if slot.occupancy != Occupancy::Left {
                continue;
            }
            slot.occupancy = Occupancy::Vacant(time);
            if slot.recipe.is_some() {
                let parent = slot.parent;
                self.slots[parent].vacant.push(id);
                if self.patience.is_some() {
                    self.vacancies.push_back((time, id));
                }
            }
        }
        let already_dropped = self.dropped.len();
        let longest_kept = time - self.patience.unwrap_or(f64::INFINITY);
        while let Some((since, id)) = self.vacancies.pop_front_if(|it| it.0 < longest_kept) {
            let slot = &self.slots[id];
            if slot.occupancy == Occupancy::Vacant(since)
                && slot.recipe.is_some()
                && !slot.is_copied
            {
                self.drop_branch(id);
            }
        }
        self.dropped[already_dropped..].to_vec()
    }

    /// Takes a slot and all below it out of the table.
    fn drop_branch(&mut self, top: SlotId) {
        let parent = self.slots[top].parent;
        self.slots[parent].children.retain(|child| *child != top);
        self.slots[parent].vacant.retain(|child| *child != top);
        let mut pending = vec![top];
        while let Some(id) = pending.pop() {
            let slot = &mut self.slots[id];
            slot.occupancy = Occupancy::Dropped;
            pending.append(&mut slot.children);
            self.by_key.remove(&slot.key);
            self.dropped.push(id);
        }
    }
}

impl<T> std::ops::Index<SlotId> for SlotTable<T> {
    type Output = Slot<T>;

    fn index(&self, id: SlotId) -> &Slot<T> {
        &self.slots[id]
    }
}

impl<T> std::ops::IndexMut<SlotId> for SlotTable<T> {
    fn index_mut(&mut self, id: SlotId) -> &mut Slot<T> {
        &mut self.slots[id]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn spawn(table: &mut SlotTable<()>, parent: SlotId, class: &str) -> SlotId {
        let recipe = NodeRecipe::Class(class.into());
        let id = table.find_vacant(parent, &recipe).unwrap_or_else(|| {
            let key = table.new_key(parent, "@Made@7", class, NameUse::Free);
            table.add(parent, key, Some(recipe), ())
        });
        table.occupy(id);
        id
    }

    fn table(patience: Option<f64>) -> SlotTable<()> {
        let mut table = SlotTable::new((), patience);
        table.occupy(ROOT_SLOT);
        table
    }

    #[test]
    fn a_slot_is_used_again_from_the_next_sample_and_by_its_own_recipe() {
        let mut table = table(None);
        let first = spawn(&mut table, ROOT_SLOT, "Shot");
        table.vacate(first);
        assert_ne!(spawn(&mut table, ROOT_SLOT, "Shot"), first);
        table.end_sample(1.0);
        assert_ne!(spawn(&mut table, ROOT_SLOT, "Coin"), first);
        assert_eq!(spawn(&mut table, ROOT_SLOT, "Shot"), first);
    }

    #[test]
    fn a_slot_that_stays_empty_is_dropped_unless_it_was_copied() {
        let mut table = table(Some(5.0));
        let [gun, sword] = ["Gun", "Sword"].map(|class| spawn(&mut table, ROOT_SLOT, class));
        let shot = spawn(&mut table, gun, "Shot");
        let copy = NodeRecipe::Copy(table[sword].key.clone());
        table.add(ROOT_SLOT, "Dropped".into(), Some(copy), ());
        assert_eq!(table.vacate(gun), [gun, shot]);
        table.vacate(sword);
        assert_eq!(table.end_sample(1.0), [0; 0]);
        assert_eq!(table.end_sample(5.9), [0; 0]);
        assert_eq!(table.end_sample(6.1), [gun, shot]);
        assert_eq!(table.find("Gun@0"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(64)
        })]

        #[test]
        fn no_two_nodes_share_a_key_and_all_is_dropped_in_the_end(
            steps in prop::collection::vec((0..3, any::<prop::sample::Index>()), 0..200),
        ) {
            let mut table = table(Some(3.0));
            let (mut taken, mut time) = (vec![ROOT_SLOT], 0.0);
            for (action, choice) in steps {
                let chosen = *choice.get(&taken);
                if action == 0 {
                    let id = spawn(&mut table, chosen, "Shot");
                    prop_assert!(!taken.contains(&id));
                    taken.push(id);
                } else if action == 1 && chosen != ROOT_SLOT {
                    let emptied = table.vacate(chosen);
                    taken.retain(|id| !emptied.contains(id));
                } else {
                    time += 1.0;
                    table.end_sample(time);
                }
                prop_assert!(taken.iter().all(|id| table.find(&table[*id].key) == Some(*id)));
            }
            for child in table[ROOT_SLOT].children.clone() {
                table.vacate(child);
            }
            table.end_sample(time);
            table.end_sample(time + 4.0);
            prop_assert_eq!(table.by_key.len(), 1);
        }
    }
}
