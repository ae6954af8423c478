//! The nodes that a session keeps track of: moving bodies, text fields, timers and animations.

use ghost_core::replay::{BodyPrints, Environment};
use godot::classes::animation_mixer::AnimationCallbackModeProcess as MixerMode;
use godot::classes::timer::TimerProcessCallback as TimerMode;
use godot::classes::{
    AnimationMixer, CharacterBody2D, CharacterBody3D, Control, LineEdit, RigidBody2D, RigidBody3D,
    TextEdit, Timer,
};
use godot::prelude::*;

fn is<T: Inherits<Node>>(node: &Gd<Node>) -> bool {
    node.clone().try_cast::<T>().is_ok()
}

#[derive(Debug)]
pub(super) struct FollowedNodes {
    checks_bodies: bool,
    moves_timers: bool,
    bodies: Vec<Gd<Node>>,
    prints: BodyPrints,
    text_fields: Vec<Gd<Control>>,
    /// The timers and mixers that were moved to physics ticks.
    retimed: Vec<Gd<Node>>,
}

impl FollowedNodes {
    pub fn new(environment: &Environment) -> Self {
        Self {
            checks_bodies: environment.unchanged_game,
            moves_timers: environment.timers_on_ticks,
            bodies: Vec::new(),
            prints: BodyPrints::default(),
            text_fields: Vec::new(),
            retimed: Vec::new(),
        }
    }

    pub fn follow(&mut self, node: &Gd<Node>) {
        if is::<LineEdit>(node) || is::<TextEdit>(node) {
            keep(&mut self.text_fields, node.clone().cast());
        }
        if self.checks_bodies
            && (is::<CharacterBody2D>(node)
                || is::<RigidBody2D>(node)
                || is::<CharacterBody3D>(node)
                || is::<RigidBody3D>(node))
            && !self.bodies.iter().any(|body| is_same(body, node))
        {
            self.bodies.push(node.clone());
        }
        if self.moves_timers && retime(node, true) {
            keep(&mut self.retimed, node.clone());
        }
    }

    /// Whether a `LineEdit` or a `TextEdit` has the keyboard.
    pub fn is_typing(&self) -> bool {
        let mut fields = self.text_fields.iter();
        fields.any(|field| field.is_instance_valid() && field.has_focus())
    }

    /// The fingerprints of the bodies that move by physics, in the order in which they entered.
    pub fn body_prints(&mut self) -> &BodyPrints {
        self.prints.clear();
        (self.bodies).retain(|body| body.is_instance_valid() && body.is_inside_tree());
        for body in &self.bodies {
            match body.clone().try_cast::<Node2D>() {
                Ok(body) => {
                    let Transform2D { a, b, origin } = body.get_global_transform();
                    (self.prints).push([a, b, origin].map(|it| it.to_array()).as_flattened());
                }
                Err(body) => {
                    let Transform3D { basis, origin } =
                        body.cast::<Node3D>().get_global_transform();
                    let [a, b, c] = basis.rows;
                    (self.prints).push([a, b, c, origin].map(|it| it.to_array()).as_flattened());
                }
            }
        }
        &self.prints
    }

    /// The path of the body with this index in [`body_prints`](Self::body_prints).
    pub fn body_path(&self, index: usize) -> String {
        let path = self.bodies.get(index).map(|body| body.get_path());
        path.unwrap_or_default().to_string()
    }

    /// Moves timers and animations back to idle frames.
    pub fn give_back(self) {
        for node in self.retimed.iter().filter(|node| node.is_instance_valid()) {
            retime(node, false);
        }
    }
}

fn is_same(a: &Gd<Node>, b: &Gd<Node>) -> bool {
    a.instance_id_unchecked() == b.instance_id_unchecked()
}

/// Adds to a list, and drops freed nodes before the list would grow.
fn keep<T: GodotClass>(list: &mut Vec<Gd<T>>, node: Gd<T>) {
    if list.len() == list.capacity() {
        list.retain(Gd::is_instance_valid);
        list.sort_by_key(Gd::instance_id_unchecked);
        list.dedup_by_key(|node| node.instance_id_unchecked());
    }
    list.push(node);
}

/// Moves a timer or an animation from idle frames to ticks, or back. Returns whether it did.
fn retime(node: &Gd<Node>, to_ticks: bool) -> bool {
    fn pair<T>(idle: T, physics: T, to_ticks: bool) -> (T, T) {
        if to_ticks {
            (idle, physics)
        } else {
            (physics, idle)
        }
    }
    if let Ok(mut timer) = node.clone().try_cast::<Timer>() {
        let (from, to) = pair(TimerMode::IDLE, TimerMode::PHYSICS, to_ticks);
        if timer.get_timer_process_callback() == from {
            timer.set_timer_process_callback(to);
            return true;
        }
    } else if let Ok(mut mixer) = node.clone().try_cast::<AnimationMixer>() {
        let (from, to) = pair(MixerMode::IDLE, MixerMode::PHYSICS, to_ticks);
        if mixer.get_callback_mode_process() == from {
            mixer.set_callback_mode_process(to);
            return true;
        }
    }
    false
}
