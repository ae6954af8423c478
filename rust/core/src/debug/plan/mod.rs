//! A run's input with nothing else, so that it can be changed and fed to a fresh run.
//!
//! A plan is a list of steps, which group into gestures. `reader` takes one from a replay, `feeder`
//! hands it out to a running game, and `describe` words it for a person.

mod describe;
mod feeder;
mod reader;

use std::collections::BTreeMap;

use super::control::Control;
use crate::replay::Event;
pub(super) use describe::actions_of;
pub use feeder::Feeder;

/// What the player does in a [`Step`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Act {
    /// An event, in window pixels. Its `button_mask` is left to the [`Feeder`].
    Event(Event),
    /// The window gets this size.
    Resize([u32; 2]),
}

/// Something that the player does just before a tick.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step {
    /// That tick.
    pub tick: u32,
    /// What is done.
    pub act: Act,
}

impl Step {
    /// Its event, if it has one.
    pub fn event(&self) -> Option<&Event> {
        match &self.act {
            Act::Event(event) => Some(event),
            Act::Resize(_) => None,
        }
    }
}

/// All input of a run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct InputPlan {
    /// In the order of their ticks.
    pub steps: Vec<Step>,
    /// How long the run lasts.
    pub ticks: u32,
}

/// Steps that make sense only together: a press with its release, or one movement of the pointer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gesture {
    /// What is held. `None` for a movement, or any other event.
    pub control: Option<Control>,
    /// Indices into the plan's steps, rising.
    pub steps: Vec<usize>,
    /// The tick of its first step.
    pub from: u32,
    /// The tick of its last step, or the plan's end if the control is never released.
    pub to: u32,
}

impl Gesture {
    /// The steps that it makes sense without: the way of the pointer, or the repeats of a held key.
    pub(super) fn steps_between(&self) -> &[usize] {
        // A movement needs only its end, and a hold its press too.
        let first = usize::from(self.control.is_some());
        (self.steps.get(first..self.steps.len() - 1)).unwrap_or_default()
    }
}

impl InputPlan {
    /// A plan is kept in memory, so it has a bound: about an hour of a mouse that never rests.
    pub const MOST_STEPS: usize = 1 << 20;

    /// The plan's first `ticks` ticks, or the plan with nothing done after its end.
    pub fn with_length(&self, ticks: u32) -> Self {
        let count = self.steps.partition_point(|step| step.tick < ticks);
        let steps = self.steps[..count].to_vec();
        Self { steps, ticks }
    }

    /// Its gestures, in the order in which they begin. Each event is in exactly one, and a change
    /// of the window's size in none.
    pub fn gestures(&self) -> Vec<Gesture> {
        let mut gestures: Vec<Gesture> = Vec::new();
        // The gesture of each control that is down, and that of the pointer while it moves.
        let mut held = BTreeMap::new();
        let mut movement = None;
        for (index, step) in self.steps.iter().enumerate() {
            let Some(event) = step.event() else { continue };
            let change = Control::of(event);
            let under_way = match &change {
                Some((control, _)) => held.remove(control),
                None if event.is_motion() => movement,
                None => None,
            };
            let at = under_way.unwrap_or(gestures.len());
            if under_way.is_none() {
                gestures.push(Gesture {
                    control: change.as_ref().map(|it| it.0.clone()),
                    steps: Vec::new(),
                    from: step.tick,
                    to: step.tick,
                });
            }
            gestures[at].steps.push(index);
            gestures[at].to = step.tick;
            // A movement leads up to a click, and keys do not interrupt it.
            if event.position().is_some() {
                movement = event.is_motion().then_some(at);
            }
            if let Some((control, true)) = change {
                held.insert(control, at);
            }
        }
        for at in held.into_values() {
            gestures[at].to = self.ticks;
        }
        gestures
    }
}
