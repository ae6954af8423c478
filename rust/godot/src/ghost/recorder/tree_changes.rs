//! Hears of the nodes that enter and leave the tree between two samples.

use std::sync::{Arc, Mutex, PoisonError};

use godot::prelude::*;

use super::connection::Connection;

/// A recording that stands still must not gather a busy game's changes for ever.
const MOST_CHANGES: usize = 1 << 16;

pub(super) struct TreeChanges {
    nodes: Arc<Mutex<Vec<InstanceId>>>,
    _connections: [Connection; 2],
}

impl TreeChanges {
    pub(super) fn new(tree: &Gd<SceneTree>) -> Self {
        let nodes = Arc::new(Mutex::new(Vec::new()));
        let connections = ["node_added", "node_removed"].map(|signal| {
            let nodes = nodes.clone();
            Connection::new(tree, signal, move |arguments| {
                let mut nodes = nodes.lock().unwrap_or_else(PoisonError::into_inner);
                if nodes.len() < MOST_CHANGES {
                    nodes.extend(
                        arguments
                            .first()
                            .and_then(|node| node.object_id_unchecked()),
                    );
                }
            })
        });
        Self {
            nodes,
            _connections: connections,
        }
    }

    /// The nodes that came or went, in order. `None` if there were too many to keep.
    pub(super) fn take(&self) -> Option<Vec<InstanceId>> {
        let nodes = std::mem::take(&mut *self.nodes.lock().unwrap_or_else(PoisonError::into_inner));
        (nodes.len() < MOST_CHANGES).then_some(nodes)
    }
}
