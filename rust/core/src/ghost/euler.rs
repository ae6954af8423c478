//! Rotations as yaw, pitch and roll (Godot's YXZ order), which never wrap.
//!
//! Characters and vehicles turn about these axes, so each angle moves simply where a quaternion's
//! parts would all swing. `libm` gives the same bits on every platform.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use libm::{atan2, hypot, sincos};

/// The quaternion `[x, y, z, w]` of yaw, pitch and roll.
pub(super) fn to_quaternion([yaw, pitch, roll]: [f64; 3]) -> [f64; 4] {
    let half = |angle: f64| {
        if angle == 0.0 {
            (0.0, 1.0)
        } else {
            sincos(angle / 2.0)
        }
    };
    let ((sy, cy), (sx, cx), (sz, cz)) = (half(yaw), half(pitch), half(roll));
    [
        cy * sx * cz + sy * cx * sz,
        sy * cx * cz - cy * sx * sz,
        cy * cx * sz - sy * sx * cz,
        cy * cx * cz + sy * sx * sz,
    ]
}

/// Of all the angles that give this unit quaternion, those nearest to `near`.
pub(super) fn from_quaternion([x, y, z, w]: [f64; 4], near: [f64; 3]) -> [f64; 3] {
    /// This close to straight up or down, only the sum or the difference of yaw and roll matters.
    const POLE: f64 = 1e-7;
    let (up, down) = (hypot(w + x, y - z), hypot(w - x, y + z));
    let pitch = 2.0 * atan2(up, down) - FRAC_PI_2;
    let half_difference = if up < POLE {
        (near[0] - near[2]) / 2.0
    } else {
        atan2(y - z, w + x)
    };
    let half_sum = if down < POLE {
        (near[0] + near[2]) / 2.0
    } else {
        atan2(y + z, w - x)
    };
    let (yaw, roll) = (half_sum + half_difference, half_sum - half_difference);

    let [upright, over] = [[yaw, pitch, roll], [yaw + PI, PI - pitch, roll + PI]]
        .map(|angles| [0, 1, 2].map(|axis| unwrap(angles[axis], near[axis])));
    let distance = |angles: &[f64; 3]| (0..3).map(|axis| (angles[axis] - near[axis]).abs()).sum();
    let (to_upright, to_over): (f64, f64) = (distance(&upright), distance(&over));
    if to_upright <= to_over { upright } else { over }
}

/// `angle` plus the whole turns that bring it nearest to `near`.
#[inline]
pub(super) fn unwrap(angle: f64, near: f64) -> f64 {
    if (near - angle).abs() <= PI {
        return angle;
    }
    angle + ((near - angle) / TAU).round() * TAU
}
