//! Ghost Replay's engine-free logic. Nothing here touches Godot, files or a clock.
//!
//! A file is a [`Document`]: a [`container`] that holds a [`ghost::Ghost`], a replay, or both, behind a
//! [`header`]. Their content is written with [`bytes`], [`entropy`] and [`value`], and all that is read
//! is charged to a [`Budget`] within the [`Limits`].
//!
//! On those stand the parts that decide what the extension does: [`scene`] what a run may hold and set,
//! [`race`] the rules of a lap, [`rewind`] the history of a live game, [`verify`] whether a run bears
//! out its claim, and [`debug`] the search for a failing one.

#![forbid(unsafe_code)]

mod budget;
pub mod bytes;
pub mod container;
pub mod debug;
mod document;
pub mod entropy;
mod error;
pub mod ghost;
pub mod header;
mod limits;
pub mod race;
pub mod replay;
pub mod rewind;
pub mod scene;
pub mod share_code;
pub mod value;
pub mod verify;

pub use budget::Budget;
pub use document::Document;
pub use error::{Error, Result};
pub use limits::Limits;
pub use value::Value;
