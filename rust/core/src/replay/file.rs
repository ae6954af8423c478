//! A replay's sections in the container.

use std::sync::Arc;

use super::block::Block;
use super::codec::Names;
use super::moment_budget::MOMENT_CHARGE;
use super::unpacker::Unpacker;
use super::{
    BudgetForMoments, Environment, InputSource, PrivateSaves, Replay, ReplayEdition, UserFile,
};
use crate::bytes::{Reader, put};
use crate::container::{Container, FileWriter, kind};
use crate::debug::Journal;
use crate::header::Header;
use crate::{Budget, Error, Limits, Result, Value};

/// The environment, then names. First, and only once.
const HEAD: u8 = 16;
/// More names, in a stream.
pub(super) const NAMES: u8 = 17;
/// Blocks, one after another.
const BLOCKS: u8 = 18;
/// The cue, the user data and the notes.
const EXTRAS: u8 = 19;
/// What version 2 adds to the environment.
const CONDITIONS: u8 = 20;
/// The files of `user://`.
pub(super) const USER_FILES: u8 = 21;
/// What version 3 adds to the environment.
const SURROUNDINGS: u8 = 22;
/// Names for the automatic checks, added to those before.
const CHECKED_NAMES: u8 = 23;
/// What is known of the files of `user://` that did not travel.
const PRIVATE_SAVES: u8 = 30;
/// Entries of the journal, added to those before.
pub(super) const JOURNAL: u8 = 31;

/// Loading stops checking moments once it has done this much [work](Limits::WORK). That covers about
/// an hour of an ordinary game.
const CHECKED_WORK: u64 = 150_000_000;

impl Replay {
    /// The header of a file that holds this replay alone.
    pub fn header(&self) -> Header {
        Header {
            tick_rate: self.environment.tick_rate,
            duration: self.duration(),
            replay: true,
            ..Header::default()
        }
    }

    /// A file that holds this replay alone.
    pub fn to_bytes(&self, limits: &Limits) -> Result<Vec<u8>> {
        let mut writer = FileWriter::default();
        self.write(&mut writer);
        let file = writer.finish(&self.header(), limits)?;
        // The recorder counted the moments, but not what lies in memory beside them.
        if self.user_data.engine_cost().is_large() {
            Self::from_bytes(&file, limits)?;
        }
        Ok(file)
    }

    /// The replay of a file, whatever else it holds.
    pub fn from_bytes(bytes: &[u8], limits: &Limits) -> Result<Self> {
        let mut budget = Budget::new(limits);
        Self::read(&Container::read(bytes, &mut budget)?, &mut budget)
    }

    /// Adds the replay's sections.
    pub fn write(&self, writer: &mut FileWriter) {
        self.write_head(writer);
        write_blocks(self.blocks.iter().map(Arc::as_ref), writer);
        self.write_extras(writer);
    }

    /// Reads the replay's sections, and checks as many moments as is quick. Every moment is checked
    /// again as it is played, and [`check`](Self::check) does them all.
    pub fn read(container: &Container<'_>, budget: &mut Budget) -> Result<Self> {
        let sections = container.sections.iter();
        let mut sections = sections.filter(|section| kind::REPLAY.contains(&section.kind));
        let head = sections.next().ok_or(match container.incomplete {
            true => Error::Truncated,
            false => Error::Missing("replay"),
        })?;
        if head.kind != HEAD {
            return Err(Error::malformed("its replay has no head"));
        }
        let mut reader = Reader::new(&head.bytes);
        let mut replay = Self {
            environment: Environment::read(&mut reader, budget)?,
            incomplete: container.incomplete,
            ..Self::default()
        };
        replay.read_names(&mut reader, budget)?;
        reader.finish()?;

        let mut blocks = Vec::new();
        for section in sections {
            let mut reader = Reader::new(&section.bytes);
            match section.kind {
                NAMES => replay.read_names(&mut reader, budget)?,
                EXTRAS => replay.read_extras(&mut reader, budget)?,
                BLOCKS => replay.read_blocks(&mut reader, &mut blocks, budget)?,
                CONDITIONS if replay.environment.edition != ReplayEdition::First => {
                    return Err(Error::malformed("its replay has its conditions twice"));
                }
                USER_FILES if replay.environment.user_files.is_some() => {
                    return Err(Error::malformed("its replay has its user files twice"));
                }
                CONDITIONS => replay.environment.read_conditions(&mut reader, budget)?,
                USER_FILES => {
                    let files = UserFile::read_all(&mut reader, budget)?;
                    replay.environment.user_files = Some(Arc::new(files));
                }
                PRIVATE_SAVES => {
                    replay.environment.private_saves = PrivateSaves::read(&mut reader)?
                }
                SURROUNDINGS => replay.environment.read_surroundings(&mut reader, budget)?,
                CHECKED_NAMES => replay.read_checked_names(&mut reader, budget)?,
                JOURNAL => replay.journal.read_more(&mut reader, budget)?,
                HEAD => return Err(Error::malformed("its replay has two heads")),
                other => return Err(Error::NewerSection(other)),
            }
            reader.finish()?;
        }
        check_length(&blocks, replay.environment.tick_rate, budget)?;
        replay.blocks = blocks.into();
        replay.budget = BudgetForMoments(budget.clone());
        Unpacker::new(&replay, 0).check(CHECKED_WORK.saturating_sub(budget.work_done() / 4))?;
        Ok(replay)
    }

