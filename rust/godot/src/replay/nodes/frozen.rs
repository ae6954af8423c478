//! Keeping an unchanged game still while its replay is paused.

use godot::classes::node::ProcessMode;
use godot::prelude::*;

use super::tree_parts::LIVE_GROUP;

/// The scene's nodes that would run on during a pause, with their own process modes.
#[derive(Debug, Default)]
pub(in crate::replay) struct FrozenNodes(Vec<(Gd<Node>, ProcessMode)>);

impl FrozenNodes {
    /// Makes them pausable. Call it before the tree is paused, and outside any lock.
    pub fn freeze(tree: &Gd<SceneTree>) -> Self {
        let (mut frozen, mut left) = (Vec::new(), Vec::from_iter(tree.get_current_scene()));
        let live_group = StringName::from(LIVE_GROUP);
        while let Some(node) = left.pop() {
            if node.is_in_group(&live_group) {
                continue;
            }
            left.extend(node.get_children().iter_shared());
            let mode = node.get_process_mode();
            if mode == ProcessMode::ALWAYS || mode == ProcessMode::WHEN_PAUSED {
                frozen.push((node, mode));
            }
        }
        let frozen = Self(frozen);
        frozen.set_modes(|_| ProcessMode::PAUSABLE);
        frozen
    }

    pub fn give_back(self) {
        self.set_modes(|own| own);
    }

    fn set_modes(&self, choose: impl Fn(ProcessMode) -> ProcessMode) {
        for (node, own) in self.0.iter().filter(|it| it.0.is_instance_valid()) {
            node.clone().set_process_mode(choose(*own));
        }
    }
}
