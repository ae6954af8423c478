//! Chooses what a `GhostPlayer` moves.
//!
//! A plan is a blueprint with all the nodes that a run needs: those of the live character or of a
//! scene, and those that the run says were added. Nothing is made here.
//!
//! The local character or level is the one that the player's settings name. A run also names the
//! scene that it was recorded in, which is worn instead if it is another one, may be loaded and
//! fits. The run's names are then brought up to date, and its added nodes are put in. A run may be
//! a stranger's, so every scene that it names goes through its `ResourceFinder`.

use ghost_core::ghost::layout::CLIP;
use std::collections::{BTreeSet, HashMap};

use ghost_core::Value;
use ghost_core::ghost::layout::{Layout, RunSubject};
use ghost_core::ghost::{Ghost, Space};
use ghost_core::scene::channel_name::{ANIMATION, FADE, MATERIAL_PREFIX, PRESENCE, STOPPED, TIME};
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::cost::MOST_NODE_COST;
use ghost_core::scene::renames::Renames;
use godot::classes::Engine;
use godot::prelude::*;

use super::level_standby::StandbyPlace;
use crate::engine::spatial::{Spatial, find_node};
use crate::ghost::puppet::{PuppetPlan, StyleChoice};
use crate::ghost::recorder::GhostRecorder;
use crate::kinds::LiveNodes;
use crate::scene::assembly::{add_nodes, cost};
use crate::scene::copy::CopyUse;
use crate::scene::resources::ResourceFinder;
use crate::scene::{PropertyPath, SceneBlueprint, SceneLibrary, skin_path};

/// Why there is no puppet for a run, with what to change.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum PuppetError {
    #[error(
        "There is nothing to show. Set source_path to the character, scene to its scene, or target_path to a ghost of your own."
    )]
    NothingToShow,
    /// The path in `property` leads nowhere, or to a node that is neither 2D nor 3D.
    #[error("There is no Node2D or Node3D at \"{path}\". Correct {property}.")]
    NoNode {
        property: &'static str,
        path: String,
    },
    #[error("The scene's root is no Node2D or Node3D. Set scene to the character's scene.")]
    SceneRoot,
    /// The run is of this space, and the puppet of the other.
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

/// The settings that a puppet is made from. A field with the name of one of the player's properties
/// is a copy of that.
pub(super) struct PuppetSettings {
    pub(super) target_path: NodePath,
    pub(super) source_path: NodePath,
    pub(super) scene: Option<Gd<PackedScene>>,
    /// The entries of the player's `properties`.
    pub(super) listed: Vec<PropertyPath>,
    /// Patterns of what a run may name although the game has not loaded it.
    pub(super) allowed_paths: PackedStringArray,
    /// The resources that came with the run from its recorder, which it names by number.
    pub(super) kept_resources: VarArray,
    /// Only the game's own. Those that can be worked out are added for each run.
    pub(super) renames: Renames,
    /// The player's, which keeps the scenes of its last runs loaded.
    pub(super) library: SceneLibrary,
    /// Where the player's copy of a level is, if one has been made ahead.
    pub(super) standby: StandbyPlace,
    pub(super) shows_particles: bool,
    /// Whether it plays the replay viewer's clip of a whole scene. The game's own recorders say nothing
    /// of that clip, and the viewer names what it lacks.
    pub(super) is_preview: bool,
    pub(super) style: StyleChoice,
    /// 0 leaves each node's layers as they are.
    pub(super) render_layers: u32,
}

/// What to copy for a run.
pub(super) struct RunPlan {
    pub(super) puppet: PuppetPlan,
    /// The run with the names that the copy has, if those are others.
    pub(super) renamed: Option<Ghost>,
    /// The names of the nodes that the copy will lack.
    pub(super) missing: Vec<String>,
}

