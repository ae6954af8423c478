//! What a replay's moments may take as they are played. A writer counts as a reader does.

use super::moment::TickLoad;
use super::{Moment, MomentKind};
use crate::entropy::Coder;
use crate::value::EngineCost;
use crate::{Budget, Error, Result};

/// What is charged for a moment, and for each item and event in it. They pass through memory one by
/// one, so these bound the length of a replay.
pub(super) const MOMENT_CHARGE: usize = 12;
const ITEM_CHARGE: usize = 8;
const EVENT_CHARGE: usize = 32;

/// The memory of an item, in a list that grows by doubling.
const ITEM_BYTES: usize = 32;

/// The [work](crate::Limits::WORK) of each, besides the coder's.
const MOMENT_WORK: u64 = 60;
const ITEM_WORK: u64 = 25;
const EVENT_WORK: u64 = 100;
const KEY_BLOCK_WORK: u64 = 5000;

/// The work of a coded bit. Each byte of code stands for bits that the processor mispredicts.
const BIT_WORK: u64 = 3;
const CODE_BYTE_WORK: u64 = 30;

/// What is charged for setting up a fresh model.
const KEY_BLOCK_CHARGE: usize = 2048;

#[derive(Debug, Clone)]
pub(super) struct MomentBudget {
    pub budget: Budget,
    /// Decoding fails once this much work has been done, also within a moment.
    pub work_allowed: u64,
    tick_rate: u32,
    load: TickLoad,
    /// The memory of the last value of each series.
    model_bytes: usize,
    /// The memory of what came since the last tick, and of what came with it. Playback holds both.
    passing_bytes: [usize; 2],
}

impl MomentBudget {
    /// `budget` has been charged for the rest of the file.
    pub fn new(mut budget: Budget, tick_rate: u32) -> Self {
        budget.start_playback();
        Self {
            budget,
            work_allowed: u64::MAX,
            tick_rate,
            load: TickLoad::default(),
            model_bytes: 0,
            passing_bytes: [0; 2],
        }
    }

    pub fn is_out_of_allowed_work(&self) -> bool {
        self.budget.work_done() > self.work_allowed
    }

    /// Counts what `coder` has done, and fails if it has run out of bytes. Every loop whose length
    /// comes from a file calls this.
    #[inline]
    pub fn count_coding(&mut self, coder: &mut impl Coder) -> Result<()> {
        coder.check()?;
        let coded = coder.take_counts();
        (self.budget).spend_work(coded.bits * BIT_WORK + coded.bytes * CODE_BYTE_WORK)?;
        match self.is_out_of_allowed_work() {
            true => Err(Error::Invalid("the reader has stopped".into())),
            false => Ok(()),
        }
    }

    /// Counts a fresh model, which takes the place of the last.
    pub fn count_key_block(&mut self) -> Result<()> {
        self.passing_bytes[0] += std::mem::take(&mut self.model_bytes);
        self.budget.charge(KEY_BLOCK_CHARGE)?;
        self.budget.spend_work(KEY_BLOCK_WORK)
    }

    #[inline]
    pub fn count_items(&mut self, count: usize) -> Result<()> {
        self.budget.charge(count * ITEM_CHARGE)?;
        self.keep_in_passing(count * ITEM_BYTES)?;
        self.budget.spend_work(count as u64 * ITEM_WORK)
    }

    /// Counts what events take beyond being items.
    pub fn count_events(&mut self, count: usize) -> Result<()> {
        self.budget.charge(count * EVENT_CHARGE)?;
        self.keep_in_passing(count * 2 * size_of::<super::Event>())?;
        self.budget.spend_work(count as u64 * EVENT_WORK)
    }

    /// Notes that a series' last value, of `old_bytes`, gives way to one that has just been kept.
    pub fn replace_value(&mut self, old_bytes: usize, new_bytes: usize) {
        self.model_bytes = self.model_bytes + new_bytes - old_bytes;
        self.passing_bytes[0] += old_bytes;
    }

    /// Counts handing a value to the game. A file can repeat a value for nothing, but the engine
    /// makes it anew each time.
    #[inline]
    pub fn count_engine_copy(&mut self, cost: EngineCost) -> Result<()> {
        self.keep_in_passing(cost.bytes)?;
        self.budget.plan_work(cost.work())
    }

    /// Counts a moment whose content has been counted.
    #[inline]
    pub fn end_moment(&mut self, moment: &Moment) -> Result<()> {
        self.budget.charge(MOMENT_CHARGE)?;
        self.budget.spend_work(MOMENT_WORK)?;
        if moment.kind == MomentKind::Tick {
            let [latest, older] = self.passing_bytes;
            self.budget.release(older);
            self.passing_bytes = [0, latest];
            self.budget.pass_ticks(1, self.tick_rate);
        }
        Ok(())
    }

    /// Fails if `moment` would put too many moments or events between two ticks.
    #[inline]
    pub fn count_load(&mut self, moment: &Moment) -> Result<()> {
        self.load.count(moment)
    }

    #[inline]
    fn keep_in_passing(&mut self, bytes: usize) -> Result<()> {
        self.passing_bytes[0] = self.passing_bytes[0].saturating_add(bytes);
        self.budget.keep(bytes)
    }
}
