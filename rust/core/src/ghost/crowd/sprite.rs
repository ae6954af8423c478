//! Which frame of a sprite sheet each ghost of a crowd shows, and which way it faces.
//!
//! A ghost's poses are worked out a second or two ahead, so that adding it is quick, and a frame of a
//! large crowd reads one place for nearly each. A looping animation changes its frame far more often than
//! a run changes anything else, so the run is cut into stretches in which only an animation's time moves.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use super::column::{CompactSegment, segments};
use crate::Value;
use crate::ghost::capture::TIME_TOLERANCE;
use crate::ghost::curve::locate;
use crate::ghost::{Ghost, Track};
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
    pub players: Vec<(String, Vec<(String, FrameKeys)>)>,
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

/// The most ticks of one ghost that are looked at in one go.
const MOST_LOOKS: usize = 24;

/// One ghost's poses.
#[derive(Debug)]
pub struct SpriteTimeline {
    /// The pose that was last asked for, and the ticks on which it holds.
    shown: (SpritePose, Range<u32>),
    tick_rate: f64,
    last_tick: u32,
    /// Apart, as most frames do not read it.
    ahead: Box<PosesAhead>,
}

/// The poses that follow the one that is shown, and what more are worked out from.
#[derive(Debug)]
struct PosesAhead {
    /// Each with the tick on which it ends. The first begins where the shown one ends.
    poses: VecDeque<(SpritePose, u32)>,
    /// How many ticks to look at when those run out. It begins differently for each ghost, or a crowd
    /// of like runs would do all its work on the same few frames.
    looks: usize,
    tracks: SpriteTracks,
}

impl SpriteTimeline {
    /// For the poses of `model` in a run. `place` is the ghost's among its crowd.
    pub fn new(model: &SpriteModel, ghost: &Ghost, place: usize) -> Self {
        let nothing = SpritePose {
            frame: 0,
            is_mirrored: false,
        };
        Self {
            shown: (nothing, 0..0),
            tick_rate: ghost.tick_rate().into(),
            last_tick: ghost.last_tick(),
            ahead: Box::new(PosesAhead {
                poses: VecDeque::new(),
                looks: 1 + place % MOST_LOOKS,
                tracks: SpriteTracks::new(model, ghost),
            }),
        }
    }

    /// The pose at `time`, clamped to the run. `model` is the one that it was made with.
    #[inline]
    pub fn pose_at(&mut self, model: &SpriteModel, time: f64) -> SpritePose {
        let tick = ((time * self.tick_rate + 1e-6) as u32).min(self.last_tick);
        if !self.shown.1.contains(&tick) {
            self.move_to(model, tick);
        }
        self.shown.0
    }

    /// Shows the pose of `tick`, from among those ahead if it is there.
    fn move_to(&mut self, model: &SpriteModel, tick: u32) {
        /// Playback that is further on than this has jumped.
        const LONGEST_STEP: u32 = 16;
        let PosesAhead {
            poses,
            looks,
            tracks,
        } = &mut *self.ahead;
        let end = self.shown.1.end;
        if tick < end {
            poses.clear();
        }
        while poses.pop_front_if(|(_, until)| *until <= tick).is_some() {}
        if poses.is_empty() {
            // After a seek, and in reverse, what lies ahead may never be needed.
            let has_jumped = end == 0 || tick < end || tick - end > LONGEST_STEP;
            let looks = if has_jumped {
                1
            } else {
                std::mem::replace(looks, MOST_LOOKS)
            };
            tracks.work_out(model, tick..self.last_tick + 1, looks, poses);
        }
        if let Some((pose, until)) = poses.pop_front() {
            self.shown = (pose, tick..until);
        }
    }
}

/// One ghost's channels that bear on its sprite, each as numbers.
#[derive(Debug)]
struct SpriteTracks {
    /// For each of the model's players that the run mentions and that can set the frame, last first.
    players: Vec<PlayerTracks>,
    /// The sprite's own frame, within its animation.
    frame: NumberTrack,
    /// Where the sprite's own animation starts among all frames, and how many it has.
    animation: [NumberTrack; 2],
    /// Each is negative while it mirrors the sprite.
    mirrors: Vec<NumberTrack>,
}

/// What one `AnimationPlayer` did.
#[derive(Debug)]
struct PlayerTracks {
    /// Its place in [`SpriteModel::players`].
    place: usize,
    /// The place of its animation there, or -1 for one that leaves the frame alone.
    animation: NumberTrack,
    time: NumberTrack,
}

