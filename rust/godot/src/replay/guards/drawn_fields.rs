//! Noticing a text field that the game draws itself: a script reads a key event's `unicode`.
//!
//! A recording then keeps that letter out, unless the game steers by the key at that very time. Some
//! games read every letter, as for cheat codes, and their replays need W, A, S and D.
//!
//! The session calls [`watch`] as a letter enters the tree, the stand-ins note what scripts do with
//! it, and [`settle`] then decides. Only GDScript's calls are heard.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use ghost_core::replay::{Event, EventField};
use godot::classes::{Engine, InputEvent, InputMap, Window};
use godot::prelude::*;

use super::{DesyncGuard, GuardSession, Role};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};
use crate::replay::input::events;
use crate::replay::input::sampler::InputSampler;

/// A game steers by whatever it has polled within this many ticks. Two cover the last whole tick
/// and its frame.
const RECENT_TICKS: u32 = 2;

/// What scripts have made of the key event that is passing through the tree.
#[derive(Debug, Clone, Copy, Default)]
struct WatchedLetter {
    /// The event's instance id, or 0 while none is watched.
    id: i64,
    /// Whether a script has read its character.
    is_read: bool,
    /// Whether a script has asked if it is an action, and been told yes. The game then steers by
    /// it.
    is_matched: bool,
}

/// The engine's count of ticks when each action, or each key by its code, was last polled.
#[derive(Default)]
struct Polls {
    actions: HashMap<StringName, u64>,
    /// Keycodes, physical keycodes and key labels share this map.
    keys: HashMap<i32, u64>,
}

thread_local! {
    /// The one event that is watched.
    static LETTER: Cell<WatchedLetter> = Cell::default();
    /// Set on the main thread while it records. It is emptied at the end, since a `StringName` must
    /// not outlive the engine.
    static POLLS: RefCell<Option<Polls>> = const { RefCell::new(None) };
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if session.role != Role::Recording {
        return None;
    }
    POLLS.set(Some(Polls::default()));
    session.undo_later(&session.tree, |_| POLLS.set(None));
    let get_unicode = EngineMethod("InputEventKey", "get_unicode", 3_905_245_786);
    session.stand_in(get_unicode, &note_reading);
    for method in [
        EngineMethod("InputEvent", "is_action", 1_558_498_928),
        EngineMethod("InputEvent", "is_action_pressed", 1_631_499_404),
    ] {
        session.stand_in(method, &note_matching);
    }
    None
}

/// Starts watching the key event with this instance id.
pub(in crate::replay) fn watch(id: i64) {
    LETTER.set(WatchedLetter {
        id,
        ..WatchedLetter::default()
    });
}

/// Returns whether the watched `letter` was typed text, and if so has `sampler` hide its actions.
/// Call it once its handlers have run, and before `root` is given another event.
pub(in crate::replay) fn settle(
    letter: &Event,
    root: &Gd<Window>,
    sampler: &mut InputSampler,
) -> bool {
    let watched = LETTER.take();
    if !watched.is_read || watched.is_matched {
        return false;
    }
    let Some(key) = events::make(letter) else {
        return false;
    };
    // A field that takes the event has the keyboard, as a `LineEdit` does, whatever else polls it.
    let is_typed = root.is_input_handled()
        || !(sampler.has_polled_action_of(&key, RECENT_TICKS) || is_polled(letter, &key));
    if is_typed {
        sampler.hide_actions_of(&key);
    }
    is_typed
}

/// Notes that the game has asked whether the key with this code is down.
pub(in crate::replay) fn note_poll(code: i32) {
    POLLS.with_borrow_mut(|polls| polls.as_mut()?.keys.insert(code, now()));
}

/// Notes that the game has asked Godot's own `Input` about an action.
pub(super) fn note_action_poll(action: StringName) {
    POLLS.with_borrow_mut(|polls| polls.as_mut()?.actions.insert(action, now()));
}

/// Whether the game has lately polled the letter's key, or one of its actions through `Input`.
/// `key` is the engine's form of `letter`.
fn is_polled(letter: &Event, key: &Gd<InputEvent>) -> bool {
    use EventField::{KeyLabel, Keycode, PhysicalKeycode};
    let is_recent = |polled_in: &u64| now() - polled_in <= RECENT_TICKS.into();
    POLLS.with_borrow(|polls| {
        polls.as_ref().is_some_and(|polls| {
            let has_code = |field| polls.keys.get(&letter.int(field)).is_some_and(is_recent);
            [Keycode, PhysicalKeycode, KeyLabel]
                .into_iter()
                .any(has_code)
                || polls.actions.iter().any(|(action, polled_in)| {
                    is_recent(polled_in)
                        && InputMap::singleton().has_action(action)
                        && key.is_action(action)
                })
        })
    })
}

fn now() -> u64 {
    Engine::singleton().get_physics_frames()
}

/// Stands in for the getter of a key event's `unicode`.
fn note_reading(call: &ScriptCall<'_>) -> Variant {
    change_if_watched(call, |letter| letter.is_read = true);
    call.original()
}

/// Stands in for an event's `is_action` and `is_action_pressed`.
fn note_matching(call: &ScriptCall<'_>) -> Variant {
    let answer = call.original();
    change_if_watched(call, |letter| letter.is_matched |= answer.booleanize());
    answer
}

/// Does nothing unless `call` is made on the watched event itself. A copy of it does not count.
fn change_if_watched(call: &ScriptCall<'_>, change: impl FnOnce(&mut WatchedLetter)) {
    let mut letter = LETTER.get();
    if call.object_id().map(InstanceId::to_i64) == Some(letter.id) {
        change(&mut letter);
        LETTER.set(letter);
    }
}
