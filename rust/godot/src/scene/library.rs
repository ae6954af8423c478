//! Keeps the scenes that have been read, so that none is loaded from disk at the start of each lap.
//!
//! A game that calls `load(path).instantiate()` lets go of the scene at once, and loading it again can
//! take a third of a second. Each recorder and player therefore holds the scenes that it last used,
//! and they share what any of them holds.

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
    pub(crate) scene: Gd<PackedScene>,
    /// With the scenes that it inherits and instantiates worked in.
    pub(crate) blueprint: SceneBlueprint,
    /// Tells that the game has packed other nodes into `scene`.
    node_count: i32,
    /// For each scope.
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

    /// The scene that a live node is an instance of. It is the game's own, so it may be loaded.
    pub(crate) fn scene_of(&self, node: &Gd<Node>) -> Option<Rc<SavedScene>> {
        let path = Some(node.get_scene_file_path()).filter(|path| !path.is_empty())?;
        let mut loader = ResourceLoader::singleton();
        let scene = match loader.get_cached_ref(&path) {
            Some(loaded) => loaded.try_cast().ok(),
            None => loader.exists(&path).then(|| try_load(&path).ok())?,
        };
        self.read(&scene?)
    }

    /// `scene` with the scenes that it inherits and instantiates, unless it is empty.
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
        held.retain(|other| other.scene != *scene);
        held.push(saved.clone());
        Some(saved)
    }
}

/// The scene that a character is told from others by: its own, or the one that it is the body of.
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
