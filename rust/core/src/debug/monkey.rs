//! Playing a game at random.
//!
//! Pressing everything all the time finds little: a bug that needs exactly three shots is passed in
//! a second. So play goes in moods of a few seconds, each with only some of the controls and a pace
//! of its own. Many have just one control, and some none at all.
//!
//! A state that is new may also get a *tour*: the monkey leaves alone whatever changes that state,
//! and tries each other action in it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::control::{Control, release_of};
use super::random::Random;
use super::text::{at, motion};
use crate::replay::{Bindings, Event, EventField, EventKind};

/// The likelihood of a press that the game has an action for, beside which other keys have less.
const ACTION_LIKELIHOOD: f64 = 1.0;
/// A press is taken for the cause of a change that is noticed within this time.
const CAUSE_SECONDS: f64 = 0.25;

/// Something on the screen that takes clicks.
#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    /// The corner and the size of its rectangle, in window pixels.
    pub area: [[f32; 2]; 2],
    /// How much it is worth a click, beside the others.
    pub weight: f64,
    /// Whether it is only ever clicked. Anything else may be dragged too.
    pub is_button: bool,
}

/// A player who presses and clicks at random.
#[derive(Debug)]
pub struct Monkey {
    /// All choices come from it, so a seed and the same targets give the same play.
    random: Random,
    /// Ticks a second. Paces are chosen in seconds, so that they suit any game.
    tick_rate: f64,
    /// Each press that it can make, with how likely a mood is to use it.
    presses: Vec<(Event, f64)>,
    mood: Mood,
    /// The tick and the event of the release of each control that is down.
    releases: BTreeMap<Control, (u32, Event)>,
    /// The tick and the index of a press that is to follow the same one, as in a double jump.
    repeat: Option<(u32, usize)>,
    /// Where it has left the pointer, in window pixels.
    pointer: [f32; 2],
    /// The events of a click or a drag, one for each tick.
    pointer_events: VecDeque<Event>,
    /// The tick at which each of the `presses` was last made.
    last_pressed: BTreeMap<usize, u32>,
    /// For each of the game's variables, the presses that came just before it changed.
    causes: BTreeMap<String, BTreeSet<usize>>,
    /// The variable whose new value is being toured, and the presses that have yet to get their turn.
    tour: Option<(String, Vec<usize>)>,
    /// The chance that a new value gets a tour. It is 0 in some runs, which get further into a game
    /// of many variables.
    tour_chance: f64,
}

/// A way of playing, which is kept up for a few seconds.
#[derive(Debug, Default)]
struct Mood {
    /// The tick at which another takes over.
    until: u32,
    /// How likely each of the monkey's presses is to be the next. Most are 0.
    weights: Vec<f64>,
    /// The chances, on each tick, of a press and of a use of the pointer.
    press_chance: f64,
    pointer_chance: f64,
    /// Holds are spread from one tick up to this.
    longest_hold_seconds: f64,
}

impl Monkey {
    /// A monkey that uses the game's `bindings`, and takes over at `tick` with these presses `held`.
    pub fn new<'a>(
        seed: u64,
        tick_rate: u32,
        bindings: &Bindings,
        (tick, held): (u32, impl Iterator<Item = &'a Event>),
    ) -> Self {
        let mut monkey = Self {
            random: Random(seed),
            tick_rate: tick_rate.into(),
            presses: presses_for(bindings),
            mood: Mood::default(),
            releases: BTreeMap::new(),
            repeat: None,
            pointer: [0.0; 2],
            pointer_events: VecDeque::new(),
            last_pressed: BTreeMap::new(),
            causes: BTreeMap::new(),
            tour: None,
            tour_chance: 0.0,
        };
        if monkey.random.chance(0.6) {
            monkey.tour_chance = 0.85;
        }
        for press in held {
            monkey.hold(press, tick, 1.0);
        }
        monkey
    }

    /// The events to send before `tick`. It asks for the `targets` only when it is about to click.
    pub fn act(
        &mut self,
        tick: u32,
        window: [f32; 2],
        targets: impl FnOnce() -> Vec<Target>,
    ) -> Vec<Event> {
        if tick >= self.mood.until {
            self.change_mood(tick);
        }
        let due = self.releases.extract_if(.., |_, release| release.0 <= tick);
        let mut events = Vec::from_iter(due.map(|(_, (_, event))| at(event, self.pointer)));
        // A game that polls would miss a release and a press of one key in the same tick.
        if events.is_empty() {
            events.extend(self.press(tick));
        }
        if self.pointer_events.is_empty() && self.random.chance(self.mood.pointer_chance) {
            self.plan_pointer(window, &targets());
        }
        if let Some(event) = self.pointer_events.pop_front() {
            self.pointer = event.position().unwrap_or(self.pointer);
            events.push(event);
        }
        events
    }

