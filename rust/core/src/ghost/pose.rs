//! The root's pose, from its three channels.

use glam::{DQuat, DVec3};

use super::{Channel, Curve, CurveCursor, CurveKind, Ghost, POSITION, ROTATION, SCALE, Space};

/// Where the root is. In 2D, `z` is 0 and the rotation is about the z axis.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pose {
    /// Pixels or metres.
    pub position: DVec3,
    /// A unit quaternion.
    pub rotation: DQuat,
    /// Negative where mirrored.
    pub scale: DVec3,
}

impl Pose {
    /// The rotation about the z axis, in radians: a 2D pose's rotation.
    pub fn angle(&self) -> f64 {
        2.0 * libm::atan2(self.rotation.z, self.rotation.w)
    }
}

/// Makes sampling one ghost at nearby times take constant time.
#[derive(Debug, Clone, Copy, Default)]
pub struct PoseCursor([CurveCursor; 3]);

/// Where the root's channels are in a ghost's list.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct RootChannels {
    space: Space,
    position: usize,
    rotation: Option<usize>,
    scale: Option<usize>,
}

impl RootChannels {
    /// Fails with the rule that the channels break.
    pub(super) fn find(channels: &[Channel]) -> Result<Self, String> {
        let index = |name: &str| channels.iter().position(|channel| channel.name == name);
        let kind = |index: usize| channels[index].track.as_curve().map(Curve::kind);
        let position = index(POSITION).ok_or("a ghost needs a position channel")?;
        let space = match kind(position) {
            Some(CurveKind::Vector2) => Space::TwoD,
            Some(CurveKind::Vector3) => Space::ThreeD,
            _ => return Err("the position channel is not a curve of vectors".into()),
        };
        let optional = |name: &str, wanted: CurveKind| match index(name) {
            Some(index) if kind(index) != Some(wanted) => Err(format!(
                "the {name} channel does not suit the position channel"
            )),
            found => Ok(found),
        };
        Ok(Self {
            space,
            position,
            rotation: optional(ROTATION, space.rotation_kind())?,
            scale: optional(SCALE, space.vector_kind())?,
        })
    }
}

impl Ghost {
    /// Whether it is 2D or 3D.
    pub fn space(&self) -> Space {
        self.root.space
    }

    /// The root's position.
    #[inline]
    pub fn position(&self) -> &Curve {
        match self.curve(Some(self.root.position)) {
            Some(curve) => curve,
            None => unreachable!("`Root::find` checked the position channel"),
        }
    }

    /// The root's rotation, if it was recorded.
    #[inline]
    pub fn rotation(&self) -> Option<&Curve> {
        self.curve(self.root.rotation)
    }

    /// The root's scale, if it was recorded.
    #[inline]
    pub fn scale(&self) -> Option<&Curve> {
        self.curve(self.root.scale)
    }

    /// The root's pose at `time`, clamped to the run.
    pub fn pose_at(&self, time: f64) -> Pose {
        self.pose_with(&mut PoseCursor::default(), time)
    }

    /// As [`pose_at`](Self::pose_at), starting the search where `cursor` last ended.
    pub fn pose_with(&self, cursor: &mut PoseCursor, time: f64) -> Pose {
        let tick = self.tick_at(time);
        let [at_position, at_rotation, at_scale] = &mut cursor.0;
        let position = DVec3::from_slice(&self.position().sample_with(at_position, tick));
        let rotation = self
            .rotation()
            .map(|curve| curve.sample_with(at_rotation, tick));
        let scale = self.scale().map(|curve| curve.sample_with(at_scale, tick));
        let (rotation, scale) = match self.space() {
            Space::TwoD => (
                rotation.map(|[angle, ..]| {
                    let (sin, cos) = libm::sincos(angle / 2.0);
                    DQuat::from_xyzw(0.0, 0.0, sin, cos)
                }),
                scale.map(|[x, y, ..]| DVec3::new(x, y, 1.0)),
            ),
            Space::ThreeD => (
                rotation.map(DQuat::from_array),
                scale.map(|scale| DVec3::from_slice(&scale)),
            ),
        };
        Pose {
            position,
            rotation: rotation.unwrap_or(DQuat::IDENTITY),
            scale: scale.unwrap_or(DVec3::ONE),
        }
    }

    #[inline]
    fn curve(&self, index: Option<usize>) -> Option<&Curve> {
        self.channels[index?].track.as_curve()
    }
}
