//! Reads a node's position, rotation and scale, and tells motion in frames from motion in ticks.

use ghost_core::Value;
use ghost_core::ghost::capture::Timing;
use ghost_core::ghost::{Pose, Space};
use ghost_core::value::FloatShape;
use glam::DVec3;
use godot::prelude::*;

use super::channel::{LazyChannel, SampleOutput};
use crate::engine::spatial::{PoseReader, Spatial, split_3d};
use crate::engine::variant::to_variant;

/// Further out than this, a pose is taken to be broken.
const FURTHEST: f64 = 1e9;

/// The position, rotation and scale, unless the pose is broken. `angle` is the rotation in 2D.
pub(super) fn pose_values(pose: &Pose, angle: f32, space: Space) -> Option<[Value; 3]> {
    (pose.position.length() < FURTHEST)
        .then(|| numbers(pose, angle, space).map(|part| part.value()))
}

pub(super) fn identity(space: Space) -> [Value; 3] {
    numbers(&Pose::IDENTITY, 0.0, space).map(|part| part.value())
}

/// Whether something last moved in a tick or in a frame. What moves in `_process` is, at the end of a
/// tick, where it was at some moment before, and would stutter if that were taken for now.
pub(super) struct MotionTiming<T> {
    seen: Option<T>,
    state: MotionState,
}

#[derive(Clone, Copy, PartialEq)]
enum MotionState {
    Still,
    MovedInFrame,
    /// It moved in a frame before the last tick, and no frame has shown that it stopped.
    AwaitingFrame,
}

impl<T> Default for MotionTiming<T> {
    fn default() -> Self {
        Self {
            seen: None,
            state: MotionState::Still,
        }
    }
}

impl<T: PartialEq> MotionTiming<T> {
    pub(super) fn see_frame(&mut self, now: T) {
        if self.seen.as_ref().is_some_and(|seen| *seen != now) {
            self.state = MotionState::MovedInFrame;
        }
        self.seen = Some(now);
    }

    /// `None` if it has not moved, and its channels need nothing.
    #[inline]
    pub(super) fn see_tick(&mut self, now: T, frame_part: Option<f64>) -> Option<Timing> {
        let has_moved = self.seen.as_ref() != Some(&now);
        self.seen = Some(now);
        let (timing, state) = match (self.state, frame_part) {
            _ if has_moved => (Some(Timing::Now), MotionState::Still),
            (MotionState::MovedInFrame, Some(part)) => {
                (Some(Timing::InFrame(part)), MotionState::AwaitingFrame)
            }
            (MotionState::MovedInFrame, None) => (Some(Timing::Now), MotionState::Still),
            (MotionState::AwaitingFrame, None) => {
                (Some(Timing::NoFrame), MotionState::AwaitingFrame)
            }
            _ => (None, MotionState::Still),
        };
        self.state = state;
        timing
    }
}

/// One channel's numbers, which are cheaper to compare than a [`Value`].
#[derive(Clone, Copy, PartialEq)]
enum PosePart {
    Number(f32),
    Vector2([f32; 2]),
    Vector3([f32; 3]),
    Quaternion([f32; 4]),
}

impl PosePart {
    fn value(self) -> Value {
        match self {
            Self::Number(number) => Value::Float(number.into()),
            Self::Vector2(numbers) => Value::Floats(FloatShape::Vector2, numbers.into()),
            Self::Vector3(numbers) => Value::Floats(FloatShape::Vector3, numbers.into()),
            Self::Quaternion(numbers) => Value::Floats(FloatShape::Quaternion, numbers.into()),
        }
    }
}

fn numbers(pose: &Pose, angle: f32, space: Space) -> [PosePart; 3] {
    let vector = |vector: DVec3| match (space, vector.as_vec3().to_array()) {
        (Space::TwoD, [x, y, _]) => PosePart::Vector2([x, y]),
        (Space::ThreeD, all) => PosePart::Vector3(all),
    };
    let rotation = match space {
        Space::TwoD => PosePart::Number(angle),
        Space::ThreeD => PosePart::Quaternion(pose.rotation.as_quat().to_array()),
    };
    [vector(pose.position), rotation, vector(pose.scale)]
}

#[derive(Clone, Copy, PartialEq)]
enum AnyTransform {
    TwoD(Transform2D),
    ThreeD(Transform3D),
    /// For a node that ignores its parent while its copy does not.
    InParent(Option<Pose>),
}

/// Follows a child's pose. One call tells whether anything changed, and mostly nothing has.
pub(super) struct PoseSampler {
    node: Spatial,
    /// Set for [`AnyTransform::InParent`].
    reader: Option<PoseReader>,
    motion: MotionTiming<AnyTransform>,
    was_moving: bool,
    /// Position, rotation, scale and in 2D skew, each with its last value and whether that moved.
    channels: Vec<(LazyChannel, Option<PosePart>, bool)>,
}

