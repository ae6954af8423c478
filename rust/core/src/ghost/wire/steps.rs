//! Steps through the range coder: how long each value holds, and which comes next.
//!
//! Writing and reading go through the same two methods, which pass their last argument to an
//! encoder and get it back from a decoder. So the two cannot come to differ.

use super::contexts::{Context, ContextModels};
use super::{ItemsLeft, NumberKind, tick_after};
use crate::entropy::{Coder, Decoder, Encoder};
use crate::ghost::Steps;
use crate::{Error, Result};

/// The state between two changes.
#[derive(Default)]
struct StepCoder {
    /// The value that holds, and the one before it.
    index: u32,
    before: u32,
    /// How long the latest value held.
    held: u32,
    /// The highest index so far. Values are numbered by first use.
    highest: u32,
}

impl StepCoder {
    /// Codes how long the value holds; 0 is to the end.
    fn hold(&mut self, models: &mut ContextModels, coder: &mut impl Coder, ticks: u64) -> u64 {
        let narrow = self.before.wrapping_mul(2) + u32::from(self.held == 1);
        let context = Context {
            field: NumberKind::Hold as u32,
            broad: self.index,
            narrow,
        };
        let ticks = models.number(coder, context, ticks);
        self.held = ticks as u32;
        ticks
    }

    /// Codes the next value: 0 for one not yet used, else its index plus 1. Two take turns.
    fn next(
        &mut self,
        models: &mut ContextModels,
        coder: &mut impl Coder,
        values: usize,
        index: u32,
    ) -> Option<u32> {
        if values <= 2 {
            self.index ^= 1;
            return Some(self.index);
        }
        let code = if index > self.highest {
            0
        } else {
            u64::from(index) + 1
        };
        let narrow = u32::from(self.held == 1) + u32::from(self.held < 12);
        let context = Context {
            field: NumberKind::Next as u32,
            broad: self.index,
            narrow,
        };
        let index = match models.number(coder, context, code).checked_sub(1) {
            None => self.highest + 1,
            Some(index) => u32::try_from(index)
                .ok()
                .filter(|&i| i <= self.highest && i != self.index)?,
        };
        (self.before, self.index, self.highest) = (self.index, index, self.highest.max(index));
        Some(index)
    }
}

/// Codes the first tick, and then each hold and the value after it.
pub(super) fn write(models: &mut ContextModels, coder: &mut Encoder, steps: &Steps) {
    models.forget_local();
    models.number(
        coder,
        NumberKind::FirstTick.alone(),
        steps.changes[0].0.into(),
    );
    let mut walk = StepCoder::default();
    for pair in steps.changes.windows(2) {
        walk.hold(models, coder, (pair[1].0 - pair[0].0).into());
        walk.next(models, coder, steps.values.len(), pair[1].1);
    }
    walk.hold(models, coder, 0);
}

/// Reads what [`write()`] coded, for a channel of so many `values` in a run whose last tick is
/// `end`.
pub(super) fn read(
    models: &mut ContextModels,
    coder: &mut Decoder,
    values: usize,
    end: u32,
    items: &mut ItemsLeft,
) -> Result<Vec<(u32, u32)>> {
    let unknown = || Error::malformed("a channel uses a value that it does not have");
    models.forget_local();
    let mut tick = tick_after(
        0,
        models.number(coder, NumberKind::FirstTick.alone(), 0),
        end,
    )?;
    let mut walk = StepCoder::default();
    let mut changes = Vec::new();
    while (walk.index as usize) < values {
        items.take(coder)?;
        changes.push((tick, walk.index));
        match walk.hold(models, coder, 0) {
            0 => {
                changes.shrink_to_fit();
                return Ok(changes);
            }
            ticks => tick = tick_after(tick, ticks, end)?,
        }
        walk.next(models, coder, values, 0).ok_or_else(unknown)?;
    }
    Err(unknown())
}
