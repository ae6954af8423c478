//! One level's files in one folder.
//!
//! Every step leaves the folder loadable, and only a file that was read as a run of this level is
//! ever replaced. Others are stepped around: the level then uses its next file name.

use std::collections::{BTreeMap, BTreeSet};

use super::disk::join;
use super::file_name::FileNames;
use super::{Disk, FileError, LazyRun, Level, RunKind};
use crate::Limits;

/// What a folder holds of one kind of run, for one level.
#[derive(Clone, Debug)]
pub struct RunStore<D> {
    disk: D,
    folder: String,
    level: Level,
    kind: RunKind,
    names: FileNames,
    limits: Limits,
    /// By the number in the file's name.
    files: BTreeMap<u32, Result<LazyRun, FileError>>,
}

impl<D: Disk> RunStore<D> {
    /// A store that has read nothing yet.
    pub fn new(disk: D, folder: String, level: Level, kind: RunKind, limits: Limits) -> Self {
        Self {
            names: FileNames::new(&level.id).of_kind(kind),
            disk,
            folder,
            level,
            kind,
            limits,
            files: BTreeMap::new(),
        }
    }

    /// For a level that is named after its scene: the files in this folder that name no level.
    /// `known` is as for [`refresh`](Self::refresh).
    pub fn unnamed(&self, known: &[LazyRun]) -> Option<Self> {
        let (disk, folder) = (self.disk.clone(), self.folder.clone());
        let mut store = Self::new(disk, folder, self.level.unnamed()?, self.kind, self.limits);
        store.refresh(known);
        Some(store)
    }

    /// The path of the file that holds `run`, if one does.
    pub fn path_of(&self, run: &LazyRun) -> Option<String> {
        let (number, _) = self.numbered_runs().find(|(_, stored)| *stored == run)?;
        Some(self.path(number))
    }

    /// Reads the files as they are now. One that holds a run already known, to the store or in
    /// `driven`, gives that same run, with whatever has been decoded of it.
    pub fn refresh(&mut self, driven: &[LazyRun]) {
        let stored = std::mem::take(&mut self.files).into_values().flatten();
        let mut known: Vec<_> = stored.chain(driven.iter().cloned()).collect();
        let mut numbers = self.listed_numbers();
        // A listing can be empty or stale, so the name after each file is tried as well. No name
        // is then taken for free without having been asked for.
        numbers.insert(1);
        while let Some(number) = numbers.pop_first() {
            let file = self.read(number, &mut known);
            if matches!(file, Err(FileError::NotFound(_))) {
                continue;
            }
            // A disk that refuses every name must not be asked for ever.
            let is_refused = matches!(file, Err(FileError::System(_)));
            let follows_refusal = matches!(
                self.files.get(&(number - 1)),
                Some(Err(FileError::System(_)))
            );
            if !(is_refused && follows_refusal) {
                numbers.extend(number.checked_add(1));
            }
            self.files.insert(number, file);
        }
    }

    /// Its runs, of any revision, in the order of their files.
    pub fn runs(&self) -> impl Iterator<Item = &LazyRun> {
        self.numbered_runs().map(|(_, run)| run)
    }

    /// Why the first of its files that cannot be used cannot be.
    pub fn problem(&self) -> Option<FileError> {
        self.files.iter().find_map(|(&number, file)| match file {
            Ok(run) => Some(FileError::content(&self.path(number))(run.fault()?.clone())),
            Err(error) => Some(error.clone()),
        })
    }

    /// The path of the best or the latest run, whether or not there is one yet.
    pub fn first_path(&self) -> String {
        self.path(self.first_usable())
    }

    /// Whether `run` is among this revision's `count` fastest, as the files were last read.
    pub fn would_rank(&self, run: &LazyRun, count: usize) -> bool {
        self.place(run, count).is_some()
    }

    /// Saves `run` in place of the run that was saved last.
    pub fn keep_latest(&mut self, run: &LazyRun) -> Result<(), FileError> {
        let _lock = self.lock_for(run)?;
        self.refresh(&[]);
        while !self.may_replace(self.first_usable()) {}
        self.write(self.first_usable(), run)
    }

    /// Saves `run` if it is among this revision's `count` fastest, in place of the slowest. The
    /// fastest takes the level's first name. Runs of other revisions are kept.
    pub fn keep_ranked(&mut self, run: &LazyRun, count: usize) -> Result<(), FileError> {
        // Another process must not save between the reading and the writing.
        let _lock = self.lock_for(run)?;
        self.refresh(&[]);
        let (number, is_fastest) = loop {
            match self.place(run, count) {
                None => return Ok(()),
                Some(place) if self.may_replace(place.0) => break place,
                Some(_) => {}
            }
        };
        self.write(number, run)?;
        let first = self.first_usable();
        if is_fastest && first != number {
            // The run is safe by now, and loads under any of these names.
            let [first, spare, own] = [first, self.first_free(), number].map(|it| self.path(it));
            let _ = (self.disk.rename(&first, &spare))
                .and_then(|()| self.disk.rename(&own, &first))
                .and_then(|()| self.disk.rename(&spare, &own));
        }
        Ok(())
    }

