//! Which frame of a sprite sheet each ghost of a crowd shows, and which way it faces.

use std::collections::HashMap;

use crate::Value;
use crate::ghost::capture::TIME_TOLERANCE;
use crate::ghost::curve::locate;
use crate::ghost::{CurveCursor, Ghost, Track};
use crate::scene::channel_name::{ANIMATION, TIME, channel};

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
        let track = |key: &str, name: &str| ghost.track(&channel(key, name));
        let mut frame = track(&model.key, "frame").map(TrackCursor::new);
        let mut animation = track(&model.key, ANIMATION)
            .map(|it| (TrackCursor::new(it), by_name(it, &model.animations)));
        let players = model.players.iter().filter_map(|(key, animations)| {
            let names = track(key, ANIMATION)?;
            Some((
                TrackCursor::new(names),
                by_name(names, animations),
                track(key, TIME).map(TrackCursor::new),
            ))
        });
        let mut players: Vec<_> = players.collect();
        let mirror =
            |(name, rest): &(String, bool)| (ghost.track(name).map(TrackCursor::new), *rest);
        let mut mirrors: Vec<_> = model.mirrors.iter().map(mirror).collect();
        let at_rest = model.animations.get(&model.rest.0);
        let shortest_step = ghost.last_tick() / MOST_LOOKS + 1;
        let mut changes: Vec<(u32, SpritePose)> = Vec::new();
        let mut tick = 0;
        while tick <= ghost.last_tick() {
            // Each channel that is looked at says until when it holds, and the earliest is looked at next.
            let mut next = u32::MAX;
            let keyed = players
                .iter_mut()
                .rev()
                .find_map(|(name, animations, time)| {
                    let keys = animations[name.index(tick, &mut next)?]?;
                    let Some(time) = time else {
                        return keys.frame_at(0.0).map(|found| found.0);
                    };
                    let (frame, seconds_left) = keys.frame_at(time.number(tick, &mut 0))?;
                    time.note_advance(tick, seconds_left, &mut next);
                    Some(frame)
                });
            let index = keyed.or_else(|| Some(frame.as_mut()?.number(tick, &mut next) as i64));
            let named = animation
                .as_mut()
                .and_then(|(name, found)| Some(found[name.index(tick, &mut next)?]));
            let (first, count) = named.unwrap_or(at_rest).copied().unwrap_or((0, 1));
            let flips = mirrors.iter_mut().map(|(track, rest)| {
                track
                    .as_mut()
                    .map_or(*rest, |track| track.is_mirror(tick, &mut next))
            });
            let pose = SpritePose {
                frame: first
                    + index
                        .unwrap_or(model.rest.1)
                        .min(i64::from(count) - 1)
                        .max(0) as u32,
                is_mirrored: flips.filter(|is_flipped| *is_flipped).count() % 2 == 1,
            };
            if changes.last().is_none_or(|last| last.1 != pose) {
                changes.push((tick, pose));
            }
            tick = next.max(tick + shortest_step);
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
    /// The frame at `time`, and how much later another may show.
    fn frame_at(&self, time: f64) -> Option<(i64, f64)> {
        let time = self.period.map_or(time + TIME_TOLERANCE, |period| {
            (time + TIME_TOLERANCE).rem_euclid(period)
        });
        let next = self.keys.partition_point(|key| key.0 <= time);
        let end = self.keys.get(next).map_or(f64::INFINITY, |key| key.0);
        let left = end.min(self.period.unwrap_or(f64::INFINITY)) - time;
        self.keys
            .get(next.saturating_sub(1))
            .map(|key| (key.1, left))
    }
}

/// For each value of a channel of names, what `known` has under it.
fn by_name<'a, T>(names: &Track, known: &'a HashMap<String, T>) -> Vec<Option<&'a T>> {
    let values = names.as_steps().map_or(&[][..], |steps| steps.values());
    values
        .iter()
        .map(|name| known.get(name.as_str()?))
        .collect()
}

/// Reads a track at rising ticks. Each reading lowers `next` to the first tick at which it may differ.
struct TrackCursor<'a> {
    track: &'a Track,
    step: u32,
    curve: CurveCursor,
}

