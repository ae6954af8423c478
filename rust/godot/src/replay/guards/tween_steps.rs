//! The steps that tweens take, in lockstep.
//!
//! The engine gives a tween its own step, which is wrong in an uneven frame. For a tween that ignores
//! the time scale it is also wrong whenever the engine runs at another rate than the game, as in a
//! seek. So from [`steer`] to [`settle`] the game's tweens are moved to the other part of the frame,
//! where the engine passes them over. A tween of ours steps them in their order, and in their place.
//!
//! A tween has no getters for what decides whether it runs, so stand-ins note that. The tweens of C#,
//! and those from before the session, are not known and stay with the engine.

use std::cell::RefCell;
use std::collections::HashMap;

use ghost_core::replay::session::{GuardPoint, TimerSteps};
use godot::classes::tween::{TweenPauseMode, TweenProcessMode};
use godot::classes::{Engine, Tween};
use godot::prelude::*;

use super::{DesyncGuard, GuardSession};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};
use crate::engine::sweeper::Sweeper;
use crate::replay::launch::saves::turn;

thread_local! {
    /// Set while a session has this guard.
    static TWEENS: RefCell<Option<KnownTweens>> = const { RefCell::new(None) };
}

/// The metadata of a tween that scripts are not shown: ours, or one that the engine would have dropped.
const HIDDEN_MARK: &str = "_sreplay_hidden";

/// The tweens that the game's scripts have made. Some may have been freed.
struct KnownTweens {
    tree: Gd<SceneTree>,
    settings: HashMap<InstanceId, TweenSettings>,
    sweeper: Sweeper,
    /// Set from [`steer`] to [`settle`].
    steering: Option<Steering>,
}

/// What the game has asked of one tween.
#[derive(Debug, Clone, Copy)]
struct TweenSettings {
    bound_to: Option<InstanceId>,
    process_mode: TweenProcessMode,
    pause_mode: TweenPauseMode,
    ignores_time_scale: bool,
}

/// A tick or an idle frame whose tweens are stepped here.
struct Steering {
    /// The process mode of the tweens that belong to it.
    part: TweenProcessMode,
    /// The step of a tween that ignores the time scale.
    unscaled_step: f64,
    /// The tweens that have been moved out of the engine's way.
    moved: Vec<Gd<Tween>>,
    /// The tween that steps them, once there are any.
    stepper: Option<Gd<Tween>>,
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if !session.rules.steers_tree_timers {
        return None;
    }
    for class in ["SceneTree", "Node"] {
        let create_tween = EngineMethod(class, "create_tween", 3_426_978_995);
        session.stand_in(create_tween, &note_tween);
    }
    let of_tween = |method, hash| EngineMethod("Tween", method, hash);
    session.stand_in(of_tween("bind_node", 2_946_786_331), &note_node);
    session.stand_in(
        of_tween("set_process_mode", 855_258_840),
        &note_process_mode,
    );
    session.stand_in(of_tween("set_pause_mode", 3_363_368_837), &note_pause_mode);
    session.stand_in(
        of_tween("set_ignore_time_scale", 1_942_052_223),
        &note_ignores_time_scale,
    );
    session.stand_in(
        EngineMethod("SceneTree", "get_processed_tweens", 2_915_620_761),
        &without_hidden,
    );
    TWEENS.set(Some(KnownTweens {
        tree: session.tree.clone(),
        settings: HashMap::new(),
        sweeper: Sweeper::default(),
        steering: None,
    }));
    Some(Box::new(TweenGuard))
}

/// Whether `tween` gets the right step whatever the engine's is.
pub(in crate::replay) fn is_steered(tween: &Gd<Tween>) -> bool {
    settings_of(tween).is_some() || tween.has_meta(HIDDEN_MARK)
}

/// Has the tweens take `steps`, the next time that the engine would step them. Call it after the
/// nodes of a tick or a frame, and [`settle`] as that ends.
pub(in crate::replay) fn steer(steps: TimerSteps) {
    settle();
    with_tweens(|tweens| {
        let part = if Engine::singleton().is_in_physics_frame() {
            TweenProcessMode::PHYSICS
        } else {
            TweenProcessMode::IDLE
        };
        tweens.steering = Some(Steering {
            part,
            unscaled_step: steps.unscaled,
            moved: Vec::new(),
            stepper: None,
        });
        if !tweens.settings.is_empty() {
            for tween in tweens.tree.get_processed_tweens().iter_shared() {
                tweens.take_from_engine(tween);
            }
        }
    });
}

