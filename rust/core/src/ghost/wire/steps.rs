//! Steps through the range coder: how long each value holds, and which comes next.

use super::{Items, tick_after};
use crate::entropy::{Coder, Decoder, Encoder, Number};
use crate::ghost::Steps;
use crate::{Error, Result};

#[derive(Default)]
struct Model {
    gap: [Number; 16],
    next: [Number; 16],
}

impl Model {
    fn gap(&mut self, coder: &mut impl Coder, index: u32, gap: u64) -> u64 {
        self.gap[index as usize % 16].code(coder, gap)
    }

    fn next(&mut self, coder: &mut impl Coder, index: u32, next: u64) -> u64 {
        self.next[index as usize % 16].code(coder, next)
    }
}

pub(super) fn write(coder: &mut Encoder, steps: &Steps) {
    let mut model = Model::default();
    model.gap(coder, 15, steps.changes[0].0.into());
    for pair in steps.changes.windows(2) {
        model.gap(coder, pair[0].1, (pair[1].0 - pair[0].0).into());
        model.next(coder, pair[0].1, pair[1].1.into());
    }
    model.gap(coder, steps.changes[steps.changes.len() - 1].1, 0);
}

pub(super) fn read(
    coder: &mut Decoder,
    values: usize,
    end: u32,
    items: &mut Items,
) -> Result<Vec<(u32, u32)>> {
    let mut model = Model::default();
    let (mut tick, mut index) = (tick_after(0, model.gap(coder, 15, 0), end)?, 0);
    let mut changes = Vec::new();
    loop {
        if index >= values as u64 {
            return Err(Error::malformed(
                "a channel uses a value that it does not have",
            ));
        }
        items.take(coder)?;
        changes.push((tick, index as u32));
        let gap = model.gap(coder, index as u32, 0);
        if gap == 0 {
            return Ok(changes);
        }
        tick = tick_after(tick, gap, end)?;
        index = model.next(coder, index as u32, 0);
    }
}
