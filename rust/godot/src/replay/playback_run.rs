//! A recording that is being played: the core's session, with the Godot values that go with it.
//!
//! Scripts ask for actions, captures and checks by name, while a replay stores them by number: a
//! number for each input source, and a key for each capture or check. A game asks for the same few
//! names on every tick, so each number is looked up once and remembered.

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
    /// It means nothing, and the caller uses the live value.
    Ignore,
}

/// A playback, from its start until it is stopped. It answers a script's questions from the replay.
#[derive(Debug)]
pub(super) struct PlaybackRun {
    /// Decides all that happens, and holds the replay.
    pub session: PlaySession,
    /// What `session` reads the engine through. It is a separate field so that both can be borrowed
    /// at once.
    pub engine: SessionEngine,
    /// The game's function that restores a snapshot. `None` if `play()` was given none.
    pub apply_state: Option<Callable>,
    /// Whether the watcher has pressed on one of their own controls and not let go. The real
    /// pointer's events then get through wherever it is, so that a drag can leave the control.
    pub is_dragging_live_control: bool,
    /// Whether the watcher has switched to another window, which the game may have reacted to.
    pub has_lost_focus: bool,
    /// Whether a recorded change of the focus is going through the tree.
    pub is_notifying_focus: bool,
    /// Whether the line of `--sreplay-play` has been printed.
    pub has_reported_outcome: bool,
    /// The source index of each action that the game has asked for, or `None` if the recording lacks it.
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

    /// Polls an action. `None` if the recording does not have it.
    #[inline]
    pub fn action(&mut self, name: &StringName) -> Option<InputReading> {
        // The outer `Some` has the map remember a miss too.
        let find = || {
            Some(
                self.session
                    .view()
                    .source_index(&InputSource::Action(name.to_string())),
            )
        };
        let source_index = self.actions.get_or(name, find)??;
        Some(self.session.poll(source_index, &self.engine))
    }

    /// The recorded deadzone of an action. `None` until the recording has one.
    pub fn deadzone(&mut self, action: &StringName) -> Option<f32> {
        let find = || {
            Some(
                self.session
                    .view()
                    .source_index(&InputSource::Deadzone(action.to_string())),
            )
        };
        let source_index = self.deadzones.get_or(action, find)??;
        let reading = self.session.peek(source_index, &self.engine);
        // A recorded deadzone has its `bits` set, which tells a deadzone of 0 from none.
        (reading.bits != 0).then_some(reading.floats()[0])
    }

    /// Polls any source. One that the recording lacks reads as at rest, except for the pointer,
    /// which is where the last event put it.
    pub fn poll(&mut self, source: &InputSource) -> InputReading {
        let pointer = Vector2::from_array(self.session.pointer());
        let point = |point: Vector2| InputReading::from_floats(&point.to_array());
        match (self.session.view().source_index(source), source) {
            (Some(source_index), _) => self.session.poll(source_index, &self.engine),
            (None, InputSource::MousePosition) => point(pointer),
            (None, InputSource::GlobalMousePosition) => {
                point(live::on_canvas(&self.engine.root, pointer))
            }
            (None, _) => InputReading::default(),
        }
    }

    /// The value that was captured under `name` at this point of the recording, if there is one.
    pub fn capture(&mut self, name: &StringName, if_missing: IfMissing) -> Option<Arc<Value>> {
        let key = self.key(name);
        let required_name = (if_missing == IfMissing::Desync).then_some(name as &dyn ToString);
        self.session.capture(key, required_name, &self.engine)
    }

    /// Compares `value` with what was checked under `name`. A name that the recording never has is
    /// taken for a check that the game has gained since, and is no desync.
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
