//! The [work](crate::Limits::WORK) that a replay's input asks of the engine's input map.

use std::sync::Arc;

use super::{Bindings, Moment, Replay, ReservedKey};
use crate::Value;

/// Follows the input map through a replay. Its size multiplies the work of every event.
#[derive(Debug, Clone)]
pub(super) struct InputWork {
    bindings_key: Option<u16>,
    /// The last captured input map, and the work of applying it.
    applied: Option<(Arc<Value>, u64)>,
    /// The most bindings that there have been at once.
    bindings: u64,
}

impl InputWork {
    pub fn new(replay: &Replay) -> Self {
        let is_bindings = |key: &String| key == ReservedKey::Bindings.name();
        Self {
            // Of keys with one name, playback uses the last.
            bindings_key: replay
                .keys
                .iter()
                .rposition(is_bindings)
                .map(|it| it as u16),
            applied: None,
            bindings: counts(&replay.environment.bindings).sum(),
        }
    }

    /// The work of the next moment.
    #[inline]
    pub fn of_moment(&mut self, moment: &Moment) -> u64 {
        const MATCH_WORK: u64 = 30;
        if moment.events.is_empty() {
            return 0;
        }
        let mut captures = moment.captures.iter();
        let captured = captures.find(|(key, _)| Some(*key) == self.bindings_key);
        let applying = captured.map_or(0, |(_, value)| self.of_applying(value));
        moment.events.len() as u64 * (applying + self.bindings * MATCH_WORK)
    }

    fn of_applying(&mut self, value: &Arc<Value>) -> u64 {
        const ACTION_WORK: u64 = 500;
        const BINDING_WORK: u64 = 2000;
        /// The engine compares each new binding with the others of its action.
        const PAIR_WORK: u64 = 15;
        if let Some((last, work)) = &self.applied
            && Arc::ptr_eq(last, value)
        {
            return *work;
        }
        let bindings = match &**value {
            Value::Bytes(bytes) => Bindings::from_bytes(bytes).unwrap_or_default(),
            _ => Bindings::default(),
        };
        self.bindings = self.bindings.max(counts(&bindings).sum());
        let each = |count| ACTION_WORK + count * (BINDING_WORK + count * PAIR_WORK);
        let work = counts(&bindings).map(each).sum();
        self.applied = Some((Arc::clone(value), work));
        work
    }
}

fn counts(bindings: &Bindings) -> impl Iterator<Item = u64> {
    bindings.0.iter().map(|action| action.events.len() as u64)
}
