//! Gives the copy of a large tile map its cells over many frames.
//!
//! The engine draws all new cells at the end of the frame in which they were set. For a copy that is
//! made while the game is played, a hundred thousand of them would drop that frame.

use ghost_core::ghost::tiles::CellQueue;

use super::{TileNode, is_plain_source};
use crate::scene::PuppetNode;
use crate::scene::copy::LateCells;

/// A layer of a copy, with the cells that it has yet to get.
pub(crate) struct LayerFilling {
    layer: TileNode,
    /// All its cells, as its scene stores them.
    stored: LateCells,
    queue: CellQueue,
}

impl LayerFilling {
    /// One for each layer of `node` that was made without its cells.
    pub(crate) fn all_of(node: &mut PuppetNode) -> impl Iterator<Item = Self> {
        std::mem::take(&mut node.late_cells)
            .into_iter()
            .filter_map(|stored| {
                let layer = TileNode::new(&node.node, &node.class)?;
                let queue = CellQueue::new(layer.layout(), stored.layer, stored.bytes.as_slice());
                Some(Self {
                    layer,
                    stored,
                    queue,
                })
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
            node.set(&self.stored.property, &self.stored.value);
            self.layer.keep_plain_tiles();
        }
    }
}
