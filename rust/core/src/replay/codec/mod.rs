//! The model that packs moments. Each function serves both directions: it codes the value that it
//! is given, and leaves there what was coded.
//!
//! [`Model`] codes a moment's kind, then its shape, which says what parts it has, then each part.
//! `events` codes its events, and `values` its captures and its snapshot, whose bytes go through
//! `value_bytes`. Numbers are foretold from their context by `guesses`. The model learns from all
//! that it codes, so moments can be read only in order, from a key block on.

mod events;
mod guesses;
mod value_bytes;
mod values;

use std::sync::Arc;

use super::moment_budget::MomentBudget;
use super::{InputChange, InputReading, Moment, MomentKind, Replay, StateFingerprint};
use crate::entropy::{Bit, Coder};
use crate::{Error, Result};
use events::Events;
use guesses::{Floats, Guesses, Site, context};
use values::{ValueSeries, Values};

/// How many sources and keys have been named so far.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Names {
    pub sources: usize,
    pub keys: usize,
}

impl Names {
    /// For a writer, whose moments are its own.
    pub const ANY: Self = Self {
        sources: 1 << 16,
        keys: 1 << 16,
    };

    /// Those that a finished replay names, which its moments must keep within.
    pub fn of(replay: &Replay) -> Self {
        Self {
            sources: replay.sources.len(),
            keys: replay.keys.len(),
        }
    }
}

/// The parts that a moment may have, as bits of its shape.
const EVENTS: u32 = 1;
const CHANGES: u32 = 2;
/// Some of the changes came after the source had been polled in this moment.
const LATE_CHANGES: u32 = 4;
const CAPTURES: u32 = 8;
const CHECKS: u32 = 16;
/// The checks of the first edition.
const BODIES: u32 = 32;
const SNAPSHOT: u32 = 64;
const FINGERPRINTS: u32 = 128;

/// The most events, changes, captures, checks and bodies in one block.
const BLOCK_ITEMS: usize = 1 << 19;

/// What has been learnt from the moments since the last key block.
#[derive(Debug, Clone, Default)]
pub(super) struct Model {
    /// The kinds of the last four moments, two bits each.
    kinds: u8,
    kind_bits: KindBits,
    guesses: Guesses,
    floats: Floats,
    events: Events,
    values: Values,
    /// The last reading of each source.
    readings: Vec<InputReading>,
    /// The last fingerprint of each key.
    checks: Vec<u16>,
    /// Whether a check differs from its last. Keys that are 16 apart share a model.
    check_changed: [Bit; 16],
    /// Each body's last fingerprint, and whether that was a change.
    bodies: Vec<(u8, bool)>,
    /// Whether a body changes, by whether it did last time.
    body_changed: [Bit; 2],
    /// The slot of the last state fingerprint that was not a total.
    last_fingerprint_slot: u32,
    /// What the open block has used of [`BLOCK_ITEMS`].
    items: usize,
}

/// For each history of kinds, the models of whether the next is a tick, else a frame, else an
/// event.
#[derive(Debug, Clone)]
struct KindBits([[Bit; 3]; 256]);

impl Default for KindBits {
    fn default() -> Self {
        Self([Default::default(); 256])
    }
}

/// The entry at `index`, for which the list grows.
fn entry<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if index >= list.len() {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}

/// A decoded source or key, if it is one of the `count` that the replay names.
fn known(index: u32, count: usize) -> Result<u16> {
    let known = u16::try_from(index).ok();
    known
        .filter(|&index| usize::from(index) < count)
        .ok_or_else(|| Error::malformed("its replay uses a name that it does not have"))
}

impl Model {
    // Each inlined copy is thousands of stores, and 60 kB of WebAssembly.
    /// The model at a key block.
    #[inline(never)]
    pub fn untaught() -> Self {
        Self::default()
    }

    /// A new block goes on with what has been learnt, and has its own count of items.
    pub fn start_block(&mut self) {
        self.items = 0;
    }

    /// Whether a writer should start another block.
    pub fn is_block_full(&self) -> bool {
        self.items > BLOCK_ITEMS / 16
    }

