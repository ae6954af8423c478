//! Gives the copy of a large `TileMapLayer` its cells over many frames.
//!
//! The engine draws all new cells at the end of the frame in which they were set. For a copy that is
//! made while the game is played, a hundred thousand of them would drop that frame.

use ghost_core::ghost::tiles::CellQueue;
use godot::prelude::*;

use super::{TileNode, is_plain_source};
use crate::scene::PuppetNode;

/// A layer of a copy, with the cells that it has yet to get.
pub(crate) struct LayerFilling {
    layer: TileNode,
    /// All its cells, as its scene stores them.
    data: PackedByteArray,
    queue: CellQueue,
}

impl LayerFilling {
    /// `None` unless `node` is a layer that was made without its cells.
    pub(crate) fn of(node: &mut PuppetNode) -> Option<Self> {
        let data = node.late_cells.take()?;
        Some(Self {
            layer: TileNode::new(&node.node, &node.class)?,
            queue: CellQueue::new(data.as_slice()),
            data,
        })
    }

    /// Sets a millisecond's worth of cells. Returns whether there is no more to do.
    pub(crate) fn advance(&mut self) -> bool {
        const CELLS_AT_A_TIME: usize = 1024;
        let Some(tiles) = self.layer.node().and_then(|_| self.layer.tile_set()) else {
            self.finish();
            return true;
        };
        // Neighbours mostly have one source, and asking about it costs more than setting a cell.
        let mut last_source = None;
        for (cell, tile) in self.queue.take(CELLS_AT_A_TIME) {
            last_source.take_if(|(source, _)| *source != tile[0]);
            let known =
                last_source.get_or_insert_with(|| (tile[0], is_plain_source(&tiles, tile[0])));
            if known.1 {
                self.layer.put_cell(cell, tile);
            }
        }
        self.queue.is_empty()
    }

    /// Gives the layer all its cells at once.
    pub(crate) fn finish(&mut self) {
        if let Some(mut node) = self.layer.node() {
            node.set("tile_map_data", &self.data.to_variant());
            self.layer.keep_plain_tiles();
        }
    }
}
