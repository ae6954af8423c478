//! A lap's poses in a buffer that never grows.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};

use super::Travel;
use crate::ghost::{Approach, Ghost, GhostBuilder, POSITION, Pose, ROTATION, SCALE, Space};
use crate::header::last_tick;
use crate::{Limits, Result};

/// The widths of the fields of [`PackedPose::bits`].
const TICK_BITS: u32 = 23;
const TURN_BITS: u32 = 12;
/// The steps in half a turn.
const TURN_STEPS: f64 = ((1 << (TURN_BITS - 1)) - 1) as f64;
const TURN_SHIFT: u32 = TICK_BITS + 4;

/// One pose in 20 bytes.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
struct PackedPose {
    position: [f32; 3],
    /// From the lowest bit: the tick, whether it is a cut, the scale's three signs, and the
    /// rotation's axis times its angle.
    bits: u64,
}

impl PackedPose {
    fn new(tick: u32, pose: &Pose, travel: Travel) -> Self {
        // Of the two quaternions for a rotation, this one turns by at most half a turn.
        let rotation = pose.rotation * 1f64.copysign(pose.rotation.w);
        let turn = (rotation.to_scaled_axis() / PI + 1.0) * TURN_STEPS;
        let turn = turn
            .to_array()
            .iter()
            .rev()
            .fold(0, |bits, part| bits << TURN_BITS | part.round() as u64);
        let flags =
            u64::from(travel == Travel::Jumped) | u64::from(pose.scale.is_negative_bitmask()) << 1;
        Self {
            position: pose.position.as_vec3().to_array(),
            bits: u64::from(tick) | flags << TICK_BITS | turn << TURN_SHIFT,
        }
    }

    fn field(self, shift: u32, width: u32) -> u32 {
        (self.bits >> shift) as u32 & ((1 << width) - 1)
    }

    fn tick(self) -> u32 {
        self.field(0, TICK_BITS)
    }

    fn is_cut(self) -> bool {
        self.field(TICK_BITS, 1) == 1
    }

    fn signs(self) -> DVec3 {
        DVec3::from([1, 2, 3].map(|axis| 1.0 - 2.0 * f64::from(self.field(TICK_BITS + axis, 1))))
    }

    fn rotation(self) -> DQuat {
        let turn =
            [0, 1, 2].map(|axis| f64::from(self.field(TURN_SHIFT + axis * TURN_BITS, TURN_BITS)));
        DQuat::from_scaled_axis((DVec3::from(turn) / TURN_STEPS - 1.0) * PI)
    }
}

/// Ten poses a second, and both sides of each teleport or flip. Of the scale it keeps the first
/// size, and every change of sign.
#[derive(Debug)]
pub struct FixedBuffer {
    tick_rate: u32,
    samples: Vec<PackedPose>,
    /// The latest pose, which is kept only if it is due, or if the lap or a stretch ends on it.
    latest: Option<PackedPose>,
    /// The first pose's scale, without its signs.
    size: DVec3,
}

impl Default for FixedBuffer {
    fn default() -> Self {
        let samples = Vec::with_capacity(Self::CAPACITY);
        Self {
            tick_rate: 1,
            samples,
            latest: None,
            size: DVec3::ONE,
        }
    }
}

impl FixedBuffer {
    /// The most poses.
    pub const CAPACITY: usize = 4096;
    /// The longest lap.
    pub const MAX_SECONDS: f64 = 360.0;
    const SAMPLES_PER_SECOND: u32 = 10;

    /// How many poses it holds.
    pub fn sample_count(&self) -> usize {
        self.samples.len() + usize::from(self.latest.is_some())
    }

    pub(super) fn clear(&mut self, tick_rate: u32) {
        self.tick_rate = tick_rate.clamp(1, Limits::TICK_RATE);
        self.samples.clear();
        self.latest = None;
    }

    /// Offers the pose at `seconds`. Returns false if the buffer is full.
    pub(super) fn push(&mut self, seconds: f64, pose: &Pose, travel: Travel) -> bool {
        if seconds > Self::MAX_SECONDS {
            return false;
        }
        let tick = last_tick(seconds, self.tick_rate);
        let Some(latest) = self.latest else {
            self.size = pose.scale.abs();
            self.latest = Some(PackedPose::new(tick, pose, Travel::Driven));
            return true;
        };
        if latest.tick() == tick {
            // In slow motion several poses share a tick. The start's pose is never replaced.
            if tick > 0 {
                let travel = if latest.is_cut() {
                    Travel::Jumped
                } else {
                    travel
                };
                self.latest = Some(PackedPose::new(tick, pose, travel));
            }
            return true;
        }
        let sample = PackedPose::new(tick, pose, travel);
        let interval = self.tick_rate.div_ceil(Self::SAMPLES_PER_SECOND);
        let breaks = |from: PackedPose, to: PackedPose| to.is_cut() || from.signs() != to.signs();
        let due =
            |&kept: &PackedPose| latest.tick() - kept.tick() >= interval || breaks(kept, latest);
        if breaks(latest, sample) || self.samples.last().is_none_or(due) {
            if self.sample_count() == Self::CAPACITY {
                return false;
            }
            self.samples.push(latest);
        }
        self.latest = Some(sample);
        true
    }

    /// Forgets all from `seconds` on, and has `pose` there.
    pub(super) fn cut_back(&mut self, seconds: f64, pose: &Pose) {
        let tick = last_tick(seconds, self.tick_rate);
        let kept = self.samples.partition_point(|sample| sample.tick() < tick);
        self.samples.truncate(kept);
        self.latest = Some(PackedPose::new(tick, pose, Travel::Driven));
    }

    /// The ghost of a lap of `duration` seconds. The tolerances are a distance and radians.
    pub fn to_ghost(
        &self,
        space: Space,
        tolerances: [f64; 2],
        duration: f64,
        limits: &Limits,
    ) -> Result<Ghost> {
        const SCALE_TOLERANCE: f64 = 0.005;
        let mut builder = GhostBuilder::new(self.tick_rate, limits)?;
        let position = builder.add_curve(POSITION, space.vector_kind(), tolerances[0])?;
        let rotation = builder.add_curve(ROTATION, space.rotation_kind(), tolerances[1])?;
        let scale = builder.add_curve(SCALE, space.vector_kind(), SCALE_TOLERANCE)?;
        let width = space.vector_kind().width();
        let mut signs = None;
        for &sample in self.samples.iter().chain(&self.latest) {
            let (tick, cut) = (sample.tick(), sample.is_cut());
            let flipped = signs
                .replace(sample.signs())
                .is_some_and(|last| last != sample.signs());
            let pose = Pose {
                position: DVec3::from(sample.position.map(f64::from)),
                rotation: sample.rotation(),
                scale: self.size * sample.signs(),
            };
            let turn: &[f64] = match space {
                Space::TwoD => &[pose.angle()],
                Space::ThreeD => &pose.rotation.to_array(),
            };
            builder.push_curve(
                position,
                tick,
                &pose.position.to_array()[..width],
                Approach::cut_if(cut),
            )?;
            builder.push_curve(rotation, tick, turn, Approach::cut_if(cut || flipped))?;
            builder.push_curve(
                scale,
                tick,
                &pose.scale.to_array()[..width],
                Approach::cut_if(flipped),
            )?;
        }
        builder.finish(duration)
    }
}
