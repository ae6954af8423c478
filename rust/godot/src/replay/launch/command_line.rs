//! Any game with the plugin enabled takes these after `--`, exported or not:
//!
//! ```sh
//! godot --path my_game -- --sreplay-record=run.replay
//! ```
//!
//! | Flag | Does |
//! |---|---|
//! | `--sreplay-record=FILE` | Records the game from its first tick until it quits or crashes |
//! | `--sreplay-checked-values` | While recording, stores the values behind the automatic checks, so that a desync shows both. The file is several times larger |
//! | `--sreplay-play=FILE` | Plays a replay, and prints how it went. With a window, the player then takes over. With `--headless`, the game quits with 0, or with 1 after a desync |
//! | `--sreplay-break=TICK` | While playing, runs to that tick and stops in the debugger. Add `-d` before `--` for the terminal's debugger |
//! | `--sreplay-trust-files` | Gives the game the [saved files](../bug-reports.md#saved-files) that a recording carries. They could run code, so use it only if you trust the sender |
//! | `--sreplay-verify=FILE` | Verifies a ghost or a replay, prints the verdict as a line of JSON, and quits with 0 only for `verified` |
//! | `--sreplay-trace` | Prints each point of the main loop that `SReplay` reaches, and what it does there |
//!
//! A relative path starts from the shell's folder. With `--headless`, put `--fixed-fps 60` before
//! `--` to run as fast as the machine can. In the editor, put the flags in Project Settings >
//! Editor > Run > Main Run Args.

use std::sync::Arc;

use ghost_core::replay::session::Purpose;
use ghost_core::replay::{Draw, Environment, Replay};
use godot::global::Error;
use godot::prelude::*;

use super::arguments;
use super::boot::{self, BootTask};
use super::saves::CapturedSaves;
use super::start::{self, RecordedScene, RecordingPlan};
use crate::engine::files::Failure;
use crate::engine::requests::perform_requests;
use crate::engine::variant::to_gstring;
use crate::replay::guards::stand_ins;
use crate::replay::node::{SReplayNode, WithState};
use crate::replay::recording::SReplayRecording;
use crate::replay::state::Mode;
use crate::replay::{driver, scene, verify};

/// Seeds the global generator before the main scene is made, as its member variables may draw from
/// it.
pub(in crate::replay) fn seed_main_scene() {
    // An autoload that was made before ours may have chosen the seed.
    if stand_ins::has_begun() && stand_ins::games_own_state().is_some() {
        return;
    }
    let seed = match boot::task() {
        Some(BootTask::Record { seed, .. } | BootTask::Verify { seed, .. }) => seed,
        Some(BootTask::Play { replay, .. }) => replay.ok().and_then(|it| it.environment.seed),
        Some(BootTask::Refuse { .. }) | None => None,
    };
    let environment = Environment {
        seed,
        ..Environment::default()
    };
    scene::reseed(environment.seed_for(0, Draw::Scene));
}

pub(in crate::replay) fn is_tracing() -> bool {
    arguments::has_flag("--sreplay-trace")
}

/// Starts what the command line asks for, before the main scene enters the tree.
pub(in crate::replay) fn obey(this: &mut Gd<SReplayNode>) {
    let started = match boot::task() {
        None => return,
        Some(BootTask::Record { path, seed, saves }) => record_to(this, path, seed, saves),
        Some(BootTask::Play { path, replay }) => replay.and_then(|it| play_file(this, &path, it)),
        Some(BootTask::Verify {
            path, system_path, ..
        }) => {
            verify::start(this, &path, &system_path);
            Ok(())
        }
        Some(BootTask::Refuse { path, failure }) => return verify::refuse(this, &path, failure),
    };
    match started {
        Ok(()) => {
            let mut state = this.state();
            state.is_commanded = state.mode() != Mode::Off;
        }
        Err(failure) => {
            driver::stop(this);
            godot_error!("SReplay: {}", to_gstring(&failure.message));
            this.get_tree().quit_ex().exit_code(1).done();
        }
    }
}

fn record_to(
    this: &mut Gd<SReplayNode>,
    path: GString,
    seed: Option<u64>,
    saves: CapturedSaves,
) -> Result<(), Failure> {
    let main_scene = this.get_tree().get_current_scene();
    let main_scene = main_scene.map(|scene| scene.get_scene_file_path().to_string());
    let plan = RecordingPlan {
        scene: RecordedScene::Boot(main_scene.unwrap_or_default()),
        unchanged_game: true,
        seed,
        saves: Some(saves),
        ..RecordingPlan::default()
    };
    start::start_recording(this, plan)?;
    start::await_boot(this);
    let streamed = this.state().recording_run().map(|run| run.stream_to(path));
    streamed.unwrap_or(Ok(()))
}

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
    let recording = SReplayRecording::wrap(Arc::clone(&replay));
    this.state().recording = Some(recording);
    start::start_playing(this, replay, None, Purpose::CommandLine)?;
    if let Some(tick) = arguments::value("--sreplay-break") {
        let tick = tick.to_string().parse::<u32>().map_err(|_| {
            let cause = format!("--sreplay-break needs a tick number, not \"{tick}\"");
            Failure::new(Error::ERR_INVALID_PARAMETER, cause)
        })?;
        if let Some(run) = this.state().playback_run() {
            run.session.break_at(tick.into());
        }
        perform_requests(this);
    }
    Ok(())
}
