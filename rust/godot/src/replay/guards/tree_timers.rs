//! The timers of `create_timer()`, and tweens, which are met as a script makes them.
//!
//! Without lockstep both are moved to ticks. And a timer runs on in a pause unless it is told not to,
//! so a player could wait out a stun while the lap's clock stands, and a replay would go another way
//! once its viewer had paused it. Such timers are therefore stopped for as long as the game is.
//!
//! The engine lists no timers, so only those that GDScript makes on the main thread are followed. A
//! race calls [`see_running_lap`] on each tick, which is how the guard knows the timers of a lap
//! from older ones. In lockstep, `timer_steps` sees to the size of the step that timers count.

use std::cell::RefCell;

use ghost_core::replay::session::GuardPoint;
use godot::classes::tween::TweenProcessMode;
use godot::classes::{Engine, SceneTreeTimer, Tween};
use godot::prelude::*;

use super::{DesyncGuard, GuardSession, Role};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};
use crate::engine::sweeper::Sweeper;
use crate::replay::launch::saves::turn;
use crate::replay::node::{WithState, autoload};
use crate::replay::verify;

/// The engine cannot stop a `SceneTreeTimer`, so a stopped one is given this many seconds. One that
/// has less than half of them has been given a new time by the game.
const FOR_EVER: f64 = 1e12;

thread_local! {
    /// Set on the main thread while a session follows the game's timers.
    static TIMERS: RefCell<Option<GameTimers>> = const { RefCell::new(None) };
}

/// A timer that would run on in a pause.
struct GameTimer {
    timer: Gd<SceneTreeTimer>,
    /// How many of the game's ticks had begun when it was made.
    made_in: u64,
    /// Whether it was made within a tick, and not in a frame or by an event between ticks.
    is_made_in_tick: bool,
    /// The seconds that it had when it was stopped. `None` while it runs.
    time_left: Option<f64>,
}

/// The timers that the game has made while it was not paused, the oldest first.
#[derive(Default)]
struct GameTimers {
    timers: Vec<GameTimer>,
    /// How many of `timers`, from the first, were made before the game was last seen to run. The
    /// rest may belong to a pause that has begun since.
    settled: usize,
    sweeper: Sweeper,
    /// Whether some may be stopped. It spares an ordinary tick the walk through `timers`.
    is_any_stopped: bool,
    /// How many of the game's ticks have begun.
    ticks: u64,
    /// The first and the last tick of the latest stretch in which a lap was running.
    lap_ticks: Option<(u64, u64)>,
    /// Whether the engine's tick under way is one of the game's.
    is_games_tick: bool,
    /// Whether a playback is over, so that every tick is the game's.
    is_finished: bool,
    /// Whether this tick is paused, and one of the lap's timers runs all the same.
    runs_in_pause: bool,
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    const CREATE_TIMER: EngineMethod = EngineMethod("SceneTree", "create_timer", 2_709_170_273);
    // A cheat could choose an older edition, in which timers gain on ticks.
    let is_verifying = verify::is_running();
    if session.rules.moves_tree_timers || (is_verifying && session.environment.timers_on_ticks) {
        session.stand_in(CREATE_TIMER, &|call: &ScriptCall<'_>| {
            follow(
                timer_on_ticks(call).unwrap_or_else(|| call.original()),
                call,
            )
        });
        for class in ["SceneTree", "Node"] {
            let create_tween = EngineMethod(class, "create_tween", 3_426_978_995);
            session.stand_in(create_tween, &tween_on_ticks);
        }
        let unscale = EngineMethod("Tween", "set_ignore_time_scale", 1_942_052_223);
        session.stand_in(unscale, &return_unscaled_tween);
    } else if session.rules.stops_tree_timers || session.role == Role::Playing {
        session.stand_in(CREATE_TIMER, &|call: &ScriptCall<'_>| {
            follow(call.original(), call)
        });
    }
    if !(session.rules.stops_tree_timers || is_verifying) {
        return None;
    }
    let get_time_left = EngineMethod("SceneTreeTimer", "get_time_left", 1_740_695_150);
    session.stand_in(get_time_left, &own_time_left);
    TIMERS.set(Some(GameTimers::default()));
    Some(Box::new(TreeTimers))
}

/// Notes that a lap is running as a tick begins. Returns whether that tick is to count although it is
/// paused, because a timer of the lap's runs in it.
pub(in crate::replay) fn see_running_lap() -> bool {
    with_timers(|timers| {
        let first = timers.lap_start().unwrap_or(timers.ticks);
        timers.lap_ticks = Some((first, timers.ticks));
        timers.runs_in_pause
    }) == Some(true)
}

