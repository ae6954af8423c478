//! The transforms of four ghosts, each element of a vector belonging to one of them.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, BVec4A, EulerRot, Mat3, Mat4, Quat, Vec4};

use super::column::QuadSample;

/// Radians in a tick. Below this, blending the angles is as good as blending the rotations.
const GENTLE_TURN: f32 = 0.05;

/// Three rows, each of three numbers of the basis and one of the origin.
pub(super) struct QuadTransforms([[Vec4; 4]; 3]);

impl QuadTransforms {
    /// Neither turned nor scaled.
    #[inline(always)]
    pub fn at([x, y, z]: [Vec4; 3]) -> Self {
        let (one, zero) = (Vec4::ONE, Vec4::ZERO);
        Self([
            [one, zero, zero, x],
            [zero, one, zero, y],
            [zero, zero, one, z],
        ])
    }

    #[inline(always)]
    pub fn origins(&self) -> [Vec4; 3] {
        [self.0[0][3], self.0[1][3], self.0[2][3]]
    }

    /// Sets the basis to a rotation about z.
    #[inline(always)]
    pub fn turn_2d(&mut self, angle: Vec4) {
        let (sin, cos) = sin_cos(angle);
        (self.0[0][0], self.0[0][1]) = (cos, -sin);
        (self.0[1][0], self.0[1][1]) = (sin, cos);
    }

    /// Sets the basis to yaw, pitch and roll in Godot's YXZ order, `fraction` past a whole tick.
    #[inline(always)]
    pub fn turn_3d(&mut self, angles: [QuadSample; 3], fraction: Vec4) {
        let [yaw, pitch, roll] = angles;
        let ((sy, cy), (sx, cx), (sz, cz)) = (
            sin_cos(yaw.value),
            sin_cos(pitch.value),
            sin_cos(roll.value),
        );
        let [x, y, z] = self.origins();
        self.0 = [
            [cy * cz + sy * sx * sz, sy * sx * cz - cy * sz, sy * cx, x],
            [cx * sz, cx * cz, -sx, y],
            [cy * sx * sz - sy * cz, sy * sz + cy * sx * cz, cy * cx, z],
        ];
        // About one axis alone, any angle blends well.
        let [a, b, c] = [yaw.step.abs(), pitch.step.abs(), roll.step.abs()];
        let sharp = (a * b + b * c + c * a).cmpgt(Vec4::splat(GENTLE_TURN * GENTLE_TURN));
        let blended = sharp & fraction.cmpgt(Vec4::ZERO);
        if blended.any() {
            self.0 = blend_rotations(self.0, angles, fraction, blended);
        }
    }

    /// Scales along the ghosts' own axes.
    #[inline(always)]
    pub fn scale(&mut self, scale: [Vec4; 3]) {
        for row in &mut self.0 {
            row.iter_mut()
                .zip(scale)
                .for_each(|(number, factor)| *number *= factor);
        }
    }

    /// Moves them into another space.
    #[inline(always)]
    pub fn convert(&mut self, to: &Affine3A) {
        let [x, y, z] = self.0;
        for (axis, row) in self.0.iter_mut().enumerate() {
            let factors = to.matrix3.row(axis);
            for column in 0..4 {
                row[column] = x[column] * factors.x + y[column] * factors.y + z[column] * factors.z;
            }
            row[3] += to.translation[axis];
        }
    }

    /// Writes the first rows of each ghost, or zeros, and skips the tint that follows them.
    #[inline(always)]
    pub fn write<const ROWS: usize>(&self, shown: BVec4A, out: &mut [f32]) {
        let keep = |numbers: Vec4| Vec4::select(shown, numbers, Vec4::ZERO);
        for (index, &[x, y, z, origin]) in self.0[..ROWS].iter().enumerate() {
            let rows = Mat4::from_cols(keep(x), keep(y), keep(z), keep(origin)).transpose();
            for lane in 0..4 {
                rows.col(lane)
                    .write_to_slice(&mut out[4 * (lane * (ROWS + 1) + index)..]);
            }
        }
    }
}

/// Redoes the bases of some ghosts as a player does: the short way between two ticks' rotations.
#[cold]
fn blend_rotations(
    mut rows: [[Vec4; 4]; 3],
    angles: [QuadSample; 3],
    fraction: Vec4,
    which: BVec4A,
) -> [[Vec4; 4]; 3] {
    for lane in (0..4).filter(|&lane| which.test(lane)) {
        let [from, to] = [0.0, 1.0].map(|tick| {
            let at =
                |angle: QuadSample| angle.value[lane] + angle.step[lane] * (tick - fraction[lane]);
            let [yaw, pitch, roll] = angles.map(at);
            Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll)
        });
        let basis = Mat3::from_quat(from.lerp(to, fraction[lane]));
        for (axis, row) in rows.iter_mut().enumerate() {
            (0..3).for_each(|column| row[column][lane] = basis.col(column)[axis]);
        }
    }
    rows
}

/// Four sines and cosines at once, within 0.00002. glam calls the C library for each, which
/// would take longer than all the rest of a ghost.
#[inline(always)]
fn sin_cos(angles: Vec4) -> (Vec4, Vec4) {
    /// Adding this and taking it away rounds to a whole number.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    let turns = angles * TAU.recip();
    // Half the angle is within a quarter turn of zero, where Taylor's series is short.
    let half = (turns - ((turns + ROUNDER) - ROUNDER)) * PI;
    let square = half * half;
    let series = |divisors: [f32; 5]| {
        let [a, b, c, d, e] = divisors.map(f32::recip);
        1.0 + square * (a + square * (b + square * (c + square * (d + square * e))))
    };
    let sin = half * series([-6.0, 120.0, -5040.0, 362_880.0, -39_916_800.0]);
    let cos = series([-2.0, 24.0, -720.0, 40_320.0, -3_628_800.0]);
    (2.0 * sin * cos, 1.0 - 2.0 * sin * sin)
}
