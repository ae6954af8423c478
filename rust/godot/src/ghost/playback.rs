//! What `GhostPlayer` and `GhostCrowd` both ask of the engine for their [`Playback`].
//!
//! A ghost and a recording that start in one tick must stay level, wherever their nodes are in the
//! tree. Recorders sample at the end of a tick, so they count the tick that they start in. A player
//! whose turn in that tick has passed makes it up in the next, and this file tells it whether it has
//! to.

use ghost_core::ghost::{CallbackMode, EndBehavior, Playback};
use godot::classes::Engine;
use godot::classes::node::ProcessMode;
use godot::prelude::*;

use super::recorder::{GhostRecorder, RECORDER_GROUP};
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::misuse::misuse;

/// Whether a node is in the main loop, and since when. A physics frame here is a number from
/// `Engine.get_physics_frames()`, which counts on while the tree is paused.
#[derive(Default)]
pub(super) struct MainLoopState {
    /// `None` while the node is outside it.
    tree: Option<RawObject<SceneTree>>,
    /// The physics frame in which the node entered the tree. Godot does not step it in that one.
    entered_frame: u64,
}

impl MainLoopState {
    /// `node` must be in the tree.
    pub(super) fn enter_tree(&mut self, node: &Gd<Node>) {
        self.tree = Some(RawObject::new(&node.get_tree()));
        self.entered_frame = Engine::singleton().get_physics_frames();
    }

    pub(super) fn exit_tree(&mut self) {
        self.tree = None;
    }

    /// Goes by the lifecycle's events. Unlike Godot's own answer, it is already false while the
    /// node is leaving.
    pub(super) fn is_inside_tree(&self) -> bool {
        self.tree.is_some()
    }

    /// The physics frame under way, if `node` takes part in it and a recording that started now
    /// would still count it. Playback that starts now may have to make up for that frame.
    ///
    /// It borrows a recorder, so none may be mutably borrowed.
    pub(super) fn open_frame(&self, node: &Gd<Node>) -> Option<u64> {
        let engine = Engine::singleton();
        let frame = engine.get_physics_frames();
        let takes_part = self.is_inside_tree() && self.entered_frame != frame && node.can_process();
        (takes_part && engine.is_in_physics_frame() && self.counted_frame() != Some(frame))
            .then_some(frame)
    }

    /// Whether the physics frame `frame` is over and was a tick of game time: a pause may have cut
    /// it short.
    pub(super) fn was_counted(&self, frame: u64) -> bool {
        let now = Engine::singleton().get_physics_frames();
        // If the next tick follows at once, no pause came between. After a gap, only a recorder
        // knows whether the game ran to the end of that frame.
        frame != now && (frame + 1 == now || self.counted_frame() == Some(frame))
    }

    /// Whether the game is paused, and `node` runs only because a node above it always does, as the
    /// root of many games is set to. A ghost must not run on while its rival cannot. `node` is
    /// called only while the tree is paused.
    #[inline]
    pub(super) fn is_held_by_pause(&self, node: impl FnOnce() -> Gd<Node>) -> bool {
        if self.tree.and_then(|tree| tree.is_paused()) != Some(true) {
            return false;
        }
        // The first mode that is not inherited decides. `ALWAYS` on the node itself is the game's wish.
        let modes = std::iter::successors(Some(node()), |node| node.get_parent())
            .map(|node| node.get_process_mode());
        let deciding = modes
            .enumerate()
            .find(|(_, mode)| *mode != ProcessMode::INHERIT);
        matches!(deciding, Some((1.., ProcessMode::ALWAYS)))
    }

    /// The last physics frame that the recorders counted. They share a priority, so one stands for all.
    fn counted_frame(&self) -> Option<u64> {
        let lifecycle = self
            .tree?
            .to_gd()?
            .get_first_node_in_group(RECORDER_GROUP)?;
        let recorder = lifecycle.get_parent()?.try_cast::<GhostRecorder>().ok()?;
        recorder.bind().counted_frame
    }
}

/// Sets the mode that a script means by `constant`, or logs that there is none.
pub(super) fn set_callback_mode(playback: &mut Playback, constant: i32, node: &Gd<Node>) {
    match CallbackMode::from_constant(constant) {
        Some(mode) => playback.set_mode(mode),
        None => misuse(
            node,
            &format!("{constant} is no callback_mode. Use a CALLBACK_ constant."),
        ),
    }
}

/// Sets the end behaviour that a script means by `constant`, or logs that there is none.
pub(super) fn set_end_behavior(playback: &mut Playback, constant: i32, node: &Gd<Node>) {
    match EndBehavior::from_constant(constant) {
        Some(behavior) => playback.end_behavior = behavior,
        None => misuse(
            node,
            &format!("{constant} is no end_behavior. Use END_HIDE or END_HOLD."),
        ),
    }
}
