//! Physics interpolation in lockstep, where it is switched off.
//!
//! With one frame for each tick there is nothing to interpolate. But the engine would go by a
//! remainder of time that differs in every run, and its cameras pass that on to whatever aims with
//! the mouse. Scripts are told that the game's own setting holds, and that no time is left over.

use std::cell::Cell;

use ghost_core::replay::session::GuardPoint;
use godot::prelude::*;

use super::{DesyncGuard, GuardSession};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};

thread_local! {
    /// `SceneTree.physics_interpolation` as the game has set it, while a session has this guard.
    static IS_WANTED: Cell<Option<bool>> = const { Cell::new(None) };
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if !session.rules.stops_interpolation {
        return None;
    }
    let mut tree = session.tree.clone();
    IS_WANTED.set(Some(tree.is_physics_interpolation_enabled()));
    tree.set_physics_interpolation_enabled(false);
    session.stand_in(
        EngineMethod(
            "Engine",
            "get_physics_interpolation_fraction",
            1_740_695_150,
        ),
        &|_: &ScriptCall<'_>| 0.0.to_variant(),
    );
    session.stand_in(
        EngineMethod(
            "SceneTree",
            "set_physics_interpolation_enabled",
            2_586_408_642,
        ),
        &note_setting,
    );
    session.stand_in(
        EngineMethod("SceneTree", "is_physics_interpolation_enabled", 36_873_697),
        &|call: &ScriptCall<'_>| {
            IS_WANTED
                .get()
                .map_or_else(|| call.original(), |it| it.to_variant())
        },
    );
    session.stand_in(
        EngineMethod("Node", "is_physics_interpolated_and_enabled", 36_873_697),
        &is_interpolated,
    );
    Some(Box::new(Interpolation))
}

/// Gives the game its setting as the session ends.
struct Interpolation;

impl DesyncGuard for Interpolation {
    fn run(&self, point: GuardPoint, session: &GuardSession) {
        if point == GuardPoint::Ended
            && let Some(is_wanted) = IS_WANTED.take()
        {
            (session.tree.clone()).set_physics_interpolation_enabled(is_wanted);
        }
    }
}

/// Stands in for the setter, and keeps the value for later.
fn note_setting(call: &ScriptCall<'_>) -> Variant {
    match (IS_WANTED.get(), call.arguments) {
        (Some(_), [is_wanted]) => {
            IS_WANTED.set(Some(is_wanted.booleanize()));
            Variant::nil()
        }
        _ => call.original(),
    }
}

/// Stands in for `is_physics_interpolated_and_enabled()`.
fn is_interpolated(call: &ScriptCall<'_>) -> Variant {
    match (IS_WANTED.get(), call.object::<Node>()) {
        (Some(is_wanted), Some(node)) => (is_wanted && node.is_physics_interpolated()).to_variant(),
        _ => call.original(),
    }
}