impl<'a> TrackCursor<'a> {
    fn new(track: &'a Track) -> Self {
        Self {
            track,
            step: 0,
            curve: CurveCursor::default(),
        }
    }

    /// Which of a channel's exact values holds at `tick`. `None` for a curve.
    fn index(&mut self, tick: u32, next: &mut u32) -> Option<usize> {
        let steps = self.track.as_steps()?;
        let index = steps.index_with(&mut self.step, tick.into());
        let change = steps.changes().get(self.step as usize + 1);
        *next = change.map_or(*next, |change| change.0.min(*next));
        Some(index)
    }

    fn value(&mut self, tick: u32, next: &mut u32) -> Option<&'a Value> {
        Some(&self.track.as_steps()?.values()[self.index(tick, next)?])
    }

    /// The value, or a curve's first number.
    fn number(&mut self, tick: u32, next: &mut u32) -> f64 {
        let Track::Curve(curve) = self.track else {
            return self
                .value(tick, next)
                .and_then(Value::as_f64)
                .unwrap_or(0.0);
        };
        let segment = curve.segment_at(&mut self.curve, 0, tick);
        let is_level = segment.slope == 0.0 && segment.bend == 0.0;
        *next = (*next).min(if is_level { segment.end } else { tick + 1 });
        curve.sample_with(&mut self.curve, tick.into())[0]
    }

    /// Lowers `next` to the first tick at which the number may have risen by `amount`, or have fallen.
    fn note_advance(&mut self, tick: u32, amount: f64, next: &mut u32) {
        match self.track {
            Track::Curve(curve) => {
                let segment = curve.segment_at(&mut self.curve, 0, tick);
                let is_steady = segment.slope >= 0.0 && segment.bend == 0.0;
                let ticks = if is_steady {
                    (amount / segment.slope) as u32
                } else {
                    0
                };
                *next = (*next).min(segment.end).min(tick.saturating_add(ticks));
            }
            Track::Steps(_) => _ = self.index(tick, next),
        }
    }

    /// Whether it is a flip that is on, or a scale that is negative in x.
    fn is_mirror(&mut self, tick: u32, next: &mut u32) -> bool {
        match self.value(tick, next) {
            Some(Value::Floats(_, scale)) => scale.first().is_some_and(|x| *x < 0.0),
            Some(other) => *other == Value::Bool(true),
            None => self.number(tick, next) < 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::ghost::{CurveKind, GhostBuilder, POSITION};

    #[test]
    fn frames_change_on_their_own_ticks_while_the_time_is_a_curve() {
        let mut builder = GhostBuilder::new(60, &Limits::FORMAT).unwrap();
        let position = builder
            .add_curve(POSITION, CurveKind::Vector2, 1.0)
            .unwrap();
        builder.push_curve(position, 0, &[0.0, 0.0], false).unwrap();
        let name = builder.add_steps("Moves:animation").unwrap();
        builder
            .push_step(name, 0, &Value::Name("run".into()))
            .unwrap();
        let time = builder
            .add_curve("Moves:time", CurveKind::Scalar, TIME_TOLERANCE)
            .unwrap();
        for tick in 0..=600 {
            let seconds = f64::from(tick % 250) / 60.0;
            builder
                .push_curve(time, tick, &[seconds], tick % 250 == 0)
                .unwrap();
        }
        let ghost = builder.finish(10.0).unwrap();
        let run = FrameKeys {
            period: Some(0.7),
            keys: vec![(0.0, 0), (0.13, 1), (0.5, 2)],
        };
        let model = SpriteModel {
            animations: [(String::new(), (0, 8))].into(),
            players: vec![("Moves".into(), [("run".into(), run.clone())].into())],
            ..SpriteModel::default()
        };
        let mut timeline = SpriteTimeline::new(&model, &ghost);
        for tick in 0..=600 {
            let seconds = ghost.track("Moves:time").unwrap().value_at(tick.into());
            let (frame, _) = run.frame_at(seconds.as_f64().unwrap()).unwrap();
            assert_eq!(
                timeline.pose_at(ghost.time_of(tick)).frame,
                frame as u32,
                "{tick}"
            );
        }
    }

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
