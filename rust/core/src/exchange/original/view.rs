//! What the original's deltas add up to. It keeps one such state for ticks and one for idle code.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::parts::{Change, Delta, Part};
use crate::replay::{Reading, Recorder};
use crate::{Budget, Result, Value};

#[derive(Default)]
pub struct View {
    /// By slot: what a plain query reads, and what one with `exact_match` does.
    readings: BTreeMap<u16, [Reading; 2]>,
    captures: BTreeMap<u16, Arc<Value>>,
}

impl View {
    pub fn take_input(&mut self, delta: &Delta, recorder: &mut Recorder) {
        for (source, change) in &delta.changes {
            let Some(slot) = recorder.slot(source) else {
                return;
            };
            let readings = self.readings.entry(slot).or_default();
            match *change {
                Change::Whole(reading) => *readings = [reading; 2],
                Change::Action { exact, part } => {
                    let reading = &mut readings[usize::from(exact)];
                    match part {
                        Part::Pressed(pressed) => reading.bits = pressed.into(),
                        Part::Edge(edge, true) => reading.edges |= edge,
                        Part::Edge(edge, false) => reading.edges &= !edge,
                        Part::Strength(strength) => reading.words[0] = strength.to_bits(),
                        Part::RawStrength(strength) => reading.words[1] = strength.to_bits(),
                    }
                }
            }
        }
    }

    pub fn take_captures(&mut self, delta: &Delta, recorder: &mut Recorder) {
        for (name, value) in &delta.captures {
            self.captures
                .extend(recorder.key(name).map(|key| (key, Arc::clone(value))));
        }
    }

    /// Fills the open moment. The original answers a capture with its key's last value for ever, so
    /// every moment gets them all.
    pub fn show(
        &self,
        recorder: &mut Recorder,
        with_edges: bool,
        budget: &mut Budget,
    ) -> Result<()> {
        // Charged although it takes no memory, or a small dictionary could ask for hours of work.
        budget.charge(8 * (self.readings.len() + self.captures.len()))?;
        for (&slot, &[mut reading, exact]) in &self.readings {
            if exact.is_rest() && !reading.is_rest() {
                reading.bits |= Reading::INEXACT;
            }
            if !with_edges {
                reading.edges = 0;
            }
            recorder.set(slot, reading);
        }
        for (&key, value) in &self.captures {
            recorder.capture(key, Arc::clone(value));
        }
        recorder.failure().cloned().map_or(Ok(()), Err)
    }
}
