//! The items of the original's four lists.

use std::sync::Arc;

use super::field::DictionaryField;
use crate::replay::{Event, EventField, EventKind, FieldType, InputReading, InputSource};
use crate::{Budget, Result, Value};

/// What changed in polled input on one tick or in one idle frame.
#[derive(Default)]
pub struct InputDelta {
    /// Idle time. For a tick's delta, it is that of the tick after.
    pub time: f64,
    pub tick: u32,
    pub changes: Vec<(InputSource, PollChange)>,
    pub captures: Vec<(String, Arc<Value>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PollChange {
    Whole(InputReading),
    /// One part of an action, as queries with or without `exact_match` see it.
    Action {
        exact: bool,
        part: ActionField,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum ActionField {
    Pressed(bool),
    Edge(u8, bool),
    Strength(f32),
    RawStrength(f32),
}

/// The events that came before one idle frame.
pub struct EventBatch {
    pub time: f64,
    pub events: Vec<Event>,
}

pub struct OriginalSnapshot {
    pub tick: u32,
    /// The idle time of the frame before the tick.
    pub time: f64,
    pub state: Value,
}

pub fn delta(item: DictionaryField, budget: &mut Budget) -> Result<InputDelta> {
    let mut delta = InputDelta {
        time: item.get("time")?.number()?,
        tick: item.get("tick")?.whole()?,
        ..InputDelta::default()
    };
    for field in item.get("changes")?.entries()? {
        let mut whole = |source, read: fn(DictionaryField) -> Result<InputReading>| -> Result<()> {
            delta.changes.push((
                source,
                PollChange::Whole(field.parsed(&mut budget.clone(), read)?),
            ));
            Ok(())
        };
        let bits = |field: DictionaryField| field.whole::<u16>().map(InputReading::from_bits);
        let vector = |field: DictionaryField| field.vector().map(InputReading::from_floats);
        match field.name {
            "MouseMode" => whole(InputSource::MouseMode, bits)?,
            "MouseButtonMask" => whole(InputSource::MouseButtons, bits)?,
            "LastMouseVelocity" => whole(InputSource::MouseVelocity, vector)?,
            "LastMouseScreenVelocity" => whole(InputSource::MouseScreenVelocity, vector)?,
            "Captures" => delta.captures = field.parsed(budget, captures)?,
            _ => actions(field, &mut delta.changes, budget)?,
        }
    }
    budget.charge_block(2 * size_of_val(delta.changes.as_slice()))?;
    Ok(delta)
}

fn captures(field: DictionaryField) -> Result<Vec<(String, Arc<Value>)>> {
    let entries = field.entries()?;
    Ok(entries
        .map(|entry| (entry.name.to_owned(), Arc::new(entry.value.clone())))
        .collect())
}

fn actions(
    field: DictionaryField,
    changes: &mut Vec<(InputSource, PollChange)>,
    budget: &mut Budget,
) -> Result<()> {
    let unknown = || field.is_not("a known kind of change");
    let (exact, part) = match field.name.split_once('_') {
        Some(("Actions", part)) => (false, part),
        Some(("ActionsExact", part)) => (true, part),
        _ => return Err(unknown()),
    };
    for item in field.items()? {
        let (name, value) = (item.get("name")?.text()?, item.get("value")?);
        let part = match part {
            "Pressed" => ActionField::Pressed(value.flag()?),
            "JustPressed" => ActionField::Edge(InputReading::JUST_PRESSED, value.flag()?),
            "JustReleased" => ActionField::Edge(InputReading::JUST_RELEASED, value.flag()?),
            "Strength" => ActionField::Strength(value.number()? as f32),
            "RawStrength" => ActionField::RawStrength(value.number()? as f32),
            _ => return Err(unknown()),
        };
        budget.charge_block(name.len())?;
        changes.push((
            InputSource::Action(name.to_owned()),
            PollChange::Action { exact, part },
        ));
    }
    Ok(())
}

pub fn burst(item: DictionaryField, budget: &mut Budget) -> Result<EventBatch> {
    let events = item.get("events")?.items()?.map(|item| {
        let event = event(item, &mut budget.clone())?;
        budget.charge(2 * size_of::<Event>() + event.action.len())?;
        Ok(event)
    });
    Ok(EventBatch {
        events: events.collect::<Result<_>>()?,
        time: item.get("time")?.number()?,
    })
}

/// Takes only the fields of our own table, so the dictionary cannot choose what gets set.
fn event(item: DictionaryField, budget: &mut Budget) -> Result<Event> {
    let class = item.get("class")?;
    let name = class.text()?;
    let kind = EventKind::ALL
        .iter()
        .find(|kind| !name.is_empty() && kind.class() == name);
    let kind = *kind.ok_or_else(|| class.is_not("one of Godot's input events"))?;
    item.get("properties")?.parsed(budget, |properties| {
        let mut event = Event::new(kind).with_int(EventField::EventIndex, -1);
        for field in properties.entries()? {
            let name = field.name;
            match kind.fields().iter().find(|known| known.0.name() == name) {
                Some(&(known, field_type)) => {
                    event = match field_type {
                        FieldType::Bool => event.with_int(known, field.flag()?),
                        FieldType::Int => event.with_int(known, field.whole::<i32>()?),
                        FieldType::Float => event.with_floats(known, &[field.number()? as f32]),
                        FieldType::Vector2 => event.with_floats(known, field.vector()?),
                    }
                }
                None if name == "action" && kind == EventKind::Action => {
                    event.action = field.text()?.to_owned();
                }
                None if name == "script" && *field.value != Value::Nil => {
                    return Err(field.is_not("null"));
                }
                None => {}
            }
        }
        Ok(event)
    })
}

pub fn snapshot(item: DictionaryField, budget: &mut Budget) -> Result<OriginalSnapshot> {
    // The deltas add up to these states. They are read only so that tampering is noticed.
    for state in ["idle_input_state", "physics_input_state"] {
        for name in [
            "captures",
            "last_mouse_velocity",
            "last_mouse_screen_velocity",
        ] {
            item.get(state)?
                .get(name)?
                .parsed(&mut budget.clone(), |_| Ok(()))?;
        }
    }
    let state = item
        .get("user_data")
        .map(|field| field.value.clone())
        .unwrap_or_default();
    budget.charge(state.weight(budget.limits())?)?;
    Ok(OriginalSnapshot {
        tick: item.get("physics_tick")?.whole()?,
        time: item.get("idle_time")?.number()?,
        state,
    })
}
