//! The bones of a `Skeleton3D`, as they are drawn.
//!
//! Most bones are posed by animations, which the puppet plays again. So a ghost holds them only if its
//! recorder says so, and a clip also where a modifier, such as IK or a ragdoll, poses them.
//!
//! Godot applies modifiers only for the time in which a skeleton updates. The sampler of such a
//! skeleton therefore takes its poses in the `skeleton_updated` signal, and writes the latest of
//! them at the next sample.

use std::rc::Rc;

use ghost_core::ghost::capture::Timing;
use godot::classes::Skeleton3D;
use godot::prelude::*;

use super::properties::{ValueDriver, unit_of};
use super::{
    ApplyPhase, Arrival, LazyChannel, NodeKind, ReadTurn, RecordedNode, RunBinding, SampleOutput,
    Sampler, SamplerPace,
};
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::variant::to_value;
use crate::scene::{Connection, Mailbox, PuppetNode, pose_parts};

/// What follows a bone's name and a slash in the names of its channels.
const PARTS: [&str; 3] = ["position", "rotation", "scale"];

/// The kind of bones.
pub(super) struct Skeletons;

impl NodeKind for Skeletons {
    /// `record_skeletons` asks for it even without `auto_detect`.
    fn sampler(&self, node: &RecordedNode, _: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        let skeleton = node.cast::<Skeleton3D>()?;
        let is_wanted =
            node.options.records_skeletons || (node.is_in_clip() && has_modifiers(&skeleton));
        is_wanted.then(|| Box::new(SkeletonSampler::new(&node.key, &skeleton)) as _)
    }

    fn is_detected(&self) -> bool {
        false
    }

    /// If the run holds any bone of a skeleton, the bones that it leaves out were at rest.
    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        let Some(skeleton) = node.cast::<Skeleton3D>() else {
            return;
        };
        let is_of_bone = |name: &&str| {
            PARTS
                .iter()
                .any(|part| name.strip_suffix(part).is_some_and(|it| it.ends_with('/')))
        };
        if !binding.channels.names(&node.key).iter().any(is_of_bone) {
            return;
        }
        for part in bone_parts(&skeleton) {
            let reader = binding.channels.claim(&node.key, &part.title);
            let mut driver = ValueDriver::of_plain(
                &node.node,
                part.property.as_str().into(),
                reader,
                &[ApplyPhase::Bones],
            );
            driver.rest_at(part.rest);
            binding.add(driver);
        }
    }
}

/// The position, the rotation or the scale of one bone.
struct BonePart {
    /// The title of its channel, such as `Hips/rotation`. It has the bone's name, and so outlasts a
    /// change of the bones' order.
    title: String,
    /// The skeleton's property for it, such as `bones/3/rotation`.
    property: String,
    /// That part of the bone's rest pose.
    rest: Variant,
}

/// The three parts of each bone, bone by bone and in the order of [`PARTS`].
fn bone_parts(skeleton: &Gd<Skeleton3D>) -> impl Iterator<Item = BonePart> {
    (0..skeleton.get_bone_count()).flat_map(|bone| {
        let name = skeleton.get_bone_name(bone);
        let rests = pose_parts(skeleton.get_bone_rest(bone));
        PARTS
            .into_iter()
            .zip(rests)
            .map(move |(part, rest)| BonePart {
                title: format!("{name}/{part}"),
                property: format!("bones/{bone}/{part}"),
                rest,
            })
    })
}

/// Writes the parts of each bone that has moved, for every sample.
struct SkeletonSampler {
    skeleton: RawObject<Skeleton3D>,
    /// Three for each bone.
    channels: Vec<LazyChannel>,
    /// Each bone's pose at the last sample.
    last: Vec<Transform3D>,
    /// Where the signal's handler leaves the poses after modifiers, and the connection to that
    /// signal. `None` while the skeleton has no modifier.
    modified: Option<(Mailbox<Transform3D>, Connection)>,
    /// Its number of children when it was last searched for modifiers, and -1 before that. A
    /// ragdoll may be added later.
    children: i32,
}

impl SkeletonSampler {
    /// For the bones that the skeleton has at this moment. Any that are added later are not
    /// recorded.
    fn new(key: &Rc<str>, skeleton: &Gd<Skeleton3D>) -> Self {
        let node = skeleton.clone().upcast();
        let channel = |part: BonePart| {
            let unit = unit_of(Some(&node), &part.title);
            LazyChannel::new(key, part.title, unit, Some(part.rest))
        };
        Self {
            skeleton: RawObject::new(skeleton),
            channels: bone_parts(skeleton).map(channel).collect(),
            last: Vec::new(),
            modified: None,
            children: -1,
        }
    }

    /// Writes each bone's first pose, where that is not its rest.
    fn start(&mut self, out: &mut SampleOutput, skeleton: &Gd<Skeleton3D>, arrival: Arrival) {
        self.last = poses(skeleton);
        let parts = self.last.iter().copied().flat_map(pose_parts);
        for (channel, first) in self.channels.iter_mut().zip(parts) {
            // Numbers can always be stored.
            _ = channel.start(out, &first, arrival);
        }
    }

    /// Writes all three parts of each bone whose pose has changed and is finite.
    ///
    /// A skeleton with modifiers that has not updated since the last sample has nothing to write.
    fn read_bones(&mut self, out: &mut SampleOutput, skeleton: &Gd<Skeleton3D>) {
        let now = match &self.modified {
            Some((poses, _)) => poses.take(),
            None => poses(skeleton),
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
    }

    /// Begins to listen to the skeleton's updates once it has a modifier.
    fn look_for_modifiers(&mut self, skeleton: &Gd<Skeleton3D>) {
        let children = skeleton.get_child_count();
        if std::mem::replace(&mut self.children, children) == children
            || self.modified.is_some()
            || !has_modifiers(skeleton)
        {
            return;
        }
        let (shared, raw) = (Mailbox::default(), self.skeleton);
        let modified = shared.clone();
        let connection = Connection::new(skeleton, "skeleton_updated", move |_| {
            if let Some(skeleton) = raw.to_gd() {
                let now = poses(&skeleton);
                *modified.open() = now;
            }
        });
        self.modified = Some((shared, connection));
    }
}

impl Sampler for SkeletonSampler {
    fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) -> SamplerPace {
        if let Some(skeleton) = self.skeleton.to_gd() {
            match turn {
                ReadTurn::First(arrival) => self.start(out, &skeleton, arrival),
                _ => self.read_bones(out, &skeleton),
            }
            self.look_for_modifiers(&skeleton);
        }
        SamplerPace::EverySample
    }
}

/// Whether a child of the skeleton poses its bones. Physical bones right under it count, as they
/// are moved by a simulator that it keeps hidden.
fn has_modifiers(skeleton: &Gd<Skeleton3D>) -> bool {
    let modifies =
        |child: Gd<Node>| child.is_class("SkeletonModifier3D") || child.is_class("PhysicalBone3D");
    skeleton.get_children().iter_shared().any(modifies)
}

/// Each bone's local pose. Modifiers show in it only while the skeleton updates.
fn poses(skeleton: &Gd<Skeleton3D>) -> Vec<Transform3D> {
    let raw = RawObject::new(skeleton);
    let bones = 0..i64::from(skeleton.get_bone_count());
    bones.filter_map(|bone| raw.get_bone_pose(&bone)).collect()
}
