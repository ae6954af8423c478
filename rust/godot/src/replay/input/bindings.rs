//! Reading the input map into a recording, and lending a replay the recorded one.
//!
//! Players rebind their keys, and a recorded event means an action only under the bindings of whoever
//! pressed it. A recording therefore holds those, and [`BindingWatch`] notices a change. A playback
//! puts them into the input map through [`LentBindings`], which keeps the watcher's own.

use ghost_core::replay::session::ChangedSince;
use ghost_core::replay::{ActionBindings, Bindings, Event, mix};
use godot::classes::{InputEvent, InputMap};
use godot::prelude::*;

use super::events;
use crate::replay::settings::setting;

/// Godot's own actions start so.
const BUILT_IN_PREFIX: &str = "ui_";

/// The events that an action is bound to. They are the input map's own objects and no copies, so
/// two such lists are equal only if nothing has been replaced.
fn events_of(action: &StringName) -> Vec<Gd<InputEvent>> {
    InputMap::singleton()
        .action_get_events(action)
        .iter_shared()
        .collect()
}

/// What the project's settings bind an action to, whatever the game has done to the input map
/// since. `None` if they lack the action.
fn project_events(action: &StringName) -> Option<Vec<Gd<InputEvent>>> {
    let entry = setting(&format!("input/{action}"))
        .try_to::<VarDictionary>()
        .ok()?;
    let events = entry.get("events")?.try_to::<AnyArray>().ok()?;
    Some(
        events
            .iter_shared()
            .filter_map(|event| event.try_to().ok())
            .collect(),
    )
}

/// The bindings that a recording stores: those of the game's own actions, and of Godot's eighty or
/// so only the ones that the game has rebound. Events past `Bindings::MOST_EVENTS` in all are left
/// out.
pub(in crate::replay) fn read() -> Bindings {
    let (mut map, mut left) = (InputMap::singleton(), Bindings::MOST_EVENTS);
    let actions = map.get_actions();
    let actions = actions.iter_shared().filter_map(|action| {
        let (name, bound) = (action.to_string(), events_of(&action));
        if name.starts_with(BUILT_IN_PREFIX) && project_events(&action).is_none_or(|it| it == bound)
        {
            return None;
        }
        let copies = bound
            .iter()
            .filter_map(events::read)
            .filter(|it| Bindings::can_hold(it.kind));
        let events: Vec<Event> = copies.take(left).collect();
        left -= events.len();
        Some(ActionBindings {
            deadzone: map.action_get_deadzone(&action),
            action: name,
            events,
        })
    });
    Bindings(actions.collect())
}

/// Notices that a game rebinds its keys during a recording. A new deadzone alone does not show, nor
/// does a change to an action that the first bindings lack.
#[derive(Debug)]
pub(in crate::replay) struct BindingWatch {
    /// The actions that the recording began with.
    actions: Vec<StringName>,
    /// A hash of which event objects the actions have. It is far cheaper than reading them.
    identity: u64,
    /// Whether `identity` has changed at any time, even if it has changed back.
    has_ever_changed: bool,
}

impl BindingWatch {
    /// `first` is what the recording holds of its start.
    pub fn new(first: &Bindings) -> Self {
        let mut watch = Self {
            actions: first
                .0
                .iter()
                .map(|it| StringName::from(&it.action))
                .collect(),
            identity: 0,
            has_ever_changed: false,
        };
        watch.identity = watch.identity();
        watch
    }

    /// All of the present bindings, if they have changed `since` then. Either question counts as
    /// the last one asked.
    pub fn changed(&mut self, since: ChangedSince) -> Option<Bindings> {
        let identity = self.identity();
        let has_changed = std::mem::replace(&mut self.identity, identity) != identity;
        self.has_ever_changed |= has_changed;
        match since {
            ChangedSince::LastAsked => has_changed.then(read),
            ChangedSince::Start => self.has_ever_changed.then(read),
        }
    }

    /// A hash of which event objects the actions have. A change inside one of them does not show.
    fn identity(&self) -> u64 {
        let map = InputMap::singleton();
        self.actions
            .iter()
            .fold(0, |hash, action| match map.has_action(action) {
                // The 0 parts the actions, so that an event which moves to the next one shows.
                true => events_of(action).iter().fold(mix(hash, 0), |hash, it| {
                    mix(hash, it.instance_id().to_i64() as u64)
                }),
                false => hash,
            })
    }
}

/// The watcher's own input map, while a replay has the recorded one.
#[derive(Debug, Default)]
pub(in crate::replay) struct LentBindings {
    /// Each action that has been lent, with the watcher's deadzone and events. Between two calls of
    /// `swap`, that action's entry has the recorded ones.
    own: Vec<(StringName, f32, Vec<Gd<InputEvent>>)>,
}

impl LentBindings {
    /// Puts the `recorded` bindings into the input map. It may be called again, and the watcher's
    /// are those from before the first call. An action that the game lacks at present stays
    /// missing, as the game may add it later.
    pub fn apply(&mut self, recorded: &Bindings) {
        let mut map = InputMap::singleton();
        for action in map.get_actions().iter_shared() {
            let name = action.to_string();
            let (own_deadzone, own_events) = (map.action_get_deadzone(&action), events_of(&action));
            let (deadzone, events) = match recorded.0.iter().find(|it| it.action == name) {
                Some(bound) => {
                    let is_same = own_events
                        .iter()
                        .filter_map(events::read)
                        .eq(bound.events.iter().cloned());
                    // The game may hold on to its event objects, so they are kept where they will do.
                    match is_same {
                        true => (bound.deadzone, own_events.clone()),
                        false => (
                            bound.deadzone,
                            bound.events.iter().filter_map(events::make).collect(),
                        ),
                    }
                }
                // The recording lacks one of Godot's own only if it was as the project has it.
                None if name.starts_with(BUILT_IN_PREFIX) => (
                    own_deadzone,
                    project_events(&action).unwrap_or(own_events.clone()),
                ),
                None => continue,
            };
            // The replayed game may rebind its actions itself, so all of them are kept.
            if !self.own.iter().any(|it| it.0 == action) {
                self.own.push((action.clone(), own_deadzone, own_events));
            }
            bind(&action, deadzone, &events);
        }
    }

    /// Exchanges one action's bindings in the input map with those that are kept for it. A second
    /// call changes back, and keeps whatever the watcher has rebound in between.
    pub fn swap(&mut self, action: &StringName) {
        let map = InputMap::singleton();
        if let Some((_, deadzone, events)) = self.own.iter_mut().find(|it| it.0 == *action)
            && map.has_action(action)
        {
            let in_map = (map.clone().action_get_deadzone(action), events_of(action));
            bind(action, *deadzone, events);
            (*deadzone, *events) = in_map;
        }
    }

    /// Puts the watcher's bindings back, for the actions that still exist.
    pub fn give_back(self) {
        for (action, deadzone, events) in self.own {
            if InputMap::singleton().has_action(&action) {
                bind(&action, deadzone, &events);
            }
        }
    }
}

/// Gives an action this deadzone and these events. The events are left alone if they are the same
/// objects, since erasing them releases the action.
fn bind(action: &StringName, deadzone: f32, events: &[Gd<InputEvent>]) {
    let mut map = InputMap::singleton();
    map.action_set_deadzone(action, deadzone);
    if events_of(action) != events {
        map.action_erase_events(action);
        events
            .iter()
            .for_each(|event| map.action_add_event(action, event));
    }
}
