//! The order of the player and the ghosts.

use super::opponent::{Name, OpponentId};
use super::opponents::{Opponents, metadata};
use crate::race::LapTimer;

/// The key in an attempt's metadata that says why it does not count.
pub const VOID_REASON_KEY: &str = "void_reason";

/// One row of the standings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standing<'a> {
    /// The ghost and what it is called, or `None` for the player.
    pub ghost: Option<(OpponentId, &'a Name)>,
    /// The player's gap to it. After a finish, the difference of their times, if both count.
    pub gap: f64,
    /// The ghost's final time, or the player's so far.
    pub time: f64,
    /// Whether its run does not count.
    pub is_void: bool,
}

/// Leader first, and those whose runs do not count last, however short those were.
pub(super) fn standings<'a>(opponents: &'a Opponents, timer: &LapTimer) -> Vec<Standing<'a>> {
    let player = Standing {
        ghost: None,
        gap: 0.0,
        time: timer.time(),
        is_void: timer.void().is_some(),
    };
    let ghosts = opponents.iter().filter(|it| it.has_standing()).map(|it| {
        let label = it.run.label();
        let is_void = label.lap.is_none() && metadata(label, VOID_REASON_KEY).is_some();
        Standing {
            ghost: Some((it.id, &it.name)),
            gap: if timer.is_running() {
                it.gap(timer)
            } else if is_void || player.is_void {
                f64::NAN
            } else {
                player.time - it.run.time()
            },
            time: it.run.time(),
            is_void,
        }
    });
    let mut rows: Vec<_> = std::iter::once(player).chain(ghosts).collect();
    // On the grid, and while the character is gone, there are no gaps, and the times decide. Adding
    // 0 makes the two zeros one.
    let lead = |row: &Standing| {
        if row.gap.is_nan() {
            f64::MAX
        } else {
            row.gap + 0.0
        }
    };
    rows.sort_by(|a, b| {
        (a.is_void.cmp(&b.is_void))
            .then(lead(b).total_cmp(&lead(a)))
            .then(a.time.total_cmp(&b.time))
    });
    rows
}
