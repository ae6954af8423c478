//! The player's remembered choice of ghost, which all levels and races share.

use ghost_core::race::GhostSource;
use godot::prelude::*;

use crate::engine::files::{self, Failure};

/// One byte, the digit of a [`GhostSource`]. A `ConfigFile` could run code if it were tampered with.
const CHOICE_PATH: &str = "user://ghost_source.txt";

/// `None` if nothing has been chosen, or the file cannot be read or names no source.
pub(super) fn remembered() -> Option<GhostSource> {
    let bytes = files::read(&GString::from(CHOICE_PATH)).ok()?;
    GhostSource::from_constant(i64::from(bytes.get(0)?) - i64::from(b'0'))
}

/// Replaces the file in one step, so that a crash leaves the old choice.
pub(super) fn remember(source: GhostSource) -> Result<(), Failure> {
    files::write(&GString::from(CHOICE_PATH), &[b'0' + source as u8])
}
