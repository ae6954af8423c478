//! Ghost Replay's engine-free logic.

#![forbid(unsafe_code)]

pub mod capture;
pub mod crowd;
pub mod exchange;
pub mod playback;
pub mod race;
pub mod replay;
pub mod verify;
