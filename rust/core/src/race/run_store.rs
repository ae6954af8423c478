//! One level's files in one folder.
//!
//! Every step leaves the folder loadable, and only a file that was read as a run of this level is
//! ever replaced. Others are stepped around: the level then uses its next file name.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};

use super::{FileNames, Level, Run};
use crate::{Document, Limits};

/// A folder on some disk. Errors are messages for people.
pub trait Folder {
    /// The name of everything in it. A missing folder is empty.
    fn names(&self) -> Vec<String>;
    /// A file's content.
    fn read(&self, name: &str) -> Result<Vec<u8>, String>;
    /// Replaces a file whole, or leaves it as it was.
    fn write(&mut self, name: &str, bytes: &[u8]) -> Result<(), String>;
    /// Gives a file a name that is free.
    fn rename(&mut self, from: &str, to: &str) -> Result<(), String>;
    /// How a file is named to people.
    fn path(&self, name: &str) -> String;
}

#[derive(Debug)]
struct StoredRun {
    /// Shows whether the file has changed, without decoding it again.
    checksum: Option<u64>,
    content: Result<Run, String>,
}

/// What a folder holds for one level.
#[derive(Debug)]
pub struct RunStore<F> {
    folder: F,
    level: Level,
    names: FileNames,
    limits: Limits,
    slots: BTreeMap<u32, StoredRun>,
}

impl<F: Folder> RunStore<F> {
    /// Reads the level's files.
    pub fn open(folder: F, level: Level, limits: Limits) -> Self {
        let names = FileNames::new(&level.id);
        let mut run_store = Self {
            folder,
            level,
            names,
            limits,
            slots: BTreeMap::new(),
        };
        run_store.survey();
        run_store
    }

    /// Its runs, of any revision, in the order of their files.
    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.slots
            .values()
            .filter_map(|slot| slot.content.as_ref().ok())
    }

    /// Why the first of its files that cannot be used cannot be.
    pub fn problem(&self) -> Option<&str> {
        self.slots
            .values()
            .find_map(|slot| slot.content.as_ref().err().map(String::as_str))
    }

    /// The path of the best or the latest run, whether or not there is one yet.
    pub fn first_path(&self) -> String {
        self.folder.path(&self.names.name(self.first_usable()))
    }

    /// Saves `run` in place of the run that was saved last.
    pub fn keep_latest(&mut self, run: &Run) -> Result<(), String> {
        self.survey();
        while self.reread(self.first_usable()) {}
        self.write(self.first_usable(), run)
    }

    /// Saves `run` if it is among this revision's `count` fastest, in place of the slowest. The
    /// fastest takes the level's first name. Runs of other revisions are kept.
    pub fn keep_ranked(&mut self, run: &Run, count: usize) -> Result<(), String> {
        self.survey();
        let (number, is_fastest) = loop {
            let Some((number, is_fastest)) = self.place(run, count) else {
                return Ok(());
            };
            // Another program may have been at the files since they were read.
            if !self.reread(number) && !self.reread(self.first_usable()) {
                break (number, is_fastest);
            }
        };
        self.write(number, run)?;
        let first = self.first_usable();
        if is_fastest && first != number {
            // The run is safe by now, and loads under any of these names.
            let spare = self.first_free();
            let _ = self
                .rename(first, spare)
                .and_then(|()| self.rename(number, first))
                .and_then(|()| self.rename(spare, number));
        }
        Ok(())
    }

    /// Which file `run` goes to, and whether it is the fastest.
    fn place(&self, run: &Run, count: usize) -> Option<(u32, bool)> {
        let ranked = self.slots.iter().filter_map(|(&number, slot)| {
            slot.content
                .as_ref()
                .ok()
                .filter(|kept| !self.level.outdates(kept))
                .map(|kept| (number, kept))
        });
        let rank = ranked.clone().filter(|(_, kept)| !run.beats(kept)).count();
        let full = ranked.clone().count() >= count;
        let slowest = ranked
            .max_by(|a, b| a.1.time().total_cmp(&b.1.time()))
            .filter(|_| full);
        let number = slowest.map_or_else(|| self.first_free(), |(number, _)| number);
        (rank < count).then_some((number, rank == 0))
    }

    fn first_free(&self) -> u32 {
        (1..)
            .find(|number| !self.slots.contains_key(number))
            .unwrap_or(u32::MAX)
    }

    fn first_usable(&self) -> u32 {
        let usable = |number: &u32| {
            self.slots
                .get(number)
                .is_none_or(|slot| slot.content.is_ok())
        };
        (1..).find(usable).unwrap_or(u32::MAX)
    }

    /// Forgets the files that are gone, and reads those that are new.
    fn survey(&mut self) {
        let present: Vec<u32> = self
            .folder
            .names()
            .iter()
            .filter_map(|name| self.names.number(name))
            .collect();
        self.slots.retain(|number, _| present.contains(number));
        for number in present {
            if !self.slots.contains_key(&number) {
                self.load(number, self.folder.read(&self.names.name(number)));
            }
        }
    }

    /// Reads a known file again, and returns whether it had changed.
    fn reread(&mut self, number: u32) -> bool {
        let Some(slot) = self.slots.get(&number) else {
            return false;
        };
        let bytes = self.folder.read(&self.names.name(number));
        let changed = bytes.as_deref().ok().map(fingerprint) != slot.checksum;
        if changed {
            self.load(number, bytes);
        }
        changed
    }

    fn load(&mut self, number: u32, bytes: Result<Vec<u8>, String>) {
        let checksum = bytes.as_deref().ok().map(fingerprint);
        let content = bytes.and_then(|bytes| {
            let run = Document::read(&bytes, &self.limits)
                .and_then(|document| self.level.admit(document));
            run.map_err(|error| format!("{}: {error}", self.folder.path(&self.names.name(number))))
        });
        self.slots.insert(number, StoredRun { checksum, content });
    }

    fn write(&mut self, number: u32, run: &Run) -> Result<(), String> {
        let bytes = run
            .document()
            .write(&self.limits)
            .map_err(|error| error.to_string())?;
        self.folder.write(&self.names.name(number), &bytes)?;
        self.slots.insert(
            number,
            StoredRun {
                checksum: Some(fingerprint(&bytes)),
                content: Ok(run.clone()),
            },
        );
        Ok(())
    }

    fn rename(&mut self, from: u32, to: u32) -> Result<(), String> {
        if let Some(slot) = self.slots.remove(&from) {
            let renamed = self
                .folder
                .rename(&self.names.name(from), &self.names.name(to));
            self.slots
                .insert(if renamed.is_ok() { to } else { from }, slot);
            renamed?;
        }
        Ok(())
    }
}

/// Not a CRC, as the CRC of data that ends in its own CRC is the same for all data.
fn fingerprint(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}
