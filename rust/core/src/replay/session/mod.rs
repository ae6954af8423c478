//! Recording and playing as state machines that never call the engine.
//!
//! The extension tells a session of each [`Hook`] of the main loop. The session then hands out
//! [`Request`]s one at a time, and the extension carries each out before it asks for the next,
//! since a request can run a game's script and that script may call `stop()` or `seek()`. What a
//! session needs to know of the engine it reads through an [`EngineView`].
//!
//! `record` and `play` are the two sessions. Each keeps what is left to do for a hook in an `agenda`.
//! They share `scene`, `seeds` and `lockstep`, so that a game is loaded, seeded and timed alike in
//! both.

mod agenda;
mod brief_pause;
mod engine_view;
mod guard_point;
mod hook;
mod lockstep;
mod node_signal;
mod play;
mod record;
mod request;
mod scene;
mod seeds;
#[cfg(test)]
mod tests;
mod tick_phase;

pub use engine_view::{ChangedSince, EngineClock, EngineView, LetterKeys};
pub use guard_point::GuardPoint;
pub use hook::{Hook, IncomingEvent};
pub use lockstep::FramePart;
pub use node_signal::{NodeSignal, SignalKind};
pub use play::{
    FASTEST_RATE, FULL_RATE, Findings, Imposed, PlayOptions, PlaySession, Purpose, SeekStop,
};
pub use record::{RecordOptions, RecordSession};
pub use request::{Request, Restoring, SessionSignal, SyncTime, TimerSteps};
pub use scene::SceneStart;
