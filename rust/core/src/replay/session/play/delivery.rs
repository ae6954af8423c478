//! Handing a recorded event to the game.

use super::state::PlayState;
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::request::Request;
use crate::replay::{Event, EventField, EventKind};

pub(super) fn deliver(state: &mut PlayState, event: Event, engine: &dyn EngineView) {
    let recorded_stretch = state.position.view.stretch();
    let local = event.clone().stretched(recorded_stretch);
    state.pointer = local.position().unwrap_or(state.pointer);
    let Some(injected) = &mut state.injected else {
        return state.agenda.request(Request::TellListeners(local));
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
    let for_main_window = in_window.with_int(EventField::WindowId, 0);
    state.agenda.request(Request::Inject(for_main_window));
}

/// Switches the bindings off again after recorded events, so that real ones match no action.
pub(super) fn disable_bindings(state: &mut PlayState) {
    if let Some(injected) = &mut state.injected
        && std::mem::take(&mut injected.are_bindings_enabled)
    {
        state.agenda.request(Request::DisableBindings);
    }
}
