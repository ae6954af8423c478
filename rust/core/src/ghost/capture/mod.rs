//! Recording a ghost: resampling to game time, finding teleports, and leaving out what never changes.
//!
//! Samplers write to a [`ChannelWriter`], whose changes a [`CaptureWorker`] applies to a
//! [`GhostCapture`]. There each `channel` finds whether it is steps or a curve, and a curve's
//! `resampler` brings it onto the grid of ticks, with a cut wherever the [`JumpDetector`] finds one.
//! The two clocks and `basis` prepare values before they are written.

mod animation_clock;
mod basis;
mod channel;
mod frame_clock;
mod jump;
mod resampler;
mod session;
#[cfg(test)]
mod tests;
mod worker;
mod writer;

pub use animation_clock::{AnimationClock, AnimationReading};
pub use basis::{split_basis, split_basis_2d};
pub use channel::Timing;
pub use frame_clock::FrameClock;
pub use jump::JumpDetector;
pub use session::{
    CaptureSettings, ChannelId, ChannelUnit, GhostCapture, PLAIN_TOLERANCE, TIME_TOLERANCE,
};
pub use worker::CaptureWorker;
pub use writer::{CaptureChange, ChannelWriter};
