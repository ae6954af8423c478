//! Showing the watcher's own menus the watcher's own key bindings, while a replay has the recorded ones.
//!
//! An options menu that saved what it found in `InputMap` would otherwise replace the watcher's keys by
//! the player's for good, and a key that it rebound would be lost when the replay ends.
//!
//! So when the watcher's code calls `InputMap` about an action, the watcher's bindings for it are
//! swapped in for that one call. `turn` says whose code is running.

use godot::classes::InputEvent;
use godot::prelude::*;

use super::{DesyncGuard, GuardSession, Role};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};
use crate::replay::launch::saves::turn;
use crate::replay::node::{WithState, autoload};

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if session.role == Role::Playing && session.rules.has_conditions {
        for method in [
            EngineMethod("InputMap", "action_get_events", 689_397_652),
            EngineMethod("InputMap", "action_has_event", 1_185_871_985),
            EngineMethod("InputMap", "action_add_event", 518_302_593),
            EngineMethod("InputMap", "action_erase_event", 518_302_593),
            EngineMethod("InputMap", "action_erase_events", 3_304_788_590),
            EngineMethod("InputMap", "action_get_deadzone", 1_391_627_649),
            EngineMethod("InputMap", "action_set_deadzone", 4_135_858_297),
        ] {
            session.stand_in(method, &with_watchers_bindings);
        }
    }
    None
}

/// Stands in for each method that takes an action. The replayed game's own calls go straight
/// through.
fn with_watchers_bindings(call: &ScriptCall<'_>) -> Variant {
    let action = call
        .arguments
        .first()
        .and_then(|it| it.try_to_relaxed::<StringName>().ok());
    let (true, Some(action), Some(this)) = (turn::is_players(), action, autoload()) else {
        return call.original();
    };
    let swap = || {
        if let Some(engine) = this.state().session_engine() {
            engine.swap_bindings(&action);
        }
    };
    swap();
    let result = call.original();
    // The caller gets copies, since an event that both maps share is about to be pointed at no
    // device again.
    if let Ok(mut events) = result.try_to::<Array<Gd<InputEvent>>>() {
        for index in 0..events.len() {
            events.set(index, &events.at(index).duplicate_resource());
        }
    }
    swap();
    result
}
