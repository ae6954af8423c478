//! A replay's columns: its actions, as the game saw them on each tick.
//!
//! This table is for reading and charting. Input that is to be edited and played again is written
//! by `ghost input`.

use std::collections::BTreeMap;

use ghost_core::Value;
use ghost_core::replay::{InputReading, InputSource, MomentKind, Replay};

use super::sheet::Sheet;
use crate::json::shortest;

/// Each action's strength as the tick saw it, then the tick's edges, since a short tap has those
/// and no strength.
pub fn sheet(replay: &Replay) -> Sheet<'_> {
    let rate = f64::from(replay.environment.tick_rate);
    let mut sheet = Sheet::new(replay.ticks(), move |tick| f64::from(tick) / rate);
    let actions = actions(replay);
    let names = actions
        .keys()
        .copied()
        .chain(["just_pressed", "just_released"])
        .collect::<Vec<_>>();
    let mut moments = replay.moments();
    sheet.add(names, move |_, row| {
        // This moves on to the row's tick, past the frames and events before it.
        moments.find(|moment| moment.kind == MomentKind::Tick);
        let state = moments.state();
        let readings = actions.iter().map(|(&name, index)| {
            (
                name,
                index.map(|index| state.get(index)).unwrap_or_default(),
            )
        });
        row.extend(
            readings
                .clone()
                .map(|(_, reading)| Value::Float(shortest(reading.strength()))),
        );
        for has_edge in [InputReading::just_pressed, InputReading::just_released] {
            let names = readings
                .clone()
                .filter(|(_, reading)| has_edge(*reading))
                .map(|(name, _)| name);
            row.push(Value::String(names.collect::<Vec<_>>().join(" ")));
        }
    });
    sheet
}

/// The game's actions and any other that was pressed, each with its index among the replay's
/// sources if it has one.
fn actions(replay: &Replay) -> BTreeMap<&str, Option<u16>> {
    let declared = replay
        .environment
        .actions
        .iter()
        .map(|name| (name.as_str(), None));
    let used = replay
        .sources()
        .iter()
        .zip(0..)
        .filter_map(|(source, index)| match source {
            InputSource::Action(name) => Some((name.as_str(), Some(index))),
            _ => None,
        });
    let mut actions = BTreeMap::from_iter(declared);
    actions.extend(used);
    actions
}
