//! The writing that follows a run, apart from the library so that another thread can do it.

use super::run_store::RunStore;
use super::{Disk, FileError, LazyRun};

/// Saves one run wherever it belongs.
#[derive(Debug)]
#[must_use = "nothing is saved until it is performed"]
pub struct SaveJob<D> {
    pub(super) run: LazyRun,
    /// With how many runs the store keeps.
    pub(super) bests: Option<(RunStore<D>, usize)>,
    pub(super) last_run: Option<RunStore<D>>,
    pub(super) attempts: Option<(RunStore<D>, usize)>,
}

impl<D: Disk> SaveJob<D> {
    /// Whether there is nothing to write, and no ghost to finish.
    pub fn is_empty(&self) -> bool {
        let has_store = self.bests.is_some() || self.last_run.is_some() || self.attempts.is_some();
        !has_store && self.run.ghost().is_ready()
    }

    /// Finishes the ghost and writes the files. One that fails does not keep the others from being
    /// tried, and the first failure is returned.
    pub fn perform(self) -> Result<(), FileError> {
        let run = &self.run;
        // Even with nothing to write, this spares the thread that will race the ghost.
        let _ = run.ghost().get();
        let results = [
            (self.bests).map(|(mut store, count)| store.keep_ranked(run, count)),
            self.last_run.map(|mut store| store.keep_latest(run)),
            (self.attempts).map(|(mut store, count)| store.append(run, count)),
        ];
        results.into_iter().flatten().collect()
    }
}
