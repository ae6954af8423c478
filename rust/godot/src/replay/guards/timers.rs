//! Timers and animations that run on physics ticks in place of idle frames, without lockstep.
//!
//! The number of frames between two ticks differs from run to run, so whatever counts in frames
//! would end on another tick. Each `Timer` and `AnimationMixer` that is in the idle mode as it
//! enters the tree gets the physics mode, until the session ends. `tree_timers` has the timers that
//! are no nodes.

use std::cell::RefCell;

use ghost_core::replay::Retiming;
use ghost_core::replay::session::GuardPoint;
use godot::classes::animation_mixer::AnimationCallbackModeProcess as MixerMode;
use godot::classes::timer::TimerProcessCallback as TimerMode;
use godot::classes::tween::TweenProcessMode;
use godot::classes::{AnimationMixer, AnimationTree, Timer};
use godot::prelude::*;

use super::{DesyncGuard, EnteredNode, GuardSession};

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    (session.rules.retiming != Retiming::Nothing).then(|| Box::new(Timers::default()) as _)
}

/// The guard. Both lists stay empty under the first edition's `Retiming::CallbackModes`.
#[derive(Default)]
struct Timers {
    /// The timers that have been moved to ticks, and may yet have to be moved back.
    timers: RefCell<Vec<Gd<Timer>>>,
    /// Changing an `AnimationTree`'s callback mode restarts it, so we advance it ourselves.
    trees: RefCell<Vec<Gd<AnimationTree>>>,
}

impl DesyncGuard for Timers {
    fn node_entered(&self, entered: &EnteredNode<'_>, session: &GuardSession) {
        let (node, class) = (entered.node, &entered.class);
        let advances_trees = session.rules.retiming == Retiming::AdvancedTrees;
        if class.is("Timer") {
            let mut timer = node.clone().cast::<Timer>();
            if timer.get_timer_process_callback() == TimerMode::IDLE {
                timer.set_timer_process_callback(TimerMode::PHYSICS);
                session.undo_later(&timer, |mut it| {
                    it.set_timer_process_callback(TimerMode::IDLE)
                });
                if advances_trees {
                    self.timers.borrow_mut().push(timer);
                }
            }
        } else if advances_trees && class.is("AnimationTree") {
            let (tree, mut trees) = (node.clone().cast(), self.trees.borrow_mut());
            // A tree that enters again must not be advanced twice.
            trees.retain(|known| known.is_instance_valid() && *known != tree);
            trees.push(tree);
        } else if class.is("AnimationMixer") {
            let mut mixer = node.clone().cast::<AnimationMixer>();
            if mixer.get_callback_mode_process() == MixerMode::IDLE {
                mixer.set_callback_mode_process(MixerMode::PHYSICS);
                session.undo_later(&mixer, |mut mixer| {
                    // A mode that the game has chosen since is left as it is.
                    if mixer.get_callback_mode_process() == MixerMode::PHYSICS {
                        mixer.set_callback_mode_process(MixerMode::IDLE);
                    }
                });
            }
        }
    }

    fn run(&self, point: GuardPoint, session: &GuardSession) {
        let is_after_nodes = matches!(
            point,
            GuardPoint::AfterTickNodes | GuardPoint::AfterFrameNodes
        );
        if is_after_nodes && session.rules.moves_tweens {
            // The rules ask for this where tweens are not met as they are made.
            for mut tween in session.tree.clone().get_processed_tweens().iter_shared() {
                tween.set_process_mode(TweenProcessMode::PHYSICS);
            }
        }
        match point {
            GuardPoint::AfterTickNodes => {
                let mut due = self.trees_of_frames();
                due.retain(|tree| tree.can_process());
                // Advancing one runs scripts, which may free the next.
                for mut tree in due.into_iter().filter(Gd::is_instance_valid) {
                    tree.advance(session.autoload.get_physics_process_delta_time());
                }
            }
            GuardPoint::BeforeFrameNodes => {
                // The ticks have advanced them, so the engine must not do so in this frame too.
                for mut tree in self.trees_of_frames() {
                    tree.set_process_internal(false);
                }
                self.return_unscaled_timers();
            }
            GuardPoint::Ended => {
                for mut tree in self.trees_of_frames() {
                    tree.set_process_internal(true);
                }
            }
            _ => {}
        }
    }
}

impl Timers {
    /// The trees that the engine would advance in frames.
    fn trees_of_frames(&self) -> Vec<Gd<AnimationTree>> {
        let runs_in_frames = |tree: &&Gd<AnimationTree>| {
            tree.is_instance_valid()
                && tree.is_inside_tree()
                && tree.is_active()
                && tree.get_callback_mode_process() == MixerMode::IDLE
        };
        self.trees
            .borrow()
            .iter()
            .filter(runs_in_frames)
            .cloned()
            .collect()
    }

    /// Moves the timers that ignore the time scale back to frames. The engine takes the idle
    /// frame's step off such a timer even in a tick, so on ticks it would have the wrong length.
    fn return_unscaled_timers(&self) {
        self.timers.borrow_mut().retain_mut(|timer| {
            let is_unscaled = timer.is_instance_valid() && timer.is_ignoring_time_scale();
            if is_unscaled {
                timer.set_timer_process_callback(TimerMode::IDLE);
            }
            timer.is_instance_valid() && !is_unscaled
        });
    }
}
