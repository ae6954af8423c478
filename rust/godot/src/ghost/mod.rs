//! Ghosts and clips: `GhostData`, and the nodes that record and show it.
//!
//! A [`recorder`] follows the nodes under its target, and a [`player`] moves a [`puppet`]: a copy of
//! those nodes with a ghost's look, or a ghost that the game built. What is read of a node and set on
//! its copy is the business of [`crate::kinds`]. A [`crowd`] draws many runs with no node for each.

mod crowd;
pub(crate) mod data;
mod data_state;
mod playback;
pub(crate) mod player;
mod puppet;
pub(crate) mod recorder;
