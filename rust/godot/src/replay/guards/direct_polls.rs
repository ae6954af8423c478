//! Watching what a game that is being recorded asks of Godot's own `Input`.
//!
//! That serves two ends. `drawn_fields` is told of each poll, and so knows which letters the game
//! steers by. And a recording of a game that uses `SReplay` does not hold what `Input` itself
//! answered, so its replay goes another way. A race asks [`unrecorded_poll`], and warns the
//! developer before a server refuses the run. No answer is changed.

use std::cell::Cell;

use ghost_core::replay::session::GuardPoint;
use godot::classes::Engine;
use godot::prelude::*;

use super::{DesyncGuard, GuardSession, Role, drawn_fields};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall, StandIn};

/// What a method of `Input` asks about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Subject {
    /// Whether or how far the actions among its arguments are held.
    Actions,
    /// Whether an action has just gone down or up.
    ActionEdge,
    /// The key whose code it is given.
    Key,
    /// A mouse button, or a part of a gamepad.
    Other,
}

/// A method of `Input`, by its name and the hash of its signature.
struct Poll(&'static str, i64, Subject);

/// The methods that are watched. Each is its own stand-in.
static POLLS: [Poll; 13] = [
    Poll("is_action_pressed", 1_558_498_928, Subject::Actions),
    Poll("get_action_strength", 801_543_509, Subject::Actions),
    Poll("get_action_raw_strength", 801_543_509, Subject::Actions),
    Poll("get_axis", 1_958_752_504, Subject::Actions),
    Poll("get_vector", 2_479_607_902, Subject::Actions),
    Poll("is_action_just_pressed", 1_558_498_928, Subject::ActionEdge),
    Poll(
        "is_action_just_released",
        1_558_498_928,
        Subject::ActionEdge,
    ),
    Poll("is_key_pressed", 1_938_909_964, Subject::Key),
    Poll("is_physical_key_pressed", 1_938_909_964, Subject::Key),
    Poll("is_key_label_pressed", 1_938_909_964, Subject::Key),
    Poll("is_mouse_button_pressed", 1_821_097_125, Subject::Other),
    Poll("is_joy_button_pressed", 787_208_542, Subject::Other),
    Poll("get_joy_axis", 4_063_175_957, Subject::Other),
];

thread_local! {
    /// The first method by which a tick has had input that the running recording does not hold.
    static UNRECORDED: Cell<Option<&'static str>> = const { Cell::new(None) };
    /// A method by which the tick under way has been told of an edge. It counts as unrecorded only
    /// if the tick turns out to have nothing to do with a pause.
    static EDGE: Cell<Option<&'static str>> = const { Cell::new(None) };
    /// Whether the running recording lacks `Input`'s answers, as that of a game that uses `SReplay`
    /// does.
    static LACKS_ANSWERS: Cell<bool> = const { Cell::new(false) };
}

/// The method of `Input` by which a script has had input that the running recording lacks.
pub(crate) fn unrecorded_poll() -> Option<&'static str> {
    UNRECORDED.get()
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    UNRECORDED.set(None);
    EDGE.set(None);
    if session.role != Role::Recording {
        return None;
    }
    for poll in &POLLS {
        session.stand_in(EngineMethod("Input", poll.0, poll.1), poll);
    }
    LACKS_ANSWERS.set(!session.environment.unchanged_game);
    LACKS_ANSWERS
        .get()
        .then(|| Box::new(DirectPolls::default()) as _)
}

/// Tells the edges that pause or unpause the game from the rest. A verifier gives `Input` the
/// former, so only the rest are unrecorded.
#[derive(Default)]
struct DirectPolls {
    /// Whether the last tick ended in a pause.
    was_paused: Cell<bool>,
}

impl DesyncGuard for DirectPolls {
    fn run(&self, point: GuardPoint, session: &GuardSession) {
        match point {
            // What the old scene polled, such as the key that began the recording, is no part of
            // the run.
            GuardPoint::SceneUnloaded => _ = (UNRECORDED.take(), EDGE.take()),
            GuardPoint::TickEnds => {
                let is_paused = session.tree.is_paused();
                let was_paused = self.was_paused.replace(is_paused);
                let edge = EDGE.take();
                if !is_paused && !was_paused {
                    UNRECORDED.set(UNRECORDED.get().or(edge));
                }
            }
            _ => {}
        }
    }
}

impl StandIn for Poll {
    fn call(&self, call: &ScriptCall<'_>) -> Variant {
        let Self(name, _, subject) = *self;
        for argument in call.arguments {
            match (subject, argument.get_type()) {
                (Subject::Key, VariantType::INT) => {
                    drawn_fields::note_poll(argument.to::<i64>() as i32)
                }
                (_, VariantType::STRING | VariantType::STRING_NAME) => {
                    drawn_fields::note_action_poll(argument.try_to_relaxed().unwrap_or_default());
                }
                _ => {}
            }
        }
        let answer = call.original();
        // "Nothing is pressed" is what a replay answers too, and idle frames decide no lap.
        if LACKS_ANSWERS.get() && answer.booleanize() && Engine::singleton().is_in_physics_frame() {
            match subject {
                Subject::ActionEdge => EDGE.set(Some(name)),
                _ => UNRECORDED.set(UNRECORDED.get().or(Some(name))),
            }
        }
        answer
    }
}
