//! Packs moments into blocks as they come.
//!
//! It charges each moment as a reader will, so that a recording stops before it becomes a file that
//! no reader would open.

use std::collections::VecDeque;
use std::sync::Arc;

use super::block::Block;
use super::codec::{Model, Names};
use super::moment_budget::MomentBudget;
use super::{InputState, Moment, MomentKind};
use crate::entropy::Encoder;
use crate::{Budget, Limits, Result};

/// The packed part of a recording: its closed blocks, and the open one that takes the next moment.
#[derive(Debug, Clone)]
pub(super) struct Writer {
    limits: Limits,
    tick_rate: u32,
    /// Each closed block, with what a reader will charge for it.
    blocks: VecDeque<(Arc<Block>, usize)>,
    open: Block,
    encoder: Encoder,
    /// Of the sum of all that is decoded, it has only the open block's share.
    budget: MomentBudget,
    model: Model,
    /// What the moments so far add up to, which a key block starts with.
    state: InputState,
    ticks: u32,
    /// How many ticks lie between two key blocks.
    key_ticks: u32,
    /// How many key blocks to keep, with those that go on from them. 0 keeps all.
    kept_keys: usize,
    /// The ticks of the blocks that `kept_keys` has dropped from the start.
    dropped_ticks: u32,
    /// What `blocks` take in a file.
    closed_bytes: usize,
    /// The sum of their charges.
    closed_charge: usize,
}

impl Writer {
    /// A key block costs about a hundred bytes; a seek unpacks from the one before its target.
    const KEY_TICKS: u32 = 4096;
    /// About what a block takes in a file and in memory besides its moments.
    const BLOCK_BYTES: usize = 16;
    const BLOCK_CHARGE: usize = 512;

    pub fn new(mut state: InputState, tick_rate: u32, limits: Limits) -> Self {
        state.begin(None);
        Self {
            limits,
            tick_rate,
            blocks: VecDeque::new(),
            open: Block {
                start: Some(state.clone()),
                ..Block::default()
            },
            encoder: Encoder::default(),
            budget: MomentBudget::new(Budget::new(&limits), tick_rate),
            model: Model::untaught(),
            state,
            ticks: 0,
            key_ticks: Self::KEY_TICKS,
            kept_keys: 0,
            dropped_ticks: 0,
            closed_bytes: 0,
            closed_charge: 0,
        }
    }

    /// Keeps only the last `count` stretches of `ticks` ticks.
    pub fn keep_last(&mut self, count: usize, ticks: u32) {
        (self.kept_keys, self.key_ticks) = (count, ticks.max(1));
    }

    /// The ticks pushed so far, dropped ones included.
    pub fn ticks(&self) -> u32 {
        self.ticks
    }

    pub fn dropped_ticks(&self) -> u32 {
        self.dropped_ticks
    }

    /// Fails once an eighth or less is left of the file or memory limit.
    pub fn check_room(&self) -> Result<()> {
        let with_margin = |bytes: usize| bytes + bytes / 7;
        let bytes = self.closed_bytes + self.encoder.size();
        self.limits.check_file_bytes(with_margin(bytes) as u64)?;
        let charge = self.closed_charge + self.budget.budget.used();
        self.limits.check_decoded_bytes(with_margin(charge))
    }

    /// After a failure the open block may be lost, and nothing more may be pushed.
    pub fn push(&mut self, moment: &mut Moment) -> Result<()> {
        self.budget.count_load(moment)?;
        let is_tick = moment.kind == MomentKind::Tick;
        if is_tick && self.ticks > 0 && self.ticks.is_multiple_of(self.key_ticks) {
            self.start_key_block();
            self.budget.count_key_block()?;
        } else if self.open.moments == Block::MOMENTS || self.model.is_block_full() {
            self.close_block();
        }
        let coded = (self.model).moment(&mut self.encoder, moment, Names::ANY, &mut self.budget);
        let bytes = (self.closed_bytes + self.encoder.size()) as u64;
        if let Err(error) = coded.and_then(|()| self.limits.check_file_bytes(bytes)) {
            self.open = Block::default();
            return Err(error);
        }
        self.state.enter(moment);
        self.state.leave(moment);
        self.open.moments += 1;
        self.open.ticks += u32::from(is_tick);
        self.ticks += u32::from(is_tick);
        Ok(())
    }

    /// Ends the open block, so that its moments are in [`blocks`](Self::blocks).
    pub fn close_block(&mut self) {
        if self.open.moments == 0 {
            return;
        }
        let mut block = std::mem::take(&mut self.open);
        block.bytes = std::mem::take(&mut self.encoder).finish();
        block.bytes.shrink_to_fit();
        let used = self.budget.budget.take_used();
        let start = block.start.as_ref().map(InputState::readings);
        let charge = used
            + block.bytes.len()
            + Self::BLOCK_CHARGE
            + start.map_or(0, |start| 2 * size_of_val(start));
        self.closed_bytes += block.bytes.len() + Self::BLOCK_BYTES;
        self.closed_charge += charge;
        self.blocks.push_back((Arc::new(block), charge));
        self.model.start_block();
    }

    /// Blocks for the moments that no closed block holds: the open block as far as it has got, and
    /// `under_way`, which may still grow. Nothing changes here.
    pub fn unclosed_blocks(&self, mut under_way: Vec<Moment>) -> Vec<Block> {
        let mut blocks = Vec::new();
        if self.open.moments > 0 {
            blocks.push(Block {
                bytes: self.encoder.clone().finish(),
                ..self.open.clone()
            });
        }
        // Coding a moment teaches the model, so these get a key block and a model of their own.
        if !under_way.is_empty() {
            let mut alone = Self::new(self.state.clone(), self.tick_rate, self.limits);
            if under_way.iter_mut().all(|it| alone.push(it).is_ok()) {
                // A tick may have closed the block of the moment before it.
                blocks.extend(alone.blocks().map(|block| Block::clone(block)));
                alone.open.bytes = alone.encoder.finish();
                blocks.push(alone.open);
            }
        }
        blocks
    }

    /// The closed blocks.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = &Arc<Block>> {
        self.blocks.iter().map(|(block, _)| block)
    }

    pub fn finish(mut self) -> Arc<[Arc<Block>]> {
        self.close_block();
        self.blocks().cloned().collect()
    }

    /// Begins a block that can be read without those before it. If that makes more than
    /// `kept_keys`, the oldest goes, with the blocks that go on from it.
    fn start_key_block(&mut self) {
        self.close_block();
        self.model = Model::untaught();
        self.state.begin(None);
        self.open.start = Some(self.state.clone());
        let keys = (self.ticks - self.dropped_ticks) / self.key_ticks + 1;
        if self.kept_keys == 0 || keys as usize <= self.kept_keys {
            return;
        }
        while let Some((block, charge)) = self.blocks.pop_front() {
            self.dropped_ticks += block.ticks;
            self.closed_bytes -= block.bytes.len() + Self::BLOCK_BYTES;
            self.closed_charge -= charge;
            if self.blocks().next().is_none_or(|next| next.start.is_some()) {
                break;
            }
        }
    }
}
