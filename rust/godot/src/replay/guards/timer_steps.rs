//! The steps that the timers of `SceneTree.create_timer()` count, in lockstep.
//!
//! One that ignores the time scale counts the engine's own step, which differs with the speed of a
//! playback. And by default a timer runs on in a pause, so it would count the wrong `delta` of an uneven
//! frame. The engine lists no timers, so each is noted as a script makes it. Before the engine counts,
//! a timer is given a time that runs out only if it is due, and afterwards the time that it should have.
//!
//! The session asks for that, through [`steer`] and [`settle`], only in frames where the engine
//! would count a wrong step. A script that reads such a timer's `time_left` between the two is
//! told its true time by a stand-in.

use std::cell::RefCell;
use std::collections::HashMap;

use ghost_core::replay::session::{GuardPoint, TimerSteps};
use godot::classes::{ClassDb, SceneTreeTimer};
use godot::prelude::*;

use super::{DesyncGuard, GuardSession};
use crate::engine::gdext::interception::{EngineMethod, Interception, ScriptCall};
use crate::engine::sweeper::Sweeper;

thread_local! {
    /// Set while a session has this guard.
    static TIMERS: RefCell<Option<KnownTimers>> = const { RefCell::new(None) };
}

/// The timers that the game's scripts have made. Some may have run out.
#[derive(Default)]
struct KnownTimers {
    /// Whether no timer can be made unseen. That takes stand-ins, and an engine without C#.
    is_complete: bool,
    /// Those that follow the time scale.
    scaled: TimerList,
    /// Those that ignore it.
    unscaled: TimerList,
    /// Set from [`steer`] to [`settle`].
    steps: Option<TimerSteps>,
    /// The timers that [`settle`] has to put right.
    steered: HashMap<InstanceId, SteeredTimer>,
}

/// Timers, of which some may have been freed.
#[derive(Default)]
struct TimerList {
    ids: Vec<InstanceId>,
    sweeper: Sweeper,
}

/// A timer between [`steer`] and [`settle`].
struct SteeredTimer {
    timer: Gd<SceneTreeTimer>,
    /// The seconds that it had left.
    before: f64,
    /// The seconds that it has in their place: next to none if it is due, and else too many to run
    /// out.
    given: f64,
    /// The seconds that it is to have if the engine counts it.
    after: f64,
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if !session.rules.steers_tree_timers {
        return None;
    }
    session.stand_in(
        EngineMethod("SceneTree", "create_timer", 2_709_170_273),
        &note_timer,
    );
    session.stand_in(
        EngineMethod("SceneTreeTimer", "get_time_left", 1_740_695_150),
        &true_time_left,
    );
    // No stand-in hears a call from C#.
    let is_complete =
        Interception::is_possible() && !ClassDb::singleton().class_exists("CSharpScript");
    TIMERS.set(Some(KnownTimers {
        is_complete,
        ..KnownTimers::default()
    }));
    Some(Box::new(TimerGuard))
}

/// Whether every timer that the game makes is noted. Only then may lockstep correct the `delta` of
/// an uneven frame.
pub(in crate::replay) fn are_all_known() -> bool {
    TIMERS.with_borrow(|timers| timers.as_ref().is_some_and(|it| it.is_complete))
}

/// Has the timers count `steps`, the next time that the engine counts them. Call it after the nodes
/// of a tick or a frame, and [`settle`] as that ends.
pub(in crate::replay) fn steer(steps: TimerSteps) {
    with_timers(|timers| {
        timers.steps = Some(steps);
        let lists = [
            (&mut timers.scaled, steps.scaled),
            (&mut timers.unscaled, Some(steps.unscaled)),
        ];
        for (list, step) in lists {
            let Some(step) = step else { continue };
            list.ids.retain(|&id| {
                let timer = Gd::try_from_instance_id(id).ok();
                let steered = timer.and_then(|timer| SteeredTimer::new(timer, step));
                let is_running = steered.is_some();
                timers.steered.extend(steered.map(|it| (id, it)));
                is_running
            });
        }
    });
}

