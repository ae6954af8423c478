//! A tile map's changes, as channels of square chunks so that one changed cell costs little.

use std::collections::BTreeMap;

use crate::Value;
use crate::value::IntShape;

/// After a key and a colon, the start of a chunk's channel name. Its `x,y` follow.
pub const CHUNK_PREFIX: &str = "@tiles/";

/// Cells along a chunk's side.
const SIDE: i32 = 16;

/// A cell's x and y.
pub type Cell = [i32; 2];

/// A source, atlas x and y, and alternative.
pub type Tile = [i32; 4];

/// What an empty cell holds.
pub const NO_TILE: Tile = [-1; 4];

/// The cells of one layer that hold a tile.
#[derive(Debug, Clone, Default)]
pub struct TileGrid(BTreeMap<Cell, Tile>);

impl TileGrid {
    /// Reads a `TileMapLayer`'s `tile_map_data`: two bytes of version, then six 16-bit numbers a cell.
    pub fn from_layer_data(bytes: &[u8]) -> Self {
        let cells = bytes
            .get(2..)
            .unwrap_or_default()
            .chunks_exact(12)
            .map(|cell| {
                let at = |index: usize| {
                    i32::from(i16::from_le_bytes([cell[2 * index], cell[2 * index + 1]]))
                };
                ([at(0), at(1)], [at(2), at(3), at(4), at(5)])
            });
        // An erased cell stays in the data until the layer next updates.
        Self(cells.filter(|(_, tile)| tile[0] != -1).collect())
    }

    /// The tile in a cell.
    pub fn get(&self, cell: Cell) -> Tile {
        self.0.get(&cell).copied().unwrap_or(NO_TILE)
    }

    /// For each chunk that differs from `original`, its channel's name after the colon and its value.
    pub fn changes_from(&self, original: &Self) -> BTreeMap<String, Value> {
        let changed = self
            .0
            .iter()
            .filter(|(cell, tile)| original.get(**cell) != **tile);
        let erased = original.0.keys().filter(|cell| !self.0.contains_key(*cell));
        let mut chunks: BTreeMap<Cell, Vec<i32>> = BTreeMap::new();
        for (cell, tile) in changed.chain(erased.map(|cell| (cell, &NO_TILE))) {
            let numbers = chunks
                .entry(cell.map(|at| at.div_euclid(SIDE)))
                .or_default();
            numbers.extend(cell.iter().chain(tile));
        }
        let named = |([x, y], numbers): (Cell, _)| {
            (
                format!("{CHUNK_PREFIX}{x},{y}"),
                Value::Ints(IntShape::PackedInt32Array, numbers),
            )
        };
        chunks.into_iter().map(named).collect()
    }
}

/// The value of a chunk with no change.
pub fn unchanged_chunk() -> Value {
    Value::Ints(IntShape::PackedInt32Array, Vec::new())
}

/// The cells of a chunk's value. However long a stranger made it, they are no more than a chunk has,
/// and none is outside the chunk that `name`, the part after [`CHUNK_PREFIX`], says.
pub fn cells_of<'a>(name: &str, value: &'a Value) -> impl Iterator<Item = (Cell, Tile)> + use<'a> {
    let chunk = name
        .split_once(',')
        .and_then(|(x, y)| Some([x.parse::<i16>().ok()?, y.parse().ok()?].map(i32::from)));
    let numbers = match value {
        Value::Ints(_, numbers) => numbers.as_slice(),
        _ => &[],
    };
    let cells = numbers.chunks_exact(6).take((SIDE * SIDE) as usize);
    cells
        .map(|n| ([n[0], n[1]], [n[2], n[3], n[4], n[5]]))
        .filter(move |(cell, _)| Some(cell.map(|at| at.div_euclid(SIDE))) == chunk)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(cells: &[[i16; 6]]) -> TileGrid {
        let numbers = cells
            .as_flattened()
            .iter()
            .flat_map(|number| number.to_le_bytes());
        TileGrid::from_layer_data(&[0, 0].into_iter().chain(numbers).collect::<Vec<_>>())
    }

    #[test]
    fn only_changed_cells_are_kept_each_in_its_chunk() {
        let before = grid(&[[0, 0, 1, 2, 3, 0], [-1, 5, 1, 0, 0, 0]]);
        let after = grid(&[
            [0, 0, 1, 2, 3, 0],
            [20, 1, 2, 0, 0, 0],
            [-1, 5, -1, -1, -1, -1],
        ]);
        let changes = after.changes_from(&before);
        let cells = changes
            .iter()
            .flat_map(|(name, value)| cells_of(&name[CHUNK_PREFIX.len()..], value));
        assert_eq!(
            cells.collect::<Vec<_>>(),
            [([-1, 5], NO_TILE), ([20, 1], [2, 0, 0, 0])]
        );
    }

    #[test]
    fn a_forged_chunk_stays_within_itself() {
        let value = Value::Ints(
            IntShape::PackedInt32Array,
            [[1, 1, 0, 0, 0, 0], [99, 1, 0, 0, 0, 0]]
                .repeat(9000)
                .concat(),
        );
        assert_eq!(cells_of("0,0", &value).count(), 128);
        assert_eq!(cells_of("x", &value).count(), 0);
    }
}