    /// Saves `run` after all the others, and deletes all but the latest `count`. It reads only the
    /// files that it deletes, as there may be hundreds.
    pub fn append(&mut self, run: &LazyRun, count: usize) -> Result<(), FileError> {
        let _lock = self.lock_for(run)?;
        let mut numbers = self.listed_numbers();
        let mut next = numbers.last().map_or(1, |last| last.saturating_add(1));
        loop {
            match self.disk.read(&self.path(next)) {
                Err(FileError::NotFound(_)) => break,
                Ok(_) if next < u32::MAX => next += 1,
                Ok(_) => return Err(FileError::System(self.path(next) + ": no name is free")),
                Err(error) => return Err(error),
            }
        }
        self.write(next, run)?;
        numbers.insert(next);
        for &oldest in numbers.iter().rev().skip(count) {
            if self.read(oldest, &mut Vec::new()).is_ok() {
                self.disk.remove(&self.path(oldest))?;
            }
        }
        Ok(())
    }

    /// The file is encoded first, so that the lock is held only briefly.
    fn lock_for(&self, run: &LazyRun) -> Result<D::Lock, FileError> {
        run.file().map_err(FileError::content(&self.path(1)))?;
        self.disk.lock(&self.folder)
    }

    /// Which file `run` goes to, and whether it is the fastest.
    fn place(&self, run: &LazyRun, count: usize) -> Option<(u32, bool)> {
        let ranked = || {
            self.numbered_runs()
                .filter(|(_, kept)| !self.level.outdates(kept.label()))
        };
        let rank = ranked().filter(|(_, kept)| !run.beats(kept)).count();
        let number = match ranked().max_by(|(_, a), (_, b)| a.time().total_cmp(&b.time())) {
            Some((slowest, _)) if ranked().count() >= count => slowest,
            _ => self.first_free(),
        };
        (rank < count).then_some((number, rank == 0))
    }

    /// A header alone does not show that a file can be read. One that cannot is from now on stepped
    /// around, so asking again finds another.
    fn may_replace(&self, number: u32) -> bool {
        let file = self.files.get(&number);
        file.is_none_or(|file| file.as_ref().is_ok_and(|run| run.ghost().get().is_ok()))
    }

    fn numbered_runs(&self) -> impl Iterator<Item = (u32, &LazyRun)> {
        let runs = self.files.iter();
        runs.filter_map(|(&number, file)| Some((number, file.as_ref().ok()?)))
            .filter(|(_, run)| run.fault().is_none())
    }

    /// The lowest number that no file has, readable or not.
    fn first_free(&self) -> u32 {
        (1..)
            .find(|number| !self.files.contains_key(number))
            .unwrap_or(u32::MAX)
    }

    /// The lowest number that is free or holds a run of ours: where the best or the latest belongs.
    fn first_usable(&self) -> u32 {
        let first_run = self.numbered_runs().next().map(|(number, _)| number);
        first_run.unwrap_or(u32::MAX).min(self.first_free())
    }

    /// Those of this level's files, as far as the folder's listing shows them.
    fn listed_numbers(&self) -> BTreeSet<u32> {
        let names = self.disk.names(&self.folder);
        let numbers = names.iter().filter_map(|name| self.names.number(name));
        numbers.collect()
    }

    fn path(&self, number: u32) -> String {
        join(&self.folder, &self.names.name(number))
    }

    /// One file. If it is that of a run in `known`, that run is taken from there.
    fn read(&self, number: u32, known: &mut Vec<LazyRun>) -> Result<LazyRun, FileError> {
        let path = self.path(number);
        let bytes = self.disk.read(&path)?;
        match known.iter().position(|run| run.is_file(&bytes)) {
            Some(index) => Ok(known.remove(index)),
            None => {
                LazyRun::of_file(bytes, &self.level, self.limits).map_err(FileError::content(&path))
            }
        }
    }

    fn write(&mut self, number: u32, run: &LazyRun) -> Result<(), FileError> {
        let path = self.path(number);
        let file = run.file().map_err(FileError::content(&path))?;
        self.disk.write(&path, file)?;
        self.files.insert(number, Ok(run.clone()));
        Ok(())
    }
}
