//! The poses of a `Skeleton3D`, before its modifiers.
//!
//! An animation sets them without a call that could be watched, so they are read on every tick.

use ghost_core::rewind::{Tick, WordTrack};
use godot::classes::Skeleton3D;
use godot::prelude::*;

use super::ClassHistory;
use crate::engine::gdext::call_watch::Calls;
use crate::engine::gdext::raw_object::RawObject;

/// How many words one bone takes: three of position, four of rotation and three of scale.
const BONE_WORDS: usize = 10;

/// The poses of the bones that the skeleton had when it was first read. A track's row has a fixed
/// length, so bones that are added later stay in the present.
pub(super) struct BoneHistory {
    /// [`BONE_WORDS`] for each bone, in the skeleton's order.
    poses: WordTrack,
    /// After going back, the poses of the following tick, or none if they were the same.
    next: Box<[u32]>,
}

/// One bone's position, rotation and scale.
type Pose = (Vector3, Quaternion, Vector3);

impl BoneHistory {
    pub fn new(skeleton: &Gd<Skeleton3D>) -> Self {
        let width = skeleton.get_bone_count() as usize * BONE_WORDS;
        Self {
            poses: WordTrack::new(&read(skeleton, width)),
            next: Box::default(),
        }
    }
}

impl ClassHistory for BoneHistory {
    fn record(&mut self, tick: Tick, node: InstanceId, _: Calls) {
        if let Ok(skeleton) = Gd::try_from_instance_id(node) {
            self.poses
                .record(tick, &read(&skeleton, self.poses.latest().len()));
        }
    }

    fn go_back(&mut self, tick: Tick) {
        self.next = self.poses.go_back(tick).next.unwrap_or_default();
    }

    fn forget_before(&mut self, oldest: Tick) {
        self.poses.forget_before(oldest);
    }

    fn show(&mut self, node: InstanceId, share: f32) {
        let Ok(skeleton) = Gd::<Skeleton3D>::try_from_instance_id(node) else {
            return;
        };
        let latest = self.poses.latest();
        let is_between = share > 0.0 && !self.next.is_empty();
        if !is_between && read(&skeleton, latest.len()) == latest {
            return;
        }
        let count = (skeleton.get_bone_count() as usize).min(latest.len() / BONE_WORDS);
        let skeleton = RawObject::new(&skeleton);
        for bone in 0..count {
            let mut pose = pose_in(latest, bone);
            if is_between {
                pose = blend(pose, pose_in(&self.next, bone), share);
            }
            skeleton.set_bone_pose_position(&(bone as i64), &pose.0);
            skeleton.set_bone_pose_rotation(&(bone as i64), &pose.1);
            skeleton.set_bone_pose_scale(&(bone as i64), &pose.2);
        }
    }
}

/// The poses as a row of `width` words. Further bones are left out, and missing ones are zeros.
fn read(skeleton: &Gd<Skeleton3D>, width: usize) -> Vec<u32> {
    let count = i64::from(skeleton.get_bone_count()).min((width / BONE_WORDS) as i64);
    let skeleton = RawObject::new(skeleton);
    let mut row = Vec::with_capacity(width);
    for bone in 0..count {
        let position = skeleton.get_bone_pose_position(&bone).unwrap_or_default();
        let Quaternion { x, y, z, w } = skeleton.get_bone_pose_rotation(&bone).unwrap_or_default();
        let scale = skeleton.get_bone_pose_scale(&bone).unwrap_or_default();
        let reals = position
            .to_array()
            .into_iter()
            .chain([x, y, z, w])
            .chain(scale.to_array());
        row.extend(reals.map(f32::to_bits));
    }
    row.resize(width, 0);
    row
}

/// The reverse of [`read`], for one bone.
fn pose_in(row: &[u32], bone: usize) -> Pose {
    let real = |at: usize| f32::from_bits(row[bone * BONE_WORDS + at]);
    let triple = |at| Vector3::new(real(at), real(at + 1), real(at + 2));
    (
        triple(0),
        Quaternion::new(real(3), real(4), real(5), real(6)),
        triple(7),
    )
}

/// The pose `share` of the way from one to the other.
///
/// The rotations of two ticks are close, so a straight line between them is good enough. Unlike
/// `slerp`, it also takes quaternions that a script has set to another length than 1.
fn blend(from: Pose, to: Pose, share: f32) -> Pose {
    // A quaternion and its negative are the same rotation, and only one lies the short way round.
    let nearer = if from.1.dot(to.1) < 0.0 { -to.1 } else { to.1 };
    let rotation = from.1 * (1.0 - share) + nearer * share;
    let rotation = rotation / rotation.length().max(f32::EPSILON);
    (from.0.lerp(to.0, share), rotation, from.2.lerp(to.2, share))
}
