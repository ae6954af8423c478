//! The ghosts that one level has: the bests, the developer's, the rival's and the latest runs.
//!
//! A finished run counts at once, in memory, and its [`SaveJob`] writes it later, on another thread.
//! When the files are next read, a run that is found there is recognised by its bytes and stays the
//! same run. So nothing that is racing or shown is disturbed by its own save.

use super::attempts::Attempts;
use super::best_runs::BestRuns;
use super::disk::join;
use super::run_store::RunStore;
use super::{Disk, FileError, LazyRun, Level, RunKind, SaveJob};
use crate::Limits;

const RIVALS_FOLDER: &str = "rivals";
const LAST_RUNS_FOLDER: &str = "last";
const ATTEMPTS_FOLDER: &str = "attempts";

/// Which ghost is raced. The values are `GhostRace`'s `SOURCE_` constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GhostSource {
    /// The player's best.
    #[default]
    PersonalBest,
    /// A file that the game ships.
    Developer,
    /// A file that the game names, or that the player imported.
    Rival,
    /// None.
    Off,
}

impl GhostSource {
    /// Every source but `Off`.
    pub const WITH_GHOSTS: [Self; 3] = [Self::PersonalBest, Self::Developer, Self::Rival];

    /// The source with this value.
    pub fn from_constant(constant: i64) -> Option<Self> {
        let mut all = Self::WITH_GHOSTS.into_iter().chain([Self::Off]);
        all.find(|&source| source as i64 == constant)
    }
}

/// What decides which ghost runs. Each field is `GhostRace`'s property of that name.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "they are documented as Godot properties")]
pub struct GhostChoice {
    pub source: GhostSource,
    pub fall_back_to_developer: bool,
    pub race_outdated_ghosts: bool,
}

/// What decides which ghosts there are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LibraryPaths {
    /// The level that they must be of.
    pub level: Level,
    /// Whether the player's runs are read and written.
    pub persist: bool,
    /// The folder for the player's runs and the imported rival.
    pub directory: String,
    /// The developer's file, or empty.
    pub developer_path: String,
    /// The rival's file, or empty for the imported one.
    pub rival_path: String,
}

/// How many of the player's runs are kept.
#[derive(Clone, Copy, Debug)]
pub struct KeptRuns {
    /// The fastest of each kind: 1 or more.
    pub best_count: usize,
    /// Whether the latest valid run is saved.
    pub last_run: bool,
    /// The latest attempts, finished or not.
    pub attempt_count: usize,
}

/// What a source's file holds: a run, nothing, or the reason for refusing it.
type SourceFile = Result<Option<LazyRun>, FileError>;

/// One level's ghosts. It reads files, and leaves the writing to a [`SaveJob`].
#[derive(Debug)]
pub struct GhostLibrary<D> {
    disk: D,
    limits: Limits,
    paths: LibraryPaths,
    /// One for each kind that has been raced, with the present kind first.
    bests: Vec<(RunKind, BestRuns<D>)>,
    developer: SourceFile,
    rival: SourceFile,
    last_run: Option<LazyRun>,
    attempts: Attempts<D>,
}

impl<D: Disk> GhostLibrary<D> {
    /// Reads the headers of the level's files.
    pub fn open(disk: D, paths: LibraryPaths, kind: RunKind, limits: Limits) -> Self {
        let mut library = Self {
            disk,
            limits,
            paths,
            bests: Vec::new(),
            developer: Ok(None),
            rival: Ok(None),
            last_run: None,
            attempts: Attempts::new(None),
        };
        library.attempts = Attempts::new(library.own_store(ATTEMPTS_FOLDER));
        library.last_run = library.own_store(LAST_RUNS_FOLDER).and_then(|mut store| {
            store.refresh(&[]);
            store.runs().next().cloned()
        });
        library.set_kind(kind);
        library.refresh_named_files();
        library
    }

    /// What it was opened with.
    pub fn paths(&self) -> &LibraryPaths {
        &self.paths
    }

    /// Reads the files that `paths` names. Runs that are only in memory stay if they still belong.
    pub fn set_paths(&mut self, paths: LibraryPaths) {
        let old = &self.paths;
        let same_files = !paths.persist || old.directory == paths.directory;
        // Only the developer's or the rival's path can have changed.
        if old.level == paths.level && old.persist == paths.persist && same_files {
            self.paths = paths;
            self.refresh_named_files();
        } else {
            *self = Self::open(self.disk.clone(), paths, self.kind(), self.limits);
        }
    }

