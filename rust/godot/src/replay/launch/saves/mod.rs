//! `user://` in recordings and playbacks.
//!
//! A recording notes the files that its game starts with (`capture`). They go into a private copy on
//! this machine, and into the recording only if the project lists them. A playback never works on
//! the real files: it gets a `stand_in`, whose `content` comes from that copy, from files that the
//! watcher trusts, or from the watcher's own. `redirect` points `user://` at the stand-in, and `turn`
//! points it back while the player, and not the replayed game, is acting. `places` says where all of
//! this lies on each system.

mod api;
mod capture;
mod content;
pub(in crate::replay) mod places;
mod redirect;
mod stand_in;
pub(in crate::replay) mod turn;

pub(in crate::replay) use capture::{CapturedSaves, capture};
pub(in crate::replay) use content::{Content, lacks_saves};
pub(in crate::replay) use redirect::STAND_IN_NAME;
pub(in crate::replay) use stand_in::{StandIn, clean_up_after_kills};
