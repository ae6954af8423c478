//! The ticks at which a curve was sampled, through the range coder.

use super::contexts::{Context, ContextModels};
use super::{ItemsLeft, NumberKind, tick_after};
use crate::Result;
use crate::entropy::{Coder, Decoder, Encoder};
use crate::ghost::timeline::Timeline;

/// The last two gaps.
#[derive(Default)]
struct RecentGaps([u32; 2]);

impl RecentGaps {
    /// Codes the ticks between a run's samples. 0 ends the timeline.
    fn gap(&mut self, models: &mut ContextModels, coder: &mut impl Coder, gap: u64) -> u64 {
        let context = Context {
            field: NumberKind::Gap as u32,
            broad: self.0[0],
            narrow: self.0[1],
        };
        let gap = models.number(coder, context, gap);
        self.0 = [gap as u32, self.0[0]];
        gap
    }

    /// Codes how many samples a run has after its first.
    fn repeats(&self, models: &mut ContextModels, coder: &mut impl Coder, repeats: u64) -> u64 {
        let context = Context {
            field: NumberKind::Repeats as u32,
            broad: self.0[0],
            narrow: self.0[1],
        };
        models.number(coder, context, repeats)
    }
}

/// Codes the first tick, and then each run.
pub(super) fn write(models: &mut ContextModels, coder: &mut Encoder, timeline: &Timeline) {
    models.forget_local();
    models.number(
        coder,
        NumberKind::FirstTick.alone(),
        timeline.first_tick.into(),
    );
    let (mut recent, mut sample) = (RecentGaps::default(), 0);
    for run in &timeline.runs {
        recent.gap(models, coder, run.gap.into());
        recent.repeats(models, coder, (run.end_sample - sample - 1).into());
        sample = run.end_sample;
    }
    recent.gap(models, coder, 0);
}

/// Reads what [`write()`] coded. Fails if a tick is after `end`.
pub(super) fn read(
    models: &mut ContextModels,
    coder: &mut Decoder,
    end: u32,
    items: &mut ItemsLeft,
) -> Result<Timeline> {
    models.forget_local();
    let first_tick = tick_after(
        0,
        models.number(coder, NumberKind::FirstTick.alone(), 0),
        end,
    )?;
    let (mut timeline, mut recent) = (Timeline::starting_at(first_tick), RecentGaps::default());
    loop {
        let gap = recent.gap(models, coder, 0);
        if gap == 0 {
            timeline.runs.shrink_to_fit();
            return Ok(timeline);
        }
        items.take(coder)?;
        let count = recent.repeats(models, coder, 0).saturating_add(1);
        tick_after(timeline.last_tick(), gap.saturating_mul(count), end)?;
        timeline.extend(gap as u32, count as u32);
    }
}