    /// The kind of run whose best is offered.
    pub fn kind(&self) -> RunKind {
        self.bests[0].0
    }

    /// Offers the best of this kind from now on.
    pub fn set_kind(&mut self, kind: RunKind) {
        for kind in substitute(kind).into_iter().chain([kind]) {
            let entry = match self.bests.iter().position(|entry| entry.0 == kind) {
                Some(index) => self.bests.remove(index),
                None => {
                    let store = self.paths.persist.then(|| self.store("", kind));
                    (kind, BestRuns::open(self.paths.level.clone(), store))
                }
            };
            self.bests.insert(0, entry);
        }
    }

    /// Reads the files again: another race, another process or a download may have changed them.
    pub fn refresh(&mut self) {
        self.bests.iter_mut().for_each(|entry| entry.1.refresh());
        self.refresh_named_files();
    }

    /// Forgets the runs that were never to be saved, and reads every file again. A run whose save
    /// failed stays.
    pub fn reset(&mut self) {
        if self.paths.persist {
            self.refresh();
        } else {
            let paths = self.paths.clone();
            *self = Self::open(self.disk.clone(), paths, self.kind(), self.limits);
        }
    }

    /// The run that `source` has. Until the player has a best of this kind on this revision, one of
    /// the other kind of lap is its substitute, or else an outdated one.
    pub fn run(&self, source: GhostSource) -> Option<&LazyRun> {
        let file = match source {
            GhostSource::PersonalBest => {
                let other = substitute(self.kind());
                let kinds = || {
                    let other = self.bests.iter().filter(|entry| Some(entry.0) == other);
                    self.bests[..1].iter().chain(other)
                };
                let best = kinds().find_map(|entry| entry.1.best());
                return best.or_else(|| kinds().find_map(|entry| entry.1.outdated_best()));
            }
            GhostSource::Developer => &self.developer,
            GhostSource::Rival => &self.rival,
            GhostSource::Off => return None,
        };
        let run = file.as_ref().ok()?.as_ref();
        run.filter(|run| run.fault().is_none())
    }

    /// The run that `source` has, unless it is outdated and the game wants none of those.
    pub fn offered(&self, source: GhostSource, choice: GhostChoice) -> Option<&LazyRun> {
        let run = self.run(source)?;
        (choice.race_outdated_ghosts || !self.paths.level.outdates(run.label())).then_some(run)
    }

    /// The source whose ghost runs, and its run.
    pub fn chosen(&self, choice: GhostChoice) -> Option<(GhostSource, &LazyRun)> {
        let falls_back =
            choice.source == GhostSource::PersonalBest && choice.fall_back_to_developer;
        let fallback = falls_back.then_some(GhostSource::Developer);
        let mut sources = [choice.source].into_iter().chain(fallback);
        sources.find_map(|source| Some((source, self.offered(source, choice)?)))
    }

    /// Why a file for `source` was refused.
    pub fn problem(&self, source: GhostSource) -> Option<FileError> {
        let (file, path) = match source {
            GhostSource::PersonalBest => return self.bests[0].1.store()?.problem(),
            GhostSource::Developer => (&self.developer, &self.paths.developer_path),
            GhostSource::Rival => (&self.rival, &self.paths.rival_path),
            GhostSource::Off => return None,
        };
        match file {
            Ok(run) => Some(FileError::content(path)(run.as_ref()?.fault()?.clone())),
            Err(error) => Some(error.clone()),
        }
    }

    /// This revision's runs of the present kind, fastest first.
    pub fn ranked(&self) -> Vec<LazyRun> {
        self.bests[0].1.ranked()
    }

    /// Where the best of the present kind is or will be saved. While the other kind of lap is raced in
    /// its place, it is that one's file, so that a game which saves the best there does not change its kind.
    pub fn best_path(&self) -> Option<String> {
        let own = &self.bests[0].1;
        let substitute = self.bests.iter().find_map(|(kind, bests)| {
            let is_raced = own.best().is_none() && Some(*kind) == substitute(self.kind());
            is_raced.then(|| bests.store()?.path_of(bests.best()?))?
        });
        substitute.or_else(|| own.store().map(RunStore::first_path))
    }

