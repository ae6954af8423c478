//! Godot's transforms in the core's numbers.

use glam::DAffine3;
use godot::prelude::*;

use crate::engine::spatial::Spatial;

/// A node's global transform, with a 2D one in the xy plane, so that the core needs only one kind.
/// The node must be in the tree.
pub(super) fn to_affine(node: &Spatial) -> DAffine3 {
    let columns = match node {
        Spatial::TwoD(node) => {
            let Transform2D { a, b, origin } = node.get_global_transform();
            let [a, b, origin] = [a, b, origin].map(|it| Vector3::new(it.x, it.y, 0.0));
            [a, b, Vector3::BACK, origin]
        }
        Spatial::ThreeD(node) => {
            let Transform3D { basis, origin } = node.get_global_transform();
            let [a, b, c] = basis.to_cols();
            [a, b, c, origin]
        }
    };
    DAffine3::from_cols_array_2d(&columns.map(|column| column.to_array().map(f64::from)))
}
