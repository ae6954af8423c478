//! Ending a playback at a moment that is damaged or past a limit.

use super::state::{PlayState, SeekProgress};
use crate::replay::session::tick_phase::TickPhase;

/// If a moment has been refused, makes the tick before it the last, and reports why as a desync.
pub(super) fn end_before_refused_moment(state: &mut PlayState) {
    let Some((ticks, error)) = state.position.view.failure() else {
        return;
    };
    let cause = format!("the recording cannot be played on: {error}");
    state.findings.note_desync(ticks, cause, String::new());
    state.position.ticks = ticks;
    if let SeekProgress::RunningTo(target) = &mut state.seek {
        *target = ticks.min(*target);
    }
    // There is no tick left whose snapshot could be given.
    if state.position.is_at_end() && state.position.phase == TickPhase::Between {
        state.must_restore = false;
    }
}
