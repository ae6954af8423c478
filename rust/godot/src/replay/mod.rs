//! `SReplay`: input recorded and replayed.
//!
//! [`SReplayNode`] is the class. It hears from the engine at five points (`hooks`) and passes each
//! to the session that is running: `record` or `play`. Anything that can run a game's script is
//! called through a `Deck`, which holds no borrow, so the script may call back.

mod command_line;
mod commands;
mod control;
mod deck;
mod dictionary;
mod events;
mod hooks;
mod live;
mod node;
mod play;
mod queries;
mod quick_polls;
mod raw;
mod record;
mod recording;
mod settings;
mod stage;
pub(crate) mod verify;

use std::sync::Arc;

use ghost_core::Value;
use ghost_core::replay::Replay;
use godot::prelude::*;

use deck::Deck;
pub(crate) use node::{Mode, SReplayNode, autoload};
pub(crate) use play::Findings;
pub(crate) use quick_polls::{describe_quick_polls, register_quick_polls};
pub(crate) use recording::SReplayRecording;
pub(crate) use settings::{environment, flush_events_between_ticks};

/// What the autoload is doing. `Off` without one.
pub(crate) fn mode() -> Mode {
    autoload().map_or(Mode::Off, |node| node.bind().mode())
}

/// The tick under way, or between ticks the next one.
pub(crate) fn current_tick() -> u32 {
    autoload().map_or(0, |node| node.bind().tick())
}

/// A copy of the running recording, with the tick under way.
pub(crate) fn recording_so_far() -> Option<Gd<SReplayRecording>> {
    let replay = Deck::new(autoload()?).replay_so_far()?;
    Some(SReplayRecording::wrap(Arc::new(replay)))
}

/// Leaves a value in the running recording, for [`notes`] to find when it is played.
pub(crate) fn note(key: &str, value: Value) {
    if let Some(node) = autoload() {
        Deck::new(node).recording(|session| session.note(key, value));
    }
}

/// Every value that [`note`] left under `key` in the recording that is being played.
pub(crate) fn notes(key: &str) -> Vec<Value> {
    let found = autoload().and_then(|node| {
        Deck::new(node).playing(|session| {
            let notes = session.replay().notes.iter().filter(|note| note.0 == key);
            notes.map(|note| note.1.clone()).collect()
        })
    });
    found.unwrap_or_default()
}

/// Plays `replay` from its scene at full speed, without its snapshots.
pub(crate) fn play_to_verify(replay: Arc<Replay>) -> Result<(), String> {
    let node = autoload().ok_or("the SReplay autoload is missing")?;
    let started = Deck::new(node).start_playing(replay, None, play::Purpose::Verify);
    started.map_err(|failure| failure.message)
}

/// What the running playback has found so far.
pub(crate) fn findings() -> Findings {
    let findings = autoload().and_then(|node| Deck::new(node).playing(|it| it.findings.clone()));
    findings.unwrap_or_default()
}
