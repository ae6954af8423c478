//! The nodes under one root, kept up to date without walking the tree again.
//!
//! The tree tells of each node that enters or leaves it, and the index only notes their ids. What
//! they mean is worked out when it is next updated, so a handler costs next to nothing and runs on
//! any thread.

use std::rc::Rc;

use foldhash::HashMap;
use godot::prelude::*;

use super::{ClassInfo, Connection, Mailbox};

/// The most ids that wait for an update, so that an index which is never updated stays bounded.
/// Once it is reached, further ids are dropped and the next update compares the whole tree.
const MOST_PENDING: usize = 1 << 16;

/// A node, with what is known of it without asking the engine.
#[derive(Debug, Clone)]
pub(crate) struct SceneNode {
    /// It stays the same when the node has been freed.
    pub(crate) id: InstanceId,
    /// `None` for the root of an index, and for a node that is in none.
    pub(crate) parent: Option<InstanceId>,
    /// The node's engine class, whatever script it has.
    pub(crate) class: Rc<ClassInfo>,
    /// Counts up in the order in which nodes entered the index, so a parent's is lower than its
    /// children's. A node that has been moved has a new one.
    pub(crate) number: u64,
}

impl SceneNode {
    /// Describes a node that is in no index, for whoever hears of nodes in another way.
    pub(crate) fn of(node: &Gd<Node>) -> Self {
        Self {
            id: node.instance_id(),
            parent: None,
            class: ClassInfo::of(node),
            number: 0,
        }
    }

    /// The node, unless it has been freed.
    pub(crate) fn get(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.id).ok()
    }
}

/// One difference between the tree and what an index held. A node that was moved has left, and then
/// entered.
#[derive(Debug, Clone)]
pub(crate) enum SceneChange {
    /// As the index had it. The node may have been freed.
    Left(SceneNode),
    /// As the index has it from this update on.
    Entered(SceneNode),
}

/// A root and the nodes under it, as they were at the last [`update`](Self::update).
///
/// Internal children are left out: they are the engine's own helpers, and our puppets. Nothing here
/// runs a script, and an update costs in proportion to what has changed in the tree.
pub(crate) struct SceneIndex {
    /// It stays in `nodes` even after it has left the tree or been freed.
    root: InstanceId,
    nodes: HashMap<InstanceId, SceneNode>,
    /// The [`SceneNode::number`] of the next to enter.
    next_number: u64,
    /// The nodes that the tree has told of since the last update, from whichever thread.
    pending: Mailbox<InstanceId>,
    /// To the tree's `node_added` and `node_removed`, which tell of every node, under `root` or
    /// not.
    _connections: [Connection; 2],
}

impl SceneIndex {
    /// Walks `root`, which must be in the tree, and from then on listens.
    pub(crate) fn new(root: &Gd<Node>) -> Self {
        let pending = Mailbox::default();
        let connections = ["node_added", "node_removed"].map(|signal| {
            let pending = pending.clone();
            Connection::new(&root.get_tree(), signal, move |arguments| {
                let mut pending = pending.open();
                if pending.len() < MOST_PENDING {
                    let node = arguments.first();
                    pending.extend(node.and_then(|node| node.object_id_unchecked()));
                }
            })
        });
        let mut index = Self {
            root: root.instance_id(),
            nodes: HashMap::default(),
            next_number: 0,
            pending,
            _connections: connections,
        };
        index.enter(root, None, &mut |_| {});
        index
    }

    /// What the index held of this node at the last update. The node may have been freed since.
    pub(crate) fn get(&self, id: InstanceId) -> Option<&SceneNode> {
        self.nodes.get(&id)
    }

    /// The nodes that have entered or left the tree since the last update. They need not be under
    /// the root or alive, and one id may be there more than once.
    pub(crate) fn pending(&self) -> Vec<InstanceId> {
        self.pending.open().clone()
    }

    /// Every node, in no order.
    pub(crate) fn each(&self) -> impl Iterator<Item = &SceneNode> {
        self.nodes.values()
    }

