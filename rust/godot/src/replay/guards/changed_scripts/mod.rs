//! Giving an unchanged game's scripts the core's `ScriptPatch`es, in memory.
//!
//! Script files come from a `pack` of changed copies. Under the command line that is there before the
//! first is read. Otherwise some are loaded already, and are compiled again once the old scene has
//! gone. A script that is built into a scene is compiled again before that scene is first instantiated.
//! `project_folder` undoes what a pack does to the game's view of its own folders.
//!
//! Compiling a script ends its `await`s, and must not happen while it runs. So one that a node in the
//! tree has is left as it is, and a desync names what it then did. A changed script stays so after the
//! session, when it does just what it did before.

mod pack;
mod project_folder;

use std::cell::RefCell;
use std::collections::HashSet;

use ghost_core::replay::ReplayRules;
use ghost_core::replay::script_patch::{ScriptPatch, patch_source};
use ghost_core::replay::session::GuardPoint;
use godot::classes::resource_loader::CacheMode;
use godot::classes::{ClassDb, ResourceLoader, Script};
use godot::prelude::*;

use super::{DesyncGuard, GuardSession, Role};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};
use crate::replay::node::WithState;
use crate::replay::scene;
use crate::scene::ScriptVariable;
pub(in crate::replay) use pack::remove_copies;

thread_local! {
    /// The script files that were loaded before their pack was laid, each with the patch that it
    /// lacks. One that is in use stays here, even for a later session.
    static STALE: RefCell<Vec<(String, ScriptPatch)>> = const { RefCell::new(Vec::new()) };
    /// Set while a session has this guard.
    static BUILT_IN: RefCell<Option<BuiltInScripts>> = const { RefCell::new(None) };
}

/// Changes the scripts that are built into scenes.
struct BuiltInScripts {
    /// What the session needs, in the order in which it is applied.
    patches: Vec<ScriptPatch>,
    /// The scenes and scripts that are not to be looked at again: those that have been changed or
    /// need no change, and the scripts that are in use.
    settled: HashSet<InstanceId>,
}

/// The patches that a session needs.
fn patches(rules: &ReplayRules, role: Role) -> Vec<ScriptPatch> {
    let randomize = rules.replaces_randomize.then_some(ScriptPatch::Randomize);
    let notifications =
        (rules.shields_focus && role == Role::Playing).then_some(ScriptPatch::Notifications);
    randomize.into_iter().chain(notifications).collect()
}

/// Changes the script files for a session with these `rules`. It is best called before any is
/// loaded, as those that are have to be compiled again. A second call changes nothing.
pub(super) fn prepare(rules: &ReplayRules, role: Role) {
    for patch in patches(rules, role) {
        let loaded = pack::lay(patch)
            .into_iter()
            .filter(|path| ResourceLoader::singleton().has_cached(path));
        STALE.with_borrow_mut(|stale| stale.extend(loaded.map(|path| (path.to_string(), patch))));
    }
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    let patches = patches(&session.rules, session.role);
    if patches.is_empty() {
        return None;
    }
    prepare(&session.rules, session.role);
    let mut built_in = BuiltInScripts {
        patches,
        settled: scripts_in_use(session),
    };
    // At the start of a process the main scene has been made, and has yet to enter the tree.
    scene::walk(scene::root_of(&session.tree).upcast(), &mut |node| {
        if let Some(script) = node.get_script() {
            built_in.patch_script(script);
        }
    });
    BUILT_IN.set(Some(built_in));
    for method in [
        EngineMethod("PackedScene", "instantiate", 2_628_778_455),
        EngineMethod("SceneTree", "change_scene_to_packed", 107_349_098),
        EngineMethod("SceneTree", "change_scene_to_file", 166_001_499),
    ] {
        session.stand_in(method, &patch_scene_first);
    }
    Some(Box::new(ChangedScripts))
}

/// Compiles the stale scripts again once the old scene has gone, and changes those that are built
/// into the recording's scene.
struct ChangedScripts;

impl DesyncGuard for ChangedScripts {
    fn run(&self, point: GuardPoint, session: &GuardSession) {
        if point == GuardPoint::Ended {
            BUILT_IN.take();
        } else if point == GuardPoint::SceneUnloaded {
            let in_use = scripts_in_use(session);
            let mut stale = STALE.take();
            stale.retain(|(path, patch)| !load_again(path, *patch, &in_use));
            STALE.set(stale);
            let scene = session
                .autoload
                .state()
                .session_engine()
                .and_then(|it| it.scene.clone());
            with_built_in(|built_in| {
                built_in.settled = in_use;
                scene.inspect(|scene| built_in.patch_scene(scene));
            });
        }
    }
}

/// Takes the state out while `action` runs, since compiling a script runs its static code, which
/// may instantiate a scene. So it does nothing within itself, nor on other threads.
fn with_built_in(action: impl FnOnce(&mut BuiltInScripts)) {
    if let Some(mut built_in) = BUILT_IN.take() {
        action(&mut built_in);
        BUILT_IN.set(Some(built_in));
    }
}

