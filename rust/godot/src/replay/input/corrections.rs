//! Events that only set `Input` right, and reach no node.
//!
//! `Input` takes its state only from events. To undo a watcher's key, or to lift what a replay holds,
//! one is sent with a mark by which the autoload swallows it.

use ghost_core::replay::Event;
use godot::classes::{Input, InputEvent};
use godot::prelude::*;

use super::events;

/// The name of the metadata that marks a correction.
pub(in crate::replay) const MARK: &str = "_sreplay_quiet";

/// The engine's form of `event`, with the mark. `None` if it is of no class that the engine can
/// make.
pub(in crate::replay) fn make(event: &Event) -> Option<Gd<InputEvent>> {
    let mut made = events::make(event)?;
    made.set_meta(MARK, &true.to_variant());
    Some(made)
}

/// Sends `event` as a correction, which `Input` takes in at its next flush.
pub(in crate::replay) fn queue(event: &Event) {
    if let Some(made) = make(event) {
        Input::singleton().parse_input_event(&made);
    }
}
