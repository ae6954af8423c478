//! What the command line's session needs before the game's first script runs: a seed for member
//! variables, and the right `user://` for autoloads that read a save as they are made.

use std::cell::RefCell;
use std::sync::Arc;

use ghost_core::replay::Replay;
use godot::classes::{Engine, ProjectSettings};
use godot::prelude::*;

use super::saves::{self, CapturedSaves, Content, StandIn};
use super::{arguments, start};
use crate::engine::files::Failure;
use crate::replay::guards::stand_ins;
use crate::replay::recording::SReplayRecording;

/// What the command line asks for.
#[derive(Debug, Clone)]
pub(in crate::replay) enum BootTask {
    Record {
        path: GString,
        seed: Option<u64>,
        saves: CapturedSaves,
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
    static USER_FOLDER: RefCell<Option<StandIn>> = const { RefCell::new(None) };
}

/// Reads the command line. Call it before any script is loaded.
pub(crate) fn prepare() {
    if Engine::singleton().is_editor_hint() {
        return;
    }
    saves::clean_up_after_kills();
    TASK.set(if let Some(path) = arguments::path("--sreplay-verify") {
        Some(prepare_to_verify(path))
    } else if let Some(path) = arguments::path("--sreplay-play") {
        let replay = SReplayRecording::read(&path).and_then(|replay| {
            enter_stand_in(&Content::for_watching(&replay.environment))?;
            let replay = Arc::new(replay);
            stand_ins::begin_playing_at_boot(&replay);
            Ok(replay)
        });
        Some(BootTask::Play { path, replay })
    } else {
        arguments::path("--sreplay-record").map(|path| {
            let seed = start::new_seed();
            stand_ins::begin_recording_at_boot(seed);
            BootTask::Record {
                path,
                seed,
                saves: saves::capture(),
            }
        })
    });
}

/// Removes the stand-in for `user://`. Call it while the engine is still there.
pub(crate) fn finish() {
    stand_ins::shut_down();
    TASK.take();
    USER_FOLDER.take();
}

pub(in crate::replay) fn task() -> Option<BootTask> {
    TASK.with_borrow(Clone::clone)
}

/// A file that cannot be read gets its verdict later.
fn prepare_to_verify(path: GString) -> BootTask {
    let system_path = match path.begins_with("user://") {
        true => ProjectSettings::singleton().globalize_path(&path),
        false => path.clone(),
    };
    let replay = SReplayRecording::read(&path).ok().map(Arc::new);
    // The game's autoloads run even if the file turns out to be unreadable.
    let content = Content::for_verifying(replay.as_ref().map(|it| &it.environment));
    if let Err(failure) = enter_stand_in(&content) {
        return BootTask::Refuse { path, failure };
    }
    if let Some(replay) = &replay {
        stand_ins::begin_playing_at_boot(replay);
    }
    BootTask::Verify {
        path,
        system_path,
        seed: replay.and_then(|replay| replay.environment.seed),
    }
}

fn enter_stand_in(content: &Content) -> Result<(), Failure> {
    USER_FOLDER.set(Some(StandIn::enter(content)?));
    Ok(())
}
