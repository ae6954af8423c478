//! Words for a desync: what differed, and what may have caused it.
//!
//! A cause is named only if it was seen to happen in this playback or its recording. Nothing here
//! can tell whether it is the one that led to the difference.

use ghost_core::replay::Desync;

use super::playback_run::PlaybackRun;
use super::settings;

/// Describes `desync` for a person: what differs, and what was seen that would account for it.
pub(super) fn explain(run: &mut PlaybackRun, desync: &Desync) -> String {
    let causes = observed_causes(run);
    if causes.is_empty() {
        desync.describe()
    } else {
        format!(
            "{}; likely cause: {}",
            desync.describe(),
            causes.join(", or ")
        )
    }
}

/// A line for each difference that came after the first. Each begins with a line break, so the
/// result can be appended to a message, and is empty if there were none.
pub(super) fn later_differences(run: &PlaybackRun) -> String {
    let later = run.session.findings().later_desyncs.iter();
    later
        .map(|it| format!("\n  then at tick {}: {}", it.tick, it.describe()))
        .collect()
}

/// Differences between the two machines come first, then what the session and the guards have seen.
fn observed_causes(run: &PlaybackRun) -> Vec<String> {
    let (recorded, now) = (
        &run.session.view().replay().environment,
        settings::environment(),
    );
    // Games add actions as they run, so a difference in those says nothing. Of the other
    // differences, only the first is named.
    let mut differences = recorded.differences(&now).into_iter();
    let mut causes = Vec::from_iter(differences.find(|it| !it.starts_with("the action")));
    causes.extend(recorded.other_maths(&now));
    let of_session = [
        (
            run.session.has_masked_text(),
            "typed text was recorded as stars (see record_typed_text)",
        ),
        (
            run.has_lost_focus,
            "this window lost the focus during the replay",
        ),
        (
            run.session.has_spoiled_frame(),
            "a frame had the wrong delta, as the machine stalled or the editor changed its speed",
        ),
        (
            run.session.has_seen_randomize(),
            "the game has called randomize()",
        ),
    ];
    for (is_so, cause) in of_session {
        if is_so {
            causes.push(cause.into());
        }
    }
    causes.extend(run.engine.guards.observed_causes());
    causes
}