impl PuppetSettings {
    /// The ghost that the game has built, if `target_path` leads to one. `None` in the editor,
    /// which previews a copy so that no pose is saved with the scene.
    pub(super) fn own_puppet(&self, player: &Gd<Node>) -> Option<Spatial> {
        if Engine::singleton().is_editor_hint() {
            return None;
        }
        Spatial::find(player, &self.target_path)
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

    /// A new finder with a whole allowance, which is to be used for one run.
    pub(super) fn resource_finder(&self) -> ResourceFinder {
        ResourceFinder::new(self.allowed_paths.clone(), self.kept_resources.clone())
    }

    /// What to copy for `ghost`, whose layout is `layout`. With no ghost, the plan is for any run
    /// of that layout. It reads the whole character or level, and may load scenes.
    pub(super) fn plan(
        &self,
        player: &Gd<Node>,
        ghost: Option<&Ghost>,
        layout: &Layout,
        resources: &mut ResourceFinder,
    ) -> Result<RunPlan, PuppetError> {
        self.library.renew();
        let scope = match (layout.is_clip(), self.shows_particles) {
            (true, _) => CopyScope::Scene,
            (false, true) => CopyScope::CharacterWithParticles,
            (false, false) => CopyScope::Character,
        };
        // Its error is held back, as a run that names its scene can do without a local one.
        let local = self.original_for(player, layout);
        // A race's player must not be made to cover the screen by a rival's file. A character is
        // told by a recorder of characters that is aimed at its root.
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
        let by_key: HashMap<_, _> = live.map(|(key, node)| (key, node.instance_id())).collect();
        let level = || Some(self.live_node(player)?.instance_id());
        let live_nodes = LiveNodes {
            root: by_key.get("").copied().or_else(level),
            by_key,
        };
        // The scene that the run names, unless the local one is that scene already.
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
            let scene = resources.find_scene(&Value::String(path.clone()))?;
            Some(self.library.read(&scene)?.blueprint.clone())
        });
        // A character has to be 2D or 3D like the local one, and within the cost that a file may
        // cause.
        let fits = |worn: &SceneBlueprint| {
            let is_like_local = local
                .as_ref()
                .ok()
                .is_none_or(|local| local.space() == worn.space());
            layout.is_clip()
                || (worn.space().is_some() && is_like_local && cost(worn, scope) <= MOST_NODE_COST)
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
            // A level that was built in code needs no original, as each of its nodes has a recipe.
            (None, Err(PuppetError::NothingToShow)) if layout.kind == RunSubject::ClipOfNodes => {
                SceneBlueprint::of_plain_node()
            }
            (None, local) => as_recorded(local?, layout, scope, &self.library),
        };
        if !layout.is_clip() && part.space().is_none() {
            return Err(self.not_spatial());
        }
        let renamed = ghost.and_then(|ghost| self.renamed(ghost, &part, scope));
        // Renaming may have changed the keys under which nodes are added.
        let renamed_layout = renamed.as_ref().map(Layout::of);
        let added = &renamed_layout.as_ref().unwrap_or(layout).added;
        let missing = add_nodes(&mut part, added, scope, resources, &self.library);
        let puppet = PuppetPlan {
            part,
            scope,
            purpose: if self.is_preview {
                CopyUse::Previewing
            } else {
                CopyUse::Showing
            },
            wanted: self
                .listed
                .iter()
                .map(|listed| listed.key.clone())
                .chain(
                    renamed_layout
                        .as_ref()
                        .unwrap_or(layout)
                        .drawn
                        .iter()
                        .cloned(),
                )
                .collect(),
            live_nodes,
            library: self.library.clone(),
        };
        Ok(RunPlan {
            puppet,
            renamed,
            missing,
        })
    }

    /// `ghost` with the names that `part` has today, or `None` if it needs no renaming. A level is
    /// not searched for renamed nodes, as too many of its nodes could be meant.
    fn renamed(&self, ghost: &Ghost, part: &SceneBlueprint, scope: CopyScope) -> Option<Ghost> {
        let mut renames = self.renames.clone();
        if scope != CopyScope::Scene {
            let parts: HashMap<_, _> = part.all().map(|part| (part.key.as_str(), part)).collect();
            let present: BTreeSet<_> = parts.keys().copied().collect();
            renames.complete(ghost, &present, |key, name| {
                could_have(parts[key], name, scope)
            });
        }
        renames.apply(ghost)
    }

    /// The editor's warnings about these settings. `ghost` is the player's run, if it has one.
    pub(super) fn warnings(&self, player: &Gd<Node>, ghost: Option<&Ghost>) -> Vec<String> {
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
        let is_clip = ghost.is_some_and(|ghost| ghost.track(CLIP).is_some());
        // The remaining warnings are about a character.
        if is_clip || part.recorder_target(CopyScope::Scene).is_some() {
            return warnings;
        }
        let part = part.recorded_part(CopyScope::Character);
        if part.space().is_none() {
            return vec![self.not_spatial().to_string()];
        }
        let wrong_space = ghost
            .map(Ghost::space)
            .filter(|&run_space| Some(run_space) != part.space());
        warnings
            .extend(wrong_space.map(|run_space| PuppetError::WrongSpace(run_space).to_string()));
        if self.target_path.is_empty() && !part.draws() {
            warnings.push("The copy would be invisible, as it runs no script and the character has no sprite, polygon or mesh. Build a ghost and set target_path to it.".into());
        }
        warnings
    }

    /// The character or level that the settings name: the live node if there is a path, and else the
    /// scene.
    fn original(&self, player: &Gd<Node>) -> Result<SceneBlueprint, PuppetError> {
        if !self.target_path.is_empty() || !self.source_path.is_empty() {
            return self
                .live_node(player)
                .map(|node| SceneBlueprint::of_node(&node))
                .ok_or_else(|| self.not_spatial());
        }
        let scene = self.scene.as_ref().ok_or(PuppetError::NothingToShow)?;
        let saved = self.library.read(scene).ok_or(PuppetError::SceneRoot)?;
        Ok(saved.blueprint.clone())
    }

    /// [`Self::original`] for a run of this layout. A clip is played on its level's scene file, so
    /// the live level need not be read if it is the very node that a recorder in it records.
    fn original_for(
        &self,
        player: &Gd<Node>,
        layout: &Layout,
    ) -> Result<SceneBlueprint, PuppetError> {
        if layout.kind == RunSubject::ClipOfScene
            && let Some(level) = self.live_node(player).filter(is_recorded_level)
            && let Some(saved) = self.library.scene_of(&level)
        {
            return Ok(saved.blueprint.clone());
        }
        self.original(player)
    }

    /// The error for a puppet that is neither 2D nor 3D, naming the setting that chose it.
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

