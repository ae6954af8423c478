//! The cells of a `TileMapLayer`, a `TileMap` or a `GridMap`, read and set as a clip's are.
//!
//! Only the cells that differ are set. Setting the stored data whole would build every quadrant
//! again, and make each scene that is a tile anew.

use ghost_core::ghost::tiles::{CHUNK_PREFIX, TileChanges, cells_of};
use ghost_core::rewind::{Splice, Tick, UndoLog};
use godot::prelude::*;

use super::{ClassHistory, silently};
use crate::engine::gdext::call_watch::Calls;
use crate::kinds::tiles::TileNode;
use crate::scene::ClassInfo;

/// One node's cells.
pub(super) struct TileHistory {
    /// The mirror: each layer's bytes, as the engine stores them.
    layers: Vec<Vec<u8>>,
    /// What undoes each change, with the number of the layer that it applies to.
    log: UndoLog<(usize, Splice<u8>)>,
    /// The node that is known to have the mirror's cells. It is `None` once the mirror has gone
    /// back, and another id after a revival. Showing compares the cells only in those two cases.
    matching: Option<InstanceId>,
}

impl TileHistory {
    /// `None` for a node that has no cells.
    pub fn new(node: &Gd<Node>, class: &ClassInfo) -> Option<Self> {
        let layers = TileNode::new(node, class)?.data(|name| node.get(name));
        Some(Self {
            layers: layers.iter().map(PackedByteArray::to_vec).collect(),
            log: UndoLog::default(),
            matching: Some(node.instance_id()),
        })
    }
}

impl ClassHistory for TileHistory {
    fn record(&mut self, tick: Tick, node: InstanceId, calls: Calls) {
        // Reading copies every cell, so it is done only in a tick that may have changed one.
        if !calls.reach(node) {
            return;
        }
        let Some((_, present)) = Gd::try_from_instance_id(node).ok().and_then(|it| read(&it))
        else {
            return;
        };
        // A layer that has been removed stays, as an empty one.
        self.layers
            .resize(self.layers.len().max(present.len()), Vec::new());
        for (layer, mirror) in self.layers.iter_mut().enumerate() {
            let bytes = present
                .get(layer)
                .map_or(&[][..], PackedByteArray::as_slice);
            if mirror != bytes {
                if let Some(splice) = Splice::between(mirror, bytes, u8::eq) {
                    self.log.push(tick, (layer, splice));
                }
                *mirror = bytes.to_vec();
            }
        }
    }

    fn go_back(&mut self, tick: Tick) {
        while let Some((_, (layer, splice))) = self.log.pop_after(tick) {
            splice.undo(&mut self.layers[layer]);
            self.matching = None;
        }
    }

    fn forget_before(&mut self, oldest: Tick) {
        self.log.forget_before(oldest);
    }

    fn show(&mut self, node: InstanceId, _: f32) {
        if self.matching != Some(node) {
            self.resume(node);
        }
    }

    fn resume(&mut self, id: InstanceId) {
        self.matching = Some(id);
        let Ok(mut node) = Gd::<Node>::try_from_instance_id(id) else {
            return;
        };
        let Some((mut tiles, present)) = read(&node) else {
            return;
        };
        let pairs = present.iter().zip(&self.layers);
        let mut changes = TileChanges::default();
        changes.compare_anew(
            tiles.layout(),
            pairs.map(|(from, to)| [from.as_slice(), to]),
        );
        let chunks = changes.take_chunks();
        if chunks.is_empty() {
            return;
        }
        silently(&mut node, |node| {
            for (name, chunk) in &chunks {
                for (cell, tile) in cells_of(name.trim_start_matches(CHUNK_PREFIX), chunk) {
                    tiles.put_cell(cell, tile);
                }
            }
            // Tiles would otherwise collide as before until the end of the frame.
            if node.has_method("update_internals") {
                node.call("update_internals", &[]);
            }
        });
    }
}

/// The node as one that has cells, and each layer's bytes.
fn read(node: &Gd<Node>) -> Option<(TileNode, Vec<PackedByteArray>)> {
    let tiles = TileNode::new(node, &ClassInfo::of(node))?;
    let layers = tiles.data(|name| node.get(name));
    Some((tiles, layers))
}
