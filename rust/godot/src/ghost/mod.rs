//! Ghosts: `GhostData`, and the nodes that record and show it.

mod crowd;
pub(crate) mod data;
pub(crate) mod player;
mod puppet;
pub(crate) mod recorder;
