//! `GhostRace`'s methods for its ghosts and their files.

use ghost_core::header::Header;
use ghost_core::race::{Run, VoidReason};
use godot::global::Error;
use godot::prelude::*;

use super::library::{DiskFolder, GhostLibrary, LibraryPaths};
use super::{GhostRace, GhostSource, PendingSignal};
use crate::engine::files::{self, Failure};
use crate::engine::variant::{to_dictionary, to_gstring};
use crate::ghost::data::GhostData;

#[godot_api(secondary)]
impl GhostRace {
    /// Returns the best lap, or `null`. Until a lap is driven on this revision, it may be an outdated
    /// one.
    #[func(gd_self)]
    fn get_best(this: Gd<Self>) -> Option<Gd<GhostData>> {
        Self::get_ghost(this, GhostSource::PersonalBest as i64)
    }

    /// Returns this revision's `best_count` fastest laps, fastest first.
    #[func(gd_self)]
    fn get_best_runs(this: Gd<Self>) -> Array<Gd<GhostData>> {
        Self::act(this, |race| {
            let count = usize::from(race.best_count.max(1));
            let runs: Vec<Run> = race
                .library()
                .records()
                .ranked()
                .iter()
                .take(count)
                .cloned()
                .collect();
            runs.iter().map(|run| race.display.data(run)).collect()
        })
    }

    /// Returns the level's latest valid lap, or `null`. `keep_last_run` keeps it over a restart.
    #[func(gd_self)]
    fn get_last_run(this: Gd<Self>) -> Option<Gd<GhostData>> {
        Self::act(this, |race| {
            race.library()
                .last_run()
                .cloned()
                .map(|run| race.display.data(&run))
        })
    }

    /// Returns the ghost that `source` offers, or `null`.
    #[func(gd_self)]
    fn get_ghost(this: Gd<Self>, source: i64) -> Option<Gd<GhostData>> {
        Self::act(this, |race| {
            let run = race.offer(race.checked_source(source)?)?;
            Some(race.display.data(&run))
        })
    }

    /// Returns the lap time of the ghost that `source` offers, or `NAN`.
    #[func(gd_self)]
    fn get_ghost_time(this: Gd<Self>, source: i64) -> f64 {
        Self::act(this, |race| race.offer(race.checked_source(source)?))
            .map_or(f64::NAN, |run| run.time())
    }

    /// Returns why a file for `source` was refused, or an empty string.
    #[func(gd_self)]
    fn get_ghost_problem(this: Gd<Self>, source: i64) -> GString {
        let problem = Self::act(this, |race| {
            let source = race.checked_source(source)?;
            race.library().problem(source).map(to_gstring)
        });
        problem.unwrap_or_default()
    }

    /// Returns `true` if the ghost for `source` is from another `level_revision`.
    #[func(gd_self)]
    fn is_ghost_outdated(this: Gd<Self>, source: i64) -> bool {
        Self::act(this, |race| {
            let (source, library) = (race.checked_source(source), race.library());
            source
                .and_then(|source| library.run(source))
                .is_some_and(|run| library.level().outdates(run))
        })
    }

    /// Returns the path that the best is or will be saved at. It is empty without `persist_best`.
    #[func(gd_self)]
    fn get_best_path(this: Gd<Self>) -> GString {
        let path = Self::act(this, |race| {
            race.library()
                .records()
                .run_store()
                .map(|run_store| run_store.first_path())
        });
        to_gstring(&path.unwrap_or_default())
    }

    /// Keeps a copy of the ghost at `path` as this level's rival, and clears `rival_ghost_path`. The
    /// errors are those of `GhostData.load()`, and `ERR_INVALID_DATA` for another level's ghost.
    #[func(gd_self)]
    fn import_ghost(this: Gd<Self>, path: GString) -> Error {
        Self::act(this, |race| {
            let result = race.library().import(&path);
            if result.is_ok() {
                race.rival_ghost_path = GString::new();
                race.news.push_back(PendingSignal::GhostsChanged);
            }
            files::report(result, &mut race.error_message)
        })
    }

    /// Saves the best at `path`, for sharing. Returns `ERR_DOES_NOT_EXIST` if there is none.
    #[func(gd_self)]
    fn export_best(this: Gd<Self>, path: GString) -> Error {
        Self::act(this, |race| {
            let best = race.offer(GhostSource::PersonalBest);
            let best = best.ok_or_else(|| {
                Failure::new(Error::ERR_DOES_NOT_EXIST, "this level has no best yet")
            });
            let result = best
                .and_then(|best| files::write(&path, &best.document().write(&files::limits())?));
            files::report(result, &mut race.error_message)
        })
    }

