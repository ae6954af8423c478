//! Any game with the plugin enabled takes these after `--`, exported or not:
//!
//! ```sh
//! godot --path my_game -- --sreplay-record=run.replay
//! ```
//!
//! | Flag | Does |
//! |---|---|
//! | `--sreplay-record=FILE` | Records the game from its first tick until it quits or crashes |
//! | `--sreplay-seed=N` | While recording, fixes the random numbers, so that the same input gives the same run |
//! | `--sreplay-checked-values` | While recording, stores the values behind the automatic checks, so that a desync shows both. The file is several times larger |
//! | `--sreplay-play=FILE` | Plays a replay, and prints how it went. A window shows the viewer's bar, the tick and the input, and then the player takes over. With `--headless`, the game quits with 0, or with 1 after a desync or a script error |
//! | `--sreplay-break=TICK` | While playing, runs to that tick and stops in the debugger, on the game's first line. Add `-d` before `--` for the terminal's debugger |
//! | `--sreplay-break=error` | Stops on the line of the first recorded error, in its tick and before the line runs. `error:2` is the second |
//! | `--sreplay-break-when=EXPRESSION` | Stops after the first tick at which the [expression](../debugging.md#expressions) holds |
//! | `--sreplay-trust-files` | Gives the game the [saved files](../bug-reports.md#saved-files) that a recording carries. They could run code, so use it only if you trust the sender |
//! | `--sreplay-verify=FILE` | Verifies a ghost or a replay, prints the verdict as a line of JSON, and quits with 0 only for `verified` |
//! | `--sreplay-trace` | Prints each point of the main loop that `SReplay` reaches, and what it does there |
//! | `--sreplay-job`, `--sreplay-ticket` | For the `ghost` program and the editor only |
//!
//! A relative path starts from the shell's folder. With `--headless`, put `--fixed-fps 60` before
//! `--` to run as fast as the machine can. In the editor, use the [Runs panel](../runs.md).

use std::sync::Arc;

use ghost_core::debug::Problem;
use ghost_core::replay::session::Purpose;
use ghost_core::replay::{Draw, Environment, Replay};
use godot::prelude::*;

use super::boot::{self, BootTask};
use super::start::{self, RecordedScene, RecordingPlan, TypedText};
use super::{arguments, verify};
use crate::engine::files::Failure;
use crate::engine::variant::to_gstring;
use crate::replay::debug::log::{self, Keeping};
use crate::replay::debug::{breaks, probe};
use crate::replay::guards::stand_ins;
use crate::replay::input::bindings::LentBindings;
use crate::replay::node::{SReplayNode, WithState};
use crate::replay::recording::SReplayRecording;
use crate::replay::state::Mode;
use crate::replay::{driver, scene};

/// Begins the log and seeds the random numbers, if the command line has asked for a session. Call
/// it before the main scene is made, whose member variables may draw random numbers or fail.
pub(in crate::replay) fn before_main_scene() {
    let (seed, keeping) = match boot::task() {
        Some(BootTask::Record {
            seed,
            earlier: None,
            ..
        }) => (seed, Keeping::Privately),
        Some(BootTask::Record { seed, .. }) => (seed, Keeping::InErrors),
        Some(BootTask::Verify { seed, .. }) => (seed, Keeping::Not),
        Some(BootTask::Play { replay, .. }) => (replay.environment.seed, Keeping::Not),
        Some(BootTask::Refuse { .. } | BootTask::Fail(_)) | None => return,
    };
    log::begin(keeping);
    // An autoload that was made before ours may have chosen the seed.
    if stand_ins::has_begun() && stand_ins::games_own_state().is_some() {
        return;
    }
    let environment = Environment {
        seed,
        ..Environment::default()
    };
    scene::reseed(environment.seed_for(0, Draw::Scene));
}

/// Whether every hook and request is to be printed.
pub(in crate::replay) fn is_tracing() -> bool {
    arguments::has_flag("--sreplay-trace")
}

