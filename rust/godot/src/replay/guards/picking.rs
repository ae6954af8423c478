//! Having bodies and areas hovered by the recorded pointer, in a playback with a window.
//!
//! On a tick with no mouse event the engine asks the system for the pointer, to see what has moved
//! under it. No stand-in hears that, so the real pointer has to be moved. It is left alone unless the
//! game has something that listens.

use std::cell::RefCell;

use ghost_core::replay::session::GuardPoint;
use godot::prelude::*;

use super::{DesyncGuard, EnteredNode, GuardSession, Role};
use crate::replay::node::WithState;
use crate::replay::scene;

/// The signals of a hover, each with the method that a script can have in its place.
const HOVERS: [(&str, &str); 4] = [
    ("mouse_entered", "_mouse_enter"),
    ("mouse_exited", "_mouse_exit"),
    ("mouse_shape_entered", "_mouse_shape_enter"),
    ("mouse_shape_exited", "_mouse_shape_exit"),
];

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    let is_watched = session.role == Role::Playing && !scene::is_headless();
    (is_watched && session.rules.shields_game && session.rules.lockstep)
        .then(|| Box::new(Picking::default()) as _)
}

#[derive(Default)]
struct Picking {
    /// The bodies and areas that have entered since the last tick. Their handlers are connected by
    /// the next.
    entered: RefCell<Vec<InstanceId>>,
    /// Those that listen for a hover. Some may have been freed.
    listeners: RefCell<Vec<InstanceId>>,
}

impl DesyncGuard for Picking {
    fn node_entered(&self, entered: &EnteredNode<'_>, _: &GuardSession) {
        if entered.class.is("CollisionObject2D") || entered.class.is("CollisionObject3D") {
            self.entered.borrow_mut().push(entered.node.instance_id());
        }
    }

    fn run(&self, point: GuardPoint, session: &GuardSession) {
        if point != GuardPoint::BeforePicking {
            return;
        }
        let mut listeners = self.listeners.borrow_mut();
        listeners.retain(|id| id.lookup_validity());
        listeners.extend(self.entered.take().into_iter().filter(listens));
        if !listeners.is_empty()
            && let Some(engine) = session.autoload.state().session_engine()
            && let Some(recorded) = engine.injector.as_ref().and_then(|it| it.hover())
        {
            engine.pointer.expect_at(recorded);
            engine.pointer.move_for_game();
        }
    }
}

fn listens(id: &InstanceId) -> bool {
    Gd::<Node>::try_from_instance_id(*id).is_ok_and(|node| {
        // Only 2D has the signals of shapes.
        let mut hovers = HOVERS.into_iter().filter(|it| node.has_signal(it.0));
        hovers.any(|(signal, method)| node.has_connections(signal) || node.has_method(method))
    })
}
