//! Loading a recording's scene afresh, and small questions about the tree.

use godot::classes::object::ConnectFlags;
use godot::classes::{
    DisplayServer, ProjectSettings, RenderingServer, ResourceLoader, Window, World2D, World3D,
};
use godot::global::Error;
use godot::prelude::*;

use super::launch::saves::turn;
use crate::engine::optional_parts;

use crate::engine::files::Failure;
use crate::engine::gdext::raw_object::RawObject;

/// Loads the scene of a recording. It does not ask whether the project allows that: a path from a
/// file must pass `settings::require_allowed` first.
pub(super) fn open_scene(path: &str) -> Result<Gd<PackedScene>, Failure> {
    let mut loader = ResourceLoader::singleton();
    let extension = path.rsplit('.').next().unwrap_or_default();
    // The path is judged before it is loaded, since loading a script can run its code.
    let is_scene = matches!(extension, "tscn" | "scn") || path.starts_with("uid://");
    let scene = (is_scene && loader.exists(path)).then(|| loader.load(path));
    let scene = scene.flatten().and_then(|scene| scene.try_cast().ok());
    scene.ok_or_else(|| {
        Failure::new(
            Error::ERR_FILE_NOT_FOUND,
            format!("there is no scene at {path:?}"),
        )
    })
}

/// Replaces the current scene and its physics worlds, since a world that has held other bodies
/// orders its contacts differently.
///
/// `on_unloaded` is called once the old scene is gone, and `seed` is applied just before the new
/// one is made, whose member variables may draw random numbers. Unlike `change_scene_to_packed()`,
/// it is all done before this returns, and so it runs the scripts of both scenes.
pub(super) fn load_afresh(
    tree: &mut Gd<SceneTree>,
    scene: &Gd<PackedScene>,
    seed: Option<i64>,
    on_unloaded: impl FnOnce(),
) {
    let mut root = root_of(tree);
    tree.set_pause(false);
    {
        let _turn = turn::for_unloading();
        tree.unload_current_scene();
    }
    on_unloaded();
    // The old worlds must outlive the swap.
    let old_3d = optional_parts::has_3d().then(|| root.get_world_3d());
    let old = (root.get_world_2d(), old_3d.flatten());
    root.set_world_2d(&World2D::new_gd());
    if optional_parts::has_3d() {
        let mut world = World3D::new_gd();
        if let Some(old) = &old.1 {
            world.set_fallback_environment(old.get_fallback_environment().as_ref());
        }
        root.set_world_3d(&world);
    }
    // Freeing a space flushes the server's pending shapes, which would reorder the new ones.
    drop(old);
    reseed(seed);
    if let Some(node) = scene.instantiate() {
        // `current_scene` must be set by the time that `_ready` runs, as it is in the engine's own
        // change of scene. The setter refuses a node that is not yet a child of the root.
        let mut tree = tree.clone();
        let mut entering = node.clone();
        let adopt = Callable::from_fn("adopt", {
            let node = node.clone();
            move |_| tree.set_current_scene(&node)
        });
        entering.connect_flags("tree_entered", &adopt, ConnectFlags::ONE_SHOT);
        root.add_child(&node);
    }
    // Older versions of Godot lack this signal.
    if tree.has_signal("scene_changed") {
        tree.emit_signal("scene_changed", &[]);
    }
}

/// Switches the physics step on or off, and leaves the tree's pause as it is. The engine sets the
/// same switch whenever that pause changes.
pub(super) fn set_physics_active(active: bool) {
    let names = ["PhysicsServer2D", "PhysicsServer3D"];
    for mut server in names.into_iter().filter_map(optional_parts::server) {
        server.call("set_active", vslice![active]);
    }
}

/// Seeds the global generator, if the recording has a seed.
pub(super) fn reseed(seed: Option<i64>) {
    if let Some(seed) = seed {
        godot::global::seed(seed);
    }
}

pub(super) fn root_of(tree: &Gd<SceneTree>) -> Gd<Window> {
    tree.get_root().expect("a scene tree has a root")
}

/// Whether `node`, which must be a child of the root, has the name of one of the project's
/// autoloads.
pub(crate) fn is_autoload(node: &Gd<Node>) -> bool {
    is_autoload_name(&node.get_name().to_string())
}

/// Whether the project has an autoload of this name.
pub(super) fn is_autoload_name(name: &str) -> bool {
    ProjectSettings::singleton().has_setting(&format!("autoload/{name}"))
}

pub(super) fn is_headless() -> bool {
    DisplayServer::singleton().get_name() == "headless"
}

/// Calls `visit` for a node and all below it, in tree order, internal children included. `visit`
/// must not free a node that is yet to come.
pub(super) fn walk(node: Gd<Node>, visit: &mut impl FnMut(&Gd<Node>)) {
    visit(&node);
    let children = node.get_children_ex().include_internal(true).done();
    children.iter_shared().for_each(|child| walk(child, visit));
}

/// The rendering server's signal `frame_post_draw`. Lockstep looks at it in every frame that is not
/// drawn, so the server and the name are kept at hand.
#[derive(Debug, Clone)]
pub(super) struct Drawings {
    server: RawObject<Object>,
    signal: StringName,
}

impl Drawings {
    pub fn new() -> Self {
        Self {
            server: RawObject::new(&RenderingServer::singleton()).upcast(),
            signal: "frame_post_draw".into(),
        }
    }

    /// Emits it for a frame that is not drawn, or a game that awaits it would wait for ever. This runs
    /// scripts.
    pub fn emit(&self) {
        if self.server.has_connections(&self.signal) == Some(true) {
            RenderingServer::singleton().emit_signal(&self.signal, &[]);
        }
    }

    /// Whether a script awaits the next drawn frame. An `await` is a one-shot connection.
    pub fn is_awaited(&self) -> bool {
        if self.server.has_connections(&self.signal) != Some(true) {
            return false;
        }
        let connections = RenderingServer::singleton().get_signal_connection_list(&self.signal);
        connections.iter_shared().any(|connection| {
            let flags: i64 = connection.get_or_nil("flags").try_to().unwrap_or(0);
            flags as u64 & ConnectFlags::ONE_SHOT.ord() != 0
        })
    }
}
