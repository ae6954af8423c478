//! The arguments that any game takes after `--`.

use std::sync::Arc;

use ghost_core::replay::session::Purpose;
use ghost_core::replay::{Draw, Environment};
use godot::classes::Os;
use godot::global::Error;
use godot::prelude::*;

use super::node::{SReplayNode, WithState};
use super::recording::SReplayRecording;
use super::start::{self, RecordedScene, RecordingPlan};
use super::state::Mode;
use super::{driver, scene, verify};
use crate::engine::files::Failure;
use crate::engine::requests::perform_requests;
use crate::engine::variant::to_gstring;

/// The value of `--sreplay-NAME=VALUE`.
fn argument(name: &str) -> Option<GString> {
    let prefix = format!("--sreplay-{name}=");
    let arguments = Os::singleton().get_cmdline_user_args();
    let value = |it: &GString| it.to_string().strip_prefix(&prefix).map(GString::from);
    arguments.as_slice().iter().find_map(value)
}

/// A file's path. The engine changes to the project's folder, so a relative one is taken from
/// where the shell was.
fn path(name: &str) -> Option<GString> {
    let path = argument(name)?;
    let folder = Os::singleton().get_environment("PWD");
    match path.is_relative_path() && !path.is_empty() && !folder.is_empty() {
        true => Some(folder.path_join(&path)),
        false => Some(path),
    }
}

/// Seeds the global generator before the main scene is made, as its member variables may draw from
/// it. Returns the seed for `--sreplay-record`.
pub(super) fn seed_main_scene() -> Option<u64> {
    let seed = match path("play").or_else(|| path("verify")) {
        Some(path) => SReplayRecording::read(&path).ok()?.environment.seed,
        None => argument("record").and_then(|_| start::new_seed()),
    };
    let environment = Environment {
        seed,
        ..Environment::default()
    };
    scene::reseed(environment.seed_for(0, Draw::Scene));
    seed
}

pub(super) fn is_tracing() -> bool {
    Os::singleton()
        .get_cmdline_user_args()
        .contains("--sreplay-trace")
}

/// Starts what the command line asks for, before the main scene enters the tree.
pub(super) fn obey(this: &mut Gd<SReplayNode>) {
    let started = if let Some(path) = path("verify") {
        verify::start(this, &path);
        Ok(())
    } else if let Some(path) = path("play") {
        play_file(this, &path)
    } else if let Some(path) = path("record") {
        record_to(this, path)
    } else {
        return;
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

fn record_to(this: &mut Gd<SReplayNode>, path: GString) -> Result<(), Failure> {
    let main_scene = this.get_tree().get_current_scene();
    let main_scene = main_scene.map(|scene| scene.get_scene_file_path().to_string());
    let plan = RecordingPlan {
        scene: RecordedScene::Boot(main_scene.unwrap_or_default()),
        unchanged_game: true,
        seed: this.state().boot_seed,
        ..RecordingPlan::default()
    };
    start::start_recording(this, plan)?;
    start::await_boot(this);
    let streamed = this.state().recording_run().map(|run| run.stream_to(path));
    streamed.unwrap_or(Ok(()))
}

fn play_file(this: &mut Gd<SReplayNode>, path: &GString) -> Result<(), Failure> {
    let replay = Arc::new(SReplayRecording::read(path)?);
    if replay.incomplete {
        godot_print!("SReplay: {path} is incomplete: its game crashed or was killed.");
    }
    let recording = SReplayRecording::wrap(Arc::clone(&replay));
    this.state().recording = Some(recording);
    start::start_playing(this, replay, None, Purpose::CommandLine)?;
    if let Some(tick) = argument("break") {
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
