//! Physics interpolation in lockstep.
//!
//! Each frame is drawn at the start of its tick's stretch, but for a remainder of time that is small
//! and differs in every run. Scripts are told that there is none: the fraction is 0, and a node's
//! interpolated transform is the one that it had before the tick.
//!
//! Only what scripts are told is changed. The picture is the engine's own.

use std::cell::RefCell;
use std::collections::HashMap;

use ghost_core::replay::session::GuardPoint;
use godot::classes::Engine;
use godot::prelude::*;

use super::{DesyncGuard, GuardSession};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};
use crate::engine::gdext::raw_object::RawObject;

/// A node with its transform before the last tick: `None` until one has passed, and after a reset.
type AskedNode = (RawObject<Node3D>, Option<Transform3D>);

thread_local! {
    /// The nodes whose interpolated transform a script has asked for. Only those are followed.
    static ASKED: RefCell<HashMap<InstanceId, AskedNode>> = RefCell::default();
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if !session.rules.fixes_interpolation {
        return None;
    }
    let fraction = EngineMethod(
        "Engine",
        "get_physics_interpolation_fraction",
        1_740_695_150,
    );
    session.stand_in(fraction, &|_: &ScriptCall<'_>| 0.0.to_variant());
    session.stand_in(
        EngineMethod("Node3D", "get_global_transform_interpolated", 4_183_770_049),
        &interpolated,
    );
    session.stand_in(
        EngineMethod("Node", "reset_physics_interpolation", 3_218_959_716),
        &reset,
    );
    Some(Box::new(Interpolation))
}

/// Notes the transforms of the nodes in `ASKED` before each tick, and forgets those that have left
/// the tree.
struct Interpolation;

impl DesyncGuard for Interpolation {
    fn run(&self, point: GuardPoint, _: &GuardSession) {
        match point {
            GuardPoint::BeforeTickNodes => ASKED.with_borrow_mut(|asked| {
                asked.retain(|_, (node, before)| {
                    let is_in_tree = node.upcast::<Node>().is_inside_tree() == Some(true);
                    *before = is_in_tree.then(|| node.get_global_transform()).flatten();
                    is_in_tree
                });
            }),
            GuardPoint::SceneUnloaded | GuardPoint::Ended => drop(ASKED.take()),
            _ => {}
        }
    }
}

/// Stands in for `get_global_transform_interpolated`. Between ticks it gives the transform from
/// before the last one. It gives the present transform within a tick, for a node that is not
/// interpolated, and the first time that a node is asked.
fn interpolated(call: &ScriptCall<'_>) -> Variant {
    let Some(node) = call.object::<Node3D>().filter(|node| node.is_inside_tree()) else {
        return call.original();
    };
    let before = ASKED.with_borrow_mut(|asked| {
        let (_, before) = asked
            .entry(node.instance_id())
            .or_insert((RawObject::new(&node), None));
        *before
    });
    let is_between =
        node.is_physics_interpolated_and_enabled() && !Engine::singleton().is_in_physics_frame();
    match before {
        Some(before) if is_between => before.to_variant(),
        _ => node.get_global_transform().to_variant(),
    }
}

/// Stands in for `reset_physics_interpolation`. After a teleport, the node and those below it have
/// no earlier transform to be drawn at.
fn reset(call: &ScriptCall<'_>) -> Variant {
    ASKED.with_borrow_mut(|asked| {
        if asked.is_empty() {
            return;
        }
        let Some(moved) = call.object::<Node>() else {
            return;
        };
        for (node, before) in asked.values_mut() {
            let node = node.upcast::<Node>().to_gd();
            if node.is_some_and(|node| node == moved || moved.is_ancestor_of(&node)) {
                *before = None;
            }
        }
    });
    call.original()
}
