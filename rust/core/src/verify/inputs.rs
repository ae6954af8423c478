//! Input that no device can give, found before a replay runs.

use crate::replay::{Event, EventField, FieldType, InputReading, InputSource, MomentKind, Replay};

/// Some drivers scale an axis so that one end lies just past 1.
const FULL: f32 = 1.001;

/// An input value that no device gives.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Impossible {
    pub tick: u32,
    pub name: String,
    pub value: f64,
}

/// The first impossible value in a replay.
pub(super) fn first_impossible(replay: &Replay) -> Option<Impossible> {
    let mut tick = 0;
    for moment in replay.moments() {
        let readings = moment.changes.iter().filter_map(|change| {
            bad_reading(
                replay.sources().get(usize::from(change.slot))?,
                change.reading,
            )
        });
        if let Some((name, value)) = readings
            .chain(moment.events.iter().filter_map(bad_event))
            .next()
        {
            return Some(Impossible { tick, name, value });
        }
        tick += u32::from(moment.kind == MomentKind::Tick);
    }
    None
}

fn outside(values: &[f32], low: f32, high: f32) -> Option<f64> {
    values
        .iter()
        .find(|value| !(low..=high).contains(value))
        .map(|&value| value.into())
}

fn bad_reading(source: &InputSource, reading: InputReading) -> Option<(String, f64)> {
    let floats = reading.floats();
    let value = match source {
        InputSource::Action(_) | InputSource::Deadzone(_) => outside(&floats, 0.0, FULL),
        InputSource::JoyAxis(..) => outside(&floats, -FULL, FULL),
        InputSource::Delta => reading
            .as_f64()
            .filter(|delta| !(0.0..f64::INFINITY).contains(delta)),
        _ => outside(&floats, f32::MIN, f32::MAX),
    }?;
    let name = match source {
        InputSource::Action(action) => action.clone(),
        other => format!("{other:?}"),
    };
    Some((name, value))
}

fn bad_event(event: &Event) -> Option<(String, f64)> {
    let mut floats = event
        .fields()
        .filter(|((_, kind), _)| matches!(kind, FieldType::Float | FieldType::Vector2));
    floats.find_map(|((field, _), words)| {
        let (low, high) = match field {
            EventField::Strength => (0.0, FULL),
            EventField::AxisValue => (-FULL, FULL),
            _ => (f32::MIN, f32::MAX),
        };
        let value = words
            .iter()
            .find_map(|&word| outside(&[f32::from_bits(word)], low, high))?;
        Some((format!("{}.{}", event.kind.class(), field.name()), value))
    })
}
