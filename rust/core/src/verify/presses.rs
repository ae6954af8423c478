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
    /// How fast that refills, in ticks' time.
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
    /// A gamepad's axis moves, or a step of the wheel ends. The fastest pads report each axis a thousand times a second.
    AxisMotion,
    /// A key, a button or a finger comes up. A game may fire on that, and a file needs no press for it.
    Release,
}

/// By [`PressSort`].
const ALLOWANCES: [Allowance; 4] = [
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
    Allowance {
        name: "releases",
        // A lost focus lets go of all that is held.
        at_once: 32.0,
        each_second: 60.0,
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
    left: [f64; 4],
    /// What is down, so that a new strength is told from a new press.
    held: HashSet<Held>,
}

impl PressCounter {
    /// With full allowances.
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
                let action = Held::Action(event.action.clone());
                if !is_pressed {
                    self.held.remove(&action);
                }
                let is_new = is_pressed && self.held.insert(action);
                // An on-screen stick also sends a release with each move inside its deadzone.
                Some(if is_new {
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
                let is_down = value.abs() >= AXIS_DOWN;
                if !is_down {
                    self.held.remove(&axis);
                }
                Some(if is_down && self.held.insert(axis) {
                    // A stick that rests on the threshold flutters, so this is not counted as a press.
                    PressSort::Repeat
                } else {
                    PressSort::AxisMotion
                })
            }
            EventKind::Key if is_pressed && event.flag(EventField::Echo) => Some(PressSort::Repeat),
            EventKind::MouseButton
                if WHEEL_BUTTONS.contains(&event.int(EventField::ButtonIndex)) =>
            {
                // Each step is a press and a release.
                Some(if is_pressed {
                    PressSort::Repeat
                } else {
                    PressSort::AxisMotion
                })
            }
            _ if is_pressed => Some(PressSort::Press),
            EventKind::Key
            | EventKind::MouseButton
            | EventKind::JoypadButton
            | EventKind::ScreenTouch => Some(PressSort::Release),
            _ => None,
        }
    }
}
