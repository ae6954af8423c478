//! Ghosts and clips: `GhostData`, and the nodes that record and show it.
//!
//! A [`recorder`] follows the nodes under its target, and a [`player`] moves a [`puppet`]: a copy of
//! those nodes with a ghost's look, or a ghost that the game built. What is read of a node and set on
//! its copy is the business of [`crate::kinds`]. A [`crowd`] draws many runs with no node for each.
//!
//! A run passes between them as a `GhostData`, whose class is in `data` and whose content is in
//! `data_state`. `playback` holds what the player and the crowd both need to know of the main loop.
//!
//! The three node classes work alike. A call or a tick changes their state under a borrow, and
//! whatever can run a script is left as a request for `engine::requests` to carry out.

mod crowd;
pub(crate) mod data;
mod data_state;
mod playback;
pub(crate) mod player;
mod puppet;
pub(crate) mod recorder;
