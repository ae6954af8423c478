//! Reads a node's position, rotation and scale, and tells motion in frames from motion in ticks.
//!
//! A pose is stored as separate channels, since mostly only one of them changes. It is played as
//! any other properties are, so this file only records. The root's pose is the run's own, which the
//! recorder writes with the functions at the top.
//!
//! [`PoseSampler`] follows any other node. It compares one transform for each sample, and splits it
//! into parts only when that has changed. [`MotionTiming`] dates each change, for the root and for
//! the others alike.

use ghost_core::Value;
use ghost_core::ghost::capture::{ChannelUnit, Timing};
use ghost_core::ghost::{Pose, Space};
use ghost_core::value::FloatShape;
use glam::DVec3;
use godot::classes::CanvasItem;
use godot::prelude::*;

use super::properties::unit_of;
use super::{Arrival, LazyChannel, RecordedNode, SampleOutput};
use crate::engine::gdext::glance::GlancedNode;
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::spatial::{PoseReader, Spatial, split_3d};

/// How many times more closely than others a camera's position is kept.
pub(super) const CAMERA_CLOSENESS: f64 = 8.0;

/// A position this far from the origin, or one that is not a number, makes a pose count as broken.
const FURTHEST: f64 = 1e9;

/// The values of the root's position, rotation and scale channels, or `None` if the pose is broken.
///
/// `angle` is the rotation in 2D, in radians, and is not used in 3D.
pub(crate) fn pose_values(pose: &Pose, angle: f32, space: Space) -> Option<[Value; 3]> {
    (pose.position.length() < FURTHEST)
        .then(|| numbers(pose, angle, space).map(|part| part.value()))
}

/// The position, rotation and scale of a pose that changes nothing.
pub(crate) fn identity(space: Space) -> [Value; 3] {
    numbers(&Pose::IDENTITY, 0.0, space).map(|part| part.value())
}

/// Whether something last moved in a tick or in a frame. What moves in `_process` is, at the end of a
/// tick, where it was at some moment before, and would stutter if that were taken for now.
pub(crate) struct MotionTiming<T> {
    /// Where it was when it was last looked at, in a tick or in a frame.
    seen: Option<T>,
    state: MotionState,
}

/// What the frames since the last tick have shown.
#[derive(Clone, Copy, PartialEq)]
enum MotionState {
    /// It has not moved in any.
    Still,
    /// It has, so its next sample belongs to that frame's time.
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
    /// Notes where it is in a frame. The first sighting counts as no motion.
    pub(crate) fn see_frame(&mut self, now: T) {
        if self.seen.as_ref().is_some_and(|seen| *seen != now) {
            self.state = MotionState::MovedInFrame;
        }
        self.seen = Some(now);
    }

