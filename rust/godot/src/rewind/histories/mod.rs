//! What nodes of a few classes have beyond their properties: each has a [`ClassHistory`].
//!
//! What an animation does to properties is kept with those. So a [`player`] or a [`tree`] is only
//! stopped while time runs backwards, and is set going again at the end. [`bones`] and [`tiles`] show
//! all the way.
//!
//! Tiles are read and set through their kind. The kinds of the other three hold how they look, rounded
//! and resampled, to pose a copy. These hold what the engine needs to go on by itself, to the bit.

mod bones;
mod player;
mod tiles;
mod tree;

use ghost_core::rewind::Tick;
use godot::prelude::*;

use super::layout::Layout;
use crate::engine::gdext::call_watch::Calls;

/// One node's history. Each method is given the node's present id, which a revival changes.
pub(super) trait ClassHistory {
    /// Reads the node at the end of `tick`, unless it has been freed. `calls` are that tick's.
    fn record(&mut self, tick: Tick, node: InstanceId, calls: Calls);
    /// Makes the mirror that of `tick`.
    fn go_back(&mut self, tick: Tick);
    /// Drops what is not needed to go back as far as `oldest`.
    fn forget_before(&mut self, oldest: Tick);
    /// Restores what shows, `share` of the way to the following tick. It is called while time runs
    /// backwards, and with 0 after every [`resume`](Self::resume).
    fn show(&mut self, _node: InstanceId, _share: f32) {}
    /// Has the node go on from the mirror. That may set properties of other nodes.
    fn resume(&mut self, _node: InstanceId) {}
}

/// Reads a node, if its class has such a history.
pub(super) fn history_of(node: &Gd<Node>, layout: &Layout) -> Option<Box<dyn ClassHistory>> {
    let (class, node) = (&layout.class, node.clone());
    if class.is("AnimationPlayer") {
        Some(Box::new(player::PlayerHistory::new(
            node.cast(),
            &layout.names,
        )))
    } else if class.is("AnimationTree") {
        Some(Box::new(tree::TreeHistory::new(&node.cast())))
    } else if class.is("Skeleton3D") {
        Some(Box::new(bones::BoneHistory::new(&node.cast())))
    } else {
        Some(Box::new(tiles::TileHistory::new(&node, class)?))
    }
}

/// Runs `change` without `node`'s signals, since going back starts and finishes no animation.
fn silently<T: Inherits<Object>>(node: &mut Gd<T>, change: impl FnOnce(&mut Gd<T>)) {
    let mut object: Gd<Object> = node.clone().upcast();
    let was_blocking = object.is_blocking_signals();
    object.set_block_signals(true);
    change(node);
    if object.is_instance_valid() {
        object.set_block_signals(was_blocking);
    }
}
