//! `GhostRewind`, which takes the live game back in time.
//!
//! The [`node`] tells its [`session`] of ticks and of what the game asks for. The session keeps the
//! clock, and a [`tracked_scene`] whose [`roster`] has a [`tracked_node`] for each node. That is made of parts
//! which each record and restore one subject: [`state`] the properties and variables that the node's
//! [`shape`] lists, among them its [`ties`]; [`motion`] its transform and its body; [`overlaps`] what
//! it has been told is touching it; and [`animation`] its playback. Arrays, dictionaries and objects
//! that several variables may share are followed once, in [`references`].
//!
//! Each part keeps a mirror of the latest tick and what undoes it. Going back undoes the mirrors, and
//! then makes the scene equal to them: first which nodes there are ([`existence`]), then their values,
//! in which [`values`] puts revived nodes for freed ones, and last the physics. [`tweens`] cannot go
//! back, and [`notices`] names them and whatever else cannot. [`bodies`] makes the physics servers
//! agree with the restored nodes, and [`followers`] takes the target's recorders and races along.
//!
//! Reading and restoring run the game's getters and setters, so `GhostRewind` is never borrowed then.

mod animation;
mod bodies;
mod context;
mod existence;
mod followers;
mod motion;
mod node;
mod notices;
mod overlaps;
mod references;
mod roster;
mod session;
mod shape;
mod state;
mod ties;
mod tracked_node;
mod tracked_scene;
mod tweens;
mod values;
