//! A run's input with nothing else, so that it can be changed and fed to a fresh run.

use std::collections::{BTreeMap, VecDeque};

use super::control::{Control, release_of};
use crate::replay::{
    Bindings, Event, EventField, EventKind, InputSource, InputState, MomentKind, Replay, Stretch,
};
use crate::{Error, Result};

/// Godot's `NOTIFICATION_APPLICATION_FOCUS_OUT`, at which it releases all keys with no event.
const FOCUS_OUT: i32 = 2017;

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

    /// The input of a replay.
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

    /// The plan's first `ticks` ticks, or the plan with nothing done after its end.
    pub fn with_length(&self, ticks: u32) -> Self {
        let count = self.steps.partition_point(|step| step.tick < ticks);
        let steps = self.steps[..count].to_vec();
        Self { steps, ticks }
    }

    /// Its gestures, in the order in which they begin. A change of the window's size is none.
    pub fn gestures(&self) -> Vec<Gesture> {
        let mut gestures: Vec<Gesture> = Vec::new();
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

    /// The plan as steps for a person to follow. `bindings` gives the actions of the keys.
    pub fn describe(&self, bindings: &Bindings, tick_rate: u32) -> Vec<(u32, String)> {
        let seconds = |ticks: u32| f64::from(ticks) / f64::from(tick_rate.max(1));
        let place = |step: Option<&usize>| {
            let [x, y] = self.steps[*step?].event()?.position()?;
            Some(format!("({x}, {y})"))
        };
        let describe = |gesture: Gesture| {
            let [first, last] = [gesture.steps.first(), gesture.steps.last()].map(place);
            let Some(control) = &gesture.control else {
                let event = self.steps[gesture.steps[0]].event();
                let text = match (event.filter(|it| !it.is_motion()), last) {
                    (None, Some(last)) => format!("move the pointer to {last}"),
                    (event, _) => format!("send {}", event.map_or("", |it| it.kind.class())),
                };
                return (gesture.from, text);
            };
            let mut name = control.label(bindings);
            if let Some(first) = &first {
                name += &format!(" at {first}");
            }
            let length = gesture.to.saturating_sub(gesture.from);
            let mut text = match length {
                _ if gesture.to >= self.ticks => format!("press and hold {name}"),
                0 | 1 => format!("tap {name}"),
                _ => format!("hold {name} for {length} ticks ({:.2} s)", seconds(length)),
            };
            if let Some(last) = last.filter(|last| Some(last) != first.as_ref()) {
                text += &format!(", and let go at {last}");
            }
            (gesture.from, text)
        };
        self.gestures().into_iter().map(describe).collect()
    }
}

impl Control {
    /// Its name, with the actions that it is bound to if there are any.
    pub fn label(&self, bindings: &Bindings) -> String {
        match &actions_of(self, bindings)[..] {
            [] => self.to_string(),
            actions => format!("{self} ({})", actions.join(", ")),
        }
    }
}

/// The game's own actions say more than Godot's, so those are named only for want of others.
pub(super) fn actions_of<'a>(control: &Control, bindings: &'a Bindings) -> Vec<&'a str> {
    let is_its = |event: &Event| Control::of(event).is_some_and(|it| it.0 == *control);
    let bound = bindings.0.iter().filter(|it| it.events.iter().any(is_its));
    let (mut built_in, own): (Vec<_>, Vec<_>) = bound
        .map(|it| it.action.as_str())
        .partition(|name| name.starts_with("ui_"));
    built_in.truncate(1);
    if own.is_empty() { built_in } else { own }
}

/// Collects a plan from a replay's moments.
struct PlanReader<'a> {
    replay: &'a Replay,
    plan: InputPlan,
    /// The press of each control that is down.
    held: BTreeMap<Control, Event>,
    window: [u32; 2],
    /// The slots of the window's size and of the stretch's two parts.
    slots: [Option<u16>; 3],
    /// Each action's slot and name, and whether it was down on the last tick.
    actions: Vec<(u16, &'a str, bool)>,
    /// The last tick before which a device pressed or released something.
    last_change: Option<u32>,
}

impl<'a> PlanReader<'a> {
    fn new(replay: &'a Replay) -> Self {
        let sources = (0..).zip(replay.sources());
        let slot = |wanted| sources.clone().find(|it| *it.1 == wanted).map(|it| it.0);
        let actions = sources.clone().filter_map(|(slot, source)| match source {
            InputSource::Action(name) => Some((slot, name.as_str(), false)),
            _ => None,
        });
        Self {
            replay,
            plan: InputPlan::default(),
            held: BTreeMap::new(),
            window: [0; 2],
            slots: [
                slot(InputSource::WindowSize),
                slot(InputSource::StretchScale),
                slot(InputSource::StretchOffset),
            ],
            actions: actions.collect(),
            last_change: None,
        }
    }

    fn push(&mut self, act: Act) {
        let tick = self.plan.ticks;
        self.plan.steps.push(Step { tick, act });
    }

    fn read_window(&mut self, state: &InputState) {
        let Some(slot) = self.slots[0] else { return };
        let [width, height, _] = state.get(slot).floats().map(|it| it as u32);
        if width > 0 && height > 0 && [width, height] != self.window {
            self.window = [width, height];
            self.push(Act::Resize(self.window));
        }
    }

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
            let reading = |slot: Option<u16>| slot.map(|it| state.get(it)).unwrap_or_default();
            let [scale, offset] = [self.slots[1], self.slots[2]].map(reading);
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
            let (slot, name, was_down) = self.actions[index];
            let reading = state.get(slot);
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
