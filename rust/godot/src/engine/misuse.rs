//! Telling a developer that a node is set up or called wrongly.

use godot::prelude::*;

/// Logs one error that names `node`. `message` says what is wrong and what to do.
pub(crate) fn misuse(node: &Gd<Node>, message: &str) {
    godot_error!("{}: {message}", describe(node));
}

/// A node's class and its path, or its name while it is outside the tree.
pub(crate) fn describe(node: &Gd<Node>) -> String {
    let place = if node.is_inside_tree() {
        node.get_path().to_string()
    } else {
        node.get_name().to_string()
    };
    format!("{} \"{place}\"", node.get_class())
}
