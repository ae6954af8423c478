//! The cells of tile maps and of a `GridMap`. A clip holds those that differ from the scene's.
//!
//! Reading all cells takes milliseconds in a large map, so it is done once, and from then on
//! [`edits`] tells of what scripts change.
//!
//! A channel holds one chunk of 16 by 16 cells, and each of its values lists all the cells of that
//! chunk that differ from the scene's. So a player can go from any value to any other, in either
//! direction. The core's `ghost/tiles` has the encoding, and [`TileNode`] hides the differences
//! between the three classes.

mod edits;
mod filling;
mod grid_library;

use std::cell::RefCell;
use std::rc::Rc;

use ghost_core::ghost::Ghost;
use ghost_core::ghost::tiles::{
    CHUNK_PREFIX, Cell, CellLayout, NO_TILE, Tile, TileChanges, TileGrid, cells_of, unchanged_chunk,
};
use ghost_core::scene::channel_name::channel;
use ghost_core::scene::cost::{GRID_CHUNK_COST, TILE_CHUNK_COST};
use ghost_core::scene::reader::ChannelReader;
use godot::classes::{TileMap, TileMapLayer, TileSet};
use godot::prelude::*;

use super::{
    ApplyPhase, Driver, NodeKind, Posing, ReadTurn, RecordedNode, RunBinding, SampleOutput,
    Sampler, SamplerPace, Takeover,
};
use crate::scene::{ClassInfo, PuppetNode};
use edits::{EditLog, Edits};
pub(crate) use filling::LayerFilling;

/// The kind of cells.
pub(super) struct Tiles;

impl NodeKind for Tiles {
    /// Only a clip has them.
    fn sampler(&self, node: &RecordedNode, _: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        if !node.is_in_clip() {
            return None;
        }
        let tiles = TileNode::new(node.node, node.class)?;
        let log = EditLog::shared();
        let edits = log.follow(node.node.instance_id_unchecked());
        // The game may have changed any cell before now.
        edits.borrow_mut().has_others = true;
        Some(Box::new(TileSampler {
            log,
            edits,
            saved: tiles.data(|name| node.rest().other(name).cloned().unwrap_or_default()),
            node: tiles,
            key: node.key.clone(),
            changes: TileChanges::default(),
            wait: 0,
        }))
    }

    /// A copy's tiles neither collide nor spawn scenes.
    fn take_over(&self, node: &PuppetNode, takeover: &mut Takeover) {
        if takeover.target.is_copy()
            && let Some(mut tiles) = TileNode::new(&node.node, &node.class)
        {
            let layers = match &tiles {
                TileNode::Layer(layer) => vec![layer.clone()],
                // The older node has no such switches, and is made of hidden layers that do.
                TileNode::Map(map) => hidden_layers(map).collect(),
                TileNode::Grid(_) => return grid_library::remove_shapes(node),
            };
            for mut layer in layers {
                layer.set_collision_enabled(false);
                layer.set_navigation_enabled(false);
            }
            tiles.keep_plain_tiles();
        }
    }

    /// A `GridMap`'s library has to be kept up with the game's.
    fn binds_every(&self, class: &ClassInfo) -> bool {
        class.is("GridMap")
    }

    /// Each chunk is charged for as if it were full, and those past the limit are reported.
    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        let Some(tiles) = TileNode::new(&node.node, &node.class) else {
            return;
        };
        let cost = if matches!(tiles, TileNode::Grid(_)) {
            grid_library::keep_up(node);
            GRID_CHUNK_COST
        } else {
            TILE_CHUNK_COST
        };
        let mut chunks = binding.channels.claim_all(&node.key, CHUNK_PREFIX);
        if let Some(affordable) = chunks.iter().position(|_| !binding.resources.afford(cost)) {
            chunks.truncate(affordable);
            binding
                .channels
                .report(format!("some tiles of {}", node.key));
        }
        if binding.target.is_clip() && !chunks.is_empty() {
            let data = tiles.present_data();
            let layers = data.iter().map(PackedByteArray::as_slice);
            let chunk = |(name, reader): (&str, _)| ShownChunk {
                name: name.to_owned(),
                reader,
                shown: None,
            };
            binding.add(TileDriver {
                original: TileGrid::new(tiles.layout(), layers),
                chunks: chunks.into_iter().map(chunk).collect(),
                node: tiles,
            });
        }
    }
}

/// Erases the tiles of `node` that come from a collection of scenes, before the engine instantiates
/// them, scripts and all. A recording has those as nodes.
pub(super) fn keep_plain_tiles(node: &Gd<Node>) {
    if let Some(mut tiles) = TileNode::new(node, &ClassInfo::of(node)) {
        tiles.keep_plain_tiles();
    }
}

