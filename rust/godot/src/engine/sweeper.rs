//! Keeping a list of objects short, when nothing tells of those that are freed.

/// Has a collection swept each time that it has doubled, which costs little for each item.
#[derive(Debug, Default)]
pub(crate) struct Sweeper {
    /// How many items the last sweep left.
    left: usize,
}

impl Sweeper {
    /// Calls `sweep` if that is due for a collection of this `length`. It returns the new length.
    pub fn sweep_if_due(&mut self, length: usize, sweep: impl FnOnce() -> usize) {
        const FEWEST_TO_SWEEP: usize = 16;
        if length >= FEWEST_TO_SWEEP.max(2 * self.left) {
            self.left = sweep();
        }
    }

    /// The same for a list, of which the items that `is_wanted` stay.
    pub fn retain_if_due<T>(&mut self, list: &mut Vec<T>, is_wanted: impl FnMut(&T) -> bool) {
        self.sweep_if_due(list.len(), || {
            list.retain(is_wanted);
            list.len()
        });
    }
}
