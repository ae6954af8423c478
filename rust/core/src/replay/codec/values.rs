//! Packing captured values and snapshots, each against the last one of its key.

use std::sync::Arc;

use super::entry;
use crate::bytes::Reader;
use crate::entropy::{Bit, Coder, Signed};
use crate::{Budget, Error, Result, Value};

/// A series of values that resemble each other.
#[derive(Debug, Clone, Copy)]
pub enum ValueSeries {
    Snapshot,
    Action,
    Capture(u16),
}

#[derive(Debug, Clone, Default)]
struct Last {
    /// `null` and no bytes at first.
    value: Arc<Value>,
    bytes: Vec<u8>,
    /// What it takes the engine to make the value.
    work: usize,
    same: Bit,
}

#[derive(Debug, Clone)]
pub struct Values {
    channels: Vec<Last>,
    blank: Arc<Value>,
    growth: Signed,
    /// By the byte's offset modulo 4, and whether each of the two before it was the same.
    same_byte: [[Bit; 4]; 4],
    /// A binary tree over a byte's bits.
    byte: [Bit; 256],
}

impl Default for Values {
    fn default() -> Self {
        Self {
            channels: Vec::new(),
            blank: Arc::default(),
            growth: Signed::default(),
            same_byte: Default::default(),
            byte: [Bit::default(); 256],
        }
    }
}

impl Values {
    /// A value for a decoder to overwrite.
    pub fn blank(&self) -> &Arc<Value> {
        &self.blank
    }

    pub fn code(
        &mut self,
        coder: &mut impl Coder,
        channel: ValueSeries,
        value: &mut Arc<Value>,
        budget: &mut Budget,
    ) -> Result<()> {
        let index = match channel {
            ValueSeries::Snapshot => 0,
            ValueSeries::Action => 1,
            ValueSeries::Capture(key) => 2 + usize::from(key),
        };
        budget.charge((index + 1).saturating_sub(self.channels.len()) * size_of::<Last>())?;
        let last = entry(&mut self.channels, index);
        if !coder.bit(&mut last.same, *value == last.value) {
            let mut bytes = Vec::new();
            value.write(&mut bytes);
            let before = last.bytes.len() as i64;
            let growth = self.growth.code(coder, bytes.len() as i64 - before);
            let length = usize::try_from(before.saturating_add(growth))
                .map_err(|_| Error::malformed("a captured value has an impossible length"))?;
            budget.charge(length)?;
            let mut matches = 0;
            // The list grows as bytes arrive, so a length alone takes no memory.
            for at in 0..length {
                let (byte, old) = (entry(&mut bytes, at), last.bytes.get(at).copied());
                let model = &mut self.same_byte[at % 4][matches];
                let same = old.filter(|&old| coder.bit(model, old == *byte));
                *byte = same.unwrap_or_else(|| spell(coder, &mut self.byte, *byte));
                matches = (matches << 1 | usize::from(same.is_some())) & 3;
                coder.check()?;
            }
            bytes.truncate(length);
            let mut reader = Reader::new(&bytes);
            let (read, cost) = Value::read_in_series(&mut reader, budget)?;
            reader.finish()?;
            (last.value, last.work, last.bytes) = (Arc::new(read), cost.work(), bytes);
        }
        // A game is given a snapshot only when it seeks or asks for them all.
        if !matches!(channel, ValueSeries::Snapshot) {
            budget.charge_playback(last.work)?;
        }
        *value = Arc::clone(&last.value);
        Ok(())
    }
}

fn spell(coder: &mut impl Coder, tree: &mut [Bit; 256], byte: u8) -> u8 {
    (0..8).rev().fold(1, |node: usize, place| {
        node << 1 | usize::from(coder.bit(&mut tree[node], byte >> place & 1 == 1))
    }) as u8
}
