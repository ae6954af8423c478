//! What the command line's session needs before the game's first script runs: a seed for member
//! variables, the scene to start in, and the right `user://` for autoloads that read a save as they
//! are made.
//!
//! `prepare` runs as the library is loaded, and leaves a [`BootTask`] that `command_line` carries out
//! once the autoload is in the tree. A failure waits in that task too, since the engine cannot be made
//! to quit before then. `finish` undoes it all as the library is unloaded.

use std::cell::RefCell;
use std::sync::Arc;

use ghost_core::debug::Job;
use ghost_core::replay::{Environment, Replay};
use godot::classes::{Engine, Os, ProjectSettings, ResourceLoader};
use godot::global::Error;
use godot::prelude::*;

use super::saves::{self, CapturedSaves, Content, Sandbox};
use super::{arguments, game_clock, settings, start, trial};
use crate::engine::files::Failure;
use crate::engine::variant::to_gstring;
use crate::replay::debug::{outside, probe, tools};
use crate::replay::guards::stand_ins;
use crate::replay::recording::SReplayRecording;

const MAIN_SCENE: &str = "application/run/main_scene";

/// What the command line asks for.
#[derive(Debug, Clone)]
pub(super) enum BootTask {
    /// To record the whole game into the file at `path`.
    Record {
        path: GString,
        /// `None` if the project leaves the random numbers alone.
        seed: Option<u64>,
        /// `None` if the recording is to take no note of `user://`.
        saves: Option<CapturedSaves>,
        /// Set if a job feeds it the input of another recording, which began like this.
        earlier: Option<Box<Environment>>,
    },
    /// To play the `replay` that has been read from `path`.
    Play { path: GString, replay: Arc<Replay> },
    /// To verify the file at `path`, which the verdict names as the user wrote it.
    Verify {
        path: GString,
        /// The path as the system has it, since `user://` may be a sandbox by now.
        system_path: GString,
        seed: Option<u64>,
    },
    /// To verify a file that cannot be run.
    Refuse { path: GString, failure: Failure },
    /// To record or play, which cannot be done.
    Fail(Failure),
}

thread_local! {
    /// What the command line asks for. This and the next ones are made before there is an autoload
    /// to hold them.
    static TASK: RefCell<Option<BootTask>> = const { RefCell::new(None) };
    static JOB: RefCell<Option<Job>> = const { RefCell::new(None) };
    /// The sandbox of a playback, a verification or a fed recording. It outlives the session, since
    /// the game that a watcher plays on in must not save over their own.
    static USER_FOLDER: RefCell<Option<Sandbox>> = const { RefCell::new(None) };
    /// The project's main scene, while a recording's stands in its place.
    static OWN_MAIN_SCENE: RefCell<Option<Variant>> = const { RefCell::new(None) };
}

/// Reads the command line. Call it before any script is loaded.
pub(crate) fn prepare() {
    if Engine::singleton().is_editor_hint() {
        return;
    }
    saves::clean_up_after_kills();
    TASK.set(read_task().unwrap_or_else(|failure| Some(BootTask::Fail(failure))));
}

/// Ends all that lasts for the whole process, such as threads, stand-ins and the sandbox for
/// `user://`. Call it as the library is unloaded, while the engine is still there.
pub(crate) fn finish() {
    trial::finish();
    game_clock::finish();
    saves::end_overtime();
    tools::end_task();
    outside::unblock();
    stand_ins::shut_down();
    TASK.take();
    OWN_MAIN_SCENE.take();
    USER_FOLDER.take();
}

/// What [`prepare`] has found. `None` for an ordinary run, and in the editor.
pub(super) fn task() -> Option<BootTask> {
    TASK.with_borrow(Clone::clone)
}

/// The job that the game was started with, if any.
pub(super) fn job() -> Option<Job> {
    JOB.with_borrow(Clone::clone)
}

/// Does the part of the command line's task that cannot wait. Of several, verifying comes first, since
/// it must leave the machine alone whatever else was asked.
fn read_task() -> Result<Option<BootTask>, Failure> {
    if let Some(path) = arguments::value("--sreplay-job") {
        JOB.set(Some(probe::read_job(&path)?));
    }
    // Of several instances that the editor has started, only the first to get here plays. The
    // ticket is a file, which only one of them can remove.
    if let Some(ticket) = arguments::value("--sreplay-ticket")
        && std::fs::remove_file(ticket.to_string()).is_err()
    {
        // There is no main loop yet that could be asked to quit.
        kill_self();
    }
    if let Some(path) = arguments::path("--sreplay-verify") {
        return Ok(Some(prepare_to_verify(path)));
    }
    if let Some(path) = arguments::path("--sreplay-play") {
        let replay = Arc::new(SReplayRecording::read(&path)?);
        enter_sandbox(&Content::for_watching(&replay.environment))?;
        start_in_scene_of(&replay.environment);
        stand_ins::begin_playing_at_boot(&replay);
        return Ok(Some(BootTask::Play { path, replay }));
    }
    arguments::path("--sreplay-record")
        .map(prepare_to_record)
        .transpose()
}

