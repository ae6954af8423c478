//! Keeps `res://` a real folder, for a game that runs from one.
//!
//! Once any pack is loaded, the engine sees `res://` as it was at that moment, without
//! its empty folders, and can change nothing there. So from our first pack on, scripts' paths in
//! `res://` are given to it as the system's. That lasts until the process ends, or until the game
//! loads a pack of its own and so would have met the same.

use godot::classes::{DirAccess, ProjectSettings};
use godot::prelude::*;
use parking_lot::Mutex;

use crate::engine::gdext::interception::{EngineMethod, Interception, ScriptCall, StandIn};

static STAND_INS: Mutex<Vec<Interception>> = Mutex::new(Vec::new());

/// The metadata of a `DirAccess` that a script has opened in `res://`.
const OPENED_MARK: &str = "_sreplay_in_project";

/// A method that takes paths, and would ask the pack about them.
struct PathMethod(EngineMethod);

/// Makes a `PathMethod` of each row: the method and the hash of its signature.
macro_rules! path_methods {
    ($($class:ident::$method:ident = $hash:literal;)*) => {
        &[$(PathMethod(EngineMethod(stringify!($class), stringify!($method), $hash))),*]
    };
}

static METHODS: &[PathMethod] = path_methods! {
    DirAccess::open = 1_923_528_528;
    DirAccess::change_dir = 166_001_499;
    DirAccess::get_files_at = 3_538_744_774;
    DirAccess::get_directories_at = 3_538_744_774;
    DirAccess::make_dir = 166_001_499;
    DirAccess::make_dir_absolute = 166_001_499;
    DirAccess::make_dir_recursive = 166_001_499;
    DirAccess::make_dir_recursive_absolute = 166_001_499;
    DirAccess::dir_exists = 2_323_990_056;
    DirAccess::dir_exists_absolute = 2_323_990_056;
    DirAccess::file_exists = 2_323_990_056;
    DirAccess::copy = 1_063_198_817;
    DirAccess::copy_absolute = 1_063_198_817;
    DirAccess::rename = 852_856_452;
    DirAccess::rename_absolute = 852_856_452;
    DirAccess::remove = 166_001_499;
    DirAccess::remove_absolute = 166_001_499;
    FileAccess::file_exists = 2_323_990_056;
    FileAccess::get_modified_time = 1_597_066_294;
};

/// Call it just before a pack is loaded. It does nothing if `res://` is a pack already, as in an export.
pub(super) fn keep_real() {
    // A pack has no room, and is told from a folder by nothing else before Godot 4.5.
    let is_folder = DirAccess::open("res://").is_some_and(|it| it.get_space_left() > 0);
    if !is_folder
        || ProjectSettings::singleton()
            .globalize_path("res://")
            .is_empty()
    {
        return;
    }
    let with_paths = METHODS.iter().map(|it| Interception::new(it.0, it));
    let others = [
        Interception::new(
            EngineMethod("DirAccess", "get_current_dir", 1_287_308_131),
            &current_folder,
        ),
        Interception::new(
            EngineMethod("ProjectSettings", "load_resource_pack", 708_980_503),
            &load_games_pack,
        ),
    ];
    *STAND_INS.lock() = with_paths.chain(others).flatten().collect();
}

/// Gives the engine its own methods back.
pub(super) fn let_go() {
    STAND_INS.lock().clear();
}

impl StandIn for PathMethod {
    fn call(&self, call: &ScriptCall<'_>) -> Variant {
        let system_path = |argument: &Variant| {
            let path = argument.try_to_relaxed::<GString>().ok()?;
            (path.begins_with("res://")).then(|| {
                ProjectSettings::singleton()
                    .globalize_path(&path)
                    .to_variant()
            })
        };
        if call.arguments.iter().all(|it| system_path(it).is_none()) {
            return call.original();
        }
        let arguments: Vec<_> = (call.arguments.iter())
            .map(|&it| system_path(it).unwrap_or_else(|| it.clone()))
            .collect();
        let result = call.repeat_with(self.0, &arguments);
        if let Ok(mut opened) = result.try_to::<Gd<DirAccess>>() {
            opened.set_meta(OPENED_MARK, &true.to_variant());
        }
        result
    }
}

/// Stands in for `get_current_dir()`, so that a folder is named as it was opened.
fn current_folder(call: &ScriptCall<'_>) -> Variant {
    let folder = call.original();
    match call.object::<DirAccess>() {
        Some(access) if access.has_meta(OPENED_MARK) => {
            let local = ProjectSettings::singleton().localize_path(&folder.stringify());
            // Only the root keeps its last slash.
            local.simplify_path().to_variant()
        }
        _ => folder,
    }
}

/// Stands in for `load_resource_pack()`. The game expects to find that pack's files in `res://`.
fn load_games_pack(call: &ScriptCall<'_>) -> Variant {
    let is_loaded = call.original();
    if is_loaded.booleanize() {
        let_go();
    }
    is_loaded
}
