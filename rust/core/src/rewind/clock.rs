//! Which ticks are kept, and when each ended.

use std::collections::VecDeque;

use super::Tick;

/// Sums of deltas are not exact, so times this close count as the same.
const SAME_SECONDS: f64 = 1e-7;

/// The kept ticks, each with its time and a `T`. It always has one.
#[derive(Debug)]
pub struct TickClock<T> {
    /// The number of the first of `ticks`.
    oldest: Tick,
    /// When each ended, in seconds since tick 0, with its item. Oldest first.
    ticks: VecDeque<(f64, T)>,
}

impl<T> TickClock<T> {
    /// A clock whose tick 0 ends at time 0.
    pub fn new(first: T) -> Self {
        Self {
            oldest: 0,
            ticks: VecDeque::from([(0.0, first)]),
        }
    }

    /// The earliest tick that can be gone back to.
    pub fn oldest(&self) -> Tick {
        self.oldest
    }

    /// The latest tick.
    pub fn now(&self) -> Tick {
        self.oldest + (self.ticks.len() - 1) as Tick
    }

    /// When the latest tick ended, in seconds.
    pub fn time(&self) -> f64 {
        self.time_of(self.now())
    }

    /// When a kept tick ended, in seconds.
    pub fn time_of(&self, tick: Tick) -> f64 {
        self.ticks[(tick - self.oldest) as usize].0
    }

    /// What the latest tick was given.
    pub fn latest(&self) -> &T {
        &self.ticks[self.ticks.len() - 1].1
    }

    /// Adds a tick of `delta` seconds, and forgets those that ended more than `keep_seconds` before it.
    pub fn push(&mut self, delta: f64, keep_seconds: f64, item: T) {
        /// With a time scale of 0 no tick grows old, and this many are kept for each second.
        const MOST_TICKS_A_SECOND: f64 = 10_000.0;
        let time = self.time() + delta;
        self.ticks.push_back((time, item));
        let keep_seconds = keep_seconds.max(0.0);
        while self.ticks[0].0 < time - keep_seconds - SAME_SECONDS
            || (self.ticks.len() - 1) as f64 > keep_seconds * MOST_TICKS_A_SECOND
        {
            self.ticks.pop_front();
            self.oldest += 1;
        }
    }

    /// The last tick that had ended at `time`, or the oldest.
    pub fn tick_at(&self, time: f64) -> Tick {
        let ended = (self.ticks).partition_point(|(end, _)| *end <= time + SAME_SECONDS);
        self.oldest + ended.saturating_sub(1) as Tick
    }

    /// The tick whose end is nearest to `time`.
    pub fn tick_nearest(&self, time: f64) -> Tick {
        let before = self.tick_at(time);
        let after = self.now().min(before + 1);
        if self.time_of(after) - time < time - self.time_of(before) {
            after
        } else {
            before
        }
    }

    /// Makes a kept tick the latest.
    pub fn go_back(&mut self, tick: Tick) {
        self.ticks.truncate((tick - self.oldest) as usize + 1);
    }
}