/// Whether a recorder in the tree makes clips of `level`. No recorder may be borrowed.
pub(super) fn is_recorded_level(level: &Gd<Node>) -> bool {
    GhostRecorder::of_level(level).is_some()
}

/// The local character or level with the nodes that a recorder takes for granted, whatever it has
/// gained or lost since.
fn as_recorded(
    mut part: SceneBlueprint,
    layout: &Layout,
    scope: CopyScope,
    library: &SceneLibrary,
) -> SceneBlueprint {
    // Such a clip has a recipe for every node but the root.
    if layout.kind == RunSubject::ClipOfNodes {
        return SceneBlueprint::of_class(part.made_class(scope));
    }
    let Some(node) = part.node().cloned() else {
        return part;
    };
    let scene = || library.scene_of(&node);
    if layout.is_clip() {
        return scene().map_or(part, |saved| saved.blueprint.clone());
    }
    part.remove(&|part| part.is_added);
    // Only a run that names its scene says which of that scene's nodes were away.
    if let Some(scene) = layout.scene.as_ref().and_then(|_| scene()) {
        part.restore_from(&scene.blueprint);
    }
    part
}

/// Whether a node like `part` could have a channel called `name`. This narrows down the parts that
/// a renamed node could have become.
fn could_have(part: &SceneBlueprint, name: &str, scope: CopyScope) -> bool {
    if part.is("AnimationPlayer") {
        return [ANIMATION, TIME, STOPPED, FADE, PRESENCE].contains(&name);
    }
    // The names of bones and of a tree's parameters are the game's own, and have a slash in them.
    let is_own_name = name.contains('/') || name == "playback";
    let has_own_names =
        part.is("AnimationTree") || part.is("Skeleton3D") || name.starts_with(MATERIAL_PREFIX);
    let table = part.class.table(scope);
    part.shows(scope)
        && table.is_some_and(|table| {
            name == PRESENCE || table.find(name).is_some() || (is_own_name && has_own_names)
        })
}
