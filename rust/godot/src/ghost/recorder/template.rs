//! What a puppet has before a run changes it: its nodes, and their values at rest.

use std::collections::HashMap;
use std::rc::Rc;

use ghost_core::Value;
use ghost_core::ghost::layout::NodeRecipe;
use godot::prelude::*;

use super::channel::SampleOutput;
use crate::ghost::puppet::{CopyScope, RestValues, SceneBlueprint};
use crate::ghost::resources::scene_of;

/// One node of a character's scene, of a level's, or of one that is added in mid-run.
pub(super) struct NodeTemplate {
    class: &'static str,
    scene_path: String,
    /// Whether a puppet has it without being asked to.
    pub(super) shows: bool,
    /// Whether it is a new node of its class and no more.
    pub(super) is_bare: bool,
    /// In tree order, each with the last step of its key.
    pub(super) children: Vec<(String, Rc<NodeTemplate>)>,
    by_step: HashMap<String, usize>,
    rest: Rc<RestValues>,
    rest_key: String,
}

impl NodeTemplate {
    /// The target's own. A character is copied from a live one, so it is that character less what is
    /// added by a recipe. A level is copied from its scene file alone.
    pub(super) fn of_target(live: &SceneBlueprint, node: &Gd<Node>, scope: CopyScope) -> Rc<Self> {
        let scene = scene_of(node).and_then(|scene| SceneBlueprint::of_scene(&scene));
        if scope == CopyScope::Scene {
            return Self::of_blueprint(
                scene.unwrap_or_else(|| SceneBlueprint::of_class(live.made_class(scope))),
                scope,
            );
        }
        let saved: HashMap<_, _> = scene
            .iter()
            .flat_map(SceneBlueprint::all)
            .map(|part| (&part.key, &part.scene_path))
            .collect();
        let mut part = live.clone();
        let is_instance =
            |part: &SceneBlueprint| !part.scene_path.is_empty() && !saved.contains_key(&part.key);
        // Without a scene file there is no telling what code has added, and all is taken as it is.
        part.remove(&|part| part.is_added || (scene.is_some() && is_instance(part)));
        let rest = RestValues::of(node, &part.clone().visible_parts(scope, &[]).nodes());
        scene.iter().for_each(|scene| part.restore_from(scene));
        Self::new(&part, &Rc::new(rest), scope)
    }

    fn of_blueprint(part: SceneBlueprint, scope: CopyScope) -> Rc<Self> {
        Self::new(
            &part,
            &Rc::new(RestValues::of_blueprint(part.clone(), scope)),
            scope,
        )
    }

    fn new(part: &SceneBlueprint, rest: &Rc<RestValues>, scope: CopyScope) -> Rc<Self> {
        let kept = part
            .children
            .iter()
            .filter(|child| !child.is_left_out(scope));
        let children: Vec<_> = kept
            .map(|child| (child.step().to_owned(), Self::new(child, rest, scope)))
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
            rest: rest.clone(),
            rest_key: part.key.clone(),
        })
    }

    /// Its child that `live` is, going by name, class and scene.
    pub(super) fn child_for(
        &self,
        step: &str,
        live: &SceneBlueprint,
        scope: CopyScope,
    ) -> Option<&Rc<Self>> {
        let child = &self.children[*self.by_step.get(step)?].1;
        (child.class == live.made_class(scope) && child.scene_path == live.scene_path)
            .then_some(child)
    }

    pub(super) fn has_step(&self, step: &str) -> bool {
        self.by_step.contains_key(step)
    }

    /// The rest value for a channel's name after the colon.
    pub(super) fn rest(&self, name: &str) -> Option<Variant> {
        self.rest.get(&format!("{}:{name}", self.rest_key))
    }
}

/// The recipe and the template for each kind of node that has been added.
#[derive(Default)]
pub(super) struct RecipeBook(HashMap<String, (NodeRecipe, Rc<NodeTemplate>)>);

impl RecipeBook {
    /// An instance is made again from its scene, and any other node from its class.
    pub(super) fn recipe_for(
        &mut self,
        out: &mut SampleOutput,
        live: &SceneBlueprint,
        scope: CopyScope,
    ) -> (NodeRecipe, Rc<NodeTemplate>) {
        let class = live.made_class(scope);
        let kind = if live.scene_path.is_empty() {
            class
        } else {
            &live.scene_path
        };
        if let Some(known) = self.0.get(kind) {
            return known.clone();
        }
        let from_scene = live.node().and_then(scene_of).and_then(|scene| {
            let name = out
                .resources
                .value_of(&scene.to_variant())
                .unwrap_or(Value::Int(-1));
            Some((NodeRecipe::Scene(name), SceneBlueprint::of_scene(&scene)?))
        });
        let (recipe, part) = from_scene.unwrap_or_else(|| {
            (
                NodeRecipe::Class(class.to_owned()),
                SceneBlueprint::of_class(class),
            )
        });
        let entry = (recipe, NodeTemplate::of_blueprint(part, scope));
        self.0.insert(kind.to_owned(), entry.clone());
        entry
    }
}
