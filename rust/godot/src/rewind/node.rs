//! The class, which decides when in the main loop a session records and goes back.

use std::rc::Rc;

use godot::classes::Engine;
use godot::classes::notify::ObjectNotification;
use godot::prelude::*;

use super::context::Moment;
use super::followers::Followers;
use super::notices::Notices;
use super::session::Session;
use crate::engine::gdext::accessors::accessors_without_borrow;
use crate::engine::lifecycle::{Lifecycle, LifecycleEvent, LifecycleListener};
use crate::engine::misuse::{describe, misuse};
use crate::engine::spatial::find_node;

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
    /// With up to so many nodes, every property of each is read on every tick. With more, that holds
    /// for motion, script variables and the properties that have changed before in a node of the same
    /// class and script. The rest are read in turn, so a first change may be dated too late.
    #[export(range = (0.0, 10000.0, 1.0, or_greater, suffix = "nodes"))]
    #[init(val = 800)]
    full_scan_limit: i64,
    /// While it is `true`, the target's own code stands still and time runs backwards, until the oldest
    /// tick. Set it from a script that is not rewound, such as this node's. Between ticks it acts at
    /// once, and within one at that tick's end.
    #[var(set = rewinding_setter)]
    rewinding: bool,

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

impl GhostRewind {
    /// The session begins with the next tick, when the whole scene is ready.
    fn start(&mut self) {
        // Bodies have to be read as the physics left them, before the game's nodes have the tick.
        self.lifecycle.set_priority(i32::MIN);
        self.lifecycle.set_ticks(true);
        self.lifecycle.set_frames(true);
    }

    /// Ends the session. A target that is standing still runs on from where it is.
    fn stop(this: &mut Gd<Self>) {
        let (session, followers) = {
            let mut this = this.bind_mut();
            (this.goal, this.open_tick) = (None, None);
            (this.session.take(), std::mem::take(&mut this.followers))
        };
        let Some(session) = session.filter(|session| session.is_under_way()) else {
            return;
        };
        // The tree may be in the middle of removing the target, when no child can be added or moved.
        let arrive = Callable::from_fn("GhostRewind", move |_| {
            if session.target().is_some() {
                session.arrive(Moment::AfterStep);
            }
            followers.go_on();
        });
        arrive.call_deferred(&[]);
    }

    /// Whether a tick is running whose end is still to come.
    fn is_within_tick(&self) -> bool {
        let engine = Engine::singleton();
        engine.is_in_physics_frame() && self.ended_tick != Some(engine.get_physics_frames())
    }

    /// The time that a rewind would start from, and the earliest that would be kept then.
    fn reach(&self, session: &Session) -> (f64, f64) {
        let mut now = session.time();
        if self.is_within_tick() && !session.is_under_way() {
            let has_tick = self.base().is_inside_tree() && self.base().can_process();
            let expected = has_tick.then(|| self.base().get_physics_process_delta_time());
            now += self.open_tick.or(expected).unwrap_or(0.0);
        }
        let earliest = session.oldest_time().max(now - self.keep_seconds.max(0.0));
        (self.goal.unwrap_or(now), earliest)
    }

    /// Sets the goal, and returns how far back it is.
    fn aim(&mut self, seconds: f64) -> f64 {
        let Some(session) = self.session.clone() else {
            return 0.0;
        };
        let (now, earliest) = self.reach(&session);
        let goal = session.nearest_tick_end(now - seconds, earliest);
        // The tick that is running may be nearer than any that has ended.
        if goal >= now || goal < earliest - 1e-7 || seconds < (now - goal) / 2.0 {
            return 0.0;
        }
        self.goal = Some(goal);
        now - goal
    }

    /// Acts on a new goal or a change of `rewinding`: at once between ticks, and else at the tick's
    /// end. A request from a script that the session is running stays for a later tick's end.
    fn act_soon(mut this: Gd<Self>) {
        let Some(session) = this.bind().session.clone() else {
            return;
        };
        if this.bind().is_within_tick() {
            Self::await_tick_end(&mut this);
        } else if !session.is_busy() {
            Self::act(&mut this, &session, 0.0);
        }
    }

    /// Starts a session if there is none or its target has gone, and opens the tick.
    fn begin_tick(this: &mut Gd<Self>, delta: f64) {
        let session = this.bind().session.clone();
        let session = match session {
            Some(session) if session.target().is_some() => session,
            _ => {
                Self::stop(this);
                let path = this.bind().target_path.clone();
                let node = this.clone().upcast();
                let Some(target) = find_node(&node, &path) else {
                    this.bind_mut().lifecycle.set_ticks(false);
                    return misuse(&node, NO_TARGET);
                };
                let session = Rc::new(Session::new(&target, Notices::new(describe(&node))));
                if !this.is_instance_valid() {
                    return;
                }
                this.bind_mut().session = Some(session.clone());
                session
            }
        };
        Self::await_tick_end(this);
        // A node that runs through pauses can rewind a paused game, but has nothing to record of it.
        let is_running = session.target().is_some_and(|target| target.can_process());
        if is_running || session.is_under_way() {
            this.bind_mut().open_tick = Some(delta);
        }
        if is_running && !session.is_under_way() {
            session.begin_tick();
        }
    }

