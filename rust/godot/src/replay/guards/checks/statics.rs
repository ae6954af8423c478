//! Finding the scripts whose static variables are checked, while a game is recorded.
//!
//! The engine lists no loaded scripts. Those of nodes and objects are met as those are read, and the
//! ones with a `class_name`, which may have no object at all, are looked for a few at a time.

use std::collections::HashSet;

use godot::classes::{ProjectSettings, ResourceLoader, Script};
use godot::prelude::*;

/// The search of one recording.
pub(super) struct ScriptSearch {
    /// The paths of the named classes that have not been found loaded.
    unloaded: Vec<GString>,
    /// The index in `unloaded` of the one that was tried last.
    next: usize,
    /// The scripts that have been met, so that each is handed out once.
    found: HashSet<InstanceId>,
}

impl ScriptSearch {
    /// Lists the game's named classes. It loads none of them.
    pub fn new() -> Self {
        let classes = ProjectSettings::singleton().get_global_class_list();
        let paths = classes
            .iter_shared()
            .map(|it| it.get_or_nil("path").stringify());
        Self {
            unloaded: paths.filter(is_games_script).collect(),
            next: 0,
            found: HashSet::new(),
        }
    }

    /// The game's scripts that have not been handed out before: those among `met`, a few named
    /// classes that turn out to be loaded, and all that these extend. Call it once a tick.
    pub fn new_scripts(&mut self, mut met: Vec<Gd<Script>>) -> Vec<Gd<Script>> {
        const TRIED_EACH_TICK: usize = 4;
        for _ in 0..TRIED_EACH_TICK.min(self.unloaded.len()) {
            self.next = (self.next + 1) % self.unloaded.len();
            if let Some(script) = loaded_script(&self.unloaded[self.next]) {
                self.unloaded.swap_remove(self.next);
                met.push(script);
            }
        }
        let with_bases =
            |script| std::iter::successors(Some(script), |it: &Gd<Script>| it.get_base_script());
        let mut scripts = Vec::from_iter(met.into_iter().flat_map(with_bases));
        scripts.retain(|it| self.found.insert(it.instance_id()) && is_games_script(&it.get_path()));
        scripts
    }
}

/// The script at `path` if the game has loaded it, and no thread is still compiling it.
pub(super) fn loaded_script(path: &GString) -> Option<Gd<Script>> {
    let script = ResourceLoader::singleton()
        .get_cached_ref(path)?
        .try_cast::<Script>()
        .ok()?;
    (script.can_instantiate() || script.is_abstract()).then_some(script)
}

/// Whether `path` is a GDScript file of the game's. A plugin's variables are its own business.
fn is_games_script(path: &GString) -> bool {
    path.begins_with("res://") && path.ends_with(".gd") && !path.begins_with("res://addons/")
}
