//! `user://` for replays of unchanged games: storing its files, and playing in a stand-in for it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ghost_core::replay::UserFile;
use godot::classes::{Os, ProjectSettings};
use godot::global::Error;
use godot::prelude::*;

use super::settings::{self, STAND_IN_NAME};
use crate::engine::files::Failure;

/// The folder for stand-ins, beside those of other applications.
const STAND_INS: &str = "ghost_replay_playback";
/// The engine works `user://` out from these each time that it is asked.
const SETTINGS: [&str; 3] = [
    "application/config/name",
    "application/config/use_custom_user_dir",
    "application/config/custom_user_dir_name",
];

fn user_folder() -> PathBuf {
    Os::singleton().get_user_data_dir().to_string().into()
}

/// Every file and folder below `user://`, with its path from there.
fn entries(folder: &Path) -> impl Iterator<Item = (String, walkdir::DirEntry)> {
    let entries = walkdir::WalkDir::new(folder)
        .min_depth(1)
        .sort_by_file_name();
    entries.into_iter().flatten().filter_map(move |entry| {
        let names = entry
            .path()
            .strip_prefix(folder)
            .ok()?
            .iter()
            .map(|name| name.to_str());
        Some((names.collect::<Option<Vec<_>>>()?.join("/"), entry))
    })
}

/// The files that a recording stores: the smallest first, for as long as they fit.
pub(super) fn read_files() -> Vec<UserFile> {
    let (folder, excluded) = (user_folder(), settings::list("excluded_user_files"));
    let is_stored = |path: &str| {
        let is_excluded = excluded
            .iter()
            .any(|pattern| GString::from(path).match_glob(pattern));
        !is_excluded && !UserFile::is_never_stored(path) && UserFile::is_safe_path(path)
    };
    let files =
        entries(&folder).filter(|(path, entry)| entry.file_type().is_file() && is_stored(path));
    let mut files: Vec<_> = files
        .filter_map(|(path, entry)| Some((entry.metadata().ok()?.len(), path)))
        .collect();
    files.sort();
    let (mut room, mut stored, mut left_out) =
        (settings::user_files_bytes(), Vec::new(), Vec::new());
    for (size, path) in files {
        let fits = size <= room as u64 && stored.len() < UserFile::MOST_FILES;
        match fits.then(|| std::fs::read(folder.join(&path))) {
            Some(Ok(bytes)) if bytes.len() <= room => {
                room -= bytes.len();
                stored.push(UserFile { path, bytes });
            }
            _ => left_out.push(path),
        }
    }
    if let Some(first) = left_out.first() {
        godot_warn!(
            "SReplay: {} files of user:// are not in the recording, such as {first:?}. They are \
             unreadable or past ghost_replay/replay/max_user_files_kib.",
            left_out.len()
        );
    }
    stored
}

/// The project's own `SETTINGS`, which it gets back when this is dropped.
#[derive(Debug)]
struct OwnSettings([Variant; 3]);

impl OwnSettings {
    fn keep() -> Self {
        Self(SETTINGS.map(|name| ProjectSettings::singleton().get_setting(name)))
    }

    /// Moves `user://` to the folder of that name, and returns where the system has put it.
    fn move_user_folder(&self, name: &str) -> PathBuf {
        let mut project = ProjectSettings::singleton();
        // A project without a name cannot have a folder of its own.
        if self.0[0].to_string().is_empty() {
            project.set_setting(SETTINGS[0], &STAND_IN_NAME.to_variant());
        }
        project.set_setting(SETTINGS[1], &true.to_variant());
        project.set_setting(SETTINGS[2], &name.to_variant());
        user_folder()
    }
}

impl Drop for OwnSettings {
    fn drop(&mut self) {
        for (name, value) in SETTINGS.into_iter().zip(&self.0) {
            ProjectSettings::singleton().set_setting(name, value);
        }
    }
}

/// A temporary folder that is `user://` until this is dropped.
#[derive(Debug)]
pub(super) struct StandInFolder {
    _own_settings: OwnSettings,
    /// What cannot be removed with this is abandoned, and goes another day.
    folder: tempfile::TempDir,
}

impl StandInFolder {
    /// Fills it with the `recorded` files, or if there are none with a copy of the watcher's.
    pub fn enter(recorded: Option<&[UserFile]>) -> Result<Self, Failure> {
        let is_trusted = Os::singleton()
            .get_cmdline_user_args()
            .contains("--sreplay-trust-files");
        if let Some(file) = recorded
            .into_iter()
            .flatten()
            .find(|it| !is_trusted && it.may_hold_code())
        {
            let cause = format!(
                "the recording carries user://{}, from which the game could run code; if you trust \
                 its sender, start the game with --sreplay-trust-files",
                file.path
            );
            return Err(Failure::new(Error::ERR_UNAUTHORIZED, cause));
        }
        let own_folder = user_folder();
        let stand_in = Self::make().map_err(cannot_write)?;
        stand_in.fill(&own_folder, recorded).map_err(cannot_write)?;
        Ok(stand_in)
    }

    fn make() -> std::io::Result<Self> {
        let own_settings = OwnSettings::keep();
        let parent = own_settings.move_user_folder(STAND_INS);
        if !parent.ends_with(STAND_INS) {
            let cause = "this system keeps user:// in one place";
            return Err(std::io::Error::other(cause));
        }
        std::fs::create_dir_all(&parent)?;
        remove_abandoned(&parent);
        let folder = tempfile::Builder::new().prefix("user").tempdir_in(parent)?;
        let name = folder.path().file_name().unwrap_or_default().display();
        own_settings.move_user_folder(&format!("{STAND_INS}/{name}"));
        Ok(Self {
            _own_settings: own_settings,
            folder,
        })
    }

    fn fill(&self, own_folder: &Path, recorded: Option<&[UserFile]>) -> std::io::Result<()> {
        let folder = self.folder.path();
        for (path, entry) in entries(own_folder) {
            let is_cache = UserFile::is_never_stored(&format!("{path}/x"));
            // The renderer expects the folders of its caches, which it made at the start.
            if entry.file_type().is_dir() && (is_cache || recorded.is_none()) {
                std::fs::create_dir_all(folder.join(path))?;
            } else if entry.file_type().is_file()
                && recorded.is_none()
                && !UserFile::is_never_stored(&path)
            {
                std::fs::copy(entry.path(), folder.join(path))?;
            }
        }
        for file in recorded.into_iter().flatten() {
            let path = folder.join(&file.path);
            std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
            std::fs::write(path, &file.bytes)?;
        }
        Ok(())
    }
}

/// Removes the stand-ins of games that crashed.
fn remove_abandoned(parent: &Path) {
    const LONGEST_USE: Duration = Duration::from_secs(2 * 24 * 3600);
    for entry in std::fs::read_dir(parent).into_iter().flatten().flatten() {
        let age = entry
            .metadata()
            .and_then(|it| it.modified())
            .map(|time| time.elapsed());
        if matches!(age, Ok(Ok(age)) if age > LONGEST_USE) {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}

fn cannot_write(error: std::io::Error) -> Failure {
    let cause = format!(
        "cannot make a stand-in for user://, which keeps the replay from your saves: {error}"
    );
    Failure::new(Error::ERR_CANT_CREATE, cause)
}
