//! `user://` in recordings and playbacks.
//!
//! A recording notes the files that its game starts with (`capture`). They go into a private copy on
//! this machine, and into the recording only if the project lists them. A playback never works on
//! the real files: it gets a `sandbox`, whose `content` comes from that copy, from files that the
//! watcher trusts, or from the watcher's own. `redirect` points `user://` at the sandbox, and `turn`
//! points it back while the player, and not the replayed game, is acting. `outside_files` has
//! the few other folders in which games save, and `places` says where all of this lies on each system.
//!
//! A script's playback shares its process with the player's own game, so files are not all. `memory`
//! keeps the player's value of each `holder` that outlives a scene, `sequels` follows what the player's
//! code has put off, and `endings` the saves that are made as a playback, a scene or the game ends.

mod api;
mod capture;
mod content;
mod endings;
mod holder;
mod memory;
mod outside_files;
pub(in crate::replay) mod places;
mod redirect;
mod sandbox;
mod sequels;
pub(in crate::replay) mod turn;

pub(in crate::replay) use capture::{CapturedSaves, capture};
pub(in crate::replay) use content::{Content, lacks_saves};
pub(in crate::replay) use endings::{before_stop, end_overtime};
pub(in crate::replay) use redirect::LENT_PROJECT_NAME;
pub(in crate::replay) use sandbox::{Sandbox, clean_up_after_kills};
