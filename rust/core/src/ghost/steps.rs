//! Values that change at once and are kept exactly.

use crate::Value;

/// A channel stored as its changes. Before the first change it shows the first value.
#[derive(Debug, Clone, PartialEq)]
pub struct Steps {
    /// Distinct, in order of first use. Never empty.
    pub(super) values: Vec<Value>,
    /// Never empty. Ticks rise, and neighbours differ in value.
    pub(super) changes: Vec<(u32, u32)>,
}

impl Steps {
    /// The distinct values, in order of first use.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// Each change as its tick and an index into [`values`](Self::values).
    pub fn changes(&self) -> &[(u32, u32)] {
        &self.changes
    }

    /// The value at `tick`.
    pub fn sample(&self, tick: f64) -> &Value {
        &self.values[self.index_with(&mut 0, tick)]
    }

    /// The index into [`values`](Self::values) at `tick`. `cursor` is left at the index of the
    /// change that holds, and makes the next search at a nearby tick take constant time.
    #[inline]
    pub fn index_with(&self, cursor: &mut u32, tick: f64) -> usize {
        let found = super::curve::locate(&self.changes, cursor, tick as u32, |change| change.0);
        self.changes[found].1 as usize
    }
}
