//! Sets the cells of one `TileMapLayer` that a clip says were changed.

use ghost_core::ghost::Ghost;
use ghost_core::ghost::tiles::{CHUNK_PREFIX, Cell, NO_TILE, Tile, TileGrid, cells_of};
use godot::classes::TileMapLayer;
use godot::prelude::*;

use super::reader::{ChannelFinder, ChannelReader};
use crate::ghost::puppet::is_plain_tile_source;
use crate::ghost::resources::ResourceFinder;

pub(super) struct TileDriver {
    layer: Gd<TileMapLayer>,
    original: TileGrid,
    /// Each chunk's name, and the index of the value that is shown.
    chunks: Vec<(String, ChannelReader, Option<usize>)>,
}

impl TileDriver {
    pub(super) fn new(
        channels: &mut ChannelFinder,
        finder: &mut ResourceFinder,
        key: &str,
        layer: Gd<TileMapLayer>,
    ) -> Option<Self> {
        /// A full chunk is 256 cells, which the engine keeps some hundred bytes for each.
        const CHUNK_COST: usize = 4;
        let mut chunks = channels.claim_all(&format!("{key}:{CHUNK_PREFIX}"));
        if let Some(affordable) = chunks.iter().position(|_| !finder.afford(CHUNK_COST)) {
            chunks.truncate(affordable);
            channels.report(format!("some tiles of {key}"));
        }
        (!chunks.is_empty()).then(|| Self {
            original: TileGrid::from_layer_data(layer.get_tile_map_data_as_array().as_slice()),
            chunks: chunks
                .into_iter()
                .map(|(name, reader)| (name, reader, None))
                .collect(),
            layer,
        })
    }

    /// With no tick, the layer gets its own cells back.
    pub(super) fn apply(&mut self, ghost: &Ghost, tick: Option<f64>) {
        for (name, reader, shown) in &mut self.chunks {
            let index = tick.and_then(|tick| reader.index(ghost, tick));
            let last = std::mem::replace(shown, index);
            if last == index || !self.layer.is_instance_valid() {
                continue;
            }
            let cells = |index: Option<usize>| {
                index
                    .into_iter()
                    .flat_map(|index| cells_of(name, &reader.values(ghost)[index]))
            };
            let restored = cells(last).map(|(cell, _)| (cell, self.original.get(cell)));
            for (cell, tile) in restored.chain(cells(index)) {
                set_cell(&mut self.layer, cell, tile);
            }
        }
    }
}

fn set_cell(layer: &mut Gd<TileMapLayer>, [x, y]: Cell, tile: Tile) {
    let [source, column, row, alternative] = if is_plain_tile_source(layer, tile[0]) {
        tile
    } else {
        NO_TILE
    };
    let cell = layer.set_cell_ex(Vector2i::new(x, y)).source_id(source);
    cell.atlas_coords(Vector2i::new(column, row))
        .alternative_tile(alternative)
        .done();
}
