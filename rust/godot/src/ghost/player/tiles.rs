//! Sets the cells of one tile map or `GridMap` that a clip says were changed.

use ghost_core::ghost::Ghost;
use ghost_core::ghost::tiles::{CHUNK_PREFIX, TileGrid, cells_of};

use super::reader::{ChannelFinder, ChannelReader};
use crate::ghost::puppet::TileNode;
use crate::ghost::resources::ResourceFinder;

pub(super) struct TileDriver {
    node: TileNode,
    original: TileGrid,
    /// Each chunk's name, and the index of the value that is shown.
    chunks: Vec<(String, ChannelReader, Option<usize>)>,
}

impl TileDriver {
    pub(super) fn new(
        channels: &mut ChannelFinder,
        finder: &mut ResourceFinder,
        key: &str,
        node: TileNode,
    ) -> Option<Self> {
        // A full chunk is 256 cells. The engine keeps some hundred bytes for a tile, and a mesh and a
        // shape for an item of a grid.
        let chunk_cost = if matches!(node, TileNode::Grid(_)) {
            8
        } else {
            4
        };
        let mut chunks = channels.claim_all(&format!("{key}:{CHUNK_PREFIX}"));
        if let Some(affordable) = chunks.iter().position(|_| !finder.afford(chunk_cost)) {
            chunks.truncate(affordable);
            channels.report(format!("some tiles of {key}"));
        }
        (!chunks.is_empty()).then(|| Self {
            original: node.cells(&node.data()),
            chunks: chunks
                .into_iter()
                .map(|(name, reader)| (name, reader, None))
                .collect(),
            node,
        })
    }

    /// With no tick, the node gets its own cells back.
    pub(super) fn apply(&mut self, ghost: &Ghost, tick: Option<f64>) {
        for (name, reader, shown) in &mut self.chunks {
            let index = tick.and_then(|tick| reader.index(ghost, tick));
            let last = std::mem::replace(shown, index);
            if last == index || !self.node.is_alive() {
                continue;
            }
            let cells = |index: Option<usize>| {
                index
                    .into_iter()
                    .flat_map(|index| cells_of(name, &reader.values(ghost)[index]))
            };
            let restored = cells(last).map(|(cell, _)| (cell, self.original.get(cell)));
            for (cell, tile) in restored.chain(cells(index)) {
                self.node.set_cell(cell, tile);
            }
        }
    }
}
