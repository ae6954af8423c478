//! Chooses what a `GhostPlayer` moves.

use ghost_core::ghost::Space;
use godot::classes::Engine;
use godot::prelude::*;

use crate::engine::spatial::Spatial;
use crate::ghost::puppet::{CharacterNode, PropertyPath, Puppet};

const NO_PUPPET: &str = "There is nothing to show. Set source_path to the character, scene to its scene, or target_path to a ghost of your own.";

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

    /// Fails with what to change.
    pub(super) fn cast(&self, player: &mut Gd<Node>) -> Result<Puppet, String> {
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
        Puppet::copy(self.original(player)?, &wanted, player).ok_or_else(|| NO_PUPPET.to_owned())
    }

    /// The node that is moved or copied, unless the copy is of a scene.
    pub(super) fn source(&self, player: &Gd<Node>) -> Option<Gd<Node>> {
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
            Err(warning) => return vec![warning],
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
                .map(wrong_space),
        );
        if self.target_path.is_empty() && !part.draws() {
            warnings.push("The copy would be invisible, as it runs no script and the character has no sprite, polygon or mesh. Build a ghost and set target_path to it.".into());
        }
        warnings
    }

    fn original(&self, player: &Gd<Node>) -> Result<CharacterNode, String> {
        for (name, path) in [
            ("target_path", &self.target_path),
            ("source_path", &self.source_path),
        ] {
            if !path.is_empty() {
                let node = Spatial::find(player, path).ok_or_else(|| {
                    format!("There is no Node2D or Node3D at \"{path}\". Correct {name}.")
                })?;
                return Ok(CharacterNode::of_node(&node.node()));
            }
        }
        let scene = self.scene.as_ref().ok_or(NO_PUPPET)?;
        let part = CharacterNode::of_scene(scene)
            .map(CharacterNode::recorded_part)
            .filter(|part| part.space().is_some());
        part.ok_or_else(|| {
            "The scene's root is no Node2D or Node3D. Set scene to the character's scene.".into()
        })
    }
}

pub(super) fn wrong_space(run: Space) -> String {
    let (is, is_not) = if run == Space::TwoD {
        ("2D", "3D")
    } else {
        ("3D", "2D")
    };
    format!("The run is {is} and the puppet is {is_not}. Give it a run of this character.")
}
