//! An entry of a recorder's or a player's `properties`, such as `Sprite2D:scale:x`.
//!
//! These entries are the game's own words and not a file's, so they may name what no property table
//! has: a script's variable, or one component of a vector.

use godot::prelude::*;

use super::ClassInfo;
use crate::engine::spatial::find_node;

/// A node's path from the character's root, and a property of that node.
pub(crate) struct PropertyPath {
    /// The key of the node that has the property. It is empty for the root.
    pub(crate) key: String,
    /// The path from that node to the value, as `get_indexed` takes it, such as `:scale:x`.
    pub(crate) property: NodePath,
    /// The name of its channel, such as `Sprite2D:scale:x`.
    pub(crate) channel: String,
}

impl PropertyPath {
    /// Parses the entries, in their order. One without a colon is a property of the root.
    ///
    /// An entry is dropped if it has an empty step, or names the same channel as an earlier one.
    pub(crate) fn all(entries: &PackedStringArray) -> Vec<Self> {
        let mut listed: Vec<Self> = Vec::new();
        for entry in entries.as_slice().iter().map(GString::to_string) {
            let (key, property) = entry.trim().split_once(':').unwrap_or(("", entry.trim()));
            let key = if key == "." {
                ""
            } else {
                key.trim_start_matches("./")
            };
            let channel = format!("{key}:{property}");
            if property.split(':').all(|step| !step.is_empty())
                && listed.iter().all(|other| other.channel != channel)
            {
                listed.push(Self {
                    key: key.to_owned(),
                    property: format!(":{property}").as_str().into(),
                    channel,
                });
            }
        }
        listed
    }

    /// The node under `root` that should have the property.
    pub(crate) fn holder(&self, root: &Gd<Node>) -> Option<Gd<Node>> {
        if self.key.is_empty() {
            Some(root.clone())
        } else {
            find_node(root, &self.key.as_str().into())
        }
    }

    /// The node under `root` that the entry names, if it exists and has the property. Finding that
    /// out reads the property, which may run a script's getter.
    pub(crate) fn node(&self, root: &Gd<Node>) -> Option<Gd<Node>> {
        let node = self.holder(root)?;
        let name = self.property.get_concatenated_subnames().to_string();
        // Nil is both what a missing property reads as and a value that a property can have.
        let exists = !node.get_indexed(&self.property).is_nil() || has_property(&node, &name);
        exists.then_some(node)
    }
}

/// Whether `node` lists a property of this name, whatever its value.
///
/// It may run the `_get_property_list` of the node's script.
pub(crate) fn has_property(node: &Gd<Node>, name: &str) -> bool {
    // The class's own list is at hand, and the node's takes a tenth of a millisecond.
    let class = ClassInfo::of(node);
    class.properties().iter().any(|it| it.title == name)
        || node
            .get_property_list()
            .iter_shared()
            .any(|info| info.get_or_nil("name").stringify() == name)
}