    /// The engine frees queued objects after a tick's deferred calls, timers and tweens. Nothing else
    /// runs that late.
    fn await_tick_end(this: &mut Gd<Self>) {
        let tick = Some(Engine::singleton().get_physics_frames());
        if std::mem::replace(&mut this.bind_mut().awaited_tick, tick) != tick
            && this.is_inside_tree()
        {
            TickEnd::queue(this, Queueing::First);
        }
    }

    /// Records the tick, unless time was running backwards in it, and then does what has been asked
    /// for.
    fn end_tick(this: &mut Gd<Self>) {
        let (session, delta, keep_seconds, limit) = {
            let mut this = this.bind_mut();
            this.ended_tick = this.awaited_tick;
            let limit = usize::try_from(this.full_scan_limit).unwrap_or(0);
            (
                this.session.clone(),
                this.open_tick.take(),
                this.keep_seconds,
                limit,
            )
        };
        let Some((target, session)) = session.and_then(|it| Some((it.target()?, it))) else {
            return;
        };
        let was_under_way = session.is_under_way();
        if !was_under_way && let Some(delta) = delta {
            session.end_tick(&target, delta, keep_seconds, limit);
        }
        if this.is_instance_valid() {
            Self::act(
                this,
                &session,
                if was_under_way {
                    delta.unwrap_or(0.0)
                } else {
                    0.0
                },
            );
        }
    }

    /// Does what has been asked for, after `held_seconds` of `rewinding`.
    fn act(this: &mut Gd<Self>, session: &Session, held_seconds: f64) {
        let (goal, is_rewinding, speed) = {
            let mut this = this.bind_mut();
            (this.goal.take(), this.rewinding, this.speed_scale.max(0.0))
        };
        let was_under_way = session.is_under_way();
        let Some(target) = session.target() else {
            return;
        };
        if goal.is_none() && !is_rewinding && !was_under_way {
            return;
        }
        let mut followers = this.bind().followers.clone();
        if !was_under_way {
            followers = session.while_busy(|| Followers::halt(&target));
            if !this.is_instance_valid() || session.target().is_none() {
                return followers.go_on();
            }
            this.bind_mut().followers = followers.clone();
            session.depart(&target);
        }
        let run_back = if is_rewinding && held_seconds > 0.0 {
            held_seconds * speed
        } else {
            0.0
        };
        let undone = session.go_back(goal.unwrap_or(session.time()) - run_back);
        let mut rewound = 0.0;
        if !is_rewinding {
            let is_stepping =
                Engine::singleton().is_in_physics_frame() && !target.get_tree().is_paused();
            rewound = session.arrive(if is_stepping {
                Moment::BeforeStep
            } else {
                Moment::AfterStep
            });
        } else {
            if !was_under_way {
                session.hold();
            }
            session.show();
        }
        if let (Some(target), Some(_)) = (session.target(), goal) {
            session.cut_picture(target);
        }
        session.hold_wheels();
        session.while_busy(|| {
            if undone > 0.0 {
                followers.go_back(undone);
            }
            if !is_rewinding {
                followers.go_on();
            }
        });
        if rewound > 0.0 && this.is_instance_valid() {
            this.emit_signal("rewound", &[rewound.to_variant()]);
            session.spare_changed_bodies();
        }
    }
}

impl LifecycleListener for GhostRewind {
    fn on_lifecycle(mut this: Gd<Self>, event: LifecycleEvent) {
        if Engine::singleton().is_editor_hint() {
            return;
        }
        match event {
            LifecycleEvent::EnteredTree => {
                let node = this.clone().upcast();
                this.bind_mut().lifecycle.follow_on_main_thread(&node);
                this.bind_mut().start();
            }
            LifecycleEvent::Ready => {}
            LifecycleEvent::ExitingTree => Self::stop(&mut this),
            LifecycleEvent::Tick(delta) => Self::begin_tick(&mut this, delta),
            LifecycleEvent::Frame(_) => {
                let session = this.bind().session.clone();
                if let Some(session) = session {
                    session.begin_frame();
                }
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Queueing {
    /// Early in the tick, before the nodes that the tick frees.
    First,
    /// From the queue itself, and so after all of them.
    Last,
}

/// Tells a `GhostRewind`, by being freed, that a tick is over. Not for scripts.
#[derive(GodotClass)]
#[class(no_init, internal, base = Object, rename = GhostRewindTickEnd)]
struct TickEnd {
    owner: InstanceId,
    queueing: Queueing,
}

impl TickEnd {
    fn queue(owner: &Gd<GhostRewind>, queueing: Queueing) {
        let end = Gd::from_object(Self {
            owner: owner.instance_id(),
            queueing,
        });
        owner.get_tree().queue_delete(&end);
    }
}

#[godot_api]
impl IObject for TickEnd {
    fn on_notification(&mut self, what: ObjectNotification) {
        if what == ObjectNotification::PREDELETE
            && let Ok(mut owner) = Gd::<GhostRewind>::try_from_instance_id(self.owner)
            && owner.is_inside_tree()
        {
            match self.queueing {
                Queueing::First => Self::queue(&owner, Queueing::Last),
                Queueing::Last => GhostRewind::end_tick(&mut owner),
            }
        }
    }
}
