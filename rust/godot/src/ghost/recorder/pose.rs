//! A pose as the values of its three channels.

use ghost_core::Value;
use ghost_core::ghost::{Pose, Space};
use ghost_core::value::FloatShape;
use glam::DVec3;

/// Further out than this, a pose is taken to be broken.
const FURTHEST: f64 = 1e9;

/// The position, rotation and scale, unless the pose is broken. `angle` is the rotation in 2D.
pub(super) fn pose_values(pose: &Pose, angle: f32, space: Space) -> Option<[Value; 3]> {
    (pose.position.length() < FURTHEST).then(|| values(pose, angle, space))
}

pub(super) fn identity(space: Space) -> [Value; 3] {
    values(&Pose::IDENTITY, 0.0, space)
}

fn values(pose: &Pose, angle: f32, space: Space) -> [Value; 3] {
    let vector = |vector: DVec3| match (space, vector.as_vec3().to_array()) {
        (Space::TwoD, [x, y, _]) => Value::Floats(FloatShape::Vector2, vec![x, y]),
        (Space::ThreeD, all) => Value::Floats(FloatShape::Vector3, all.into()),
    };
    let rotation = match space {
        Space::TwoD => Value::Float(angle.into()),
        Space::ThreeD => Value::Floats(
            FloatShape::Quaternion,
            pose.rotation.as_quat().to_array().into(),
        ),
    };
    [vector(pose.position), rotation, vector(pose.scale)]
}
