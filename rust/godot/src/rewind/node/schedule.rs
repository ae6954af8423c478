//! When in the main loop a session records and goes back.
//!
//! A tick is opened before the game's nodes have it, and recorded when all that belongs to it is done.
//! A rewind that is asked for within a tick waits for that end. The game's scripts run in all of this,
//! and may free the node, so it is looked at again after each call of the session.

use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;

use super::tick_end::TickEnd;
use super::{GhostRewind, NO_TARGET};
use crate::engine::lifecycle::{LifecycleEvent, LifecycleListener};
use crate::engine::misuse::{describe, misuse};
use crate::engine::spatial::find_node;
use crate::rewind::context::Phase;
use crate::rewind::notices::Notices;
use crate::rewind::session::Session;

impl GhostRewind {
    /// Asks for ticks and frames. The session itself begins with the next tick, when the whole
    /// scene is ready.
    pub(super) fn start(&mut self) {
        // Bodies have to be read as the physics left them, before the game's nodes have the tick.
        self.lifecycle.set_priority(i32::MIN);
        self.lifecycle.set_ticks(true);
        self.lifecycle.set_frames(true);
    }

    /// Ends the session. A target that is standing still runs on from where it is.
    pub(super) fn stop(this: &mut Gd<Self>) {
        let (session, followers) = {
            let mut this = this.bind_mut();
            (this.goal, this.open_tick) = (None, None);
            (this.session.take(), std::mem::take(&mut this.followers))
        };
        let Some(session) = session.filter(|session| session.is_under_way()) else {
            return;
        };
        // The journey is ended by a deferred call. The tree may be in the middle of removing the
        // target, and no child can be added or moved then.
        let arrive = Callable::from_fn("GhostRewind", move |_| {
            if session.target().is_some() {
                session.arrive(Phase::AfterStep);
            }
            followers.go_on();
        });
        arrive.call_deferred(&[]);
    }

    /// Whether a tick is running whose end is still to come. The engine's own flag is not enough,
    /// since it is still set while the `rewound` handlers of a tick that has ended run.
    fn is_within_tick(&self) -> bool {
        let engine = Engine::singleton();
        engine.is_in_physics_frame() && self.ended_tick != Some(engine.get_physics_frames())
    }

    /// The session's time that a rewind would start from, and the earliest that would be kept then.
    ///
    /// Within a tick, both count from that tick's end, where the rewind will act. If a goal has
    /// been set already, the rewind starts from that, so that two calls in one tick add up.
    pub(super) fn reach(&self, session: &Session) -> (f64, f64) {
        let mut now = session.time();
        if self.is_within_tick() && !session.is_under_way() {
            // A script may ask before this node has been told of the tick, and so of its length.
            let has_tick = self.base().is_inside_tree() && self.base().can_process();
            let expected = has_tick.then(|| self.base().get_physics_process_delta_time());
            now += self.open_tick.or(expected).unwrap_or(0.0);
        }
        let earliest = session.oldest_time().max(now - self.keep_seconds.max(0.0));
        (self.goal.unwrap_or(now), earliest)
    }

    /// Sets the goal to the end of the tick nearest to `seconds` ago, and returns how far back that
    /// is. It returns 0, and sets nothing, if there is no such tick to go back to.
    pub(super) fn aim(&mut self, seconds: f64) -> f64 {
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
    pub(super) fn act_soon(mut this: Gd<Self>) {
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
                    // The error is logged once, and not on every tick. Setting the path starts it
                    // again.
                    this.bind_mut().lifecycle.set_ticks(false);
                    return misuse(&node, NO_TARGET);
                };
                let session = Rc::new(Session::new(&target, Notices::new(describe(&node))));
                // Reading the scene has run its scripts' getters.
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

    /// Has [`end_tick`](Self::end_tick) called once for the tick that is running.
    fn await_tick_end(this: &mut Gd<Self>) {
        let tick = Some(Engine::singleton().get_physics_frames());
        if std::mem::replace(&mut this.bind_mut().awaited_tick, tick) != tick
            && this.is_inside_tree()
        {
            TickEnd::announce(this);
        }
    }

    /// Records the tick, unless time was running backwards in it, and then does what has been asked
    /// for.
    pub(super) fn end_tick(this: &mut Gd<Self>) {
        let (session, delta, keep_seconds) = {
            let mut this = this.bind_mut();
            this.ended_tick = this.awaited_tick;
            (
                this.session.clone(),
                this.open_tick.take(),
                this.keep_seconds,
            )
        };
        let Some((target, session)) = session.and_then(|it| Some((it.target()?, it))) else {
            return;
        };
        let mut held_seconds = 0.0;
        match delta {
            Some(delta) if session.is_under_way() => held_seconds = delta,
            Some(delta) => session.end_tick(&target, delta, keep_seconds),
            None => {}
        }
        if this.is_instance_valid() {
            Self::act(this, &session, held_seconds);
        }
    }

    /// Does what has been asked for: begins a journey, takes it further back or ends it. `rewind()`
    /// does all three in one call.
    ///
    /// `held_seconds` is the length of the tick that has just passed under `rewinding`, or else 0.
    /// It runs scripts, so neither this node nor the session may be borrowed.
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
        // They are copied, since they run scripts and this node must not be borrowed then.
        let mut followers = this.bind().followers.clone();
        if !was_under_way {
            followers = session.halt_followers(&target);
            if !this.is_instance_valid() || session.target().is_none() {
                return followers.go_on();
            }
            this.bind_mut().followers = followers.clone();
            session.depart(&target);
        }
        // A speed of infinity times 0 seconds would be NaN.
        let run_back = if is_rewinding && held_seconds > 0.0 {
            held_seconds * speed
        } else {
            0.0
        };
        let undone = session.go_back(goal.unwrap_or(session.time()) - run_back);
        let mut rewound = 0.0;
        if !is_rewinding {
            // In a pause the servers stand still, so no step follows even within a tick.
            let is_stepping =
                Engine::singleton().is_in_physics_frame() && !target.get_tree().is_paused();
            rewound = session.arrive(if is_stepping {
                Phase::BeforeStep
            } else {
                Phase::AfterStep
            });
        } else {
            if !was_under_way {
                session.hold();
            }
            session.show();
        }
        // Only `rewind()` jumps. A held rewind glides, and its picture is not to be cut.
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
            // A handler may have moved a body, and the corrections that follow must not undo that.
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
