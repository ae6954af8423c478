//! A recording that is being played: the core's session, with the Godot values that go with it.

use std::sync::Arc;

use ghost_core::Value;
use ghost_core::replay::session::PlaySession;
use ghost_core::replay::{InputReading, InputSource};
use godot::prelude::*;

use super::input::live;
use super::session_engine::SessionEngine;
use crate::engine::gdext::name_map::NameMap;

/// What it means when a replayed tick has no value for a capture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum IfMissing {
    /// The game has gone another way than it did live.
    Desync,
    /// Nothing: the live value serves.
    Ignore,
}

/// Answers a script's questions by name, and remembers which slot or key each name has.
#[derive(Debug)]
pub(super) struct PlaybackRun {
    pub session: PlaySession,
    pub engine: SessionEngine,
    /// The game's function that takes a snapshot back.
    pub apply_state: Option<Callable>,
    /// Whether the real pointer is dragging a control that it may still reach.
    pub is_dragging_live_control: bool,
    /// Whether the watcher has switched to another window, which the game may have reacted to.
    pub has_lost_focus: bool,
    /// Whether a recorded change of the focus is going through the tree.
    pub is_notifying_focus: bool,
    /// Whether the line of `--sreplay-play` has been printed.
    pub has_reported_outcome: bool,
    /// The slot of each action that the game has asked for, or `None` if the recording lacks it.
    actions: NameMap<Option<u16>>,
    /// The same for their deadzones.
    deadzones: NameMap<Option<u16>>,
    /// The same for the keys of captures and checks.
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

    /// The recorded value, if there is one.
    pub fn capture(&mut self, name: &StringName, if_missing: IfMissing) -> Option<Arc<Value>> {
        let key = self.key(name);
        let required_name = (if_missing == IfMissing::Desync).then_some(name as &dyn ToString);
        self.session.capture(key, required_name, &self.engine)
    }

    /// A key that the recording never checked is taken for a check that the game has gained.
    pub fn check(&mut self, name: &StringName, value: &Value) {
        if let Some(key) = self.key(name) {
            self.session.check(key, value, &self.engine);
        }
    }

    /// `None` if the recording has no capture or check of this name.
    fn key(&mut self, name: &StringName) -> Option<u16> {
        let find = || Some(self.session.view().key(&name.to_string()));
        self.keys.get_or(name, find)?
    }
}
