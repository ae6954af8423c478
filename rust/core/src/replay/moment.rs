//! One step of a replay.

use std::sync::Arc;

use super::event::Event;
use super::source::InputReading;
use super::state_fingerprints::StateFingerprint;
use crate::{Error, Result, Value};

/// What the engine was doing during a [`Moment`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum MomentKind {
    /// A physics tick.
    #[default]
    Tick,
    /// An idle frame.
    Frame,
    /// Delivering one input event between two ticks.
    Event,
    /// A physics tick that the game sat out while a scene was on its way. It is not counted.
    Skip,
}

/// Counts what lies between one tick and the next. Playback handles all of it in one frame, so
/// there are limits.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct TickLoad {
    moments: u32,
    /// The events so far, less an allowance for each tick.
    event_backlog: usize,
}

impl TickLoad {
    const MOST_MOMENTS: u32 = 1 << 16;
    /// Two seconds of the fastest mice, which a stall can pile up.
    const MOST_EVENTS: usize = 1 << 14;
    /// Three times what such a mouse sends in a sixtieth of a second.
    const EVENTS_EACH_TICK: usize = 400;

    /// Fails if the next tick has too much before it.
    pub fn count(&mut self, moment: &Moment) -> Result<()> {
        self.moments += 1;
        if moment.kind == MomentKind::Tick {
            self.moments = 0;
            self.event_backlog = self.event_backlog.saturating_sub(Self::EVENTS_EACH_TICK);
        }
        self.event_backlog += moment.events.len();
        let allowed = if self.moments > Self::MOST_MOMENTS {
            format!("{} events and frames between two ticks", Self::MOST_MOMENTS)
        } else if self.event_backlog > Self::MOST_EVENTS {
            format!(
                "{} events between two ticks, and {} a tick for long",
                Self::MOST_EVENTS,
                Self::EVENTS_EACH_TICK
            )
        } else {
            return Ok(());
        };
        Err(Error::Limit {
            name: "replay gap",
            allowed,
        })
    }
}

/// A new value of one source.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct InputChange {
    /// An index into [`Replay::sources`](super::Replay::sources).
    pub source_index: u16,
    /// How many times the moment had polled the source before. Mostly 0.
    pub poll: u32,
    /// The value.
    pub reading: InputReading,
}

/// A tick, a frame or an event, and all that the game was told during it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Moment {
    /// Which it is.
    pub kind: MomentKind,
    /// The event of an event moment; in a tick, those that a script flushed during it.
    pub events: Vec<Event>,
    /// How input differs from what the moments before left.
    pub changes: Vec<InputChange>,
    /// Each call of `capture`: an index into [`Replay::keys`](super::Replay::keys), and the value.
    pub captures: Vec<(u16, Arc<Value>)>,
    /// Each call of `check`: its key, and the value's [`fingerprint`](super::fingerprint).
    pub checks: Vec<(u16, u16)>,
    /// The [`BodyFingerprints`](super::BodyFingerprints) at the end of a tick, if bodies are checked.
    pub bodies: Vec<u8>,
    /// What the automatic checks saw change in a tick. Version 2 has this in place of `bodies`.
    pub fingerprints: Vec<StateFingerprint>,
    /// The game's state at the start of a tick.
    pub snapshot: Option<Arc<Value>>,
}

impl Moment {
    /// Empties it for reuse.
    pub(super) fn reset(&mut self, kind: MomentKind) {
        self.kind = kind;
        self.events.clear();
        self.changes.clear();
        self.captures.clear();
        self.checks.clear();
        self.bodies.clear();
        self.fingerprints.clear();
        self.snapshot = None;
    }
}
