//! `GhostRewind`, which takes the live game back in time.
//!
//! The [`node`] tells its [`session`] of ticks and of what the game asks for. The session keeps the
//! clock, with a [`tick_note`] for each tick, and a [`tracked_scene`] whose [`roster`] has a
//! [`tracked_node`] for each node. That is made of parts which each record and restore one subject:
//!
//! | Part | Subject |
//! |---|---|
//! | [`state`] | The properties and variables that the node's [`layout`] lists, among them its [`ties`] |
//! | [`motion`] | Its transform and its body |
//! | [`overlaps`] | What it has been told is touching it |
//! | [`histories`] | Its animation, its bones or its tiles |
//!
//! Arrays, dictionaries and objects that several variables may share are followed once, in
//! [`references`]. The tables that all parts share are in the [`context`].
//!
//! Each part keeps a mirror of the latest tick and what undoes it. Going back undoes the mirrors, and
//! then makes the scene equal to them: first which nodes there are ([`existence`]), then their values,
//! in which [`values`] puts revived nodes for freed ones, and last the physics. [`tweens`] cannot go
//! back, and [`notices`] names them and whatever else cannot. [`followers`] takes the target's
//! recorders and races along.
//!
//! Reading and restoring run the game's getters and setters, so `GhostRewind` is never borrowed then.

mod context;
mod existence;
mod followers;
mod histories;
mod layout;
mod motion;
mod names;
mod node;
mod notices;
mod overlaps;
mod references;
mod roster;
mod session;
mod state;
mod tick_note;
mod ties;
mod tracked_node;
mod tracked_scene;
mod tweens;
mod values;
