//! Noting the files of `user://` as a recording begins.
//!
//! A bug often depends on the saved game, and the same folder holds logins. So all of it is copied for
//! this machine alone, and the recording gets only a random number that finds the copy, with the files
//! that the project has listed.

use std::path::Path;

use ghost_core::replay::{PrivateSaves, UserFile};
use ghost_save::Listing;
use godot::prelude::*;

use super::places;
use crate::engine::background::wait_for_saves;
use crate::engine::variant::to_gstring;
use crate::replay::launch::settings;

/// What a recording says of the files that its game started with.
#[derive(Debug, Clone, Default)]
pub(in crate::replay) struct CapturedSaves {
    /// Those that the project lets travel.
    pub stored: Vec<UserFile>,
    /// How to find all of them on this machine.
    pub private: PrivateSaves,
}

/// Copies `user://` for this machine's own playbacks, and reads the files that may travel. It
/// cannot fail: whatever is left out is warned of.
pub(in crate::replay) fn capture() -> CapturedSaves {
    wait_for_saves();
    let folder = places::user_folder();
    let excluded = settings::list("excluded_user_files");
    let mut saves = Listing::of(&folder, places::is_not_the_games);
    (saves.files).retain(|file| !UserFile::is_never_stored(&file.path));
    // The count includes the files that the project excludes. The game may have read those, so a
    // playback has to know that it lacks them.
    let count = saves.files.len();
    (saves.files).retain(|file| !places::matches_any(file, &excluded));
    let stored = read_listed(&folder, saves.clone());
    let private = PrivateSaves {
        are_withheld: stored.len() < count,
        copy: keep_copy(&folder, saves),
        ..PrivateSaves::default()
    };
    CapturedSaves { stored, private }
}

/// The files that `stored_user_files` lists: the smallest first, for as long as they fit.
fn read_listed(folder: &Path, mut saves: Listing) -> Vec<UserFile> {
    let listed = settings::list("stored_user_files");
    (saves.files).retain(|file| places::matches_any(file, &listed));
    let mut room = settings::stored_user_files_bytes();
    let mut left_out = saves.limit(room as u64, UserFile::MOST_FILES);
    let mut stored = Vec::new();
    for file in saves.files {
        match std::fs::read(folder.join(&file.path)) {
            // It may have grown since it was listed.
            Ok(bytes) if bytes.len() <= room && UserFile::is_safe_path(&file.path) => {
                room -= bytes.len();
                let path = file.path;
                stored.push(UserFile { path, bytes });
            }
            _ => left_out.push(file),
        }
    }
    if let Some(first) = left_out.first() {
        godot_warn!(
            "SReplay: {} files of user:// are not in the recording, such as \"{}\". They are \
             unreadable, have a name that some system refuses, or are past \
             ghost_replay/replay/max_user_files_kib.",
            left_out.len(),
            to_gstring(&first.path)
        );
    }
    stored
}

/// Keeps the private copy, and returns the number that finds it. `None` if there is nothing to
/// copy, or if that fails: a recording is worth more than its copy, so it goes on without one.
fn keep_copy(folder: &Path, mut saves: Listing) -> Option<u64> {
    places::warn_of_uncopied(&places::limit_copy(&mut saves));
    if saves == Listing::default() {
        return None;
    }
    let kept = places::copies().keep(folder, &saves);
    kept.inspect_err(|error| {
        godot_warn!("SReplay: cannot keep a copy of user:// for this recording's replay: {error}");
    })
    .ok()
}