impl SpriteTracks {
    /// Takes from a run what `model` needs of it.
    fn new(model: &SpriteModel, ghost: &Ghost) -> Self {
        let track = |key: &str, name: &str| ghost.track(&channel(key, name));
        let number = |value: &Value| value.as_f64().unwrap_or(0.0) as f32;
        let players = model.players.iter().enumerate().rev();
        let players = players.filter_map(|(place, (key, animations))| {
            let names = (!animations.is_empty()).then(|| track(key, ANIMATION))??;
            let place_of = |name: &Value| {
                let is_named = |(title, _): &(String, _)| Some(title.as_str()) == name.as_str();
                (animations.iter().position(is_named)).map_or(-1.0, |place| place as f32)
            };
            Some(PlayerTracks {
                place,
                animation: NumberTrack::of_steps(names, -1.0, place_of),
                time: NumberTrack::new(track(key, TIME), 0.0, number),
            })
        });
        let frames_of = |name: Option<&str>| {
            let found = name.and_then(|name| model.animations.get(name));
            let (first, count) = found.copied().unwrap_or((0, 1));
            [first as f32, count as f32]
        };
        let at_rest = frames_of(Some(&model.rest.0));
        let animation = [0, 1].map(|part| match track(&model.key, ANIMATION) {
            Some(names) => {
                NumberTrack::of_steps(names, at_rest[part], |name| frames_of(name.as_str())[part])
            }
            None => NumberTrack::constant(at_rest[part]),
        });
        let mirrors = model
            .mirrors
            .iter()
            .filter_map(|(name, is_mirror_at_rest)| {
                let track = ghost.track(name);
                // Most scales never change, and need not be looked at.
                (track.is_some() || *is_mirror_at_rest)
                    .then(|| NumberTrack::new(track, -1.0, facing))
            });
        Self {
            players: players.collect(),
            frame: NumberTrack::new(track(&model.key, "frame"), model.rest.1 as f32, number),
            animation,
            mirrors: mirrors.collect(),
        }
    }
}

impl SpriteTracks {
    /// Adds to `poses` those from the start of `ticks` on, each with the tick on which it ends. It
    /// looks at no more than `looks` ticks, and at one in any case.
    fn work_out(
        &mut self,
        model: &SpriteModel,
        ticks: Range<u32>,
        mut looks: usize,
        poses: &mut VecDeque<(SpritePose, u32)>,
    ) {
        let mut tick = ticks.start;
        while tick < ticks.end && looks > 0 {
            // Each channel that is looked at lowers this to the first tick at which it may say otherwise.
            let mut until = ticks.end;
            let [first, count] =
                (self.animation.each_mut()).map(|it| it.read(tick, &mut until) as i64);
            let facings = (self.mirrors.iter_mut()).map(|it| it.read(tick, &mut until));
            let is_mirrored = facings.filter(|facing| *facing < 0.0).count() % 2 == 1;
            let own_frame = self.frame.read(tick, &mut until) as i64;
            // A later player overrules an earlier one, and any overrules the sprite's own frame.
            let mut keyed = self.players.iter_mut().find_map(|player| {
                let place = usize::try_from(player.animation.read(tick, &mut until) as i64).ok()?;
                let (_, keys) = &model.players[player.place].1[place];
                (!keys.keys.is_empty()).then_some((keys, &mut player.time))
            });
            loop {
                let animated = keyed.as_mut().and_then(|(keys, time)| {
                    let (frame, seconds_left) = keys.frame_at(time.read(tick, &mut 0))?;
                    Some((frame, time.risen_by(tick, seconds_left)))
                });
                let (index, next) = animated.unwrap_or((own_frame, until));
                let frame = (first + index.min(count - 1).max(0)) as u32;
                let pose = SpritePose { frame, is_mirrored };
                tick = next.min(until).max(tick + 1);
                poses.pop_back_if(|last| last.0 == pose);
                poses.push_back((pose, tick));
                looks -= 1;
                if tick >= until || looks == 0 {
                    break;
                }
            }
        }
    }
}

impl FrameKeys {
    /// The frame at `time`, and how much later another may show.
    #[inline]
    fn frame_at(&self, time: f64) -> Option<(i64, f64)> {
        let time = time + TIME_TOLERANCE;
        let time = match self.period {
            // The exact remainder takes longer than all the rest of a look.
            Some(period) if (0.0..1e6).contains(&time) => {
                time - f64::from((time / period) as u32) * period
            }
            Some(period) => time.rem_euclid(period),
            None => time,
        };
        let next = self.keys.partition_point(|key| key.0 <= time);
        let end = self.keys.get(next).map_or(f64::INFINITY, |key| key.0);
        let left = end.min(self.period.unwrap_or(f64::INFINITY)) - time;
        self.keys
            .get(next.saturating_sub(1))
            .map(|key| (key.1, left))
    }
}

/// Negative for a flip that is on, and for a scale that is negative in x.
fn facing(value: &Value) -> f32 {
    match value {
        Value::Floats(_, scale) => scale.first().copied().unwrap_or(1.0),
        Value::Bool(true) => -1.0,
        _ => 1.0,
    }
}

