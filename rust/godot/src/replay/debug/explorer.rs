//! What a monkey sees of the game, and what it may not press. A monkey is the core's random player.
//!
//! The core's monkey knows only rectangles and events. Here the nodes on the screen become its
//! targets, and each press is traced to the node or the key that it acts on, so that the search can
//! count it, and avoid one that closes the game.

use ghost_core::debug::{Control, Exploration, Feeder, Monkey, Note, Target};
use ghost_core::replay::Event;
use godot::prelude::*;

use super::notes::Notes;
use super::reach::Reach;
use super::targets;
use crate::replay::input::{bindings, events};
use crate::replay::scene;

/// The player of a fuzzing run, who takes over where the plan ends.
pub(super) struct Explorer {
    /// What the run has come to. The probe tells it of new nodes, during the plan too.
    pub reach: Reach,
    /// What earlier runs have learnt. This run's presses are added to it.
    exploration: Exploration,
    /// Made when the plan has ended, with what the game has bound and the plan has held by then.
    monkey: Option<Monkey>,
}

impl Explorer {
    /// One that has not pressed anything yet, and to which all that earlier runs reached is known.
    pub fn new(mut exploration: Exploration) -> Self {
        Self {
            reach: Reach::new(std::mem::take(&mut exploration.reached)),
            exploration,
            monkey: None,
        }
    }

    /// Adds the game's state to what is reached, and tells the monkey what has changed by `tick`.
    pub fn look_at_state(&mut self, tree: &Gd<SceneTree>, tick: u32) {
        for variable in self.reach.sample(tree) {
            if let Some(monkey) = &mut self.monkey {
                monkey.notice(tick, &variable);
            }
        }
    }

    /// The events to send before `tick`. A press that is to be avoided is left out, and each other
    /// is noted.
    ///
    /// `feeder` is the plan's, and is asked only what the plan has left held down.
    pub fn play(
        &mut self,
        tree: &Gd<SceneTree>,
        (tick, tick_rate): (u32, u32),
        feeder: &Feeder,
        notes: &mut Notes,
    ) -> Vec<Event> {
        let Self {
            reach,
            exploration,
            monkey,
        } = self;
        let monkey = monkey.get_or_insert_with(|| {
            Monkey::new(
                exploration.seed,
                tick_rate,
                &bindings::read(),
                (tick, feeder.held()),
            )
        });
        let window = scene::root_of(tree).get_size().to_vector2().to_array();
        let mut events = monkey.act(tick, window, || look(tree, exploration, reach));
        events.retain(|event| {
            let Some(pressed) = pressed_by(event, tree) else {
                return true;
            };
            let name = pressed.name();
            if exploration.avoided.contains(&name) || pressed.opens_link() {
                return false;
            }
            *exploration.presses.entry(name.clone()).or_default() += 1;
            notes.add(&Note::Pressed(tick, name));
            true
        });
        events
    }
}

/// Everything that there is to click, without what is to be avoided. Each also counts as reached.
///
/// What has been pressed least is the likeliest way to something new, and so weighs most.
fn look(tree: &Gd<SceneTree>, exploration: &Exploration, reach: &mut Reach) -> Vec<Target> {
    let targets = targets::find(tree).into_iter().filter_map(|clickable| {
        let name = targets::name_of(&clickable.node.clone().upcast());
        if exploration.avoided.contains(&name) {
            return None;
        }
        let presses = exploration.presses.get(&name).copied().unwrap_or(0);
        reach.add(format!("control {name}"));
        Some(Target {
            area: [clickable.area.position, clickable.area.size].map(|it| it.to_array()),
            weight: 1.0 / f64::from(presses + 1).sqrt(),
            is_button: clickable.node.is_class("BaseButton"),
        })
    });
    targets.collect()
}

/// What a press acts on.
enum Pressed {
    /// The control under the pointer, or the one that has the focus if the press accepts.
    Node(Gd<Node>),
    /// A key or a pad's control, which acts on no node in particular.
    Key(Control),
}

impl Pressed {
    /// The name under which presses are counted and avoided. It is the same in every run, and a
    /// node's starts with a slash.
    fn name(&self) -> String {
        match self {
            Self::Node(node) => targets::name_of(node),
            Self::Key(key) => key.to_string(),
        }
    }

    /// Whether the engine itself would open a browser.
    fn opens_link(&self) -> bool {
        matches!(self, Self::Node(node) if targets::opens_link(node))
    }
}

/// `None` for a release, a movement, or a click on nothing.
fn pressed_by(event: &Event, tree: &Gd<SceneTree>) -> Option<Pressed> {
    let (control, true) = Control::of(event)? else {
        return None;
    };
    let root = scene::root_of(tree);
    // The monkey has moved the pointer a tick before, so the hover is up to date.
    if matches!(control, Control::Mouse(_)) {
        return Some(Pressed::Node(root.gui_get_hovered_control()?.upcast()));
    }
    let accepts = || events::make(event).is_some_and(|it| it.is_action("ui_accept"));
    Some(match root.gui_get_focus_owner() {
        Some(focused) if accepts() => Pressed::Node(focused.upcast()),
        _ => Pressed::Key(control),
    })
}
