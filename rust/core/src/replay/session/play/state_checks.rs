//! Comparing the automatic checks of a replayed tick with the recorded ones.

use super::state::{PlayState, SeekProgress};
use crate::Value;
use crate::replay::session::scene::SceneStart;
use crate::replay::state_prints::{StateDifference, first_difference};
use crate::replay::{ReservedKey, StatePrint, ViewKind};

/// Each value is looked at once in `turn_ticks` ticks.
pub(super) fn compare(
    state: &mut PlayState,
    own: &[StatePrint],
    turn_ticks: u32,
    describe: impl FnOnce(u32, Option<&str>) -> (String, String),
) {
    let (tick, recorded) = (
        state.position.tick,
        std::mem::take(&mut state.position.moment.prints),
    );
    // A recording that was stopped during its last tick has no prints for it. And whoever has asked
    // to go back may have begun to tidy up.
    let is_leaving = matches!(state.seek, SeekProgress::Requested { tick: to, .. } if to < tick);
    if (state.position.is_last_tick() && recorded.is_empty()) || is_leaving {
        return;
    }
    let with_autoloads =
        state.environment().starts_at_boot && state.options.start == SceneStart::Boot;
    state.findings.checks += u64::from(recorded.iter().any(|it| it.slot == 0 || with_autoloads));
    match first_difference(own, &recorded, with_autoloads) {
        _ if state.findings.desync.is_some() => {}
        None => {}
        Some(StateDifference::Unnamed) => state.findings.note_unnamed_difference(tick),
        Some(StateDifference::Slot(slot)) => {
            let details = state
                .position
                .view
                .reserved(ViewKind::Tick, ReservedKey::Details);
            let mut named = recorded.iter().filter(|it| !it.is_total());
            let recorded_value = match details.as_deref() {
                Some(Value::Strings(texts)) => {
                    let index = named.position(|it| it.slot == slot);
                    Some(
                        index
                            .and_then(|it| texts.get(it))
                            .map_or("", String::as_str),
                    )
                }
                _ => None,
            };
            let (key, detail) = describe(slot, recorded_value);
            state.findings.note_desync(tick, key, detail);
        }
    }
    if let Some(overdue) = tick.checked_sub(turn_ticks) {
        state.findings.give_up_naming(overdue);
    }
}
