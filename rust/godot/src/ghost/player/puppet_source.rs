//! Chooses what a `GhostPlayer` moves.

use ghost_core::ghost::Space;
use godot::classes::Engine;
use godot::prelude::*;

use crate::engine::spatial::Spatial;
use crate::ghost::puppet::{CharacterNode, PropertyPath, Puppet};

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
}

pub(super) struct PuppetSource {
    pub(super) target_path: NodePath,
    pub(super) source_path: NodePath,
    pub(super) scene: Option<Gd<PackedScene>>,
    pub(super) listed: Vec<PropertyPath>,
}

impl PuppetSource {
    /// Whether the game has built the puppet. The editor previews a copy, so that nothing is saved.
    pub(super) fn has_target(&self, player: &Gd<Node>) -> bool {
        !Engine::singleton().is_editor_hint() && Spatial::find(player, &self.target_path).is_some()
    }

    pub(super) fn make_puppet(&self, player: &mut Gd<Node>) -> Result<Puppet, PuppetError> {
        if let Some(target) =
            Spatial::find(player, &self.target_path).filter(|_| self.has_target(player))
        {
            return Ok(Puppet::adopt(target));
        }
        let wanted: Vec<_> = self
            .listed
            .iter()
            .map(|listed| listed.key.clone())
            .collect();
        Puppet::copy(self.original(player)?, &wanted, player).ok_or(PuppetError::NothingToShow)
    }

    /// The node that is moved or copied, unless the copy is of a scene.
    pub(super) fn live_node(&self, player: &Gd<Node>) -> Option<Gd<Node>> {
        let path = if self.target_path.is_empty() {
            &self.source_path
        } else {
            &self.target_path
        };
        Spatial::find(player, path).map(|source| source.node())
    }

    pub(super) fn warnings(&self, player: &Gd<Node>, run: Option<Space>) -> Vec<String> {
        let part = match self.original(player) {
            Ok(part) => part.recorded_part(),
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
        warnings.extend(
            run.filter(|&run| Some(run) != part.space())
                .map(|run| PuppetError::WrongSpace(run).to_string()),
        );
        if self.target_path.is_empty() && !part.draws() {
            warnings.push("The copy would be invisible, as it runs no script and the character has no sprite, polygon or mesh. Build a ghost and set target_path to it.".into());
        }
        warnings
    }

    fn original(&self, player: &Gd<Node>) -> Result<CharacterNode, PuppetError> {
        for (name, path) in [
            ("target_path", &self.target_path),
            ("source_path", &self.source_path),
        ] {
            if !path.is_empty() {
                let node = Spatial::find(player, path).ok_or_else(|| PuppetError::NoNode {
                    property: name,
                    path: path.to_string(),
                })?;
                return Ok(CharacterNode::of_node(&node.node()));
            }
        }
        let scene = self.scene.as_ref().ok_or(PuppetError::NothingToShow)?;
        let part = CharacterNode::of_scene(scene)
            .map(CharacterNode::recorded_part)
            .filter(|part| part.space().is_some());
        part.ok_or(PuppetError::SceneRoot)
    }
}
