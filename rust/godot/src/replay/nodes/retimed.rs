//! Timers and animations that run on physics ticks in place of idle frames, without lockstep.

use godot::classes::animation_mixer::AnimationCallbackModeProcess as MixerMode;
use godot::classes::timer::TimerProcessCallback as TimerMode;
use godot::classes::{AnimationMixer, AnimationTree, Timer};
use godot::prelude::*;

use super::node_list::{is_in_tree, keep};

#[derive(Debug)]
pub(in crate::replay) struct RetimedNodes {
    /// Changing an `AnimationTree`'s callback mode restarts it, so we advance it ourselves.
    advances_trees: bool,
    timers: Vec<Gd<Timer>>,
    mixers: Vec<Gd<AnimationMixer>>,
    trees: Vec<Gd<AnimationTree>>,
}

impl RetimedNodes {
    pub(super) fn new(advances_trees: bool) -> Self {
        Self {
            advances_trees,
            timers: Vec::new(),
            mixers: Vec::new(),
            trees: Vec::new(),
        }
    }

    pub(super) fn follow(&mut self, node: &Gd<Node>) {
        if let Ok(mut timer) = node.clone().try_cast::<Timer>() {
            if timer.get_timer_process_callback() == TimerMode::IDLE {
                timer.set_timer_process_callback(TimerMode::PHYSICS);
                keep(&mut self.timers, timer);
            }
        } else if let Ok(mut mixer) = node.clone().try_cast::<AnimationMixer>() {
            match mixer.clone().try_cast::<AnimationTree>() {
                Ok(tree) if self.advances_trees => {
                    self.trees
                        .retain(|known| known.is_instance_valid() && *known != tree);
                    self.trees.push(tree);
                }
                _ if mixer.get_callback_mode_process() == MixerMode::IDLE => {
                    mixer.set_callback_mode_process(MixerMode::PHYSICS);
                    keep(&mut self.mixers, mixer);
                }
                _ => {}
            }
        }
    }

    /// The trees that are due to advance in this tick. Advancing them runs scripts.
    pub fn running_trees(&self) -> Vec<Gd<AnimationTree>> {
        let runs = |tree: &&Gd<AnimationTree>| runs_in_frames(tree) && tree.can_process();
        self.trees.iter().filter(runs).cloned().collect()
    }

    pub fn before_frame_nodes(&mut self) {
        for tree in self.trees.iter_mut().filter(|tree| runs_in_frames(tree)) {
            tree.set_process_internal(false);
        }
        self.timers.retain_mut(|timer| {
            let is_unscaled = timer.is_instance_valid() && timer.is_ignoring_time_scale();
            if is_unscaled {
                timer.set_timer_process_callback(TimerMode::IDLE);
            }
            timer.is_instance_valid() && !is_unscaled
        });
    }

    pub(super) fn give_back(self) {
        for mut timer in self.timers.into_iter().filter(Gd::is_instance_valid) {
            timer.set_timer_process_callback(TimerMode::IDLE);
        }
        for mut mixer in self.mixers.into_iter().filter(Gd::is_instance_valid) {
            if mixer.get_callback_mode_process() == MixerMode::PHYSICS {
                mixer.set_callback_mode_process(MixerMode::IDLE);
            }
        }
        for mut tree in self.trees.into_iter().filter(runs_in_frames) {
            tree.set_process_internal(true);
        }
    }
}

fn runs_in_frames(tree: &Gd<AnimationTree>) -> bool {
    is_in_tree(tree) && tree.is_active() && tree.get_callback_mode_process() == MixerMode::IDLE
}
