//! Which frame of a sprite sheet each ghost of a crowd shows, and which way it faces.

use std::collections::HashMap;

use crate::Value;
use crate::ghost::capture::TIME_TOLERANCE;
use crate::ghost::curve::locate;
use crate::ghost::{Ghost, Track};

/// An animation's keys for the sprite's frame.
#[derive(Debug, Clone, Default)]
pub struct FrameKeys {
    /// The animation's length, if it loops.
    pub period: Option<f64>,
    /// Times and frames, in order.
    pub keys: Vec<(f64, i64)>,
}

/// A character's sprite, as far as a crowd needs it.
#[derive(Debug, Clone, Default)]
pub struct SpriteModel {
    /// The sprite's key.
    pub key: String,
    /// Where each of its animations starts among all frames, and how many it has. A plain sheet has
    /// one, with no name.
    pub animations: HashMap<String, (u32, u32)>,
    /// The animation and the frame at rest.
    pub rest: (String, i64),
    /// The keys of the animation players that set its frame, each with its animations.
    pub players: Vec<(String, HashMap<String, FrameKeys>)>,
    /// The channels that mirror it, each with whether it does at rest: `flip_h`, and scales.
    pub mirrors: Vec<(String, bool)>,
}

/// What one ghost shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SpritePose {
    /// The index among all frames.
    pub frame: u32,
    /// Whether it faces the other way.
    pub is_mirrored: bool,
}

/// One ghost's poses, as their changes.
#[derive(Debug)]
pub struct SpriteTimeline {
    tick_rate: f64,
    changes: Vec<(u32, SpritePose)>,
    cursor: u32,
}

impl SpriteTimeline {
    /// Works out the poses of `model` in a run.
    pub fn new(model: &SpriteModel, ghost: &Ghost) -> Self {
        /// A longer run is looked at on fewer ticks, so that no file takes long to add.
        const MOST_LOOKS: u32 = 1 << 16;
        let track = |key: &str, name: &str| ghost.track(&format!("{key}:{name}"));
        let (animation, frame) = (track(&model.key, "animation"), track(&model.key, "frame"));
        let players = model.players.iter().filter_map(|(key, animations)| {
            Some((track(key, "animation")?, track(key, "time"), animations))
        });
        let players: Vec<_> = players.collect();
        let mirrors: Vec<_> = model
            .mirrors
            .iter()
            .map(|(name, rest)| (ghost.track(name), *rest))
            .collect();
        let mut changes: Vec<(u32, SpritePose)> = Vec::new();
        for tick in (0..=ghost.last_tick()).step_by((ghost.last_tick() / MOST_LOOKS + 1) as usize) {
            let number = |track: Option<&Track>| track?.value_at(tick.into()).as_f64();
            let keyed = players.iter().rev().find_map(|(name, time, animations)| {
                animations
                    .get(name_at(name, tick)?)?
                    .frame_at(number(*time).unwrap_or(0.0))
            });
            let index = keyed
                .or(number(frame).map(|frame| frame as i64))
                .unwrap_or(model.rest.1);
            let name = animation
                .and_then(|names| name_at(names, tick))
                .unwrap_or(&model.rest.0);
            let (first, count) = model.animations.get(name).copied().unwrap_or((0, 1));
            let flips = mirrors.iter().filter(|(track, rest)| {
                track.map_or(*rest, |track| is_mirror(&track.value_at(tick.into())))
            });
            let pose = SpritePose {
                frame: first + index.min(i64::from(count) - 1).max(0) as u32,
                is_mirrored: flips.count() % 2 == 1,
            };
            if changes.last().is_none_or(|last| last.1 != pose) {
                changes.push((tick, pose));
            }
        }
        changes.shrink_to_fit();
        Self {
            tick_rate: ghost.tick_rate().into(),
            changes,
            cursor: 0,
        }
    }

    /// The pose at `time`, clamped to the run.
    pub fn pose_at(&mut self, time: f64) -> SpritePose {
        let tick = (time * self.tick_rate + 1e-6) as u32;
        self.changes[locate(&self.changes, &mut self.cursor, tick, |change| change.0)].1
    }
}

impl FrameKeys {
    fn frame_at(&self, time: f64) -> Option<i64> {
        let time = self.period.map_or(time + TIME_TOLERANCE, |period| {
            (time + TIME_TOLERANCE).rem_euclid(period)
        });
        let index = self
            .keys
            .partition_point(|key| key.0 <= time)
            .saturating_sub(1);
        self.keys.get(index).map(|key| key.1)
    }
}

fn name_at(track: &Track, tick: u32) -> Option<&str> {
    track.as_steps()?.sample(tick.into()).as_str()
}

fn is_mirror(value: &Value) -> bool {
    match value {
        Value::Floats(_, scale) => scale.first().is_some_and(|x| *x < 0.0),
        other => *other == Value::Bool(true),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::ghost::{CurveKind, GhostBuilder, POSITION};

    #[test]
    fn an_animation_overrules_the_frame_and_two_flips_cancel() {
        let mut builder = GhostBuilder::new(10, &Limits::FORMAT).unwrap();
        let position = builder
            .add_curve(POSITION, CurveKind::Vector2, 1.0)
            .unwrap();
        builder.push_curve(position, 0, &[0.0, 0.0], false).unwrap();
        let steps = [
            ("Sprite:frame", [Value::Int(1), Value::Int(99)]),
            ("Sprite:flip_h", [Value::Bool(false), Value::Bool(true)]),
            (
                "Moves:animation",
                [Value::Name("run".into()), Value::Name(String::new())],
            ),
            ("Moves:time", [Value::Float(1.6), Value::Float(0.0)]),
        ];
        for (name, values) in steps {
            let id = builder.add_steps(name).unwrap();
            builder.push_step(id, 0, &values[0]).unwrap();
            builder.push_step(id, 5, &values[1]).unwrap();
        }
        let run = FrameKeys {
            period: Some(1.0),
            keys: vec![(0.0, 2), (0.5, 3)],
        };
        let model = SpriteModel {
            key: "Sprite".into(),
            animations: [(String::new(), (0, 8))].into(),
            players: vec![("Moves".into(), [("run".into(), run)].into())],
            mirrors: vec![
                ("Sprite:flip_h".into(), false),
                ("Sprite:scale".into(), true),
            ],
            ..SpriteModel::default()
        };
        let mut timeline = SpriteTimeline::new(&model, &builder.finish(1.0).unwrap());
        let poses = [0.0, 9.0]
            .map(|time| timeline.pose_at(time))
            .map(|pose| (pose.frame, pose.is_mirrored));
        assert_eq!(poses, [(3, true), (7, false)]);
    }
}
