//! Chooses what a `GhostPlayer` moves.

use ghost_core::Value;
use ghost_core::ghost::Space;
use ghost_core::ghost::layout::{Layout, RunSubject};
use godot::classes::Engine;
use godot::prelude::*;

use crate::engine::spatial::{Spatial, find_node};
use crate::ghost::puppet::{
    CopyScope, CopyUse, MOST_ADDED_NODES, PropertyPath, PuppetPlan, SceneBlueprint, StyleChoice,
    add_nodes, cost,
};
use crate::ghost::resources::{ResourceFinder, scene_of, skin_path};

/// Why there is no puppet for a run, with what to change.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum PuppetError {
    #[error(
        "There is nothing to show. Set source_path to the character, scene to its scene, or target_path to a ghost of your own."
    )]
    NothingToShow,
    #[error("There is no Node2D or Node3D at \"{path}\". Correct {property}.")]
    NoNode {
        property: &'static str,
        path: String,
    },
    #[error("The scene's root is no Node2D or Node3D. Set scene to the character's scene.")]
    SceneRoot,
    #[error("The run is {}. Give it a run of this character.", match .0 {
        Space::TwoD => "2D and the puppet is 3D",
        Space::ThreeD => "3D and the puppet is 2D",
    })]
    WrongSpace(Space),
    #[error(
        "The run is a clip of a whole level, and this player shows a character. Play it with source_path or scene set to that level."
    )]
    ClipOnCharacter,
    #[error("The run is 3D, and this engine was built without 3D. Give it a 2D run.")]
    No3d,
}

/// The settings that a puppet is made from.
pub(super) struct PuppetSource {
    pub(super) target_path: NodePath,
    pub(super) source_path: NodePath,
    pub(super) scene: Option<Gd<PackedScene>>,
    pub(super) listed: Vec<PropertyPath>,
    pub(super) allowed_paths: PackedStringArray,
    /// The resources that came with the run from its recorder.
    pub(super) kept_resources: VarArray,
    pub(super) shows_particles: bool,
    /// Whether it plays the replay viewer's clip of a whole scene. The game's own recorders say nothing
    /// of that clip, and the viewer names what it lacks.
    pub(super) is_preview: bool,
    pub(super) style: StyleChoice,
    pub(super) render_layers: u32,
}

