//! Putting off a change of the cursor's shape until the next frame begins.
//!
//! To show a new shape the engine queues a mouse motion of its own, which moves the hover and which
//! no script can hear. Live it falls behind the events that are waiting, or swallows the next one,
//! while in a replay none are waiting. At the start of a frame none ever are, so both runs make the
//! change there.

use std::cell::Cell;

use ghost_core::replay::session::GuardPoint;
use godot::classes::Input;
use godot::classes::input::CursorShape;
use godot::prelude::*;

use super::{DesyncGuard, GuardSession};
use crate::engine::gdext::interception::{EngineMethod, ScriptCall};
use crate::replay::input::pointer;
use crate::replay::node::WithState;

thread_local! {
    /// The shape that the game has asked for since the last frame began.
    static WANTED: Cell<Option<CursorShape>> = const { Cell::new(None) };
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if !session.rules.defers_cursor_changes {
        return None;
    }
    session.stand_in(
        EngineMethod("Input", "set_default_cursor_shape", 2_124_816_902),
        &defer,
    );
    Some(Box::new(Cursor::default()))
}

/// Stands in for `set_default_cursor_shape`. A wrong argument goes to the engine, which reports it.
fn defer(call: &ScriptCall<'_>) -> Variant {
    let shape = call
        .arguments
        .first()
        .map_or(Some(CursorShape::ARROW), |it| it.try_to().ok());
    if shape.is_none() || !godot::init::is_main_thread() {
        return call.original();
    }
    WANTED.set(shape);
    Variant::nil()
}

/// The shape that this guard last set. A game may ask for the same one on every frame, which must
/// cost no flush of events.
#[derive(Default)]
struct Cursor(Cell<Option<CursorShape>>);

impl DesyncGuard for Cursor {
    fn run(&self, point: GuardPoint, session: &GuardSession) {
        if !matches!(point, GuardPoint::BeforeFrameNodes | GuardPoint::Ended) {
            return;
        }
        let Some(shape) = WANTED.take() else { return };
        if self.0.replace(Some(shape)) == Some(shape) {
            return;
        }
        // The motion goes to where `Input` last saw the pointer, which may be the watcher's.
        let recorded = session
            .autoload
            .state()
            .injector()
            .and_then(|it| it.input_pointer());
        if let Some(recorded) = recorded {
            pointer::move_headless(recorded);
        }
        Input::singleton()
            .set_default_cursor_shape_ex()
            .shape(shape)
            .done();
        // The engine's motion goes out at once, before any real event can join it.
        Input::singleton().flush_buffered_events();
    }
}
