//! Ghost Replay's GDExtension. Classes convert, call `ghost_core` and emit.

mod crowd;
mod entry;
mod exchange;
mod player;
mod puppet;
mod race;
mod recorder;
mod replay;
mod verify;
