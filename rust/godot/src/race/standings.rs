//! The table of the player and the ghosts.

use ghost_core::race::LapTimer;
use godot::prelude::*;

use super::opponent::Opponent;
use super::opponents::Opponents;
use super::settings::RaceSettings;

struct Standing {
    name: GString,
    gap: f64,
    time: f64,
    color: Color,
    is_player: bool,
    is_rival: bool,
}

/// Leader first. After a finish the gaps are the differences of the times.
pub(super) fn standings(
    opponents: &mut Opponents,
    timer: &LapTimer,
    settings: &RaceSettings,
) -> Array<VarDictionary> {
    let name = settings.metadata.get("name").map(|name| name.stringify());
    let mut rows = vec![Standing {
        name: name.filter(|name| !name.is_empty()).unwrap_or("You".into()),
        gap: 0.0,
        time: timer.time(),
        color: Color::WHITE,
        is_player: true,
        is_rival: false,
    }];
    let row = |opponent: &Opponent, is_rival| {
        let tint = opponent
            .player()
            .and_then(|it| it.get("tint").try_to().ok());
        opponent.has_standing().then(|| Standing {
            name: opponent.name.clone(),
            gap: match timer.is_running() {
                true => opponent.gap(timer),
                false => timer.time() - opponent.run.time(),
            },
            time: opponent.run.time(),
            color: tint.unwrap_or(Color::WHITE).with_alpha(1.0),
            is_player: false,
            is_rival,
        })
    };
    rows.extend(opponents.chosen.as_ref().and_then(|it| row(it, false)));
    rows.extend(opponents.rivals().filter_map(|it| row(it, true)));
    // On the grid, and while the character is gone, there are no gaps, and the times decide.
    let lead = |row: &Standing| {
        if row.gap.is_nan() {
            f64::MAX
        } else {
            row.gap + 0.0
        }
    };
    rows.sort_by(|a, b| lead(b).total_cmp(&lead(a)).then(a.time.total_cmp(&b.time)));
    let describe = |(place, row): (i64, &Standing)| {
        vdict! {
            "name" => &row.name,
            "place" => place,
            "gap" => row.gap,
            "time" => row.time,
            "color" => row.color,
            "is_player" => row.is_player,
            "is_rival" => row.is_rival,
        }
    };
    (1..).zip(&rows).map(describe).collect()
}