/// Gives each steered timer the time that it should have. Call it once the engine has counted.
pub(in crate::replay) fn settle() {
    with_timers(|timers| {
        timers.steps = None;
        timers.steered.drain().for_each(|(_, it)| it.settle());
    });
}

fn with_timers(action: impl FnOnce(&mut KnownTimers)) {
    TIMERS.with_borrow_mut(|timers| timers.as_mut().map(action));
}

/// Sees to it that a session which ends between [`steer`] and [`settle`] leaves no timer with a
/// false time.
struct TimerGuard;

impl DesyncGuard for TimerGuard {
    fn run(&self, point: GuardPoint, _: &GuardSession) {
        if point == GuardPoint::Ended {
            settle();
            TIMERS.take();
        }
    }
}

/// Stands in for `create_timer()`.
fn note_timer(call: &ScriptCall<'_>) -> Variant {
    /// The place of `ignore_time_scale` among the arguments.
    const IGNORES_TIME_SCALE: usize = 3;
    let made = call.original();
    let Ok(timer) = made.try_to::<Gd<SceneTreeTimer>>() else {
        return made;
    };
    let is_unscaled = (call.arguments.get(IGNORES_TIME_SCALE)).is_some_and(|it| it.booleanize());
    with_timers(|timers| {
        let (list, step) = if is_unscaled {
            (&mut timers.unscaled, timers.steps.map(|it| it.unscaled))
        } else {
            (&mut timers.scaled, timers.steps.and_then(|it| it.scaled))
        };
        (list.sweeper).retain_if_due(&mut list.ids, |id| id.lookup_validity());
        let id = timer.instance_id();
        list.ids.push(id);
        // A deferred call makes its timers between the steering and the engine's count.
        let steered = step.and_then(|step| SteeredTimer::new(timer, step));
        timers.steered.extend(steered.map(|it| (id, it)));
    });
    made
}

/// Stands in for `get_time_left()`, which a tween, a deferred call or another timer's handler may
/// call while the timer is steered.
fn true_time_left(call: &ScriptCall<'_>) -> Variant {
    let shown = call.original();
    let seconds = TIMERS.with_borrow(|timers| {
        let steered = timers.as_ref()?.steered.get(&call.object_id()?)?;
        steered.true_time(shown.try_to().ok()?)
    });
    seconds.map_or(shown, |it| it.to_variant())
}

impl SteeredTimer {
    /// `None` for a timer with no time left, which has run out or will at the engine's next count.
    fn new(mut timer: Gd<SceneTreeTimer>, step: f64) -> Option<Self> {
        /// Longer than any step of the engine's in lockstep.
        const SPARE_SECONDS: f64 = 60.0;
        let before = timer.get_time_left();
        if before <= 0.0 {
            return None;
        }
        let after = before - step;
        // Any step above 0 runs a due timer out. With a time of 0, `settle` could not tell whether
        // the engine had counted it.
        let given = if after <= 0.0 {
            f64::MIN_POSITIVE
        } else {
            before + SPARE_SECONDS
        };
        timer.set_time_left(given);
        Some(Self {
            timer,
            before,
            given,
            after,
        })
    }

    fn settle(mut self) {
        if let Some(seconds) = self.true_time(self.timer.get_time_left()) {
            self.timer.set_time_left(seconds);
        }
    }

    /// The seconds that it should have, when the engine says that it has `shown`. `None` if those
    /// are right: it has run out, or a script has set its time meanwhile.
    fn true_time(&self, shown: f64) -> Option<f64> {
        if shown == self.given {
            // It is not counted yet, is paused, or belongs to the other part of the frame.
            Some(self.before)
        } else {
            (shown > self.before.min(self.given) && shown < self.given).then_some(self.after)
        }
    }
}
