//! Collects what a sampler finds, for a capture that may be on another thread.

use std::collections::HashMap;

use super::channel::Timing;
use super::session::{ChannelId, ChannelUnit, GhostCapture};
use crate::{Limits, Result, Value};

/// One call on a [`GhostCapture`].
#[derive(Debug)]
pub enum CaptureChange {
    /// [`GhostCapture::add`], with the name, unit, rest value and first value.
    Add(Box<(String, ChannelUnit, Option<Value>, Value)>),
    /// [`GhostCapture::set`].
    Set(ChannelId, Value, Timing),
    /// [`GhostCapture::mark_teleport`].
    Teleport,
    /// [`GhostCapture::add_event`].
    Event(Box<(String, Value)>),
    /// [`GhostCapture::sample`].
    Sample(f64),
}

impl CaptureChange {
    /// Makes the call.
    pub fn apply(self, capture: &mut GhostCapture) -> Result<()> {
        match self {
            Self::Add(channel) => _ = capture.add(channel.0, channel.1, channel.2, channel.3),
            Self::Set(id, value, timing) => capture.set(id, value, timing),
            Self::Teleport => capture.mark_teleport(),
            Self::Event(event) => capture.add_event(&event.0, event.1)?,
            Self::Sample(delta) => capture.sample(delta)?,
        }
        Ok(())
    }
}

/// Hands out the ids that a new capture will give its channels, and keeps the changes for it.
#[derive(Debug)]
pub struct ChannelWriter {
    ids: HashMap<String, ChannelId>,
    changes: Vec<CaptureChange>,
    most_channels: usize,
    is_full: bool,
}

impl ChannelWriter {
    /// For a capture that has only its root's channels.
    pub fn new(limits: &Limits) -> Self {
        Self {
            ids: HashMap::new(),
            changes: Vec::new(),
            most_channels: limits.channels.saturating_sub(GhostCapture::POSE.len()),
            is_full: false,
        }
    }

    /// The channel of this name, if it has been added.
    pub fn find(&self, name: &str) -> Option<ChannelId> {
        self.ids.get(name).copied()
    }

    /// Whether a channel has been refused.
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    /// Adds a channel that has been at `first` since time 0, unless a file could hold no more. The
    /// last few are kept for the root, so that it can say so.
    pub fn add(
        &mut self,
        name: &str,
        unit: ChannelUnit,
        rest: Option<Value>,
        first: Value,
    ) -> Option<ChannelId> {
        let reserved = if name.starts_with(":@") { 0 } else { 3 };
        if self.ids.len() + reserved >= self.most_channels {
            self.is_full = true;
            return None;
        }
        let id = ChannelId(GhostCapture::POSE.len() + self.ids.len());
        self.ids.insert(name.to_owned(), id);
        self.changes.push(CaptureChange::Add(Box::new((
            name.to_owned(),
            unit,
            rest,
            first,
        ))));
        Some(id)
    }

    /// Gives a channel's value for the next sample.
    #[inline]
    pub fn set(&mut self, id: ChannelId, value: Value, timing: Timing) {
        self.changes.push(CaptureChange::Set(id, value, timing));
    }

    /// Sets a channel of exact values by name. If it is new, it was `earlier` until now, and is not
    /// stored while it is `rest`.
    pub fn set_step(&mut self, name: &str, rest: Option<Value>, earlier: &Value, value: Value) {
        let id = match self.find(name) {
            None if rest.as_ref() == Some(&value) && *earlier == value => None,
            None => self.add(name, ChannelUnit::Plain, rest, earlier.clone()),
            found => found,
        };
        if let Some(id) = id {
            self.set(id, value, Timing::Jump);
        }
    }

    /// The changes since the last call.
    pub fn take(&mut self) -> std::vec::Drain<'_, CaptureChange> {
        self.changes.drain(..)
    }
}
