//! Packing input events.

use std::sync::Arc;

use super::Model;
use super::guesses::{Site, context};
use super::values::ValueSeries;
use crate::entropy::{Bit, Coder};
use crate::replay::moment_budget::MomentBudget;
use crate::replay::{Event, EventField, EventKind, FieldType};
use crate::{Error, Result, Value};

const KINDS: usize = EventKind::ALL.len();
/// The most float and vector fields that an event has.
const FLOAT_FIELDS: usize = 8;

/// What is known of the last event of each kind.
#[derive(Debug, Clone, Default)]
pub struct Events {
    last_tag: u32,
    kinds: [LastEvent; KINDS],
    /// The `position` of the last event that had one, so that a click need not repeat it.
    position: [u32; 2],
    /// Whether the button or key with this context, modulo the length, was last pressed.
    pressed: Pressed,
}

#[derive(Debug, Clone)]
struct Pressed([bool; 256]);

impl Default for Pressed {
    fn default() -> Self {
        Self([false; 256])
    }
}

#[derive(Debug, Clone, Default)]
struct LastEvent {
    words: [u32; Event::WORDS],
    same_numbers: Bit,
    /// The context that its whole numbers add up to.
    identity: u32,
    /// For each float field, how it was coded, and the models of that for each previous way.
    ways: [(usize, [[Bit; 3]; 4]); FLOAT_FIELDS],
}

impl Model {
    /// Codes an event, and returns a context for the changes that it causes.
    pub(super) fn event(
        &mut self,
        coder: &mut impl Coder,
        event: &mut Event,
        budget: &mut MomentBudget,
    ) -> Result<u32> {
        let tag =
            (event.kind as u32) << 2 | u32::from(event.in_window) << 1 | u32::from(event.early);
        let tag = (self.guesses).number(coder, Site::EventKind, self.events.last_tag, tag);
        self.events.last_tag = tag;
        event.kind = *EventKind::ALL
            .get(tag as usize >> 2)
            .ok_or_else(|| Error::malformed("its replay has an event of an unknown kind"))?;
        (event.in_window, event.early) = (tag & 2 != 0, tag & 1 != 0);

        let numbers = self.event_numbers(coder, event);
        self.event_floats(coder, event, numbers);
        let last = &mut self.events.kinds[event.kind as usize];
        last.words = event.words;
        let identity = last.identity;
        if event.kind == EventKind::Action {
            let mut name = Arc::new(Value::Name(std::mem::take(&mut event.action)));
            (self.values).code(coder, ValueSeries::Action, &mut name, budget)?;
            let name = name.as_str().unwrap_or_default();
            // The engine's copy has been counted, and is the larger.
            budget.budget.charge(name.len())?;
            budget.budget.spend_work(name.len() as u64)?;
            name.clone_into(&mut event.action);
        }
        Ok(identity)
    }

    /// Codes the int and bool fields, each in the context of those before. Returns their count.
    fn event_numbers(&mut self, coder: &mut impl Coder, event: &mut Event) -> usize {
        let fields = event.kind.fields();
        let is_number = |field: &&(_, _)| matches!(field.1, FieldType::Int | FieldType::Bool);
        let count = fields.iter().take_while(is_number).count();
        let last = &mut self.events.kinds[event.kind as usize];
        let words = &mut event.words[..count];
        if coder.bit(&mut last.same_numbers, *words == last.words[..count]) {
            words.copy_from_slice(&last.words[..count]);
            return count;
        }
        let mut chain = context(0, event.kind as u32);
        for (index, (word, field)) in words.iter_mut().zip(fields).enumerate() {
            *word = if index == 0 {
                let place = context(chain, last.identity);
                self.guesses.number(coder, Site::EventLead, place, *word)
            } else if field.0 == EventField::Pressed {
                let was = &mut self.events.pressed.0[(chain >> 24) as usize];
                let place = context(event.kind as u32, u32::from(*was));
                let word = self.guesses.number(coder, Site::EventWord, place, *word);
                *was = word != 0;
                word
            } else {
                self.guesses.number(coder, Site::EventWord, chain, *word)
            };
            chain = context(chain, *word);
        }
        last.identity = chain;
        count
    }

    /// Codes each float field in the first way that fits: as it last was, as the field before it,
    /// as the sum of those two, or spelled out.
    fn event_floats(&mut self, coder: &mut impl Coder, event: &mut Event, numbers: usize) {
        let last = &mut self.events.kinds[event.kind as usize];
        let (mut at, mut before) = (numbers, [0; 2]);
        let fields = event.kind.fields()[numbers..].iter();
        for (&(name, field_type), (way, bits)) in fields.zip(&mut last.ways) {
            let end = at + field_type.words();
            let pair = |words: &[u32]| [words[at], if end > at + 1 { words[at + 1] } else { 0 }];
            let is_position = name == EventField::Position;
            let wanted = pair(&event.words);
            let old = match is_position {
                true => self.events.position,
                false => pair(&last.words),
            };
            let candidate = |way: usize| match way {
                0 => old,
                1 => before,
                _ => [0, 1].map(|axis| sum(old[axis], before[axis])),
            };
            let bits = &mut bits[*way];
            let found = (0..3).find(|&way| coder.bit(&mut bits[way], candidate(way) == wanted));
            *way = found.unwrap_or(3);
            let mut value = found.map_or([0; 2], candidate);
            if found.is_none() {
                let class = match name {
                    EventField::ScreenRelative | EventField::Relative => 1,
                    EventField::Position | EventField::GlobalPosition => 2,
                    _ => 3,
                };
                for axis in 0..end - at {
                    value[axis] = self.floats.code(coder, class, old[axis], wanted[axis]);
                }
            }
            event.words[at..end].copy_from_slice(&value[..end - at]);
            if is_position {
                self.events.position = value;
            }
            (at, before) = (end, value);
        }
    }
}

/// The sum of two floats. A NaN's bits differ between processors, so it gives 0.
fn sum(a: u32, b: u32) -> u32 {
    let sum = f32::from_bits(a) + f32::from_bits(b);
    if sum.is_nan() { 0 } else { sum.to_bits() }
}