/// `None` if no session follows the timers, and on other threads. `action` must run no script.
fn with_timers<T>(action: impl FnOnce(&mut GameTimers) -> T) -> Option<T> {
    TIMERS.with_borrow_mut(|timers| timers.as_mut().map(action))
}

/// Stops and resumes the timers in `TIMERS` as ticks begin and end.
struct TreeTimers;

impl DesyncGuard for TreeTimers {
    fn run(&self, point: GuardPoint, session: &GuardSession) {
        with_timers(|timers| match point {
            GuardPoint::BeforeTickNodes => timers.begin_tick(session),
            // A tick that had no `BeforeTickNodes` is kept from the game, and the engine counts its
            // timers next. Lockstep has no such point, as it keeps a tick from the game by giving
            // it no time.
            GuardPoint::AfterTickNodes => {
                let is_games_tick = std::mem::take(&mut timers.is_games_tick);
                if !is_games_tick && !timers.is_finished {
                    timers.stop_all();
                }
            }
            GuardPoint::TickEnds if timers.has_new() && !session.tree.is_paused() => {
                timers.settle()
            }
            GuardPoint::Finished => {
                timers.is_finished = true;
                timers.resume_all();
            }
            GuardPoint::SceneUnloaded | GuardPoint::Ended => std::mem::take(timers).resume_all(),
            _ => {}
        });
        if point == GuardPoint::Ended {
            TIMERS.set(None);
        }
    }
}

impl GameTimers {
    /// The tick from which a lap has been running. `None` unless a race has told of one in this
    /// tick or the one before.
    fn lap_start(&self) -> Option<u64> {
        let (first, last) = self.lap_ticks?;
        (last + 1 >= self.ticks).then_some(first)
    }

    /// Whether a timer has been made since the game was last seen to run.
    fn has_new(&self) -> bool {
        self.settled < self.timers.len()
    }

    /// Begins one of the game's ticks. Every timer runs again, except that a lap's timers are
    /// stopped anew if the game is paused.
    fn begin_tick(&mut self, session: &GuardSession) {
        self.ticks += 1;
        (self.is_games_tick, self.is_finished, self.runs_in_pause) = (true, false, false);
        self.resume_all();
        if self.timers.is_empty() {
            return;
        }
        if !session.tree.is_paused() {
            self.settle();
        } else if let Some(lap_start) = self.lap_start() {
            self.stop_laps_timers(lap_start, session);
        }
    }

    /// Stops the timers that were made in the running lap, for a tick in which the game is paused.
    fn stop_laps_timers(&mut self, lap_start: u64, session: &GuardSession) {
        self.is_any_stopped = true;
        for (index, timer) in self.timers.iter_mut().enumerate() {
            // A race tells of its lap only as the next tick begins, so the tick before `lap_start`
            // is the lap's too.
            if timer.made_in + 1 < lap_start || timer.timer.get_time_left() <= 0.0 {
                continue;
            }
            // One that was made just before the pause may be what ends it, as in a hit-stop, so it
            // runs on and the lap's clock with it.
            if index < self.settled {
                timer.stop();
            } else if timer.is_made_in_tick || session.rules.lockstep {
                self.runs_in_pause = true;
            } else if verify::is_running() {
                // Between ticks it may be a menu's, which no verifier has, so the clock cannot count
                // it. Nor does a verifier need it, as the file ends the pause.
                timer.stop();
            }
        }
    }

    /// Notes that the game is running, so that no timer so far belongs to a pause.
    fn settle(&mut self) {
        (self.sweeper).retain_if_due(&mut self.timers, |it| it.timer.get_time_left() > 0.0);
        self.settled = self.timers.len();
    }

    /// Stops every timer, a lap's or not, for a tick that is kept from the game.
    fn stop_all(&mut self) {
        self.is_any_stopped = true;
        self.timers.iter_mut().for_each(GameTimer::stop);
    }

    fn resume_all(&mut self) {
        if std::mem::take(&mut self.is_any_stopped) {
            self.timers.iter_mut().for_each(GameTimer::resume);
        }
    }
}

impl GameTimer {
    /// Does nothing to a timer that is stopped already, whose true time would be lost.
    fn stop(&mut self) {
        if self.time_left.is_none() {
            self.time_left = Some(self.timer.get_time_left());
            self.timer.set_time_left(FOR_EVER);
        }
    }