    pub(super) fn write_head(&self, writer: &mut FileWriter) {
        let mut head = Vec::new();
        self.environment.write(&mut head);
        self.write_names(Names::default(), &mut head);
        writer.section(HEAD, &head);
        if self.environment.rules().has_conditions {
            let mut conditions = Vec::new();
            self.environment.write_conditions(&mut conditions);
            writer.section(CONDITIONS, &conditions);
        }
        if self.environment.edition >= ReplayEdition::Third {
            let mut surroundings = Vec::new();
            self.environment.write_surroundings(&mut surroundings);
            writer.section(SURROUNDINGS, &surroundings);
        }
        self.write_checked_names(0, writer);
        if let Some(files) = &self.environment.user_files {
            let mut out = Vec::new();
            UserFile::write_all(files, &mut out);
            writer.section(USER_FILES, &out);
        }
        if self.environment.private_saves.says_anything() {
            let mut out = Vec::new();
            self.environment.private_saves.write(&mut out);
            writer.section(PRIVATE_SAVES, &out);
        }
        if self.journal != Journal::default() {
            self.write_journal(0, writer);
        }
    }

    /// Adds the journal's entries from `first` on.
    pub(super) fn write_journal(&self, first: usize, writer: &mut FileWriter) {
        let mut out = Vec::new();
        self.journal.write(first, &mut out);
        writer.section(JOURNAL, &out);
    }

    pub(super) fn write_names(&self, written: Names, out: &mut Vec<u8>) {
        let sources = &self.sources[written.sources..];
        put(out, &sources.len());
        sources.iter().for_each(|source| source.write(out));
        put(out, &self.keys[written.keys..]);
    }

    /// Adds the names of the automatic checks that follow the first `written`, if there are any.
    pub(super) fn write_checked_names(&self, written: usize, writer: &mut FileWriter) {
        if self.checked_names.len() > written {
            let mut out = Vec::new();
            put(&mut out, &self.checked_names[written..]);
            writer.section(CHECKED_NAMES, &out);
        }
    }

    fn read_checked_names(&mut self, reader: &mut Reader<'_>, budget: &mut Budget) -> Result<()> {
        let names = reader.list(budget, Reader::string)?;
        Arc::make_mut(&mut self.checked_names).extend(names);
        Ok(())
    }

    fn read_names(&mut self, reader: &mut Reader<'_>, budget: &mut Budget) -> Result<()> {
        self.sources.extend(reader.list(budget, InputSource::read)?);
        self.keys.extend(reader.list(budget, Reader::string)?);
        let most = self.sources.len().max(self.keys.len());
        budget.limits().check_channels(most as u64)
    }

    pub(super) fn write_extras(&self, writer: &mut FileWriter) {
        if self.cue == 0
            && !self.incomplete
            && self.user_data == Value::Nil
            && self.notes.is_empty()
        {
            return;
        }
        let mut out = Vec::new();
        put(&mut out, &(self.incomplete, self.cue));
        self.user_data.write(&mut out);
        put(&mut out, &self.notes.len());
        for (key, value) in &self.notes {
            put(&mut out, key.as_str());
            value.write(&mut out);
        }
        writer.section(EXTRAS, &out);
    }

    fn read_extras(&mut self, reader: &mut Reader<'_>, budget: &mut Budget) -> Result<()> {
        self.incomplete |= reader.get::<bool>()?;
        self.cue = reader.get()?;
        self.user_data = Value::read(reader, budget)?;
        self.notes = reader.list(budget, |reader, budget| {
            Ok((reader.string(budget)?, Value::read(reader, budget)?))
        })?;
        Ok(())
    }

    fn read_blocks(
        &self,
        reader: &mut Reader<'_>,
        blocks: &mut Vec<Arc<Block>>,
        budget: &mut Budget,
    ) -> Result<()> {
        while !reader.rest().is_empty() {
            let block = Block::read(reader, self.sources.len(), budget)?;
            if blocks.is_empty() && block.start.is_none() {
                return Err(Error::malformed("its replay starts in the middle"));
            }
            blocks.push(Arc::new(block));
        }
        Ok(())
    }
}

/// Checks what the blocks state of themselves, which needs no decoding.
fn check_length(blocks: &[Arc<Block>], tick_rate: u32, budget: &Budget) -> Result<()> {
    let ticks: f64 = blocks.iter().map(|block| f64::from(block.ticks)).sum();
    budget
        .limits()
        .check_seconds(ticks / f64::from(tick_rate))?;
    let charges = blocks.iter().map(|it| it.moments as usize * MOMENT_CHARGE);
    (budget.limits()).check_decoded_bytes(charges.fold(budget.used(), usize::saturating_add))
}

pub(super) fn write_blocks<'a>(blocks: impl Iterator<Item = &'a Block>, writer: &mut FileWriter) {
    let mut out = Vec::new();
    blocks.for_each(|block| block.write(&mut out));
    if !out.is_empty() {
        writer.stored(BLOCKS, &out);
    }
}