    /// The latest valid run.
    pub fn last_run(&self) -> Option<&LazyRun> {
        self.last_run.as_ref()
    }

    /// The latest `count` attempts, oldest first.
    pub fn attempts(&mut self, count: usize) -> Vec<LazyRun> {
        self.attempts.latest(count)
    }

    /// Takes a run that is to be shown but can set no record.
    pub fn set_last_run(&mut self, run: &LazyRun) {
        self.last_run = Some(run.clone());
    }

    /// Takes a valid run. Returns whether it is the new best of its kind, and what saves it.
    pub fn add_finished(&mut self, run: &LazyRun, kept: KeptRuns) -> (bool, SaveJob<D>) {
        self.set_last_run(run);
        self.set_kind(run.kind());
        let mut job = self.add_attempt(run, kept);
        if kept.last_run {
            job.last_run = self.own_store(LAST_RUNS_FOLDER);
        }
        let bests = &mut self.bests[0].1;
        job.bests = bests
            .store()
            .filter(|store| store.would_rank(run, kept.best_count))
            .map(|store| (store.clone(), kept.best_count));
        (bests.add(run, kept.best_count), job)
    }

    /// Takes a run that was void or given up, and returns what saves it.
    pub fn add_attempt(&mut self, run: &LazyRun, kept: KeptRuns) -> SaveJob<D> {
        let count = kept.attempt_count;
        self.attempts.add(run, count);
        let store = if count > 0 {
            self.attempts.store()
        } else {
            None
        };
        SaveJob {
            run: run.clone(),
            bests: None,
            last_run: None,
            attempts: store.map(|store| (store.clone(), count)),
        }
    }

    /// Keeps a copy of `run` as the level's rival, in place of the one at the rival's path.
    pub fn import(&mut self, run: LazyRun) -> Result<(), FileError> {
        self.store(RIVALS_FOLDER, RunKind::default())
            .keep_latest(&run)?;
        self.paths.rival_path.clear();
        self.rival = Ok(Some(run));
        Ok(())
    }

    /// Reads the developer's and the rival's files again.
    pub fn refresh_named_files(&mut self) {
        self.developer = self.read(&self.paths.developer_path, &self.developer);
        self.rival = if self.paths.rival_path.is_empty() {
            let mut store = self.store(RIVALS_FOLDER, RunKind::default());
            let known = self.rival.as_ref().map_or(&[][..], Option::as_slice);
            store.refresh(known);
            if store.runs().next().is_none()
                && store.problem().is_none()
                && let Some(unnamed) = store.unnamed(known)
            {
                store = unnamed;
            }
            match (store.runs().next(), store.problem()) {
                (None, Some(problem)) => Err(problem),
                (imported, _) => Ok(imported.cloned()),
            }
        } else {
            self.read(&self.paths.rival_path, &self.rival)
        };
    }

    /// The file at `path`. If it is unchanged since `before`, it gives the same run.
    fn read(&self, path: &str, before: &SourceFile) -> SourceFile {
        if path.is_empty() {
            return Ok(None);
        }
        let bytes = self.disk.read(path)?;
        match before {
            Ok(Some(run)) if run.is_file(&bytes) => Ok(Some(run.clone())),
            _ => LazyRun::of_file(bytes, &self.paths.level, self.limits)
                .map(Some)
                .map_err(FileError::content(path)),
        }
    }

    /// A store for the player's runs of every kind, if those are saved.
    fn own_store(&self, subfolder: &str) -> Option<RunStore<D>> {
        (self.paths.persist).then(|| self.store(subfolder, RunKind::default()))
    }

    /// A store that has read nothing, in the directory itself if `subfolder` is empty.
    fn store(&self, subfolder: &str, kind: RunKind) -> RunStore<D> {
        let folder = match subfolder {
            "" => self.paths.directory.clone(),
            _ => join(&self.paths.directory, subfolder),
        };
        let level = self.paths.level.clone();
        RunStore::new(self.disk.clone(), folder, level, kind, self.limits)
    }
}

/// The kind whose best is raced while there is none of `kind`.
fn substitute(kind: RunKind) -> Option<RunKind> {
    match kind {
        RunKind::StandingLap => Some(RunKind::FlyingLap),
        RunKind::FlyingLap => Some(RunKind::StandingLap),
        RunKind::Race(_) => None,
    }
}
