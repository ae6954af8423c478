//! A tile map's changes, as channels of square chunks so that one changed cell costs little.
//!
//! A chunk's value lists all its cells that differ from the scene's. So any tick can be shown from
//! the scene and one value of each chunk, with no history.

use std::collections::{BTreeMap, BTreeSet, HashMap};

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

/// How the engine stores a node's cells. Each takes six 16-bit numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CellLayout {
    /// x, y, source, atlas x, atlas y and alternative.
    TileMap,
    /// The same, after two bytes of version.
    TileMapLayer,
    /// x, y, z, padding, the item, and its orientation in the low five bits.
    GridMap,
}

/// One cell as the engine stores it.
type StoredCell = [u8; 12];

impl CellLayout {
    /// The property in which a scene stores the cells of a layer.
    pub fn property_of(self, layer: i32) -> String {
        match self {
            Self::TileMap => format!("layer_{layer}/tile_data"),
            Self::TileMapLayer => "tile_map_data".into(),
            Self::GridMap => "data".into(),
        }
    }

    /// The layer whose cells a scene stores in `property`, if any.
    pub fn layer_in(self, property: &str) -> Option<i32> {
        let number = property.trim_matches(|letter: char| !letter.is_ascii_digit());
        let layer = number.parse().unwrap_or(0);
        (self.property_of(layer) == property).then_some(layer)
    }

    /// The whole cells among a layer's bytes.
    fn cells(self, bytes: &[u8]) -> &[StoredCell] {
        let start = if self == Self::TileMapLayer { 2 } else { 0 };
        bytes.get(start..).unwrap_or_default().as_chunks().0
    }

    /// Where a cell of the layer `layer` is, and what it holds.
    fn read(self, stored: &StoredCell, layer: i32) -> (Cell, Tile) {
        let number = |at: usize| i16::from_le_bytes([stored[2 * at], stored[2 * at + 1]]).into();
        match (self, std::array::from_fn::<i32, 6, _>(number)) {
            (Self::GridMap, [x, y, z, _, item, turn]) => {
                ([x, z, y], [item & 0xffff, turn & 31, 0, 0])
            }
            // An erased cell stays in the data until the layer next updates.
            (_, [x, y, -1, ..]) => ([x, y, layer], NO_TILE),
            (_, [x, y, tile @ ..]) => ([x, y, layer], tile),
        }
    }
}

/// The cells of one node.
#[derive(Debug, Clone, Default)]
pub struct TileGrid(HashMap<Cell, Tile>);

impl TileGrid {
    /// Reads the stored bytes of each layer.
    pub fn new<'a>(layout: CellLayout, layers: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let cells = layers.into_iter().zip(0..).flat_map(|(bytes, layer)| {
            layout
                .cells(bytes)
                .iter()
                .map(move |stored| layout.read(stored, layer))
        });
        Self(cells.collect())
    }

    /// The tile in a cell.
    pub fn get(&self, cell: Cell) -> Tile {
        self.0.get(&cell).copied().unwrap_or(NO_TILE)
    }
}

/// The cells of one layer, to be handed out a few at a time.
///
/// They come chunk by chunk, since the engine draws a chunk anew whenever it gains a cell.
#[derive(Debug)]
pub struct CellQueue {
    layout: CellLayout,
    layer: i32,
    cells: Vec<StoredCell>,
}

impl CellQueue {
    /// Reads the stored bytes of the layer `layer`.
    pub fn new(layout: CellLayout, layer: i32, bytes: &[u8]) -> Self {
        let mut cells = layout.cells(bytes).to_vec();
        // The stable sort is the quicker one on rows that were painted in order.
        cells.sort_by_key(|stored| chunk_of(layout.read(stored, layer).0));
        Self {
            layout,
            layer,
            cells,
        }
    }

    /// Takes `count` of them out, or all that are left.
    pub fn take(&mut self, count: usize) -> impl Iterator<Item = (Cell, Tile)> {
        let taken = self.cells.drain(self.cells.len().saturating_sub(count)..);
        taken.map(|stored| self.layout.read(&stored, self.layer))
    }

    /// Whether all have been taken.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }
}

/// The cells of one node that differ from its scene's.
#[derive(Debug, Default)]
pub struct TileChanges {
    /// By chunk and cell, the scene's tile and the present one.
    chunks: BTreeMap<Cell, BTreeMap<Cell, (Tile, Tile)>>,
    /// The chunks that have been touched since they were last taken.
    touched: BTreeSet<Cell>,
}

impl TileChanges {
    /// Forgets what has been noted, and notes what differs between the scene's cells and the present
    /// ones, which `layers` has for each layer. Only the chunks that this changes count as touched.
    pub fn compare_anew<'a>(
        &mut self,
        layout: CellLayout,
        layers: impl IntoIterator<Item = [&'a [u8]; 2]>,
    ) {
        let mut found = Self::default();
        for ([saved, now], layer) in layers.into_iter().zip(0..) {
            found.compare(layout, layer, saved, now);
        }
        for cells in found.chunks.values_mut() {
            cells.retain(|_, (original, tile)| original != tile);
        }
        let cells_in = |changes: &Self, chunk: &Cell| {
            changes
                .chunks
                .get(chunk)
                .filter(|it| !it.is_empty())
                .cloned()
        };
        let chunks = self.chunks.keys().chain(found.chunks.keys());
        let differing = chunks.filter(|chunk| cells_in(self, chunk) != cells_in(&found, chunk));
        let differing: Vec<Cell> = differing.copied().collect();
        self.touched.extend(differing);
        self.chunks = found.chunks;
    }

