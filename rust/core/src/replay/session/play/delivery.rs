//! Handing a recorded event to the game.
//!
//! A game that uses `SReplay` gets it through its listeners. An unchanged game gets it through
//! `Input`, as from a device, which the extension calls injecting.

use super::state::PlayState;
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::node_signal::NodeSignal;
use crate::replay::session::request::Request;
use crate::replay::{Event, EventField, EventKind, InputSource};

/// Asks for whatever `event` needs. Changes of the focus and held-back signals are stored as events
/// too.
pub(super) fn deliver(state: &mut PlayState, event: Event, engine: &dyn EngineView) {
    if event.kind == EventKind::Focus {
        let notification = event.int(EventField::Notification);
        return state.request_if_unchanged(Request::NotifyFocus(notification));
    }
    if event.kind == EventKind::NodeSignal {
        if let Some(signal) = NodeSignal::from_event(&event) {
            state.agenda.request(Request::EmitNodeSignal(signal));
        }
        return;
    }
    let recorded_stretch = state.position.view.stretch();
    let local = event.clone().stretched(recorded_stretch);
    state.pointer = local.position().unwrap_or(state.pointer);
    let Some(injected) = &mut state.injected else {
        return state
            .agenda
            .request(Request::TellListeners(Box::new(local)));
    };
    if !event.is_motion() && event.kind != EventKind::JoyConnection {
        (injected.has_pressed, injected.are_bindings_enabled) = (true, true);
    }
    // `Input` takes window pixels. The recorded ones are exact, if they still mean the same.
    let is_as_recorded =
        event.position().is_none() || (event.in_window && recorded_stretch == engine.stretch());
    let in_window = match is_as_recorded {
        true => event,
        false => Event {
            in_window: true,
            ..local
        }
        .stretched(engine.unstretch()),
    };
    injected.pointer = in_window.position().or(injected.pointer);
    state.has_masked_text |= in_window.is_masked_key();
    place_pointer(state, engine);
    let for_main_window = in_window.with_int(EventField::WindowId, 0);
    state
        .agenda
        .request(Request::Inject(Box::new(for_main_window)));
}

/// In a window, nodes ask the system where the pointer is, and no event changes that.
pub(super) fn place_pointer(state: &mut PlayState, engine: &dyn EngineView) {
    let (Some(injected), Some(_)) = (&state.injected, &state.lockstep) else {
        return;
    };
    let recorded = state.position.view.latest(&InputSource::SystemPointer);
    let [x, y, _] = recorded.floats();
    // Headless, the pointer is where the last event put it, unless we have moved it since.
    let follows_events = engine.is_headless()
        && state
            .position
            .view
            .source_index(&InputSource::SystemPointer)
            .is_none();
    let pointer = (recorded.bits != 0).then_some([x, y]).or(injected.pointer);
    if !follows_events
        && !state.is_finished
        && let Some(pointer) = pointer
    {
        state.agenda.request(Request::MovePointer(pointer));
    }
}

/// Switches the bindings off again after recorded events, so that real ones match no action.
pub(super) fn disable_bindings(state: &mut PlayState) {
    if let Some(injected) = &mut state.injected
        && std::mem::take(&mut injected.are_bindings_enabled)
    {
        state.agenda.request(Request::DisableBindings);
    }
}
