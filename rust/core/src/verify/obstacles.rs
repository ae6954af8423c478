//! What keeps a lap from ever being verified, as far as that shows while it is recorded.

use std::collections::BTreeSet;

use super::imposed::NOT_FROM_SCENE;
use super::inputs::{arrival_key, arrivals};
use crate::replay::Replay;

/// How a lap depended on idle frames, which repeat only in lockstep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameDependence {
    /// The character was moved in `_process`.
    Motion,
}

impl FrameDependence {
    /// Why such a lap proves nothing without lockstep, and the remedy.
    pub(super) fn reason(self) -> &'static str {
        match self {
            Self::Motion => {
                "the character moves in _process, and frames do not repeat; \
                 move it in _physics_process, or turn on ghost_replay/replay/lockstep"
            }
        }
    }
}

/// Why `replay` could never prove a lap, in a project that has `allowed` files to impose the things
/// of these names. Each reason ends with its remedy.
pub fn obstacles(
    replay: &Replay,
    dependence: Option<FrameDependence>,
    allowed: &[String],
) -> Vec<String> {
    let environment = &replay.environment;
    let mut found = Vec::new();
    if environment.scene.is_empty() || environment.origin != 0 {
        found.push(format!(
            "{NOT_FROM_SCENE}; open the level with SReplay.record_scene(), and keep the whole recording"
        ));
    }
    if let Some(dependence) = dependence
        && !environment.lockstep
    {
        found.push(dependence.reason().into());
    }
    let asked = replay
        .keys()
        .iter()
        .filter_map(|key| key.strip_prefix("SReplay."));
    for method in asked.filter(|name| name.starts_with("Time.") || name.starts_with("Engine.")) {
        if !allowed.iter().any(|name| name == method) {
            found.push(format!(
                "a cheat could choose what {method}() returns; \
                 add up delta instead, or list it in ghost_replay/replay/verification_allows"
            ));
        }
    }
    for key in captured_keys(replay) {
        if !allowed.iter().any(|name| name == key) {
            found.push(format!(
                "a cheat could choose the value of SReplay.capture({key:?}); \
                 compute it from the input, or list it in ghost_replay/replay/verification_allows"
            ));
        }
    }
    found
}

/// The keys that the game itself has captured early in a replay.
fn captured_keys(replay: &Replay) -> BTreeSet<&str> {
    /// A few minutes of play. The search is made at a finish, and must not stall it.
    const MOST_MOMENTS: usize = 20_000;
    // The addon's own captures, such as a gamepad's name, are named after its classes.
    let is_games = |key: &&str| !key.starts_with("SReplay.") && !key.starts_with("Input.");
    let keys = replay.keys();
    if !keys.iter().any(|key| is_games(&key.as_str())) {
        return BTreeSet::new();
    }
    let (mut captured, arrival_key) = (BTreeSet::new(), arrival_key(replay));
    for moment in replay.moments().take(MOST_MOMENTS) {
        captured.extend(moment.captures.iter().map(|&(key, _)| key));
        for answers in arrivals(&moment, arrival_key) {
            captured.extend(answers.captured_keys());
        }
    }
    let names = captured
        .into_iter()
        .filter_map(|key| keys.get(usize::from(key)));
    names.map(String::as_str).filter(is_games).collect()
}
