//! Which node is read on which tick, and what is remembered of its values.
//!
//! The nodes are dealt out over the ticks of a round in the order of their arrival. Writer and
//! reader deal alike, so a file need not say whose turn it is.

use super::{Texts, ValueReading};
use crate::replay::{SlotRange, StateFingerprints, TreePart};

/// A desync is to be named within a quarter of a second.
const ROUNDS_A_SECOND: u32 = 6;

/// What is remembered of one value.
#[derive(Debug, Clone, Copy)]
pub(super) struct ValueState {
    pub texts: Texts,
    /// How many turns it still sits out.
    rest: u8,
}

impl ValueState {
    pub const NEW: Self = Self {
        texts: Texts::Checked,
        rest: 0,
    };

    /// Counts a turn, and returns whether the value is read in it.
    pub fn take_turn(&mut self) -> bool {
        let is_due = self.rest == 0;
        self.rest = self.rest.saturating_sub(1);
        is_due
    }

    /// Lets a large value rest, so that the cost of a second stays about the same.
    pub fn rest_after(&mut self, reading: ValueReading) {
        const ITEMS_A_TURN: u32 = 1024;
        const LONGEST_REST: u32 = 5 * ROUNDS_A_SECOND;
        self.rest = (reading.cost / ITEMS_A_TURN).min(LONGEST_REST) as u8;
    }
}

/// A node of the recording. Its first slot stands for its existence, and one follows for each value.
#[derive(Debug)]
pub(super) struct Entry<T> {
    pub slots: SlotRange,
    pub values: Vec<ValueState>,
    pub is_body: bool,
    /// The hash of a body's transform at its last turn.
    body_hash: u64,
    pub node: T,
}

impl<T> Entry<T> {
    /// It has a fingerprint when the node arrives, and again when it has left.
    pub fn existence_slot(&self) -> u32 {
        self.slots.slot(0)
    }

    pub fn value_slot(&self, value: usize) -> u32 {
        self.slots.slot(value + 1)
    }

    /// Notes a value as it arrived, which only the total and the node's one fingerprint show.
    pub fn set_first(&mut self, value: usize, hash: u64, fingerprints: &mut StateFingerprints) {
        if value == 0 {
            self.body_hash = hash;
        }
        fingerprints.set_quietly(self.value_slot(value), hash);
    }

    /// Notes a value in its turn, and returns whether it has changed since the last.
    pub fn set(&mut self, value: usize, hash: u64, fingerprints: &mut StateFingerprints) -> bool {
        let slot = self.value_slot(value);
        if self.is_body && value == 0 {
            fingerprints.set_quietly(slot, std::mem::replace(&mut self.body_hash, hash));
        }
        fingerprints.set(slot, hash)
    }
}

/// One list of nodes for each tick of a round.
#[derive(Debug)]
pub(super) struct Rota<T> {
    pub turns: Vec<Vec<Entry<T>>>,
    /// How many nodes of each part have been given a turn.
    counts: [usize; 2],
}

impl<T> Rota<T> {
    pub fn new(tick_rate: u32) -> Self {
        let turns = (tick_rate / ROUNDS_A_SECOND).max(1);
        Self {
            turns: (0..turns).map(|_| Vec::new()).collect(),
            counts: [0; 2],
        }
    }

    /// The index in `turns` of the nodes that `tick` reads.
    pub fn turn_of(&self, tick: u32) -> usize {
        tick as usize % self.turns.len()
    }

    /// Gives a node with so many `values` its slots and its turn.
    pub fn add(
        &mut self,
        node: T,
        part: TreePart,
        values: usize,
        fingerprints: &mut StateFingerprints,
    ) -> &mut Entry<T> {
        self.counts[part as usize] += 1;
        let turn = self.counts[part as usize] % self.turns.len();
        self.turns[turn].push_mut(Entry {
            slots: fingerprints.allocate(part, values + 1),
            values: vec![ValueState::NEW; values],
            is_body: false,
            body_hash: 0,
            node,
        })
    }

    /// The bodies whose turn it is not.
    pub fn other_bodies(&self, turn: usize) -> impl Iterator<Item = &Entry<T>> {
        let (before, from) = self.turns.split_at(turn);
        (before.iter().chain(&from[1..]).flatten()).filter(|entry| entry.is_body)
    }
}
