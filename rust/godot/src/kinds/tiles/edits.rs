//! Hears which cells scripts change, since the engine has no signal for it.
//!
//! One cell of a `TileMapLayer` is told of with its old and new tile, so digging in a large map
//! costs as little as in a small one. Any other change only marks its node, whose cells are then
//! all compared.
//!
//! A method that is in neither table below is not heard, and nor are calls from C# or another
//! extension. Where the project may have those, [`EditLog::hears_all`] is false and samplers
//! compare all cells regularly.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use foldhash::HashMap;
use ghost_core::ghost::tiles::{Cell, Tile};
use godot::classes::{ClassDb, GDExtensionManager, TileMapLayer};
use godot::prelude::*;

use crate::engine::gdext::interception::ScriptCall;
use crate::scene::Listener;
use crate::scene::listener::{HeardMethod, shared};

thread_local! {
    /// Only the main thread has one, and no other may change a node that is in the tree.
    static LOG: RefCell<Weak<EditLog>> = RefCell::default();
}

/// The methods whose first argument is the one cell that they change.
const OF_ONE_CELL: [HeardMethod; 2] = [
    ("TileMapLayer", "set_cell", 2_428_518_503, 4),
    ("TileMapLayer", "erase_cell", 1_130_785_943, 1),
];

/// The methods after which all cells are compared.
#[rustfmt::skip]
const OF_ANY_CELLS: [HeardMethod; 19] = [
    ("TileMapLayer", "clear", 3_218_959_716, 0),
    ("TileMapLayer", "fix_invalid_tiles", 3_218_959_716, 0),
    ("TileMapLayer", "set_pattern", 1_491_151_770, 2),
    ("TileMapLayer", "set_cells_terrain_connect", 748_968_311, 4),
    ("TileMapLayer", "set_cells_terrain_path", 748_968_311, 4),
    ("TileMapLayer", "set_tile_map_data_from_array", 2_971_499_966, 1),
    ("TileMap", "set_cell", 966_713_560, 5),
    ("TileMap", "erase_cell", 2_311_374_912, 2),
    ("TileMap", "clear", 3_218_959_716, 0),
    ("TileMap", "clear_layer", 1_286_410_249, 1),
    ("TileMap", "fix_invalid_tiles", 3_218_959_716, 0),
    ("TileMap", "set_pattern", 1_195_853_946, 3),
    ("TileMap", "set_cells_terrain_connect", 3_578_627_656, 5),
    ("TileMap", "set_cells_terrain_path", 3_578_627_656, 5),
    ("TileMap", "add_layer", 1_286_410_249, 1),
    ("TileMap", "move_layer", 3_937_882_851, 2),
    ("TileMap", "remove_layer", 1_286_410_249, 1),
    ("GridMap", "set_cell_item", 3_449_088_946, 3),
    ("GridMap", "clear", 3_218_959_716, 0),
];

/// What has been done to one node's cells since its sampler last looked.
#[derive(Default)]
pub(super) struct Edits {
    /// Each cell that was set, with the tile that it had before and the one that it got, in the
    /// order of the calls.
    pub(super) cells: Vec<(Cell, Tile, Tile)>,
    /// Whether cells may have changed that `cells` does not have, so that all must be compared.
    pub(super) has_others: bool,
}

/// Tells samplers of the edits of their nodes. All recordings share one.
pub(super) struct EditLog {
    _listener: Listener,
    /// Whether nothing can change a cell unheard.
    pub(super) hears_all: bool,
    /// For each node, the list of each sampler that follows it.
    followers: RefCell<HashMap<InstanceId, Vec<Weak<RefCell<Edits>>>>>,
}

impl EditLog {
    /// The log, which hears from now on if it did not already.
    pub(super) fn shared() -> Rc<Self> {
        shared(&LOG, || {
            let mut listener = Listener::default();
            for method in OF_ONE_CELL {
                listener.add(method, &edit_one_cell);
            }
            for method in OF_ANY_CELLS {
                listener.add(method, &edit_any_cells);
            }
            // C# and other extensions call the engine past any stand-in. We are one loaded
            // extension ourselves.
            let has_other_code = ClassDb::singleton().class_exists("CSharpScript")
                || GDExtensionManager::singleton()
                    .get_loaded_extensions()
                    .len()
                    > 1;
            Self {
                hears_all: listener.is_complete() && !has_other_code,
                _listener: listener,
                followers: RefCell::default(),
            }
        })
    }

    /// A list that gets the edits of the node `id` for as long as it is kept.
    pub(super) fn follow(&self, id: InstanceId) -> Rc<RefCell<Edits>> {
        let (edits, mut followers) = (Rc::default(), self.followers.borrow_mut());
        // Nothing tells the log that a sampler is gone, so dead entries are swept as the map grows.
        if followers.len().is_power_of_two() {
            followers.retain(|_, lists| lists.iter().any(|list| list.strong_count() > 0));
        }
        let lists = followers.entry(id).or_default();
        lists.retain(|list| list.strong_count() > 0);
        lists.push(Rc::downgrade(&edits));
        edits
    }
}

/// The lists of the samplers that follow the node which is called.
fn followers(call: &ScriptCall) -> Vec<Rc<RefCell<Edits>>> {
    let (Some(log), Some(id)) = (LOG.with_borrow(Weak::upgrade), call.object_id()) else {
        return Vec::new();
    };
    let followers = log.followers.borrow();
    let lists = followers.get(&id).into_iter().flatten();
    lists.filter_map(Weak::upgrade).collect()
}

/// Stands in for each of [`OF_ONE_CELL`].
fn edit_one_cell(call: &ScriptCall) -> Variant {
    /// With more than this, as when a level is generated, comparing all cells once is quicker.
    const MOST_CELLS: usize = 256;
    let mut lists = followers(call);
    lists.retain(|list| {
        let mut edits = list.borrow_mut();
        edits.has_others |= edits.cells.len() >= MOST_CELLS;
        !edits.has_others
    });
    let place = call
        .arguments
        .first()
        .and_then(|it| it.try_to_relaxed().ok());
    let (false, Some(place)) = (lists.is_empty(), place) else {
        return call.original();
    };
    let Some(layer) = call.object::<TileMapLayer>() else {
        return call.original();
    };
    let tile = || {
        let Vector2i { x, y } = layer.get_cell_atlas_coords(place);
        [
            layer.get_cell_source_id(place),
            x,
            y,
            layer.get_cell_alternative_tile(place),
        ]
    };
    // The tile is read back, so the edit is what the engine made of the arguments.
    let (before, result, after) = (tile(), call.original(), tile());
    if before != after {
        let Vector2i { x, y } = place;
        for list in lists {
            list.borrow_mut().cells.push(([x, y, 0], before, after));
        }
    }
    result
}

/// Stands in for each of [`OF_ANY_CELLS`].
fn edit_any_cells(call: &ScriptCall) -> Variant {
    for list in followers(call) {
        list.borrow_mut().has_others = true;
    }
    call.original()
}
