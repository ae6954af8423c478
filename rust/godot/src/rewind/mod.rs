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
//! [`references`], which leaves packed arrays to [`packed`]. The tables that all parts share are in
//! the [`context`], and [`script_methods`] asks a script what to leave out and what to add.
//!
//! Each part keeps a mirror of the latest tick and what undoes it. Going back undoes the mirrors, and
//! then makes the scene equal to them: first which nodes there are ([`existence`]), then their values,
//! in which [`values`] puts revived nodes for freed ones, and last the physics. [`tweens`] cannot go
//! back, and [`notices`] names them and whatever else cannot. [`followers`] takes the target's
//! recorders and races along.
//!
//! Reading and restoring run the game's getters and setters, so `GhostRewind` is never borrowed then.
//!
//! The folder uses these words beside those of the glossary:
//!
//! | Word | Meaning |
//! |---|---|
//! | Target | The node that goes back, with all below it |
//! | Latest tick | The last one that is kept. After going back, it is the tick that was gone back to |
//! | Abandoned future | The ticks after the one that was gone back to |
//! | Stays in the present | Is neither recorded nor restored |
//! | Go back, restore | To undo a mirror, which leaves the scene alone; to make the scene equal to it |
//! | Hold | To keep a node from moving on while time runs backwards. The tree is not paused for that |
//! | Revive | To make a new node in place of a freed one. It has a new id, and the same serial |
//! | Called | Said of an object on which a watched method of the engine may have run |
//! | Step | The physics server's, which follows the end of a tick |
//! | Word, row | A `u32` that holds a getter's result or part of it; several such results side by side |
//! | Share | How far the time that is shown lies between two ticks, from 0 to 1 |
//!
//! A `place` that is a `usize` is an index, into the roster or into a list of getters. The type
//! `Place` is something else: where a node is in the tree.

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
mod packed;
mod references;
mod roster;
mod script_methods;
mod session;
mod state;
mod tick_note;
mod ties;
mod tracked_node;
mod tracked_scene;
mod tweens;
mod values;