/// Follows the cells of one node.
struct TileSampler {
    node: TileNode,
    key: Rc<str>,
    log: Rc<EditLog>,
    /// What has been heard since the last sample.
    edits: Rc<RefCell<Edits>>,
    /// The cells of each layer as the node's scene stores them.
    saved: Vec<PackedByteArray>,
    /// The cells that are known to differ from `saved`.
    changes: TileChanges,
    /// Samples to let pass before all cells are compared again.
    wait: usize,
}

impl TileSampler {
    /// Finds all that differs from the scene anew. That costs in proportion to the cells, so the
    /// larger the node is, the longer the next time has to wait.
    fn compare_all(&mut self) {
        /// About a thousand cells, at twelve bytes each, for every sample of waiting.
        const BYTES_PER_SAMPLE: usize = 12 * 1000;
        const LONGEST_WAIT: usize = 14;
        let data = self.node.present_data();
        let bytes: usize = data.iter().map(PackedByteArray::len).sum();
        self.wait = (bytes / BYTES_PER_SAMPLE).min(LONGEST_WAIT);
        let layers = (0..data.len().max(self.saved.len())).map(|layer| {
            [&self.saved, &data].map(|it| it.get(layer).map_or(&[][..], PackedByteArray::as_slice))
        });
        self.changes.compare_anew(self.node.layout(), layers);
    }

    /// Writes the chunks that have been touched since the last call.
    fn write(&mut self, out: &mut SampleOutput) {
        for (name, value) in self.changes.take_chunks() {
            out.set_step(&channel(&self.key, &name), unchanged_chunk(), value);
        }
    }
}

impl Sampler for TileSampler {
    /// Where not all edits can be heard, all cells are compared whenever that is due.
    fn read(&mut self, out: &mut SampleOutput, _: ReadTurn) -> SamplerPace {
        let Edits { cells, has_others } = self.edits.take();
        for (cell, before, after) in cells {
            self.changes.change(cell, before, after);
        }
        let is_due = self.wait == 0 || out.is_thorough;
        self.wait = self.wait.saturating_sub(1);
        if !is_due {
            // The mark is put back, so that the comparison is made once the wait is over.
            self.edits.borrow_mut().has_others = has_others;
        } else if (has_others || !self.log.hears_all) && self.node.node().is_some() {
            self.compare_all();
        }
        self.write(out);
        SamplerPace::EverySample
    }

    /// The next node in its place starts from the scene's cells.
    fn end(&mut self, out: &mut SampleOutput) {
        self.changes.take_back();
        self.write(out);
    }
}

/// One channel of cells, while it is played.
struct ShownChunk {
    /// What follows the prefix in its channel's name, which says where the chunk is.
    name: String,
    reader: ChannelReader,
    /// The index of the channel's value that is shown. `None` while the chunk has the copy's own
    /// cells.
    shown: Option<usize>,
}

/// Sets the cells of one node that the run has changed, chunk by chunk.
struct TileDriver {
    node: TileNode,
    /// The copy's own cells, which come back where a chunk stops changing them.
    original: TileGrid,
    chunks: Vec<ShownChunk>,
}

impl TileDriver {
    /// Gives each chunk its cells at `tick`. With `None`, the node gets its own cells back.
    fn show(&mut self, ghost: &Ghost, tick: Option<f64>) {
        for ShownChunk {
            name,
            reader,
            shown,
        } in &mut self.chunks
        {
            let index = tick.and_then(|tick| reader.index(ghost, tick));
            let last = std::mem::replace(shown, index);
            if last == index || self.node.node().is_none() {
                continue;
            }
            let cells = |index: Option<usize>| {
                index
                    .into_iter()
                    .flat_map(|index| cells_of(name, &reader.values(ghost)[index]))
            };
            // A value lists only what differs from the scene, so the last one's cells are put back
            // first.
            let restored = cells(last).map(|(cell, _)| (cell, self.original.get(cell)));
            for (cell, tile) in restored.chain(cells(index)) {
                self.node.set_cell(cell, tile);
            }
        }
    }
}

impl Driver for TileDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::Contents]
    }

    fn apply(&mut self, _: ApplyPhase, pose: &mut Posing) {
        self.show(pose.ghost, Some(pose.tick));
    }

    fn undo(&mut self, ghost: &Ghost) {
        self.show(ghost, None);
    }
}

/// The nodes that hold cells, read and set in one way.
///
/// It does not keep its node alive. Its methods call the node, so check first that it has not been
/// freed.
pub(crate) enum TileNode {
    /// The node that games have used since Godot 4.3.
    Layer(Gd<TileMapLayer>),
    /// The older node, which holds several layers.
    Map(Gd<TileMap>),
    /// A `GridMap`. It is called by name, as an engine may be built without the class.
    Grid(Gd<Node>),
}

