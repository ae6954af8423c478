//! Reads a replay's moments in order.

use std::collections::VecDeque;
use std::sync::Arc;

use super::block::Block;
use super::codec::{Model, Names};
use super::{InputState, Moment, MomentKind, Replay};
use crate::{Budget, Limits};

/// An iterator over a replay's moments that also knows the [`InputState`] they add up to.
#[derive(Debug, Clone)]
pub struct ReplayCursor {
    blocks: std::vec::IntoIter<Arc<Block>>,
    names: Names,
    model: Model,
    /// Unpacked moments, each with the state that its key block starts from, if it is the first.
    ahead: VecDeque<(Moment, Option<Box<InputState>>)>,
    state: InputState,
    ticks: u32,
}

impl ReplayCursor {
    /// A cursor just before tick `tick`, and at 0 before the events that lead up to it.
    pub(super) fn new(replay: &Replay, tick: u32) -> Self {
        let (mut first, mut ticks, mut counted) = (0, 0, 0);
        for (index, block) in replay.blocks.iter().enumerate() {
            if block.start.is_some() && counted <= tick && tick > 0 {
                (first, ticks) = (index, counted);
            }
            counted += block.ticks;
        }
        let blocks = replay.blocks[first..].to_vec();
        let state = blocks.first().and_then(|block| block.start.clone());
        let mut cursor = Self {
            blocks: blocks.into_iter(),
            names: Names::of(replay),
            model: Model::default(),
            ahead: VecDeque::new(),
            state: state.unwrap_or_default(),
            ticks,
        };
        while tick > 0
            && let Some(kind) = cursor.peek(0).map(|moment| moment.kind)
            && (cursor.ticks < tick || kind != MomentKind::Tick)
        {
            cursor.next();
        }
        cursor
    }

    /// Every source's reading at the end of the moment last returned.
    pub fn state(&self) -> &InputState {
        &self.state
    }

    /// How many ticks have been returned or skipped.
    pub fn ticks(&self) -> u32 {
        self.ticks
    }

    /// The moment that is `offset` after the next one.
    pub fn peek(&mut self, offset: usize) -> Option<&Moment> {
        while self.ahead.len() <= offset {
            let block = self.blocks.next()?;
            let mut start = block.start.clone().map(Box::new);
            let mut budget = Budget::new(&Limits::FORMAT);
            let keep = |moment: &mut Moment| {
                self.ahead.push_back((std::mem::take(moment), start.take()));
            };
            // Every block was checked when it was read or made.
            let unpacked = block.unpack(&mut self.model, self.names, &mut budget, keep);
            unpacked.ok()?;
        }
        Some(&self.ahead[offset].0)
    }

    /// Like `next`, and shows `first_polls` the state as the moment's first polls saw it.
    pub(super) fn next_with(&mut self, first_polls: impl FnOnce(&InputState)) -> Option<Moment> {
        self.peek(0)?;
        let (moment, start) = self.ahead.pop_front()?;
        if let Some(start) = start {
            self.state = *start;
        }
        self.state.enter(&moment);
        first_polls(&self.state);
        self.state.leave(&moment);
        self.ticks += u32::from(moment.kind == MomentKind::Tick);
        Some(moment)
    }
}

impl Iterator for ReplayCursor {
    type Item = Moment;

    fn next(&mut self) -> Option<Moment> {
        self.next_with(|_| {})
    }
}
