//! Ghost Replay's GDExtension. Classes convert, call `ghost_core` and emit.

use godot::prelude::*;

mod crowd;
mod exchange;
mod player;
mod puppet;
mod race;
mod recorder;
mod replay;
mod verify;

struct GhostReplay;

#[allow(unsafe_code, reason = "the entry point is an unsafe trait")]
#[gdextension(entry_symbol = ghost_replay_init)]
unsafe impl ExtensionLibrary for GhostReplay {}