    /// Tells it that, by `tick`, one of the game's variables has a value that is new in this run.
    pub fn notice(&mut self, tick: u32, variable: &str) {
        const MOST_TURNS: usize = 10;
        let since = tick.saturating_sub((CAUSE_SECONDS * self.tick_rate) as u32);
        let recent = self.last_pressed.iter().filter(|it| *it.1 >= since);
        let causes = self.causes.entry(variable.to_owned()).or_default();
        causes.extend(recent.map(|it| *it.0));
        // A tour goes on while other variables change, but not once its own state is gone.
        self.tour.take_if(|tour| tour.0 == variable);
        // What changes with no press, such as a clock, cannot be held still.
        let has_clicked = self.mood.pointer_chance > 0.0;
        if self.tour.is_some()
            || (causes.is_empty() && !has_clicked)
            || !self.random.chance(self.tour_chance)
        {
            return;
        }
        let is_action = |index: &usize| self.presses[*index].1 == ACTION_LIKELIHOOD;
        let others = (0..self.presses.len()).filter(|index| !causes.contains(index));
        let mut turns = Vec::from_iter(others.filter(is_action));
        turns.sort_by_cached_key(|_| self.random.word());
        turns.truncate(MOST_TURNS);
        self.tour = Some((variable.to_owned(), turns));
        (self.mood.until, self.repeat) = (tick, None);
    }

    /// A few quick taps of the tour's next press, and nothing else. `None` if there is no such press.
    fn next_turn(&mut self, tick: u32) -> Option<Mood> {
        let (variable, mut turns) = self.tour.take()?;
        let mut weights = vec![0.0; self.presses.len()];
        weights[turns.pop()?] = 1.0;
        self.tour = Some((variable, turns));
        Some(Mood {
            until: tick.saturating_add((0.6 * self.tick_rate) as u32),
            weights,
            press_chance: 10.0 / self.tick_rate,
            pointer_chance: 0.0,
            longest_hold_seconds: 0.2,
        })
    }

    /// Chooses how to play for the next few seconds.
    fn change_mood(&mut self, tick: u32) {
        if let Some(turn) = self.next_turn(tick) {
            self.mood = turn;
            return;
        }
        let random = &mut self.random;
        let likelihoods = self.presses.iter().map(|it| it.1);
        let mut weights = vec![0.0; self.presses.len()];
        let (is_idle, is_solo) = (random.chance(0.15), random.chance(0.4));
        if !is_solo {
            let share = random.scaled(0.15, 1.0);
            for (weight, likelihood) in weights.iter_mut().zip(likelihoods.clone()) {
                if random.chance(share * likelihood) {
                    *weight = random.scaled(0.1, 1.0);
                }
            }
        }
        // One control is always in use, so that only an idle mood does nothing.
        if let Some(index) = random.weighted(likelihoods) {
            weights[index] = 1.0;
        }
        let mut per_tick = |chance, least, most| match !is_idle && random.chance(chance) {
            true => random.scaled(least, most) / self.tick_rate,
            false => 0.0,
        };
        let press_chance = per_tick(0.9, 1.5, 12.0);
        let pointer_chance = per_tick(if is_solo { 0.4 } else { 0.8 }, 1.0, 6.0);
        // Short turns of one control after another make the sequences that a person plays.
        let seconds = match is_solo || is_idle {
            true => random.scaled(0.4, 3.0),
            false => random.scaled(0.7, 5.0),
        };
        self.mood = Mood {
            until: tick.saturating_add((seconds * self.tick_rate) as u32),
            weights,
            press_chance,
            pointer_chance,
            longest_hold_seconds: random.scaled(0.1, 6.0),
        };
    }

    /// The press to make before `tick`, if there is one. Its release is planned too.
    fn press(&mut self, tick: u32) -> Option<Event> {
        let index = match self.repeat.take_if(|repeat| repeat.0 <= tick) {
            Some((_, index)) => index,
            None if self.random.chance(self.mood.press_chance) => {
                self.random.weighted(self.mood.weights.iter().copied())?
            }
            None => return None,
        };
        let press = at(self.presses[index].0.clone(), self.pointer);
        let release_tick = self.hold(&press, tick, self.mood.longest_hold_seconds)?;
        self.last_pressed.insert(index, tick);
        if self.random.chance(0.25) {
            let pause = self.random.scaled(1.0, 0.4 * self.tick_rate) as u32;
            self.repeat = Some((release_tick.saturating_add(pause), index));
        }
        Some(press)
    }

