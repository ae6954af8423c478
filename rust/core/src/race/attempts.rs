//! A level's latest runs, whether or not they were finished.

use super::run_store::RunStore;
use super::{Disk, LazyRun};

/// The latest attempts, oldest first: those in the store, and then those that are only in memory.
#[derive(Debug)]
pub struct Attempts<D> {
    store: Option<RunStore<D>>,
    /// Those made since the store was last read.
    recent: Vec<LazyRun>,
}

impl<D: Disk> Attempts<D> {
    /// Reads nothing yet: most games never ask for the old attempts.
    pub fn new(store: Option<RunStore<D>>) -> Self {
        Self {
            store,
            recent: Vec::new(),
        }
    }

    /// Where they are saved.
    pub fn store(&self) -> Option<&RunStore<D>> {
        self.store.as_ref()
    }

    /// Counts an attempt, without saving it.
    pub fn add(&mut self, run: &LazyRun, count: usize) {
        self.recent.push(run.clone());
        self.recent.drain(..self.recent.len().saturating_sub(count));
    }

    /// Reads the store's files, and returns the latest `count` attempts.
    pub fn latest(&mut self, count: usize) -> Vec<LazyRun> {
        let mut runs = Vec::new();
        if let Some(store) = &mut self.store {
            store.refresh(&self.recent);
            runs.extend(store.runs().cloned());
            // Whatever is older than a stored attempt was saved too, and may be deleted by now.
            let last_stored = self.recent.iter().rposition(|run| runs.contains(run));
            self.recent
                .drain(..last_stored.map_or(0, |index| index + 1));
        }
        runs.extend_from_slice(&self.recent);
        runs.split_off(runs.len().saturating_sub(count))
    }
}
