//! What the original's deltas add up to. It keeps one such state for ticks and one for idle code.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::parts::{ActionField, InputDelta, PollChange};
use crate::replay::{InputReading, ReplayRecorder};
use crate::{Budget, Result, Value};

/// Whether a moment shows the "just pressed" and "just released" that the last delta left.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edges {
    Shown,
    Over,
}

#[derive(Default)]
pub struct PolledState {
    /// By source index: what a plain query reads, and what one with `exact_match` does.
    readings: BTreeMap<u16, [InputReading; 2]>,
    captures: BTreeMap<u16, Arc<Value>>,
}

impl PolledState {
    pub fn take_input(&mut self, delta: &InputDelta, recorder: &mut ReplayRecorder) {
        for (source, change) in &delta.changes {
            let Some(source_index) = recorder.source_index(source) else {
                return;
            };
            let readings = self.readings.entry(source_index).or_default();
            match *change {
                PollChange::Whole(reading) => *readings = [reading; 2],
                PollChange::Action { exact, part } => {
                    let reading = &mut readings[usize::from(exact)];
                    match part {
                        ActionField::Pressed(pressed) => reading.bits = pressed.into(),
                        ActionField::Edge(edge, true) => reading.edges |= edge,
                        ActionField::Edge(edge, false) => reading.edges &= !edge,
                        ActionField::Strength(strength) => reading.words[0] = strength.to_bits(),
                        ActionField::RawStrength(strength) => reading.words[1] = strength.to_bits(),
                    }
                }
            }
        }
    }

    pub fn take_captures(&mut self, delta: &InputDelta, recorder: &mut ReplayRecorder) {
        for (name, value) in &delta.captures {
            self.captures
                .extend(recorder.key(name).map(|key| (key, Arc::clone(value))));
        }
    }

    /// Fills the open moment. The original answers a capture with its key's last value for ever, so
    /// every moment gets them all.
    pub fn show(
        &self,
        recorder: &mut ReplayRecorder,
        edges: Edges,
        budget: &mut Budget,
    ) -> Result<()> {
        // Charged although it takes no memory, or a small dictionary could ask for hours of work.
        budget.charge(8 * (self.readings.len() + self.captures.len()))?;
        for (&source_index, &[mut reading, exact]) in &self.readings {
            if exact.is_rest() && !reading.is_rest() {
                reading.bits |= InputReading::INEXACT;
            }
            if edges == Edges::Over {
                reading.edges = 0;
            }
            recorder.set(source_index, reading);
        }
        for (&key, value) in &self.captures {
            recorder.capture(key, Arc::clone(value));
        }
        recorder.failure().cloned().map_or(Ok(()), Err)
    }
}
