//! The likely cause of a desync, where we know one.

use ghost_core::replay::Desync;
use ghost_core::replay::session::EngineView;

use super::nodes::script_traits::Unrepeatable;
use super::playback_run::PlaybackRun;
use super::settings;

/// A desync for people: what differs, and why that may be.
pub(super) fn explain(run: &mut PlaybackRun, desync: &Desync) -> String {
    match likely_cause(run, desync) {
        Some(cause) => format!("{}; likely cause: {cause}", desync.describe()),
        None => desync.describe(),
    }
}

fn likely_cause(run: &mut PlaybackRun, desync: &Desync) -> Option<String> {
    let (recorded, now) = (
        &run.session.view().replay().environment,
        settings::environment(),
    );
    // Games add actions as they run, so those differences come last in the list and are left out.
    let mut differences = recorded.differences(&now).into_iter();
    let changed_game = differences.find(|it| !it.starts_with("the action"));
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
            run.session.had_uneven_frame(),
            "this machine held a frame up at a high speed; play it more slowly",
        ),
    ];
    let of_session = of_session
        .into_iter()
        .find_map(|(is_so, cause)| is_so.then(|| cause.to_owned()));
    let without_lockstep = (!recorded.lockstep).then(|| {
        "the recording is not in lockstep, so idle code and timers run at other ticks".to_owned()
    });
    let cause = changed_game.or(recorded.other_maths(&now)).or(of_session);
    cause
        .or_else(|| in_scripts(run, desync))
        .or(without_lockstep)
}

fn in_scripts(run: &mut PlaybackRun, desync: &Desync) -> Option<String> {
    let is_headless = run.engine.is_headless();
    let node_path = desync.key.split(':').next().unwrap_or_default();
    let scripts = run.engine.nodes.watch.as_mut()?.suspect_scripts(node_path);
    scripts.iter().find_map(|script| {
        let habit = script.unrepeatable.iter().find_map(|used| match used {
            Unrepeatable::Randomize => Some("calls randomize(), and may draw numbers right after"),
            Unrepeatable::WallClock => Some("reads the wall clock"),
            Unrepeatable::Threads => Some("uses threads"),
            Unrepeatable::FrameCount => Some("reads the engine's frame counters"),
            Unrepeatable::OnScreenQuery => Some("asks is_on_screen(), which follows this window"),
            Unrepeatable::MouseMode => {
                is_headless.then_some("reads the mouse mode, which needs a window")
            }
        })?;
        Some(format!("{} {habit}", script.path))
    })
}
