//! The core's library of one level's ghosts, with its saves, its signals and its `GhostData`.
//!
//! Files are written on a thread, and other races and processes may write the same ones. So the library
//! is read again whenever this process has finished a save, and at a lap's start and finish. Reading
//! costs little, as only headers are decoded, and a file that is unchanged gives the run that is
//! already known.

use ghost_core::Document;
use ghost_core::race::referee::{RaceRequests, RaceSignal};
use ghost_core::race::{
    FileError, GhostLibrary, GhostSource, LazyRun, Level, LevelNaming, LibraryPaths, SaveJob,
};
use godot::global::Error;
use godot::prelude::*;

use super::disk::GodotDisk;
use super::node::GhostRace;
use crate::engine::background::{self, BackgroundTask, PendingSave};
use crate::engine::files::{self, Failure};
use crate::engine::shared_state::SharedState;
use crate::ghost::data::GhostData;

/// [`LibraryPaths`] in Godot's strings, which can be compared on every call without converting them.
#[derive(Clone, PartialEq)]
pub(super) struct LibraryProperties {
    /// The property, or else the name of the scene.
    pub level_id: GString,
    /// Which of those two `level_id` is.
    pub naming: LevelNaming,
    pub level_revision: i64,
    pub persist_best: bool,
    pub save_directory: GString,
    pub developer_ghost_path: GString,
    pub rival_ghost_path: GString,
}

impl LibraryProperties {
    fn to_paths(&self) -> LibraryPaths {
        LibraryPaths {
            level: Level {
                id: self.level_id.to_string(),
                revision: self.level_revision,
                naming: self.naming,
            },
            persist: self.persist_best,
            directory: self.save_directory.to_string(),
            developer_path: self.developer_ghost_path.to_string(),
            rival_path: self.rival_ghost_path.to_string(),
        }
    }
}

/// What one `GhostSource` offers. Two are compared to find out whether scripts must be told.
#[derive(PartialEq)]
struct SourceState {
    run: Option<LazyRun>,
    /// Why a file for it was refused.
    problem: Option<FileError>,
}

/// The ghosts of the level that a race is on, kept in step with its properties and with the disk.
pub(super) struct LevelGhosts {
    /// Ranks the level's runs, and says which files to write.
    pub library: GhostLibrary<GodotDisk>,
    /// Those that the library was last given.
    properties: LibraryProperties,
    /// What scripts were last told of each source, in the order of `GhostSource::WITH_GHOSTS`.
    /// `None` has a source announced again.
    announced: [Option<SourceState>; 3],
    /// Lets a script see the same `GhostData` each time that it asks for a run.
    wrapped: Vec<(LazyRun, Gd<GhostData>)>,
    /// This race's latest save, until its result has been taken.
    save: Option<BackgroundTask<Result<(), FileError>>>,
    /// The task of [`Self::decode_ahead`]. It is kept because dropping it would wait for it.
    decoding: Option<BackgroundTask<()>>,
    /// How many saves this process had finished when the files were last read. `None` if one was
    /// under way.
    seen_saves: Option<u64>,
    /// Whether `rival_ghost_path` has been set since the library was given its paths.
    has_new_rival_file: bool,
}

impl LevelGhosts {
    /// Opens the library that the race's properties name. A verification is told of the level.
    pub fn open(race: &GhostRace) -> Self {
        let properties = race.library_properties();
        let (paths, kind) = (properties.to_paths(), race.standing_kind());
        crate::replay::verify::see_race(&paths.level);
        Self {
            seen_saves: background::finished_saves(),
            library: GhostLibrary::open(GodotDisk, paths, kind, files::limits()),
            properties,
            announced: Default::default(),
            wrapped: Vec::new(),
            has_new_rival_file: false,
            save: None,
            decoding: None,
        }
    }

    /// The library's level, which follows the properties only at an [`update`](Self::update).
    pub fn level(&self) -> &Level {
        &self.library.paths().level
    }

    /// Catches up with the properties, and with the saves of this race and of any other. Returns
    /// whether the level has changed.
    pub fn update(&mut self, race: &GhostRace, requests: &mut RaceRequests) -> bool {
        if self.save.as_ref().is_some_and(BackgroundTask::is_done) {
            self.finish_save(requests);
        }
        // While a save is under way, reading would have to wait for it, so that is put off.
        let saves = background::finished_saves();
        if saves.is_some() && saves != self.seen_saves {
            self.refresh();
        }
        let properties = race.library_properties();
        let has_new_rival_file = std::mem::take(&mut self.has_new_rival_file);
        if self.properties == properties && !has_new_rival_file {
            return false;
        }
        self.properties = properties;
        let paths = self.properties.to_paths();
        let is_other_level = paths.level != *self.level();
        crate::replay::verify::see_race(&paths.level);
        self.library.set_paths(paths);
        is_other_level
    }

    /// Has the rival's file read again at the next update, even if its path is the same.
    pub fn note_new_rival_file(&mut self) {
        self.has_new_rival_file = true;
        self.announced[GhostSource::Rival as usize] = None;
    }

    /// Reads the files again. It waits for a save that is under way.
    pub fn refresh(&mut self) {
        background::wait_for_saves();
        self.seen_saves = background::finished_saves();
        self.library.refresh();
    }

    /// Reads the files again unless that would wait. They are read after the save in any case.
    pub fn refresh_if_idle(&mut self) {
        if background::finished_saves().is_some() {
            self.refresh();
        }
    }

    /// Waits for a save of another race's, which may hold a new best of this level.
    pub fn await_other_races(&mut self) {
        if self.save.is_none() && background::finished_saves().is_none() {
            self.refresh();
        }
    }