/// One number over a run.
#[derive(Debug)]
struct NumberTrack {
    /// The segment that was last read, and the tick at which it ends. Most readings need no other.
    current: (CompactSegment, u32),
    /// From tick 0 on. A number that never changes has none.
    segments: Box<[CompactSegment]>,
    cursor: u32,
}

impl NumberTrack {
    fn constant(value: f32) -> Self {
        let level = CompactSegment {
            value,
            ..CompactSegment::default()
        };
        Self {
            current: (level, u32::MAX),
            segments: Box::default(),
            cursor: 0,
        }
    }

    /// A curve's first number, or what `number` makes of each exact value. `rest` is for no channel.
    fn new(track: Option<&Track>, rest: f32, number: impl Fn(&Value) -> f32) -> Self {
        match track {
            None => Self::constant(rest),
            Some(Track::Curve(curve)) => {
                let mut all = Vec::with_capacity(curve.knot_count() + 1);
                all.extend(segments(curve, 0));
                Self::of_segments(all)
            }
            Some(steps) => Self::of_steps(steps, rest, number),
        }
    }

    /// The same for a channel that has to be of exact values, and is at `rest` if it is a curve.
    fn of_steps(track: &Track, rest: f32, number: impl Fn(&Value) -> f32) -> Self {
        let Some(steps) = track.as_steps() else {
            return Self::constant(rest);
        };
        let numbers: Vec<_> = steps.values().iter().map(number).collect();
        let level = |&(start, index): &(u32, u32)| CompactSegment {
            start,
            value: numbers[index as usize],
            ..CompactSegment::default()
        };
        Self::of_segments(steps.changes().iter().map(level).collect())
    }

    fn of_segments(segments: Vec<CompactSegment>) -> Self {
        Self {
            current: (CompactSegment::default(), 0),
            segments: segments.into(),
            cursor: 0,
        }
    }

    /// The number at `tick`. It lowers `until` to the first tick at which that may be another.
    #[inline]
    fn read(&mut self, tick: u32, until: &mut u32) -> f64 {
        if !(self.current.0.start..self.current.1).contains(&tick) {
            let index = locate(&self.segments, &mut self.cursor, tick, |it| it.start);
            let end = self.segments.get(index + 1).map_or(u32::MAX, |it| it.start);
            self.current = (self.segments[index], end);
        }
        let (segment, end) = self.current;
        let is_level = segment.slope == 0.0 && segment.bend == 0.0;
        *until = (*until).min(if is_level { end } else { tick + 1 });
        let age = f64::from(tick.saturating_sub(segment.start));
        f64::from(segment.value) + (f64::from(segment.slope) + f64::from(segment.bend) * age) * age
    }

    /// The first tick at which the number that was just read at `tick` may have risen by `amount`, or
    /// have fallen.
    #[inline]
    fn risen_by(&self, tick: u32, amount: f64) -> u32 {
        let (segment, end) = self.current;
        let slope_at = |tick: u32| {
            let age = f64::from(tick.saturating_sub(segment.start));
            f64::from(segment.slope) + 2.0 * f64::from(segment.bend) * age
        };
        // A parabola is at its steepest and its flattest at the two ends.
        let (now, last) = (slope_at(tick), slope_at(end));
        if now.min(last) < 0.0 {
            return tick + 1;
        }
        // Rounding may make this a tick early, which costs one more look, and never a tick late.
        let ticks = (amount / now.max(last) + 0.99) as u32;
        end.min(tick.saturating_add(ticks))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::ghost::{Approach, CurveKind, GhostBuilder, POSITION};

    #[test]
    fn frames_change_on_their_own_ticks_while_the_time_is_a_curve() {
        let mut builder = GhostBuilder::new(60, &Limits::FORMAT).unwrap();
        let position = builder
            .add_curve(POSITION, CurveKind::Vector2, 1.0)
            .unwrap();
        builder
            .push_curve(position, 0, &[0.0, 0.0], Approach::Smooth)
            .unwrap();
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
                .push_curve(time, tick, &[seconds], Approach::cut_if(tick % 250 == 0))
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
        let mut timeline = SpriteTimeline::new(&model, &ghost, 7);
        for tick in (0..=600)
            .chain((0..=600).rev())
            .chain((0..=600).step_by(7))
            .chain([3, 400, 401])
        {
            let seconds = ghost.track("Moves:time").unwrap().value_at(tick.into());
            let (frame, _) = run.frame_at(seconds.as_f64().unwrap()).unwrap();
            assert_eq!(
                timeline.pose_at(&model, ghost.time_of(tick)).frame,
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
        builder
            .push_curve(position, 0, &[0.0, 0.0], Approach::Smooth)
            .unwrap();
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
        let mut timeline = SpriteTimeline::new(&model, &builder.finish(1.0).unwrap(), 0);
        let poses = [0.0, 9.0]
            .map(|time| timeline.pose_at(&model, time))
            .map(|pose| (pose.frame, pose.is_mirrored));
        assert_eq!(poses, [(3, true), (7, false)]);
    }
}