    /// Notes where it is at a sample, and says how that value is to be dated. `None` if it has not
    /// moved, and its channels need nothing.
    ///
    /// `frame_part` is [`SampleOutput::frame_part`]. The first sighting counts as motion.
    #[inline]
    pub(crate) fn see_tick(&mut self, now: T, frame_part: Option<f64>) -> Option<Timing> {
        let has_moved = self.seen.as_ref() != Some(&now);
        self.seen = Some(now);
        let (timing, state) = match (self.state, frame_part) {
            // Frames update `seen` too, so any difference here was made in the tick itself.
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
    /// A 2D angle or skew, in radians.
    Number(f32),
    Vector2([f32; 2]),
    Vector3([f32; 3]),
    Quaternion([f32; 4]),
}

impl PosePart {
    /// For comparing it with a rest.
    fn variant(self) -> Variant {
        match self {
            Self::Number(number) => number.to_variant(),
            Self::Vector2(numbers) => Vector2::from_array(numbers).to_variant(),
            Self::Vector3(numbers) => Vector3::from_array(numbers).to_variant(),
            Self::Quaternion([x, y, z, w]) => Quaternion::new(x, y, z, w).to_variant(),
        }
    }

    /// Gives it to `channel` for the next sample.
    #[inline]
    fn write(self, channel: &mut LazyChannel, out: &mut SampleOutput, timing: Timing) {
        let (shape, numbers): (_, &[f32]) = match &self {
            Self::Number(_) => return channel.write(out, self.value(), timing),
            Self::Vector2(numbers) => (FloatShape::Vector2, numbers),
            Self::Vector3(numbers) => (FloatShape::Vector3, numbers),
            Self::Quaternion(numbers) => (FloatShape::Quaternion, numbers),
        };
        channel.write_numbers(out, shape, numbers, timing);
    }

    /// As a channel stores it.
    fn value(self) -> Value {
        match self {
            Self::Number(number) => Value::Float(number.into()),
            Self::Vector2(numbers) => Value::Floats(FloatShape::Vector2, numbers.into()),
            Self::Vector3(numbers) => Value::Floats(FloatShape::Vector3, numbers.into()),
            Self::Quaternion(numbers) => Value::Floats(FloatShape::Quaternion, numbers.into()),
        }
    }
}

/// A pose as its position, rotation and scale channels hold it.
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

/// A node's transform, as it is compared from one sample to the next.
#[derive(Clone, Copy, PartialEq)]
enum AnyTransform {
    TwoD(Transform2D),
    ThreeD(Transform3D),
    /// The pose of a node whose space is not [`PoseSpace::Local`]. `None` if it is broken.
    Other(Option<Pose>),
}

/// The space in which a node's pose is stored.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PoseSpace {
    /// As the node has it.
    Local,
    /// Relative to the parent, for a `top_level` node whose copy cannot be one and so moves with
    /// its parent.
    Parent,
    /// The world's, for a node whose parent is not copied.
    World,
}

/// A 2D or 3D node, for the direct calls of every tick.
#[derive(Clone, Copy)]
pub(crate) enum PosedNode {
    TwoD(RawObject<Node2D>),
    ThreeD(RawObject<Node3D>),
}

impl PosedNode {
    /// It keeps only the node's id.
    pub(crate) fn of(node: &Spatial) -> Self {
        match node {
            Spatial::TwoD(node) => Self::TwoD(RawObject::new(node)),
            Spatial::ThreeD(node) => Self::ThreeD(RawObject::new(node)),
        }
    }

    /// Sets the local position, of which 2D takes x and y. It does nothing if the node has been
    /// freed.
    #[inline]
    pub(crate) fn set_position(self, position: Vector3) {
        match self {
            Self::TwoD(node) => node.set_position(&Vector2::new(position.x, position.y)),
            Self::ThreeD(node) => node.set_position(&position),
        };
    }

