//! Keeps the scenes that have been read, so that none is loaded from disk at the start of each lap.
//!
//! A game that calls `load(path).instantiate()` lets go of the scene at once, and loading it again can
//! take a third of a second. Each recorder and player therefore holds the scenes that it last used,
//! and they share what any of them holds.
//!
//! Libraries hold their scenes strongly, and the thread's map of all scenes holds them weakly. A
//! scene is therefore forgotten once no library has used it in its last two recordings or runs.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use ghost_core::scene::classes::CopyScope;
use godot::classes::{Engine, ResourceLoader};
use godot::prelude::*;

use super::{NodeTemplate, SceneBlueprint};

thread_local! {
    /// By the id of the `PackedScene`. It holds nothing of the engine's by itself.
    static SCENES: RefCell<HashMap<InstanceId, Weak<SavedScene>>> = RefCell::default();
}

/// A scene file, read once.
pub(crate) struct SavedScene {
    /// Holding it keeps it in the engine's cache, so that the next `load()` of its path is free.
    pub(crate) scene: Gd<PackedScene>,
    /// With the scenes that it inherits and instantiates worked in.
    pub(crate) blueprint: SceneBlueprint,
    /// The number of entries that `scene` had when it was read. Another number tells that the game
    /// has packed other nodes into it, and it is then read again.
    node_count: i32,
    /// Indexed by `CopyScope`, and each made when it is first needed.
    templates: [OnceCell<Rc<NodeTemplate>>; 3],
}

impl SavedScene {
    /// What a copy of it has before a run changes that.
    pub(crate) fn template(&self, scope: CopyScope) -> Rc<NodeTemplate> {
        let make = || NodeTemplate::of_saved(&self.blueprint, scope);
        self.templates[scope as usize].get_or_init(make).clone()
    }
}

/// The scenes of one recorder or player. Clones hold the same ones.
#[derive(Clone, Default)]
pub(crate) struct SceneLibrary(Rc<RefCell<HeldScenes>>);

/// The scenes used since the last [`SceneLibrary::renew`], and those used in the stretch before it.
#[derive(Default)]
struct HeldScenes {
    current: Vec<Rc<SavedScene>>,
    previous: Vec<Rc<SavedScene>>,
}

impl SceneLibrary {
    /// Call it as a recording or a run begins. It lets go of the scenes that the last did not use.
    pub(crate) fn renew(&self) {
        let held = &mut *self.0.borrow_mut();
        held.previous = std::mem::take(&mut held.current);
    }

    /// The scene that a live node is the root of, or `None` if it is no instance. The path is the
    /// game's own and not a file's, so the scene is loaded from disk if need be.
    pub(crate) fn scene_of(&self, node: &Gd<Node>) -> Option<Rc<SavedScene>> {
        let path = Some(node.get_scene_file_path()).filter(|path| !path.is_empty())?;
        let mut loader = ResourceLoader::singleton();
        let scene = match loader.get_cached_ref(&path) {
            Some(loaded) => loaded.try_cast().ok(),
            None => loader.exists(&path).then(|| try_load(&path).ok())?,
        };
        self.read(&scene?)
    }

    /// Reads `scene` with the scenes that it inherits and instantiates, unless any library on this
    /// thread has done so, and holds the result. `None` for a scene without nodes.
    pub(crate) fn read(&self, scene: &Gd<PackedScene>) -> Option<Rc<SavedScene>> {
        let (id, node_count) = (scene.instance_id(), scene.get_state()?.get_node_count());
        // In the editor a scene changes under our hands.
        let is_current = |saved: &Rc<SavedScene>| {
            saved.node_count == node_count && !Engine::singleton().is_editor_hint()
        };
        let known = SCENES.with_borrow(|scenes| scenes.get(&id)?.upgrade());
        let saved = match known.filter(is_current) {
            Some(saved) => saved,
            None => {
                let saved = Rc::new(SavedScene {
                    blueprint: SceneBlueprint::of_scene(scene, self)?,
                    scene: scene.clone(),
                    node_count,
                    templates: Default::default(),
                });
                SCENES.with_borrow_mut(|scenes| {
                    scenes.retain(|_, scene| scene.strong_count() > 0);
                    scenes.insert(id, Rc::downgrade(&saved));
                });
                saved
            }
        };
        let held = &mut self.0.borrow_mut().current;
        // An earlier reading of the same scene may be stale, and must not be held on to.
        held.retain(|other| other.scene != *scene);
        held.push(saved.clone());
        Some(saved)
    }
}

/// The path of the scene by which a character is told from others: its own, or else that of its
/// owner, as when the recorded body is a part of a character's scene. The current scene does not
/// count as an owner. Empty if there is neither.
pub(crate) fn skin_path(node: &Gd<Node>) -> String {
    let current = node
        .is_inside_tree()
        .then(|| node.get_tree().get_current_scene())
        .flatten();
    let owner = node
        .get_owner()
        .filter(|owner| Some(owner) != current.as_ref());
    let paths = [Some(node.clone()), owner]
        .into_iter()
        .flatten()
        .map(|node| node.get_scene_file_path().to_string());
    paths
        .into_iter()
        .find(|path| !path.is_empty())
        .unwrap_or_default()
}