    /// Every node, in the order in which they entered. It sorts them, so keep what you need.
    pub(crate) fn all(&self) -> Vec<&SceneNode> {
        let mut nodes: Vec<_> = self.nodes.values().collect();
        nodes.sort_unstable_by_key(|node| node.number);
        nodes
    }

    /// Catches up with the tree. Returns the nodes that left and then those that entered, each with
    /// parents first.
    ///
    /// It goes by where each node is now. One that came and went since the last call is not told of,
    /// and nor is one that is back under the same parent. While the root is outside the tree, its
    /// nodes count as they hang under it.
    pub(crate) fn update(&mut self) -> Vec<SceneChange> {
        let mut pending = self.pending.take();
        // Some were dropped, so all nodes are looked at.
        if pending.len() >= MOST_PENDING {
            pending = self.nodes.keys().copied().collect();
            if let Ok(root) = Gd::<Node>::try_from_instance_id(self.root) {
                let present = root.find_children_ex("*").owned(false).done();
                pending.extend(present.iter_shared().map(|node| node.instance_id()));
            }
        }
        let mut changes = Vec::new();
        self.find_departures(&pending, &mut changes);
        // A node whose parent is not in the index yet is passed over here. If it belongs in the
        // index, it enters with that parent.
        for id in pending {
            if !self.nodes.contains_key(&id)
                && let Ok(node) = Gd::<Node>::try_from_instance_id(id)
                && let Some(parent) = node.get_parent()
                && self.nodes.contains_key(&parent.instance_id())
                && !is_internal(&node, &parent)
            {
                self.enter(&node, Some(parent.instance_id()), &mut |node| {
                    changes.push(SceneChange::Entered(node.clone()));
                });
            }
        }
        changes
    }

    /// Removes each of `pending` that has been freed, has another parent, or whose parent was
    /// removed.
    ///
    /// No branch has to be walked: the tree tells of every node under one that leaves, so each is
    /// among `pending`.
    fn find_departures(&mut self, pending: &[InstanceId], changes: &mut Vec<SceneChange>) {
        let known = pending.iter().filter_map(|id| self.nodes.get(id));
        let mut known: Vec<_> = known
            .filter_map(|node| Some((node.number, node.id, node.parent?)))
            .collect();
        // Parents go first, so that their children find them gone.
        known.sort_unstable_by_key(|(number, ..)| *number);
        for (_, id, parent) in known {
            let parent_now = Gd::<Node>::try_from_instance_id(id)
                .ok()
                .and_then(|node| node.get_parent())
                .map(|parent| parent.instance_id());
            if parent_now != Some(parent) || !self.nodes.contains_key(&parent) {
                changes.extend(self.nodes.remove(&id).map(SceneChange::Left));
            }
        }
    }

    /// Adds `node` and all under it, parents first, and calls `tell` with each.
    fn enter(
        &mut self,
        node: &Gd<Node>,
        parent: Option<InstanceId>,
        tell: &mut impl FnMut(&SceneNode),
    ) {
        let entered = SceneNode {
            parent,
            number: self.next_number,
            ..SceneNode::of(node)
        };
        let id = entered.id;
        self.next_number += 1;
        tell(&entered);
        self.nodes.insert(id, entered);
        for child in (0..node.get_child_count()).filter_map(|place| node.get_child(place)) {
            self.enter(&child, Some(id), tell);
        }
    }
}

/// Whether `node` is an internal child of `parent`, going by whether it stands outside the range of
/// the ordinary children.
///
/// Godot has no method for this, and logs an error when an internal child is asked for its index.
fn is_internal(node: &Gd<Node>, parent: &Gd<Node>) -> bool {
    let index_of = |node: &Gd<Node>| node.get_index_ex().include_internal(true).done();
    let count = parent.get_child_count();
    let first = (count > 0).then(|| parent.get_child(0)).flatten();
    first
        .map(|first| index_of(&first))
        .is_none_or(|first| !(first..first + count).contains(&index_of(node)))
}
