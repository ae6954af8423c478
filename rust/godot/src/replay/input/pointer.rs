//! Putting the system's pointer where the recording had it, since nodes ask the system for it.

use ghost_core::replay::{Event, EventField, EventKind};
use godot::classes::input::MouseMode;
use godot::classes::{DirAccess, DisplayServer, FileAccess, Input};
use godot::prelude::*;

use super::injector::queue_correction;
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
    queue_correction(&motion.with_floats(EventField::GlobalPosition, &to.to_array()));
    Input::singleton().flush_buffered_events();
}

/// The watcher's pointer. It is borrowed while the game's code runs, and given back for the drawing.
#[derive(Debug, Default)]
pub(in crate::replay) struct BorrowedPointer {
    /// Whether to move it at all. Found out when first needed.
    is_wanted: Option<bool>,
    watchers_position: Option<Vector2>,
}

impl BorrowedPointer {
    pub fn move_in_window(&mut self, to: Vector2) {
        let is_wanted = || {
            BoolSetting::WarpMouseInPlayback.is_on() && scripts_may_ask("res://").unwrap_or(true)
        };
        let mut input = Input::singleton();
        if !*self.is_wanted.get_or_insert_with(is_wanted)
            || input.get_mouse_mode() == MouseMode::CAPTURED
        {
            return;
        }
        let from = position();
        if from != to.round() && to.is_finite() {
            self.watchers_position.get_or_insert(from);
            input.warp_mouse(to.round());
        }
    }

    pub fn give_back(&mut self) {
        if let Some(position) = self.watchers_position.take() {
            Input::singleton().warp_mouse(position);
        }
    }
}

/// Whether a script below `folder` asks for the pointer. `None` if none is there as text, as in an
/// exported game.
fn scripts_may_ask(folder: &str) -> Option<bool> {
    let inside = |name: &GString| GString::from(folder).path_join(name);
    let files = DirAccess::get_files_at(folder);
    if files.contains(".gdignore") || files.contains("ghost_replay.gdextension") {
        return None;
    }
    let asks = files.as_slice().iter().filter_map(|name| {
        let extension = name.get_extension().to_string();
        matches!(extension.as_str(), "gd" | "cs" | "tscn").then(|| {
            let text = FileAccess::get_file_as_string(&inside(name));
            text.contains("mouse_position") || text.contains("MousePosition")
        })
    });
    let folders = DirAccess::get_directories_at(folder);
    let below = folders
        .as_slice()
        .iter()
        .filter_map(|name| scripts_may_ask(&inside(name).to_string()));
    let mut answers = asks.chain(below).peekable();
    answers.peek()?;
    Some(answers.any(|asks| asks))
}
