//! A ghost: named channels over a uniform grid of ticks, and events.
//!
//! [`GhostBuilder`] is the only lossy step. A [`Ghost`] is exactly what its file holds, so loading
//! and saving changes nothing.

mod builder;
pub mod capture;
pub mod crowd;
mod curve;
mod encode;
mod euler;
mod playhead;
mod pose;
mod predict;
mod steps;
mod timeline;
mod wire;

pub use builder::{CurveId, GhostBuilder, StepsId};
pub use curve::{Curve, CurveCursor, CurveKind, Segment};
pub use playhead::{PlayedSpan, Playhead};
pub use pose::{Pose, PoseCursor};
pub use steps::Steps;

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