/// Gives the tweens back to the engine.
pub(in crate::replay) fn settle() {
    let Some(steering) = with_tweens(|tweens| tweens.steering.take()).flatten() else {
        return;
    };
    // One that was made after the engine had begun with the tweens must not run in a later frame.
    if let Some(mut stepper) = steering.stepper {
        stepper.kill();
    }
    // Letting go of a tween can free what it holds, so that is done with nothing borrowed.
    for mut tween in steering.moved {
        if let Some(settings) = settings_of(&tween) {
            tween.set_process_mode(settings.process_mode);
        }
    }
}

fn with_tweens<T>(action: impl FnOnce(&mut KnownTweens) -> T) -> Option<T> {
    TWEENS.with_borrow_mut(|tweens| tweens.as_mut().map(action))
}

fn settings_of(tween: &Gd<Tween>) -> Option<TweenSettings> {
    with_tweens(|tweens| tweens.settings.get(&tween.instance_id()).copied())?
}

impl KnownTweens {
    /// Moves a tween out of the engine's way, if the engine is about to give it a wrong step. One that
    /// has lost its node is left for the engine to drop.
    fn take_from_engine(&mut self, mut tween: Gd<Tween>) {
        let (Some(steering), Some(settings)) =
            (&mut self.steering, self.settings.get(&tween.instance_id()))
        else {
            return;
        };
        let has_lost_node = settings.bound_to.is_some_and(|it| !it.lookup_validity());
        if settings.process_mode != steering.part || has_lost_node {
            return;
        }
        if steering.stepper.is_none() {
            steering.stepper = add_stepper(&mut self.tree);
        }
        tween.set_process_mode(match steering.part {
            TweenProcessMode::PHYSICS => TweenProcessMode::IDLE,
            _ => TweenProcessMode::PHYSICS,
        });
        steering.moved.push(tween);
    }
}

/// Makes a tween that calls [`step_tweens`] once: in this part of the frame, after the timers, and
/// whatever the pause and the time scale are.
fn add_stepper(tree: &mut Gd<SceneTree>) -> Option<Gd<Tween>> {
    let mut stepper = tree.create_tween()?;
    stepper.set_meta(HIDDEN_MARK, &true.to_variant());
    if Engine::singleton().is_in_physics_frame() {
        stepper.set_process_mode(TweenProcessMode::PHYSICS);
    }
    stepper.set_pause_mode(TweenPauseMode::PROCESS);
    stepper.set_ignore_time_scale();
    stepper.tween_callback(&Callable::from_fn("SReplay", |_| step_tweens()));
    Some(stepper)
}

/// Does for the known tweens what the engine does for the others. This runs the game's scripts, which
/// may change a later tween, or the pause.
fn step_tweens() {
    let under_way = with_tweens(|tweens| {
        let steering = tweens.steering.as_ref()?;
        Some((tweens.tree.clone(), steering.part, steering.unscaled_step))
    });
    let Some((tree, part, unscaled_step)) = under_way.flatten() else {
        return;
    };
    // In an uneven frame the tree has been given the right `delta` already.
    let scaled_step = tree.get_root().map_or(0.0, |root| match part {
        TweenProcessMode::PHYSICS => root.get_physics_process_delta_time(),
        _ => root.get_process_delta_time(),
    });
    for mut tween in tree.get_processed_tweens().iter_shared() {
        let Some(settings) = settings_of(&tween) else {
            continue;
        };
        if settings.process_mode != part || !settings.runs_in(&tree) {
            continue;
        }
        let step = match tween.is_running() {
            true if settings.ignores_time_scale => unscaled_step,
            true => scaled_step,
            // Even a step of no time would start it.
            false if tween.is_valid() && tween.get_total_elapsed_time() == 0.0 => continue,
            // This only asks whether it is paused or has ended.
            false => 0.0,
        };
        if !tween.custom_step(step) {
            tween.kill();
            tween.set_meta(HIDDEN_MARK, &true.to_variant());
            with_tweens(|tweens| tweens.settings.remove(&tween.instance_id()));
        }
    }
}

