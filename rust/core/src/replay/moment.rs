//! One step of a replay.

use std::sync::Arc;

use super::{Event, InputReading};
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

/// Counts the moments since the last tick. Playback handles them all in one frame, so there is a
/// limit.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct GapLength(u32);

impl GapLength {
    const LONGEST: u32 = 1 << 16;

    pub fn count(&mut self, kind: MomentKind) {
        self.0 = if kind == MomentKind::Tick && self.0 <= Self::LONGEST {
            0
        } else {
            self.0.saturating_add(1)
        };
    }

    /// Fails if any gap so far was too long.
    pub fn check(self) -> Result<()> {
        match self.0 <= Self::LONGEST {
            true => Ok(()),
            false => Err(Error::Limit {
                name: "replay gap",
                allowed: format!("{} events and frames between two ticks", Self::LONGEST),
            }),
        }
    }
}

/// A new value of one source.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct InputChange {
    /// An index into [`Replay::sources`](super::Replay::sources).
    pub slot: u16,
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
    /// The [`BodyPrints`](super::BodyPrints) at the end of a tick, if bodies are checked.
    pub bodies: Vec<u8>,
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
        self.snapshot = None;
    }
}
