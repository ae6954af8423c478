//! Reading the recorder's target.

use ghost_core::ghost::capture::{split_basis, split_basis_2d};
use ghost_core::ghost::{Pose, Space};
use glam::{DQuat, DVec3, Mat2, Mat3, Vec3};
use godot::prelude::*;

use crate::engine::spatial::Spatial;

/// The recorder's target as it is now.
pub(super) struct RaceTarget {
    pub id: u64,
    pub space: Space,
    /// Its position is NaN if any part of the transform is not finite.
    pub pose: Pose,
    /// The rotation in 2D, to give to the next reading.
    pub angle: f32,
}

impl RaceTarget {
    /// `None` if the node is outside the tree.
    pub fn read(node: &Spatial, last_angle: f32) -> Option<Self> {
        if !node.is_inside_tree() {
            return None;
        }
        let mut pose = Pose {
            position: DVec3::NAN,
            rotation: DQuat::IDENTITY,
            scale: DVec3::ONE,
        };
        let mut angle = last_angle;
        match node {
            Spatial::TwoD(node) => {
                if let Some(Transform2D { a, b, origin }) =
                    Some(node.get_global_transform()).filter(Transform2D::is_finite)
                {
                    let scale;
                    (scale, angle) =
                        split_basis_2d(Mat2::from_cols_array(&[a.x, a.y, b.x, b.y]), last_angle);
                    pose.position = Vec3::new(origin.x, origin.y, 0.0).as_dvec3();
                    pose.rotation = DQuat::from_rotation_z(angle.into());
                    pose.scale = scale.extend(1.0).as_dvec3();
                }
            }
            Spatial::ThreeD(node) => {
                if let Some(Transform3D { basis, origin }) =
                    Some(node.get_global_transform()).filter(Transform3D::is_finite)
                {
                    let (scale, rotation) = split_basis(Mat3::from_cols_array_2d(
                        &basis.to_cols().map(|column| column.to_array()),
                    ));
                    pose.position = Vec3::from(origin.to_array()).as_dvec3();
                    pose.rotation = rotation.as_dquat();
                    pose.scale = scale.as_dvec3();
                }
            }
        }
        Some(Self {
            id: node.node().instance_id().to_i64() as u64,
            space: node.space(),
            pose,
            angle,
        })
    }
}
