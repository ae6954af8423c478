//! Choosing what to store of an event that passes from the window through the tree.

use super::typed_text::{TypedText, masked};
use crate::replay::session::engine_view::EngineView;
use crate::replay::session::hook::IncomingEvent;
use crate::replay::{Event, EventKind};

/// An event as it left the window.
pub(super) struct WindowEvent {
    pub is_motion: bool,
    /// What a recording of an unchanged game stores for it, if anything.
    pub for_unchanged_game: Option<Event>,
}

/// Remembers the window's form of the event that is passing. Its positions are whole pixels, and
/// pack better than the stretched ones that nodes get.
#[derive(Debug, Default)]
pub(super) struct PassingEvent {
    /// That of the engine's object.
    id: Option<i64>,
    /// `None` if it is typed text.
    in_window: Option<Event>,
}

impl PassingEvent {
    /// Notes an event that no node has seen yet. `None` if a replay cannot hold its kind.
    pub fn leaves_window(
        &mut self,
        incoming: &dyn IncomingEvent,
        typed_text: &mut TypedText,
        tick: u32,
        engine: &mut dyn EngineView,
    ) -> Option<WindowEvent> {
        let mut event = incoming.copy()?;
        event.in_window = true;
        let last_id = self.id.replace(incoming.id());
        // The engine hands out each gesture twice, and will again when it is replayed. It will also
        // make the emulated events again.
        let is_gesture = matches!(
            event.kind,
            EventKind::MagnifyGesture | EventKind::PanGesture
        );
        let is_remade = (is_gesture && last_id == self.id) || event.is_emulated();
        let is_motion = event.is_motion();
        let stored = if typed_text.is_typed(&event, tick, engine) {
            self.in_window = None;
            engine.mark_typed(&event);
            masked(&event)
        } else {
            if !typed_text.suspects(&event, incoming.id(), engine) {
                engine.mark_touched(&event);
            }
            self.in_window.insert(event).clone()
        };
        Some(WindowEvent {
            is_motion,
            for_unchanged_game: (!is_remade).then_some(stored),
        })
    }

    /// What to store for an event that no node has handled; `None` for typed text.
    pub fn reaches_listeners(
        &mut self,
        incoming: &dyn IncomingEvent,
        typed_text: &mut TypedText,
        tick: u32,
        engine: &dyn EngineView,
    ) -> Option<Event> {
        let (id, in_window) = (self.id.take(), self.in_window.take());
        if id == Some(incoming.id()) {
            return in_window;
        }
        // An event with a position reaches nodes as a stretched copy.
        let stretched = in_window.clone().map(|it| it.stretched(engine.stretch()));
        if stretched
            .as_ref()
            .is_some_and(|it| incoming.is_same_motion(it))
        {
            return in_window;
        }
        let local = incoming.copy()?;
        if typed_text.is_typed(&local, tick, engine) {
            return None;
        }
        match stretched.as_ref() == Some(&local) {
            true => in_window,
            false => Some(local),
        }
    }
}
