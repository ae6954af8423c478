//! Finds a run's channels by name and reads them, whether they are curves or steps.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use ghost_core::Value;
use ghost_core::ghost::{ACTION_PREFIX, CurveCursor, Ghost, Track};

/// The most names that are reported. A stranger's file could hold any number.
const MOST_MISSING: usize = 32;

/// Hands out each channel once, and keeps note of what the puppet lacks.
pub(super) struct ChannelFinder<'a> {
    unclaimed: BTreeMap<&'a str, usize>,
    missing: Vec<String>,
}

impl<'a> ChannelFinder<'a> {
    pub(super) fn new(ghost: &'a Ghost) -> Self {
        let names = ghost.channels().iter().map(|channel| channel.name.as_str());
        Self {
            unclaimed: names.zip(0..).collect(),
            missing: Vec::new(),
        }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.unclaimed.contains_key(name)
    }

    pub(super) fn claim(&mut self, name: &str) -> Option<ChannelReader> {
        let reader = self.peek(name);
        self.unclaimed.remove(name);
        reader
    }

    /// Another reader of a channel that has yet to be claimed.
    pub(super) fn peek(&self, name: &str) -> Option<ChannelReader> {
        self.unclaimed.get(name).map(|&channel| ChannelReader {
            channel,
            cursor: CurveCursor::default(),
            step: 0,
            held: (0, 0..0),
        })
    }

    /// Claims every channel whose name starts with `prefix`, and gives the rest of each name.
    pub(super) fn claim_all(&mut self, prefix: &str) -> Vec<(String, ChannelReader)> {
        let from = (Bound::Included(prefix), Bound::Unbounded);
        let names = self.unclaimed.range::<str, _>(from).map(|(name, _)| *name);
        let names: Vec<_> = names.take_while(|name| name.starts_with(prefix)).collect();
        names
            .into_iter()
            .filter_map(|name| Some((name[prefix.len()..].to_owned(), self.claim(name)?)))
            .collect()
    }

    pub(super) fn report(&mut self, name: String) {
        let name: String = name.chars().take(200).collect();
        if self.missing.len() < MOST_MISSING && !self.missing.contains(&name) {
            self.missing.push(name);
        }
    }

    /// What was reported, and the nodes of unclaimed channels for which `has_node` is false. Other
    /// unclaimed channels are data for the game to read.
    pub(super) fn into_missing(mut self, has_node: impl Fn(&str) -> bool) -> Vec<String> {
        let mut unclaimed: Vec<_> = std::mem::take(&mut self.unclaimed).into_iter().collect();
        unclaimed.sort_by_key(|(_, index)| *index);
        for (name, _) in unclaimed {
            if let Some((key, _)) = name
                .split_once(':')
                .filter(|(key, _)| !key.starts_with(ACTION_PREFIX) && !has_node(key))
            {
                self.report(key.to_owned());
            }
        }
        self.missing
    }
}

/// A channel's value, in a form that is cheap to compare with the last one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ChannelValue {
    Numbers([f64; 4]),
    /// An index into the values of the steps.
    Step(usize),
}

pub(super) struct ChannelReader {
    channel: usize,
    cursor: CurveCursor,
    step: u32,
    /// The last step read, and the ticks that it holds for. Most ticks need no more than this.
    held: (usize, Range<u32>),
}

impl ChannelReader {
    #[inline]
    pub(super) fn track<'a>(&self, ghost: &'a Ghost) -> &'a Track {
        &ghost.channels()[self.channel].track
    }

    /// The distinct values, if the channel is steps.
    pub(super) fn values<'a>(&self, ghost: &'a Ghost) -> &'a [Value] {
        self.track(ghost)
            .as_steps()
            .map_or(&[], |steps| steps.values())
    }

    #[inline]
    pub(super) fn sample(&mut self, ghost: &Ghost, tick: f64) -> ChannelValue {
        if self.held.1.contains(&(tick as u32)) {
            return ChannelValue::Step(self.held.0);
        }
        match self.track(ghost) {
            Track::Curve(curve) => ChannelValue::Numbers(curve.sample_with(&mut self.cursor, tick)),
            Track::Steps(steps) => {
                let index = steps.index_with(&mut self.step, tick);
                let start = |step: u32| {
                    steps
                        .changes()
                        .get(step as usize)
                        .map_or(u32::MAX, |change| change.0)
                };
                self.held = (index, start(self.step)..start(self.step + 1));
                ChannelValue::Step(index)
            }
        }
    }

    /// The index into [`Self::values`], if the channel is steps.
    #[inline]
    pub(super) fn index(&mut self, ghost: &Ghost, tick: f64) -> Option<usize> {
        match self.sample(ghost, tick) {
            ChannelValue::Step(index) => Some(index),
            ChannelValue::Numbers(_) => None,
        }
    }

    /// The value as a finite number, or else 0.
    #[inline]
    pub(super) fn number(&mut self, ghost: &Ghost, tick: f64) -> f64 {
        match self.sample(ghost, tick) {
            ChannelValue::Numbers([number, ..]) => number,
            ChannelValue::Step(index) => self.values(ghost)[index]
                .as_f64()
                .filter(|number| number.is_finite())
                .unwrap_or(0.0),
        }
    }

    #[inline]
    pub(super) fn is_true(&mut self, ghost: &Ghost, tick: f64) -> Option<bool> {
        match self
            .index(ghost, tick)
            .map(|index| &self.values(ghost)[index])
        {
            Some(Value::Bool(flag)) => Some(*flag),
            _ => None,
        }
    }
}
