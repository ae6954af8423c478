//! The nodes that take events in `_sreplay_input`.

use godot::classes::{InputEvent, SubViewportContainer, Viewport};
use godot::prelude::*;

/// Finds listeners and calls them. They are kept in a group named after their method, so that the
/// engine keeps them in tree order.
#[derive(Debug, Clone)]
pub(in crate::replay) struct Listeners {
    method: StringName,
}

impl Listeners {
    /// The name of the method, and of the group.
    pub const METHOD: &str = "_sreplay_input";

    pub fn new() -> Self {
        Self {
            method: Self::METHOD.into(),
        }
    }

    /// Puts `node` into the group if it has the method.
    pub fn add_if_listener(&self, node: &Gd<Node>) {
        if node.has_method(&self.method) {
            node.clone().add_to_group(&self.method);
        }
    }

    /// Calls those that are not paused, in tree order. This runs scripts.
    pub fn tell(&self, tree: &Gd<SceneTree>, event: &Gd<InputEvent>) {
        // Making a list of nodes costs more than the call.
        let nodes: Vec<_> = match tree.get_node_count_in_group(&self.method) {
            0 => return,
            1 => Vec::from_iter(tree.get_first_node_in_group(&self.method)),
            _ => Vec::from_iter(tree.get_nodes_in_group(&self.method).iter_shared()),
        };
        for mut node in nodes {
            let is_there = node.is_instance_valid() && node.is_inside_tree();
            if is_there && node.can_process() {
                let event = for_viewport(node.get_viewport(), event.clone());
                // A copy of a listener is in the group without its script.
                let _ = node.try_call(&self.method, &[event.to_variant()]);
            }
        }
    }
}

/// An event of the root viewport in the coordinates that `viewport`'s own nodes get events in.
fn for_viewport(viewport: Option<Gd<Viewport>>, event: Gd<InputEvent>) -> Gd<InputEvent> {
    let container = viewport
        .as_ref()
        .and_then(|it| it.get_parent()?.try_cast::<SubViewportContainer>().ok());
    let Some((viewport, container)) = viewport.zip(container) else {
        return event;
    };
    let shrink = if container.is_stretch_enabled() {
        container.get_stretch_shrink()
    } else {
        1
    };
    let to_outside = container.get_global_transform_with_canvas()
        * Transform2D::IDENTITY.scaled(Vector2::splat(shrink as f32))
        * viewport.get_final_transform();
    let outside = for_viewport(container.get_viewport(), event);
    match to_outside.determinant() == 0.0 {
        true => outside,
        false => outside
            .xformed_by(to_outside.affine_inverse())
            .unwrap_or(outside),
    }
}
