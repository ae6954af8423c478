//! The methods by which a node and its body are put back, each looked up once for a class.

use std::rc::Rc;

use godot::classes::physics_server_2d::{BodyMode, BodyState};
use godot::prelude::*;

use crate::engine::gdext::bound_method::BoundMethod;
use crate::engine::gdext::getter_list::ClassedObject;
use crate::rewind::layout::{Layout, extends};
use crate::scene::ClassInfo;

/// The methods that `Node2D` and `Node3D` both have, bound for one class.
pub(super) struct NodeCalls {
    pub set_position: BoundMethod,
    pub get_global_transform: BoundMethod,
    /// Calling it on a node outside the tree logs an error.
    pub force_update_transform: BoundMethod,
    pub get_parent: BoundMethod,
    pub is_inside_tree: BoundMethod,
    /// `None` unless the class is a `CollisionObject2D` or a `CollisionObject3D`.
    pub get_rid: Option<BoundMethod>,
}

impl NodeCalls {
    /// `None` in a build of the engine that does not describe its methods.
    pub fn new(class: &Rc<ClassInfo>) -> Option<Self> {
        let method = |name| Layout::method(class, name);
        Some(Self {
            set_position: method("set_position")?,
            get_global_transform: method("get_global_transform")?,
            force_update_transform: method("force_update_transform")?,
            get_parent: method("get_parent")?,
            is_inside_tree: method("is_inside_tree")?,
            get_rid: extends(class, "CollisionObject*")
                .then(|| method("get_rid"))
                .flatten(),
        })
    }
}

/// The 2D or the 3D physics server. Both name their methods alike, and number their states and modes
/// alike, so one piece of code serves both.
pub(super) struct Server {
    /// The singleton.
    object: ClassedObject,
    get_state: BoundMethod,
    set_state: BoundMethod,
    get_mode: BoundMethod,
    set_mode: BoundMethod,
}

impl Server {
    /// `None` if the engine does not describe the server's methods.
    pub fn new(server: &Gd<Object>) -> Option<Self> {
        let class = ClassInfo::of(server);
        let method = |name| Layout::method(&class, name);
        Some(Self {
            object: ClassedObject::new(server),
            get_state: method("body_get_state")?,
            set_state: method("body_set_state")?,
            get_mode: method("body_get_mode")?,
            set_mode: method("body_set_mode")?,
        })
    }
}

/// A body's half in the physics server.
pub(super) struct ServerBody<'a> {
    pub server: &'a Server,
    /// The node's, as the server's methods take it.
    pub rid: Variant,
}

impl ServerBody<'_> {
    /// What the server has now. The node is told of it only after each step.
    pub fn get(&self, state: BodyState) -> Variant {
        let Server {
            object, get_state, ..
        } = self.server;
        get_state.call(object, &[&self.rid, &state.ord().to_variant()])
    }

    /// Setting a transform or a velocity wakes the body. A kinematic one moves in the next step.
    pub fn set(&self, state: BodyState, value: &Variant) {
        let Server {
            object, set_state, ..
        } = self.server;
        set_state.call(object, &[&self.rid, &state.ord().to_variant(), value]);
    }

    /// Sets a state only if it differs, since the server rounds a transform that it is given.
    pub fn correct(&self, state: BodyState, value: &Variant) {
        if self.get(state) != *value {
            self.set(state, value);
        }
    }

    /// Puts the body at `transform` at once, and at rest.
    ///
    /// The server takes a kinematic body to a new place only in the next step, at whatever speed
    /// that needs, and so flings what stands on it. A static body is there at once. So the body is
    /// made static, is moved, and gets its own mode back.
    pub fn teleport(&self, transform: &Variant) {
        if self.get(BodyState::TRANSFORM) == *transform {
            // It is there, but may have been aimed at another place for the next step.
            return self.set(BodyState::TRANSFORM, transform);
        }
        let Server {
            object,
            get_mode,
            set_mode,
            ..
        } = self.server;
        let own_mode = get_mode.call(object, &[&self.rid]);
        for mode in [BodyMode::STATIC.ord().to_variant(), own_mode] {
            set_mode.call(object, &[&self.rid, &mode]);
            self.set(BodyState::TRANSFORM, transform);
        }
    }
}
