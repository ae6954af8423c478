//! Telling a developer, while laps are recorded, that they can never be verified.
//!
//! The session sees the common causes itself, and names their remedies at once. Any other shows only
//! in a fresh process, so a game that runs from its project has the verifier try the lap in one. That is
//! the very code that a server runs: whatever a server would refuse, the developer has been told.

use ghost_core::race::LazyRun;
use ghost_core::replay::Replay;
use ghost_core::replay::session::Imposed;
use ghost_core::verify::{LapConduct, SeenHabits, obstacles};
use godot::classes::Os;
use godot::prelude::*;

use super::settings::BoolSetting;
use super::{boot, verify};
use crate::engine::variant::to_gstring;
use crate::replay::guards::direct_polls;
use crate::replay::node::{WithState, autoload};

/// What keeps `replay` from proving a lap of this `conduct`, as far as the running recording has
/// shown. Each is a sentence for the developer. It starts no process.
pub(crate) fn seen_obstacles(replay: &Replay, conduct: LapConduct) -> Vec<String> {
    let imposed = autoload().and_then(|this| {
        let mut state = this.state();
        let run = state.recording_run()?;
        let captures = run
            .captured
            .iter()
            .map(|key| Imposed::Capture(key.to_string()));
        Some(captures.chain(run.engine.guards.imposed()).collect())
    });
    let habits = SeenHabits {
        frame_dependence: conduct.frame_dependence,
        imposed: imposed.unwrap_or_default(),
        unrecorded_poll: direct_polls::unrecorded_poll(),
    };
    obstacles(replay, &habits, &verify::allowed_impositions())
}

/// Warns that a lap can never be verified. `race` says which race it was, in words. Any thread may
/// call it.
pub(crate) fn warn(race: &str, obstacle: &str) {
    godot_warn!(
        "{race}: this lap can never be verified: {}.",
        to_gstring(obstacle)
    );
}

/// Verifies `run` in the background, and warns if it is refused. One trial runs at a time, and an
/// exported game runs none.
pub(crate) fn start(run: &LazyRun, race: String) {
    // A search of `ghost` runs thousands of games, and reads no warning.
    let is_wanted = Os::singleton().has_feature("editor")
        && BoolSetting::VerifyLapsInEditor.is_on()
        && boot::job().is_none();
    if is_wanted {
        process::start(run.clone(), race);
    }
}

pub(super) use process::finish;

#[cfg(any(target_os = "linux", target_os = "macos", windows))]
mod process {
    use std::sync::{Arc, OnceLock};
    use std::time::{Duration, Instant};

    use ghost_core::Limits;
    use ghost_core::race::LazyRun;
    use ghost_core::verify::{Report, obstacle_in};
    use ghost_debug::{Game, RunFolder};
    use parking_lot::Mutex;

    use crate::engine::background::BackgroundTask;
    use crate::replay::debug::tools::this_game;

    /// The latest trial, with the time at which to give it up, once the game has begun to quit.
    static TRIAL: Mutex<Option<(BackgroundTask<()>, Deadline)>> = Mutex::new(None);

    /// Shared with the trial's thread. It is empty for as long as the game goes on.
    type Deadline = Arc<OnceLock<Instant>>;

    /// Does nothing while an earlier trial is running.
    pub(super) fn start(run: LazyRun, race: String) {
        let mut trial = TRIAL.lock();
        if trial.as_ref().is_some_and(|(task, _)| !task.is_done()) {
            return;
        }
        let game = this_game();
        let deadline = Deadline::default();
        let own_deadline = deadline.clone();
        let task = BackgroundTask::start(move || {
            // A trial that could not be run says nothing of the lap.
            if let Some(obstacle) = verdict(&game, &run, &own_deadline).and_then(obstacle_in) {
                super::warn(&race, &obstacle);
            }
        });
        *trial = Some((task, deadline));
    }

    /// Gives a trial a last few seconds, as the game quits. Its thread must not outlive the library.
    pub(in crate::replay::launch) fn finish() {
        const PATIENCE: Duration = Duration::from_secs(5);
        // Dropping the task, at the end of this block, waits for the thread.
        if let Some((_task, deadline)) = TRIAL.lock().take() {
            deadline.get_or_init(|| Instant::now() + PATIENCE);
        }
    }

    /// Runs the game on the lap as `ghost verify` does, with an empty `user://`. `None` if it could
    /// not be run, or gave no verdict.
    fn verdict(game: &Game, run: &LazyRun, deadline: &Deadline) -> Option<Report> {
        let (folder, document) = (RunFolder::new().ok()?, run.document().ok()?);
        let file = folder.store(&document.write(&Limits::FORMAT).ok()?).ok()?;
        let tick_rate = document.replay.as_ref()?.environment.tick_rate;
        let is_late = || deadline.get().is_some_and(|it| Instant::now() > *it);
        game.verify(&folder, &file, tick_rate, is_late).ok()?;
        serde_json::from_str(Report::line_in(&folder.text("stdout"))?).ok()
    }
}

/// Other systems let a game start no process.
#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
mod process {
    pub(super) fn start(_: ghost_core::race::LazyRun, _: String) {}

    pub(in crate::replay::launch) fn finish() {}
}
