//! The core's library of one level's ghosts, with its saves, its signals and its `GhostData`.

use ghost_core::Document;
use ghost_core::race::{FileError, GhostLibrary, GhostSource, LazyRun, Level, RunKind, SaveJob};
use godot::global::Error;
use godot::prelude::*;

use super::disk::GodotDisk;
use super::requests::{RaceRequests, RaceSignal};
use super::settings::{LibraryProperties, RaceSettings};
use crate::engine::background::{self, BackgroundTask, PendingSave};
use crate::engine::files::{self, Failure};
use crate::engine::shared_state::SharedState;
use crate::engine::variant::to_gstring;
use crate::ghost::data::GhostData;

/// A source's run and why a file for it was refused.
type SourceState = (Option<LazyRun>, Option<FileError>);

pub(super) struct LevelGhosts {
    pub library: GhostLibrary<GodotDisk>,
    properties: LibraryProperties,
    /// What scripts were last told of each source.
    announced: [Option<SourceState>; 3],
    /// Lets a script see the same `GhostData` each time that it asks for a run.
    wrapped: Vec<(LazyRun, Gd<GhostData>)>,
    save: Option<BackgroundTask<Result<(), FileError>>>,
    decoding: Option<BackgroundTask<()>>,
    /// How many saves this process had finished when the files were last read.
    seen_saves: Option<u64>,
    has_new_rival_file: bool,
}

impl LevelGhosts {
    pub fn open(settings: &RaceSettings) -> Self {
        let (paths, kind) = (
            settings.library.to_paths(),
            RunKind::new(settings.lap_count, false),
        );
        crate::replay::verify::see_race(&paths.level);
        Self {
            seen_saves: background::finished_saves(),
            library: GhostLibrary::open(GodotDisk, paths, kind, files::limits()),
            properties: settings.library.clone(),
            announced: Default::default(),
            wrapped: Vec::new(),
            has_new_rival_file: false,
            save: None,
            decoding: None,
        }
    }

    pub fn level(&self) -> &Level {
        &self.library.paths().level
    }

    /// Catches up with the properties, and with the saves of this race and of any other. Returns
    /// whether the level has changed.
    pub fn update(&mut self, settings: &RaceSettings, requests: &mut RaceRequests) -> bool {
        if self.save.as_ref().is_some_and(BackgroundTask::is_done) {
            self.finish_save(requests);
        }
        let saves = background::finished_saves();
        if saves.is_some() && saves != self.seen_saves {
            self.refresh();
        }
        if self.properties == settings.library && !std::mem::take(&mut self.has_new_rival_file) {
            return false;
        }
        self.properties = settings.library.clone();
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

    /// Forgets what was never to be saved, and reads and announces everything again.
    pub fn reset(&mut self) {
        self.library.reset();
        self.announced = Default::default();
    }

    /// Emits what has changed about the sources since the last call.
    pub fn announce(&mut self, requests: &mut RaceRequests) {
        let mut has_changed = false;
        for (source, announced) in GhostSource::WITH_GHOSTS
            .into_iter()
            .zip(&mut self.announced)
        {
            let state = (
                self.library.run(source).cloned(),
                self.library.problem(source),
            );
            let old_problem = announced.as_ref().and_then(|old| old.1.as_ref());
            if let Some(problem) = state.1.as_ref().filter(|&it| Some(it) != old_problem) {
                let reason = to_gstring(&problem.to_string());
                requests.emit(RaceSignal::GhostRefused(source, reason));
            }
            has_changed |= announced.as_ref() != Some(&state);
            *announced = Some(state);
        }
        if has_changed {
            requests.emit(RaceSignal::GhostsChanged);
        }
    }

    /// The run that `source` has, unless it is outdated and the game wants none of those.
    pub fn run(&self, source: GhostSource, settings: &RaceSettings) -> Option<&LazyRun> {
        let run = self.library.run(source)?;
        (settings.race_outdated_ghosts || !self.level().outdates(run.label())).then_some(run)
    }

    /// The source whose ghost runs, and its run.
    pub fn chosen(&self, settings: &RaceSettings) -> Option<(GhostSource, &LazyRun)> {
        let falls_back =
            settings.source == GhostSource::PersonalBest && settings.fall_back_to_developer;
        let fallback = falls_back.then_some(GhostSource::Developer);
        let mut sources = [settings.source].into_iter().chain(fallback);
        sources.find_map(|source| Some((source, self.run(source, settings)?)))
    }

    /// Decodes a ghost on a thread, so that the start of the lap does not have to.
    pub fn decode_ahead(&mut self, run: Option<LazyRun>) {
        if let Some(run) = run.filter(|run| !run.ghost().is_ready()) {
            self.decoding = Some(BackgroundTask::start(move || _ = run.ghost().get()));
        }
    }

    /// Whether `run` is a lap whose ghost the thread that saves it has yet to finish.
    pub fn is_being_finished(&self, run: &LazyRun) -> bool {
        self.save.is_some() && !run.ghost().is_ready() && self.library.last_run() == Some(run)
    }

    /// The run as a script holds it, or `None` if its file proves to be damaged.
    pub fn data(&mut self, run: &LazyRun) -> Option<Gd<GhostData>> {
        if let Some(data) = self.wrapped_data(run) {
            return Some(data);
        }
        let data = if self.is_being_finished(run) {
            let rest = Document {
                label: run.label().clone(),
                ghost: None,
                replay: run.replay().ok()?,
            };
            GhostData::from_unfinished(rest, run.ghost().clone(), run.duration())
        } else {
            GhostData::from_document(run.document().ok()?)
        };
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

    /// Performs a save, on a thread if `is_long`.
    pub fn save(&mut self, job: SaveJob<GodotDisk>, is_long: bool, requests: &mut RaceRequests) {
        self.finish_save(requests);
        let pending = PendingSave::begin();
        let save = move || pending.perform(|| job.perform());
        if is_long {
            self.save = Some(BackgroundTask::start(save));
        } else {
            report_save(save(), requests);
            self.refresh();
        }
    }

    /// Waits for this race's save, if one is under way, and reports how it went.
    pub fn finish_save(&mut self, requests: &mut RaceRequests) {
        if let Some(save) = self.save.take() {
            report_save(save.finish(), requests);
        }
    }

    /// Copies a file in as the level's rival.
    pub fn import(&mut self, path: &GString) -> Result<(), Failure> {
        let run = self.level().admit(files::read_document(path)?);
        let run = run.map_err(|error| Failure::from(error).in_file(path))?;
        let run = LazyRun::of_run(&run, files::limits());
        PendingSave::begin()
            .perform(|| self.library.import(run))
            .map_err(|error| Failure::new(Error::ERR_FILE_CANT_WRITE, error.to_string()))?;
        self.properties.rival_ghost_path = GString::new();
        Ok(())
    }

    fn wrapped_data(&self, run: &LazyRun) -> Option<Gd<GhostData>> {
        let entry = self.wrapped.iter().find(|(wrapped, _)| wrapped == run);
        entry.map(|(_, data)| data.clone())
    }
}

fn report_save(result: Result<(), FileError>, requests: &mut RaceRequests) {
    if let Err(error) = result {
        requests.emit(RaceSignal::SaveFailed(to_gstring(&error.to_string())));
    }
}
