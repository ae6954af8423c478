//! What the editor says of a race that is set up wrongly.

use ghost_core::race::GateRole;
use godot::prelude::*;

use super::node::GhostRace;
use crate::engine::spatial::find_node;
use crate::ghost::recorder::GhostRecorder;

/// The race's configuration warnings. All but the last are also logged when a lap starts.
pub(super) fn of_race(race: &GhostRace) -> PackedStringArray {
    let recorder = find_node(&race.node(), &race.recorder_path);
    let recorder = recorder.and_then(|node| node.try_cast::<GhostRecorder>().ok());
    let space = recorder
        .as_ref()
        .and_then(|it| Some(it.bind().target()?.space()));
    let gates = race.gates();
    let has = |role: GateRole| gates.iter().any(|gate| gate.role(0) == role);
    let warnings = [
        (
            recorder.is_none(),
            "Set Recorder Path to the GhostRecorder that records the player.",
        ),
        (
            !race.player_path.is_empty() && race.player().is_none(),
            "Set Player Path to a GhostPlayer, or clear it to show no ghost.",
        ),
        (
            space.is_some_and(|space| gates.iter().any(|gate| gate.spatial().space() != space)),
            "Of the player and a gate, one is 2D and the other 3D. Use the other class of gate.",
        ),
        (
            !gates.is_empty() && !has(GateRole::Finish) && !has(GateRole::LapLine),
            "No gate ends the lap. Give one the role Finish or Lap Line, unless a script calls finish_lap().",
        ),
    ];
    that_apply(warnings)
}

/// The texts of the rows that apply.
pub(super) fn that_apply(
    rows: impl IntoIterator<Item = (bool, &'static str)>,
) -> PackedStringArray {
    let texts = rows
        .into_iter()
        .filter_map(|(applies, text)| applies.then_some(text));
    texts.map(GString::from).collect()
}
