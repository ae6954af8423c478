//! Recording a ghost: resampling to game time, finding teleports, and leaving out what never changes.

mod animation_clock;
mod basis;
mod channel;
mod jump;
mod session;
#[cfg(test)]
mod tests;
mod trace;

pub use animation_clock::{AnimationClock, AnimationReading};
pub use basis::{split_basis, split_basis_2d};
pub use jump::JumpDetector;
pub use session::{Capture, ChannelId, Measure, PLAIN_TOLERANCE, Settings, TIME_TOLERANCE};
