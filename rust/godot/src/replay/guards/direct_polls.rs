//! Noticing that a game which is recorded through `SReplay` steers by Godot's own `Input`.
//!
//! Such a recording does not hold those answers, so its replay goes another way. This only observes
//! it, so that a race can tell the developer before a server does.

use std::sync::atomic::{AtomicBool, Ordering};

use godot::classes::{Engine, Os};
use godot::prelude::*;

use super::{DesyncGuard, GuardSession, Role};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};

/// What is held. The `just_pressed` queries are left out: a pause menu may use them, and a verifier
/// answers those.
const POLLS: &[EngineMethod] = &[
    EngineMethod("Input", "is_action_pressed", 1_558_498_928),
    EngineMethod("Input", "get_action_strength", 801_543_509),
    EngineMethod("Input", "get_action_raw_strength", 801_543_509),
    EngineMethod("Input", "get_axis", 1_958_752_504),
    EngineMethod("Input", "get_vector", 2_479_607_902),
    EngineMethod("Input", "is_key_pressed", 1_938_909_964),
    EngineMethod("Input", "is_physical_key_pressed", 1_938_909_964),
    EngineMethod("Input", "is_key_label_pressed", 1_938_909_964),
    EngineMethod("Input", "is_mouse_button_pressed", 1_821_097_125),
    EngineMethod("Input", "is_joy_button_pressed", 787_208_542),
    EngineMethod("Input", "get_joy_axis", 4_063_175_957),
];

static IS_SEEN: AtomicBool = AtomicBool::new(false);

/// Whether a script has had input from `Input` within a tick of the running recording.
pub(crate) fn has_polled_input_directly() -> bool {
    IS_SEEN.load(Ordering::Relaxed)
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    IS_SEEN.store(false, Ordering::Relaxed);
    let environment = &session.environment;
    let could_prove_a_lap = session.role == Role::Recording && !environment.scene.is_empty();
    // Players of a release build are spared the cost.
    if could_prove_a_lap && !environment.unchanged_game && Os::singleton().is_debug_build() {
        for &method in POLLS {
            session.stand_in(method, &note_poll);
        }
    }
    None
}

fn note_poll(call: &ScriptCall<'_>) -> Variant {
    let answer = call.original();
    // "Nothing is pressed" is what a replay answers too, and idle frames decide no lap.
    if answer.booleanize() && Engine::singleton().is_in_physics_frame() {
        IS_SEEN.store(true, Ordering::Relaxed);
    }
    answer
}