    /// Forgets what was never to be saved, and reads and announces everything again.
    pub fn reset(&mut self) {
        self.library.reset();
        self.announced = Default::default();
    }

    /// Queues the signals for what has changed about the sources since the last call.
    pub fn announce(&mut self, requests: &mut RaceRequests) {
        let mut has_changed = false;
        for (source, announced) in GhostSource::WITH_GHOSTS
            .into_iter()
            .zip(&mut self.announced)
        {
            let state = SourceState {
                run: self.library.run(source).cloned(),
                problem: self.library.problem(source),
            };
            let old_problem = announced.as_ref().and_then(|old| old.problem.as_ref());
            // A refused file is announced once, and again only if it is refused for another reason.
            if let Some(problem) = state.problem.as_ref().filter(|&it| Some(it) != old_problem) {
                let reason = problem.to_string();
                requests.emit(RaceSignal::GhostRefused { source, reason });
            }
            has_changed |= announced.as_ref() != Some(&state);
            *announced = Some(state);
        }
        if has_changed {
            requests.emit(RaceSignal::GhostsChanged);
        }
    }

    /// Decodes a ghost on a thread, so that the start of the lap does not have to.
    pub fn decode_ahead(&mut self, run: LazyRun) {
        if !run.ghost().is_ready() {
            self.decoding = Some(BackgroundTask::start(move || _ = run.ghost().get()));
        }
    }

    /// Whether `run` is a lap whose ghost the thread that saves it has yet to finish.
    pub fn is_being_finished(&self, run: &LazyRun) -> bool {
        self.save.is_some() && !run.ghost().is_ready() && self.library.last_run() == Some(run)
    }

    /// The run as a script holds it, or `None` if its file proves to be damaged. The same run gives
    /// the same object each time, so that a script's changes to it last.
    pub fn data(&mut self, run: &LazyRun) -> Option<Gd<GhostData>> {
        if let Some(data) = self.wrapped_data(run) {
            return Some(data);
        }
        let data = if self.is_being_finished(run) {
            // The ghost is left to the thread that saves it, so that asking for it does not stall
            // the finish.
            let rest = Document {
                label: run.label().clone(),
                ghost: None,
                replay: run.replay().ok()?,
            };
            GhostData::from_unfinished(rest, run.ghost().clone(), run.duration())
        } else {
            GhostData::from_document(run.document().ok()?)
        };
        // A run that nothing else holds cannot be asked for again.
        self.wrapped.retain(|(wrapped, _)| wrapped.is_shared());
        self.wrapped.push((run.clone(), data.clone()));
        Some(data)
    }

    /// As [`Self::data`], for a player, which has no use for a replay that is yet to be decoded.
    pub fn data_to_play(&mut self, run: &LazyRun) -> Option<Gd<GhostData>> {
        if run.is_replay_ready() {
            return self.data(run);
        }
        Some(GhostData::from_document(
            run.to_run().ok()?.document().clone(),
        ))
    }

    /// The run with whatever a script has changed in its `GhostData`.
    pub fn edited_document(&self, run: &LazyRun) -> Result<Document, Failure> {
        match self.wrapped_data(run) {
            Some(data) => data.state().document(),
            None => Ok(run.document()?),
        }
    }

    /// Starts a save on a thread. It first waits for the one before it, whose failure goes into
    /// `requests`.
    pub fn save(&mut self, job: SaveJob<GodotDisk>, requests: &mut RaceRequests) {
        if job.is_empty() {
            return;
        }
        self.finish_save(requests);
        let pending = PendingSave::begin();
        let save = move || pending.perform(|| job.perform());
        self.save = Some(BackgroundTask::start(save));
    }

    /// Waits for this race's save, if one is under way, and queues `save_failed` if it has failed.
    pub fn finish_save(&mut self, requests: &mut RaceRequests) {
        if let Some(Err(error)) = self.save.take().map(BackgroundTask::finish) {
            requests.emit(RaceSignal::SaveFailed(error.to_string()));
        }
    }

    /// Copies a file in as the level's rival, and waits until it is written. Fails for a file that
    /// cannot be read, or is another level's.
    pub fn import(&mut self, path: &GString) -> Result<(), Failure> {
        let run = self.level().admit(files::read_document(path)?);
        let run = run.map_err(|error| Failure::from(error).in_file(path))?;
        let run = LazyRun::of_run(&run, files::limits());
        PendingSave::begin()
            .perform(|| self.library.import(run))
            .map_err(|error| Failure::new(Error::ERR_FILE_CANT_WRITE, error.to_string()))?;
        // The caller clears the property too, which must not look like a change to be read.
        self.properties.rival_ghost_path = GString::new();
        Ok(())
    }

    /// The `GhostData` that has been handed out for `run`, if any has.
    fn wrapped_data(&self, run: &LazyRun) -> Option<Gd<GhostData>> {
        let entry = self.wrapped.iter().find(|(wrapped, _)| wrapped == run);
        entry.map(|(_, data)| data.clone())
    }
}

/// Takes a script's `GhostData` as a rival on `level`. A plain recording names no level, and will do.
pub(super) fn admit_rival(data: Option<Gd<GhostData>>, level: &Level) -> Result<LazyRun, Failure> {
    let data = data.filter(|data| data.state().ghost().is_some());
    let no_run = || ghost_core::Error::Invalid("the GhostData holds no run".into());
    let document = data.ok_or_else(no_run)?.state().document()?;
    let run = if document.label.level_id.is_empty() {
        Level::default().admit(document)?
    } else {
        level.admit(document)?
    };
    Ok(LazyRun::of_run(&run, files::limits()))
}