/// Chooses the seed and the saves of a recording.
///
/// A person's run starts from this machine's saves. One that a job feeds starts as the recording
/// did whose input it gets, and saves nothing for real.
fn prepare_to_record(path: GString) -> Result<BootTask, Failure> {
    let seed = arguments::value("--sreplay-seed").map(|seed| {
        seed.to_string().parse().map_err(|_| {
            let cause = format!("--sreplay-seed needs a whole number from 0, not \"{seed}\"");
            Failure::new(Error::ERR_INVALID_PARAMETER, cause)
        })
    });
    let seed = seed.transpose()?;
    let Some(feed) = job().and_then(|job| job.feed) else {
        let seed = seed.or_else(start::new_seed);
        stand_ins::begin_recording_at_boot(seed);
        return Ok(BootTask::Record {
            path,
            seed,
            saves: Some(saves::capture()),
            earlier: None,
        });
    };
    let earlier = SReplayRecording::read(&to_gstring(&feed.start.to_string_lossy()))?.environment;
    enter_sandbox(&Content::for_watching(&earlier))?;
    start_in_scene_of(&earlier);
    let saves = earlier.user_files.as_ref().map(|stored| CapturedSaves {
        stored: stored.to_vec(),
        private: earlier.private_saves,
    });
    let seed = seed.or(earlier.seed).or_else(start::new_seed);
    stand_ins::begin_recording_at_boot(seed);
    Ok(BootTask::Record {
        path,
        seed,
        saves,
        earlier: Some(Box::new(earlier)),
    })
}

/// Sets the process up for the replay in the file at `path`. A file that cannot be read is no
/// failure here: `verify` reads it again, and gives the verdict on it.
fn prepare_to_verify(path: GString) -> BootTask {
    let system_path = match path.begins_with("user://") {
        true => ProjectSettings::singleton().globalize_path(&path),
        false => path.clone(),
    };
    let replay = SReplayRecording::read(&path).ok().map(Arc::new);
    let environment = replay.as_ref().map(|it| &it.environment);
    // The game's autoloads run even if the file turns out to be unreadable.
    if let Err(failure) = enter_sandbox(&Content::for_verifying(environment)) {
        return BootTask::Refuse { path, failure };
    }
    if let Some(replay) = &replay {
        game_clock::begin(&replay.environment);
        start_in_scene_of(&replay.environment);
        stand_ins::begin_playing_at_boot(replay);
    }
    BootTask::Verify {
        path,
        system_path,
        seed: environment.and_then(|it| it.seed),
    }
}

/// Keeps the rest of the process from the real `user://`.
fn enter_sandbox(content: &Content) -> Result<(), Failure> {
    USER_FOLDER.set(Some(Sandbox::enter(content)?));
    Ok(())
}

/// Makes the recording's scene the project's main one, until [`restore_main_scene`].
///
/// A run of one scene, as with F6, must not have the main scene's code run before its own. A scene
/// that is missing or not allowed is passed over here, and is reported when the session starts.
fn start_in_scene_of(recorded: &Environment) {
    let scene = to_gstring(&recorded.scene);
    if recorded.starts_at_boot
        && settings::require_allowed(&recorded.scene).is_ok()
        && (scene.ends_with(".tscn") || scene.ends_with(".scn"))
        && ResourceLoader::singleton().exists(&scene)
    {
        let mut project = ProjectSettings::singleton();
        OWN_MAIN_SCENE.set(Some(project.get_setting(MAIN_SCENE)));
        project.set_setting(MAIN_SCENE, &scene.to_variant());
    }
}

/// Gives the project its main scene back. Call it once the engine has chosen the scene to start in.
pub(super) fn restore_main_scene() {
    if let Some(own) = OWN_MAIN_SCENE.take() {
        ProjectSettings::singleton().set_setting(MAIN_SCENE, &own);
    }
}

/// Ends the process with no clean-up, so it needs no main loop, and a hung one cannot hold it up.
pub(in crate::replay) fn kill_self() {
    let mut os = Os::singleton();
    let id = os.get_process_id();
    os.kill(id);
}
