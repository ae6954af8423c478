//! More presses than hands and devices can give.
//!
//! A game often acts once for each event, so a file with hundreds in one tick would outrun any
//! player. Events pile up while a game stalls, so each sort has an allowance that refills with time.

use std::collections::HashSet;

use crate::replay::{Event, EventField, EventKind};

/// How many events of one sort may come.
struct Allowance {
    /// What a message calls them.
    name: &'static str,
    /// In one tick, after a quiet spell.
    at_once: f64,
    each_second: f64,
}

/// The sorts of event that have an allowance. All keys and devices share one, since a file can bind
/// any number of them to one action.
#[derive(Clone, Copy)]
enum PressSort {
    /// Something goes down. Four players who each drum on a button stay below its allowance.
    Press,
    /// A key's echo, a step of the wheel, or a new strength from an on-screen stick.
    Repeat,
    /// A gamepad's axis moves. The fastest report each axis a thousand times a second.
    AxisMotion,
}

/// By [`PressSort`].
const ALLOWANCES: [Allowance; 3] = [
    Allowance {
        name: "presses",
        at_once: 16.0,
        each_second: 60.0,
    },
    Allowance {
        name: "key repeats or wheel steps",
        at_once: 96.0,
        each_second: 480.0,
    },
    Allowance {
        name: "moves of an axis",
        at_once: 256.0,
        each_second: 6000.0,
    },
];

/// Godot's `MouseButton` values for the wheel's four directions.
const WHEEL_BUTTONS: std::ops::RangeInclusive<i32> = 4..=7;

/// An axis is down from here, as for an action with a usual deadzone.
const AXIS_DOWN: f32 = 0.5;

/// What can be held with a strength, and so can be reported many times for one press.
#[derive(PartialEq, Eq, Hash)]
enum Held {
    Action(String),
    Axis { device: i32, axis: i32 },
}

/// Follows a replay's events.
pub(super) struct PressCounter {
    /// What is left of each allowance.
    left: [f64; 3],
    held: HashSet<Held>,
}

impl PressCounter {
    pub fn new() -> Self {
        Self {
            left: ALLOWANCES.map(|allowance| allowance.at_once),
            held: HashSet::new(),
        }
    }

    /// Refills each allowance, up to what may come at once.
    pub fn pass_time(&mut self, seconds: f64) {
        for (left, allowance) in self.left.iter_mut().zip(&ALLOWANCES) {
            *left = (*left + seconds * allowance.each_second).min(allowance.at_once);
        }
    }

    /// Counts an event. If it is one too many, says what there is too much of.
    pub fn count(&mut self, event: &Event) -> Result<(), String> {
        let Some(sort) = self.sort_of(event) else {
            return Ok(());
        };
        let (left, allowance) = (&mut self.left[sort as usize], &ALLOWANCES[sort as usize]);
        *left -= 1.0;
        if *left >= 0.0 {
            return Ok(());
        }
        Err(format!(
            "there are more than {} {} at once, or {} a second,",
            allowance.at_once, allowance.name, allowance.each_second
        ))
    }

    /// The allowance that `event` draws on, if any. It also notes what the event holds or lets go.
    fn sort_of(&mut self, event: &Event) -> Option<PressSort> {
        let is_pressed = event.flag(EventField::Pressed);
        match event.kind {
            EventKind::Action => {
                let is_new = self.hold(Held::Action(event.action.clone()), is_pressed);
                is_pressed.then_some(if is_new {
                    PressSort::Press
                } else {
                    PressSort::Repeat
                })
            }
            EventKind::JoypadMotion => {
                let axis = Held::Axis {
                    device: event.int(EventField::Device),
                    axis: event.int(EventField::Axis),
                };
                let value = f32::from_bits(event.int(EventField::AxisValue) as u32);
                Some(if self.hold(axis, value.abs() >= AXIS_DOWN) {
                    // A stick that rests on the threshold flutters, so this is not counted as a press.
                    PressSort::Repeat
                } else {
                    PressSort::AxisMotion
                })
            }
            _ if !is_pressed => None,
            EventKind::Key if event.flag(EventField::Echo) => Some(PressSort::Repeat),
            EventKind::MouseButton
                if WHEEL_BUTTONS.contains(&event.int(EventField::ButtonIndex)) =>
            {
                Some(PressSort::Repeat)
            }
            _ => Some(PressSort::Press),
        }
    }

    /// Returns whether `held` has just gone down.
    fn hold(&mut self, held: Held, is_down: bool) -> bool {
        if is_down {
            return self.held.insert(held);
        }
        self.held.remove(&held);
        false
    }
}
