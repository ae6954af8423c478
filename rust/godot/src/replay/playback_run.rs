//! A recording that is being played: the core's session, with the Godot values that go with it.

use std::sync::Arc;

use ghost_core::Value;
use ghost_core::replay::session::PlaySession;
use ghost_core::replay::{InputReading, InputSource};
use godot::prelude::*;

use super::input::live;
use super::session_engine::SessionEngine;
use crate::engine::gdext::name_map::NameMap;

#[derive(Debug)]
pub(super) struct PlaybackRun {
    pub session: PlaySession,
    pub engine: SessionEngine,
    pub apply_state: Option<Callable>,
    /// Whether the real pointer is dragging a control that it may still reach.
    pub is_dragging_live_control: bool,
    /// Whether the watcher has switched to another window, which the game may have reacted to.
    pub has_lost_focus: bool,
    /// Whether a recorded change of the focus is going through the tree.
    pub is_notifying_focus: bool,
    /// Whether the line of `--sreplay-play` has been printed.
    pub has_reported_outcome: bool,
    actions: NameMap<Option<u16>>,
    deadzones: NameMap<Option<u16>>,
    keys: NameMap<Option<u16>>,
}

impl PlaybackRun {
    pub fn new(session: PlaySession, engine: SessionEngine, apply_state: Option<Callable>) -> Self {
        Self {
            session,
            engine,
            apply_state,
            is_dragging_live_control: false,
            has_lost_focus: false,
            is_notifying_focus: false,
            has_reported_outcome: false,
            actions: NameMap::default(),
            deadzones: NameMap::default(),
            keys: NameMap::default(),
        }
    }

    /// `None` for an action that the recording does not have.
    #[inline]
    pub fn action(&mut self, name: &StringName) -> Option<InputReading> {
        let find = || {
            Some(
                self.session
                    .view()
                    .slot(&InputSource::Action(name.to_string())),
            )
        };
        let slot = self.actions.get_or(name, find)??;
        Some(self.session.poll(slot, &self.engine))
    }

    /// `None` until the recording has one.
    pub fn deadzone(&mut self, action: &StringName) -> Option<f32> {
        let find = || {
            Some(
                self.session
                    .view()
                    .slot(&InputSource::Deadzone(action.to_string())),
            )
        };
        let slot = self.deadzones.get_or(action, find)??;
        let reading = self.session.peek(slot, &self.engine);
        (reading.bits != 0).then_some(reading.floats()[0])
    }

    /// A pointer that the game never asked for live is where the last event put it.
    pub fn poll(&mut self, source: &InputSource) -> InputReading {
        let pointer = Vector2::from_array(self.session.pointer());
        let point = |point: Vector2| InputReading::from_floats(&point.to_array());
        match (self.session.view().slot(source), source) {
            (Some(slot), _) => self.session.poll(slot, &self.engine),
            (None, InputSource::MousePosition) => point(pointer),
            (None, InputSource::GlobalMousePosition) => {
                point(live::on_canvas(&self.engine.root, pointer))
            }
            (None, _) => InputReading::default(),
        }
    }

    /// The recorded value, if there is one. A tick that lacks one that `is_required` has desynced.
    pub fn capture(&mut self, name: &StringName, is_required: bool) -> Option<Arc<Value>> {
        let key = self.key(name);
        let required_name = is_required.then_some(name as &dyn ToString);
        self.session.capture(key, required_name, &self.engine)
    }

    /// A key that the recording never checked is taken for a check that the game has gained.
    pub fn check(&mut self, name: &StringName, value: &Value) {
        if let Some(key) = self.key(name) {
            self.session.check(key, value, &self.engine);
        }
    }

    fn key(&mut self, name: &StringName) -> Option<u16> {
        let find = || Some(self.session.view().key(&name.to_string()));
        self.keys.get_or(name, find)?
    }
}
