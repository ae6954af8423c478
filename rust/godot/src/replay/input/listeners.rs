//! The nodes that take events in `_sreplay_input`.
//!
//! A game that uses `SReplay` gets its events there, live and replayed alike, while the real devices go
//! on reaching `_input` and the menus.

use godot::classes::{InputEvent, SubViewportContainer, Viewport};
use godot::prelude::*;

use crate::engine::gdext::raw_object::RawObject;

/// Finds listeners and calls them. They are kept in a group named after their method, so that the
/// engine keeps them in tree order.
#[derive(Debug, Clone)]
pub(in crate::replay) struct Listeners {
    /// [`METHOD`](Self::METHOD), made once.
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

    /// Puts `node` into the group if it has the method. Call it for each node that enters the tree.
    pub fn add_if_listener(&self, node: &Gd<Node>) {
        if node.has_method(&self.method) {
            node.clone().add_to_group(&self.method);
        }
    }

    /// Calls the listeners that are not paused, in tree order. `event` is in the root viewport's
    /// coordinates. This runs scripts. `None` if `autoload` is in no tree.
    pub fn tell(&self, autoload: RawObject<Node>, event: &Gd<InputEvent>) -> Option<()> {
        let tree = autoload.get_tree()?;
        // Making a list of nodes costs more than the call, so none is made for a single listener.
        match tree.get_node_count_in_group(&self.method)? {
            0 => {}
            1 => _ = self.tell_one(tree.get_first_node_in_group(&self.method)?, event),
            _ => {
                let nodes = tree.to_gd()?.get_nodes_in_group(&self.method);
                // The list is copied first, since one listener may free another.
                for node in Vec::from_iter(nodes.iter_shared().map(|it| RawObject::new(&it))) {
                    self.tell_one(node, event);
                }
            }
        }
        Some(())
    }

    /// Calls one listener, with the event in its own viewport's coordinates. `None` if it has been
    /// freed.
    fn tell_one(&self, node: RawObject<Node>, event: &Gd<InputEvent>) -> Option<()> {
        if node.is_inside_tree()? && node.can_process()? {
            let viewport = node.get_viewport()?;
            let event = match viewport.upcast::<Node>().get_parent() {
                // Only the root viewport has no parent.
                None => event.to_variant(),
                Some(_) => for_viewport(viewport.to_gd(), event.clone()).to_variant(),
            };
            // A copy of a listener is in the group without its script.
            node.upcast::<Object>().call_if_there(&self.method, &event);
        }
        Some(())
    }
}

/// Turns an event of the root viewport into the coordinates that `viewport`'s own nodes get events
/// in, through each `SubViewportContainer` on the way. A viewport that is in no container gets the
/// event as it is.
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
    // A container that is scaled to nothing has no inverse.
    match to_outside.determinant() == 0.0 {
        true => outside,
        false => outside
            .xformed_by(to_outside.affine_inverse())
            .unwrap_or(outside),
    }
}
