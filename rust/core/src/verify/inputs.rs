//! Input that no device can give, found before a replay runs.
//!
//! A game multiplies by a strength or an axis without looking, so one of 50 would drive it fifty times
//! as fast. Every way by which a file hands the game such a number is gone through here: the state that
//! is polled, the polls of a scene's `_ready`, recorded answers, and events.

use super::presses::PressCounter;
use crate::Value;
use crate::replay::{
    ArrivalAnswers, Event, EventField, FieldType, InputReading, InputSource, Moment, MomentKind,
    Replay, ReservedKey,
};

/// Drivers divide a 16-bit axis by 32,767, so one end lies just past 1. A strength never does.
const FULL_AXIS: f32 = 1.000_031;

/// Input that no device gives.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Impossible {
    /// The tick that has it, or that follows it.
    pub tick: u32,
    /// The action, the source, or the event's class with its field.
    pub key: String,
    /// What is wrong, as the start of a sentence.
    pub fault: String,
}

impl Impossible {
    /// The verdict's reason.
    pub fn reason(&self) -> String {
        format!(
            "{} at tick {}, which no device gives",
            self.fault, self.tick
        )
    }
}

/// The first impossible input in a replay.
pub(super) fn first_impossible(replay: &Replay) -> Option<Impossible> {
    // Of sources with one name, a playback uses the last.
    let paused_index = replay
        .sources()
        .iter()
        .rposition(|it| *it == InputSource::Paused);
    let arrival_key = arrival_key(replay);
    let tick_seconds = 1.0 / f64::from(replay.environment.tick_rate);
    let (mut tick, mut is_paused) = (0, false);
    let mut presses = PressCounter::new();
    for moment in replay.moments() {
        let out_of_range = |(key, value): (String, f32)| Impossible {
            tick,
            fault: format!("{key} is {value}"),
            key,
        };
        for change in &moment.changes {
            let source_index = usize::from(change.source_index);
            if let Some(found) = bad_reading(replay.sources().get(source_index)?, change.reading) {
                return Some(out_of_range(found));
            }
            if Some(source_index) == paused_index {
                is_paused = change.reading.bits == InputReading::PAUSED_THROUGHOUT;
            }
        }
        for answers in arrivals(&moment, arrival_key) {
            let is_bad = |(source_index, reading)| {
                bad_reading(replay.sources().get(usize::from(source_index))?, reading)
            };
            if let Some(found) = answers.readings().find_map(is_bad) {
                return Some(out_of_range(found));
            }
        }
        for (key, value) in &moment.captures {
            let key = replay.keys().get(usize::from(*key))?;
            if is_about_devices(key) && !is_finite(value) {
                return Some(out_of_range((key.clone(), f32::NAN)));
            }
        }
        for event in &moment.events {
            if let Some(found) = bad_event(event) {
                return Some(out_of_range(found));
            }
            // Scrolling and typing in a pause menu take none of the lap's time.
            if !(is_paused && moment.kind == MomentKind::Event)
                && let Err(fault) = presses.count(event)
            {
                let key = event.kind.class().into();
                return Some(Impossible { tick, key, fault });
            }
        }
        if moment.kind == MomentKind::Tick {
            tick += 1;
            presses.pass_time(tick_seconds);
        }
    }
    None
}

/// The index of [`ReservedKey::Arrival`]. Of keys with one name, a playback uses the last.
fn arrival_key(replay: &Replay) -> Option<usize> {
    (replay.keys().iter()).rposition(|key| key == ReservedKey::Arrival.name())
}

/// What a moment holds for the `_ready` of a scene that arrived before it.
fn arrivals(moment: &Moment, arrival_key: Option<usize>) -> impl Iterator<Item = ArrivalAnswers> {
    (moment.captures.iter())
        .filter(move |(key, _)| Some(usize::from(*key)) == arrival_key)
        .map(|(_, value)| ArrivalAnswers::from_value(value))
}

/// Whether a capture of this key is an answer about the player's equipment, which is taken on trust.
fn is_about_devices(key: &str) -> bool {
    let method = key.strip_prefix("SReplay.").unwrap_or(key);
    method.starts_with("Input.") || method.starts_with("DisplayServer.")
}

/// Whether every number in it is.
fn is_finite(value: &Value) -> bool {
    match value {
        Value::Float(number) => number.is_finite(),
        Value::Floats(_, numbers) => numbers.iter().all(|it| it.is_finite()),
        Value::Array(items) => items.iter().all(is_finite),
        _ => true,
    }
}

/// `value`, unless it lies from `low` to `high`. NaN lies nowhere.
fn outside(value: f32, low: f32, high: f32) -> Option<f32> {
    (!(low..=high).contains(&value)).then_some(value)
}

/// The name of the source and the number, if its reading has one that is out of range.
fn bad_reading(source: &InputSource, reading: InputReading) -> Option<(String, f32)> {
    let floats = reading.floats();
    let value = match source {
        InputSource::Action(_) | InputSource::Deadzone(_) => outside(reading.strength(), 0.0, 1.0)
            .or(outside(reading.raw_strength(), 0.0, FULL_AXIS)),
        InputSource::JoyAxis(..) => outside(floats[0], -FULL_AXIS, FULL_AXIS),
        InputSource::Delta => {
            let delta = reading.as_f64()?;
            (!(0.0..f64::INFINITY).contains(&delta)).then_some(delta as f32)
        }
        _ => floats.into_iter().find(|value| !value.is_finite()),
    }?;
    let name = match source {
        InputSource::Action(action) => action.clone(),
        other => format!("{other:?}"),
    };
    Some((name, value))
}

/// The same for the fields of an event.
fn bad_event(event: &Event) -> Option<(String, f32)> {
    let mut floats = event
        .fields()
        .filter(|((_, kind), _)| matches!(kind, FieldType::Float | FieldType::Vector2));
    floats.find_map(|((field, _), words)| {
        let (low, high) = match field {
            EventField::Strength => (0.0, 1.0),
            EventField::AxisValue => (-FULL_AXIS, FULL_AXIS),
            _ => (f32::MIN, f32::MAX),
        };
        let value = words
            .iter()
            .find_map(|&word| outside(f32::from_bits(word), low, high))?;
        Some((format!("{}.{}", event.kind.class(), field.name()), value))
    })
}
