//! Packing captured values and snapshots, each against the last one of its key.

use std::sync::Arc;

use super::entry;
use super::value_bytes::ByteModels;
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

#[derive(Debug, Clone, Default)]
pub struct Values {
    channels: Vec<Last>,
    blank: Arc<Value>,
    growth: Signed,
    byte_models: ByteModels,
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
            budget.limits().check_packed_value_bytes(length)?;
            self.byte_models
                .code(coder, &mut bytes, length, &last.bytes)?;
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