impl TweenSettings {
    /// Whether the pause lets it run, by the engine's own rule.
    fn runs_in(&self, tree: &Gd<SceneTree>) -> bool {
        let node = self.bound_to.map(Gd::<Node>::try_from_instance_id);
        match (self.pause_mode, node) {
            (TweenPauseMode::BOUND, Some(Ok(node))) => node.is_inside_tree() && node.can_process(),
            (mode, _) => !tree.is_paused() || mode == TweenPauseMode::PROCESS,
        }
    }
}

/// Sees to it that a session which ends between [`steer`] and [`settle`] leaves no tween moved.
struct TweenGuard;

impl DesyncGuard for TweenGuard {
    fn run(&self, point: GuardPoint, _: &GuardSession) {
        if point == GuardPoint::Ended {
            settle();
            TWEENS.take();
        }
    }
}

/// Stands in for both `create_tween()`. The watcher's own tweens keep to the wall clock.
fn note_tween(call: &ScriptCall<'_>) -> Variant {
    let made = call.original();
    if let Ok(tween) = made.try_to::<Gd<Tween>>()
        && !turn::is_players()
    {
        let settings = TweenSettings {
            bound_to: call.object::<Node>().map(|it| it.instance_id()),
            process_mode: TweenProcessMode::IDLE,
            pause_mode: TweenPauseMode::BOUND,
            ignores_time_scale: false,
        };
        with_tweens(|tweens| {
            tweens.sweeper.sweep_if_due(tweens.settings.len(), || {
                tweens.settings.retain(|id, _| id.lookup_validity());
                tweens.settings.len()
            });
            tweens.settings.insert(tween.instance_id(), settings);
            // Deferred calls and timers make theirs between the steering and the step.
            tweens.take_from_engine(tween);
        });
    }
    made
}

fn note_node(call: &ScriptCall<'_>) -> Variant {
    let node = argument::<Gd<Node>>(call).map(|it| it.instance_id());
    note(call, |it| it.bound_to = node.or(it.bound_to))
}

fn note_process_mode(call: &ScriptCall<'_>) -> Variant {
    let mode = argument(call).and_then(TweenProcessMode::try_from_ord);
    note(call, |it| it.process_mode = mode.unwrap_or(it.process_mode))
}

fn note_pause_mode(call: &ScriptCall<'_>) -> Variant {
    let mode = argument(call).and_then(TweenPauseMode::try_from_ord);
    note(call, |it| it.pause_mode = mode.unwrap_or(it.pause_mode))
}

fn note_ignores_time_scale(call: &ScriptCall<'_>) -> Variant {
    note(call, |it| {
        it.ignores_time_scale = argument(call).unwrap_or(true)
    })
}

/// The call's first argument. `None` if it is left out, or is of a type that the engine will refuse.
fn argument<T: FromGodot>(call: &ScriptCall<'_>) -> Option<T> {
    call.arguments.first()?.try_to_relaxed().ok()
}

/// Passes on a call of a tween's method, and notes the `change` that it makes. That may have brought
/// the tween into the engine's way.
fn note(call: &ScriptCall<'_>, change: impl FnOnce(&mut TweenSettings)) -> Variant {
    let result = call.original();
    if let Some(tween) = call.object::<Tween>() {
        with_tweens(|tweens| {
            tweens.settings.get_mut(&tween.instance_id()).map(change);
            tweens.take_from_engine(tween);
        });
    }
    result
}

/// Stands in for `get_processed_tweens()`.
fn without_hidden(call: &ScriptCall<'_>) -> Variant {
    let listed = call.original();
    let Ok(tweens) = listed.try_to::<Array<Gd<Tween>>>() else {
        return listed;
    };
    let of_game = tweens.iter_shared().filter(|it| !it.has_meta(HIDDEN_MARK));
    of_game.collect::<Array<_>>().to_variant()
}
