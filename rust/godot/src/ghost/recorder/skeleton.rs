//! Reads the bones of a `Skeleton3D` as they are drawn.

use std::sync::{Arc, Mutex, PoisonError};

use ghost_core::ghost::capture::Timing;
use godot::classes::Skeleton3D;
use godot::prelude::*;

use super::channel::{LazyChannel, SampleOutput};
use super::property_sampler::unit_of;
use crate::engine::variant::to_value;
use crate::ghost::puppet::{bones_of, pose_parts};
use crate::scene::Connection;

/// The poses after IK, a ragdoll and other modifiers, which exist only while the skeleton updates.
type ModifiedPoses = Arc<Mutex<Vec<Transform3D>>>;

pub(super) struct SkeletonSampler {
    skeleton: Gd<Skeleton3D>,
    /// Three for each bone.
    channels: Vec<LazyChannel>,
    last: Vec<Transform3D>,
    modified: Option<(ModifiedPoses, Connection)>,
    /// Its number of children when it was last searched for modifiers. A ragdoll may be added later.
    children: i32,
}

impl SkeletonSampler {
    pub(super) fn start(
        out: &mut SampleOutput,
        key: &str,
        skeleton: Gd<Skeleton3D>,
        was_shown: bool,
    ) -> Self {
        let last = poses(&skeleton);
        let bones = bones_of(key, &skeleton)
            .into_iter()
            .zip(last.iter().copied().flat_map(pose_parts));
        let channels = bones.map(|((bone, rest), first)| {
            let unit = unit_of(&bone.node, bone.name());
            let mut channel = LazyChannel::new(bone.channel, unit, Some(rest));
            // Numbers can always be stored.
            _ = channel.start(out, &first, was_shown);
            channel
        });
        let mut sampler = Self {
            channels: channels.collect(),
            skeleton,
            last,
            modified: None,
            children: -1,
        };
        sampler.look_for_modifiers();
        sampler
    }

    pub(super) fn read(&mut self, out: &mut SampleOutput) {
        let now = match &self.modified {
            Some((poses, _)) => {
                std::mem::take(&mut *poses.lock().unwrap_or_else(PoisonError::into_inner))
            }
            None => poses(&self.skeleton),
        };
        for ((now, last), channels) in now
            .into_iter()
            .zip(&mut self.last)
            .zip(self.channels.chunks_mut(3))
        {
            if now == *last || !now.is_finite() {
                continue;
            }
            *last = now;
            for (channel, part) in channels.iter_mut().zip(pose_parts(now)) {
                channel.write(out, to_value(&part).unwrap_or_default(), Timing::Now);
            }
        }
        self.look_for_modifiers();
    }

    fn look_for_modifiers(&mut self) {
        let children = self.skeleton.get_child_count();
        // Physical bones right under a skeleton are moved by a simulator that it keeps hidden.
        let modifies = |child: Gd<Node>| {
            child.is_class("SkeletonModifier3D") || child.is_class("PhysicalBone3D")
        };
        if std::mem::replace(&mut self.children, children) == children
            || self.modified.is_some()
            || !self.skeleton.get_children().iter_shared().any(modifies)
        {
            return;
        }
        let (shared, id) = (ModifiedPoses::default(), self.skeleton.instance_id());
        let modified = shared.clone();
        let connection = Connection::new(&self.skeleton, "skeleton_updated", move |_| {
            if let Ok(skeleton) = Gd::try_from_instance_id(id) {
                *modified.lock().unwrap_or_else(PoisonError::into_inner) = poses(&skeleton);
            }
        });
        self.modified = Some((shared, connection));
    }
}

fn poses(skeleton: &Gd<Skeleton3D>) -> Vec<Transform3D> {
    (0..skeleton.get_bone_count())
        .map(|bone| skeleton.get_bone_pose(bone))
        .collect()
}
