//! What the command line's session needs before the game's first script runs: a seed for member
//! variables, and the right `user://` for autoloads that read a save as they are made.

use std::cell::RefCell;
use std::sync::Arc;

use ghost_core::replay::{Replay, UserFile};
use ghost_core::verify::USER_FILES;
use godot::classes::{Engine, Os, ProjectSettings};
use godot::prelude::*;

use super::recording::SReplayRecording;
use super::user_folder::{self, StandInFolder};
use super::{launch, settings, start};
use crate::engine::files::Failure;

/// What the command line asks for.
#[derive(Debug, Clone)]
pub(super) enum BootTask {
    Record {
        path: GString,
        seed: Option<u64>,
        user_files: Vec<UserFile>,
    },
    Play {
        path: GString,
        replay: Result<Arc<Replay>, Failure>,
    },
    Verify {
        path: GString,
        /// The path as the system has it, since `user://` may be a stand-in by now.
        system_path: GString,
        seed: Option<u64>,
    },
    /// To verify a file that cannot be run.
    Refuse { path: GString, failure: Failure },
}

thread_local! {
    /// These are made before there is an autoload to hold them, and the folder outlives it: the
    /// game that a watcher plays on in must not save over their own.
    static TASK: RefCell<Option<BootTask>> = const { RefCell::new(None) };
    static USER_FOLDER: RefCell<Option<StandInFolder>> = const { RefCell::new(None) };
}

/// The value of `--sreplay-NAME=VALUE`.
pub(super) fn argument(name: &str) -> Option<GString> {
    let prefix = format!("--sreplay-{name}=");
    let arguments = Os::singleton().get_cmdline_user_args();
    let value = |it: &GString| it.to_string().strip_prefix(&prefix).map(GString::from);
    arguments.as_slice().iter().find_map(value)
}

/// A file's path. A relative one starts where the command was given.
fn path(name: &str) -> Option<GString> {
    let path = argument(name)?;
    if path.is_absolute_path() || path.is_empty() {
        return Some(path);
    }
    let folder = GString::from(&*launch::starting_folder().to_string_lossy());
    Some(folder.path_join(&path))
}

/// Reads the command line. Call it before any script is loaded.
pub(crate) fn prepare() {
    if Engine::singleton().is_editor_hint() {
        return;
    }
    TASK.set(if let Some(path) = path("verify") {
        Some(prepare_to_verify(path))
    } else if let Some(path) = path("play") {
        let replay = SReplayRecording::read(&path).and_then(|replay| {
            enter_stand_in(&replay, true)?;
            Ok(Arc::new(replay))
        });
        Some(BootTask::Play { path, replay })
    } else {
        path("record").map(|path| BootTask::Record {
            path,
            seed: start::new_seed(),
            user_files: user_folder::read_files(),
        })
    });
}

/// Removes the stand-in for `user://`. Call it while the engine is still there.
pub(crate) fn finish() {
    TASK.take();
    USER_FOLDER.take();
}

pub(super) fn task() -> Option<BootTask> {
    TASK.with_borrow(Clone::clone)
}

/// A file that cannot be read gets its verdict later.
fn prepare_to_verify(path: GString) -> BootTask {
    let system_path = match path.begins_with("user://") {
        true => ProjectSettings::singleton().globalize_path(&path),
        false => path.clone(),
    };
    let replay = SReplayRecording::read(&path).ok();
    let takes_files = settings::list("verification_allows")
        .iter()
        .any(|name| *name == USER_FILES);
    if let Some(replay) = &replay
        && let Err(failure) = enter_stand_in(replay, takes_files)
    {
        return BootTask::Refuse { path, failure };
    }
    BootTask::Verify {
        path,
        system_path,
        seed: replay.and_then(|replay| replay.environment.seed),
    }
}

fn enter_stand_in(replay: &Replay, takes_files: bool) -> Result<(), Failure> {
    let environment = &replay.environment;
    if environment.unchanged_game {
        let files = environment.user_files.as_ref();
        let files = files.map(|files| if takes_files { files.as_slice() } else { &[] });
        USER_FOLDER.set(Some(StandInFolder::enter(files)?));
    }
    Ok(())
}
