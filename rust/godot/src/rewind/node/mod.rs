//! The class as scripts see it.
//!
//! Its methods only note what is asked for. [`schedule`] decides when in the main loop the session
//! records and goes back, and [`tick_end`] tells it that a tick is over.

mod schedule;
mod tick_end;

use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;

use super::followers::Followers;
use super::session::Session;
use crate::engine::gdext::accessors::accessors_without_borrow;
use crate::engine::lifecycle::Lifecycle;
use crate::engine::misuse::misuse;
use crate::engine::spatial::find_node;

/// It is both the editor's warning and the error in a running game.
const NO_TARGET: &str =
    "target_path leads to no node. Set it to the level, or to what is to go back.";

/// Takes the live game back in time.
///
/// Put it under a level, and call `rewind()` or switch `rewinding` on. It keeps the last seconds of
/// the target and of all below it: transforms, bodies, script variables, properties, animations,
/// timers, tiles, and which nodes there are. A node in the group `rewind_ignore` stays in the present
/// with its children, as does this node. A script may define `_rewind_ignore()`, which returns the
/// names of variables to leave in the present, and `_rewind_save()` with `_rewind_load(state)` for
/// what no variable shows. Times are seconds of game time.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct GhostRewind {
    /// The node that goes back, with all below it. By default the parent. Setting it forgets the past.
    #[export]
    #[var(set = target_path_setter)]
    #[init(val = "..".into())]
    target_path: NodePath,
    /// How far back it can go.
    #[export(range = (0.0, 120.0, 0.1, or_greater, suffix = "s"))]
    #[init(val = 10.0)]
    keep_seconds: f64,
    /// How fast time runs backwards while `rewinding`. At 0 it stands still.
    #[export(range = (0.0, 8.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    speed_scale: f64,
    /// While it is `true`, the target's own code stands still and time runs backwards, until the oldest
    /// tick. Set it from a script that is not rewound, such as this node's. Between ticks it acts at
    /// once, and within one at that tick's end.
    #[var(set = rewinding_setter)]
    rewinding: bool,

    /// It is shared so that it can run the game's scripts while this is not borrowed.
    session: Option<Rc<Session>>,
    /// Those of the rewind that is under way.
    followers: Followers,
    /// The session's time that `rewind()` has asked for, until the tick ends.
    goal: Option<f64>,
    /// The length of the tick that is running, if this node has been told of it.
    open_tick: Option<f64>,
    /// The engine's count of the last tick whose end has been waited for, and has come.
    awaited_tick: Option<u64>,
    ended_tick: Option<u64>,
    #[init(val = Lifecycle::new::<Self>(&base))]
    lifecycle: Lifecycle,
    base: Base<Node>,
}

accessors_without_borrow! {
    GhostRewind,
    set { target_path_setter => set_target_path, rewinding_setter => set_rewinding }
}

#[godot_api]
impl INode for GhostRewind {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        match find_node(&self.base(), &self.target_path) {
            Some(_) => PackedStringArray::new(),
            None => [GString::from(NO_TARGET)].into(),
        }
    }
}

#[godot_api]
impl GhostRewind {
    /// Emitted when the game goes on from an earlier tick: after `rewind()`, and when `rewinding` ends.
    /// Going back emits none of the game's signals, so bring up to date here what is outside the target.
    #[signal]
    fn rewound(seconds: f64);

    /// Goes back to the end of the tick that is nearest to `seconds` ago, or to the oldest, and forgets
    /// what came after. Returns how far that is. Between ticks it acts at once, and within one at that
    /// tick's end, from which it also counts.
    #[func(gd_self)]
    fn rewind(mut this: Gd<Self>, seconds: f64) -> f64 {
        if seconds.is_nan() || seconds < 0.0 {
            misuse(&this.upcast(), "rewind() takes seconds of 0 or more.");
            return 0.0;
        }
        let distance = this.bind_mut().aim(seconds);
        Self::act_soon(this);
        distance
    }

    /// How far `rewind()` could go back.
    #[func]
    fn get_available_seconds(&self) -> f64 {
        let Some(session) = &self.session else {
            return 0.0;
        };
        let (now, earliest) = self.reach(session);
        (now - session.nearest_tick_end(earliest, earliest)).max(0.0)
    }

    #[func(gd_self)]
    fn set_rewinding(mut this: Gd<Self>, enabled: bool) {
        if std::mem::replace(&mut this.bind_mut().rewinding, enabled) != enabled {
            Self::act_soon(this);
        }
    }

    #[func(gd_self)]
    fn set_target_path(mut this: Gd<Self>, path: NodePath) {
        this.bind_mut().target_path = path;
        this.update_configuration_warnings();
        if this.is_node_ready() && this.is_inside_tree() && !Engine::singleton().is_editor_hint() {
            Self::stop(&mut this);
            if this.is_instance_valid() {
                this.bind_mut().start();
            }
        }
    }
}
