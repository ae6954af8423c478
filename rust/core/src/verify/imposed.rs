//! What a file may not make the game do, if its run is to be verified.
//!
//! Input is the player's to choose. Anything else that a file gives the game is *imposed*, and is
//! refused unless the project lists its name. This has what can be told from the file's head; the
//! playback finds the rest as it goes.

use crate::replay::{Environment, ReplayEdition};

/// The name by which a project allows a file to bring its own `user://`.
pub const USER_FILES: &str = "user://";

/// The project setting that lists what a file may impose.
pub(super) const ALLOWS: &str = "ghost_replay/replay/verification_allows";

/// Why a replay that begins in mid-game proves nothing.
pub(super) const NOT_FROM_SCENE: &str =
    "the replay does not start with its scene, and a snapshot is not trusted";

/// Whether a file brings its own `user://`.
pub(super) fn imposes_user_files(recorded: &Environment) -> bool {
    (recorded.user_files.as_ref()).is_some_and(|files| !files.is_empty())
}

/// The names of the settings in which a file differs from the project's own, which `game` has. A lap
/// that is run with its idle code or its timers at another pace has another time.
pub(super) fn imposed_pace(recorded: &Environment, game: &Environment) -> Vec<&'static str> {
    // An unchanged game is always recorded in lockstep, since the second edition.
    let lockstep = match recorded.unchanged_game {
        true => recorded.edition != ReplayEdition::First,
        false => game.lockstep,
    };
    let timers_on_ticks = game.timers_on_ticks && !recorded.lockstep;
    let conditions = [
        (recorded.lockstep != lockstep, "lockstep"),
        (
            recorded.timers_on_ticks != timers_on_ticks,
            "timers_on_ticks",
        ),
    ];
    conditions
        .into_iter()
        .filter_map(|(is_imposed, name)| is_imposed.then_some(name))
        .collect()
}

/// Whether the project's list has this very name.
pub(super) fn is_allowed(name: &str, allowed: &[String]) -> bool {
    allowed.iter().any(|it| it == name)
}

/// Why a file that imposes these is not verified, unless all are `allowed`.
pub(super) fn refusal_of<'a>(
    imposed: impl Iterator<Item = &'a str>,
    allowed: &[String],
) -> Option<String> {
    let barred = imposed.filter(|name| !is_allowed(name, allowed));
    let barred: Vec<_> = barred.map(|name| format!("{name:?}")).collect();
    (!barred.is_empty()).then(|| {
        format!(
            "the file imposes {}, which the game cannot confirm; \
             to accept that, list it in {ALLOWS}",
            barred.join(", ")
        )
    })
}
