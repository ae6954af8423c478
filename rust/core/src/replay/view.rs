//! Answers a game's polls, captures and checks from a replay.
//!
//! Ticks, idle frames and events each see the input as it was in the last moment of their own kind.
//! That is how an edge shows once to each, as it does in Godot, whatever the frame rate of the
//! playback.

use std::collections::HashMap;
use std::sync::Arc;

use super::{
    InputChange, InputReading, InputSource, Moment, MomentKind, Replay, ReplayCursor, ReservedKey,
    Stretch,
};
use crate::{Error, Value};

/// Which of the game's code is asking.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ViewKind {
    /// A physics tick, with its area and contact handlers.
    Tick,
    /// An idle frame.
    Frame,
    /// An event's handlers.
    Event,
}

/// The first point at which a game left its recording.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Desync {
    /// The tick.
    pub tick: u32,
    /// The key of the check or capture, or the path of a node, with `:` and a property unless it
    /// is the node's place or its existence that differs.
    pub key: String,
    /// What differs there, for people. Empty if the key says it all.
    pub detail: String,
}

impl Desync {
    /// The key, with the detail.
    pub fn describe(&self) -> String {
        match self.detail.as_str() {
            "" => self.key.clone(),
            detail => format!("{} ({detail})", self.key),
        }
    }
}

/// What one kind of code is shown of the last moment of its kind.
#[derive(Debug, Clone, Default)]
struct InputView {
    readings: Vec<InputReading>,
    /// Changes that wait for more polls, each counting down.
    waiting: Vec<InputChange>,
    /// The calls still expected, last first.
    captures: Vec<(u16, Arc<Value>)>,
    checks: Vec<(u16, u16)>,
    /// The value that each key was last given.
    last_captures: HashMap<u16, Arc<Value>>,
}

/// Takes the next item with this key from a list that is stored last first.
fn take<T>(items: &mut Vec<(u16, T)>, key: u16) -> Option<T> {
    let at = items.iter().rposition(|item| item.0 == key)?;
    Some(items.remove(at).1)
}

/// The first capture with this key, which stays in the list.
fn find(captures: &[(u16, Arc<Value>)], key: u16) -> Option<Arc<Value>> {
    let capture = captures.iter().find(|capture| capture.0 == key);
    capture.map(|capture| Arc::clone(&capture.1))
}

/// A place in a replay, and what each kind of code is shown there.
#[derive(Debug, Clone)]
pub struct ReplayView {
    replay: Arc<Replay>,
    source_indices: HashMap<InputSource, u16>,
    keys: HashMap<String, u16>,
    cursor: ReplayCursor,
    views: [InputView; 3],
    /// Whether a frame was passed that the game has not been shown.
    has_new_frame: bool,
    scratch: Vec<InputReading>,
}

impl ReplayView {
    /// At the start of `replay`.
    pub fn new(replay: Arc<Replay>) -> Self {
        Self {
            source_indices: replay.sources.iter().cloned().zip(0..).collect(),
            keys: replay.keys.iter().cloned().zip(0..).collect(),
            cursor: replay.moments(),
            replay,
            views: Default::default(),
            has_new_frame: false,
            scratch: Vec::new(),
        }
    }

    /// What is being played.
    pub fn replay(&self) -> &Arc<Replay> {
        &self.replay
    }

    /// If a moment has been refused: how many ticks come before it, and why.
    pub fn failure(&self) -> Option<(u32, &Error)> {
        self.cursor.failure()
    }

    /// Goes to just before `tick`, which is 0 or has a snapshot, or to an earlier such tick if the
    /// way is long. Returns which. Until that tick every view shows what is held there.
    pub fn jump(&mut self, tick: u32) -> u32 {
        self.cursor = ReplayCursor::towards(&self.replay, tick);
        self.release();
        for kind in [ViewKind::Tick, ViewKind::Frame] {
            self.views[kind as usize].readings = self.cursor.state().readings().to_vec();
            self.clear_edges(kind);
        }
        self.cursor.ticks()
    }

    /// Leaves nothing pressed in any view.
    pub fn release(&mut self) {
        self.views = Default::default();
        self.has_new_frame = false;
    }

    /// The index of a source, if it was recorded.
    pub fn source_index(&self, source: &InputSource) -> Option<u16> {
        self.source_indices.get(source).copied()
    }

    /// The index of a capture's or check's key, if it was recorded.
    pub fn key(&self, name: &str) -> Option<u16> {
        self.keys.get(name).copied()
    }

    /// The value that the addon itself captured in the last moment of this kind.
    pub fn reserved(&self, kind: ViewKind, reserved: ReservedKey) -> Option<Arc<Value>> {
        find(
            &self.views[kind as usize].captures,
            self.key(reserved.name())?,
        )
    }

    /// The same for the next tick.
    pub fn upcoming_reserved(&mut self, reserved: ReservedKey) -> Option<Arc<Value>> {
        let (key, mut found) = (self.key(reserved.name())?, None);
        self.look_ahead(|moment| found = find(&moment.captures, key));
        found
    }

    /// The captures of the next tick, each with its key.
    pub fn upcoming_captures(&mut self) -> Vec<(u16, Arc<Value>)> {
        let mut found = Vec::new();
        self.look_ahead(|moment| {
            if moment.kind == MomentKind::Tick {
                found.clone_from(&moment.captures);
            }
        });
        found
    }

    /// The kind of the next moment.
    pub fn next_kind(&mut self) -> Option<MomentKind> {
        self.cursor.peek(0).map(|moment| moment.kind)
    }

    /// Whether the next moment is an event that is marked with [`ReservedKey::Held`].
    pub fn is_held_input_next(&mut self) -> bool {
        let key = self.key(ReservedKey::Held.name());
        key.zip(self.cursor.peek(0)).is_some_and(|(key, moment)| {
            moment.kind == MomentKind::Event && find(&moment.captures, key).is_some()
        })
    }

