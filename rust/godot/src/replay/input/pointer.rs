//! Putting the system's pointer where the recording had it, for code that asks the system and that
//! no stand-in answers.
//!
//! In a window the real pointer is moved, and put back before the drawing. Without one, the engine
//! answers with the last mouse event's place, so such an event is sent.

use ghost_core::replay::{Event, EventField, EventKind};
use godot::classes::input::MouseMode;
use godot::classes::{ClassDb, DisplayServer, Input};
use godot::prelude::*;

use super::corrections;
use crate::replay::settings::BoolSetting;

/// The system's pointer, in pixels from the corner of the main window.
pub(super) fn position() -> Vector2 {
    let display = DisplayServer::singleton();
    (display.mouse_get_position() - display.window_get_position()).to_vector2()
}

/// Whether the game may have C#, whose calls no stand-in hears.
pub(in crate::replay) fn may_be_asked_by_csharp() -> bool {
    ClassDb::singleton().class_exists("CSharpScript")
}

/// A place in window pixels at which no control is.
pub(in crate::replay) const OVER_NOTHING: Vector2 = Vector2::splat(-1e5);

/// Sends a motion to `to`, in window pixels, that reaches no node. The hover follows it, and without a
/// window that is where nodes then find the pointer. This flushes events, which can run scripts.
pub(in crate::replay) fn move_headless(to: Vector2) {
    let motion = Event::new(EventKind::MouseMotion)
        .with_floats(EventField::Position, &to.to_array())
        .with_floats(EventField::GlobalPosition, &to.to_array());
    corrections::queue(&motion);
    Input::singleton().flush_buffered_events();
}

/// The watcher's pointer. It is borrowed while the game's code runs, and given back for the drawing.
#[derive(Debug, Default)]
pub(in crate::replay) struct BorrowedPointer {
    /// Where the recording has it, in window pixels. `None` once it has been moved there, or given
    /// back.
    recorded: Option<Vector2>,
    /// Where the watcher had it. `None` unless it has been moved.
    watchers_position: Option<Vector2>,
}

impl BorrowedPointer {
    /// Notes where the game is to find the pointer, should it ask. An engine with C# has it moved
    /// at once.
    pub fn expect_at(&mut self, recorded: Vector2) {
        self.recorded = Some(recorded);
        if may_be_asked_by_csharp() {
            self.move_for_game();
        }
    }

    /// Moves the real pointer to the expected place, since the game is asking for it. It is moved
    /// at most once for each call of `expect_at`.
    pub fn move_for_game(&mut self) {
        let mut input = Input::singleton();
        // The place comes from a file, and may be no number.
        let Some(to) = self.recorded.take().filter(|to| to.is_finite()) else {
            return;
        };
        let from = position();
        // A captured pointer has no place, and moving it would turn the watcher's camera.
        let may_move = BoolSetting::WarpMouseInPlayback.is_on()
            && input.get_mouse_mode() != MouseMode::CAPTURED;
        if may_move && from != to.round() {
            // After an earlier move, `from` is a recorded place and not the watcher's.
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
