//! The copy of a level, on which a clip plays and which is kept from one clip to the next.

use std::collections::{HashMap, HashSet};

use ghost_core::ghost::Space;
use ghost_core::scene::channel_name::{BEFORE_LEVEL, CAMERA_2D, CAMERA_3D};
use godot::classes::node::InternalMode;
use godot::prelude::*;

use super::{Puppet, PuppetPlan};
use crate::scene::{PuppetNode, copy};

impl Puppet {
    /// Copies a level under `viewport`, which shows it as it was.
    pub(crate) fn copy_level(plan: PuppetPlan, space: Space, viewport: &mut Gd<Node>) -> Self {
        let mut puppet = Self::copy(plan, space);
        let mut level = puppet.nodes[0].node.clone();
        if puppet.root.node() != level {
            level
                .add_child_ex(&puppet.root.node())
                .internal(InternalMode::BACK)
                .done();
        }
        viewport.add_child(&level);
        puppet.holder = Some(level);
        puppet.move_before_level();
        puppet
    }

    /// Turns the copy of a level into that for another clip, which differs in what was spawned. Nodes
    /// for whose keys `stays` holds are kept, and must include the root and each one's parent.
    pub(crate) fn change_level(&mut self, plan: PuppetPlan, stays: impl Fn(&str) -> bool) {
        let known_keys = plan.part.all().map(|part| part.key.clone());
        let (old, mut spare) = (std::mem::take(&mut self.nodes), HashMap::new());
        (self.known_keys, self.live_nodes) = (known_keys.collect(), plan.live_nodes);
        let mut cameras = Vec::new();
        for node in old.into_iter().filter(PuppetNode::is_alive) {
            if [CAMERA_2D, CAMERA_3D].contains(&node.key.as_str()) {
                cameras.push(node);
            } else if stays(&node.key) {
                spare.insert(node.key.clone(), node);
            } else {
                remove(&node.node);
            }
        }
        let kept: HashSet<_> = spare
            .values()
            .map(|it| it.node.instance_id_unchecked())
            .collect();
        let part = plan.part.visible_parts(plan.scope, &plan.wanted);
        self.nodes = copy::build(&part, plan.scope, plan.purpose, &mut spare);
        // They held only what has gone.
        for unused in spare.values() {
            remove(&unused.node);
        }
        self.take_over(|node| !kept.contains(&node.node.instance_id_unchecked()));
        self.move_before_level();
        for camera in cameras {
            self.add_node(camera);
        }
    }

    /// What was drawn before a level has to stand before it.
    fn move_before_level(&self) {
        let mut level = self.nodes[0].node.clone();
        if let Some(before) = self.nodes.iter().find(|made| made.key == BEFORE_LEVEL)
            && before.node.get_parent().as_ref() == Some(&level)
            && let Some(mut viewport) = level.get_parent()
        {
            before.node.clone().set_owner(Gd::null_arg());
            level.remove_child(&before.node);
            viewport.add_child(&before.node);
            viewport.move_child(&before.node, level.get_index());
        }
    }
}

/// Frees a node of a copy, at once, as a new one may need its name. Its parent may have taken it along.
fn remove(node: &Gd<Node>) {
    if node.is_instance_valid() {
        node.clone().free();
    }
}
