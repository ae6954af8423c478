//! The paths of the nodes that arrive in one tick.
//!
//! `Node.get_path()` goes up to the root for each node, and its text is then put together name by
//! name. Nodes mostly arrive in branches, so here a path is its parent's and one name more.

use foldhash::HashMap;
use godot::prelude::*;

use crate::engine::gdext::raw_object::RawObject;

/// It does not hear of a node that is moved or renamed, so it must not outlive the tick.
#[derive(Default)]
pub(super) struct NodePaths(HashMap<InstanceId, String>);

impl NodePaths {
    /// The path of a node in the tree, on one line. `None` if it has been freed.
    pub fn of(&mut self, node: RawObject<Node>) -> Option<&str> {
        if !self.0.contains_key(&node.id()) {
            let name = String::from(&GString::from(&node.get_name()?)).replace('\n', " ");
            let above = match node.get_parent() {
                Some(parent) => self.of(parent)?,
                None => "",
            };
            let path = [above, "/", &name].concat();
            self.0.insert(node.id(), path);
        }
        self.0.get(&node.id()).map(String::as_str)
    }
}
