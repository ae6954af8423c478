//! What nodes of a few classes have beyond their properties: each has a [`ClassHistory`].
//!
//! The properties that an animation sets are recorded and shown like any others. So a [`player`] or
//! a [`tree`] is merely stopped while time runs backwards, and is set going again at the end.
//! [`bones`] and [`tiles`] have no such properties, and show each tick on the way themselves.
//!
//! Tiles are read and set by the same code as a clip's, in `kinds`. The other three cannot share
//! theirs: a kind keeps how a node looks, rounded and resampled, in order to pose a copy. These
//! keep what the engine needs to go on by itself, to the bit.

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
    /// Makes the mirror that of `tick`, and leaves the node alone.
    fn go_back(&mut self, tick: Tick);
    /// Drops what is not needed to go back as far as `oldest`.
    fn forget_before(&mut self, oldest: Tick);
    /// Restores what shows, `share` of the way to the following tick. It is called while time runs
    /// backwards, and with 0 after every [`resume`](Self::resume).
    fn show(&mut self, _node: InstanceId, _share: f32) {}
    /// Has the node go on from the mirror, at the end of a rewind. An animation then sets
    /// properties of other nodes, so this comes before those are restored.
    fn resume(&mut self, _node: InstanceId) {}
}

/// Starts a history from the node's present state. `None` for the many classes that need none.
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
    // An animation can call a setter of the game's, which may free the node.
    if object.is_instance_valid() {
        object.set_block_signals(was_blocking);
    }
}
