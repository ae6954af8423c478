//! A race's gates, and the player's way through them.

use std::cell::OnceCell;
use std::rc::Rc;

use ghost_core::ghost::Space;
use ghost_core::race::{Gate, GateCrossing, GateTracker};
use glam::DVec3;
use godot::prelude::*;

use super::gate::GateNode;

/// A race's children that are gates. Godot tells the race before one of them is freed or moved.
#[derive(Default)]
pub(super) struct GateList(OnceCell<Rc<[GateNode]>>);

impl GateList {
    pub fn note_children_changed(&mut self) {
        self.0.take();
    }

    pub fn gates(&self, race: &Gd<Node>) -> Rc<[GateNode]> {
        let gates = self.0.get_or_init(|| GateNode::children_of(race).into());
        gates.clone()
    }

    pub fn checkpoint_count(&self, race: &Gd<Node>) -> usize {
        self.gates(race)
            .iter()
            .filter(|it| it.is_checkpoint())
            .count()
    }
}

#[derive(Default)]
pub(super) struct Course {
    /// This tick's gates. They are kept only to spare an allocation.
    gates: Vec<Gate>,
    tracker: Option<GateTracker>,
}

impl Course {
    /// Forgets a crossing that was still in doubt.
    pub fn restart(&mut self) {
        self.tracker = None;
    }

    /// Returns the gates that a tick's step has crossed. Without a step, the player was teleported.
    pub fn advance(
        &mut self,
        nodes: &[GateNode],
        space: Space,
        step: Option<(DVec3, DVec3)>,
        delta: f64,
    ) -> Vec<GateCrossing> {
        self.gates.clear();
        let mut checkpoints = 0;
        for node in nodes {
            let spatial = node.spatial();
            if spatial.space() == space && spatial.is_inside_tree() {
                self.gates.push(node.read(checkpoints));
            }
            checkpoints += usize::from(node.is_checkpoint());
        }
        let tracker = self.tracker.get_or_insert_with(|| GateTracker::new(space));
        tracker.advance(&self.gates, step, delta)
    }
}
