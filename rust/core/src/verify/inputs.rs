//! What a replay asks the game to believe, checked before it runs.

use std::collections::BTreeSet;

use crate::replay::{Event, FieldType, MomentKind, Reading, Replay, Source};

/// Some drivers scale an axis so that one end lies just past 1.
const FULL: f32 = 1.001;

/// An input value that no device gives.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Impossible {
    pub tick: u32,
    pub name: String,
    pub value: f64,
}

/// What a read through a whole replay finds.
#[derive(Clone, Debug, Default)]
pub(super) struct Survey {
    pub impossible: Option<Impossible>,
    /// What the game is given and cannot confirm.
    pub trusted: BTreeSet<String>,
}

impl Survey {
    pub fn of(replay: &Replay) -> Self {
        let mut survey = Self::default();
        let mut captured = vec![false; replay.keys().len()];
        let mut tick = 0;
        let plain_delta = 1.0 / f64::from(replay.environment.tick_rate);
        for moment in replay.moments() {
            let readings = moment.changes.iter().filter_map(|change| {
                Some((
                    replay.sources().get(usize::from(change.slot))?,
                    change.reading,
                ))
            });
            for (source, reading) in readings.clone() {
                let scaled = reading.as_f64().is_some_and(|delta| delta != plain_delta);
                match source {
                    Source::Delta if scaled => survey.trusted.insert("(time scale)".into()),
                    Source::Paused if reading.bits != 0 => survey.trusted.insert("(pauses)".into()),
                    _ => false,
                };
            }
            let in_readings = readings.filter_map(|(source, reading)| bad_reading(source, reading));
            let mut bad = in_readings.chain(moment.events.iter().filter_map(bad_event));
            if let Some((name, value)) = bad.next() {
                survey.impossible = Some(Impossible { tick, name, value });
                break;
            }
            for &(key, _) in &moment.captures {
                captured
                    .get_mut(usize::from(key))
                    .into_iter()
                    .for_each(|seen| *seen = true);
            }
            tick += u32::from(moment.kind == MomentKind::Tick);
        }
        let keys = replay
            .keys()
            .iter()
            .zip(captured)
            .filter(|(_, captured)| *captured);
        survey.trusted.extend(keys.map(|(key, _)| key.clone()));
        survey
    }
}

fn outside(values: &[f32], low: f32, high: f32) -> Option<f64> {
    values
        .iter()
        .find(|value| !(low..=high).contains(value))
        .map(|&value| value.into())
}

fn bad_reading(source: &Source, reading: Reading) -> Option<(String, f64)> {
    let floats = reading.floats();
    let value = match source {
        Source::Action(_) | Source::Deadzone(_) => outside(&floats, 0.0, FULL),
        Source::JoyAxis(..) => outside(&floats, -FULL, FULL),
        Source::Delta => reading
            .as_f64()
            .filter(|delta| !(0.0..f64::INFINITY).contains(delta)),
        _ => outside(&floats, f32::MIN, f32::MAX),
    }?;
    let name = match source {
        Source::Action(action) => action.clone(),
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
            "strength" => (0.0, FULL),
            "axis_value" => (-FULL, FULL),
            _ => (f32::MIN, f32::MAX),
        };
        let value = words
            .iter()
            .find_map(|&word| outside(&[f32::from_bits(word)], low, high))?;
        Some((format!("{}.{field}", event.kind.class()), value))
    })
}