    /// The unit of its position, which depends on its parent's scale and takes a while to find.
    ///
    /// `closeness` is how many times more closely than others the position is to be kept.
    fn position_unit(self, closeness: f64) -> ChannelUnit {
        let id = match self {
            Self::TwoD(node) => node.id(),
            Self::ThreeD(node) => node.id(),
        };
        match unit_of(Gd::try_from_instance_id(id).ok().as_ref(), "position") {
            ChannelUnit::Position(length) => ChannelUnit::Position(length * closeness),
            other => other,
        }
    }
}

/// The position, the rotation, the scale or the skew.
struct PoseChannel {
    channel: LazyChannel,
    /// Which part it is: 0 for the position, 1 for the rotation, 2 for the scale and 3 for the
    /// skew.
    part: usize,
    /// What it was last given. `None` at first while an animation sets it.
    last: Option<PosePart>,
    /// Whether it changed at its last reading, and so has to be told of a tick with no frame.
    is_moving: bool,
    /// An animation sets it, and will do so on the ghost too.
    is_animated: bool,
}

/// Follows a child's pose. One call tells whether anything changed, and mostly nothing has.
pub(crate) struct PoseSampler {
    node: PosedNode,
    /// Holds the transform that was last seen, and knows whether it last moved in a frame.
    motion: MotionTiming<AnyTransform>,
    /// Whether the transform changed at the last reading, so that one more has to end the motion.
    was_moving: bool,
    space: PoseSpace,
    /// How many times more closely than others its position is kept.
    closeness: f64,
    /// Reads the pose in a space other than the local one.
    reader: PoseReader,
    /// One for each part that its copy's class has.
    channels: Vec<PoseChannel>,
}

impl PoseSampler {
    /// `None` unless `node` is 2D or 3D and has a pose of its own. The root's is the run's, and of that
    /// only the skew is left.
    pub(crate) fn new(node: &RecordedNode, mut space: PoseSpace) -> Option<Self> {
        let table = &node.table;
        let place_of = |title| table.place_of(title);
        // Part 3 is the skew, and the empty key is the root's.
        let has_channel =
            |place: &&usize| !node.key.is_empty() || table.properties[**place].pose_part == Some(3);
        let places: Vec<_> = table.pose.iter().filter(has_channel).collect();
        places.first()?;
        let posed = match node.glanced {
            Some(GlancedNode::Node2D(node)) => PosedNode::TwoD(node),
            Some(GlancedNode::Mesh(node)) => PosedNode::ThreeD(node.upcast()),
            Some(GlancedNode::Node3D(node)) => PosedNode::ThreeD(node),
            _ => PosedNode::of(&Spatial::new(node.node.clone())?),
        };
        let is_top_level = match place_of("top_level") {
            Some(place) => node.node.get(&table.properties[place].name),
            None => node.node.get("top_level"),
        };
        let is_top_level = is_top_level.booleanize() && !node.key.is_empty();
        // Its copy cannot be made to ignore its parent.
        if is_top_level && place_of("top_level").is_none() {
            space = PoseSpace::Parent;
        }
        let channel = |place: &usize| {
            let property = &table.properties[*place];
            let part = property.pose_part?;
            let (title, unit) = [
                // The position's true unit is slow to find, and is chosen when its channel is
                // added.
                ("position", ChannelUnit::Plain),
                (
                    "rotation",
                    if node.is_near_camera {
                        ChannelUnit::ViewRotation
                    } else {
                        ChannelUnit::Rotation
                    },
                ),
                ("scale", ChannelUnit::Scale),
                ("skew", ChannelUnit::Plain),
            ][part];
            // Setting `top_level` on a copy changes its transform, so there is no telling its rest.
            let is_always_stored =
                (is_top_level && space == PoseSpace::Local) || node.listed().any(|it| it == title);
            let rest = match node.rest().get(table, *place) {
                _ if is_always_stored => None,
                rest => rest.cloned(),
            };
            Some(PoseChannel {
                channel: LazyChannel::new(&node.key, title, unit, rest),
                part,
                last: None,
                is_moving: false,
                is_animated: false,
            })
        };
        Some(Self {
            node: posed,
            motion: MotionTiming::default(),
            was_moving: false,
            space,
            closeness: if node.is_near_camera {
                CAMERA_CLOSENESS
            } else {
                1.0
            },
            reader: PoseReader::default(),
            channels: places.into_iter().filter_map(channel).collect(),
        })
    }

    /// Says which of the node's properties animations set. What is always stored is read all the same.
    pub(crate) fn set_animated(&mut self, titles: &[String]) {
        for it in &mut self.channels {
            it.is_animated =
                it.channel.rest.is_some() && titles.iter().any(|title| title == it.channel.title());
        }
        // The next reading looks at every part, as an animation may have let go of one.
        self.motion = MotionTiming::default();
    }

    /// Gives each channel its first value, which for an animated part is its rest.
    pub(crate) fn start(&mut self, out: &mut SampleOutput, arrival: Arrival) {
        let Some(transform) = self.transform() else {
            return;
        };
        self.motion.see_tick(transform, None);
        let parts = self.parts(transform);
        for it in &mut self.channels {
            it.last = if it.is_animated { None } else { parts[it.part] };
            let value = if it.is_animated {
                it.channel.rest.clone()
            } else {
                it.last.map(PosePart::variant)
            };
            if let Some(value) = value {
                if it.part == 0 && it.channel.rest.as_ref() != Some(&value) {
                    it.channel
                        .choose_unit(|| self.node.position_unit(self.closeness));
                }
                // Numbers can always be stored.
                _ = it.channel.start(out, &value, arrival);
            }
        }
    }

    /// Whether it needs no reading until the node's own transform changes.
    ///
    /// A pose in another space is never settled, since it changes when an ancestor moves.
    pub(crate) fn is_settled(&self) -> bool {
        self.space == PoseSpace::Local
            && self.motion.state == MotionState::Still
            && self.motion.seen.is_some()
            && !self.was_moving
    }