impl PoseSampler {
    pub(super) fn new(node: Spatial, channels: Vec<LazyChannel>, is_taken_in_parent: bool) -> Self {
        Self {
            node,
            reader: is_taken_in_parent.then(PoseReader::default),
            motion: MotionTiming::default(),
            was_moving: false,
            channels: channels
                .into_iter()
                .map(|channel| (channel, None, false))
                .collect(),
        }
    }

    pub(super) fn channels(&mut self) -> impl Iterator<Item = &mut LazyChannel> {
        self.channels.iter_mut().map(|(channel, ..)| channel)
    }

    /// Has the next reading look at every part, as after an animation let go of one.
    pub(super) fn forget(&mut self) {
        self.motion = MotionTiming::default();
    }

    pub(super) fn start(&mut self, out: &mut SampleOutput, was_shown: bool) {
        let transform = self.transform();
        self.motion.see_tick(transform, None);
        let parts = self.parts(transform);
        for ((channel, last, _), part) in self.channels.iter_mut().zip(parts) {
            let at_rest = channel.rest.clone().filter(|_| channel.animations > 0);
            *last = part.filter(|_| at_rest.is_none());
            if let Some(value) = at_rest.or_else(|| part.map(|part| to_variant(&part.value()))) {
                // Numbers can always be stored.
                _ = channel.start(out, &value, was_shown);
            }
        }
    }

    pub(super) fn see_frame(&mut self) {
        let transform = self.transform();
        self.motion.see_frame(transform);
    }

    #[inline]
    pub(super) fn read(&mut self, out: &mut SampleOutput) {
        // Most of a level stands still, and is done with here.
        let is_unmoved = match (&self.node, &self.motion.seen) {
            _ if self.motion.state != MotionState::Still => false,
            (Spatial::TwoD(node), Some(AnyTransform::TwoD(seen))) => {
                !self.was_moving && node.get_transform() == *seen
            }
            (Spatial::ThreeD(node), Some(AnyTransform::ThreeD(seen))) => {
                !self.was_moving && node.get_transform() == *seen
            }
            _ => false,
        };
        if !is_unmoved {
            self.read_change(out);
        }
    }

    fn read_change(&mut self, out: &mut SampleOutput) {
        let transform = self.transform();
        let basis = |transform: Option<AnyTransform>| match transform {
            Some(AnyTransform::TwoD(transform)) => Some((transform.a, transform.b)),
            _ => None,
        };
        let has_only_shifted = self.motion.state == MotionState::Still
            && basis(self.motion.seen).is_some()
            && basis(self.motion.seen) == basis(Some(transform));
        self.was_moving = self.motion.seen != Some(transform);
        let Some(timing) = self.motion.see_tick(transform, out.frame_part) else {
            return;
        };
        let parts = match transform {
            AnyTransform::TwoD(transform) if has_only_shifted => [
                Some(PosePart::Vector2(transform.origin.to_array())),
                None,
                None,
                None,
            ],
            _ => self.parts(transform),
        };
        for ((channel, last, is_moving), part) in self.channels.iter_mut().zip(parts) {
            let Some(part) = part.filter(|_| channel.animations == 0) else {
                continue;
            };
            *is_moving =
                last.replace(part) != Some(part) || (*is_moving && timing == Timing::NoFrame);
            if *is_moving {
                channel.write(out, part.value(), timing);
            }
        }
    }

    #[inline]
    fn transform(&mut self) -> AnyTransform {
        match (&self.node, &mut self.reader) {
            (Spatial::TwoD(node), None) => AnyTransform::TwoD(node.get_transform()),
            (Spatial::ThreeD(node), None) => AnyTransform::ThreeD(node.get_transform()),
            (node, Some(reader)) => {
                let parent = node.node().get_parent().and_then(Spatial::new);
                AnyTransform::InParent(reader.read_in(node, parent.as_ref()))
            }
        }
    }

    fn parts(&self, transform: AnyTransform) -> [Option<PosePart>; 4] {
        let pose = match (transform, &self.node) {
            // Its own properties, since an animation may set one of them and leave the others.
            (AnyTransform::TwoD(transform), Spatial::TwoD(node)) => {
                let (position, scale) = (transform.origin.to_array(), node.get_scale().to_array());
                let (angle, skew) = (
                    PosePart::Number(node.get_rotation()),
                    PosePart::Number(node.get_skew()),
                );
                return [
                    PosePart::Vector2(position),
                    angle,
                    PosePart::Vector2(scale),
                    skew,
                ]
                .map(Some);
            }
            (AnyTransform::ThreeD(transform), _) => split_3d(transform),
            (AnyTransform::InParent(pose), _) => pose,
            (AnyTransform::TwoD(_), Spatial::ThreeD(_)) => None,
        };
        let angle = self.reader.map_or(0.0, |reader| reader.angle());
        match pose.map(|pose| numbers(&pose, angle, self.node.space())) {
            Some([position, rotation, scale]) => {
                [Some(position), Some(rotation), Some(scale), None]
            }
            None => [None; 4],
        }
    }
}
