//! The checks of the first edition: the transforms of the bodies that move by physics. Frozen.

use std::cell::RefCell;

use ghost_core::replay::session::GuardPoint;
use ghost_core::replay::{AutomaticChecks, BodyFingerprints};
use godot::prelude::*;

use super::{DesyncGuard, EnteredNode, GuardSession};
use crate::scene::ClassInfo;

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    (session.rules.checks == AutomaticChecks::Bodies)
        .then(|| Box::new(RefCell::new(Bodies::default())) as _)
}

/// The classes whose transform the physics engine or `move_and_slide()` decides.
pub(super) fn is_moving_body(class: &ClassInfo) -> bool {
    let classes = [
        "CharacterBody2D",
        "RigidBody2D",
        "CharacterBody3D",
        "RigidBody3D",
    ];
    classes.into_iter().any(|name| class.is(name))
}

#[derive(Debug, Default)]
struct Bodies {
    /// In the order in which they entered.
    bodies: Vec<Gd<Node>>,
    fingerprints: BodyFingerprints,
}

impl DesyncGuard for RefCell<Bodies> {
    fn node_entered(&self, entered: &EnteredNode<'_>, _: &GuardSession) {
        let bodies = &mut self.borrow_mut().bodies;
        let is_same = |body: &Gd<Node>| body.instance_id_unchecked() == entered.node.instance_id();
        if is_moving_body(&entered.class) && !bodies.iter().any(is_same) {
            bodies.push(entered.node.clone());
        }
    }

    fn run(&self, point: GuardPoint, session: &GuardSession) {
        if point == GuardPoint::TickEnds {
            let mut own = self.borrow_mut();
            own.take_fingerprints();
            let path_of = |index: usize| {
                own.bodies
                    .get(index)
                    .map(|it| it.get_path())
                    .unwrap_or_default()
                    .to_string()
            };
            session.playback(|it| it.compare_bodies(&own.fingerprints, path_of));
        }
    }
}

impl Bodies {
    /// Forgets the bodies that have left, and hashes the others in order.
    fn take_fingerprints(&mut self) {
        self.fingerprints.clear();
        (self.bodies).retain(|body| body.is_instance_valid() && body.is_inside_tree());
        for body in &self.bodies {
            match body.clone().try_cast::<Node2D>() {
                Ok(body) => {
                    let Transform2D { a, b, origin } = body.get_global_transform();
                    (self.fingerprints).push([a, b, origin].map(|it| it.to_array()).as_flattened());
                }
                Err(body) => {
                    let Transform3D { basis, origin } =
                        body.cast::<Node3D>().get_global_transform();
                    let [a, b, c] = basis.rows;
                    (self.fingerprints)
                        .push([a, b, c, origin].map(|it| it.to_array()).as_flattened());
                }
            }
        }
    }
}
