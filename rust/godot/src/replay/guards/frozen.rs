//! Keeping a replayed game still while its playback is held.
//!
//! A playback holds the game by pausing the tree, which does not stop a node whose process mode is
//! Always or When Paused. Such nodes are made pausable for the length of the hold.
//!
//! That is done to an unchanged game in lockstep, and by a verifier to any game. In a verification
//! the nodes would otherwise move in ticks that are kept from the lap's clock, and a file can ask
//! for any number of those. Only the current scene is changed, so autoloads run on.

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

/// Whether every hold freezes the game, with or without a verifier.
fn is_always_due(session: &GuardSession) -> bool {
    session.rules.shields_game && session.rules.lockstep
}

/// The process modes that are changed while the game is held.
#[derive(Default)]
struct Frozen(RefCell<Loans>);

impl DesyncGuard for Frozen {
    fn run(&self, point: GuardPoint, session: &GuardSession) {
        match point {
            // A countdown that a verifier waits for runs in idle frames, while no lap's clock does.
            GuardPoint::Held if is_always_due(session) || !verify::awaits_countdown() => {
                drop(self.0.replace(freeze(&session.tree)))
            }
            GuardPoint::Released | GuardPoint::Ended => self.0.take().give_back(),
            _ => {}
        }
    }
}

/// Makes the scene's nodes pausable, except the watcher's own and all below them. Returns the loans
/// that undo it. This can run scripts.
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
