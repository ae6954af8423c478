//! Ghost Replay's GDExtension. Classes convert, call `ghost_core` and emit.
//!
//! `rewind` uses `race` and `ghost`, `race` uses `ghost` and `replay`, `ghost` uses the recordings
//! of `replay`, and all use `engine`.

mod engine;
mod entry;
mod ghost;
#[cfg(feature = "help")]
mod help;
mod kinds;
mod race;
mod replay;
mod rewind;
mod scene;
