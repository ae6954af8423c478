//! The temporary `user://` that a playback works on.
//!
//! The command line's lasts for the whole process, and is made before any script runs. A script's
//! lasts from `play()` to `stop()`, beside a game that is the player's own, and so also follows `turn`s.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use ghost_save::{Listing, ScratchFolder, SetAside};
use godot::classes::Os;
use godot::global::Error;
use godot::prelude::*;

use super::content::{self, Content, Packs};
use super::memory::Memory;
use super::outside_files::OutsideFiles;
use super::places;
use super::redirect::Redirect;
use super::turn::Turns;
use crate::engine::background::wait_for_saves;
use crate::engine::browser;
use crate::engine::files::Failure;
use crate::engine::variant::to_gstring;

/// Whether there is a sandbox. There is one `user://` for the whole process.
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

/// Keeps the game from the real files of `user://` until it is dropped.
#[derive(Debug)]
pub(in crate::replay) struct Sandbox {
    /// Set for a script's playback. The fields are dropped in their order, and this one must be
    /// first: the player's last changes need both folders.
    turns: Option<Turns>,
    /// `None` where `user://` cannot move.
    outside_files: Option<OutsideFiles>,
    means: Means,
    /// Where the real files are meanwhile.
    real: PathBuf,
    /// What `user://` is for the replay.
    folder: PathBuf,
    /// The sandbox's files before the replay began, by which its changes are found at the end.
    first_files: Listing,
}

/// How the sandbox comes to be `user://`.
#[derive(Debug)]
enum Means {
    /// `user://` points at another folder.
    Redirected {
        /// Comes before the folder, so that `user://` is pointed back before that is removed.
        redirect: Redirect,
        /// Is removed, with all that the replay saved, when it is dropped.
        _folder: ScratchFolder,
    },
    /// `user://` stays where it is, and the real files are moved out of it.
    InPlace { _real_files: PutBack },
}

/// Puts the real files back into `user://` when it is dropped.
#[derive(Debug)]
struct PutBack(SetAside);

impl Drop for PutBack {
    fn drop(&mut self) {
        if let Err(error) = self.0.put_back() {
            let shelter = self.0.shelter.display();
            godot_error!("SReplay: cannot put the saved files back from {shelter}: {error}");
        }
    }
}

impl Sandbox {
    /// Makes one for the whole process, in which nothing is saved for real.
    pub fn enter(content: &Content) -> Result<Self, Failure> {
        let packs = if content::lacks_saves() {
            Packs::All
        } else {
            Packs::TooLarge
        };
        let mut sandbox = Self::make(content, packs)?;
        if sandbox.is_redirected() {
            sandbox.outside_files = Some(OutsideFiles::protect(&sandbox.folder, None));
        }
        Ok(sandbox)
    }

    /// Makes it and fills it. A failure leaves `user://` as it was.
    fn make(content: &Content, packs: Packs) -> Result<Self, Failure> {
        // A best lap that is on its way to the disk belongs to the real folder.
        wait_for_saves();
        let mut sandbox = Self::make_empty().map_err(cannot_make)?;
        IS_IN_USE.store(true, Ordering::Relaxed);
        (content.fill(&sandbox.real, &sandbox.folder, packs)).map_err(cannot_make)?;
        sandbox.first_files = list(&sandbox.folder);
        Ok(sandbox)
    }

    /// One for a script's playback, during which the player can still save. `None` if the process
    /// has one already, as it does when a watcher plays on after `--sreplay-play`.
    pub fn enter_beside_player(
        content: &Content,
        tree: Gd<SceneTree>,
    ) -> Result<Option<Self>, Failure> {
        if IS_IN_USE.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let mut sandbox = Self::make(content, Packs::All)?;
        let carrier = match &sandbox.means {
            Means::Redirected { redirect, .. } if redirect.follows_turns => None,
            _ => Some(ChangeCarrier {
                sandbox: sandbox.folder.clone(),
                real: sandbox.real.clone(),
                before: Listing::default(),
            }),
        };
        let mut memory = Memory::remember(&tree);
        if sandbox.is_redirected() {
            sandbox.outside_files =
                Some(OutsideFiles::protect(&sandbox.folder, Some(&sandbox.real)));
            // The engine writes its paths with `/` on every system.
            let [real, folder] =
                [&sandbox.real, &sandbox.folder].map(|it| it.to_string_lossy().replace('\\', "/"));
            memory.redirect_paths(&real, &folder);
        }
        sandbox.turns = Some(Turns::follow(tree, carrier, memory));
        Ok(Some(sandbox))
    }

