//! Keeping an unchanged game still while its replay is paused: nodes that would run on during a pause
//! are made pausable. A verifier does the same to any game, or they would move in ticks that are kept
//! from the lap's clock, of which a file can ask for any number.

use std::cell::RefCell;

use ghost_core::replay::session::GuardPoint;
use godot::classes::node::ProcessMode;
use godot::prelude::*;

use super::{DesyncGuard, GuardSession, LIVE_GROUP, Role};
use crate::replay::verify;
use crate::scene::Loans;

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    let is_needed =
        session.role == Role::Playing && (is_always_due(session) || verify::is_running());
    is_needed.then(|| Box::new(Frozen::default()) as _)
}

fn is_always_due(session: &GuardSession) -> bool {
    session.rules.shields_game && session.rules.lockstep
}

/// The process modes that are changed while the game is held.
#[derive(Default)]
struct Frozen(RefCell<Loans>);

impl DesyncGuard for Frozen {
    fn run(&self, point: GuardPoint, session: &GuardSession) {
        match point {
            GuardPoint::Held if is_always_due(session) || !verify::awaits_countdown() => {
                drop(self.0.replace(freeze(&session.tree)))
            }
            GuardPoint::Released | GuardPoint::Ended => self.0.take().give_back(),
            _ => {}
        }
    }
}

/// Makes the scene's nodes pausable, but for the watcher's own.
fn freeze(tree: &Gd<SceneTree>) -> Loans {
    let (mut loans, mut left) = (Loans::default(), Vec::from_iter(tree.get_current_scene()));
    let live_group = StringName::from(LIVE_GROUP);
    while let Some(node) = left.pop() {
        // Setting a mode can run a script, which may free a node that is still to come.
        if !node.is_instance_valid() || node.is_in_group(&live_group) {
            continue;
        }
        left.extend(node.get_children().iter_shared());
        if matches!(
            node.get_process_mode(),
            ProcessMode::ALWAYS | ProcessMode::WHEN_PAUSED
        ) {
            loans.set(&node, "process_mode", ProcessMode::PAUSABLE);
        }
    }
    loans
}
