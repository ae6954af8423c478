//! What an `AnimationTree` has to record or to steer, found once for all trees of one root.

use std::rc::Rc;

use godot::classes::AnimationTree;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::PARAMETERS;
use super::nodes::{TreeNode, branches};
use crate::scene::{PropertyInfo, ResourceMemo};

thread_local! {
    /// By the id of the root.
    static SHAPES: ResourceMemo<TreeShape> = ResourceMemo::default();
}

/// The parts of a tree that a run has channels for.
#[derive(Default)]
pub(crate) struct TreeShape {
    /// Its blend amounts and the like. Requests and conditions are left out: their results are
    /// recorded.
    pub(crate) amounts: Vec<PropertyInfo>,
    /// Its nodes that have state of their own, parents first.
    pub(super) branches: Vec<TreeNode>,
}

impl TreeShape {
    /// A tree without a root has an empty one.
    pub(crate) fn of(tree: &Gd<AnimationTree>) -> Rc<Self> {
        let Some(root) = tree.get_tree_root() else {
            return Rc::default();
        };
        SHAPES.with(|shapes| {
            shapes.answer(root.instance_id(), || {
                let mut amounts = PropertyInfo::all_of(tree);
                amounts.retain(is_amount);
                let branches = branches(root.clone().upcast());
                // A root passes this signal on for all the nodes inside it.
                (
                    Self { amounts, branches },
                    vec![(root.upcast(), "tree_changed")],
                )
            })
        })
    }
}

/// Lets go of the engine's values while it can still free them.
pub(in crate::kinds) fn shut_down() {
    SHAPES.with(ResourceMemo::clear);
}

fn is_amount(info: &PropertyInfo) -> bool {
    matches!(info.value_type, VariantType::FLOAT | VariantType::VECTOR2)
        && !info.has_usage(PropertyUsageFlags::READ_ONLY)
        && info.title.starts_with(PARAMETERS)
        && !info.title.ends_with("/seek_request")
}
