//! Ghosts: `GhostData`, and the nodes that record and show it.

mod crowd;
pub(crate) mod data;
mod data_state;
mod playback;
pub(crate) mod player;
mod puppet;
pub(crate) mod recorder;
mod resources;
