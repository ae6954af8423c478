//! A node with a place in the world, in 2D or in 3D.
//!
//! `Node2D` and `Node3D` have no common parent with a transform. [`Spatial`] is that parent for us, so
//! that the rest is written once, with a 2D node in the xy plane.

use ghost_core::ghost::capture::{split_basis, split_basis_2d};
use ghost_core::ghost::{Pose, Space};
use glam::{DQuat, Mat2, Mat3, Vec3};
use godot::prelude::*;

/// A 2D or a 3D node. It does not keep the node alive: ask [`Self::is_alive`] after any script has
/// run.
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
    /// `None` unless `node` is 2D or 3D. It takes a cast or two, so keep the result.
    pub(crate) fn new(node: Gd<Node>) -> Option<Self> {
        match node.try_cast() {
            Ok(node) => Some(Self::TwoD(node)),
            Err(node) => node.try_cast().ok().map(Self::ThreeD),
        }
    }

    /// The node at `path` from `base`, if there is one and it is 2D or 3D.
    pub(crate) fn find(base: &Gd<Node>, path: &NodePath) -> Option<Self> {
        find_node(base, path).and_then(Self::new)
    }

    /// Whether the node has not been freed. The methods that call the node panic if it has.
    pub(crate) fn is_alive(&self) -> bool {
        either!(self, node => node.is_instance_valid())
    }

    pub(crate) fn space(&self) -> Space {
        match self {
            Self::TwoD(_) => Space::TwoD,
            Self::ThreeD(_) => Space::ThreeD,
        }
    }

    /// The same node, for what all nodes have.
    pub(crate) fn node(&self) -> Gd<Node> {
        either!(self, node => node.clone().upcast())
    }

    pub(crate) fn is_inside_tree(&self) -> bool {
        either!(self, node => node.is_inside_tree())
    }

    /// The global position, with z at 0 in 2D. A 3D node outside the tree gives its local one.
    pub(crate) fn position(&self) -> Vector3 {
        match self {
            Self::TwoD(node) => {
                let position = node.get_global_position();
                Vector3::new(position.x, position.y, 0.0)
            }
            Self::ThreeD(node) if node.is_inside_tree() => node.get_global_position(),
            // Outside the tree, Godot logs an error for a 3D node's global pose.
            Self::ThreeD(node) => node.get_position(),
        }
    }

    /// Sets the local position, unlike [`Self::position`], which reads the global one. 2D ignores
    /// z.
    #[inline]
    pub(crate) fn set_position(&mut self, position: Vector3) {
        match self {
            Self::TwoD(node) => node.set_position(Vector2::new(position.x, position.y)),
            Self::ThreeD(node) => node.set_position(position),
        }
    }

    /// The node's own `visible`. It emits a signal, and so can run a script.
    pub(crate) fn set_visible(&mut self, visible: bool) {
        either!(self, node => node.set_visible(visible));
    }
}

/// Reads one node's global pose, tick after tick. Each node needs a reader of its own, since a 2D
/// pose depends on the one before.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct PoseReader {
    /// The last rotation in 2D, which tells a flip from half a turn.
    angle: f32,
}

impl PoseReader {
    /// The pose within the space of `reference`, if that is usable and of the same dimension, or
    /// else the global one. `None` if the node is gone or outside the tree, or the pose is not finite.
    pub(crate) fn read_in(&mut self, node: &Spatial, reference: Option<&Spatial>) -> Option<Pose> {
        let is_usable = |node: &&Spatial| node.is_alive() && node.is_inside_tree();
        match (Some(node).filter(is_usable)?, reference.filter(is_usable)) {
            (Spatial::TwoD(node), Some(Spatial::TwoD(outer))) => {
                // A reference that is scaled to nothing has no inside.
                let outer = Some(outer.get_global_transform())
                    .filter(|outer| outer.determinant().is_normal())?;
                self.split_2d(outer.affine_inverse() * node.get_global_transform())
            }
            (Spatial::ThreeD(node), Some(Spatial::ThreeD(outer))) => {
                let outer = Some(outer.get_global_transform())
                    .filter(|outer| outer.basis.determinant().is_normal())?;
                split_3d(outer.affine_inverse() * node.get_global_transform())
            }
            (Spatial::TwoD(node), _) => self.split_2d(node.get_global_transform()),
            (Spatial::ThreeD(node), _) => split_3d(node.get_global_transform()),
        }
    }

    /// A 2D transform as a pose, unless it is not finite. A pose has no skew, so that is lost.
    pub(crate) fn split_2d(&mut self, transform: Transform2D) -> Option<Pose> {
        let Transform2D { a, b, origin } = Some(transform).filter(Transform2D::is_finite)?;
        let basis = Mat2::from_cols_array(&[a.x, a.y, b.x, b.y]);
        let (scale, angle) = split_basis_2d(basis, self.angle);
        self.angle = angle;
        Some(Pose {
            position: Vec3::new(origin.x, origin.y, 0.0).as_dvec3(),
            rotation: DQuat::from_rotation_z(angle.into()),
            scale: scale.extend(1.0).as_dvec3(),
        })
    }

    /// The rotation of the last 2D pose, in radians.
    pub(crate) fn angle(&self) -> f32 {
        self.angle
    }
}

/// A 3D transform as a pose, unless it is not finite. Godot's own methods refuse a flattened basis.
pub(crate) fn split_3d(transform: Transform3D) -> Option<Pose> {
    let Transform3D { basis, origin } = Some(transform).filter(Transform3D::is_finite)?;
    let columns = basis.to_cols().map(|column| column.to_array());
    let (scale, rotation) = split_basis(Mat3::from_cols_array_2d(&columns));
    Some(Pose {
        position: Vec3::from(origin.to_array()).as_dvec3(),
        rotation: rotation.as_dquat(),
        scale: scale.as_dvec3(),
    })
}

/// The node at `path` from `base`, or `None`, also for an empty path. Unlike `get_node_or_null`, it
/// logs no error for an absolute path while `base` is outside the tree.
pub(crate) fn find_node(base: &Gd<Node>, path: &NodePath) -> Option<Gd<Node>> {
    let can_resolve = !path.is_empty() && (base.is_inside_tree() || !path.is_absolute());
    can_resolve.then(|| base.get_node_or_null(path)).flatten()
}
