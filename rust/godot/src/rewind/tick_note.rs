//! What is kept of a tick beside the target's nodes.

use godot::classes::Engine;
use godot::prelude::*;

use super::notices::{Notices, Subject};
use super::values::{Birth, Identities};
use crate::engine::global_random::PcgState;

/// The state of the engine as a tick ended.
pub(super) struct TickNote {
    /// Objects that are younger were made after the tick.
    pub end: Birth,
    /// The state of the global random generator, if it could be read.
    pub random: Option<PcgState>,
    /// If a tween of the target was running, the name of its node, for a warning.
    pub tween: Option<String>,
    /// `Engine.time_scale`. It is not restored: a game slows time for a moment and then awaits a
    /// timer, so going back into that moment would leave it slow for good.
    pub time_scale: f64,
    /// The tree's current scene. It is restored only if the target is the root.
    pub current_scene: Option<InstanceId>,
}

impl TickNote {
    /// Warns of what has changed since this tick, from which the game goes on.
    pub fn name_what_stays(&self, notices: &mut Notices) {
        if let Some(node) = &self.tween {
            notices.give(Subject::Tween, || {
                format!(
                    "a tween of \"{node}\" was running at the tick that was gone back to. A tween cannot \
                     be taken back: it runs on from where it is, or stays finished. Use an \
                     AnimationPlayer for what has to go back."
                )
            });
        }
        let time_scale = Engine::singleton().get_time_scale();
        if time_scale != self.time_scale {
            notices.give(Subject::TimeScale, || {
                format!(
                    "Engine.time_scale was {} at the tick that was gone back to, and stays {time_scale}. \
                     Set it in a handler of rewound.",
                    self.time_scale
                )
            });
        }
    }

    /// Makes the tick's scene the tree's current one again, if it is a child of `target`. That is
    /// so when the target is the root, and a change of scene has gone back with all else.
    pub fn restore_current_scene(&self, target: &Gd<Node>, identities: &Identities) {
        let id = self.current_scene.map(|id| identities.present_id(id));
        let scene = id.and_then(|id| Gd::<Node>::try_from_instance_id(id).ok());
        if let Some(scene) = scene
            && scene.get_parent().as_ref() == Some(target)
        {
            target.get_tree().set_current_scene(&scene);
        }
    }
}
