//! The ghosts that one level has: the best, the developer's, the rival's and the last run.

use ghost_core::race::{BestRuns, Folder, Level, Run, RunStore};
use godot::classes::{DirAccess, FileAccess};
use godot::global::Error;
use godot::prelude::*;

use super::GhostSource;
use crate::engine::files::{self, Failure};

const RIVALS_FOLDER: &str = "rivals";
const LAST_RUNS_FOLDER: &str = "last";

/// A folder that Godot can name, such as `user://ghosts`.
#[derive(Debug)]
pub(super) struct DiskFolder(pub GString);

impl DiskFolder {
    pub fn file(&self, name: &str) -> GString {
        self.0.path_join(name)
    }

    pub fn file_names(&self) -> Vec<String> {
        let names = DirAccess::open(&self.0)
            .map(|folder| folder.get_files())
            .unwrap_or_default();
        names.as_slice().iter().map(GString::to_string).collect()
    }
}

impl Folder for DiskFolder {
    /// On a disk that ignores case, a file is listed by the name under which we would overwrite it.
    fn names(&self) -> Vec<String> {
        let fold = |name: String| match name.to_ascii_lowercase() {
            lower if lower != name && FileAccess::file_exists(&self.file(&lower)) => lower,
            _ => name,
        };
        self.file_names().into_iter().map(fold).collect()
    }

    fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        files::read(&self.file(name))
            .map(|bytes| bytes.to_vec())
            .map_err(|failure| failure.message)
    }

    fn write(&mut self, name: &str, bytes: &[u8]) -> Result<(), String> {
        files::write(&self.file(name), bytes).map_err(|failure| failure.message)
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<(), String> {
        match DirAccess::rename_absolute(&self.file(from), &self.file(to)) {
            Error::OK => Ok(()),
            error => Err(format!(
                "{}: cannot rename the file: {error:?}",
                self.file(from)
            )),
        }
    }

    fn path(&self, name: &str) -> String {
        self.file(name).to_string()
    }
}

/// The properties that decide which ghosts there are.
#[derive(Clone, PartialEq)]
pub(super) struct LibraryPaths {
    pub level_id: GString,
    pub level_revision: i64,
    pub persist: bool,
    pub directory: GString,
    pub developer_path: GString,
    pub rival_path: GString,
}

impl LibraryPaths {
    fn level(&self) -> Level {
        Level {
            id: self.level_id.to_string(),
            revision: self.level_revision,
        }
    }

    fn run_store(&self, subfolder: &str) -> RunStore<DiskFolder> {
        let folder = match subfolder {
            "" => self.directory.clone(),
            _ => self.directory.path_join(subfolder),
        };
        RunStore::open(DiskFolder(folder), self.level(), files::limits())
    }

    fn open(&self, path: &GString) -> Result<Run, Failure> {
        let run = self.level().admit(files::read_document(path)?);
        run.map_err(|error| Failure::from(error).in_file(path))
    }
}

/// What a source has to offer: a run, nothing, or the reason for refusing its file.
type SourceRun = Result<Option<Run>, String>;

pub(super) struct GhostLibrary {
    places: LibraryPaths,
    level: Level,
    records: BestRuns<DiskFolder>,
    /// Set while the best exists only in memory because saving it failed.
    best_is_unsaved: bool,
    developer: SourceRun,
    rival: SourceRun,
    last_run: Option<Run>,
    last_runs: Option<RunStore<DiskFolder>>,
}

impl GhostLibrary {
    /// Reads every file. Laps that are only in `previous` carry over if they still belong.
    pub fn open(places: LibraryPaths, previous: Option<Self>) -> Self {
        let level = places.level();
        let named = |path: &GString| {
            places
                .open(path)
                .map(Some)
                .map_err(|failure| failure.message)
        };
        let developer = if places.developer_path.is_empty() {
            Ok(None)
        } else {
            named(&places.developer_path)
        };
        let rival = if places.rival_path.is_empty() {
            let run_store = places.run_store(RIVALS_FOLDER);
            let imported = run_store.runs().next().cloned();
            run_store
                .problem()
                .filter(|_| imported.is_none())
                .map_or(Ok(imported), |problem| Err(problem.into()))
        } else {
            named(&places.rival_path)
        };
        let belongs = |old: &Self| {
            let same_files = !places.persist || old.places.directory == places.directory;
            old.level == level && old.places.persist == places.persist && same_files
        };
        if let Some(previous) = previous.filter(belongs) {
            return Self {
                places,
                developer,
                rival,
                ..previous
            };
        }
        let records = BestRuns::new(level.clone(), places.persist.then(|| places.run_store("")));
        let last_runs = places.persist.then(|| places.run_store(LAST_RUNS_FOLDER));
        let last_run = last_runs
            .as_ref()
            .and_then(|run_store| run_store.runs().next().cloned());
        Self {
            places,
            level,
            records,
            best_is_unsaved: false,
            developer,
            rival,
            last_run,
            last_runs,
        }
    }

    /// Forgets the laps that were for this run only, and reads every file again.
    pub fn reset(self) -> Self {
        Self::open(
            self.places.clone(),
            Some(self).filter(|old| old.best_is_unsaved),
        )
    }

    pub fn places(&self) -> &LibraryPaths {
        &self.places
    }

    pub fn level(&self) -> &Level {
        &self.level
    }

    pub fn records(&self) -> &BestRuns<DiskFolder> {
        &self.records
    }

    pub fn last_run(&self) -> Option<&Run> {
        self.last_run.as_ref()
    }

    pub fn run(&self, source: GhostSource) -> Option<&Run> {
        match source {
            GhostSource::PersonalBest => self.records.best(),
            GhostSource::Developer => self.developer.as_ref().ok()?.as_ref(),
            GhostSource::Rival => self.rival.as_ref().ok()?.as_ref(),
            GhostSource::Off => None,
        }
    }

    pub fn problem(&self, source: GhostSource) -> Option<&str> {
        match source {
            GhostSource::PersonalBest => self.records.run_store()?.problem(),
            GhostSource::Developer => self.developer.as_ref().err().map(String::as_str),
            GhostSource::Rival => self.rival.as_ref().err().map(String::as_str),
            GhostSource::Off => None,
        }
    }

    /// Takes a lap that is to be shown but can set no record.
    pub fn show(&mut self, run: &Run) {
        self.last_run = Some(run.clone());
    }

    /// Takes a valid lap. Returns whether it is the new best, and whether saving worked.
    pub fn submit(
        &mut self,
        run: &Run,
        best_count: usize,
        keep_last: bool,
    ) -> (bool, Result<(), String>) {
        self.show(run);
        let (is_best, saved) = self.records.submit(run, best_count);
        if is_best {
            self.best_is_unsaved = saved.is_err();
        }
        let last_runs = self.last_runs.as_mut().filter(|_| keep_last);
        (
            is_best,
            saved.and(last_runs.map_or(Ok(()), |run_store| run_store.keep_latest(run))),
        )
    }

    /// Copies a file in as the level's rival.
    pub fn import(&mut self, path: &GString) -> Result<(), Failure> {
        let run = self.places.open(path)?;
        let kept = self.places.run_store(RIVALS_FOLDER).keep_latest(&run);
        kept.map_err(|message| Failure::new(Error::ERR_FILE_CANT_WRITE, message))?;
        self.places.rival_path = GString::new();
        self.rival = Ok(Some(run));
        Ok(())
    }
}
