//! The parts of the engine that an export template may be built without. Ask here before using one.

use std::sync::LazyLock;

use godot::classes::{ClassDb, Engine};
use godot::prelude::*;

/// Whether the engine has its 3D classes. Without them, making a 3D node or resource panics.
pub(crate) fn has_3d() -> bool {
    static HAS_3D: LazyLock<bool> = LazyLock::new(|| ClassDb::singleton().class_exists("Node3D"));
    *HAS_3D
}

/// A server, such as `PhysicsServer3D`, if the engine has it.
pub(crate) fn server(name: &str) -> Option<Gd<Object>> {
    let engine = Engine::singleton();
    // Asking for a singleton that is missing logs an error.
    engine
        .has_singleton(name)
        .then(|| engine.get_singleton(name))?
}
