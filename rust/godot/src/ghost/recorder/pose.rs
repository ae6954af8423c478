//! Reads the target's global pose.

use ghost_core::Value;
use ghost_core::ghost::Space;
use ghost_core::ghost::capture::split_basis_2d;
use ghost_core::value::FloatShape;
use godot::prelude::*;

use crate::engine::spatial::Spatial;
use crate::ghost::puppet::split;

/// Further out than this, a pose is taken to be broken.
const FURTHEST: f32 = 1e9;

pub(super) struct PoseReader {
    pub(super) target: Spatial,
    angle: f32,
}

impl PoseReader {
    pub(super) fn new(target: Spatial) -> Self {
        Self { target, angle: 0.0 }
    }

    /// The position, rotation and scale, unless one is not a finite number.
    pub(super) fn read(&mut self) -> Option<[Value; 3]> {
        match &self.target {
            Spatial::TwoD(node) => {
                let Transform2D { a, b, origin } =
                    Some(node.get_global_transform()).filter(Transform2D::is_finite)?;
                let (scale, angle) = split_basis_2d(
                    glam::Mat2::from_cols_array(&[a.x, a.y, b.x, b.y]),
                    self.angle,
                );
                self.angle = angle;
                (origin.length() < FURTHEST).then(|| flat(origin, angle, scale.to_array()))
            }
            Spatial::ThreeD(node) => {
                let transform = Some(node.get_global_transform()).filter(Transform3D::is_finite)?;
                let (scale, rotation) = split(transform.basis);
                (transform.origin.length() < FURTHEST)
                    .then(|| solid(transform.origin, rotation, scale))
            }
        }
    }
}

pub(super) fn identity(space: Space) -> [Value; 3] {
    match space {
        Space::TwoD => flat(Vector2::ZERO, 0.0, [1.0; 2]),
        Space::ThreeD => solid(Vector3::ZERO, Quaternion::IDENTITY, Vector3::ONE),
    }
}

fn flat(position: Vector2, angle: f32, scale: [f32; 2]) -> [Value; 3] {
    [
        Value::Floats(FloatShape::Vector2, position.to_array().into()),
        Value::Float(angle.into()),
        Value::Floats(FloatShape::Vector2, scale.into()),
    ]
}

fn solid(position: Vector3, Quaternion { x, y, z, w }: Quaternion, scale: Vector3) -> [Value; 3] {
    [
        Value::Floats(FloatShape::Vector3, position.to_array().into()),
        Value::Floats(FloatShape::Quaternion, [x, y, z, w].into()),
        Value::Floats(FloatShape::Vector3, scale.to_array().into()),
    ]
}