    /// Whether the next moment is an event from before the scene's first frame.
    pub fn is_early_event_next(&mut self) -> bool {
        self.cursor.peek(0).is_some_and(|moment| {
            moment.kind == MomentKind::Event && moment.events.iter().any(|event| event.early)
        })
    }

    /// The moments from here to the next tick, that tick included. A crafted file may have
    /// millions, so the search gives up after some thousands.
    pub fn look_ahead(&mut self, mut visit: impl FnMut(&Moment)) {
        const FARTHEST: usize = 4096;
        for offset in 0..FARTHEST {
            let Some(moment) = self.cursor.peek(offset) else {
                return;
            };
            visit(moment);
            if moment.kind == MomentKind::Tick {
                return;
            }
        }
    }

    /// A source's reading at the end of the last moment passed, whatever its kind.
    pub fn latest(&self, source: &InputSource) -> InputReading {
        let state = self.cursor.state();
        let reading = self
            .source_index(source)
            .map(|source_index| state.get(source_index));
        reading.unwrap_or_default()
    }

    /// What a source that only changes on ticks will read on the next one.
    pub fn upcoming(&mut self, source: &InputSource) -> InputReading {
        let mut reading = self.latest(source);
        if let Some(source_index) = self.source_index(source) {
            self.look_ahead(|moment| {
                let change = moment
                    .changes
                    .iter()
                    .rfind(|change| change.source_index == source_index);
                reading = change.map_or(reading, |change| change.reading);
            });
        }
        reading
    }

    /// The stretch that applies to the last event passed.
    pub fn stretch(&self) -> Stretch {
        let scale = self.latest(&InputSource::StretchScale);
        Stretch::from_readings(scale, self.latest(&InputSource::StretchOffset))
    }

    /// Passes the next moment, and returns it without its captures and checks.
    pub fn advance(&mut self) -> Option<Moment> {
        let scratch = &mut self.scratch;
        let mut moment = (self.cursor).next_with(|state| state.readings().clone_into(scratch))?;
        let kind = match moment.kind {
            MomentKind::Tick => ViewKind::Tick,
            MomentKind::Frame => ViewKind::Frame,
            MomentKind::Event => ViewKind::Event,
            MomentKind::Skip => return Some(moment),
        };
        let view = &mut self.views[kind as usize];
        // Frames that are passed unseen hand their edges on, so that each is still seen once.
        if kind == ViewKind::Frame && std::mem::replace(&mut self.has_new_frame, true) {
            for (new, unseen) in scratch.iter_mut().zip(&view.readings) {
                new.edges |= unseen.edges;
            }
        }
        std::mem::swap(&mut view.readings, scratch);
        view.waiting.clear();
        let late = moment.changes.iter().filter(|change| change.poll > 0);
        view.waiting.extend(late);
        match kind {
            ViewKind::Frame => view.last_captures.extend(view.captures.drain(..).rev()),
            _ => view.last_captures.clear(),
        }
        view.captures = std::mem::take(&mut moment.captures);
        view.captures.reverse();
        view.checks = std::mem::take(&mut moment.checks);
        view.checks.reverse();
        Some(moment)
    }

    /// Whether a frame was passed that the game has not been shown.
    pub fn has_new_frame(&self) -> bool {
        self.has_new_frame
    }

    /// Begins an idle frame of the game. If no recorded frame is new, it sees no edges.
    pub fn show_frame(&mut self) {
        if !std::mem::take(&mut self.has_new_frame) {
            self.clear_edges(ViewKind::Frame);
        }
    }

    /// Ends the edges of a view.
    pub fn clear_edges(&mut self, kind: ViewKind) {
        let readings = &mut self.views[kind as usize].readings;
        readings.iter_mut().for_each(|reading| reading.edges = 0);
    }

    /// What a poll would give, without counting as one.
    #[inline]
    pub fn peek(&self, kind: ViewKind, source_index: u16) -> InputReading {
        let reading = self.views[kind as usize]
            .readings
            .get(usize::from(source_index));
        reading.copied().unwrap_or_default()
    }

    /// Answers a poll.
    #[inline]
    pub fn poll(&mut self, kind: ViewKind, source_index: u16) -> InputReading {
        let answer = self.peek(kind, source_index);
        let InputView {
            readings, waiting, ..
        } = &mut self.views[kind as usize];
        waiting.retain_mut(|change| {
            change.poll -= u32::from(change.source_index == source_index);
            if change.poll == 0 {
                let index = usize::from(source_index);
                readings.resize(readings.len().max(index + 1), InputReading::default());
                readings[index] = change.reading;
            }
            change.poll > 0
        });
        answer
    }

    /// Answers a capture. One call too many gets the last value again, as does an idle frame that
    /// the recording did not have.
    pub fn capture(&mut self, kind: ViewKind, key: u16) -> Option<Arc<Value>> {
        let view = &mut self.views[kind as usize];
        if let Some(value) = take(&mut view.captures, key) {
            view.last_captures.insert(key, value);
        }
        view.last_captures.get(&key).cloned()
    }

    /// The fingerprint that the next check with this key should have.
    pub fn check(&mut self, kind: ViewKind, key: u16) -> Option<u16> {
        take(&mut self.views[kind as usize].checks, key)
    }

    /// Ends a moment's checks, and names the first that the game did not make.
    pub fn missed_check(&mut self, kind: ViewKind) -> Option<&str> {
        let (key, _) = std::mem::take(&mut self.views[kind as usize].checks).pop()?;
        self.replay.keys.get(usize::from(key)).map(String::as_str)
    }
}
