//! Where saves, their private copies and their sandboxes lie, and how large those may be.
//!
//! On a desktop all of ours lie in the system's data folder, beside the games' own, since a custom
//! `user://` can only be named from there. Android and iOS give a game no folder but `user://`, so
//! there they lie hidden in that.

use std::env;
use std::path::{Path, PathBuf};

use ghost_save::{CopyStore, ListedFile, Listing, SetAside};
use godot::classes::Os;
use godot::prelude::*;

use crate::engine::browser::IS_BROWSER;
use crate::engine::variant::to_gstring;
use crate::replay::launch::settings;

/// Our folder among those of all applications.
const SHARED_HOME: &str = "ghost_replay";
/// Our folder inside `user://`, on a system that gives a game no other.
const PRIVATE_HOME: &str = ".ghost_replay";
/// Where the renderer keeps its caches in `user://`.
pub(super) const ENGINE_CACHES: [&str; 2] = ["shader_cache", "vulkan"];
/// Names the folder of private copies and logs, for a game that `ghost` starts with an empty data folder.
const PRIVATE_VARIABLE: &str = "GHOST_REPLAY_PRIVATE_FOLDER";

/// What `user://` stands for at this moment, which during a playback may be the sandbox.
pub(super) fn user_folder() -> PathBuf {
    Os::singleton().get_user_data_dir().to_string().into()
}

/// Whether this is Android or iOS, which keep `user://` in one place whatever the project's
/// settings say.
pub(super) fn is_user_folder_fixed() -> bool {
    Os::singleton().has_feature("mobile")
}

/// The folder that a custom `user://` is named from.
pub(super) fn data_folder() -> PathBuf {
    match IS_BROWSER {
        true => "/userfs".into(),
        false => Os::singleton().get_data_dir().to_string().into(),
    }
}

/// Holds the private copies and the logs.
fn private_folder() -> PathBuf {
    if let Some(named) = env::var_os(PRIVATE_VARIABLE) {
        return named.into();
    }
    match is_user_folder_fixed() {
        true => user_folder().join(PRIVATE_HOME),
        false => data_folder().join(SHARED_HOME),
    }
}

/// The parent of the sandboxes, where `user://` can move.
pub(in crate::replay) fn sandboxes() -> PathBuf {
    data_folder().join(SHARED_HOME).join("playing")
}

/// Where a `sandbox` holds the replay's copies of files from outside `user://`.
pub(super) fn outside_copies(sandbox: &Path) -> PathBuf {
    sandbox.join(PRIVATE_HOME)
}

/// The private copies of what recordings saw, which all games on the machine share.
pub(super) fn copies() -> CopyStore {
    CopyStore {
        folder: private_folder().join("saves"),
        most_bytes: 256 << 20,
        most_copies: 500,
    }
}

/// The folder of the private logs, which hold what recordings printed.
pub(in crate::replay) fn logs() -> PathBuf {
    private_folder().join("logs")
}

/// How a `user://` that cannot move is cleared for a playback: the real files go into our hidden
/// folder inside it.
pub(super) fn set_aside() -> SetAside {
    SetAside {
        folder: user_folder(),
        shelter: user_folder().join(PRIVATE_HOME),
        stays: is_not_the_games,
    }
}

/// Whether the engine or the addon keeps this path, which is relative to `user://`, for itself.
pub(super) fn is_not_the_games(path: &str) -> bool {
    ENGINE_CACHES.contains(&path) || matches!(path, "logs" | PRIVATE_HOME)
}

/// Whether one of a setting's patterns names the file.
pub(super) fn matches_any(file: &ListedFile, patterns: &[GString]) -> bool {
    let path = to_gstring(&file.path);
    // People write a pattern as they write a path.
    let matches = |pattern: &GString| path.match_glob(&pattern.trim_prefix("user://"));
    patterns.iter().any(matches)
}

/// Cuts a listing down to what a copy may hold, and returns the rest. The smallest files are kept.
pub(super) fn limit_copy(listing: &mut Listing) -> Vec<ListedFile> {
    const MOST_FILES: usize = 4096;
    listing.limit(settings::copied_user_files_bytes(), MOST_FILES)
}

/// Whether it is downloaded content, which a game reads from and does not save to.
pub(super) fn is_pack(file: &ListedFile) -> bool {
    file.path.to_lowercase().ends_with(".pck")
}

/// Names what [`limit_copy`] cut off. Packs are not missed, since a sandbox links to them.
pub(super) fn warn_of_uncopied(left_out: &[ListedFile]) {
    let missed = Vec::from_iter(left_out.iter().filter(|file| !is_pack(file)));
    if let Some(first) = missed.first() {
        godot_warn!(
            "SReplay: the replay does not see {} of the files of user://, such as \"{}\". They are \
             past ghost_replay/replay/max_copied_user_files_mib.",
            missed.len(),
            to_gstring(&first.path)
        );
    }
}
