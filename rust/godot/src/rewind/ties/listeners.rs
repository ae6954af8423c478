//! Finding out, on every tick, between which objects connections have been made or broken.
//!
//! Each object has a list of the connections that lead to it, and summing that takes nanoseconds.
//!
//! So each listener's sum is compared with the last, and only a list whose sum differs is read.
//! This finds a connection only if its listener is known here. A first connection from an unknown
//! object, such as a HUD, is left to `Outsiders`.

use std::collections::HashMap;

use godot::prelude::*;

use super::connections::unpack;
use crate::engine::gdext::incoming_connections::{IncomingConnection, IncomingConnections};

/// The two ends of a connection that has been made or broken.
#[derive(Debug, Clone, Copy)]
pub(in crate::rewind) struct Rewiring {
    pub emitter: InstanceId,
    pub listener: InstanceId,
}

/// The connections that led to an object when it was last looked at.
#[derive(Default)]
struct Known {
    /// The wrapping sum of the fingerprints of `connections`, which does not depend on their order.
    sum: u64,
    /// Sorted.
    connections: Box<[IncomingConnection]>,
}

/// Why an object is looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// It is a tracked node, or has been seen to listen to one.
    Plain,
    /// It is no node, and goes back with the target, whose variables lead to it. That includes each
    /// script, which is the listener of a lambda that does not use `self`.
    Followed,
}

/// The objects that may listen to the tracked nodes. Each stays until it is freed.
pub(in crate::rewind) struct Listeners {
    /// If it is `None`, nothing is found here, and nodes read their connections on every tick.
    reader: Option<IncomingConnections>,
    /// `ids`, `known` and `sums` are flat lists in the same order, since all are gone through on
    /// every tick.
    ids: Vec<InstanceId>,
    known: Vec<Known>,
    /// A buffer for their present sums. `None` stands for a listener that has been freed.
    sums: Vec<Option<u64>>,
    /// One for each of `ids`, so it also tells whether an object is known.
    standings: HashMap<InstanceId, Standing>,
}

impl Listeners {
    pub fn new() -> Self {
        Self {
            reader: IncomingConnections::reader(),
            ids: Vec::new(),
            known: Vec::new(),
            sums: Vec::new(),
            standings: HashMap::new(),
        }
    }

    /// Adds a node whose connections are read in this very tick. Those that it has already are
    /// therefore not told of as changes.
    pub fn add_node(&mut self, id: InstanceId) {
        if let Some(reader) = self.reader
            && let Some(known) = self.add(id)
        {
            *known = Known::read(reader, id);
        }
    }

    /// Adds an object that the target's variables lead to.
    pub fn add_followed(&mut self, id: InstanceId) {
        self.add(id);
        self.standings.insert(id, Standing::Followed);
    }

    /// Adds the listeners of the connections that a node keeps.
    pub fn add_those_of(&mut self, connections: &Variant) {
        for id in unpack(connections).iter().filter_map(|link| link.listener) {
            self.add(id);
        }
    }

    /// Whether it was given to [`add_followed`](Self::add_followed).
    pub fn is_followed(&self, id: InstanceId) -> bool {
        self.standings.get(&id) == Some(&Standing::Followed)
    }

    /// What has changed since the last call. A freed listener has lost all of its connections.
    pub fn find_changes(&mut self) -> Vec<Rewiring> {
        let mut changes = Vec::new();
        match self.reader {
            Some(reader) => reader.sums(&self.ids, &mut self.sums),
            None => {
                // No sum ever differs then, but freed listeners still have to be dropped.
                self.sums = self
                    .ids
                    .iter()
                    .map(|id| id.lookup_validity().then_some(0))
                    .collect()
            }
        }
        // From the end, so that removing one moves only those that have been looked at.
        for (at, sum) in self.sums.iter().enumerate().rev() {
            if *sum == Some(self.known[at].sum) {
                continue;
            }
            let listener = self.ids[at];
            if let Some(reader) = self.reader {
                let before = std::mem::replace(&mut self.known[at], Known::read(reader, listener));
                let emitters = before.differences(&self.known[at]);
                changes.extend(emitters.map(|emitter| Rewiring { emitter, listener }));
            }
            if sum.is_none() {
                self.standings.remove(&listener);
                self.ids.swap_remove(at);
                self.known.swap_remove(at);
            }
        }
        changes
    }

    /// Adds an object unless it is known, and returns its entry if it is new. The entry is empty,
    /// so all connections that the object has count as changes unless the caller fills it.
    fn add(&mut self, id: InstanceId) -> Option<&mut Known> {
        if self.standings.contains_key(&id) {
            return None;
        }
        self.standings.insert(id, Standing::Plain);
        self.ids.push(id);
        Some(self.known.push_mut(Known::default()))
    }
}

impl Known {
    /// The connections that lead to `listener` at present. A freed listener has none.
    fn read(reader: IncomingConnections, listener: InstanceId) -> Self {
        let mut connections = reader.list(listener);
        connections.sort_unstable();
        Self {
            sum: connections
                .iter()
                .fold(0, |sum, it| sum.wrapping_add(it.fingerprint)),
            connections: connections.into(),
        }
    }

    /// The emitters of the connections that only one of the two has.
    fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = InstanceId> {
        let only = |one: &'a Self, other: &'a Self| {
            (one.connections.iter()).filter(|it| other.connections.binary_search(it).is_err())
        };
        only(self, other)
            .chain(only(other, self))
            .filter_map(|it| it.emitter())
    }
}
