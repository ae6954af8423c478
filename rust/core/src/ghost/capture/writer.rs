//! Collects what a sampler finds, for a capture that may be on another thread.
//!
//! A sampler needs a channel's id at once, and cannot ask a capture on another thread. So the
//! writer numbers channels just as the capture will, with the same reuse of removed ones.

use foldhash::HashMap;

use super::channel::Timing;
use super::session::{ChannelId, ChannelUnit, GhostCapture};
use crate::scene::channel_name::split;
use crate::value::FloatShape;
use crate::{Limits, Result, Value};

/// One call on a [`GhostCapture`].
#[derive(Debug)]
pub enum CaptureChange {
    /// [`GhostCapture::add`], with the name, unit, rest value and first value.
    Add(Box<(String, ChannelUnit, Option<Value>, Value)>),
    /// [`GhostCapture::set`].
    Set(ChannelId, Value, Timing),
    /// The same with the first so many of these numbers. What moves is most of a level's changes, and
    /// this spares the game's thread an allocation for each.
    SetNumbers(ChannelId, FloatShape, ([f32; 4], u8), Timing),
    /// [`GhostCapture::remove`].
    Remove(Vec<ChannelId>),
    /// [`GhostCapture::mark_teleport`].
    Teleport,
    /// [`GhostCapture::add_event`].
    Event(Box<(String, Value)>),
    /// [`GhostCapture::cut_back`].
    CutBack(f64),
    /// [`GhostCapture::sample`].
    Sample(f64),
}

impl CaptureChange {
    /// Makes the call.
    pub fn apply(self, capture: &mut GhostCapture) -> Result<()> {
        match self {
            Self::Add(channel) => _ = capture.add(channel.0, channel.1, channel.2, channel.3),
            Self::Set(id, value, timing) => capture.set(id, value, timing),
            Self::SetNumbers(id, shape, (numbers, count), timing) => {
                let numbers = numbers[..usize::from(count)].to_vec();
                capture.set(id, Value::Floats(shape, numbers), timing);
            }
            Self::Remove(ids) => capture.remove(&ids),
            Self::Teleport => capture.mark_teleport(),
            Self::Event(event) => capture.add_event(&event.0, event.1)?,
            Self::CutBack(seconds) => capture.cut_back(seconds),
            Self::Sample(delta) => capture.sample(delta)?,
        }
        Ok(())
    }
}

/// Hands out the ids that a new capture will give its channels, and keeps the changes for it.
#[derive(Debug)]
pub struct ChannelWriter {
    /// By their whole names.
    ids: HashMap<String, ChannelId>,
    /// The channels of each key, by their whole names.
    by_key: HashMap<String, Vec<String>>,
    /// The ids of removed channels, as the capture will have them.
    free: Vec<ChannelId>,
    /// Since they were last taken.
    changes: Vec<CaptureChange>,
    /// What a file can hold, less the root's pose.
    most_channels: usize,
    is_full: bool,
}

impl ChannelWriter {
    /// For a capture that has only its root's channels.
    pub fn new(limits: &Limits) -> Self {
        Self {
            ids: HashMap::default(),
            by_key: HashMap::default(),
            free: Vec::new(),
            changes: Vec::new(),
            most_channels: limits.channels.saturating_sub(GhostCapture::POSE.len()),
            is_full: false,
        }
    }

    /// The channel of this name, if it has been added.
    pub fn find(&self, name: &str) -> Option<ChannelId> {
        self.ids.get(name).copied()
    }

    /// What follows the colon in the name of each channel that `key` has.
    pub fn names_of<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let names = self.by_key.get(key).into_iter().flatten();
        names.map(|name| &name[key.len() + 1..])
    }

    /// Drops the channels of these keys, which must hold nothing that is still kept.
    pub fn remove<'a>(&mut self, keys: impl IntoIterator<Item = &'a str>) {
        let names = keys.into_iter().filter_map(|key| self.by_key.remove(key));
        let ids: Vec<_> = names
            .flatten()
            .filter_map(|it| self.ids.remove(&it))
            .collect();
        if !ids.is_empty() {
            self.free.extend(&ids);
            self.changes.push(CaptureChange::Remove(ids));
        }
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
        let next = ChannelId(GhostCapture::POSE.len() + self.ids.len());
        let id = self.free.pop().unwrap_or(next);
        if let Some((key, _)) = split(name) {
            let names = self.by_key.entry(key.to_owned()).or_default();
            names.push(name.to_owned());
        }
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

    /// The same for a value of this shape with up to four numbers.
    #[inline]
    pub fn set_numbers(
        &mut self,
        id: ChannelId,
        shape: FloatShape,
        numbers: &[f32],
        timing: Timing,
    ) {
        let padded = std::array::from_fn(|place| numbers.get(place).copied().unwrap_or(0.0));
        let count = numbers.len().min(padded.len()) as u8;
        self.changes.push(CaptureChange::SetNumbers(
            id,
            shape,
            (padded, count),
            timing,
        ));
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
