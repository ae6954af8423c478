//! What a puppet has before a run changes it: its nodes, and their values at rest.
//!
//! A recorder compares each live node with its template. A node that has one needs no recipe, and
//! of its properties only those are stored that differ from the template's rest.

use std::rc::Rc;

use foldhash::HashMap;
use ghost_core::Value;
use ghost_core::ghost::layout::NodeRecipe;
use ghost_core::scene::classes::CopyScope;
use godot::prelude::*;

use super::resources::ResourceNamer;
use super::{CharacterRest, ClassInfo, NodeRest, SceneBlueprint, SceneLibrary, UnsaidRest};

/// One node of a character's scene, of a level's, or of one that is added in mid-run.
pub(crate) struct NodeTemplate {
    /// That of its copy.
    class: Rc<ClassInfo>,
    /// The scene that it is the root of, or nothing.
    scene_path: String,
    /// Whether a puppet has it without being asked to.
    pub(crate) shows: bool,
    /// Whether it is a new node of its class and no more.
    pub(crate) is_bare: bool,
    /// In tree order, each with the last step of its key.
    pub(crate) children: Vec<(String, Rc<NodeTemplate>)>,
    /// Where each is in `children`.
    by_step: HashMap<String, usize>,
    /// Its copy's values where nothing is stored.
    pub(crate) rest: Rc<NodeRest>,
}

impl NodeTemplate {
    /// The target's own. A character is copied from a live one, so it is that character less what is
    /// added by a recipe. A level is copied from its scene file alone.
    pub(crate) fn of_target(
        live: &SceneBlueprint,
        node: &Gd<Node>,
        scope: CopyScope,
        library: &SceneLibrary,
    ) -> Rc<Self> {
        let saved = library.scene_of(node);
        if scope == CopyScope::Scene {
            return saved.map_or_else(
                || Self::of_class(live, scope),
                |saved| saved.template(scope),
            );
        }
        let scene = saved.as_ref().map(|saved| &saved.blueprint);
        let in_scene: Vec<_> = scene.into_iter().flat_map(SceneBlueprint::all).collect();
        let is_spawned = |part: &SceneBlueprint| {
            !part.scene_path.is_empty() && in_scene.iter().all(|saved| saved.key != part.key)
        };
        let mut part = live.clone();
        // Without a scene file there is no telling what code has added, and all is taken as it is.
        part.remove(&|part| part.is_added || (scene.is_some() && is_spawned(part)));
        let rest = CharacterRest::of(node, &part, library);
        if let Some(scene) = scene {
            part.restore_from(scene);
        }
        Self::new(&part, scope, &|part| {
            let table = part.class.table(scope);
            NodeRest::new(
                table.as_deref(),
                rest.of_node(&part.key),
                UnsaidRest::AsFound,
            )
        })
    }

    /// What is made from a scene file or a class.
    pub(super) fn of_saved(part: &SceneBlueprint, scope: CopyScope) -> Rc<Self> {
        Self::new(part, scope, &|part| {
            let table = part.class.table(scope);
            NodeRest::new(
                table.as_deref(),
                part.properties(scope),
                UnsaidRest::Default,
            )
        })
    }

    /// A new node of the class that `live` is copied as.
    pub(crate) fn of_class(live: &SceneBlueprint, scope: CopyScope) -> Rc<Self> {
        Self::of_saved(&SceneBlueprint::of_class(live.made_class(scope)), scope)
    }

    /// The template of `part` and of all under it that a copy does not leave out.
    fn new(
        part: &SceneBlueprint,
        scope: CopyScope,
        rest_of: &dyn Fn(&SceneBlueprint) -> Rc<NodeRest>,
    ) -> Rc<Self> {
        let kept = part.children.iter().filter(|it| !it.is_left_out(scope));
        let children: Vec<_> = kept
            .map(|child| (child.step().to_owned(), Self::new(child, scope, rest_of)))
            .collect();
        Rc::new(Self {
            class: part.made_class(scope),
            scene_path: part.scene_path.clone(),
            shows: part.shows(scope),
            is_bare: part.name.is_empty(),
            by_step: children
                .iter()
                .map(|(step, _)| step.clone())
                .zip(0..)
                .collect(),
            children,
            rest: rest_of(part),
        })
    }

    /// Its child that `live` is, going by name, class and scene.
    pub(crate) fn child_for(
        &self,
        step: &str,
        live: &SceneBlueprint,
        scope: CopyScope,
    ) -> Option<&Rc<Self>> {
        let child = &self.children[self.place_of(step)?].1;
        let is_same = Rc::ptr_eq(&child.class, &live.made_class(scope))
            && child.scene_path == live.scene_path;
        is_same.then_some(child)
    }

    /// Where its child of this name stands among the others.
    pub(crate) fn place_of(&self, step: &str) -> Option<usize> {
        self.by_step.get(step).copied()
    }
}

/// The recipe and the template for each kind of node that has been added.
#[derive(Default)]
pub(crate) struct RecipeBook(HashMap<String, (NodeRecipe, Rc<NodeTemplate>)>);

impl RecipeBook {
    /// An instance is made again from its scene, and any other node from its class.
    pub(crate) fn recipe_for(
        &mut self,
        live: &SceneBlueprint,
        scope: CopyScope,
        library: &SceneLibrary,
        resources: &mut ResourceNamer,
    ) -> (NodeRecipe, Rc<NodeTemplate>) {
        let class = live.made_class(scope);
        let kind = if live.scene_path.is_empty() {
            class.name()
        } else {
            &live.scene_path
        };
        if let Some(known) = self.0.get(kind) {
            return known.clone();
        }
        let entry = match live.node().and_then(|node| library.scene_of(node)) {
            Some(saved) => {
                let name = resources.value_of(&saved.scene.to_variant());
                (
                    NodeRecipe::Scene(name.unwrap_or(Value::Int(-1))),
                    saved.template(scope),
                )
            }
            None => (
                NodeRecipe::Class(class.name().to_owned()),
                NodeTemplate::of_class(live, scope),
            ),
        };
        self.0.insert(kind.to_owned(), entry.clone());
        entry
    }
}
