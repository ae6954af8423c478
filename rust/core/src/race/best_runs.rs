//! A level's fastest runs of one kind.

use super::run_store::RunStore;
use super::{Disk, LazyRun, Level};

/// The fastest runs: those in the store, if there is one, and those that are only in memory.
#[derive(Debug)]
pub struct BestRuns<D> {
    level: Level,
    store: Option<RunStore<D>>,
    /// Runs that the store does not have: they are being saved, could not be, or are not meant to be.
    unsaved: Vec<LazyRun>,
    /// The fastest run that was saved with no level. It may be another level's, so it is raced
    /// while there is nothing else, and never has to be beaten.
    unnamed: Option<LazyRun>,
}

impl<D: Disk> BestRuns<D> {
    /// Begins with what `store` holds, or with nothing.
    pub fn open(level: Level, store: Option<RunStore<D>>) -> Self {
        let unnamed = store.as_ref().and_then(|store| store.unnamed(&[]));
        let mut best_runs = Self {
            unnamed: unnamed.and_then(|store| {
                let fastest = store.runs().min_by(|a, b| a.time().total_cmp(&b.time()));
                fastest.cloned()
            }),
            level,
            store,
            unsaved: Vec::new(),
        };
        best_runs.refresh();
        best_runs
    }

    /// Reads the store's files again.
    pub fn refresh(&mut self) {
        if let Some(store) = &mut self.store {
            store.refresh(&self.unsaved);
            self.unsaved
                .retain(|run| store.runs().all(|stored| stored != run));
        }
    }

    /// The fastest run of this revision. Of two equal times the earlier counts.
    pub fn best(&self) -> Option<&LazyRun> {
        self.current()
            .reduce(|best, run| if run.beats(best) { run } else { best })
    }

    /// The fastest run of the nearest other revision, or else the one with no level.
    pub fn outdated_best(&self) -> Option<&LazyRun> {
        let distance = |run: &LazyRun| run.label().level_revision.abs_diff(self.level.revision);
        self.all()
            .filter(|run| self.level.outdates(run.label()))
            .min_by(|a, b| (distance(a).cmp(&distance(b))).then(a.time().total_cmp(&b.time())))
            .or(self.unnamed.as_ref().filter(|run| run.fault().is_none()))
    }

    /// This revision's runs, fastest first.
    pub fn ranked(&self) -> Vec<LazyRun> {
        let mut ranked = Vec::new();
        self.current()
            .for_each(|run| insert_ranked(&mut ranked, run));
        ranked
    }

    /// Where they are saved.
    pub fn store(&self) -> Option<&RunStore<D>> {
        self.store.as_ref()
    }

    /// Counts a finished run, without saving it, and returns whether it is the new best.
    pub fn add(&mut self, run: &LazyRun, count: usize) -> bool {
        let is_best = self.best().is_none_or(|best| run.beats(best));
        if self.current().filter(|kept| !run.beats(kept)).count() < count {
            insert_ranked(&mut self.unsaved, run);
            self.unsaved.truncate(count);
        }
        is_best
    }

    /// Those of every revision that can be raced, the stored ones first.
    fn all(&self) -> impl Iterator<Item = &LazyRun> {
        let unsaved = self.unsaved.iter().filter(|run| run.fault().is_none());
        self.store.iter().flat_map(RunStore::runs).chain(unsaved)
    }

    fn current(&self) -> impl Iterator<Item = &LazyRun> {
        self.all().filter(|run| !self.level.outdates(run.label()))
    }
}

/// Puts `run` behind all that it does not beat, so that of two equal times the earlier leads.
fn insert_ranked(ranked: &mut Vec<LazyRun>, run: &LazyRun) {
    ranked.insert(ranked.partition_point(|kept| !run.beats(kept)), run.clone());
}
