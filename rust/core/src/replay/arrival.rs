//! What a scene captures and polls while it arrives, in its member variables and `_ready`.
//!
//! That code runs in no tick, and the frame that it runs in has no fixed place in a replay. So its
//! answers are stored with the tick that follows, and a playback looks ahead for them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::InputReading;
use crate::Value;

/// The answers of one arrival, by the key of a capture and by the index of a source.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ArrivalAnswers {
    captures: BTreeMap<u16, VecDeque<Arc<Value>>>,
    readings: BTreeMap<u16, InputReading>,
}

impl ArrivalAnswers {
    /// Notes a capture.
    pub fn add_capture(&mut self, key: u16, value: Value) {
        self.captures
            .entry(key)
            .or_default()
            .push_back(value.into());
    }

    /// Notes what a poll was told.
    pub fn add_reading(&mut self, source_index: u16, reading: InputReading) {
        self.readings.insert(source_index, reading);
    }

    /// The next value that was captured with `key`. One call too many gets the last again.
    pub fn capture(&mut self, key: u16) -> Option<Arc<Value>> {
        let values = self.captures.get_mut(&key)?;
        if values.len() > 1 {
            values.pop_front()
        } else {
            values.front().cloned()
        }
    }

    /// What a poll of this source was told, if there was one.
    pub fn reading(&self, source_index: u16) -> Option<InputReading> {
        self.readings.get(&source_index).copied()
    }

    /// The keys that were captured.
    pub fn captured_keys(&self) -> impl Iterator<Item = u16> {
        self.captures.keys().copied()
    }

    /// Each source that was polled, with what it was told.
    pub fn readings(&self) -> impl Iterator<Item = (u16, InputReading)> {
        self.readings
            .iter()
            .map(|(&source_index, &reading)| (source_index, reading))
    }

    /// Empties it, and returns what a file holds of it, unless that is nothing.
    pub(super) fn take_value(&mut self) -> Option<Value> {
        let Self { captures, readings } = std::mem::take(self);
        let mut items = Vec::new();
        for (key, values) in captures {
            for value in values {
                items.extend([Value::Int(key.into()), Arc::unwrap_or_clone(value)]);
            }
        }
        for (source_index, reading) in readings {
            let mut numbers = vec![
                source_index.into(),
                reading.bits.into(),
                reading.edges.into(),
            ];
            numbers.extend(reading.words.map(i64::from));
            items.extend([Value::Nil, Value::Int64s(numbers)]);
        }
        (!items.is_empty()).then_some(Value::Array(items))
    }

    /// Reads what [`take_value`](Self::take_value) gave. Anything else in it is passed over.
    pub fn from_value(value: &Value) -> Self {
        let mut answers = Self::default();
        let Value::Array(items) = value else {
            return answers;
        };
        for pair in items.chunks_exact(2) {
            match pair {
                [Value::Int(key), value] => answers.add_capture(*key as u16, value.clone()),
                [Value::Nil, Value::Int64s(numbers)] => {
                    if let [source_index, bits, edges, x, y, z] = numbers[..] {
                        let reading = InputReading {
                            bits: bits as u16,
                            edges: edges as u8 & 3,
                            words: [x, y, z].map(|word| word as u32),
                        };
                        answers.add_reading(source_index as u16, reading);
                    }
                }
                _ => {}
            }
        }
        answers
    }
}
