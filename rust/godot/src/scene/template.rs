//! What a puppet has before a run changes it: its nodes, and their values at rest.
//!
//! A recorder compares each live node with its template. A node that has one needs no recipe, and
//! of its properties only those are stored that differ from the template's rest.
//!
//! The two sides never exchange a template. Each works it out from the same scene or character, so
//! a run of a scene that has since been edited shows the edits wherever it stored nothing.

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
    /// The class of its copy, which may be an ancestor of the original's.
    class: Rc<ClassInfo>,
    /// The path of the scene that it is the root of. Empty if it is no instance.
    scene_path: String,
    /// Whether it or anything under it shows. A puppet drops the other branches unless they are
    /// asked for.
    pub(crate) shows: bool,
    /// Whether it is made from its class alone, and so has none of what a scene would give it, such
    /// as animations.
    pub(crate) is_bare: bool,
    /// In tree order, each with the last step of its key.
    pub(crate) children: Vec<(String, Rc<NodeTemplate>)>,
    /// Where each is in `children`.
    by_step: HashMap<String, usize>,
    /// Its copy's values where nothing is stored.
    pub(crate) rest: Rc<NodeRest>,
}

impl NodeTemplate {
    /// The template of a recorder's target `node`, of which `live` is the blueprint.
    ///
    /// A level is copied from its scene file alone, or is one bare node if it has none. A character
    /// is copied from a live one, so its template is that character without the nodes that recipes
    /// add, and with those of its scene that the game has taken off.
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

    /// The template of a part that is made from a scene file or a class, and not from a live node.
    /// What the scene does not set is at its class's default.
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

    /// The template of the child with this `step`, if `live` could be that child. `None` if it has
    /// another class or scene, as when the game has put a different node under the same name.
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

    /// The place in `children` of the child whose key ends in `step`.
    pub(crate) fn place_of(&self, step: &str) -> Option<usize> {
        self.by_step.get(step).copied()
    }
}

/// The recipe and the template for each sort of node that the game has added, by the path of its
/// scene or else the name of its class. A thousand bullets thus share one of each.
#[derive(Default)]
pub(crate) struct RecipeBook(HashMap<String, (NodeRecipe, Rc<NodeTemplate>)>);

impl RecipeBook {
    /// How a player is to make `live`, and what it will then be like. An instance is made again
    /// from its scene, and any other node from its class.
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
                    // No kept resource has the number -1, so a player reports the node as missing.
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
