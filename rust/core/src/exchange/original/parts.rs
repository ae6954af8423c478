//! The items of the original's four lists.

use std::sync::Arc;

use super::field::Field;
use crate::replay::{Event, EventKind, FieldType, Reading, Source};
use crate::{Budget, Result, Value};

/// What changed in polled input on one tick or in one idle frame.
#[derive(Default)]
pub struct Delta {
    /// Idle time. For a tick's delta, it is that of the tick after.
    pub time: f64,
    pub tick: u32,
    pub changes: Vec<(Source, Change)>,
    pub captures: Vec<(String, Arc<Value>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Whole(Reading),
    /// One part of an action, as queries with or without `exact_match` see it.
    Action {
        exact: bool,
        part: Part,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Pressed(bool),
    Edge(u8, bool),
    Strength(f32),
    RawStrength(f32),
}

/// The events that came before one idle frame.
pub struct Burst {
    pub time: f64,
    pub events: Vec<Event>,
}

pub struct Snapshot {
    pub tick: u32,
    /// The idle time of the frame before the tick.
    pub time: f64,
    pub state: Value,
}

pub fn delta(item: Field, budget: &mut Budget) -> Result<Delta> {
    let mut delta = Delta {
        time: item.get("time")?.number()?,
        tick: item.get("tick")?.whole()?,
        ..Delta::default()
    };
    for field in item.get("changes")?.entries()? {
        let mut whole = |source, read: fn(Field) -> Result<Reading>| -> Result<()> {
            delta.changes.push((
                source,
                Change::Whole(field.parsed(&mut budget.clone(), read)?),
            ));
            Ok(())
        };
        let bits = |field: Field| field.whole::<u16>().map(Reading::from_bits);
        let vector = |field: Field| field.vector().map(Reading::from_floats);
        match field.name {
            "MouseMode" => whole(Source::MouseMode, bits)?,
            "MouseButtonMask" => whole(Source::MouseButtons, bits)?,
            "LastMouseVelocity" => whole(Source::MouseVelocity, vector)?,
            "LastMouseScreenVelocity" => whole(Source::MouseScreenVelocity, vector)?,
            "Captures" => delta.captures = field.parsed(budget, captures)?,
            _ => actions(field, &mut delta.changes, budget)?,
        }
    }
    budget.charge_block(2 * size_of_val(delta.changes.as_slice()))?;
    Ok(delta)
}

fn captures(field: Field) -> Result<Vec<(String, Arc<Value>)>> {
    let entries = field.entries()?;
    Ok(entries
        .map(|entry| (entry.name.to_owned(), Arc::new(entry.value.clone())))
        .collect())
}

fn actions(field: Field, changes: &mut Vec<(Source, Change)>, budget: &mut Budget) -> Result<()> {
    let unknown = || field.is_not("a known kind of change");
    let (exact, part) = match field.name.split_once('_') {
        Some(("Actions", part)) => (false, part),
        Some(("ActionsExact", part)) => (true, part),
        _ => return Err(unknown()),
    };
    for item in field.items()? {
        let (name, value) = (item.get("name")?.text()?, item.get("value")?);
        let part = match part {
            "Pressed" => Part::Pressed(value.flag()?),
            "JustPressed" => Part::Edge(Reading::JUST_PRESSED, value.flag()?),
            "JustReleased" => Part::Edge(Reading::JUST_RELEASED, value.flag()?),
            "Strength" => Part::Strength(value.number()? as f32),
            "RawStrength" => Part::RawStrength(value.number()? as f32),
            _ => return Err(unknown()),
        };
        budget.charge_block(name.len())?;
        changes.push((
            Source::Action(name.to_owned()),
            Change::Action { exact, part },
        ));
    }
    Ok(())
}

pub fn burst(item: Field, budget: &mut Budget) -> Result<Burst> {
    let events = item.get("events")?.items()?.map(|item| {
        let event = event(item, &mut budget.clone())?;
        budget.charge(2 * size_of::<Event>() + event.action.len())?;
        Ok(event)
    });
    Ok(Burst {
        events: events.collect::<Result<_>>()?,
        time: item.get("time")?.number()?,
    })
}

/// Takes only the fields of our own table, so the dictionary cannot choose what gets set.
fn event(item: Field, budget: &mut Budget) -> Result<Event> {
    let class = item.get("class")?;
    let name = class.text()?;
    let kind = EventKind::ALL
        .iter()
        .find(|kind| !name.is_empty() && kind.class() == name);
    let kind = *kind.ok_or_else(|| class.is_not("one of Godot's input events"))?;
    item.get("properties")?.parsed(budget, |properties| {
        let mut event = Event::new(kind).with_int("event_index", -1);
        for field in properties.entries()? {
            let name = field.name;
            match kind
                .fields()
                .iter()
                .find(|known| known.0 == name)
                .map(|known| known.1)
            {
                Some(FieldType::Bool) => event = event.with_int(name, field.flag()?),
                Some(FieldType::Int) => event = event.with_int(name, field.whole::<i32>()?),
                Some(FieldType::Float) => {
                    event = event.with_floats(name, &[field.number()? as f32])
                }
                Some(FieldType::Vector2) => event = event.with_floats(name, field.vector()?),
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

pub fn snapshot(item: Field, budget: &mut Budget) -> Result<Snapshot> {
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
    Ok(Snapshot {
        tick: item.get("physics_tick")?.whole()?,
        time: item.get("idle_time")?.number()?,
        state,
    })
}
