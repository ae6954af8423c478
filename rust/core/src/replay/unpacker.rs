//! Decodes and checks a replay's moments, one at a time, so that no tick pays for its whole block.

use std::sync::Arc;

use super::block::Block;
use super::codec::{Model, Names};
use super::input_work::InputWork;
use super::moment_budget::MomentBudget;
use super::{InputState, Moment, MomentKind, Replay};
use crate::entropy::{Decoder, DecoderState};
use crate::{Error, Result};

/// The [work](crate::Limits::WORK) that each source adds to a moment, whose state is copied whole.
const SOURCE_WORK: u64 = 2;

/// A place among a replay's packed moments, with all that it takes to decode the next.
#[derive(Debug, Clone)]
pub(super) struct Unpacker {
    pub budget: MomentBudget,
    blocks: Arc<[Arc<Block>]>,
    names: Names,
    model: Model,
    input_work: InputWork,
    /// The block of the next moment, and how many of its moments and ticks came before.
    block: usize,
    moments: u32,
    ticks: u32,
    /// Where the decoder is within that block, unless `moments` is 0.
    decoder: DecoderState,
}

impl Unpacker {
    /// At the start of the key block with this index.
    pub fn new(replay: &Replay, block: usize) -> Self {
        Self {
            budget: MomentBudget::new(replay.budget.0.clone(), replay.environment.tick_rate),
            blocks: Arc::clone(&replay.blocks),
            names: Names::of(replay),
            model: Model::untaught(),
            input_work: InputWork::new(replay),
            block,
            moments: 0,
            ticks: 0,
            decoder: DecoderState::default(),
        }
    }

    pub fn is_at_end(&self) -> bool {
        self.block >= self.blocks.len()
    }

    /// The state before the next moment, if that begins a key block.
    pub fn start_state(&self) -> Option<&InputState> {
        if self.moments > 0 {
            return None;
        }
        self.blocks.get(self.block)?.start.as_ref()
    }

    /// Overwrites `moment` with the next. There must be one, and no call may follow a failure.
    pub fn unpack_into(&mut self, moment: &mut Moment) -> Result<()> {
        let block = &*self.blocks[self.block];
        let mut decoder = match self.moments {
            0 => {
                if block.start.is_some() {
                    self.budget.count_key_block()?;
                    self.model = Model::untaught();
                }
                self.model.start_block();
                Decoder::new(&block.bytes)
            }
            _ => Decoder::resume(&block.bytes, self.decoder),
        };
        moment.reset(MomentKind::Tick);
        (self.model).moment(&mut decoder, moment, self.names, &mut self.budget)?;
        self.budget.count_load(moment)?;
        let budget = &mut self.budget.budget;
        budget.spend_work(self.names.sources as u64 * SOURCE_WORK)?;
        budget.plan_work(self.input_work.of_moment(moment))?;
        self.decoder = decoder.state();
        self.moments += 1;
        self.ticks += u32::from(moment.kind == MomentKind::Tick);

        let is_last = self.moments == block.moments;
        if self.ticks > block.ticks || (is_last && self.ticks < block.ticks) {
            return Err(Error::malformed("a replay block miscounts its ticks"));
        }
        if is_last {
            decoder.finish()?;
            (self.block, self.moments, self.ticks) = (self.block + 1, 0, 0);
        }
        Ok(())
    }

    /// Checks the moments that `work` pays for, and leaves the others.
    pub fn check(mut self, work: u64) -> Result<()> {
        self.budget.work_allowed = work;
        let mut moment = Moment::default();
        while !self.is_at_end() {
            match self.unpack_into(&mut moment) {
                Err(_) if self.budget.is_out_of_allowed_work() => break,
                result => result?,
            }
        }
        Ok(())
    }
}
