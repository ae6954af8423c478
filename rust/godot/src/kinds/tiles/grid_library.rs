//! Gives the copy of a `GridMap` a mesh library that only draws.
//!
//! A `GridMap` has no switch for its collisions, and builds them for all its cells in the frame in
//! which it enters the tree. With Jolt that takes a tenth of a second for a few thousand cells.

use godot::prelude::*;

use crate::scene::PuppetNode;

const PROPERTY: &str = "mesh_library";

/// Swaps the library that `grid` shares with its scene for a duplicate with no shapes.
pub(super) fn remove_shapes(grid: &PuppetNode) {
    let Some(mut shared) = shared_library(grid) else {
        return;
    };
    let mut own = shared.duplicate_resource();
    for item in items(&mut shared) {
        own.call("set_item_shapes", vslice![item, VarArray::new()]);
    }
    grid.node.clone().set(PROPERTY, &own.to_variant());
}

/// Makes the duplicate anew if the game has since changed what its library draws.
pub(super) fn keep_up(grid: &PuppetNode) {
    let own = grid.node.get(PROPERTY).try_to().ok();
    if shared_library(grid).map(looks) != own.map(looks) {
        remove_shapes(grid);
    }
}

/// `None` also for one with a script, which a duplicate would run.
fn shared_library(grid: &PuppetNode) -> Option<Gd<Resource>> {
    let (_, library) = grid.shared.iter().rfind(|(name, _)| *name == PROPERTY)?;
    library.get_script().is_none().then(|| library.clone())
}

fn items(library: &mut Gd<Resource>) -> Vec<i32> {
    let items = library.call("get_item_list", &[]);
    items
        .try_to::<PackedInt32Array>()
        .unwrap_or_default()
        .to_vec()
}

/// Each item, with all that a cell of it draws.
fn looks(mut library: Gd<Resource>) -> Vec<(i32, [Variant; 3])> {
    const GETTERS: [&str; 3] = [
        "get_item_mesh",
        "get_item_mesh_transform",
        "get_item_mesh_cast_shadow",
    ];
    items(&mut library)
        .into_iter()
        .map(|item| (item, GETTERS.map(|it| library.call(it, vslice![item]))))
        .collect()
}