    /// Plans the release of a press, and returns its tick. `None` if the control is down already.
    fn hold(&mut self, press: &Event, tick: u32, longest_seconds: f64) -> Option<u32> {
        let (control, _) = Control::of(press)?;
        if self.releases.contains_key(&control) {
            return None;
        }
        let longest = (longest_seconds * self.tick_rate).max(2.0);
        let release_tick = tick.saturating_add(self.random.scaled(1.0, longest) as u32);
        (self.releases).insert(control, (release_tick, release_of(press)));
        Some(release_tick)
    }

    /// Queues a movement, a click or a drag. A button gets a plain click in its middle, and
    /// anything else is tried in more ways, since nothing says what it takes.
    fn plan_pointer(&mut self, window: [f32; 2], targets: &[Target]) {
        const DRAG_TICKS: u8 = 6;
        let random = &mut self.random;
        let choose = |random: &mut Random, chance| {
            let index = random.weighted(targets.iter().map(|it| it.weight));
            random.chance(chance).then_some(&targets[index?])
        };
        let point = |random: &mut Random, target: Option<&Target>| {
            let [corner, size] = target.map_or([[0.0; 2], window], |it| it.area);
            [0, 1].map(|axis| {
                let part = match target {
                    Some(target) if target.is_button => 0.5,
                    _ => random.fraction() as f32,
                };
                (corner[axis] + part * size[axis]).floor()
            })
        };
        let target = choose(random, 0.75);
        let from = point(random, target);
        self.pointer_events.push_back(motion(self.pointer, from));
        let is_button = target.is_some_and(|it| it.is_button);
        if !is_button && random.chance(0.2) {
            return;
        }
        let button = if !is_button && random.chance(0.15) {
            2
        } else {
            1
        };
        let press = at(Control::Mouse(button).press(), from);
        self.pointer_events.push_back(press.clone());
        let mut last = from;
        if !is_button && random.chance(0.5) {
            let onto = choose(random, 0.4);
            let to = point(random, onto);
            for step in 1..=DRAG_TICKS {
                let part = f32::from(step) / f32::from(DRAG_TICKS);
                let next = [0, 1].map(|axis| (from[axis] + part * (to[axis] - from[axis])).floor());
                self.pointer_events.push_back(motion(last, next));
                last = next;
            }
        }
        self.pointer_events.push_back(at(release_of(&press), last));
    }
}

/// One press for each action, and some keys for games that ask for keys and not for actions.
fn presses_for(bindings: &Bindings) -> Vec<(Event, f64)> {
    const BUILT_IN: [&str; 6] = ["Left", "Right", "Up", "Down", "Space", "Enter"];
    const COMMON: &str = "W A S D E F Q R X Z C 1 2 3 Shift Tab Escape";
    let mut presses: Vec<(Event, f64)> = Vec::new();
    let mut add = |press: Event, likelihood: f64| {
        let identity = |it: &Event| (Control::of(it), it.int(EventField::AxisValue));
        if presses.iter().all(|it| identity(&it.0) != identity(&press)) {
            presses.push((press, likelihood));
        }
    };
    let own = bindings.0.iter().filter(|it| !it.action.starts_with("ui_"));
    // A game with no actions of its own is played with Godot's. In any other they are for menus.
    let built_in_likelihood = if own.clone().count() == 0 {
        ACTION_LIKELIHOOD
    } else {
        0.4
    };
    for bound in own {
        let first = bound.events.iter().min_by_key(|event| event.kind as u8);
        let press = first.and_then(press_for_binding);
        let press = press.unwrap_or_else(|| Control::Action(bound.action.clone()).press());
        add(press, ACTION_LIKELIHOOD);
    }
    let key = |name| Control::named(name).map(|it| it.press());
    (BUILT_IN.into_iter().filter_map(key)).for_each(|press| add(press, built_in_likelihood));
    (COMMON.split(' ').filter_map(key)).for_each(|press| add(press, 0.06));
    presses
}

/// What a device sends for a binding, which has only the fields that must match.
fn press_for_binding(binding: &Event) -> Option<Event> {
    use EventField::{AltPressed, AxisValue, CtrlPressed, MetaPressed, ShiftPressed};
    let mut press = Control::of(binding)?.0.press();
    if matches!(
        binding.kind,
        EventKind::JoypadButton | EventKind::JoypadMotion
    ) {
        press = press.with_int(EventField::Device, binding.int(EventField::Device).max(0));
    }
    for field in [
        AltPressed,
        CtrlPressed,
        MetaPressed,
        ShiftPressed,
        AxisValue,
    ] {
        press.get_mut(field).copy_from_slice(binding.get(field));
    }
    Some(press)
}
