//! A ghost: named channels over a uniform grid of ticks, and events.
//!
//! [`GhostBuilder`] is the only lossy step. A [`Ghost`] is exactly what its file holds, so loading
//! and saving changes nothing.
//!
//! A recorder feeds a [`capture`], which feeds the builder. That keeps each channel as [`Steps`], or
//! has `encode` fit it a [`Curve`], and `wire` puts both in a file. To play one, a [`Playback`] moves
//! the time, and [`layout`] says which nodes the run needs. A [`crowd`] poses many at once.

mod abridge;
mod builder;
pub mod capture;
pub mod cross_fade;
pub mod crowd;
mod curve;
mod encode;
mod euler;
mod knot;
pub mod label_board;
pub mod layout;
pub mod markup;
mod playback;
mod playhead;
mod pose;
mod predict;
mod steps;
mod tail;
pub mod tiles;
mod timeline;
pub(crate) mod wire;

pub use builder::{CurveId, GhostBuilder, StepsId};
pub use curve::{Approach, Curve, CurveCursor, CurveKind, Segment};
pub use playback::{CallbackMode, EndBehavior, Playback};
pub use playhead::{EventIndices, PlayedSpan, Playhead};
pub use pose::{Pose, PoseCursor};
pub use steps::Steps;

use glam::{DQuat, DVec3};

use crate::Value;
pub use crate::header::Space;
use crate::header::last_tick;

/// The root's position: a [`CurveKind::Vector2`] or [`CurveKind::Vector3`]. Every ghost has one.
pub const POSITION: &str = "position";
/// The root's rotation, if any: a [`CurveKind::Angle`] or [`CurveKind::Rotation`].
pub const ROTATION: &str = "rotation";
/// The root's scale, if any: of the same kind as the position.
pub const SCALE: &str = "scale";
/// The start of the name of a held action's channel, whose steps are bools.
pub const ACTION_PREFIX: &str = "action/";

/// The default rotation tolerance, in degrees.
pub const ROTATION_TOLERANCE_DEGREES: f64 = 0.5;

impl Space {
    /// The default position tolerance: a quarter of a pixel, or a centimetre.
    pub fn position_tolerance(self) -> f64 {
        match self {
            Self::TwoD => 0.25,
            Self::ThreeD => 0.01,
        }
    }

    /// The kind of curve for a position or a scale.
    pub fn vector_kind(self) -> CurveKind {
        match self {
            Self::TwoD => CurveKind::Vector2,
            Self::ThreeD => CurveKind::Vector3,
        }
    }

    /// The kind of curve for a rotation.
    pub fn rotation_kind(self) -> CurveKind {
        match self {
            Self::TwoD => CurveKind::Angle,
            Self::ThreeD => CurveKind::Rotation,
        }
    }
}

/// One thing that changes over a run.
#[derive(Debug, Clone, PartialEq)]
pub struct Channel {
    /// Unique within its ghost.
    pub name: String,
    /// Its values.
    pub track: Track,
}

/// A channel's values over time.
#[derive(Debug, Clone, PartialEq)]
pub enum Track {
    /// Numbers that move smoothly, kept within a tolerance.
    Curve(Curve),
    /// Values that change at once, kept exactly.
    Steps(Steps),
}

/// Something that happened at one tick.
#[derive(Debug, Clone, PartialEq)]
pub struct GhostEvent {
    /// When.
    pub tick: u32,
    /// What.
    pub name: String,
    /// The game's own detail.
    pub value: Value,
}

/// What a character looked like over a run.
#[derive(Debug, Clone, PartialEq)]
pub struct Ghost {
    tick_rate: u32,
    duration: f64,
    channels: Vec<Channel>,
    events: Vec<GhostEvent>,
    root: pose::RootChannels,
}

impl Ghost {
    /// Ticks a second.
    pub fn tick_rate(&self) -> u32 {
        self.tick_rate
    }

    /// Seconds of game time.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// The tick of the last pose. If the duration is not whole ticks, this tick is a short one.
    pub fn last_tick(&self) -> u32 {
        last_tick(self.duration, self.tick_rate)
    }

    /// The tick, with its fraction, that shows at `time`. Times outside the run are clamped.
    #[inline]
    pub fn tick_at(&self, time: f64) -> f64 {
        /// Sums of deltas miss whole ticks by rounding, which would show a step one tick late.
        const SNAP: f64 = 1e-6;
        let rate = f64::from(self.tick_rate);
        let (tick, end) = (time * rate, self.duration * rate);
        if tick >= end - SNAP {
            return f64::from(self.last_tick());
        }
        // The cast saturates, so negative times and NaN give tick 0.
        let whole = f64::from((tick + SNAP) as u32);
        let fraction = tick - whole;
        if fraction > SNAP {
            whole + fraction / (end - whole).min(1.0)
        } else {
            whole
        }
    }

    /// The time of a tick.
    pub fn time_of(&self, tick: u32) -> f64 {
        (f64::from(tick) / f64::from(self.tick_rate)).min(self.duration)
    }

    /// Every channel, in the order in which they were added.
    pub fn channels(&self) -> &[Channel] {
        &self.channels
    }

    /// The track of the channel with this name.
    pub fn track(&self, name: &str) -> Option<&Track> {
        let channel = self.channels.iter().find(|channel| channel.name == name)?;
        Some(&channel.track)
    }

    /// The events in order of time.
    pub fn events(&self) -> &[GhostEvent] {
        &self.events
    }

    /// Whether it is 2D or 3D.
    pub fn space(&self) -> Space {
        self.root.space
    }

    /// The root's position.
    #[inline]
    pub fn position(&self) -> &Curve {
        match self.curve(Some(self.root.position)) {
            Some(curve) => curve,
            None => unreachable!("`RootChannels::find` checked the position channel"),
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

    /// A copy to play, with other names for its channels and with some of their exact values changed.
    /// Names or values may repeat in it, so it is not one to save.
    pub(crate) fn renamed(
        &self,
        name: impl Fn(&str) -> String,
        change: impl Fn(&str, &mut Value),
    ) -> Self {
        let mut ghost = self.clone();
        for channel in &mut ghost.channels {
            channel.name = name(&channel.name);
            if let Track::Steps(steps) = &mut channel.track {
                for value in &mut steps.values {
                    change(&channel.name, value);
                }
            }
        }
        ghost
    }

    #[inline]
    fn curve(&self, index: Option<usize>) -> Option<&Curve> {
        self.channels[index?].track.as_curve()
    }
}

impl Track {
    /// The curve, if it is one.
    #[inline]
    pub fn as_curve(&self) -> Option<&Curve> {
        match self {
            Self::Curve(curve) => Some(curve),
            Self::Steps(_) => None,
        }
    }

    /// The steps, if it is steps.
    #[inline]
    pub fn as_steps(&self) -> Option<&Steps> {
        match self {
            Self::Curve(_) => None,
            Self::Steps(steps) => Some(steps),
        }
    }

    /// Whether it has one value throughout.
    pub fn is_constant(&self) -> bool {
        match self {
            Self::Curve(curve) => curve.is_constant(),
            Self::Steps(steps) => steps.changes().len() == 1,
        }
    }

    /// The value at `tick` as a script would see it.
    pub fn value_at(&self, tick: f64) -> Value {
        match self {
            Self::Curve(curve) => curve.value_at(tick),
            Self::Steps(steps) => steps.sample(tick).clone(),
        }
    }
}
