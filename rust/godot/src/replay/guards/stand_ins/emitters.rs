//! The random number that a renderer takes for each emitter of GPU particles.
//!
//! It comes from the global generator as the node is made. Without a window there is no renderer,
//! so the game's next numbers would be others, and a run that was played in a window would not
//! replay headless. A headless session therefore draws that number itself.
//!
//! Nothing tells that a node has been made. So an emitter is met when a script's `new()` returns it,
//! or when it gets its first setting, which in a scene comes before any script of it runs.

use godot::prelude::*;

use super::{serial_of, while_running};
use crate::engine::gdext::interception::{EngineMethod, Interception, ScriptCall};
use crate::replay::scene;

const CLASSES: [&str; 2] = ["GPUParticles2D", "GPUParticles3D"];

/// An emitter that shows anything has been given one of these. Each has the hash of its signature.
const SETTERS: [(&str, i64); 5] = [
    ("set_emitting", 2_586_408_642),
    ("set_amount", 1_286_410_249),
    ("set_lifetime", 373_806_689),
    ("set_one_shot", 2_586_408_642),
    ("set_process_material", 2_757_459_619),
];

/// Stands in for the setters.
pub(super) fn intercept_setters() -> impl Iterator<Item = Interception> {
    let methods = |class| SETTERS.map(|(setter, hash)| EngineMethod(class, setter, hash));
    (CLASSES.into_iter().flat_map(methods)).filter_map(|it| Interception::new(it, &on_setting))
}

/// Stands in for `new()` of every class of the engine. `None` until GDScript has started.
pub(super) fn intercept_new() -> Option<Interception> {
    let new = EngineMethod("GDScriptNativeClass", "new", 1_460_262_497);
    Interception::new(new, &on_new)
}

fn on_setting(call: &ScriptCall<'_>) -> Variant {
    if let Some(emitter) = call.object_id() {
        draw_if_new(emitter);
    }
    call.original()
}

fn on_new(call: &ScriptCall<'_>) -> Variant {
    let made = call.original();
    if let Ok(node) = made.try_to::<Gd<Node>>()
        && CLASSES.iter().any(|class| node.is_class(*class))
    {
        draw_if_new(node.instance_id());
    }
    made
}

/// Draws the number, unless a renderer has. An emitter that has been met, or that is older than the
/// recorded game, gets none.
fn draw_if_new(emitter: InstanceId) {
    // Another thread's draws keep no step with the game's in any case.
    if !godot::init::is_main_thread() {
        return;
    }
    while_running(|stand_ins| {
        let is_new = serial_of(emitter) > stand_ins.newest_emitter;
        stand_ins.newest_emitter = stand_ins.newest_emitter.max(serial_of(emitter));
        (is_new && scene::is_headless()).then(godot::global::randi)
    });
}
