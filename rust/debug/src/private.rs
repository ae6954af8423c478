//! What recordings keep on the machine that made them.
//!
//! Prints and copies of saves do not travel in a replay. The addon writes them to one folder for
//! all games, and this finds that folder from outside the engine.

use std::env;
use std::fs;
use std::path::PathBuf;

use ghost_core::debug::{Entry, Journal};
use ghost_core::replay::Replay;

/// Names the folder for a game that is started with an empty data folder.
pub(crate) const VARIABLE: &str = "GHOST_REPLAY_PRIVATE_FOLDER";

/// Where a game that is started in the ordinary way keeps its private saves and logs.
pub(crate) fn folder() -> Option<PathBuf> {
    let named = |variable| env::var_os(variable).map(PathBuf::from);
    let data_folder = cfg_select! {
        windows => named("APPDATA"),
        target_os = "macos" => env::home_dir().map(|it| it.join("Library/Application Support")),
        _ => (named("XDG_DATA_HOME").filter(|it| it.is_absolute()))
            .or(env::home_dir().map(|it| it.join(".local/share"))),
    };
    named(VARIABLE).or(data_folder.map(|it| it.join("ghost_replay")))
}

/// A replay's entries, with those of its private log if it was recorded on this machine.
pub fn entries_of(replay: &Replay) -> Vec<Entry> {
    let name = replay.journal.private_log.map(Journal::private_log_name);
    let path = folder()
        .zip(name)
        .map(|(folder, name)| folder.join("logs").join(name));
    let text = path
        .and_then(|path| fs::read(path).ok())
        .unwrap_or_default();
    // A kill can leave half a line.
    let lines = text.split(|&byte| byte == b'\n');
    replay.entries_with(
        lines
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect(),
    )
}
