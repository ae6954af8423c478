//! The root's pose, from its three channels.

use glam::{DQuat, DVec3};

use super::{Channel, Curve, CurveCursor, CurveKind, POSITION, ROTATION, SCALE, Space};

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
    /// At the origin, neither turned nor scaled.
    pub const IDENTITY: Self = Self {
        position: DVec3::ZERO,
        rotation: DQuat::IDENTITY,
        scale: DVec3::ONE,
    };

    /// The rotation about the z axis, in radians: a 2D pose's rotation.
    pub fn angle(&self) -> f64 {
        2.0 * libm::atan2(self.rotation.z, self.rotation.w)
    }
}

/// Makes sampling one ghost at nearby times take constant time.
#[derive(Debug, Clone, Copy, Default)]
pub struct PoseCursor(pub(super) [CurveCursor; 3]);

/// Where the root's channels are in a ghost's list.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct RootChannels {
    pub space: Space,
    pub position: usize,
    /// `None` if the root never turns.
    pub rotation: Option<usize>,
    /// `None` if it stays at one.
    pub scale: Option<usize>,
}

/// The rule that a ghost's root channels break.
#[derive(Debug, thiserror::Error)]
pub(super) enum RootChannelError {
    #[error("a ghost needs a position channel")]
    NoPosition,
    #[error("the position channel is not a curve of vectors")]
    PositionKind,
    #[error("the {0} channel does not suit the position channel")]
    OtherKind(&'static str),
}

impl RootChannels {
    /// Finds the root's channels, and checks that they are all of one space.
    pub(super) fn find(channels: &[Channel]) -> Result<Self, RootChannelError> {
        let index = |name: &str| channels.iter().position(|channel| channel.name == name);
        let kind = |index: usize| channels[index].track.as_curve().map(Curve::kind);
        let position = index(POSITION).ok_or(RootChannelError::NoPosition)?;
        let space = match kind(position) {
            Some(CurveKind::Vector2) => Space::TwoD,
            Some(CurveKind::Vector3) => Space::ThreeD,
            _ => return Err(RootChannelError::PositionKind),
        };
        let optional = |name: &'static str, wanted: CurveKind| match index(name) {
            Some(index) if kind(index) != Some(wanted) => Err(RootChannelError::OtherKind(name)),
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