    /// Codes a moment. A decoder gives an empty one.
    pub fn moment(
        &mut self,
        coder: &mut impl Coder,
        moment: &mut Moment,
        names: Names,
        budget: &mut MomentBudget,
    ) -> Result<()> {
        moment.kind = self.kind(coder, moment.kind);
        let kind = moment.kind as u32;
        let shape = self.shape(coder, moment);
        // The context of the changes: the moment's last event, or else its kind.
        let mut cause = kind;
        if shape & EVENTS != 0 {
            let count = self.count(coder, context(EVENTS, kind), moment.events.len(), budget)?;
            budget.count_events(count)?;
            for index in 0..count {
                cause = self.event(coder, entry(&mut moment.events, index), budget)?;
                budget.count_coding(coder)?;
            }
        }
        if shape & CHANGES != 0 {
            self.changes(coder, &mut moment.changes, cause, shape, names, budget)?;
        }
        if shape & CAPTURES != 0 {
            self.captures(coder, moment, names, budget)?;
        }
        if shape & CHECKS != 0 {
            self.checks(coder, moment, names, budget)?;
        }
        if shape & BODIES != 0 {
            self.bodies(coder, &mut moment.bodies, budget)?;
        }
        if shape & SNAPSHOT != 0 {
            let snapshot = moment.snapshot.get_or_insert_default();
            (self.values).code(coder, ValueSeries::Snapshot, snapshot, budget)?;
        }
        if shape & FINGERPRINTS != 0 {
            self.fingerprints(coder, &mut moment.fingerprints, budget)?;
        }
        budget.count_coding(coder)?;
        budget.end_moment(moment)
    }

    /// Codes what the moment is, by the kinds of the last four.
    fn kind(&mut self, coder: &mut impl Coder, kind: MomentKind) -> MomentKind {
        const BEFORE_SKIP: [MomentKind; 3] =
            [MomentKind::Tick, MomentKind::Frame, MomentKind::Event];
        let bits = &mut self.kind_bits.0[usize::from(self.kinds)];
        let mut choices = BEFORE_SKIP.into_iter().zip(bits);
        let kind = choices
            .find_map(|(each, bit)| coder.bit(bit, each == kind).then_some(each))
            .unwrap_or(MomentKind::Skip);
        self.kinds = self.kinds << 2 | kind as u8;
        kind
    }

    /// Codes which parts the moment has.
    fn shape(&mut self, coder: &mut impl Coder, moment: &Moment) -> u32 {
        // In the order of the shape's bits, from the lowest.
        let parts = [
            !moment.events.is_empty(),
            !moment.changes.is_empty(),
            moment.changes.iter().any(|change| change.poll > 0),
            !moment.captures.is_empty(),
            !moment.checks.is_empty(),
            !moment.bodies.is_empty(),
            moment.snapshot.is_some(),
            !moment.fingerprints.is_empty(),
        ];
        let shape = (parts.iter().rev()).fold(0, |shape, &has| shape << 1 | u32::from(has));
        let recent = u32::from(self.kinds & 15);
        self.guesses.number(coder, Site::Shape, recent, shape)
    }

    /// Codes the length of a list, and charges for its items before any of them is made.
    fn count(
        &mut self,
        coder: &mut impl Coder,
        context: u32,
        count: usize,
        budget: &mut MomentBudget,
    ) -> Result<usize> {
        let count = u32::try_from(count).unwrap_or(u32::MAX);
        let count = self.guesses.number(coder, Site::Count, context, count) as usize;
        self.add_items(count, budget)?;
        Ok(count)
    }

    /// Charges for items that are about to be made, or refuses a block that has too many.
    fn add_items(&mut self, count: usize, budget: &mut MomentBudget) -> Result<()> {
        self.items = self.items.saturating_add(count);
        if self.items > BLOCK_ITEMS {
            return Err(Error::Limit {
                name: "replay block",
                allowed: format!("{BLOCK_ITEMS} inputs"),
            });
        }
        budget.count_items(count)
    }

    /// A list that ends with 0, since each source foretells the next better than a count would.
    fn changes(
        &mut self,
        coder: &mut impl Coder,
        changes: &mut Vec<InputChange>,
        cause: u32,
        shape: u32,
        names: Names,
        budget: &mut MomentBudget,
    ) -> Result<()> {
        let mut before = 0;
        for index in 0.. {
            let source_index = changes
                .get(index)
                .map_or(0, |it| u32::from(it.source_index) + 1);
            before = (self.guesses).number(
                coder,
                Site::SourceIndex,
                context(cause, before),
                source_index,
            );
            if before == 0 {
                break;
            }
            self.add_items(2, budget)?;
            budget.count_coding(coder)?;
            let change = entry(changes, index);
            change.source_index = known(before - 1, names.sources)?;
            if shape & LATE_CHANGES != 0 {
                change.poll = self.guesses.number(coder, Site::Poll, before, change.poll);
            }
            change.reading = self.reading(coder, change.source_index, change.reading);
        }
        Ok(())
    }