    /// Notes where the node is in a frame.
    pub(crate) fn see_frame(&mut self) {
        if let Some(transform) = self.transform() {
            self.motion.see_frame(transform);
        }
    }

    /// Writes the parts that have changed since the last sample.
    #[inline]
    pub(crate) fn read(&mut self, out: &mut SampleOutput) {
        let Some(transform) = self.transform() else {
            return;
        };
        // Most of a level stands still, and is done with here.
        let is_still = self.motion.state == MotionState::Still && !self.was_moving;
        if !is_still || self.motion.seen != Some(transform) {
            self.read_change(out, transform);
        }
    }

    /// Writes the parts that have moved. A 2D node that has only shifted is not asked for the others.
    fn read_change(&mut self, out: &mut SampleOutput, transform: AnyTransform) {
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
        for it in &mut self.channels {
            let (Some(part), false) = (parts[it.part], it.is_animated) else {
                continue;
            };
            it.is_moving =
                it.last.replace(part) != Some(part) || (it.is_moving && timing == Timing::NoFrame);
            if it.is_moving {
                if it.part == 0 {
                    it.channel
                        .choose_unit(|| self.node.position_unit(self.closeness));
                }
                part.write(&mut it.channel, out, timing);
            }
        }
    }

    /// `None` once the node has been freed.
    #[inline]
    fn transform(&mut self) -> Option<AnyTransform> {
        Some(match (self.node, self.space) {
            (PosedNode::TwoD(node), PoseSpace::Local) => {
                AnyTransform::TwoD(node.upcast::<CanvasItem>().get_transform()?)
            }
            (PosedNode::ThreeD(node), PoseSpace::Local) => {
                AnyTransform::ThreeD(node.get_transform()?)
            }
            _ => self.other_transform()?,
        })
    }

    /// The pose in its parent's space or the world's, for a node that is not stored as it has it.
    fn other_transform(&mut self) -> Option<AnyTransform> {
        let node = match self.node {
            PosedNode::TwoD(node) => Spatial::TwoD(node.to_gd()?),
            PosedNode::ThreeD(node) => Spatial::ThreeD(node.to_gd()?),
        };
        let parent = match self.space {
            PoseSpace::Parent => node.node().get_parent().and_then(Spatial::new),
            _ => None,
        };
        Some(AnyTransform::Other(
            self.reader.read_in(&node, parent.as_ref()),
        ))
    }

    /// The position, rotation, scale and skew, as far as the node has them and they are not broken.
    ///
    /// A part that is `None` is not written, so its channel keeps its last value.
    fn parts(&self, transform: AnyTransform) -> [Option<PosePart>; 4] {
        let (pose, space) = match (transform, self.node) {
            // Its own properties, since an animation may set one of them and leave the others.
            (AnyTransform::TwoD(transform), PosedNode::TwoD(node)) => {
                let skew = || Some(node.to_gd()?.get_skew());
                // The axes of a node without skew are at right angles, and asking takes longer.
                let is_square =
                    transform.a.dot(transform.b) == 0.0 && transform.determinant() != 0.0;
                return [
                    Some(PosePart::Vector2(transform.origin.to_array())),
                    node.get_rotation()
                        .map(|angle| PosePart::Number(angle as f32)),
                    node.get_scale()
                        .map(|scale| PosePart::Vector2(scale.to_array())),
                    if is_square { Some(0.0) } else { skew() }.map(PosePart::Number),
                ];
            }
            (AnyTransform::ThreeD(transform), _) => (split_3d(transform), Space::ThreeD),
            (AnyTransform::Other(pose), PosedNode::TwoD(_)) => (pose, Space::TwoD),
            (AnyTransform::Other(pose), PosedNode::ThreeD(_)) => (pose, Space::ThreeD),
            (AnyTransform::TwoD(_), PosedNode::ThreeD(_)) => return [None; 4],
        };
        match pose.map(|pose| numbers(&pose, self.reader.angle(), space)) {
            Some([position, rotation, scale]) => {
                [Some(position), Some(rotation), Some(scale), None]
            }
            None => [None; 4],
        }
    }
}
