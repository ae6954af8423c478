//! Reads the bones of a `Skeleton3D` as they are drawn.

use std::cell::RefCell;
use std::rc::Rc;

use ghost_core::ghost::capture::{ChannelId, GhostCapture};
use godot::classes::Skeleton3D;
use godot::prelude::*;
use godot::signal::ConnectHandle;

use super::property_sampler::{ChannelChange, measure};
use crate::engine::variant::to_value;
use crate::ghost::puppet::{bones_of, pose_parts};

pub(super) struct SkeletonSampler {
    skeleton: Gd<Skeleton3D>,
    /// Three for each bone.
    ids: Vec<ChannelId>,
    last: Vec<Transform3D>,
    /// The poses after IK and other modifiers, which exist only while the skeleton updates.
    modified: Rc<RefCell<Vec<Transform3D>>>,
    connection: Option<ConnectHandle>,
}

impl SkeletonSampler {
    pub(super) fn new(capture: &mut GhostCapture, key: &str, skeleton: Gd<Skeleton3D>) -> Self {
        let last = poses(&skeleton);
        let stored = |value: &Variant| to_value(value).unwrap_or_default();
        let bones = bones_of(key, &skeleton)
            .into_iter()
            .zip(last.iter().copied().flat_map(pose_parts));
        let ids = bones
            .map(|((bone, rest), first)| {
                let measure = measure(&bone.node, bone.name());
                capture.add(bone.channel, measure, Some(stored(&rest)), stored(&first))
            })
            .collect();
        let modified = Rc::new(RefCell::new(Vec::new()));
        let has_modifiers = skeleton
            .get_children()
            .iter_shared()
            .any(|child| child.is_class("SkeletonModifier3D"));
        let connection = has_modifiers.then(|| {
            let (modified, source) = (modified.clone(), skeleton.clone());
            skeleton
                .signals()
                .skeleton_updated()
                .connect(move || *modified.borrow_mut() = poses(&source))
        });
        Self {
            skeleton,
            ids,
            last,
            modified,
            connection,
        }
    }

    pub(super) fn read(&mut self, changes: &mut Vec<ChannelChange>) {
        let now = match self.connection {
            _ if !self.skeleton.is_instance_valid() => return,
            Some(_) => self.modified.take(),
            None => poses(&self.skeleton),
        };
        for ((now, last), ids) in now.into_iter().zip(&mut self.last).zip(self.ids.chunks(3)) {
            if now == *last || !now.is_finite() {
                continue;
            }
            *last = now;
            let parts = ids.iter().zip(pose_parts(now));
            changes
                .extend(parts.filter_map(|(id, part)| Some((*id, to_value(&part).ok()?, false))));
        }
    }
}

impl Drop for SkeletonSampler {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take().filter(ConnectHandle::is_connected) {
            connection.disconnect();
        }
    }
}

fn poses(skeleton: &Gd<Skeleton3D>) -> Vec<Transform3D> {
    (0..skeleton.get_bone_count())
        .map(|bone| skeleton.get_bone_pose(bone))
        .collect()
}
