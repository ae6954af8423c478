//! Recording a ghost: resampling to game time, finding teleports, and leaving out what never changes.

mod animation_clock;
mod basis;
mod channel;
mod jump;
mod resampler;
mod session;
#[cfg(test)]
mod tests;

pub use animation_clock::{AnimationClock, AnimationReading};
pub use basis::{split_basis, split_basis_2d};
pub use jump::JumpDetector;
pub use session::{
    CaptureSettings, ChannelId, ChannelUnit, GhostCapture, PLAIN_TOLERANCE, TIME_TOLERANCE,
};
