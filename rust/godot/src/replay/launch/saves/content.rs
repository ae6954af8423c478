//! Which files a playback finds in `user://`.
//!
//! The aim is the files that the recording saw. Those in a private copy are the watcher's own. Those
//! that came in the recording are a stranger's, and need the watcher's trust.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ghost_core::replay::{Environment, UserFile};
use ghost_core::verify::USER_FILES;
use ghost_save::{ListedFile, Listing};
use godot::prelude::*;

use super::places;
use crate::engine::variant::to_gstring;
use crate::replay::launch::{arguments, settings};

/// Whether the last playback began without files that its recording saw.
static LACKS_SAVES: AtomicBool = AtomicBool::new(false);

/// What a sandbox for `user://` starts with.
#[derive(Debug)]
pub(in crate::replay) enum Content {
    /// A copy of the watcher's files, for a recording that did not note its own.
    Watchers,
    /// The same once more, for a playback's scene as it leaves. What it lacks has been warned of.
    WatchersAgain,
    /// The private copy in this folder, which was made when the recording began.
    PrivateCopy(PathBuf),
    /// These files, which came in the recording.
    Stored(Vec<UserFile>),
}

/// Which of the watcher's packs a sandbox gets, besides those in its content.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Packs {
    /// Only those that are too large for any content to have.
    TooLarge,
    /// All, since the game may have mounted one, or the recording may have seen it.
    All,
}

/// Whether the playback lacks saved files that its recording saw, which would explain a desync.
pub(in crate::replay) fn lacks_saves() -> bool {
    LACKS_SAVES.load(Ordering::Relaxed)
}

impl Content {
    /// For watching a replay. The private copy is preferred, and then the files that the replay
    /// carries. It warns of saves that the replay has to do without, and sets [`lacks_saves`].
    pub fn for_watching(recorded: &Environment) -> Self {
        LACKS_SAVES.store(false, Ordering::Relaxed);
        let Some(stored) = &recorded.user_files else {
            return Self::Watchers;
        };
        let private = &recorded.private_saves;
        if let Some(copy) = private.copy.and_then(|id| places::copies().open(id)) {
            return Self::PrivateCopy(copy);
        }
        // A game can run a script from any save, in any encoding, so no file is judged harmless by
        // its content. But one that the watcher has already brings nothing new.
        let is_trusted =
            private.trusts_stored_files || arguments::has_flag("--sreplay-trust-files");
        let own_folder = places::user_folder();
        let (given, refused): (Vec<_>, Vec<_>) = (Arc::unwrap_or_clone(stored.clone()).into_iter())
            .partition(|file| is_trusted || has_same(&own_folder, file));
        if let Some(file) = refused.first() {
            godot_warn!(
                "SReplay: the replay was made with saves that it does not have, and may desync. It \
                 carries user://{}, from which the game could run code; if you trust its sender, \
                 start the game with --sreplay-trust-files.",
                to_gstring(&file.path)
            );
        } else if private.are_withheld {
            godot_warn!(
                "SReplay: the replay was made with saves that it does not have, and may desync. \
                 Files of user:// travel only if ghost_replay/replay/stored_user_files lists them."
            );
        }
        LACKS_SAVES.store(
            private.are_withheld || !refused.is_empty(),
            Ordering::Relaxed,
        );
        Self::Stored(given)
    }

    /// For verifying a replay. A verdict must not depend on what the verifier's machine holds, so
    /// the folder has the replay's own files if the project allows those, and otherwise none.
    /// `recorded` is `None` for a file that cannot be read.
    pub fn for_verifying(recorded: Option<&Environment>) -> Self {
        let is_allowed = (settings::list("verification_allows").iter()).any(|it| *it == USER_FILES);
        match recorded.and_then(|it| it.user_files.as_ref()) {
            Some(stored) if is_allowed => Self::Stored(stored.to_vec()),
            _ => Self::Stored(Vec::new()),
        }
    }

    /// Puts the content into the folder `sandbox`. The watcher's files are in `real`.
    ///
    /// Whatever the content, the sandbox also gets links to the renderer's caches, and the watcher's
    /// `packs`. Those that are too large to copy are links too.
    pub(super) fn fill(&self, real: &Path, sandbox: &Path, packs: Packs) -> io::Result<()> {
        // The watcher's files are listed in any case, for the packs among them.
        let mut own = Listing::of(real, places::is_not_the_games);
        let too_large = places::limit_copy(&mut own);
        match self {
            Self::Watchers => {
                let excluded = settings::list("excluded_user_files");
                let mut missed = too_large.clone();
                missed.retain(|file| !places::matches_any(file, &excluded));
                places::warn_of_uncopied(&missed);
                own.copy(real, sandbox)?;
            }
            Self::WatchersAgain => own.copy(real, sandbox)?,
            Self::PrivateCopy(copy) => Listing::of(copy, |_| false).copy(copy, sandbox)?,
            Self::Stored(files) => {
                // A `user://` that cannot move still holds the shelter of the real files.
                let is_the_games = |file: &&UserFile| {
                    let top = file.path.split('/').next().unwrap_or_default();
                    !places::is_not_the_games(&top.to_lowercase())
                };
                for file in files.iter().filter(is_the_games) {
                    let path = sandbox.join(&file.path);
                    fs::create_dir_all(path.parent().unwrap_or(sandbox))?;
                    fs::write(path, &file.bytes)?;
                }
            }
        }
        // The engine opens a mounted pack by its path for each resource.
        if packs == Packs::All {
            let mut files = own.files;
            files.retain(|file| places::is_pack(file) && !sandbox.join(&file.path).exists());
            let folder_of = |file: &ListedFile| Some(file.path.rsplit_once('/')?.0.to_owned());
            let folders = files.iter().filter_map(folder_of).collect();
            Listing { folders, files }.copy(real, sandbox)?;
        }
        // Links come last, so that no stored file is written through one.
        for pack in too_large.iter().filter(|file| places::is_pack(file)) {
            let _ = link(&real.join(&pack.path), &sandbox.join(&pack.path));
        }
        for cache in places::ENGINE_CACHES {
            let (real, sandbox) = (real.join(cache), sandbox.join(cache));
            // The renderer expects the folders that it made at the start.
            if real.is_dir() && link(&real, &sandbox).is_err() {
                let folders = Listing::of(&real, |_| false).folders;
                let files = Vec::new();
                Listing { folders, files }.copy(&real, &sandbox)?;
            }
        }
        Ok(())
    }
}

/// Whether `folder` has this very file. The sizes are compared first, so that no large one is read.
fn has_same(folder: &Path, file: &UserFile) -> bool {
    let path = folder.join(&file.path);
    fs::metadata(&path).is_ok_and(|it| it.len() == file.bytes.len() as u64)
        && fs::read(path).is_ok_and(|bytes| bytes == file.bytes)
}

/// Makes a symbolic link, or where those need a privilege a hard one. Windows lets anyone make a
/// hard link to a file, but none to a folder, so there it fails for a folder.
fn link(original: &Path, link: &Path) -> io::Result<()> {
    fs::create_dir_all(link.parent().unwrap_or(link))?;
    cfg_select! {
        unix => std::os::unix::fs::symlink(original, link),
        _ => fs::hard_link(original, link),
    }
}
