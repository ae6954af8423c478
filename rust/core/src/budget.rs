//! Counting the memory and the work that one file takes.

use crate::limits::{check, size_text};
use crate::{Limits, Result};

/// What is left of the [`Limits`] for one file. Readers charge it before they allocate.
#[derive(Debug, Clone)]
pub struct Budget {
    limits: Limits,
    /// All that was decoded, also what has been dropped again.
    used: usize,
    /// What is in memory at once, here and in the engine.
    kept: usize,
    /// The engine's wasted steps in hash tables, over all that stays.
    probes: u64,
    /// The [work](Limits::WORK) that has been done.
    work_done: u64,
    /// The work, done or planned, that no ticks have made up for.
    work_backlog: u64,
}

impl Budget {
    /// A full budget.
    pub fn new(limits: &Limits) -> Self {
        Self {
            limits: *limits,
            used: 0,
            kept: 0,
            probes: 0,
            work_done: 0,
            work_backlog: 0,
        }
    }

    /// The limits that it was made from.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The bytes charged so far.
    pub fn used(&self) -> usize {
        self.used
    }

    /// Takes `bytes` from the budget, for memory that is soon given back.
    #[inline]
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        let used = self.used.saturating_add(bytes);
        self.limits.check_decoded_bytes(used)?;
        self.used = used;
        Ok(())
    }

    /// Charges for `count` items and the allocator's own share, and returns a vector with room.
    pub fn vec<T>(&mut self, count: usize) -> Result<Vec<T>> {
        self.charge_block(count.saturating_mul(size_of::<T>()))?;
        Ok(Vec::with_capacity(count))
    }

    /// Charges for one allocation of `bytes` that stays, with the allocator's own share.
    pub fn charge_block(&mut self, bytes: usize) -> Result<()> {
        const ALLOCATOR_SHARE: usize = 32;
        if bytes == 0 {
            return Ok(());
        }
        let bytes = bytes.saturating_add(ALLOCATOR_SHARE);
        self.charge(bytes)?;
        self.keep(bytes)?;
        self.spend_work(bytes as u64)
    }

    /// Charges for a name, and for the engine's copy of it at four bytes a character.
    pub fn charge_name(&mut self, name: &str) -> Result<()> {
        check(name.len() <= Limits::NAME_BYTES, "name length", || {
            size_text(Limits::NAME_BYTES)
        })?;
        self.charge_block(5 * name.len())
    }

    /// Returns the bytes charged so far, and counts from 0 again.
    pub(crate) fn take_used(&mut self) -> usize {
        std::mem::take(&mut self.used)
    }

    /// Charges for the engine's searching in hash tables.
    pub(crate) fn charge_probes(&mut self, probes: u64) -> Result<()> {
        self.probes = self.probes.saturating_add(probes);
        self.limits.check_probes(self.probes)
    }

    /// The bytes that are in memory at once.
    pub(crate) fn kept(&self) -> usize {
        self.kept
    }

    /// Counts memory as staying until it is [released](Self::release).
    #[inline]
    pub(crate) fn keep(&mut self, bytes: usize) -> Result<()> {
        self.kept = self.kept.saturating_add(bytes);
        self.limits.check_decoded_bytes(self.kept)
    }

    /// Gives back memory that was [kept](Self::keep).
    pub(crate) fn release(&mut self, bytes: usize) {
        self.kept = self.kept.saturating_sub(bytes);
    }

    /// The work that has been [spent](Self::spend_work).
    pub(crate) fn work_done(&self) -> u64 {
        self.work_done
    }

    /// Counts work that the reader does now.
    #[inline]
    pub(crate) fn spend_work(&mut self, work: u64) -> Result<()> {
        self.work_done = self.work_done.saturating_add(work);
        self.plan_work(work)
    }

    /// Counts work that the engine will do, such as making a value in a tick of playback.
    #[inline]
    pub(crate) fn plan_work(&mut self, work: u64) -> Result<()> {
        self.work_backlog = self.work_backlog.saturating_add(work);
        self.limits.check_work(self.work_backlog)
    }

    /// Forgets the work so far, since playback comes at another time than loading.
    pub(crate) fn start_playback(&mut self) {
        (self.work_done, self.work_backlog) = (0, 0);
    }

    /// Takes off the work that fits into `ticks` ticks of playback. Slow ticks count as sixtieths of
    /// a second, since their work still comes within one frame.
    #[inline]
    pub(crate) fn pass_ticks(&mut self, ticks: u32, tick_rate: u32) {
        let each = Limits::WORK_EACH_SECOND / tick_rate.max(60);
        let work = u64::from(each) * u64::from(ticks);
        self.work_backlog = self.work_backlog.saturating_sub(work);
    }
}
