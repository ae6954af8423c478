//! Keeping a tick or a frame from the game's nodes, in lockstep.
//!
//! Such a frame also has a time scale of 0, so the timers and tweens that follow the nodes stand
//! still without a pause. The physics step would still move bodies apart, and so is switched off.

use super::agenda::Agenda;
use super::engine_view::EngineView;
use super::guard_point::GuardPoint;
use super::request::Request;

/// Pauses the tree only while its nodes are processed. Deferred calls and awaits then find the
/// game's own pause, and may change it.
#[derive(Debug, Default)]
pub(super) struct BriefPause {
    /// Whether it has set the tree's flag, and owes the end of that.
    holds_tree: bool,
    /// Whether the tick under way is to have no physics step.
    skips_step: bool,
}

impl BriefPause {
    /// Call it before a frame's nodes. A tree that the game has paused is left as it is.
    pub fn hold_frame<Stage>(&mut self, engine: &dyn EngineView, agenda: &mut Agenda<Stage>) {
        agenda.guards(GuardPoint::BeforeKeptNodes);
        if !engine.is_paused() {
            self.holds_tree = true;
            agenda.request(Request::SetPaused(true));
        }
    }

    /// The same before a tick's nodes.
    pub fn hold_tick<Stage>(&mut self, engine: &dyn EngineView, agenda: &mut Agenda<Stage>) {
        self.skips_step = true;
        self.hold_frame(engine, agenda);
    }

    /// Ends the pause, if it made one.
    pub fn after_nodes<Stage>(&mut self, agenda: &mut Agenda<Stage>) {
        if std::mem::take(&mut self.holds_tree) {
            agenda.request(Request::SetPaused(false));
        }
    }

    /// The physics step follows the end of the tick.
    pub fn tick_ends<Stage>(&mut self, agenda: &mut Agenda<Stage>) {
        if self.skips_step {
            agenda.request(Request::SetPhysicsActive(false));
        }
    }

    /// Switches physics on again, unless the game has paused meanwhile. Call it as the frame
    /// begins.
    pub fn after_step<Stage>(&mut self, engine: &dyn EngineView, agenda: &mut Agenda<Stage>) {
        if std::mem::take(&mut self.skips_step) {
            agenda.request(Request::SetPhysicsActive(!engine.is_paused()));
        }
    }

    /// Whether the tree is paused by this and not by the game.
    pub fn holds_tree(&self) -> bool {
        self.holds_tree
    }
}
