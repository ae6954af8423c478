//! Taking a plan from a replay.
//!
//! A replay holds more than what the player did: events that the game or the system made, positions
//! after the window's stretch, and the state of each action. Only the player's part is kept, in the
//! form in which a device would send it again.

use std::collections::BTreeMap;

use super::{Act, InputPlan, Step};
use crate::debug::control::{Control, release_of};
use crate::replay::{
    Event, EventField, EventKind, InputSource, InputState, MomentKind, Replay, Stretch,
};
use crate::{Error, Result};

/// Godot's `NOTIFICATION_APPLICATION_FOCUS_OUT`, at which it releases all keys with no event.
const FOCUS_OUT: i32 = 2017;

impl InputPlan {
    /// The input of a replay. It fails if the replay is damaged, or has more than
    /// [`Self::MOST_STEPS`] events.
    pub fn of(replay: &Replay) -> Result<Self> {
        let mut reader = PlanReader::new(replay);
        let mut moments = replay.moments();
        while let Some(moment) = moments.next() {
            let is_tick = moment.kind == MomentKind::Tick;
            reader.read_window(moments.state());
            for event in moment.events {
                reader.read_event(event, moments.state());
            }
            if is_tick {
                reader.read_actions(moments.state());
                reader.plan.ticks += 1;
            }
            if reader.plan.steps.len() > Self::MOST_STEPS {
                let allowed = format!("{} events", Self::MOST_STEPS);
                let name = "editable input";
                return Err(Error::Limit { name, allowed });
            }
        }
        match moments.failure() {
            Some((_, error)) => Err(error.clone()),
            None => Ok(reader.plan),
        }
    }
}

/// Collects a plan from a replay's moments.
struct PlanReader<'a> {
    replay: &'a Replay,
    /// Its `ticks` are those that have been read, and so the tick of the next step.
    plan: InputPlan,
    /// The press of each control that is down.
    held: BTreeMap<Control, Event>,
    /// The size that the plan has last given the window.
    window: [u32; 2],
    /// The indices, among the replay's sources, of the window's size and of the stretch's two parts.
    window_sources: [Option<u16>; 3],
    /// Each action's index among the sources, its name, and whether it was down on the last tick.
    actions: Vec<(u16, &'a str, bool)>,
    /// The last tick before which a device pressed or released something.
    last_change: Option<u32>,
}

impl<'a> PlanReader<'a> {
    fn new(replay: &'a Replay) -> Self {
        let sources = (0..).zip(replay.sources());
        let index_of = |wanted| sources.clone().find(|it| *it.1 == wanted).map(|it| it.0);
        let actions = sources.clone().filter_map(|(index, source)| match source {
            InputSource::Action(name) => Some((index, name.as_str(), false)),
            _ => None,
        });
        Self {
            replay,
            plan: InputPlan::default(),
            held: BTreeMap::new(),
            window: [0; 2],
            window_sources: [
                index_of(InputSource::WindowSize),
                index_of(InputSource::StretchScale),
                index_of(InputSource::StretchOffset),
            ],
            actions: actions.collect(),
            last_change: None,
        }
    }

    /// Adds a step before the coming tick.
    fn push(&mut self, act: Act) {
        let tick = self.plan.ticks;
        self.plan.steps.push(Step { tick, act });
    }

    /// Adds a step if the window has another size than before.
    fn read_window(&mut self, state: &InputState) {
        let Some(source) = self.window_sources[0] else {
            return;
        };
        let [width, height, _] = state.get(source).floats().map(|it| it as u32);
        if width > 0 && height > 0 && [width, height] != self.window {
            self.window = [width, height];
            self.push(Act::Resize(self.window));
        }
    }

    /// Adds the step for a recorded event, if a player made it.
    fn read_event(&mut self, mut event: Event, state: &InputState) {
        if event.kind == EventKind::Focus && event.int(EventField::Notification) == FOCUS_OUT {
            self.last_change = Some(self.plan.ticks);
            for press in std::mem::take(&mut self.held).into_values() {
                self.push(Act::Event(release_of(&press)));
            }
        }
        // The other kinds stand for what the game or the system did.
        if event.kind.class().is_empty() || event.kind == EventKind::Shortcut {
            return;
        }
        // Such a recording has no window size, and the project's own size needs no stretch.
        if !self.replay.environment.unchanged_game {
            let reading = |source: Option<u16>| source.map(|it| state.get(it)).unwrap_or_default();
            let [scale, offset] = [self.window_sources[1], self.window_sources[2]].map(reading);
            event = event.stretched(Stretch::from_readings(scale, offset));
        }
        (event.in_window, event.early) = (false, false);
        let event = event.with_int(EventField::ButtonMask, 0);
        if let Some((control, is_down)) = Control::of(&event) {
            self.last_change = Some(self.plan.ticks);
            match is_down {
                true => self.held.insert(control, event.clone()),
                false => self.held.remove(&control),
            };
        }
        self.push(Act::Event(event));
    }

    /// Makes events for the actions that changed with no device, as by `Input.action_press()`.
    fn read_actions(&mut self, state: &InputState) {
        let has_device = self.last_change == Some(self.plan.ticks);
        for index in 0..self.actions.len() {
            let (source, name, was_down) = self.actions[index];
            let reading = state.get(source);
            self.actions[index].2 = reading.pressed();
            let control = Control::Action(name.to_owned());
            if was_down && !reading.pressed() {
                if let Some(press) = self.held.remove(&control) {
                    self.push(Act::Event(release_of(&press)));
                }
            } else if !was_down && reading.pressed() && !has_device {
                let press = control.press();
                let press = press.with_floats(EventField::Strength, &[reading.strength()]);
                self.held.insert(control, press.clone());
                self.push(Act::Event(press));
            }
        }
    }
}