    /// Gives the timer its seconds back. A time that the game has set meanwhile stands.
    fn resume(&mut self) {
        if let Some(seconds) = self.own_time_left() {
            self.timer.set_time_left(seconds);
        }
        self.time_left = None;
    }

    /// Its seconds while it is stopped, unless the game has given it others since.
    fn own_time_left(&self) -> Option<f64> {
        let seconds = self.time_left?;
        (self.timer.get_time_left() > FOR_EVER / 2.0).then_some(seconds)
    }
}

/// The boolean argument at `index`, or `default` if the call leaves it out. `None` if it is of a
/// wrong type, which the engine is left to report.
fn flag(call: &ScriptCall<'_>, index: usize, default: bool) -> Option<bool> {
    (call.arguments.get(index)).map_or(Some(default), |it| it.try_to_relaxed().ok())
}

/// Makes the timer that a call of `create_timer()` asks for, but on ticks. `None` leaves the call
/// to the engine.
fn timer_on_ticks(call: &ScriptCall<'_>) -> Option<Variant> {
    let seconds = call.arguments.first()?.try_to_relaxed::<f64>().ok()?;
    // The arguments are `time_sec`, `process_always`, `process_in_physics` and `ignore_time_scale`.
    let (runs_in_pause, ignores_time_scale) = (flag(call, 1, true)?, flag(call, 3, false)?);
    // The engine takes the idle frame's step off such a timer even in a tick, so on ticks it would
    // have the wrong length.
    if ignores_time_scale {
        return None;
    }
    let mut tree = call.object::<SceneTree>()?;
    let timer = tree.create_timer_ex(seconds).process_always(runs_in_pause);
    Some(timer.process_in_physics(true).done().to_variant())
}

/// Follows the timer that `call` has `made`, if it is the game's and would run on in a pause.
/// Returns `made` in any case.
fn follow(made: Variant, call: &ScriptCall<'_>) -> Variant {
    let Ok(timer) = made.try_to::<Gd<SceneTreeTimer>>() else {
        return made;
    };
    // The watcher's own code has made it, so it is not stopped, and what it wakes is the watcher's
    // too.
    if turn::is_players() {
        turn::adopt(Signal::from_object_signal(&timer, "timeout"));
        return made;
    }
    if !godot::init::is_main_thread() {
        return made;
    }
    // One that is made while the game or its playback stands still is meant to run meanwhile.
    let is_in_pause = call.object::<SceneTree>().is_some_and(|it| it.is_paused())
        || autoload().is_some_and(|it| {
            let mut state = it.state();
            state.playback_rate == 0
                && state
                    .playback_run()
                    .is_some_and(|it| !it.session.is_seeking())
        });
    if flag(call, 1, true) == Some(true) && !is_in_pause {
        with_timers(|timers| {
            timers.timers.push(GameTimer {
                timer,
                made_in: timers.ticks,
                is_made_in_tick: Engine::singleton().is_in_physics_frame(),
                time_left: None,
            });
        });
    }
    made
}

/// Stands in for `get_time_left`, so that a script sees a stopped timer's own seconds and not
/// [`FOR_EVER`].
fn own_time_left(call: &ScriptCall<'_>) -> Variant {
    let stopped = with_timers(|timers| {
        let id = call.object_id()?;
        let mut followed = timers.is_any_stopped.then_some(&timers.timers)?.iter();
        followed
            .find(|it| it.timer.instance_id() == id)?
            .own_time_left()
    });
    (stopped.flatten()).map_or_else(|| call.original(), |seconds| seconds.to_variant())
}

/// Stands in for `create_tween`. A tween of the watcher's own code stays in frames.
fn tween_on_ticks(call: &ScriptCall<'_>) -> Variant {
    let made = call.original();
    if let Ok(mut tween) = made.try_to::<Gd<Tween>>()
        && !turn::is_players()
    {
        tween.set_process_mode(TweenProcessMode::PHYSICS);
    }
    made
}

/// Stands in for `set_ignore_time_scale`, and moves such a tween back to frames. On ticks the
/// engine would give it the wrong length.
fn return_unscaled_tween(call: &ScriptCall<'_>) -> Variant {
    if flag(call, 0, true) == Some(true)
        && let Some(mut tween) = call.object::<Tween>()
    {
        tween.set_process_mode(TweenProcessMode::IDLE);
    }
    call.original()
}
