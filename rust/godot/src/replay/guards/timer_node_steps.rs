//! The steps that `Timer` nodes which ignore the time scale count, in lockstep.
//!
//! Such a node counts the engine's own step, which differs with the speed of a playback. So it is
//! steered as `timer_steps` steers the tree's timers: before the nodes run it is given a time that runs
//! out only if it is due, and afterwards the time that it should have.

use std::cell::RefCell;
use std::collections::HashMap;

use ghost_core::replay::session::GuardPoint;
use godot::classes::Timer;
use godot::prelude::*;

use super::{DesyncGuard, EnteredNode, GuardSession};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};
use crate::engine::sweeper::Sweeper;

thread_local! {
    /// Set while a session has this guard.
    static TIMERS: RefCell<Option<TimerNodes>> = const { RefCell::new(None) };
}

/// What a timer that is not due has on top of its time. No game gives one anything near that.
const SPARE_SECONDS: f64 = 1e9;

/// The game's `Timer` nodes. The watcher's keep to the wall clock.
#[derive(Default)]
struct TimerNodes {
    /// Each is `Some` while it is steered. Some may have been freed.
    timers: HashMap<InstanceId, (Gd<Timer>, Option<SteeredTime>)>,
    sweeper: Sweeper,
    /// The step that they are to count, from [`steer`] to [`settle`].
    step: Option<f64>,
}

/// The seconds of a timer between [`steer`] and [`settle`].
#[derive(Clone, Copy)]
struct SteeredTime {
    /// Those that it had left.
    before: f64,
    /// Those that it has in their place.
    given: f64,
    /// Those that it is to have if the engine counts it.
    after: f64,
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if !session.rules.steers_tree_timers {
        return None;
    }
    session.stand_in(EngineMethod("Timer", "start", 1_392_008_558), &start_anew);
    session.stand_in(
        EngineMethod("Timer", "get_time_left", 1_740_695_150),
        &true_time_left,
    );
    TIMERS.set(Some(TimerNodes::default()));
    Some(Box::new(TimerNodeGuard))
}

/// Has them count `step`, if the engine counts them. Call it before the nodes of a tick or a frame,
/// and [`settle`] after them.
pub(in crate::replay) fn steer(step: f64) {
    settle();
    with_timers(|nodes| {
        nodes.step = Some(step);
        for (timer, steered) in nodes.timers.values_mut() {
            *steered = SteeredTime::give_to(timer, step);
        }
    });
}

/// Gives each steered timer the time that it should have.
pub(in crate::replay) fn settle() {
    with_timers(|nodes| {
        if nodes.step.take().is_none() {
            return;
        }
        for (timer, steered) in nodes.timers.values_mut() {
            if let Some(seconds) = steered.take().and_then(|it| it.true_time(timer)) {
                set_time_left(timer, seconds);
            }
        }
    });
}

fn with_timers<T>(action: impl FnOnce(&mut TimerNodes) -> T) -> Option<T> {
    TIMERS.with_borrow_mut(|nodes| nodes.as_mut().map(action))
}

/// Meets the timers, and sees to it that a session which ends leaves none with a false time.
struct TimerNodeGuard;

impl DesyncGuard for TimerNodeGuard {
    fn node_entered(&self, entered: &EnteredNode<'_>, _: &GuardSession) {
        if entered.place.is_none() || !entered.class.is("Timer") {
            return;
        }
        with_timers(|nodes| {
            nodes.sweeper.sweep_if_due(nodes.timers.len(), || {
                nodes.timers.retain(|id, _| id.lookup_validity());
                nodes.timers.len()
            });
            let known = nodes.timers.entry(entered.node.instance_id());
            known.or_insert_with(|| (entered.node.clone().cast(), None));
        });
    }

    fn run(&self, point: GuardPoint, _: &GuardSession) {
        if point == GuardPoint::Ended {
            settle();
            TIMERS.take();
        }
    }
}

/// Stands in for `start()`. The engine may yet count the timer in this tick or frame.
fn start_anew(call: &ScriptCall<'_>) -> Variant {
    let result = call.original();
    with_timers(|nodes| {
        let (step, (timer, steered)) = (nodes.step?, nodes.timers.get_mut(&call.object_id()?)?);
        *steered = SteeredTime::give_to(timer, step);
        Some(())
    });
    result
}

/// Stands in for `get_time_left()`.
fn true_time_left(call: &ScriptCall<'_>) -> Variant {
    let seconds = with_timers(|nodes| {
        let (timer, steered) = nodes.timers.get(&call.object_id()?)?;
        steered.as_ref()?.true_time(timer)
    });
    (seconds.flatten()).map_or_else(|| call.original(), |it| it.to_variant())
}

impl SteeredTime {
    /// Steers `timer`, if it ignores the time scale and is running.
    fn give_to(timer: &mut Gd<Timer>, step: f64) -> Option<Self> {
        if !timer.is_instance_valid()
            || !timer.is_ignoring_time_scale()
            || !timer.is_inside_tree()
            || timer.is_stopped()
        {
            return None;
        }
        let before = timer.get_time_left();
        let left = before - step;
        // A node rings once its time is below zero, and one that repeats then gains its wait.
        let (given, after) = if left < 0.0 {
            (f64::MIN_POSITIVE, left + timer.get_wait_time())
        } else {
            (before + SPARE_SECONDS, left)
        };
        set_time_left(timer, given);
        Some(Self {
            before,
            given,
            after,
        })
    }

    /// The seconds that `timer` should have. `None` if its own are right: it has stopped, or code that
    /// no stand-in hears has started it.
    fn true_time(self, timer: &Gd<Timer>) -> Option<f64> {
        let shown = timer.is_instance_valid().then(|| timer.get_time_left())?;
        let is_counted = if self.given > SPARE_SECONDS {
            shown > SPARE_SECONDS / 2.0
        } else {
            shown > 0.0 && shown < timer.get_wait_time()
        };
        if shown == self.given {
            Some(self.before)
        } else {
            is_counted.then_some(self.after)
        }
    }
}

/// A node has no setter for it, but takes it from its wait as it starts.
fn set_time_left(timer: &mut Gd<Timer>, seconds: f64) {
    // The engine refuses to start a timer outside the tree, and takes no time for "as before".
    if timer.is_inside_tree() {
        let wait = timer.get_wait_time();
        timer
            .start_ex()
            .time_sec(seconds.max(f64::MIN_POSITIVE))
            .done();
        timer.set_wait_time(wait);
    }
}