    /// Codes a reading against the last one of its source.
    fn reading(
        &mut self,
        coder: &mut impl Coder,
        source_index: u16,
        mut reading: InputReading,
    ) -> InputReading {
        let flags =
            |reading: InputReading| u32::from(reading.bits) << 2 | u32::from(reading.edges & 3);
        let last = entry(&mut self.readings, source_index.into());
        let (source_index, guesses) = (u32::from(source_index), &mut self.guesses);
        let coded = guesses.number(
            coder,
            Site::Flags,
            context(source_index, flags(*last)),
            flags(reading),
        );
        (reading.bits, reading.edges) = ((coded >> 2) as u16, coded as u8 & 3);
        for (index, word) in reading.words.iter_mut().enumerate() {
            let place = context(context(source_index, coded), index as u32);
            let wanted = *word;
            *word = guesses.guess(coder, Site::Float, place, wanted, |coder| {
                self.floats.code(coder, 0, last.words[index], wanted)
            });
        }
        *last = reading;
        reading
    }

    /// Codes a capture's or a check's key, which the keys `before` it foretell.
    fn key(&mut self, coder: &mut impl Coder, before: u32, key: u16, names: Names) -> Result<u16> {
        let key = self.guesses.number(coder, Site::Key, before, key.into());
        known(key, names.keys)
    }

    /// Each is a key and a value.
    fn captures(
        &mut self,
        coder: &mut impl Coder,
        moment: &mut Moment,
        names: Names,
        budget: &mut MomentBudget,
    ) -> Result<()> {
        let mut before = context(CAPTURES, moment.kind as u32);
        for index in 0..self.count(coder, before, moment.captures.len(), budget)? {
            if index == moment.captures.len() {
                moment.captures.push((0, Arc::clone(self.values.blank())));
            }
            let (key, value) = &mut moment.captures[index];
            budget.count_coding(coder)?;
            *key = self.key(coder, before, *key, names)?;
            (self.values).code(coder, ValueSeries::Capture(*key), value, budget)?;
            before = context(before, u32::from(*key));
        }
        Ok(())
    }

    /// Each is a key, and a fingerprint if that differs from the key's last.
    fn checks(
        &mut self,
        coder: &mut impl Coder,
        moment: &mut Moment,
        names: Names,
        budget: &mut MomentBudget,
    ) -> Result<()> {
        let mut before = context(CHECKS, moment.kind as u32);
        for index in 0..self.count(coder, before, moment.checks.len(), budget)? {
            let (key, fingerprint) = entry(&mut moment.checks, index);
            budget.count_coding(coder)?;
            *key = self.key(coder, before, *key, names)?;
            let last = entry(&mut self.checks, usize::from(*key));
            let changed = &mut self.check_changed[usize::from(*key) % 16];
            if coder.bit(changed, fingerprint != last) {
                *last = coder.raw(16, u64::from(*fingerprint)) as u16;
            }
            *fingerprint = *last;
            before = context(before, u32::from(*key));
        }
        Ok(())
    }

    /// A list that ends with 0. What changes tends to change again, so each slot foretells the next.
    fn fingerprints(
        &mut self,
        coder: &mut impl Coder,
        fingerprints: &mut Vec<StateFingerprint>,
        budget: &mut MomentBudget,
    ) -> Result<()> {
        // A tick's list often starts with the slot after the last tick's last.
        let mut before = context(FINGERPRINTS, self.last_fingerprint_slot);
        for index in 0.. {
            let slot = fingerprints.get(index).map_or(0, |it| it.slot + 1);
            let Some(slot) = self
                .guesses
                .number(coder, Site::Fingerprint, before, slot)
                .checked_sub(1)
            else {
                break;
            };
            self.add_items(1, budget)?;
            budget.count_coding(coder)?;
            let fingerprint = entry(fingerprints, index);
            fingerprint.slot = slot;
            fingerprint.fingerprint =
                coder.raw(fingerprint.bits(), fingerprint.fingerprint.into()) as u16;
            before = match fingerprint.is_total() {
                true => context(before, slot),
                false => slot,
            };
            if !fingerprint.is_total() {
                self.last_fingerprint_slot = slot;
            }
        }
        Ok(())
    }

    /// One byte for each body, if it differs from that body's last.
    fn bodies(
        &mut self,
        coder: &mut impl Coder,
        bodies: &mut Vec<u8>,
        budget: &mut MomentBudget,
    ) -> Result<()> {
        for index in 0..self.count(coder, BODIES, bodies.len(), budget)? {
            let (fingerprint, (last, moving)) =
                (entry(bodies, index), entry(&mut self.bodies, index));
            *moving = coder.bit(
                &mut self.body_changed[usize::from(*moving)],
                fingerprint != last,
            );
            if *moving {
                *last = coder.raw(8, u64::from(*fingerprint)) as u8;
            }
            *fingerprint = *last;
        }
        Ok(())
    }
}
