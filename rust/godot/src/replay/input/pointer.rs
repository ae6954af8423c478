//! Putting the system's pointer where the recording had it, since nodes ask the system for it.
//!
//! In a window the real pointer is moved, and put back before the drawing. Without one, the engine
//! answers with the last mouse event's place, so such an event is sent.

use ghost_core::replay::{Event, EventField, EventKind};
use godot::classes::input::MouseMode;
use godot::classes::{ClassDb, DisplayServer, Input};
use godot::prelude::*;

use super::corrections;
use crate::replay::settings::BoolSetting;

/// The pointer in the pixels of the main window.
pub(super) fn position() -> Vector2 {
    let display = DisplayServer::singleton();
    (display.mouse_get_position() - display.window_get_position()).to_vector2()
}

/// Without a window, nodes are told where the last event was. This flushes events, which can run
/// scripts.
pub(in crate::replay) fn move_headless(to: Vector2) {
    let motion =
        Event::new(EventKind::MouseMotion).with_floats(EventField::Position, &to.to_array());
    corrections::queue(&motion.with_floats(EventField::GlobalPosition, &to.to_array()));
    Input::singleton().flush_buffered_events();
}

/// The watcher's pointer. It is borrowed while the game's code runs, and given back for the drawing.
#[derive(Debug, Default)]
pub(in crate::replay) struct BorrowedPointer {
    /// Where the recording has it, while the game's code runs.
    recorded: Option<Vector2>,
    /// Where it was, while it has been moved.
    watchers_position: Option<Vector2>,
}

impl BorrowedPointer {
    /// Notes where the game is to find the pointer, should it ask.
    pub fn expect_at(&mut self, recorded: Vector2) {
        self.recorded = Some(recorded);
        // No stand-in hears a call from C#.
        if ClassDb::singleton().class_exists("CSharpScript") {
            self.move_for_game();
        }
    }

    /// Moves it there, as the game is asking.
    pub fn move_for_game(&mut self) {
        let mut input = Input::singleton();
        let Some(to) = self.recorded.take().filter(|to| to.is_finite()) else {
            return;
        };
        let from = position();
        // A captured pointer has no place, and moving it would turn the watcher's camera.
        let may_move = BoolSetting::WarpMouseInPlayback.is_on()
            && input.get_mouse_mode() != MouseMode::CAPTURED;
        if may_move && from != to.round() {
            self.watchers_position.get_or_insert(from);
            input.warp_mouse(to.round());
        }
    }

    /// Puts it back, if it has been moved.
    pub fn give_back(&mut self) {
        self.recorded = None;
        if let Some(position) = self.watchers_position.take() {
            Input::singleton().warp_mouse(position);
        }
    }
}
