//! Recording and playing as state machines that never call the engine.
//!
//! The extension tells a session of each [`Hook`] of the main loop. The session then hands out
//! [`Request`]s one at a time, and the extension carries each out before it asks for the next,
//! since a request can run a game's script and that script may call `stop()` or `seek()`. What a
//! session needs to know of the engine it reads through an [`EngineView`].

mod agenda;
mod engine_view;
mod hook;
mod play;
mod record;
mod request;
mod scene;
mod seeds;
#[cfg(test)]
mod tests;
mod tick_phase;

pub use engine_view::{EngineClock, EngineView};
pub use hook::{Hook, IncomingEvent};
pub use play::{FASTEST_RATE, FULL_RATE, Findings, PlayOptions, PlaySession, Purpose};
pub use record::{RecordOptions, RecordSession};
pub use request::{Request, SessionSignal};
pub use scene::SceneStart;
