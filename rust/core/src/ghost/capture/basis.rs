//! Splits a transform's axes into scale and rotation, mirrored and flattened ones included.

use glam::{Mat2, Mat3, Quat, Vec2, Vec3};

/// The scale and the angle. A mirror goes to the axis that leaves the angle nearer to `last_angle`,
/// so that turning to face left is a flip and not half a turn.
pub fn split_basis_2d(basis: Mat2, last_angle: f32) -> (Vec2, f32) {
    let scale = Vec2::new(basis.x_axis.length(), basis.y_axis.length());
    if scale.x == 0.0 {
        let angle = if scale.y == 0.0 {
            last_angle
        } else {
            (-basis.y_axis.perp()).to_angle()
        };
        return (scale, angle);
    }
    if basis.determinant() >= 0.0 {
        (scale, basis.x_axis.to_angle())
    } else if basis.x_axis.dot(Vec2::from_angle(last_angle)) >= 0.0 {
        (scale * Vec2::new(1.0, -1.0), basis.x_axis.to_angle())
    } else {
        (scale * Vec2::new(-1.0, 1.0), (-basis.x_axis).to_angle())
    }
}

/// The scale and the rotation. A mirror makes all three scales negative, as in Godot.
pub fn split_basis(basis: Mat3) -> (Vec3, Quat) {
    let sign = if basis.determinant() < 0.0 { -1.0 } else { 1.0 };
    let [x, y, z] = [basis.x_axis, basis.y_axis, basis.z_axis];
    let scale = Vec3::new(x.length(), y.length(), z.length()) * sign;
    let across = || {
        (y + z)
            .try_normalize()
            .unwrap_or(Vec3::Y)
            .any_orthonormal_vector()
    };
    let x = (x * sign)
        .try_normalize()
        .or_else(|| y.cross(z).try_normalize())
        .unwrap_or_else(across);
    let square = |axis: Vec3| (axis - x * axis.dot(x)).try_normalize();
    let y = square(y * sign)
        .or_else(|| square(z.cross(x)))
        .unwrap_or_else(|| x.any_orthonormal_vector());
    let y = square(y).unwrap_or_else(|| x.any_orthonormal_vector());
    (
        scale,
        Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y))).normalize(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn facing_left_is_a_flip_and_not_a_turn() {
        let left = Mat2::from_diagonal(Vec2::new(-2.0, 2.0));
        assert_eq!(split_basis_2d(left, 0.0), (Vec2::new(-2.0, 2.0), 0.0));
    }

    #[test]
    fn mirrored_and_flattened_axes_come_back() {
        let turn = Mat3::from_quat(Quat::from_rotation_y(1.0) * Quat::from_rotation_x(0.3));
        for scale in [
            Vec3::ONE,
            Vec3::new(-1.0, 2.0, 3.0),
            Vec3::new(1.0, 0.0, 1.0),
            Vec3::Z,
            Vec3::ZERO,
        ] {
            let basis = turn * Mat3::from_diagonal(scale);
            let (scale, rotation) = split_basis(basis);
            assert!(
                (Mat3::from_quat(rotation) * Mat3::from_diagonal(scale)).abs_diff_eq(basis, 1e-5),
                "{basis}"
            );
        }
    }
}