    /// Returns why the last `import_ghost()` or `export_best()` failed, or an empty string.
    #[func]
    fn get_error_message(&self) -> GString {
        self.error_message.clone()
    }

    /// Lists the `.ghost` files in `folder` from their headers alone, fastest first. Each dictionary
    /// has `path`, `level_id`, `level_revision`, `time`, `duration`, `metadata`, `has_replay` and
    /// `error`. Files whose header cannot be read come last, with the cause in `error`.
    #[func]
    fn list_ghosts(folder: GString) -> Array<VarDictionary> {
        let folder = DiskFolder(folder);
        let names = folder
            .file_names()
            .into_iter()
            .filter(|name| name.to_ascii_lowercase().ends_with(".ghost"));
        let mut files: Vec<_> = names
            .map(|name| folder.file(&name))
            .map(|path| (ghost_header(&path), path))
            .collect();
        let time = |header: &Result<Header, Failure>| {
            header.as_ref().map_or(f64::INFINITY, Header::lap_time)
        };
        files.sort_by(|a, b| time(&a.0).total_cmp(&time(&b.0)));
        files
            .into_iter()
            .map(|(header, path)| listing(&path, header))
            .collect()
    }

    /// Saves the player's choice of `source` for every race to come. A `GhostPicker` calls this.
    #[func]
    fn remember_source(source: i64) -> Error {
        let remembered = GhostSource::from_constant(source).map(GhostSource::remember);
        remembered.map_or(Error::ERR_INVALID_PARAMETER, |result| {
            result.err().map_or(Error::OK, |failure| failure.code)
        })
    }

    /// Returns the choice that `remember_source()` saved, or else `SOURCE_PERSONAL_BEST`.
    #[func]
    fn get_remembered_source() -> i64 {
        GhostSource::remembered().unwrap_or_default() as i64
    }
}

impl GhostRace {
    /// The level's ghosts, read again if a property that names them has changed.
    pub(super) fn library(&mut self) -> &mut GhostLibrary {
        let places = LibraryPaths {
            level_id: self.level_id.clone(),
            level_revision: self.level_revision,
            persist: self.persist_best,
            directory: self.save_directory.clone(),
            developer_path: self.developer_ghost_path.clone(),
            rival_path: self.rival_ghost_path.clone(),
        };
        let library = match self.library.take() {
            Some(library) if *library.places() == places => library,
            previous => {
                let level = previous.as_ref().map(|previous| previous.level().clone());
                let library = GhostLibrary::open(places, previous);
                if level.as_ref() != Some(library.level()) {
                    self.lap.report(VoidReason::LevelChanged);
                }
                self.announce(&library);
                library
            }
        };
        self.library.insert(library)
    }

    pub(super) fn reset_library(&mut self) {
        let had_best = self.offer(GhostSource::PersonalBest).is_some();
        self.library = self
            .library
            .take()
            .map(GhostLibrary::reset)
            .inspect(|library| self.announce(library));
        if had_best && self.offer(GhostSource::PersonalBest).is_none() {
            self.news.push_back(PendingSignal::BestChanged(None));
        }
    }

    /// The ghost that `source` would race.
    pub(super) fn offer(&mut self, source: GhostSource) -> Option<Run> {
        let outdated_will_do = self.race_outdated_ghosts;
        let library = self.library();
        library
            .run(source)
            .filter(|run| outdated_will_do || !library.level().outdates(run))
            .cloned()
    }

    fn announce(&mut self, library: &GhostLibrary) {
        for source in GhostSource::WITH_GHOSTS {
            let refusal = library
                .problem(source)
                .map(|problem| PendingSignal::GhostRefused(source, to_gstring(problem)));
            self.news.extend(refusal);
        }
        self.news.push_back(PendingSignal::GhostsChanged);
        crate::replay::verify::see_race(library.level());
    }
}

fn ghost_header(path: &GString) -> Result<Header, Failure> {
    let header = files::read_header(path)?;
    let no_ghost = || Failure::from(ghost_core::Error::Missing("ghost")).in_file(path);
    header.ghost.map(|_| header).ok_or_else(no_ghost)
}

fn listing(path: &GString, header: Result<Header, Failure>) -> VarDictionary {
    let error = header
        .as_ref()
        .err()
        .map_or_else(GString::new, |failure| to_gstring(&failure.message));
    let header = header.unwrap_or(Header {
        duration: f64::NAN,
        ..Header::default()
    });
    vdict! {
        "path" => path,
        "level_id" => &to_gstring(&header.label.level_id),
        "level_revision" => header.label.level_revision,
        "time" => header.lap_time(),
        "duration" => header.duration,
        "metadata" => &to_dictionary(&header.label.metadata),
        "has_replay" => header.replay,
        "error" => &error,
    }
}
