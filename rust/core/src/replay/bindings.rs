//! The player's input map, which travels with a recording.

use super::event::Event;
use super::event_kind::EventKind;
use crate::bytes::{Reader, put};
use crate::{Budget, Error, Limits, Result};

/// One action of the input map.
#[derive(Debug, Clone, PartialEq)]
pub struct ActionBindings {
    /// Its name.
    pub action: String,
    /// Its deadzone.
    pub deadzone: f32,
    /// The keys, buttons and axes that it is bound to.
    pub events: Vec<Event>,
}

/// The actions of an input map that a recording keeps.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Bindings(pub Vec<ActionBindings>);

impl Bindings {
    /// The engine matches every event against every binding, so their number is limited.
    pub const MOST_EVENTS: usize = 4096;

    /// The form that a file holds.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        put(&mut out, &self.0.len());
        for bound in &self.0 {
            put(
                &mut out,
                &(bound.action.as_str(), bound.deadzone, bound.events.len()),
            );
            for event in &bound.events {
                out.push(event.kind as u8);
                for word in event.fields().flat_map(|(_, words)| words) {
                    put(&mut out, &(*word as i32));
                }
            }
        }
        out
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(&mut Reader::new(bytes), &mut Budget::new(&Limits::FORMAT))
    }

    pub(super) fn read(reader: &mut Reader<'_>, budget: &mut Budget) -> Result<Self> {
        let too_many = || Error::Limit {
            name: "input map",
            allowed: format!("{} bindings", Self::MOST_EVENTS),
        };
        let (mut actions, mut events_left) = (Vec::new(), Self::MOST_EVENTS);
        let count = reader.count(1)?;
        budget.limits().check_channels(count as u64)?;
        for _ in 0..count {
            let (action, deadzone) = (reader.string(budget)?, reader.get::<f32>()?);
            if !deadzone.is_finite() {
                return Err(Error::malformed("an action's deadzone is not a number"));
            }
            let count = reader.count(1)?;
            events_left = events_left.checked_sub(count).ok_or_else(too_many)?;
            let events = (0..count)
                .map(|_| read_event(reader))
                .collect::<Result<_>>()?;
            actions.push(ActionBindings {
                action,
                deadzone,
                events,
            });
        }
        Ok(Self(actions))
    }

    /// Whether an action can be bound to events of this kind in a file.
    pub fn can_hold(kind: EventKind) -> bool {
        use EventKind::{JoypadButton, JoypadMotion, Key, MouseButton};
        matches!(kind, Key | MouseButton | JoypadButton | JoypadMotion)
    }
}

fn read_event(reader: &mut Reader<'_>) -> Result<Event> {
    let kind = EventKind::ALL
        .get(usize::from(reader.get::<u8>()?))
        .copied();
    let kind = kind.filter(|&kind| Bindings::can_hold(kind));
    let mut event =
        Event::new(kind.ok_or_else(|| Error::malformed("it binds an action to no key"))?);
    let words = event
        .kind
        .fields()
        .iter()
        .map(|field| field.1.words())
        .sum();
    for word in &mut event.words[..words] {
        *word = reader.get::<i32>()? as u32;
    }
    Ok(event)
}