    fn is_redirected(&self) -> bool {
        matches!(self.means, Means::Redirected { .. })
    }

    /// Makes `user://` an empty folder, in the way that this system allows.
    fn make_empty() -> io::Result<Self> {
        let user_folder = places::user_folder();
        let (real, folder, means) = if places::is_user_folder_fixed() {
            // It is made first, so that whatever fails from here on puts the files back.
            let real_files = PutBack(places::set_aside());
            let real = real_files.0.begin()?;
            let means = Means::InPlace {
                _real_files: real_files,
            };
            (real, user_folder, means)
        } else {
            let scratch = ScratchFolder::new_in(&places::sandboxes())?;
            let folder = scratch.path().to_owned();
            let means = Means::Redirected {
                redirect: Redirect::begin(&user_folder, &folder)?,
                _folder: scratch,
            };
            (user_folder, folder, means)
        };
        Ok(Self {
            turns: None,
            outside_files: None,
            means,
            real,
            folder,
            first_files: Listing::default(),
        })
    }

    /// Tells a developer what was thrown away, in case the player's own change was among it.
    fn name_discarded_files(&self) {
        const MOST_NAMED: usize = 8;
        let last_files = list(&self.folder);
        let changed = last_files.changed_since(&self.first_files);
        let names = Vec::from_iter(changed.iter().take(MOST_NAMED).map(|it| it.path.as_str()));
        if !names.is_empty() {
            let names = to_gstring(&names.join(", "));
            godot_print!("SReplay: what the replayed game saved was not kept: {names}");
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // A lap that is still being saved belongs to the sandbox.
        wait_for_saves();
        if self.turns.is_some() && self.is_redirected() && Os::singleton().is_debug_build() {
            self.name_discarded_files();
        }
        IS_IN_USE.store(false, Ordering::Relaxed);
    }
}

/// Repeats on the real files what the player does to the sandbox's. It serves where `user://` cannot
/// follow the turns, and costs two listings of the folder for each.
#[derive(Debug)]
pub(super) struct ChangeCarrier {
    sandbox: PathBuf,
    real: PathBuf,
    /// The sandbox's files when the player's turn began.
    before: Listing,
}

impl ChangeCarrier {
    /// Call it as the player's turn begins.
    pub fn begin(&mut self) {
        self.before = list(&self.sandbox);
    }

    /// Call it as the player's turn ends. Whatever has changed in the sandbox since `begin` is
    /// taken for the player's.
    pub fn carry(&mut self) {
        let now = list(&self.sandbox);
        if now == self.before {
            return;
        }
        if let Err(error) = now.repeat_changes(&self.before, &self.sandbox, &self.real) {
            godot_error!("SReplay: cannot keep what the player saved during the replay: {error}");
        }
        browser::keep_changed_files();
    }
}

/// Undoes what playbacks left behind when they were killed. Call it before any script runs.
pub(in crate::replay) fn clean_up_after_kills() {
    drop(PutBack(places::set_aside()));
    ScratchFolder::remove_abandoned_in(&places::sandboxes());
}

/// The game's own files in `folder`.
fn list(folder: &Path) -> Listing {
    Listing::of(folder, places::is_not_the_games)
}

/// The failure for a sandbox that cannot be made. No replay is played on the real files, so the
/// playback does not start.
fn cannot_make(error: io::Error) -> Failure {
    let cause = format!(
        "cannot make a sandbox for user://, which keeps the replay from your saves: {error}"
    );
    Failure::new(Error::ERR_CANT_CREATE, cause)
}
