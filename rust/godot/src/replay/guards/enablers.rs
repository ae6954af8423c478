//! Switching the targets of visibility enablers, in the engine's place.
//!
//! The engine switches them while it draws, in the renderer's order. Bodies enter and leave the
//! physics world in that order, and their contacts are solved in it, so a replay that switched them
//! in another would drift. Each enabler therefore loses its path for as long as the session lasts,
//! unknown to scripts, and `notifiers` has the target switched with the stored signal.

use std::cell::RefCell;
use std::collections::HashMap;

use ghost_core::replay::session::{GuardPoint, SignalKind};
use godot::classes::node::ProcessMode;
use godot::classes::{VisibleOnScreenEnabler2D, VisibleOnScreenEnabler3D};
use godot::prelude::*;

use super::{DesyncGuard, EnteredNode, Entry, GuardSession};
use crate::engine::gdext::call_watch::note_call;
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};
use crate::engine::sweeper::Sweeper;
use crate::scene::ClassInfo;

const CLASSES: [&str; 2] = ["VisibleOnScreenEnabler2D", "VisibleOnScreenEnabler3D"];

thread_local! {
    /// The path that each enabler has lost. Some of the enablers may have been freed.
    static PATHS: RefCell<HashMap<InstanceId, NodePath>> = RefCell::default();
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if !session.rules.stores_node_signals {
        return None;
    }
    for class in CLASSES {
        let getter = EngineMethod(class, "get_enable_node_path", 277_076_166);
        let setter = EngineMethod(class, "set_enable_node_path", 1_348_162_250);
        session.stand_in(getter, &on_get_path);
        session.stand_in(setter, &on_set_path);
    }
    Some(Box::new(Enablers::default()))
}

/// Whether it is an enabler of either dimension.
pub(super) fn is_enabler(class: &ClassInfo) -> bool {
    CLASSES.iter().any(|name| class.is(name))
}

/// Does what the engine does when an enabler enters or leaves the screen, which can run scripts.
pub(super) fn switch_target(enabler: &Gd<Node>, seen: SignalKind) {
    let Some(mut target) = target_of(enabler) else {
        return;
    };
    // A rewind reads only the nodes that have been called.
    note_call(target.instance_id());
    // The values of `EnableMode`, which 2D and 3D share.
    target.set_process_mode(match enabler.get("enable_mode").try_to::<i64>() {
        _ if seen == SignalKind::ScreenExited => ProcessMode::DISABLED,
        Ok(1) => ProcessMode::ALWAYS,
        Ok(2) => ProcessMode::WHEN_PAUSED,
        _ => ProcessMode::INHERIT,
    });
}

#[derive(Default)]
struct Enablers(RefCell<Sweeper>);

impl DesyncGuard for Enablers {
    fn node_entered(&self, entered: &EnteredNode<'_>, _: &GuardSession) {
        if entered.place.is_none() || !is_enabler(&entered.class) {
            return;
        }
        PATHS.with_borrow_mut(|paths| {
            self.0.borrow_mut().sweep_if_due(paths.len(), || {
                paths.retain(|id, _| id.lookup_validity());
                paths.len()
            });
        });
        if lost_path(entered.node.instance_id()).is_none() {
            take_path(entered.node);
        } else if entered.entry == Entry::Added {
            // It has come back with no path, so the engine has not switched its target off.
            switch_target(entered.node, SignalKind::ScreenExited);
        }
    }

    fn run(&self, point: GuardPoint, _: &GuardSession) {
        if point != GuardPoint::Ended {
            return;
        }
        for (id, path) in PATHS.take() {
            if let Ok(enabler) = Gd::<Node>::try_from_instance_id(id) {
                // Being given a path makes it switch its target, which is to stay as it is.
                let target = enabler.get_node_or_null(&path);
                let mode = target.as_ref().map(|it| it.get_process_mode());
                swap_path(&enabler, &path);
                if let Some((mut target, mode)) = target.filter(Gd::is_instance_valid).zip(mode) {
                    target.set_process_mode(mode);
                }
            }
        }
    }
}

fn on_get_path(call: &ScriptCall<'_>) -> Variant {
    let lost = call.object_id().and_then(lost_path);
    lost.map_or_else(|| call.original(), |path| path.to_variant())
}

/// Lets the engine act on a new path, and takes that one too.
fn on_set_path(call: &ScriptCall<'_>) -> Variant {
    let given = (call.arguments.first()).and_then(|it| it.try_to_relaxed::<NodePath>().ok());
    match call.object_id().and_then(lost_path).zip(given) {
        Some((lost, given)) if lost == given => {}
        Some(_) => {
            call.original();
            call.object().inspect(take_path);
        }
        None => return call.original(),
    }
    Variant::nil()
}

fn lost_path(enabler: InstanceId) -> Option<NodePath> {
    PATHS.with_borrow(|paths| paths.get(&enabler).cloned())
}

fn target_of(enabler: &Gd<Node>) -> Option<Gd<Node>> {
    enabler.get_node_or_null(&lost_path(enabler.instance_id())?)
}

fn take_path(enabler: &Gd<Node>) {
    let path = swap_path(enabler, &NodePath::default());
    PATHS.with_borrow_mut(|paths| paths.insert(enabler.instance_id(), path));
}

/// Gives the engine `path`, past the stand-ins, and returns the one that it had.
fn swap_path(enabler: &Gd<Node>, path: &NodePath) -> NodePath {
    macro_rules! swap {
        ($node:expr) => {{
            let mut node = $node;
            let old = node.get_enable_node_path();
            node.set_enable_node_path(path);
            old
        }};
    }
    match enabler.clone().try_cast::<VisibleOnScreenEnabler2D>() {
        Ok(in_2d) => swap!(in_2d),
        Err(in_3d) => swap!(in_3d.cast::<VisibleOnScreenEnabler3D>()),
    }
}
