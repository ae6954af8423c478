//! The checks of format version 1: the transforms of the bodies that move by physics.

use ghost_core::replay::BodyPrints;
use godot::classes::{CharacterBody2D, CharacterBody3D, RigidBody2D, RigidBody3D};
use godot::prelude::*;

use super::node_list::is;

pub(super) fn is_moving_body(node: &Gd<Node>) -> bool {
    is::<CharacterBody2D>(node)
        || is::<RigidBody2D>(node)
        || is::<CharacterBody3D>(node)
        || is::<RigidBody3D>(node)
}

#[derive(Debug, Default)]
pub(in crate::replay) struct Bodies {
    bodies: Vec<Gd<Node>>,
    prints: BodyPrints,
}

impl Bodies {
    pub(super) fn follow(&mut self, node: &Gd<Node>) {
        let is_same = |body: &Gd<Node>| body.instance_id_unchecked() == node.instance_id();
        if is_moving_body(node) && !self.bodies.iter().any(is_same) {
            self.bodies.push(node.clone());
        }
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
}
