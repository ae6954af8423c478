//! A level's fastest runs.

use super::{Folder, Level, Run, RunStore};

/// The fastest runs of one level: in memory, and on a shelf if there is one. A run that cannot be
/// saved still counts until the game ends.
#[derive(Debug)]
pub struct BestRuns<F> {
    level: Level,
    run_store: Option<RunStore<F>>,
    /// This revision's runs, fastest first. Of two equal times the earlier comes first.
    ranked: Vec<Run>,
    outdated: Option<Run>,
}

impl<F: Folder> BestRuns<F> {
    /// Begins with what `run_store` holds, or with nothing.
    pub fn new(level: Level, run_store: Option<RunStore<F>>) -> Self {
        let runs = run_store.iter().flat_map(RunStore::runs).cloned();
        let (mut outdated, mut ranked): (Vec<_>, Vec<_>) =
            runs.partition(|run| level.outdates(run));
        ranked.sort_by(|a, b| a.time().total_cmp(&b.time()));
        outdated.sort_by(|a, b| a.time().total_cmp(&b.time()));
        let distance = |run: &Run| run.document().label.level_revision.abs_diff(level.revision);
        let outdated = outdated.into_iter().min_by_key(distance);
        Self {
            level,
            run_store,
            ranked,
            outdated,
        }
    }

    /// The fastest run of this revision; until there is one, that of the nearest other revision.
    pub fn best(&self) -> Option<&Run> {
        self.ranked.first().or(self.outdated.as_ref())
    }

    /// This revision's runs, fastest first.
    pub fn ranked(&self) -> &[Run] {
        &self.ranked
    }

    /// Where they are saved.
    pub fn run_store(&self) -> Option<&RunStore<F>> {
        self.run_store.as_ref()
    }

    /// Keeps a finished lap if it is among the `count` fastest. Returns whether it is the new best,
    /// and whether saving worked.
    pub fn submit(&mut self, run: &Run, count: usize) -> (bool, Result<(), String>) {
        if self.level.outdates(run) {
            return (false, Ok(()));
        }
        let count = count.max(1);
        let rank = self.ranked.partition_point(|kept| !run.beats(kept));
        self.ranked.insert(rank, run.clone());
        self.ranked.truncate(count);
        let saved = self
            .run_store
            .as_mut()
            .map_or(Ok(()), |run_store| run_store.keep_ranked(run, count));
        (rank == 0, saved)
    }
}
