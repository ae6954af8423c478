//! What the player's code starts, and the engine goes on with later: a timer that puts off a save, a
//! request to a server, a deferred call. Each is given the turn of the code that started it.
//!
//! A timer or a request is followed by its signal. The turn that starts one adopts that signal, and
//! as the turn ends, the signal's handlers are put between two of ours, which open and close the
//! same turn again. `turn` does the like for deferred calls.

use godot::classes::HttpRequest;
use godot::classes::http_client::Status;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::turn;
use crate::engine::gdext::interception::{EngineMethod, Interception, ScriptCall};
use crate::replay::scene;

const REQUEST_SIGNAL: &str = "request_completed";

/// Hears of the `Timer`s and the requests that scripts start and stop, until the result is dropped. A timer
/// from `create_timer()` is reported by the guard of the tree's timers.
pub(super) fn intercept() -> Vec<Interception> {
    let methods = [
        Interception::new(EngineMethod("Timer", "start", 1_392_008_558), &on_start),
        Interception::new(EngineMethod("Timer", "stop", 3_218_959_716), &on_stop),
        Interception::new(
            EngineMethod("HTTPRequest", "cancel_request", 3_218_959_716),
            &on_cancel,
        ),
        Interception::new(
            EngineMethod("HTTPRequest", "request", 3_215_244_323),
            &on_request,
        ),
        Interception::new(
            EngineMethod("HTTPRequest", "request_raw", 2_714_829_993),
            &on_request,
        ),
    ];
    methods.into_iter().flatten().collect()
}

/// The signals of the autoloads' requests that are under way as a playback begins, such as a login.
/// No replay has made them, so their answers are the player's.
pub(super) fn pending_requests(tree: &Gd<SceneTree>) -> Vec<Signal> {
    let mut signals = Vec::new();
    let nodes = scene::root_of(tree).get_children();
    for autoload in nodes.iter_shared().filter(scene::is_autoload) {
        scene::walk(autoload, &mut |node| {
            if let Ok(request) = node.clone().try_cast::<HttpRequest>()
                && request.get_http_client_status() != Status::DISCONNECTED
            {
                signals.push(Signal::from_object_signal(&request, REQUEST_SIGNAL));
            }
        });
    }
    signals
}

/// Has the signal's next emission call `begin` before the handlers that it has at present, and
/// `end` after them. `None` if its object has been freed.
pub(super) fn enclose_handlers(signal: &Signal, begin: &Callable, end: &Callable) -> Option<()> {
    let (mut emitter, name) = (signal.object()?, signal.name());
    let handlers = signal.connections();
    emitter.connect_flags(&name, begin, ConnectFlags::ONE_SHOT);
    // Handlers run in the order of their connection.
    for handler in handlers.iter_shared() {
        let (callable, flags) = (handler.at("callable").to(), handler.at("flags").to());
        emitter.disconnect(&name, &callable);
        emitter.connect_flags(&name, &callable, flags);
    }
    emitter.connect_flags(&name, end, ConnectFlags::ONE_SHOT);
    Some(())
}

/// Undoes [`enclose_handlers`], if the callables that it was given belong to `owner`. `None` if the
/// signal's object has been freed.
pub(super) fn release_handlers(signal: &Signal, owner: InstanceId) -> Option<()> {
    let mut emitter = signal.object()?;
    for handler in signal.connections().iter_shared() {
        let callable: Callable = handler.at("callable").to();
        if callable.object_id() == Some(owner) {
            emitter.disconnect(&signal.name(), &callable);
        }
    }
    Some(())
}

fn on_stop(call: &ScriptCall<'_>) -> Variant {
    disown(call, "timeout")
}

fn on_cancel(call: &ScriptCall<'_>) -> Variant {
    disown(call, REQUEST_SIGNAL)
}

/// Lets a node's method run, after which the `signal` that was to follow never comes. The next one
/// belongs to whoever starts the node again.
fn disown(call: &ScriptCall<'_>, signal: &str) -> Variant {
    if godot::init::is_main_thread()
        && let Some(node) = call.object::<Node>()
    {
        turn::disown(&Signal::from_object_signal(&node, signal));
    }
    call.original()
}

fn on_start(call: &ScriptCall<'_>) -> Variant {
    adopt(call, "timeout")
}

fn on_request(call: &ScriptCall<'_>) -> Variant {
    adopt(call, REQUEST_SIGNAL)
}

/// Lets a node's method run, and if the player's code has called it, adopts the `signal` that follows.
fn adopt(call: &ScriptCall<'_>, signal: &str) -> Variant {
    // Real input reaches the replayed scene too, and its own timers stay the replay's.
    if turn::is_players()
        && let Some(node) = call.object::<Node>().filter(|it| it.is_inside_tree())
        && !turn::replayed_scene().is_some_and(|scene| scene.is_ancestor_of(&node))
    {
        turn::adopt(Signal::from_object_signal(&node, signal));
    }
    call.original()
}