/// Starts what the command line asks for, before the main scene enters the tree.
pub(in crate::replay) fn obey(this: &mut Gd<SReplayNode>) {
    boot::restore_main_scene();
    let Some(task) = boot::task() else {
        return;
    };
    match begin(this, task) {
        Ok(()) => {
            // From here on, the game's own calls to record, play and stop are ignored.
            let mut state = this.state();
            state.is_commanded = state.mode() != Mode::Off;
        }
        Err(failure) => {
            if let Some(job) = boot::job() {
                probe::refuse(&job, &failure.message);
            }
            driver::stop(this);
            godot_error!("SReplay: {}", to_gstring(&failure.message));
            this.get_tree().quit_ex().exit_code(1).done();
        }
    }
}

/// Starts the job, if there is one, and then the session. An error ends the process with 1. A
/// verification returns none, and reports its own as a verdict.
fn begin(this: &mut Gd<SReplayNode>, task: BootTask) -> Result<(), Failure> {
    if let Some(job) = boot::job() {
        probe::begin(this, job)?;
    }
    match task {
        BootTask::Record {
            path,
            seed,
            saves,
            earlier,
        } => {
            let plan = RecordingPlan {
                unchanged_game: true,
                seed,
                saves,
                ..RecordingPlan::default()
            };
            record_to(this, path, plan, earlier.as_deref())?;
        }
        BootTask::Play { path, replay } => play_file(this, &path, replay)?,
        BootTask::Verify {
            path, system_path, ..
        } => verify::start(this, &path, &system_path),
        BootTask::Refuse { path, failure } => verify::refuse(this, &path, failure),
        BootTask::Fail(failure) => return Err(failure),
    }
    Ok(())
}

/// Starts a recording that is streamed to `path`, so that it outlasts a crash. `earlier` is the
/// recording whose input a job feeds to this one.
fn record_to(
    this: &mut Gd<SReplayNode>,
    path: GString,
    mut plan: RecordingPlan,
    earlier: Option<&Environment>,
) -> Result<(), Failure> {
    let main_scene = this.get_tree().get_current_scene();
    let main_scene = main_scene.map(|scene| scene.get_scene_file_path().to_string());
    let main_scene = main_scene.unwrap_or_default();
    // A fed recording has to start in the scene of the earlier one, even if the engine has not.
    plan.scene = match earlier {
        Some(Environment { scene, .. }) if !scene.is_empty() && *scene != main_scene => {
            RecordedScene::load(scene)?
        }
        _ => RecordedScene::Boot(main_scene),
    };
    match earlier {
        Some(earlier) => {
            // The process ends with the recording, so nothing is given back.
            LentBindings::default().apply(&earlier.bindings);
            plan.typed_text = TypedText::Recorded;
        }
        None => log::listen_for_marks(this),
    }
    let is_booting = matches!(plan.scene, RecordedScene::Boot(_));
    start::start_recording(this, plan)?;
    if is_booting {
        start::await_boot(this);
    }
    let streamed = this.state().recording_run().map(|run| run.stream_to(path));
    streamed.unwrap_or(Ok(()))
}

/// Says what the file holds of errors, and starts playing it.
fn play_file(
    this: &mut Gd<SReplayNode>,
    path: &GString,
    replay: Arc<Replay>,
) -> Result<(), Failure> {
    if replay.incomplete {
        godot_print!(
            "SReplay: {path} is incomplete: its game did not close it, as after a crash or the Stop button."
        );
    }
    for problem in replay.entries().iter().filter_map(Problem::of) {
        // The text is a stranger's, and a terminal acts on control characters.
        let line = problem.to_string().replace(char::is_control, " ");
        godot_print!("SReplay: recorded {line}");
    }
    let recording = SReplayRecording::wrap(Arc::clone(&replay));
    this.state().recording = Some(recording);
    start::start_playing(this, Arc::clone(&replay), None, Purpose::CommandLine)?;
    breaks::obey_flags(this, &replay)
}
