//! Reads a replay's moments in order.
//!
//! A seek starts from the last key block before its tick, since the blocks after one depend on it.

use std::collections::VecDeque;

use super::unpacker::Unpacker;
use super::{InputState, Moment, MomentKind, Replay};
use crate::{Error, Limits};

/// An iterator over a replay's moments that also knows the [`InputState`] they add up to.
///
/// Loading checks only the start of a long replay, so it can end early, with a
/// [`failure`](Self::failure).
#[derive(Debug, Clone)]
pub struct ReplayCursor {
    unpacker: Unpacker,
    /// Unpacked moments, each with the state that its key block starts from, if it is the first.
    ahead: VecDeque<(Moment, Option<Box<InputState>>)>,
    failure: Option<Error>,
    state: InputState,
    ticks: u32,
}

impl ReplayCursor {
    /// A cursor just before tick `tick`, and at 0 before the events that lead up to it.
    pub(super) fn new(replay: &Replay, tick: u32) -> Self {
        let mut cursor = Self::at_key_block(replay, tick);
        cursor.skip_to(tick);
        cursor
    }

    /// As [`new`](Self::new), for a tick that has a snapshot. If decoding the way there would stall
    /// the game, it stops at an earlier snapshot, or else is at the start.
    pub(super) fn towards(replay: &Replay, tick: u32) -> Self {
        let period = replay.environment.snapshot_ticks.max(1);
        let mut cursor = Self::at_key_block(replay, tick);
        cursor.unpacker.budget.work_allowed = Limits::WORK;
        let mut stop = cursor.ticks.next_multiple_of(period).min(tick);
        while cursor.skip_to(stop) {
            if stop == tick || cursor.unpacker.budget.budget.work_done() > Limits::WORK / 2 {
                cursor.unpacker.budget.work_allowed = u64::MAX;
                return cursor;
            }
            stop = stop.saturating_add(period).min(tick);
        }
        Self::at_key_block(replay, 0)
    }

    /// At the last key block that starts at or before `tick`, and for 0 at the first.
    fn at_key_block(replay: &Replay, tick: u32) -> Self {
        let (mut first, mut ticks, mut counted) = (0, 0, 0);
        for (index, block) in replay.blocks.iter().enumerate() {
            if tick == 0 || counted > tick {
                break;
            }
            if block.start.is_some() {
                (first, ticks) = (index, counted);
            }
            counted += block.ticks;
        }
        let unpacker = Unpacker::new(replay, first);
        Self {
            state: unpacker.start_state().cloned().unwrap_or_default(),
            unpacker,
            ahead: VecDeque::new(),
            failure: None,
            ticks,
        }
    }

    /// Goes on to just before `tick`, and returns whether that tick is there.
    fn skip_to(&mut self, tick: u32) -> bool {
        if tick == 0 {
            return true;
        }
        while let Some(kind) = self.peek(0).map(|moment| moment.kind) {
            if self.ticks >= tick && kind == MomentKind::Tick {
                return true;
            }
            self.next();
        }
        false
    }

    /// Every source's reading at the end of the moment last returned.
    pub fn state(&self) -> &InputState {
        &self.state
    }

    /// How many ticks have been returned or skipped.
    pub fn ticks(&self) -> u32 {
        self.ticks
    }

    /// If a moment has been refused: how many ticks come before it, and why.
    pub fn failure(&self) -> Option<(u32, &Error)> {
        let error = self.failure.as_ref()?;
        let ahead = self.ahead.iter().map(|(moment, _)| moment.kind);
        let ticks_ahead = ahead.filter(|&kind| kind == MomentKind::Tick).count();
        Some((self.ticks + ticks_ahead as u32, error))
    }

    /// The moment that is `offset` after the next one.
    pub fn peek(&mut self, offset: usize) -> Option<&Moment> {
        while self.ahead.len() <= offset {
            if self.failure.is_some() || self.unpacker.is_at_end() {
                return None;
            }
            let start = self.unpacker.start_state().cloned().map(Box::new);
            let mut moment = Moment::default();
            match self.unpacker.unpack_into(&mut moment) {
                Ok(()) => self.ahead.push_back((moment, start)),
                Err(error) => self.failure = Some(error),
            }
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
