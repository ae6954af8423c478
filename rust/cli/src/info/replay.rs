//! What `ghost info` says of a replay: how it begins, the saves it carries, and what went wrong in it.
//!
//! On the machine that recorded it, that includes the prints and texts which the file itself lacks.

use ghost_core::debug::EntryKind;
use ghost_core::replay::{Replay, UserFile};
use serde_json::{Value as Json, json};

use super::Line;

/// The value of `"replay"`. The errors are in its `"log"` too.
pub fn json(replay: &Replay) -> Json {
    let (environment, entries) = (&replay.environment, ghost_debug::entries_of(replay));
    json!({
        "ticks": replay.ticks(),
        "tick_rate": environment.tick_rate,
        "incomplete": replay.incomplete,
        "game": environment.game_name,
        "game_version": environment.game_version,
        "engine_version": environment.engine_version,
        "scene": environment.scene,
        "actions": environment.actions,
        "keys": replay.keys(),
        "user_files": environment.user_files.as_ref().map(|files| {
            let describe = |file: &UserFile| json!({ "path": file.path, "bytes": file.bytes.len() });
            files.iter().map(describe).collect::<Json>()
        }),
        "lacks_saves": environment.private_saves.are_withheld,
        "seed": environment.seed,
        "errors": Json::from_iter(entries.iter().filter(|it| it.kind.is_error()).map(|it| json!(it))),
        "log": entries,
    })
}

/// A line for each fact that the replay has, each saved file and each entry of its log.
pub fn lines(replay: &Replay) -> Vec<Line> {
    let environment = &replay.environment;
    let ending = if replay.incomplete {
        ", incomplete"
    } else {
        ""
    };
    let game = format!("{} {}", environment.game_name, environment.game_version);
    let lines = [
        ("replay", format!("ticks: {}{ending}", replay.ticks())),
        ("game", game.trim().to_owned()),
        ("engine", environment.engine_version.clone()),
        ("scene", environment.scene.clone()),
        ("actions", environment.actions.join(", ")),
        ("keys", replay.keys().join(", ")),
        (
            "saves",
            if environment.private_saves.are_withheld {
                "made with some that it does not carry"
            } else {
                ""
            }
            .into(),
        ),
        (
            "errors",
            if replay.journal.is_deaf {
                "not known: that takes Godot 4.5 or later"
            } else {
                ""
            }
            .into(),
        ),
    ];
    // A line for each file, since a long line is cut.
    let files = environment.user_files.iter().flat_map(|files| files.iter());
    let files = files.map(|file| {
        (
            "user://",
            format!("{}, {} bytes", file.path, file.bytes.len()),
        )
    });
    let lines = lines.into_iter().filter(|(_, value)| !value.is_empty());
    lines.chain(files).chain(entry_lines(replay)).collect()
}

/// Every entry but for the prints, of which the last are the most likely to matter.
fn entry_lines(replay: &Replay) -> Vec<Line> {
    const MOST_PRINTS: usize = 20;
    let entries = ghost_debug::entries_of(replay);
    let prints = entries
        .iter()
        .filter(|it| it.kind == EntryKind::Print)
        .count();
    let mut to_skip = prints.saturating_sub(MOST_PRINTS);
    let mut lines = Vec::new();
    if to_skip > 0 {
        lines.push((
            "print",
            format!("{to_skip} earlier ones are shown by --json"),
        ));
    }
    for entry in &entries {
        if entry.kind == EntryKind::Print && to_skip > 0 {
            to_skip -= 1;
            continue;
        }
        let name = if entry.kind.is_error() {
            "error"
        } else {
            entry.kind.label()
        };
        lines.push((
            name,
            format!("tick {}  {}", entry.tick, entry.summary())
                .trim_end()
                .into(),
        ));
    }
    lines
}
