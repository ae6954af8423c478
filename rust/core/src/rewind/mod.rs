//! The exact history that a live game is taken back through.
//!
//! A [`TickClock`] numbers the ticks that are kept. Everything else stores only what changed, under
//! those numbers: a [`WordTrack`] packs numbers that change on most ticks, and an [`UndoLog`] holds
//! what other values were before, whole in [`Steps`] or as a [`Splice`] of a list. Each can go back,
//! which forgets what came after, and forget its oldest ticks, which keeps its memory flat.

mod clock;
mod splice;
#[cfg(test)]
mod tests;
mod undo_log;
mod word_track;

pub use clock::TickClock;
pub use splice::Splice;
pub use undo_log::{Steps, UndoLog};
pub use word_track::{Echo, Undone, WordTrack};

/// Counts the ticks of a history. After going back, the numbers of the abandoned ticks are used again.
pub type Tick = u32;
