//! Changes in the order of their ticks.

use std::collections::VecDeque;

use super::Tick;

/// What it takes to undo each change. It holds no memory while it is empty.
#[derive(Debug)]
pub struct UndoLog<T> {
    /// Oldest first. A tick may have several.
    entries: VecDeque<(Tick, T)>,
}

impl<T> Default for UndoLog<T> {
    fn default() -> Self {
        Self {
            entries: VecDeque::new(),
        }
    }
}

impl<T> UndoLog<T> {
    /// Notes a change that was made in `tick`, which is no earlier than that of the last.
    pub fn push(&mut self, tick: Tick, undoing: T) {
        // Doubling would leave up to half of a long log unused.
        if self.entries.len() == self.entries.capacity() {
            self.entries.reserve_exact(self.entries.len() / 4 + 2);
        }
        self.entries.push_back((tick, undoing));
    }

    /// Takes the latest change, with its tick, if it was made after `tick`.
    pub fn pop_after(&mut self, tick: Tick) -> Option<(Tick, T)> {
        self.entries.pop_back_if(|(made, _)| *made > tick)
    }

    /// Drops what is not needed to go back as far as `oldest`.
    pub fn forget_before(&mut self, oldest: Tick) {
        while (self.entries.pop_front_if(|(made, _)| *made <= oldest)).is_some() {}
        if self.entries.len() <= self.entries.capacity() / 4 {
            self.entries.shrink_to_fit();
        }
    }

    /// Whether there is no change to undo.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

/// One value, and what it was before each change.
#[derive(Debug, Default)]
pub struct Steps<T> {
    latest: T,
    /// Under each tick with a change, the value that it replaced.
    before: UndoLog<T>,
}

impl<T: PartialEq> Steps<T> {
    /// A value that has always been `first`.
    pub fn new(first: T) -> Self {
        Self {
            latest: first,
            before: UndoLog::default(),
        }
    }

    /// The value at the latest tick.
    pub fn latest(&self) -> &T {
        &self.latest
    }

    /// Notes the value at `tick`.
    pub fn record(&mut self, tick: Tick, value: T) {
        if value != self.latest {
            let before = std::mem::replace(&mut self.latest, value);
            self.before.push(tick, before);
        }
    }

    /// Makes the value at `tick` the latest, and returns whether a change was undone.
    pub fn go_back(&mut self, tick: Tick) -> bool {
        let mut has_undone = false;
        while let Some((_, before)) = self.before.pop_after(tick) {
            self.latest = before;
            has_undone = true;
        }
        has_undone
    }

    /// Drops what is not needed to go back as far as `oldest`.
    pub fn forget_before(&mut self, oldest: Tick) {
        self.before.forget_before(oldest);
    }

    /// Whether the value is the same at every tick that is kept.
    pub fn is_constant(&self) -> bool {
        self.before.is_empty()
    }
}
