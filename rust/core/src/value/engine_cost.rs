//! What Godot spends on a value once it is a Variant.
//!
//! One byte of a file can be an empty dictionary, which is 32 bytes here and 200 there. The sizes
//! are those of Godot 4.6 on 64 bits, rounded up, and are the same everywhere so that every reader
//! agrees on which files are within the limits.

use super::collisions::{dictionary_probes, name_probes};
use super::{Length, Value};
use crate::{Limits, Result};

/// What the allocator and Godot add to each allocation.
const ALLOCATION: usize = 32;
/// A string's or an array's storage starts with its length and its count of users.
const STORAGE: usize = ALLOCATION + 16;
const VARIANT: usize = 24;
/// A Variant holds up to this many numbers in itself.
const INLINE_NUMBERS: usize = 4;
/// A larger math type is allocated by itself, and none takes more than this.
const MATRIX: usize = 64;
const PACKED_ARRAY: usize = ALLOCATION + 32 + STORAGE;
const ARRAY: usize = ALLOCATION + 80;
const DICTIONARY: usize = ALLOCATION + 144;
/// A dictionary's first key brings a table of 23 buckets.
const DICTIONARY_TABLE: usize = 2 * ALLOCATION + 23 * 12;
/// A key and its value, their links in the order of insertion, and their share of the table.
const DICTIONARY_ENTRY: usize = ALLOCATION + 2 * VARIANT + 16 + 24;
const STRING_NAME: usize = ALLOCATION + 48;
const NODE_PATH: usize = ALLOCATION + 64 + 2 * STORAGE;

/// The memory and the searching that Godot needs to make a value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct EngineCost {
    /// Memory.
    pub bytes: usize,
    /// Wasted steps in hash tables, each a few nanoseconds. Keys that were chosen to collide make
    /// these grow with the square of their number.
    pub probes: u64,
}

impl EngineCost {
    /// The dictionary that `GhostData.get_events()` makes of an event, without its name and value.
    pub(crate) const EVENT_BYTES: usize =
        VARIANT + DICTIONARY + DICTIONARY_TABLE + 3 * DICTIONARY_ENTRY;

    /// The cost of holding all of `values` and `names` at once.
    pub fn of_all<'a>(
        values: impl IntoIterator<Item = &'a Value>,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let mut tally = CostTally::default();
        values.into_iter().for_each(|value| tally.add(value));
        names.into_iter().for_each(|name| tally.add_name(name));
        if !tally.is_past_limits() {
            tally.cost.probes = tally.cost.probes.saturating_add(name_probes(&tally.names));
        }
        tally.cost
    }

    /// Whether it could matter to a file's limits. Few games have such values.
    pub(crate) fn is_large(self) -> bool {
        self.work() > 4 << 20
    }

    /// The [work](Limits::WORK) that it takes.
    pub fn work(self) -> u64 {
        (self.bytes as u64).saturating_add(self.probes.saturating_mul(4))
    }
}

impl Value {
    /// What Godot needs to make this value.
    pub fn engine_cost(&self) -> EngineCost {
        EngineCost::of_all([self], [])
    }

    /// As [`engine_cost`](Self::engine_cost), but fails if that is too much for any file.
    pub fn checked_engine_cost(&self) -> Result<EngineCost> {
        let cost = self.engine_cost();
        Limits::FORMAT.check_decoded_bytes(cost.bytes)?;
        Limits::FORMAT.check_probes(cost.probes)?;
        Ok(cost)
    }
}

/// Adds up the cost of several values.
#[derive(Default)]
struct CostTally<'a> {
    cost: EngineCost,
    /// Every use of a `StringName`. They all share one table.
    names: Vec<&'a str>,
}

impl<'a> CostTally<'a> {
    /// Counting takes time too, and stops once no file could have the value.
    fn is_past_limits(&self) -> bool {
        self.cost.bytes > Limits::FORMAT.decoded_bytes || self.cost.probes > Limits::PROBES
    }

    /// Counts `value` and all that is in it.
    fn add(&mut self, value: &'a Value) {
        let numbers = |length, count: usize| match length {
            Length::Fixed(..=INLINE_NUMBERS) => 0,
            Length::Fixed(_) => MATRIX,
            Length::Each(_) => PACKED_ARRAY + 4 * count,
        };
        let own_bytes = match value {
            Value::Nil | Value::Bool(_) | Value::Int(_) | Value::Float(_) => 0,
            Value::String(text) => string_bytes(text),
            Value::Name(text) => return self.add_name(text),
            Value::NodePath(text) => {
                for name in text.split(['/', ':']).filter(|name| !name.is_empty()) {
                    self.add_name(name);
                    if self.is_past_limits() {
                        return;
                    }
                }
                // To hash a path, Godot makes a name of each of its two halves.
                for half in text.trim_start_matches('/').splitn(2, ':') {
                    self.add_name(half);
                }
                NODE_PATH
            }
            Value::Floats(shape, items) => numbers(shape.length(), items.len()),
            Value::Ints(shape, items) => numbers(shape.length(), items.len()),
            Value::Bytes(items) => PACKED_ARRAY + items.len(),
            Value::Int64s(items) => PACKED_ARRAY + 8 * items.len(),
            Value::Float64s(items) => PACKED_ARRAY + 8 * items.len(),
            Value::Strings(items) => {
                let each = items.iter().map(|text| 8 + string_bytes(text));
                each.fold(PACKED_ARRAY, usize::saturating_add)
            }
            Value::Array(items) if items.is_empty() => ARRAY,
            Value::Array(items) => {
                items.iter().for_each(|item| self.add(item));
                ARRAY + STORAGE + VARIANT * items.len()
            }
            Value::Dictionary(pairs) if pairs.is_empty() => DICTIONARY,
            Value::Dictionary(pairs) => {
                self.add_entries(pairs);
                DICTIONARY + DICTIONARY_TABLE + DICTIONARY_ENTRY * pairs.len()
            }
        };
        self.cost.bytes = self.cost.bytes.saturating_add(own_bytes);
    }

    /// The keys come first, as the bytes that they take are what the engine has to hash.
    fn add_entries(&mut self, pairs: &'a [(Value, Value)]) {
        let before = self.cost.bytes;
        pairs.iter().for_each(|(key, _)| self.add(key));
        if self.is_past_limits() {
            return;
        }
        let probes = dictionary_probes(pairs, self.cost.bytes - before);
        self.cost.probes = self.cost.probes.saturating_add(probes);
        pairs.iter().for_each(|(_, value)| self.add(value));
    }

    /// Counts a `StringName` as if it were new. Its collisions are counted at the end, with all others.
    fn add_name(&mut self, name: &'a str) {
        self.cost.bytes = (self.cost.bytes).saturating_add(STRING_NAME + string_bytes(name));
        self.names.push(name);
    }
}

/// Godot takes four bytes for each character.
fn string_bytes(text: &str) -> usize {
    STORAGE.saturating_add(text.chars().count().saturating_mul(4))
}
