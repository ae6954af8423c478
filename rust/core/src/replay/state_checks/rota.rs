//! Which node is read on which tick, and what is remembered of its values.
//!
//! The nodes are dealt out over the ticks of a round in the order of their arrival. Writer and
//! reader deal alike, so a file need not say whose turn it is.
//!
//! Two kinds of value sit turns out. A large one does in any game. In a game with thousands of values,
//! so does one that has stopped changing, since most of those are texts, references to nodes and
//! tables of data that never change again.

use super::{Texts, ValueReading};
use crate::replay::{SlotRange, StateFingerprints, TreePart, mix};

/// A desync is to be named within a quarter of a second.
const ROUNDS_A_SECOND: u32 = 6;
/// A game with more slots than this reads its settled values only once a second.
const MOST_SLOTS_READ_IN_FULL: usize = 4096;

/// Which of a node's values are read in its turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    All,
    /// All but those that are [settled](ValueState::is_settled).
    Unsettled,
}

/// What is remembered of one value.
#[derive(Debug, Clone, Copy)]
pub(super) struct ValueState {
    pub texts: Texts,
    /// How many turns it still sits out.
    rest: u8,
    /// How many readings in a row have found no change.
    unchanged: u8,
}

impl ValueState {
    pub const NEW: Self = Self {
        texts: Texts::Checked,
        rest: 0,
        unchanged: 0,
    };

    /// Counts a turn, and returns whether the value is read in it.
    pub fn take_turn(&mut self, scope: Scope) -> bool {
        let is_due = self.rest == 0 && (scope == Scope::All || !self.is_settled());
        self.rest = self.rest.saturating_sub(1);
        is_due
    }

    /// Whether it has stood still for half a second or more.
    fn is_settled(self) -> bool {
        u32::from(self.unchanged) >= ROUNDS_A_SECOND / 2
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
            // It never settles, as the other ticks read it anyway.
            return fingerprints.set(slot, hash);
        }
        let has_changed = fingerprints.set(slot, hash);
        let unchanged = &mut self.values[value].unchanged;
        *unchanged = if has_changed {
            0
        } else {
            unchanged.saturating_add(1)
        };
        has_changed
    }
}

/// One list of nodes for each tick of a round.
#[derive(Debug)]
pub(super) struct Rota<T> {
    pub turns: Vec<Vec<Entry<T>>>,
    /// How many nodes of each part have been given a turn.
    counts: [usize; 2],
    /// How many slots the nodes have.
    slots: usize,
}

impl<T> Rota<T> {
    pub fn new(tick_rate: u32) -> Self {
        let turns = (tick_rate / ROUNDS_A_SECOND).max(1);
        Self {
            turns: (0..turns).map(|_| Vec::new()).collect(),
            counts: [0; 2],
            slots: 0,
        }
    }

    /// How many slots the nodes have, with those that have left since their last turn.
    pub fn slots(&self) -> usize {
        self.slots
    }

    /// Gives the nodes of `tick` their turn, and drops those for which `visit` returns false.
    /// Returns the index in `turns` of those nodes.
    pub fn take_turns(
        &mut self,
        tick: u32,
        mut visit: impl FnMut(&mut Entry<T>, Scope) -> bool,
    ) -> usize {
        let ticks = self.turns.len() as u32;
        let (index, round) = ((tick % ticks) as usize, tick / ticks);
        let is_game_large = self.slots > MOST_SLOTS_READ_IN_FULL;
        self.turns[index].retain_mut(|entry| {
            // Nodes are read in full in different rounds, to spread the cost.
            let full_round = mix(0, entry.existence_slot().into()) as u32 % ROUNDS_A_SECOND;
            let scope = if is_game_large && round % ROUNDS_A_SECOND != full_round {
                Scope::Unsettled
            } else {
                Scope::All
            };
            let stays = visit(entry, scope);
            if !stays {
                self.slots -= entry.values.len() + 1;
            }
            stays
        });
        index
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
        self.slots += values + 1;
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