impl TileNode {
    /// `None` for a node of any other class.
    pub(crate) fn new(node: &Gd<Node>, class: &ClassInfo) -> Option<Self> {
        if class.is("TileMapLayer") {
            node.clone().try_cast().ok().map(Self::Layer)
        } else if class.is("TileMap") {
            node.clone().try_cast().ok().map(Self::Map)
        } else {
            class.is("GridMap").then(|| Self::Grid(node.clone()))
        }
    }

    /// The node, unless it has been freed.
    fn node(&self) -> Option<Gd<Node>> {
        let id = match self {
            Self::Layer(layer) => layer.instance_id_unchecked(),
            Self::Map(map) => map.instance_id_unchecked(),
            Self::Grid(grid) => grid.instance_id_unchecked(),
        };
        Gd::try_from_instance_id(id).ok()
    }

    /// How [`Self::data`] is to be read.
    pub(crate) fn layout(&self) -> CellLayout {
        match self {
            Self::Layer(_) => CellLayout::TileMapLayer,
            Self::Map(_) => CellLayout::TileMap,
            Self::Grid(_) => CellLayout::GridMap,
        }
    }

    /// The cells of each layer as the engine stores them, from the properties that `get` gives.
    ///
    /// `get` may read the node itself or what its scene says. A `TileMap` has as many layers as the
    /// node has, and the other two have one.
    pub(crate) fn data(&self, get: impl Fn(&str) -> Variant) -> Vec<PackedByteArray> {
        let bytes = |numbers: Variant| {
            numbers
                .try_to::<PackedInt32Array>()
                .unwrap_or_default()
                .to_byte_array()
        };
        let get = |layer| get(&self.layout().property_of(layer));
        match self {
            Self::Layer(_) => vec![get(0).try_to().unwrap_or_default()],
            Self::Map(map) => (0..map.get_layers_count())
                .map(|layer| bytes(get(layer)))
                .collect(),
            Self::Grid(_) => {
                let data = get(0).try_to::<VarDictionary>().unwrap_or_default();
                vec![bytes(data.get_or_nil("cells"))]
            }
        }
    }

    /// [`Self::data`] of the node itself.
    pub(crate) fn present_data(&self) -> Vec<PackedByteArray> {
        match self {
            Self::Layer(layer) => self.data(|name| layer.get(name)),
            Self::Grid(grid) => self.data(|name| grid.get(name)),
            // Its own property first copies every cell with all that the engine keeps for it. A hidden
            // layer has the same bytes, after two of version.
            Self::Map(map) => hidden_layers(map)
                .map(|layer| layer.get_tile_map_data_as_array().subarray(2..))
                .collect(),
        }
    }

    /// Sets a cell that a file names. It is left empty if the tile set lacks the tile's source or
    /// makes scenes of it, or if a `GridMap` has no such orientation.
    fn set_cell(&mut self, cell: Cell, tile: Tile) {
        /// The engine looks an orientation up without a check.
        const ORIENTATIONS: std::ops::Range<i32> = 0..24;
        let is_plain = match self {
            Self::Grid(_) => ORIENTATIONS.contains(&tile[1]),
            _ => self
                .tile_set()
                .is_some_and(|tiles| is_plain_source(&tiles, tile[0])),
        };
        self.put_cell(cell, if is_plain { tile } else { NO_TILE });
    }

    /// Sets a cell without checking the tile, which must be one that the game itself has had there.
    /// A layer that the node lacks is ignored.
    pub(crate) fn put_cell(
        &mut self,
        [x, y, layer]: Cell,
        [source, column, row, alternative]: Tile,
    ) {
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
                // A cell is x, z and height here. `source` is the item and `column` its
                // orientation, which is -1 for an empty cell.
                let arguments = vslice![Vector3i::new(x, layer, y), source, column.max(0)];
                grid.call("set_cell_item", arguments);
            }
            Self::Layer(_) | Self::Map(_) => {}
        }
    }

    /// See the function [`keep_plain_tiles`].
    fn keep_plain_tiles(&mut self) {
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

    /// A `GridMap` has none.
    fn tile_set(&self) -> Option<Gd<TileSet>> {
        match self {
            Self::Layer(layer) => layer.get_tile_set(),
            Self::Map(map) => map.get_tileset(),
            Self::Grid(_) => None,
        }
    }
}

/// Whether `tiles` has a source with this id, and it is an atlas, whose tiles only draw. The other
/// sort of source instantiates scenes.
fn is_plain_source(tiles: &Gd<TileSet>, source: i32) -> bool {
    let source = tiles.has_source(source).then(|| tiles.get_source(source));
    source
        .flatten()
        .is_some_and(|it| it.is_class("TileSetAtlasSource"))
}

/// The internal children that a `TileMap` is made of, in the order of its layers.
fn hidden_layers(map: &Gd<TileMap>) -> impl Iterator<Item = Gd<TileMapLayer>> {
    let child = |layer| map.get_child_ex(layer).include_internal(true).done();
    (0..map.get_layers_count()).filter_map(move |layer| child(layer)?.try_cast().ok())
}
