//! A node's groups, metadata and signal connections. Each is read as one value, or as null if it has none.
//!
//! Groups and metadata are here. A [`link`] is one connection, and [`connections`] reads and restores
//! those that a node keeps, whenever [`listeners`] finds that they have changed. What listens from
//! outside the target stays in the present, so [`outsiders`] hands it on from a freed node to the
//! revived one. An `await` is a connection too, but one that cannot be made again: see [`awaits`].

mod awaits;
mod connections;
mod link;
mod listeners;
mod outsiders;

use godot::prelude::*;

pub(super) use awaits::{Awaits, end_future_awaits};
pub(super) use connections::{
    binds_revived_node, lost_selves, read_connections, restore_connections,
};
pub(super) use link::Link;
pub(super) use listeners::Listeners;
pub(super) use outsiders::Outsiders;

use super::values::{Identities, deep_copy, is_equal, items_of};

/// The names of the game's groups that the node is in. Those that start with an underscore are left
/// out, as the engine's own and ours do.
pub(super) fn read_groups(node: &Gd<Node>) -> Variant {
    let groups = node.get_groups();
    let games = groups.iter_shared().filter(|group| !group.begins_with("_"));
    list(games.map(|group| group.to_variant()).collect())
}

/// Joins and leaves groups to match `mirror`, which is then read anew.
pub(super) fn restore_groups(node: &mut Gd<Node>, mirror: &mut Variant) {
    let present = read_groups(node);
    if is_equal(&present, mirror) {
        return;
    }
    let (present, wanted) = (items(&present), items(mirror));
    for group in present.iter().filter(|group| !wanted.contains(group)) {
        node.remove_from_group(&group.to::<StringName>());
    }
    for group in &wanted {
        node.add_to_group(&group.to::<StringName>());
    }
    *mirror = read_groups(node);
}

/// The object's metadata as one flat list: each name, and then its value.
pub(super) fn read_metadata(object: &Gd<Object>) -> Variant {
    let names = object.get_meta_list();
    let pairs = names
        .iter_shared()
        .map(|name| [name.to_variant(), object.get_meta(&name)]);
    list(pairs.flatten().collect())
}

/// Gives the node the metadata of `mirror`, with revived nodes in place of freed ones.
pub(super) fn restore_metadata(node: &mut Gd<Node>, mirror: &mut Variant, identities: &Identities) {
    let wanted = identities.resolve_copy(mirror);
    if !is_equal(&read_metadata(&node.clone().upcast()), &wanted) {
        for name in node.get_meta_list().iter_shared() {
            node.remove_meta(&name);
        }
        for pair in items(&deep_copy(&wanted)).chunks(2) {
            node.set_meta(&pair[0].to::<StringName>(), &pair[1]);
        }
    }
    *mirror = wanted;
}

/// An array of `items`, or null if there are none. Most nodes have none, and null takes no memory
/// of its own.
fn list(items: Vec<Variant>) -> Variant {
    if items.is_empty() {
        return Variant::nil();
    }
    VarArray::from(&items[..]).to_variant()
}

/// The reverse of [`list`].
fn items(list: &Variant) -> Vec<Variant> {
    if list.is_nil() {
        return Vec::new();
    }
    items_of(list)
}
