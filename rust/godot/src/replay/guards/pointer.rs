//! Giving the recorded place to a replayed game that asks where the pointer is, if its file is from
//! before such questions had answers.
//!
//! In a window those methods ask the system, so the real pointer has to be moved. That is put off
//! until one of them is called, so a game that never asks leaves the watcher's pointer alone.
//! `input/pointer.rs` does the moving, and gives the pointer back.

use godot::prelude::*;

use super::{DesyncGuard, GuardSession, Role};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};
use crate::replay::node::{WithState, autoload};
use crate::replay::scene;

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    let lacks_answers = session.rules.shields_game && !session.rules.answers_questions;
    if session.role == Role::Playing && lacks_answers && !scene::is_headless() {
        for method in [
            EngineMethod("Viewport", "get_mouse_position", 3_341_600_327),
            EngineMethod("CanvasItem", "get_global_mouse_position", 3_341_600_327),
            EngineMethod("CanvasItem", "get_local_mouse_position", 3_341_600_327),
            EngineMethod("DisplayServer", "mouse_get_position", 3_690_982_128),
        ] {
            session.stand_in(method, &move_first);
        }
    }
    None
}

/// Stands in for each method that asks the system where the pointer is.
fn move_first(call: &ScriptCall<'_>) -> Variant {
    if godot::init::is_main_thread()
        && let Some(this) = autoload()
        && let Some(engine) = this.state().session_engine()
    {
        engine.pointer.move_for_game();
    }
    call.original()
}