/// The scripts of the nodes in the tree, and those that they extend.
fn scripts_in_use(session: &GuardSession) -> HashSet<InstanceId> {
    let mut in_use = HashSet::new();
    scene::walk(scene::root_of(&session.tree).upcast(), &mut |node| {
        if node.is_inside_tree() {
            let scripts = std::iter::successors(node.get_script(), |it| it.get_base_script());
            in_use.extend(scripts.map(|it| it.instance_id()));
        }
    });
    in_use
}

/// Compiles a script file from its changed copy. Returns `false` if that has to wait, as it is `in_use`.
fn load_again(path: &str, patch: ScriptPatch, in_use: &HashSet<InstanceId>) -> bool {
    let mut loader = ResourceLoader::singleton();
    let Some(Ok(script)) = loader.get_cached_ref(path).map(Gd::try_cast::<Script>) else {
        return true;
    };
    if in_use.contains(&script.instance_id()) {
        return false;
    }
    // Only nodes hear of the focus, and nothing tells whether another kind of object is awaiting.
    let is_of_node = ClassDb::singleton().is_parent_class(&script.get_instance_base_type(), "Node");
    if is_of_node || patch != ScriptPatch::Notifications {
        // For a script, this mode compiles the loaded one again.
        keep_statics(script, || {
            _ = loader.load_ex(path).cache_mode(CacheMode::IGNORE).done()
        });
    }
    true
}

/// Gives a script's static variables back the values that `compile` makes it forget. Those with a
/// getter or a setter are left out, since copying them would run the game's code.
fn keep_statics(mut script: Gd<Script>, compile: impl FnOnce()) {
    let mut statics = ScriptVariable::statics_of(&script);
    statics.retain(|it| !it.has_getter && !it.has_setter);
    let values = Vec::from_iter(statics.iter().map(|it| script.get(&it.property.name)));
    compile();
    for (variable, value) in statics.iter().zip(values) {
        script.set(&variable.property.name, &value);
    }
}

/// Stands in for each method that instantiates a scene, and changes that scene's built-in scripts
/// first. The scene is the call's own object, or its first argument, which may be a path.
fn patch_scene_first(call: &ScriptCall<'_>) -> Variant {
    let is_settled =
        |id| BUILT_IN.with_borrow(|it| it.as_ref().is_none_or(|it| it.settled.contains(&id)));
    // A game may instantiate hundreds of bullets in a tick.
    if call.object_id().is_some_and(is_settled) {
        return call.original();
    }
    let scene = call.object::<PackedScene>().or_else(|| {
        let argument = call.arguments.first()?;
        let Ok(path) = argument.try_to_relaxed::<GString>() else {
            return argument.try_to().ok();
        };
        let mut loader = ResourceLoader::singleton();
        loader
            .exists(&path)
            .then(|| loader.load(&path))??
            .try_cast()
            .ok()
    });
    if let Some(scene) = &scene {
        with_built_in(|built_in| built_in.patch_scene(scene));
    }
    // `scene` keeps what was loaded here in the cache, where the engine finds it.
    call.original()
}

impl BuiltInScripts {
    /// Changes the built-in scripts of `scene`, and of the scenes in it.
    fn patch_scene(&mut self, scene: &Gd<PackedScene>) {
        if !self.settled.insert(scene.instance_id()) {
            return;
        }
        // `_bundled` is the scene as it is saved. Its `variants` hold the values of all properties,
        // scripts among them, and the scenes that it instantiates.
        let stored = scene
            .get("_bundled")
            .try_to::<VarDictionary>()
            .unwrap_or_default();
        let values = stored
            .get_or_nil("variants")
            .try_to::<VarArray>()
            .unwrap_or_default();
        for value in values
            .iter_shared()
            .filter(|it| it.get_type() == VariantType::OBJECT)
        {
            if let Ok(script) = value.try_to() {
                self.patch_script(script);
            } else if let Ok(inner) = value.try_to() {
                self.patch_scene(&inner);
            }
        }
    }

    /// Compiles a built-in GDScript again if a patch changes its text. Any other script is left
    /// alone.
    fn patch_script(&mut self, mut script: Gd<Script>) {
        // A built-in resource's path is its scene's, then `::` and an id.
        let is_built_in = script.get_path().contains("::") && script.is_class("GDScript");
        if !is_built_in || !self.settled.insert(script.instance_id()) {
            return;
        }
        let own = script.get_source_code().to_string();
        let source = (self.patches.iter()).fold(own.clone(), |source, &patch| {
            patch_source(&source, patch).unwrap_or(source)
        });
        if source != own {
            keep_statics(script.clone(), || {
                script.set_source_code(&source);
                script.reload_ex().keep_state(true).done();
            });
        }
    }
}
