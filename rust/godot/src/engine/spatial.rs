//! A node with a place in the world, in 2D or in 3D.

use ghost_core::ghost::Space;
use godot::prelude::*;

#[derive(Clone, PartialEq)]
pub(crate) enum Spatial {
    TwoD(Gd<Node2D>),
    ThreeD(Gd<Node3D>),
}

/// Runs one expression on whichever class the node is.
macro_rules! either {
    ($spatial:expr, $node:ident => $body:expr) => {
        match $spatial {
            Spatial::TwoD($node) => $body,
            Spatial::ThreeD($node) => $body,
        }
    };
}

impl Spatial {
    pub(crate) fn new(node: Gd<Node>) -> Option<Self> {
        match node.try_cast() {
            Ok(flat) => Some(Self::TwoD(flat)),
            Err(node) => node.try_cast().ok().map(Self::ThreeD),
        }
    }

    /// The node at `path` from `base`, if there is one and it is 2D or 3D.
    pub(crate) fn find(base: &Gd<Node>, path: &NodePath) -> Option<Self> {
        find_node(base, path).and_then(Self::new)
    }

    /// Every other method needs this to hold.
    pub(crate) fn is_alive(&self) -> bool {
        either!(self, node => node.is_instance_valid())
    }

    pub(crate) fn space(&self) -> Space {
        match self {
            Self::TwoD(_) => Space::TwoD,
            Self::ThreeD(_) => Space::ThreeD,
        }
    }

    pub(crate) fn node(&self) -> Gd<Node> {
        either!(self, node => node.clone().upcast())
    }

    pub(crate) fn is_inside_tree(&self) -> bool {
        either!(self, node => node.is_inside_tree())
    }

    /// The global position, with z at 0 in 2D.
    pub(crate) fn position(&self) -> Vector3 {
        match self {
            Self::TwoD(node) => {
                let position = node.get_global_position();
                Vector3::new(position.x, position.y, 0.0)
            }
            Self::ThreeD(node) if node.is_inside_tree() => node.get_global_position(),
            Self::ThreeD(node) => node.get_position(),
        }
    }

    /// Sets the local position.
    #[inline]
    pub(crate) fn set_position(&mut self, position: Vector3) {
        match self {
            Self::TwoD(node) => node.set_position(Vector2::new(position.x, position.y)),
            Self::ThreeD(node) => node.set_position(position),
        }
    }

    pub(crate) fn set_visible(&mut self, visible: bool) {
        either!(self, node => node.set_visible(visible));
    }
}

/// `get_node_or_null`, which logs nothing for an absolute path outside the tree.
pub(crate) fn find_node(base: &Gd<Node>, path: &NodePath) -> Option<Gd<Node>> {
    let can_resolve = !path.is_empty() && (base.is_inside_tree() || !path.is_absolute());
    can_resolve.then(|| base.get_node_or_null(path)).flatten()
}
