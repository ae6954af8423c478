//! Giving a plan to a running game, a tick at a time.

use std::collections::{BTreeMap, VecDeque};

use super::{Act, InputPlan, Step};
use crate::debug::Control;
use crate::replay::{Event, EventField};

/// Hands out a plan's steps as their ticks come.
#[derive(Debug, Default)]
pub struct Feeder {
    steps: VecDeque<Step>,
    /// The press of each control that is down.
    held: BTreeMap<Control, Event>,
}

impl Feeder {
    /// At the plan's start.
    pub fn new(plan: InputPlan) -> Self {
        Self {
            steps: plan.steps.into(),
            held: BTreeMap::new(),
        }
    }

    /// What is due before `tick`.
    pub fn take_due(&mut self, tick: u32) -> Vec<Act> {
        let due = self.steps.partition_point(|step| step.tick <= tick);
        self.steps.drain(..due).map(|step| step.act).collect()
    }

    /// Notes an event that is being sent, and gives it the mask of the mouse buttons that are then
    /// down. A plan cannot hold those, since any step of it may be removed.
    pub fn complete(&mut self, event: Event) -> Event {
        match Control::of(&event) {
            Some((control, true)) => _ = self.held.insert(control, event.clone()),
            Some((control, false)) => _ = self.held.remove(&control),
            None => {}
        }
        let bit = |control: &Control| match control {
            Control::Mouse(button @ 1..=9) => 1 << (button - 1),
            _ => 0,
        };
        let mask: i32 = self.held.keys().map(bit).sum();
        event.with_int(EventField::ButtonMask, mask)
    }

    /// The presses of all that is down.
    pub fn held(&self) -> impl Iterator<Item = &Event> {
        self.held.values()
    }
}
