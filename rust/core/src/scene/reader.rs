//! Finds a run's channels by name and reads them, whether they are curves or steps.

use std::ops::Range;

use foldhash::HashMap;

use super::channel_name::split;
use crate::Value;
use crate::ghost::{ACTION_PREFIX, CurveCursor, Ghost, Track};

/// The most names that are reported. A stranger's file could hold any number.
const MOST_MISSING: usize = 32;

/// Hands out each channel of a run once, and keeps note of what the puppet lacks.
#[derive(Debug, Default)]
pub struct ChannelFinder<'a> {
    /// For each key, the names of its unclaimed channels with their places in the run.
    unclaimed: HashMap<&'a str, Vec<(&'a str, usize)>>,
    /// What has been reported, each name once.
    missing: Vec<String>,
}

impl<'a> ChannelFinder<'a> {
    /// With every channel of `ghost` unclaimed.
    pub fn new(ghost: &'a Ghost) -> Self {
        let mut unclaimed: HashMap<_, Vec<_>> = HashMap::default();
        for (place, channel) in ghost.channels().iter().enumerate() {
            if let Some((key, name)) = split(&channel.name) {
                unclaimed.entry(key).or_default().push((name, place));
            }
        }
        Self {
            unclaimed,
            missing: Vec::new(),
        }
    }

    /// Whether the run has any channel of the node with this key, claimed or not.
    pub fn has_key(&self, key: &str) -> bool {
        self.unclaimed.contains_key(key)
    }

    /// The names of a node's unclaimed channels, in the run's order.
    pub fn names(&self, key: &str) -> Vec<&'a str> {
        let channels = self.unclaimed.get(key).into_iter().flatten();
        channels.map(|(name, _)| *name).collect()
    }

    /// The reader of a channel, which nobody else then gets.
    pub fn claim(&mut self, key: &str, name: &str) -> Option<ChannelReader> {
        let channels = self.unclaimed.get_mut(key)?;
        let found = channels.iter().position(|channel| channel.0 == name)?;
        Some(ChannelReader::new(channels.remove(found).1))
    }

    /// Another reader of a channel that has yet to be claimed.
    pub fn peek(&self, key: &str, name: &str) -> Option<ChannelReader> {
        let mut channels = self.unclaimed.get(key)?.iter();
        Some(ChannelReader::new(channels.find(|it| it.0 == name)?.1))
    }

    /// Claims each of a node's channels whose name starts with `prefix`, and gives the rest of each name.
    pub fn claim_all(&mut self, key: &str, prefix: &str) -> Vec<(&'a str, ChannelReader)> {
        let Some(channels) = self.unclaimed.get_mut(key) else {
            return Vec::new();
        };
        channels
            .extract_if(.., |(name, _)| name.starts_with(prefix))
            .map(|(name, place)| (&name[prefix.len()..], ChannelReader::new(place)))
            .collect()
    }

    /// Notes something that the run plays without.
    pub fn report(&mut self, name: String) {
        let name: String = name.chars().take(200).collect();
        if self.missing.len() < MOST_MISSING && !self.missing.contains(&name) {
            self.missing.push(name);
        }
    }

    /// What was reported, and the nodes of unclaimed channels for which `has_node` is false. Other
    /// unclaimed channels are data for the game to read.
    pub fn into_missing(mut self, has_node: impl Fn(&str) -> bool) -> Vec<String> {
        let mut lost: Vec<_> = (self.unclaimed.iter())
            .filter_map(|(key, channels)| Some((channels.first()?.1, *key)))
            .filter(|(_, key)| !key.starts_with(ACTION_PREFIX) && !has_node(key))
            .collect();
        lost.sort_unstable();
        for (_, key) in lost {
            self.report(key.to_owned());
        }
        self.missing
    }
}

/// A channel's value, in a form that is cheap to compare with the last one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ChannelValue {
    /// A curve's numbers.
    Numbers([f64; 4]),
    /// An index into the values of the steps.
    Step(usize),
}

/// Reads one channel, quickest at ticks near the last. Give it only the run that it was found in.
#[derive(Debug, Clone)]
pub struct ChannelReader {
    /// Its place among the run's.
    channel: usize,
    /// Where in a curve the last tick was.
    cursor: CurveCursor,
    /// The same in steps.
    step: u32,
    /// The last step read, and the ticks that it holds for. Most ticks need no more than this.
    held: (usize, Range<u32>),
}

impl ChannelReader {
    fn new(channel: usize) -> Self {
        Self {
            channel,
            cursor: CurveCursor::default(),
            step: 0,
            held: (0, 0..0),
        }
    }

    /// The channel's values over time.
    #[inline]
    pub fn track<'a>(&self, ghost: &'a Ghost) -> &'a Track {
        &ghost.channels()[self.channel].track
    }

    /// The distinct values, if the channel is steps.
    pub fn values<'a>(&self, ghost: &'a Ghost) -> &'a [Value] {
        self.track(ghost)
            .as_steps()
            .map_or(&[], |steps| steps.values())
    }

    /// The value at `tick`.
    #[inline]
    pub fn sample(&mut self, ghost: &Ghost, tick: f64) -> ChannelValue {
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
    pub fn index(&mut self, ghost: &Ghost, tick: f64) -> Option<usize> {
        match self.sample(ghost, tick) {
            ChannelValue::Step(index) => Some(index),
            ChannelValue::Numbers(_) => None,
        }
    }

    /// The value as a finite number, or else 0.
    #[inline]
    pub fn number(&mut self, ghost: &Ghost, tick: f64) -> f64 {
        match self.sample(ghost, tick) {
            ChannelValue::Numbers([number, ..]) => number,
            ChannelValue::Step(index) => self.values(ghost)[index]
                .as_f64()
                .filter(|number| number.is_finite())
                .unwrap_or(0.0),
        }
    }

    /// The value, if it is a flag.
    #[inline]
    pub fn is_true(&mut self, ghost: &Ghost, tick: f64) -> Option<bool> {
        match self
            .index(ghost, tick)
            .map(|index| &self.values(ghost)[index])
        {
            Some(Value::Bool(flag)) => Some(*flag),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::ghost::{Approach, CurveKind, GhostBuilder, POSITION};

    #[test]
    fn a_channel_is_handed_out_once_and_lost_nodes_are_named() {
        let mut builder = GhostBuilder::new(10, &Limits::FORMAT).unwrap();
        let position = builder
            .add_curve(POSITION, CurveKind::Vector2, 1.0)
            .unwrap();
        builder
            .push_curve(position, 0, &[0.0, 0.0], Approach::Smooth)
            .unwrap();
        for name in ["Hat:visible", "Arm:visible", "Arm:score", "action/a:b"] {
            let id = builder.add_steps(name).unwrap();
            builder.push_step(id, 0, &Value::Bool(false)).unwrap();
            builder.push_step(id, 5, &Value::Bool(true)).unwrap();
        }
        let ghost = builder.finish(1.0).unwrap();
        let mut finder = ChannelFinder::new(&ghost);
        let mut reader = finder.claim("Arm", "visible").unwrap();
        let flags = [4.9, 5.0, 0.0].map(|tick| reader.is_true(&ghost, tick));
        assert_eq!(flags, [false, true, false].map(Some));
        assert_eq!(finder.names("Arm"), ["score"]);
        assert_eq!(finder.into_missing(|key| key == "Arm"), ["Hat"]);
    }
}
