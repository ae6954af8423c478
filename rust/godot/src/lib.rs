//! Ghost Replay's GDExtension. Classes convert, call `ghost_core` and emit.
//!
//! `race` uses `ghost` and `replay`, `ghost` uses `replay`'s recordings, and all use `engine`.

mod engine;
mod entry;
mod ghost;
#[cfg(feature = "help")]
mod help;
mod kinds;
mod race;
mod replay;
mod scene;
