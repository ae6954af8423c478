//! `SReplay`: input recorded and replayed.
//!
//! The core's sessions decide, and this folder obeys. `hooks` and `hook_nodes` hear from the engine
//! and pass each point of the main loop to `driver`, which carries out the session's requests. A
//! session reads the engine through `session_engine`.
//!
//! The autoload is `node`, `api` has what scripts call on it, and `state` is all that it knows.
//! While a session runs, that state holds a `recording_run` or a `playback_run`, which pairs the
//! session with its Godot values. `recording` is a replay as scripts hold it, with
//! `recording_state` inside; `dictionary` and `stream` are two more ways to store one.
//!
//! `guards` removes the causes of desync, `input` reads and drives the devices, `launch` starts a
//! session, and `debug` logs, breaks and probes in one. The remaining files each do one job for the
//! driver or the hooks.
//!
//! The functions below are for other classes, such as a race. Each takes the autoload's state for a
//! moment, so none may be called while that is held.

// gdext defines a macro beside the class, which its `init` in `hooks` needs.
#[macro_use]
mod node;

mod api;
mod debug;
mod desync_causes;
mod dictionary;
mod driver;

mod engine_clock;
mod guards;
mod hook_nodes;
mod hooks;
mod input;
mod launch;
mod maths_fingerprint;

mod playback_run;
mod real_events;
mod recording;
mod recording_run;
mod recording_state;
pub(crate) mod scene;
mod seek_silence;
mod session_engine;
mod state;
mod stream;
mod window;

use ghost_core::Value;
use godot::prelude::*;

#[cfg(feature = "help")]
pub(crate) use api::quick_polls::describe_quick_polls;
pub(crate) use api::quick_polls::register_quick_polls;
pub(crate) use launch::{boot, trial, verify};
use launch::{command_line, outcome, settings, start};
use node::WithState;
pub(crate) use node::autoload;
pub(crate) use recording::SReplayRecording;
pub(crate) use settings::flush_events_between_ticks;
pub(crate) use state::Mode;

/// What the autoload is doing. `Off` without one.
pub(crate) fn mode() -> Mode {
    autoload().map_or(Mode::Off, |node| node.state().mode())
}

/// The tick under way, or between ticks the next one. 0 if no session is running.
pub(crate) fn current_tick() -> u32 {
    autoload().map_or(0, |node| node.state().tick())
}

/// A copy of the running recording, with the tick under way. `None` if nothing is being recorded.
pub(crate) fn recording_so_far() -> Option<Gd<SReplayRecording>> {
    let replay = autoload()?.state().recording_run()?.update_recording();
    Some(SReplayRecording::wrap(replay))
}

/// Leaves a value in the running recording, for [`notes`] to find when it is played. It does
/// nothing if there is no such recording.
pub(crate) fn note(key: &str, value: Value) {
    if let Some(node) = autoload()
        && let Some(run) = node.state().recording_run()
    {
        run.session.recorder().note(key, value);
    }
}

/// Every value that [`note`] left under `key` in the recording that is being played.
pub(crate) fn notes(key: &str) -> Vec<Value> {
    let found = autoload().and_then(|this| {
        let mut state = this.state();
        let notes = &state.playback_run()?.session.view().replay().notes;
        let notes = notes.iter().filter(|note| note.0 == key);
        Some(notes.map(|note| note.1.clone()).collect())
    });
    found.unwrap_or_default()
}
