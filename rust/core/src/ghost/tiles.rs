//! A tile map's changes, as channels of square chunks so that one changed cell costs little.

use std::collections::BTreeMap;

use crate::Value;
use crate::value::IntShape;

/// After a key and a colon, the start of a chunk's channel name. Its `x,y` follow, and then
/// `,layer` unless that is 0.
pub const CHUNK_PREFIX: &str = "@tiles/";

/// Cells along a chunk's side.
const SIDE: i32 = 16;

/// A cell's x, y and layer. In a `GridMap` they are x, z and height.
pub type Cell = [i32; 3];

/// A source, atlas x and y, and alternative. In a `GridMap`, an item, its orientation and two zeros.
pub type Tile = [i32; 4];

/// What an empty cell holds.
pub const NO_TILE: Tile = [-1; 4];

/// The cells of one node that hold a tile.
#[derive(Debug, Clone, Default)]
pub struct TileGrid(BTreeMap<Cell, Tile>);

impl TileGrid {
    /// Reads the layers of a tile map, as Godot stores them: six 16-bit numbers a cell.
    pub fn from_layers<'a>(layers: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let cells = layers.into_iter().zip(0..).flat_map(|(bytes, layer)| {
            stored_cells(bytes).map(move |[x, y, tile @ ..]| ([x, y, layer], tile))
        });
        // An erased cell stays in the data until the layer next updates.
        Self(cells.filter(|(_, tile)| tile[0] != -1).collect())
    }

    /// Reads a `GridMap`'s cells: x, y, z, padding, the item, and its orientation in the low five bits.
    pub fn from_grid_map(bytes: &[u8]) -> Self {
        let cell =
            |[x, y, z, _, item, turn]: [i32; 6]| ([x, z, y], [item & 0xffff, turn & 31, 0, 0]);
        Self(stored_cells(bytes).map(cell).collect())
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
            let numbers = chunks.entry(chunk_of(*cell)).or_default();
            numbers.extend(cell[..2].iter().chain(tile));
        }
        let named = |(chunk, numbers): (Cell, _)| {
            let name = match chunk {
                [x, y, 0] => format!("{CHUNK_PREFIX}{x},{y}"),
                [x, y, layer] => format!("{CHUNK_PREFIX}{x},{y},{layer}"),
            };
            (name, Value::Ints(IntShape::PackedInt32Array, numbers))
        };
        chunks.into_iter().map(named).collect()
    }
}

fn stored_cells(bytes: &[u8]) -> impl Iterator<Item = [i32; 6]> {
    let number = |cell: &[u8], at: usize| i16::from_le_bytes([cell[2 * at], cell[2 * at + 1]]);
    (bytes.chunks_exact(12)).map(move |cell| std::array::from_fn(|at| number(cell, at).into()))
}

fn chunk_of([x, y, layer]: Cell) -> Cell {
    [x.div_euclid(SIDE), y.div_euclid(SIDE), layer]
}

/// The value of a chunk with no change.
pub fn unchanged_chunk() -> Value {
    Value::Ints(IntShape::PackedInt32Array, Vec::new())
}

/// The cells of a chunk's value. However long a stranger made it, they are no more than a chunk has,
/// and none is outside the chunk that `name`, the part after [`CHUNK_PREFIX`], says.
pub fn cells_of<'a>(name: &str, value: &'a Value) -> impl Iterator<Item = (Cell, Tile)> + use<'a> {
    let parts: Option<Vec<i16>> = name.split(',').map(|part| part.parse().ok()).collect();
    let chunk = match parts.as_deref() {
        Some(&[x, y]) => Some([x, y, 0].map(i32::from)),
        Some(&[x, y, layer]) => Some([x, y, layer].map(i32::from)),
        _ => None,
    };
    let layer = chunk.map_or(0, |chunk| chunk[2]);
    let numbers = match value {
        Value::Ints(_, numbers) => numbers.as_slice(),
        _ => &[],
    };
    let cells = numbers.chunks_exact(6).take((SIDE * SIDE) as usize);
    cells
        .map(move |n| ([n[0], n[1], layer], [n[2], n[3], n[4], n[5]]))
        .filter(move |(cell, _)| Some(chunk_of(*cell)) == chunk)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(cells: &[[i16; 6]]) -> Vec<u8> {
        let numbers = cells.as_flattened().iter();
        numbers.flat_map(|number| number.to_le_bytes()).collect()
    }

    fn grid(cells: &[[i16; 6]]) -> TileGrid {
        TileGrid::from_layers([bytes(cells).as_slice()])
    }

    #[test]
    fn a_grid_map_has_chunks_for_each_height() {
        let grid = TileGrid::from_grid_map(&bytes(&[[17, -2, 3, 0, 5, 22]]));
        let changes = grid.changes_from(&TileGrid::default());
        assert_eq!(
            Vec::from_iter(cells_of("1,0,-2", &changes["@tiles/1,0,-2"])),
            [([17, 3, -2], [5, 22, 0, 0])]
        );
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
            [([-1, 5, 0], NO_TILE), ([20, 1, 0], [2, 0, 0, 0])]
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
