//! The nodes that hold cells, read and set in one way.

use ghost_core::ghost::tiles::{Cell, NO_TILE, Tile, TileGrid};
use godot::classes::{TileMap, TileMapLayer, TileSet};
use godot::prelude::*;

/// After a key and a colon, the name under which rest values keep [`TileNode::data`].
pub(crate) const TILE_DATA: &str = "@tile_data";

/// The cells of each layer, as the engine stores them.
pub(crate) type TileData = Array<PackedByteArray>;

pub(crate) enum TileNode {
    Layer(Gd<TileMapLayer>),
    /// The older node, which holds several layers.
    Map(Gd<TileMap>),
    /// A `GridMap`. It is called by name, as an engine may be built without the class.
    Grid(Gd<Node>),
}

impl TileNode {
    pub(crate) fn new(node: &Gd<Node>) -> Option<Self> {
        match_class! { node.clone(),
            layer @ TileMapLayer => Some(Self::Layer(layer)),
            map @ TileMap => Some(Self::Map(map)),
            other => other.is_class("GridMap").then(|| Self::Grid(other)),
        }
    }

    pub(crate) fn is_alive(&self) -> bool {
        match self {
            Self::Layer(layer) => layer.is_instance_valid(),
            Self::Map(map) => map.is_instance_valid(),
            Self::Grid(grid) => grid.is_instance_valid(),
        }
    }

    pub(crate) fn data(&self) -> TileData {
        let bytes = |numbers: Variant| {
            let numbers = numbers.try_to::<PackedInt32Array>().unwrap_or_default();
            numbers.to_byte_array()
        };
        match self {
            Self::Layer(layer) => [layer.get_tile_map_data_as_array()].into_iter().collect(),
            Self::Map(map) => (0..map.get_layers_count())
                .map(|layer| bytes(map.get(&format!("layer_{layer}/tile_data"))))
                .collect(),
            Self::Grid(grid) => {
                let data = grid.get("data").try_to::<VarDictionary>();
                data.into_iter()
                    .map(|data| bytes(data.get_or_nil("cells")))
                    .collect()
            }
        }
    }

    /// The cells in the `data` of a node of this class.
    pub(crate) fn cells(&self, data: &TileData) -> TileGrid {
        /// A `TileMapLayer`'s data starts with its version.
        const VERSION_BYTES: usize = 2;
        let layers = Vec::from_iter(data.iter_shared());
        let mut layers = layers.iter().map(PackedByteArray::as_slice);
        match self {
            Self::Layer(_) => {
                TileGrid::from_layers(layers.filter_map(|it| it.get(VERSION_BYTES..)))
            }
            Self::Map(_) => TileGrid::from_layers(layers),
            Self::Grid(_) => TileGrid::from_grid_map(layers.next().unwrap_or_default()),
        }
    }

    /// Sets a cell that a file names. It is left empty if the tile is not one that is only drawn.
    pub(crate) fn set_cell(&mut self, [x, y, layer]: Cell, tile: Tile) {
        /// The engine looks an orientation up without a check.
        const ORIENTATIONS: std::ops::Range<i32> = 0..24;
        let is_plain = match self {
            Self::Grid(_) => ORIENTATIONS.contains(&tile[1]),
            _ => self
                .tile_set()
                .is_some_and(|tiles| is_plain_source(&tiles, tile[0])),
        };
        let [source, column, row, alternative] = if is_plain { tile } else { NO_TILE };
        let (place, atlas) = (Vector2i::new(x, y), Vector2i::new(column, row));
        match self {
            Self::Layer(node) if layer == 0 => {
                let cell = node.set_cell_ex(place).source_id(source);
                cell.atlas_coords(atlas)
                    .alternative_tile(alternative)
                    .done();
            }
            Self::Map(map) if (0..map.get_layers_count()).contains(&layer) => {
                let cell = map.set_cell_ex(layer, place).source_id(source);
                cell.atlas_coords(atlas)
                    .alternative_tile(alternative)
                    .done();
            }
            Self::Grid(grid) => {
                let arguments = vslice![Vector3i::new(x, layer, y), source, column.max(0)];
                grid.call("set_cell_item", arguments);
            }
            Self::Layer(_) | Self::Map(_) => {}
        }
    }

    /// Erases the tiles that come from a collection of scenes, before the engine instantiates them,
    /// scripts and all. A recording has those as nodes.
    pub(crate) fn keep_plain_tiles(&mut self) {
        let Some(tiles) = self.tile_set() else { return };
        let sources = (0..tiles.get_source_count()).map(|index| tiles.get_source_id(index));
        for source in sources.filter(|source| !is_plain_source(&tiles, *source)) {
            match self {
                Self::Layer(layer) => {
                    let cells = layer.get_used_cells_by_id_ex().source_id(source).done();
                    cells.iter_shared().for_each(|cell| layer.erase_cell(cell));
                }
                Self::Map(map) => {
                    for layer in 0..map.get_layers_count() {
                        let cells = map.get_used_cells_by_id_ex(layer).source_id(source).done();
                        cells
                            .iter_shared()
                            .for_each(|cell| map.erase_cell(layer, cell));
                    }
                }
                Self::Grid(_) => {}
            }
        }
    }

    fn tile_set(&self) -> Option<Gd<TileSet>> {
        match self {
            Self::Layer(layer) => layer.get_tile_set(),
            Self::Map(map) => map.get_tileset(),
            Self::Grid(_) => None,
        }
    }
}

fn is_plain_source(tiles: &Gd<TileSet>, source: i32) -> bool {
    let source = tiles.has_source(source).then(|| tiles.get_source(source));
    source
        .flatten()
        .is_some_and(|it| it.is_class("TileSetAtlasSource"))
}
