//! The copy of a level, on which a clip plays and which is kept from one clip to the next.
//!
//! It gets no ghost's look, since the clip's view tints its picture as a whole. The cameras are the
//! view's, and are among the puppet's nodes only so that a run's channels find them.

use ghost_core::ghost::Space;
use ghost_core::scene::channel_name::{BEFORE_LEVEL, CAMERA_2D, CAMERA_3D};
use ghost_core::scene::classes::CopyScope;
use godot::classes::node::InternalMode;
use godot::prelude::*;

use super::{Puppet, PuppetPlan};
use crate::kinds::tiles::LayerFilling;
use crate::scene::copy::{self, CopySlice, CopyUse};
use crate::scene::{PuppetNode, SceneBlueprint};

impl Puppet {
    /// Copies a level under `viewport`, which shows it as it was.
    pub(crate) fn copy_level(plan: PuppetPlan, space: Space, viewport: &mut Gd<Node>) -> Self {
        let mut puppet = Self::copy(plan, space);
        let mut level = puppet.nodes[0].node.clone();
        // The root is then the empty node that `copy` made to take the pose.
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

    /// Whether it is a level's copy whose root will do for `plan`, so that it can be changed into that.
    pub(crate) fn can_become(&self, plan: &PuppetPlan, space: Space) -> bool {
        self.target.is_clip()
            && self.root.is_alive()
            && self.root.space() == space
            && self.nodes[0].is_copy_of(&plan.part, plan.scope, plan.purpose)
    }

    /// Turns the copy of a level into that for another clip, which mostly differs in what was spawned.
    pub(crate) fn change_level(&mut self, plan: PuppetPlan) {
        let (part, others) = plan.part.visible_parts_and_others(plan.scope, &plan.wanted);
        (self.spared_keys, self.live_nodes) = (others.into_iter().collect(), plan.live_nodes);
        self.update_level(&part, plan.purpose, None);
    }

    /// Makes those nodes of `part` that it lacks and `slice` allows, and frees those that `part`
    /// lacks. With no slice, all are made. Returns whether it got to the end of the slice's stage.
    pub(crate) fn update_level(
        &mut self,
        part: &SceneBlueprint,
        purpose: CopyUse,
        slice: Option<CopySlice>,
    ) -> bool {
        let mut earlier = std::mem::take(&mut self.nodes);
        // No blueprint has the cameras, so they are set aside or the update would free them.
        let is_camera = |node: &mut PuppetNode| [CAMERA_2D, CAMERA_3D].contains(&node.key.as_str());
        let cameras: Vec<_> = earlier.extract_if(.., is_camera).collect();
        let copy = copy::update(part, CopyScope::Scene, purpose, earlier, slice);
        self.nodes = copy.nodes;
        self.take_over_at(&copy.made);
        for place in copy.made {
            self.fillings
                .extend(LayerFilling::all_of(&mut self.nodes[place]));
        }
        if slice.is_none() {
            self.fillings.drain(..).for_each(|mut it| it.finish());
        } else if !copy.is_cut_short {
            self.fillings.pop_if(LayerFilling::advance);
        }
        self.move_before_level();
        self.nodes.extend(cameras);
        !copy.is_cut_short && self.fillings.is_empty()
    }

    /// Moves the holder of what was drawn before the level out of the copy, to just before it in
    /// the viewport. As a child it would be drawn after the level's root.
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
