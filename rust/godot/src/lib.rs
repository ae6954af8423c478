//! Ghost Replay's GDExtension. Classes convert, call `ghost_core` and emit.

mod crowd;
mod engine_clock;
mod entry;
mod exchange;
mod files;
mod ghost_data;
mod help;
mod player;
mod puppet;
mod race;
mod recorder;
mod replay;
mod variant;
mod verify;
