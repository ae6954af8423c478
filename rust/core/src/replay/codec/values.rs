//! Packing captured values and snapshots, each against the last one of its key.

use std::sync::Arc;

use super::entry;
use super::value_bytes::ByteModels;
use crate::bytes::Reader;
use crate::entropy::{Bit, Coder, Signed};
use crate::replay::moment_budget::MomentBudget;
use crate::value::EngineCost;
use crate::{Error, Result, Value};

/// A series of values that resemble each other.
#[derive(Debug, Clone, Copy)]
pub enum ValueSeries {
    Snapshot,
    Action,
    Capture(u16),
}

/// What is charged for a new series. It is fixed, so that a file which fitted the limit always will.
const SERIES_CHARGE: usize = 40;

#[derive(Debug, Clone, Default)]
struct Last {
    /// `null` and no bytes at first.
    value: Arc<Value>,
    bytes: Vec<u8>,
    /// The memory of both.
    kept_bytes: usize,
    engine_cost: EngineCost,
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
        budget: &mut MomentBudget,
    ) -> Result<()> {
        let index = match channel {
            ValueSeries::Snapshot => 0,
            ValueSeries::Action => 1,
            ValueSeries::Capture(key) => 2 + usize::from(key),
        };
        let added = (index + 1).saturating_sub(self.channels.len());
        budget.budget.charge(added * SERIES_CHARGE)?;
        budget
            .budget
            .spend_work((added * size_of::<Last>()) as u64)?;
        let last = entry(&mut self.channels, index);
        if !coder.bit(&mut last.same, *value == last.value) {
            let mut bytes = Vec::new();
            value.write(&mut bytes);
            let before = last.bytes.len() as i64;
            let growth = self.growth.code(coder, bytes.len() as i64 - before);
            let length = usize::try_from(before.saturating_add(growth))
                .map_err(|_| Error::malformed("a captured value has an impossible length"))?;
            let kept_before = budget.budget.kept();
            budget.budget.charge(length)?;
            budget.budget.limits().check_packed_value_bytes(length)?;
            budget.budget.keep(length)?;
            let count = |coder: &mut _| budget.count_coding(coder);
            (self.byte_models).code(coder, &mut bytes, length, &last.bytes, count)?;
            let mut reader = Reader::new(&bytes);
            let (read, cost) = Value::read_with_cost(&mut reader, &mut budget.budget)?;
            reader.finish()?;
            // Working out the engine's cost takes a part of that cost.
            budget.budget.spend_work(cost.bytes as u64 / 2)?;
            let kept_bytes = budget.budget.kept() - kept_before;
            budget.replace_value(last.kept_bytes, kept_bytes);
            (last.value, last.bytes) = (Arc::new(read), bytes);
            (last.kept_bytes, last.engine_cost) = (kept_bytes, cost);
        }
        budget.count_engine_copy(last.engine_cost)?;
        *value = Arc::clone(&last.value);
        Ok(())
    }
}