    /// Notes what differs between two readings of a layer, the first of which was the scene's.
    ///
    /// The engine lists cells in the order in which they were added, so one pass over both finds those
    /// that were erased, changed and added. Any other order gives the same result more slowly.
    fn compare(&mut self, layout: CellLayout, layer: i32, before: &[u8], now: &[u8]) {
        if before == now {
            return;
        }
        let mut left = layout.cells(now);
        for stored in layout.cells(before) {
            if left.first() == Some(stored) {
                left = &left[1..];
                continue;
            }
            let (cell, old) = layout.read(stored, layer);
            match left.first().map(|next| layout.read(next, layer)) {
                Some((same, new)) if same == cell => {
                    self.change(cell, old, new);
                    left = &left[1..];
                }
                _ => self.change(cell, old, NO_TILE),
            }
        }
        for (cell, new) in left.iter().map(|stored| layout.read(stored, layer)) {
            self.change(cell, NO_TILE, new);
        }
    }

    /// Makes every cell the scene's again.
    pub fn take_back(&mut self) {
        self.touched
            .extend(std::mem::take(&mut self.chunks).into_keys());
    }

    /// For each chunk that may have changed, its channel's name after the colon and its value.
    pub fn take_chunks(&mut self) -> Vec<(String, Value)> {
        let named = |chunk: Cell| {
            let cells = self.chunks.entry(chunk).or_default();
            cells.retain(|_, (original, tile)| original != tile);
            let numbers = cells
                .iter()
                .flat_map(|(cell, (_, tile))| cell[..2].iter().chain(tile));
            let name = match chunk {
                [x, y, 0] => format!("{CHUNK_PREFIX}{x},{y}"),
                [x, y, layer] => format!("{CHUNK_PREFIX}{x},{y},{layer}"),
            };
            (
                name,
                Value::Ints(IntShape::PackedInt32Array, numbers.copied().collect()),
            )
        };
        std::mem::take(&mut self.touched)
            .into_iter()
            .map(named)
            .collect()
    }

    /// Notes a cell's new tile. `old` counts only at its first change, when it is the scene's.
    pub fn change(&mut self, cell: Cell, old: Tile, new: Tile) {
        let chunk = chunk_of(cell);
        self.touched.insert(chunk);
        self.chunks
            .entry(chunk)
            .or_default()
            .entry(cell)
            .or_insert((old, new))
            .1 = new;
    }
}

/// The chunk's own x and y, counted in chunks, and the cell's layer.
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

    fn changed(changes: &mut TileChanges) -> Vec<(Cell, Tile)> {
        let chunks = changes.take_chunks();
        let cells = chunks
            .iter()
            .flat_map(|(name, value)| cells_of(&name[CHUNK_PREFIX.len()..], value));
        cells.collect()
    }

    #[test]
    fn a_grid_map_has_chunks_for_each_height() {
        let mut changes = TileChanges::default();
        changes.compare(
            CellLayout::GridMap,
            0,
            &[],
            &bytes(&[[17, -2, 3, 0, 5, 22]]),
        );
        assert_eq!(changed(&mut changes), [([17, 3, -2], [5, 22, 0, 0])]);
    }

    #[test]
    fn only_changed_cells_are_kept_in_whatever_order_they_are_stored() {
        let [kept, dug, moved] = [[0, 0, 1, 2, 3, 0], [-1, 5, 1, 0, 0, 0], [3, 3, 1, 0, 0, 0]];
        let before = bytes(&[moved, kept, dug]);
        let after = bytes(&[kept, [-1, 5, -1, -1, -1, -1], [20, 1, 2, 0, 0, 0], moved]);
        let mut changes = TileChanges::default();
        changes.compare(CellLayout::TileMap, 0, &before, &after);
        assert_eq!(
            changed(&mut changes),
            [([-1, 5, 0], NO_TILE), ([20, 1, 0], [2, 0, 0, 0])]
        );
        changes.compare(CellLayout::TileMap, 0, &after, &before);
        assert_eq!(changed(&mut changes), []);
    }

    #[test]
    fn comparing_anew_touches_only_what_is_not_known() {
        let saved = bytes(&[[0, 0, 1, 0, 0, 0], [40, 0, 1, 0, 0, 0]]);
        let mut changes = TileChanges::default();
        changes.change([0, 0, 0], [1, 0, 0, 0], NO_TILE);
        assert_eq!(changed(&mut changes), [([0, 0, 0], NO_TILE)]);
        changes.compare_anew(CellLayout::TileMap, [[&saved[..], &[]]]);
        assert_eq!(changed(&mut changes), [([40, 0, 0], NO_TILE)]);
        changes.compare_anew(CellLayout::TileMap, [[&saved[..], &saved[..]]]);
        assert_eq!(changes.take_chunks().len(), 2);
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
