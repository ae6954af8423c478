//! Keeps a scene loaded while its first instance lives.
//!
//! Godot lets go of the main scene, and a game of one that it has from `load()`, as soon as it has been
//! instantiated. A recorder needs to know what the file says, and loading a level again takes up to
//! half a second. The instance holds all that is large in a scene anyway, so keeping it costs little.
//!
//! The instance holds its scene through a signal connection that never fires, so the scene goes
//! when the instance does. Scenes are noticed in two ways: by stand-ins for `instantiate()` and the
//! `change_scene_to_` methods, and by watching the root's children, which finds the main scene.

use std::cell::RefCell;

use foldhash::HashMap;
use godot::classes::{Engine, ResourceLoader};
use godot::prelude::*;

use super::{Connection, Listener};
use crate::engine::gdext::interception::ScriptCall;

thread_local! {
    /// Only the main thread has one. A scene that another thread instantiates is not kept.
    static KEEPER: RefCell<Option<SceneKeeper>> = const { RefCell::new(None) };
}

/// Knows which instance holds which scene. The only scene that it holds itself is `coming`.
#[derive(Default)]
struct SceneKeeper {
    _listener: Listener,
    /// For each scene that is kept, the instance that holds it.
    holders: HashMap<InstanceId, InstanceId>,
    /// The scene that the tree is changing to, until its instance is under the root.
    coming: Option<Gd<PackedScene>>,
    /// Hears of the root's new children.
    root_connection: Option<Connection>,
}

/// Begins to keep the scenes that scripts instantiate or change to.
pub(super) fn start_up() {
    let mut listener = Listener::default();
    listener.add(
        ("PackedScene", "instantiate", 2_628_778_455, 1),
        &instantiate,
    );
    let [to_file, to_packed] = ["change_scene_to_file", "change_scene_to_packed"];
    listener.add(("SceneTree", to_file, 166_001_499, 1), &change_scene);
    listener.add(("SceneTree", to_packed, 107_349_098, 1), &change_scene);
    KEEPER.set(Some(SceneKeeper {
        _listener: listener,
        ..SceneKeeper::default()
    }));
}

/// Gives the engine its own methods back.
pub(super) fn shut_down() {
    drop(KEEPER.take());
}

/// Begins to keep the scenes of the root's children. The autoload calls it as it is made, which is the
/// only moment at which there is a tree and the main scene is yet to come.
pub(crate) fn keep_root_scenes() {
    let tree = Engine::singleton().get_main_loop();
    let root = tree.and_then(|tree| tree.try_cast::<SceneTree>().ok()?.get_root());
    KEEPER.with_borrow_mut(|keeper| {
        if let (
            Some(
                keeper @ SceneKeeper {
                    root_connection: None,
                    ..
                },
            ),
            Some(root),
        ) = (keeper, root)
        {
            let id = root.instance_id();
            let connection = Connection::new(&root, "child_order_changed", move |_| {
                keep_last_child(id);
            });
            keeper.root_connection = Some(connection);
        }
    });
}

/// Keeps the scene of the root's last child, which is where Godot puts the current scene.
///
/// It also lets go of `coming` once that scene has its instance. The result is only there for `?`.
fn keep_last_child(root: InstanceId) -> Option<()> {
    let root = Gd::<Node>::try_from_instance_id(root).ok()?;
    let child = (root.get_child_count() > 0).then(|| root.get_child(-1))??;
    let path = child.get_scene_file_path();
    let scene = (!path.is_empty()).then(|| ResourceLoader::singleton().get_cached_ref(&path))??;
    let scene = scene.try_cast().ok()?;
    keep(&scene, child);
    KEEPER.with_borrow_mut(|keeper| keeper.as_mut()?.coming.take_if(|it| *it == scene))?;
    Some(())
}

/// Stands in for `PackedScene.instantiate()`.
fn instantiate(call: &ScriptCall) -> Variant {
    let made = call.original();
    if call.object_id().is_some_and(needs_holder)
        && let (Some(scene), Ok(node)) = (call.object(), made.try_to())
    {
        keep(&scene, node);
    }
    made
}

/// Stands in for `change_scene_to_file()` and `change_scene_to_packed()`. The new instance enters
/// the tree only later, so the scene is held as `coming` until then.
fn change_scene(call: &ScriptCall) -> Variant {
    let load = |path: GString| {
        let exists = ResourceLoader::singleton().exists(&path);
        exists.then(|| try_load::<PackedScene>(&path).ok())?
    };
    // Loading it first costs nothing, as the engine then finds it in its cache.
    let scene = call
        .arguments
        .first()
        .and_then(|scene| (scene.try_to().ok()).or_else(|| load(scene.try_to_relaxed().ok()?)));
    let result = call.original();
    // The one before is dropped with no borrow held, since freeing a scene can run scripts.
    let _earlier = KEEPER.with_borrow_mut(|keeper| {
        let keeper = keeper.as_mut()?;
        // Without that connection, nothing would ever let go of the scene.
        keeper.root_connection.as_ref()?;
        std::mem::replace(&mut keeper.coming, scene)
    });
    result
}

/// Whether scenes are kept on this thread, and no living instance holds this one.
fn needs_holder(scene: InstanceId) -> bool {
    let is_held = |keeper: &SceneKeeper| {
        keeper
            .holders
            .get(&scene)
            .is_some_and(|it| it.lookup_validity())
    };
    KEEPER.with_borrow(|keeper| keeper.as_ref().is_some_and(|keeper| !is_held(keeper)))
}

/// Has `instance` hold `scene`, unless a living instance does already. A scene without a path is
/// not kept, as the library finds an instance's scene by its path.
fn keep(scene: &Gd<PackedScene>, mut instance: Gd<Node>) {
    /// A game that makes up scenes for ever must not grow the map for ever.
    const MOST_REMEMBERED: usize = 4096;
    if !needs_holder(scene.instance_id()) || scene.get_path().is_empty() {
        return;
    }
    // A connection ends with its node, and unlike metadata is neither listed, duplicated nor saved.
    // Nothing emits this signal in a game, and the call would do nothing.
    let holding = Callable::from_object_method(scene, "get_class").unbind(2);
    let holding = holding.bindv(&varray![scene]);
    instance.connect("editor_description_changed", &holding);
    KEEPER.with_borrow_mut(|keeper| {
        if let Some(SceneKeeper { holders, .. }) = keeper {
            if holders.len() >= MOST_REMEMBERED {
                holders.clear();
            }
            holders.insert(scene.instance_id(), instance.instance_id());
        }
    });
}
