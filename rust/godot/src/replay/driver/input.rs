//! The driver's requests that concern input: handing recorded events to the game, and putting keys,
//! actions and the pointer where the recording had them.
//!
//! An event runs the game's handlers, so the autoload is never borrowed while one is sent.

use ghost_core::replay::session::EngineView;
use ghost_core::replay::{Event, EventField, EventKind};
use godot::classes::{Input, InputEvent};
use godot::prelude::*;

use super::with_engine;
use crate::engine::gdext::raw_object::RawObject;
use crate::replay::input::injector::{self, Injector};
use crate::replay::input::{corrections, events, pointer};
use crate::replay::node::{SReplayNode, WithState};
use crate::replay::{scene, window};

/// The arguments of `joy_connection_changed`.
fn joy_connection(event: &Event) -> [Variant; 2] {
    [
        event.int(EventField::Device).to_variant(),
        event.flag(EventField::Connected).to_variant(),
    ]
}

/// Gives a recorded event to a game that uses `SReplay`, by calling `_sreplay_input`. A pad's
/// connection is no `InputEvent`, and is the autoload's signal instead.
pub(super) fn tell_listeners(this: &mut Gd<SReplayNode>, event: &Event) {
    let listeners = this.state().listeners.clone();
    match events::make(event) {
        Some(made) => _ = listeners.tell(RawObject::new(this).upcast(), &made),
        None => _ = this.emit_signal("joy_connection_changed", &joy_connection(event)),
    }
}

/// Gives a recorded event to an unchanged game, as if a device had sent it. A pad's connection is
/// emitted by both `Input` and the autoload.
pub(super) fn inject(this: &mut Gd<SReplayNode>, event: &Event) {
    let Some(made) = events::make(event) else {
        // A guard blocks this signal for the watcher's own pads.
        let mut input = Input::singleton();
        input.set_block_signals(false);
        input.emit_signal("joy_connection_changed", &joy_connection(event));
        // A handler may have stopped the playback, and then the block must stay lifted.
        input.set_block_signals(this.state().injector().is_some());
        this.emit_signal("joy_connection_changed", &joy_connection(event));
        return;
    };
    send_to_input(this, event, &made);
}

/// Tells the recording what the player holds down as its scene is loaded.
pub(super) fn record_held_input(this: &Gd<SReplayNode>) {
    let state = &mut *this.state();
    let presses = state.held_buttons.presses(&state.calls);
    if let Some(run) = state.recording_run() {
        run.session.add_held_input(presses, &mut run.engine);
    }
}

/// Puts down in `Input` a key, button, axis or action that the player held when the recording
/// began. No node hears of it, as the press itself came before the recording.
pub(super) fn hold_down(this: &mut Gd<SReplayNode>, press: &Event) {
    if press.kind == EventKind::Action {
        _ = this.state().injector().map(|it| it.hold_action(press));
    } else if let Some(made) = corrections::make(press) {
        send_to_input(this, press, &made);
        this.state().injector().map(Injector::disable_bindings);
    }
}

/// Has `Input` take in `made`, the engine's form of `event`, at once. The game's handlers have run
/// when it returns, and the bindings may be left on.
fn send_to_input(this: &mut Gd<SReplayNode>, event: &Event, made: &Gd<InputEvent>) {
    let mut input = Input::singleton();
    // Real events that are waiting must go first, while the bindings are off.
    input.flush_buffered_events();
    if let Some(injector) = this.state().injector() {
        injector.begin_injecting(event, made);
    }
    input.parse_input_event(made);
    input.flush_buffered_events();
    // The injector is looked up anew, since a handler may have stopped the playback.
    if let Some(injector) = this.state().injector() {
        injector.end_injecting();
    }
}

/// Puts the pointer at `to`, in window pixels. Without a window an event moves it at once. In one,
/// the real pointer is moved only if the game asks where it is.
pub(super) fn move_pointer(this: &Gd<SReplayNode>, to: Vector2) {
    match with_engine(this, |it| it.is_headless()) {
        Some(true) => pointer::move_headless(to),
        _ => _ = with_engine(this, |it| it.pointer.expect_at(to)),
    }
}

/// Queues the events that make `Input`'s keys what was recorded.
pub(super) fn sync_keys(this: &Gd<SReplayNode>) {
    let needed = this.state().playback_run().and_then(|run| {
        Some(
            run.engine
                .injector
                .as_mut()?
                .key_corrections(run.session.view()),
        )
    });
    needed.iter().flatten().for_each(corrections::queue);
}

/// Lifts both what the real devices hold and what the replay does. It flushes events, which can run
/// scripts.
pub(super) fn release_all(this: &Gd<SReplayNode>) {
    let recorded = this.state().injector().map(Injector::take_releases);
    let mut releases = this.state().held_buttons.take_releases();
    releases.extend(recorded.unwrap_or_default());
    injector::release_all(&releases);
}

/// Takes the recorded pointer out of the window, which ends every hover and so runs scripts.
pub(super) fn drop_hover(this: &Gd<SReplayNode>) {
    if let Some(injector) = this.state().injector() {
        injector.has_pointer_left = true;
    }
    pointer::move_headless(pointer::OVER_NOTHING);
}

/// Sends a recorded change of the focus through the tree. It is marked meanwhile, so that the guard
/// `focus` does not take it for the watcher's and keep it out.
pub(super) fn notify_focus(this: &Gd<SReplayNode>, notification: i32) {
    let set_notifying = |is_on| {
        this.state()
            .playback_run()
            .map(|run| run.is_notifying_focus = is_on)
    };
    set_notifying(true);
    window::notify_focus(&mut scene::root_of(&this.get_tree()), notification);
    set_notifying(false);
}