/// The parts of a copy that do not come from the live character, each as its key, class and scene.
/// A copy serves every run for which these are the same.
#[derive(Default, PartialEq)]
pub(super) struct CopySignature(Option<CopyScope>, Vec<(String, &'static str, String)>);

impl CopySignature {
    pub(super) fn of(plan: &PuppetPlan) -> Self {
        let from_elsewhere = plan
            .part
            .all()
            .filter(|part| part.node().is_none() || part.is_added);
        let parts = from_elsewhere.map(|part| {
            (
                part.key.clone(),
                part.made_class(plan.scope),
                part.scene_path.clone(),
            )
        });
        Self(Some(plan.scope), parts.collect())
    }
}

impl PuppetSource {
    /// The ghost that the game has built. The editor previews a copy, so that nothing is saved.
    pub(super) fn own_puppet(&self, player: &Gd<Node>) -> Option<Spatial> {
        Spatial::find(player, &self.target_path).filter(|_| !Engine::singleton().is_editor_hint())
    }

    /// The node that is moved or copied, unless the copy is of a scene.
    pub(super) fn live_node(&self, player: &Gd<Node>) -> Option<Gd<Node>> {
        find_node(
            player,
            if self.target_path.is_empty() {
                &self.source_path
            } else {
                &self.target_path
            },
        )
    }

    pub(super) fn resource_finder(&self) -> ResourceFinder {
        ResourceFinder::new(self.allowed_paths.clone(), self.kept_resources.clone())
    }

    /// What to copy for a run, and the names of the nodes that it will lack.
    pub(super) fn plan(
        &self,
        player: &Gd<Node>,
        layout: &Layout,
        resources: &mut ResourceFinder,
    ) -> Result<(PuppetPlan, Vec<String>), PuppetError> {
        let scope = match (layout.is_clip(), self.shows_particles) {
            (true, _) => CopyScope::Scene,
            (false, true) => CopyScope::CharacterWithParticles,
            (false, false) => CopyScope::Character,
        };
        let local = self.original(player);
        // A race's player must not be made to cover the screen by a rival's file.
        let is_character = |part: &SceneBlueprint| {
            part.recorder_target(CopyScope::Scene).is_none()
                && part
                    .recorder_target(CopyScope::Character)
                    .is_some_and(|path| path.is_empty())
        };
        if layout.is_clip()
            && (!self.target_path.is_empty() || local.as_ref().is_ok_and(is_character))
        {
            return Err(PuppetError::ClipOnCharacter);
        }
        let local_skin = local
            .as_ref()
            .map(|part| part.scene_path.clone())
            .unwrap_or_default();
        let local = local.map(|part| part.recorded_part(scope));
        let live = local.iter().flat_map(SceneBlueprint::nodes);
        let live_nodes = live.map(|(key, node)| (key, node.instance_id())).collect();
        let worn = layout.scene.as_ref().filter(|path| {
            let live_skin = local
                .as_ref()
                .ok()
                .and_then(SceneBlueprint::node)
                .map(skin_path);
            // A `scene` is often a model that was made for ghosts, and gives way only if the game says so.
            **path != live_skin.unwrap_or(local_skin)
                && (self.scene.is_none() || !self.source_path.is_empty() || resources.allows(path))
        });
        let worn = worn.and_then(|path| {
            SceneBlueprint::of_scene(&resources.find_scene(&Value::String(path.clone()))?)
        });
        let fits = |worn: &SceneBlueprint| {
            let is_like_local = local
                .as_ref()
                .ok()
                .is_none_or(|local| local.space() == worn.space());
            layout.is_clip()
                || (worn.space().is_some()
                    && is_like_local
                    && cost(worn, scope) <= MOST_ADDED_NODES)
        };
        let mut part = match (
            worn.map(|worn| {
                if self.is_preview {
                    worn
                } else {
                    worn.recorded_part(scope)
                }
            })
            .filter(fits),
            local,
        ) {
            (Some(worn), _) => worn,
            (None, Err(PuppetError::NothingToShow)) if layout.kind == RunSubject::ClipOfNodes => {
                SceneBlueprint::of_class("Node")
            }
            (None, local) => as_recorded(local?, layout, scope),
        };
        if !layout.is_clip() && part.space().is_none() {
            return Err(self.not_spatial());
        }
        let missing = add_nodes(&mut part, &layout.added, scope, resources);
        let wanted = self
            .listed
            .iter()
            .map(|listed| listed.key.clone())
            .collect();
        Ok((
            PuppetPlan {
                part,
                scope,
                purpose: if self.is_preview {
                    CopyUse::Previewing
                } else {
                    CopyUse::Showing
                },
                wanted,
                live_nodes,
            },
            missing,
        ))
    }

    pub(super) fn warnings(
        &self,
        player: &Gd<Node>,
        run: Option<Space>,
        is_clip: bool,
    ) -> Vec<String> {
        let part = match self.original(player) {
            Ok(part) => part,
            Err(warning) => return vec![warning.to_string()],
        };
        let mut warnings = Vec::new();
        let chosen = [
            !self.target_path.is_empty(),
            !self.source_path.is_empty(),
            self.scene.is_some(),
        ];
        if chosen.into_iter().filter(|&is_set| is_set).count() > 1 {
            warnings.push(
                "Only the first of target_path, source_path and scene is used. Clear the others."
                    .into(),
            );
        }
        if is_clip || part.recorder_target(CopyScope::Scene).is_some() {
            return warnings;
        }
        let part = part.recorded_part(CopyScope::Character);
        if part.space().is_none() {
            return vec![self.not_spatial().to_string()];
        }
        let wrong_space = run.filter(|&run| Some(run) != part.space());
        warnings.extend(wrong_space.map(|run| PuppetError::WrongSpace(run).to_string()));
        if self.target_path.is_empty() && !part.draws() {
            warnings.push("The copy would be invisible, as it runs no script and the character has no sprite, polygon or mesh. Build a ghost and set target_path to it.".into());
        }
        warnings
    }

    fn original(&self, player: &Gd<Node>) -> Result<SceneBlueprint, PuppetError> {
        if !self.target_path.is_empty() || !self.source_path.is_empty() {
            return self
                .live_node(player)
                .map(|node| SceneBlueprint::of_node(&node))
                .ok_or_else(|| self.not_spatial());
        }
        let scene = self.scene.as_ref().ok_or(PuppetError::NothingToShow)?;
        SceneBlueprint::of_scene(scene).ok_or(PuppetError::SceneRoot)
    }

    fn not_spatial(&self) -> PuppetError {
        let paths = [
            ("target_path", &self.target_path),
            ("source_path", &self.source_path),
        ];
        let chosen = paths.into_iter().find(|(_, path)| !path.is_empty());
        chosen.map_or(PuppetError::SceneRoot, |(property, path)| {
            PuppetError::NoNode {
                property,
                path: path.to_string(),
            }
        })
    }
}

/// The local character or level with the nodes that a recorder takes for granted, whatever it has
/// gained or lost since.
fn as_recorded(mut part: SceneBlueprint, layout: &Layout, scope: CopyScope) -> SceneBlueprint {
    if layout.kind == RunSubject::ClipOfNodes {
        return SceneBlueprint::of_class(part.made_class(scope));
    }
    let Some(node) = part.node().cloned() else {
        return part;
    };
    let scene = || SceneBlueprint::of_scene(&scene_of(&node)?);
    if layout.is_clip() {
        return scene().unwrap_or(part);
    }
    part.remove(&|part| part.is_added);
    // Only a run that names its scene says which of that scene's nodes were away.
    if let Some(scene) = layout.scene.as_ref().and_then(|_| scene()) {
        part.restore_from(&scene);
    }
    part
}
