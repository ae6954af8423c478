//! The referee's standings, as dictionaries.

use ghost_core::race::referee::{Name, OpponentId, Standing};
use godot::prelude::*;

use super::node::GhostRace;
use super::session::RaceSession;
use crate::engine::variant::to_gstring;

/// The keys of a row, in the order of the values in [`describe`].
const KEYS: [&str; 9] = [
    "name",
    "is_stock_name",
    "place",
    "gap",
    "time",
    "color",
    "is_player",
    "is_rival",
    "is_void",
];

/// The rows of `get_standings()`.
pub(super) fn describe(session: &RaceSession, race: &GhostRace) -> Array<VarDictionary> {
    // A HUD asks on every frame, and making these from text costs more than the rest of a row.
    let keys = KEYS.map(|key| key.to_variant());
    let tint = StringName::from("tint");
    let describe = |(place, row): (i64, Standing<'_>)| {
        // The row with no ghost is the player's.
        let id = row.ghost.map(|(id, _)| id);
        let name = row
            .ghost
            .map_or_else(|| player_name(race), |(_, name)| name.clone());
        let player = id.and_then(|id| session.nodes.player(id));
        // It is read from the player, so that a tint which the game sets shows in its HUD.
        let color = player.and_then(|player| player.get(&tint).try_to().ok());
        let values = [
            to_gstring(name.text()).to_variant(),
            matches!(name, Name::Stock(_)).to_variant(),
            place.to_variant(),
            row.gap.to_variant(),
            row.time.to_variant(),
            color.unwrap_or(Color::WHITE).with_alpha(1.0).to_variant(),
            id.is_none().to_variant(),
            id.is_some_and(|id| id != OpponentId::CHOSEN).to_variant(),
            row.is_void.to_variant(),
        ];
        let mut dictionary = VarDictionary::new();
        for (key, value) in keys.iter().zip(&values) {
            dictionary.set(key, value);
        }
        dictionary
    };
    (1..)
        .zip(session.referee.standings())
        .map(describe)
        .collect()
}

/// The `name` in the race's metadata, or else a word for the game to translate.
fn player_name(race: &GhostRace) -> Name {
    match race.metadata.get("name").map(|name| name.stringify()) {
        Some(name) if !name.is_empty() => Name::Given(name.to_string()),
        _ => Name::Stock("You".into()),
    }
}
