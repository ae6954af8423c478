//! Notices when a node's children are in another order than its copy's. A container lays them out by
//! that order, and 2D draws them by it.

use godot::prelude::*;

use crate::kinds::SampleOutput;
use crate::kinds::presence::{MOST_ORDERED, write_order};
use crate::scene::SceneNode;

/// Among more children than this, the spawned ones are most likely shots, whose order changes with
/// each new one and does not show. Only their places among the scene's own nodes count then.
const MOST_TOLD_APART: i32 = 16;

/// With more children than this, a node that is no control has no order written: all would be gone
/// through again for every shot.
const MOST_LOOKED_AT: i32 = 128;

/// A child with its place in the copy's order, and the last step of its key. The derived ordering
/// is that of the copy, so the order of the variants matters.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum OrderedChild<'a> {
    /// One that the parent's scene has, in the scene's order.
    OfScene(usize, &'a str),
    /// One that was added, with its slot's number. These come after the scene's own.
    Spawned(usize, &'a str),
}

/// Writes the order of the children of `parent`, whose key is `key`, or that they are in the copy's
/// own order. `describe` gives `None` for a child that has no slot, which is then left out.
pub(super) fn write_child_order<'a>(
    out: &mut SampleOutput,
    key: &str,
    parent: &SceneNode,
    describe: impl Fn(InstanceId) -> Option<OrderedChild<'a>>,
) {
    // The order of a 3D node's children does not show.
    let (Some(node), false) = (parent.get(), parent.class.is("Node3D")) else {
        return;
    };
    let (count, is_control) = (node.get_child_count(), parent.class.is("Control"));
    let most = if is_control {
        MOST_ORDERED as i32
    } else {
        MOST_LOOKED_AT
    };
    // A node that sorts by y draws its children in an order of its own.
    if count > most || node.get("y_sort_enabled").booleanize() {
        return write_order(out, key, None);
    }
    let children = (0..count).filter_map(|place| describe(node.get_child(place)?.instance_id()));
    let children: Vec<_> = children.collect();
    // A container lays its children out in their order, so that of a control always counts.
    let is_exact = is_control || count <= MOST_TOLD_APART;
    let is_as_in_copy = children.is_sorted_by(|first, second| match (first, second) {
        (OrderedChild::Spawned(..), OrderedChild::Spawned(..)) if !is_exact => true,
        _ => first <= second,
    });
    let step = |child: &OrderedChild| match child {
        OrderedChild::OfScene(_, step) | OrderedChild::Spawned(_, step) => (*step).to_owned(),
    };
    write_order(
        out,
        key,
        (!is_as_in_copy).then(|| children.iter().map(step).collect()),
    );
}
