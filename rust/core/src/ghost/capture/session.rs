//! One recording, from its first sample to the finished ghost.
//!
//! A rolling recording forgets by copying itself from a later tick on, and a clip is such a copy
//! that is then finished. Both cost in proportion to what is kept, however long the recording has
//! run.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::channel::{ChannelCapture, Precision, SampleTime, Timing};
use crate::ghost::abridge::abridge;
use crate::ghost::builder::put;
use crate::ghost::tail::{tail, without_unused_channels};
use crate::ghost::{Ghost, GhostBuilder, POSITION, ROTATION, SCALE, Space};
use crate::scene::channel_name::{PRESENCE, split};
use crate::{Error, Limits, Result, Value};

/// For scales, colours, blend amounts and other numbers of unknown unit.
pub const PLAIN_TOLERANCE: f64 = 0.002;

/// How far an animation's time may be off, in seconds.
pub const TIME_TOLERANCE: f64 = 0.001;

/// How a recording is made.
#[derive(Debug, Clone, Copy)]
pub struct CaptureSettings {
    /// Whether the root is 2D or 3D.
    pub space: Space,
    /// The game's ticks a second.
    pub tick_rate: u32,
    /// Stored samples a second; 0 for every tick.
    pub sample_rate: f64,
    /// Pixels or metres.
    pub position_tolerance: f64,
    /// Radians.
    pub rotation_tolerance: f64,
    /// Seconds; 0 for as long as the limits allow.
    pub max_duration: f64,
    /// Seconds that are kept, with all before them forgotten; 0 for everything.
    pub keep_seconds: f64,
    /// Whether it is of a whole level, with many short motions.
    pub is_clip: bool,
    /// The limits that the file must stay within.
    pub limits: Limits,
}

/// What a channel's numbers are, which decides how closely they are kept.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ChannelUnit {
    /// A position, in units that are this many pixels or metres long.
    Position(f64),
    /// An angle in radians, or a quaternion.
    Rotation,
    /// A camera's rotation, of which a small error moves the whole picture.
    ViewRotation,
    /// A scale, whose change of sign is a flip.
    Scale,
    /// An animation's time in seconds.
    Time,
    /// Anything else.
    Plain,
}

/// A channel of one [`GhostCapture`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChannelId(pub(super) usize);

/// Takes values as they change, and makes the smallest ghost that shows them.
///
/// Each tick, [`set`](Self::set) what changed and then [`sample`](Self::sample).
#[derive(Debug)]
pub struct GhostCapture {
    settings: CaptureSettings,
    builder: GhostBuilder,
    /// By their [`ChannelId`]s.
    channels: Vec<ChannelCapture>,
    /// The places of removed channels, for later ones to take.
    free: Vec<usize>,
    /// The curves, and the channels that were set since the last sample. The root's position is first.
    active: Vec<usize>,
    /// The presence channels, and the keys among them that have had a recipe.
    presence_keys: HashMap<usize, String>,
    /// A clip drops the channels of these altogether if their nodes are away throughout.
    added_keys: HashSet<String>,
    /// The tick before which samples were last forgotten.
    forgotten: u32,
    /// Ticks since the start, with the fraction that a changed time scale leaves.
    at: f64,
    /// Whether the next sample is a cut.
    marked: bool,
    /// The ticks that the game has been rewound over, in order. Fitted curves cannot be taken back,
    /// so these stay among the samples, and are taken out of the finished ghost.
    abandoned: Vec<Range<u32>>,
    /// How many ticks have been abandoned, with those that are forgotten.
    abandoned_count: u32,
    /// By how much that falls short of what was asked for, as ticks are abandoned whole.
    abandoned_rest: f64,
}

impl GhostCapture {
    /// The root's position, rotation and scale.
    pub const POSE: [ChannelId; 3] = [ChannelId(0), ChannelId(1), ChannelId(2)];

    /// Starts at time 0 with the root's position, rotation and scale. Where the last two stay at
    /// `identity`'s, they are left out.
    pub fn new(
        mut settings: CaptureSettings,
        pose: [Value; 3],
        identity: [Value; 3],
    ) -> Result<Self> {
        if settings.keep_seconds > 0.0 {
            // Only what is kept has to fit a file, so the recording may last while its ticks can be counted.
            settings.keep_seconds = settings.keep_seconds.min(settings.limits.seconds - 1.0);
            settings.limits.seconds = f64::from(i32::MAX as u32 / settings.tick_rate.max(1));
        }
        let mut builder = GhostBuilder::new(settings.tick_rate, &settings.limits)?;
        if settings.is_clip {
            builder.use_short_blocks();
        }
        let mut capture = Self {
            settings,
            builder,
            channels: Vec::new(),
            free: Vec::new(),
            active: vec![0],
            presence_keys: HashMap::default(),
            added_keys: HashSet::default(),
            forgotten: 0,
            at: 0.0,
            marked: false,
            abandoned: Vec::new(),
            abandoned_count: 0,
            abandoned_rest: 0.0,
        };
        let roles = [
            (POSITION, ChannelUnit::Position(1.0)),
            (ROTATION, ChannelUnit::Rotation),
            (SCALE, ChannelUnit::Scale),
        ];
        for ((name, unit), (first, rest)) in roles.into_iter().zip(pose.into_iter().zip(identity)) {
            let precision = Precision {
                is_always_curve: true,
                moves_at_once: true,
                ..capture.precision(unit)
            };
            capture.channels.push(ChannelCapture::new(
                name.into(),
                precision,
                Some(rest),
                first,
            ));
        }
        let time = capture.sample_time(0.0);
        capture.channels[0].start_curve_now(&mut capture.builder, time)?;
        Ok(capture)
    }

    /// Adds a channel that has been at `first` since time 0. If it never leaves `rest`, it is not stored.
    pub fn add(
        &mut self,
        name: String,
        unit: ChannelUnit,
        rest: Option<Value>,
        first: Value,
    ) -> ChannelId {
        let id = self.free.last().copied().unwrap_or(self.channels.len());
        if let Some((key, PRESENCE)) = split(&name) {
            self.presence_keys.insert(id, key.to_owned());
        }
        let channel = ChannelCapture::new(name, self.precision(unit), rest, first.clone());
        put(&mut self.channels, &mut self.free, channel);
        self.note_recipe(id, &first);
        ChannelId(id)
    }

    /// Drops channels with all that they hold. Later channels get their ids, the last one's first.
    pub fn remove(&mut self, ids: &[ChannelId]) {
        for &ChannelId(id) in ids {
            let name = self.channels[id].remove(&mut self.builder);
            if let Some((key, PRESENCE)) = split(&name) {
                self.presence_keys.remove(&id);
                self.added_keys.remove(key);
            }
            self.free.push(id);
        }
        let is_active = |channel: &ChannelCapture| channel.is_curve() || channel.next.is_some();
        self.active.retain(|&id| is_active(&self.channels[id]));
    }

    /// Gives a channel's value for the next sample.
    pub fn set(&mut self, ChannelId(id): ChannelId, value: Value, timing: Timing) {
        self.note_recipe(id, &value);
        let channel = &mut self.channels[id];
        let earlier = channel.next.take().map(|next| next.1);
        if earlier.is_none() && !channel.is_curve() {
            self.active.push(id);
        }
        // A jump stays one if the channel is set again before the sample.
        let jumps = earlier.filter(|earlier| *earlier == Timing::Jump);
        channel.next = Some((value, jumps.unwrap_or(timing)));
    }

    /// Makes the next sample a cut.
    pub fn mark_teleport(&mut self) {
        self.marked = true;
    }

    /// Forgets the last `seconds`, or all that is kept after time 0. The next sample follows on from there.
    pub fn cut_back(&mut self, seconds: f64) {
        let wanted = self.abandoned_rest + seconds.max(0.0) * f64::from(self.settings.tick_rate);
        self.abandoned_rest = wanted - wanted.round();
        let (now, last_kept) = (self.at as u32, self.tick_before(wanted.round()));
        let mut count = now - last_kept;
        while let Some(inner) = self.abandoned.pop_if(|ticks| ticks.start > last_kept) {
            count -= inner.len() as u32;
        }
        if last_kept < now {
            self.abandoned.push(last_kept + 1..now + 1);
            self.abandoned_count += count;
            self.marked = true;
        }
    }

    /// Adds an event to the tick that is under way.
    pub fn add_event(&mut self, name: &str, value: Value) -> Result<()> {
        let tick = (self.at as u32 + 1).min(self.most_ticks() as u32 + self.abandoned_count);
        self.builder.push_event(tick, name, value)
    }

    /// Takes a sample `delta` seconds after the last. After an error, only [`Self::finish`] is of use.
    pub fn sample(&mut self, delta: f64) -> Result<()> {
        let mut at = self.at + delta * f64::from(self.settings.tick_rate);
        // A sum of deltas drifts off the grid by rounding.
        if (at - at.round()).abs() < 1e-5 {
            at = at.round();
        }
        if at.is_nan() || at <= self.at {
            return Ok(());
        }
        if at - f64::from(self.abandoned_count) > self.most_ticks() {
            let seconds = self.most_ticks() / f64::from(self.settings.tick_rate);
            return Err(Error::Limit {
                name: "duration",
                allowed: format!("{seconds} seconds"),
            });
        }
        let mut time = SampleTime {
            cut: std::mem::take(&mut self.marked),
            ..self.sample_time(at)
        };
        self.at = at;
        for &index in &self.active {
            let jumped = self.channels[index].sample(&mut self.builder, time)?;
            // The root's position is first, and its jump is every other channel's too.
            time.last_was_cut |= index == 0 && jumped;
        }
        self.active.retain(|&index| self.channels[index].is_curve());
        // Forgetting copies what is kept, so it waits until half as much again has gathered.
        let start = self.start_of(f64::INFINITY);
        if start.saturating_sub(self.forgotten)
            > ((at as u32 - start) / 2).max(self.settings.tick_rate)
        {
            *self = self.since(start);
        }
        Ok(())
    }

    /// Seconds of game time up to the last sample.
    pub fn elapsed(&self) -> f64 {
        (self.at - f64::from(self.abandoned_count)) / f64::from(self.settings.tick_rate)
    }

    /// How many channels are curves. [`finish`](Self::finish) has the open end of each to fit.
    pub fn curve_count(&self) -> usize {
        self.channels.iter().filter(|it| it.is_curve()).count()
    }

    /// The last `seconds` up to the last sample, or as much as is kept. Recording can go on.
    ///
    /// Values that have been set since that sample are those of a tick that is under way. The clip
    /// ends with that tick, and the recording gets it when it is sampled.
    pub fn clip(&self, seconds: f64) -> Result<Ghost> {
        let mut copy = self.since(self.start_of(seconds));
        // A kill-cam opens in the frame of the death.
        if self.settings.is_clip {
            copy.builder.hurry();
        }
        if self
            .active
            .iter()
            .any(|&id| self.channels[id].next.is_some())
        {
            // At a limit the clip does without that tick.
            _ = copy.sample(1.0 / f64::from(self.settings.tick_rate));
        }
        let start = copy.start_of(seconds);
        copy.finish_from(start)
    }

    /// The ghost, up to the last sample.
    pub fn finish(self) -> Result<Ghost> {
        let start = self.start_of(f64::INFINITY);
        self.finish_from(start)
    }

    /// The ghost from the tick `start` on, without the abandoned ticks.
    fn finish_from(mut self, start: u32) -> Result<Ghost> {
        let mut time = self.sample_time(self.at);
        for (index, channel) in self.channels.iter_mut().enumerate() {
            // A channel that no longer fits the limits ends early, which is better than no ghost.
            let jumped = channel.finish(&mut self.builder, time).unwrap_or(false);
            time.last_was_cut |= index == 0 && jumped;
        }
        let duration = self.at / f64::from(self.settings.tick_rate);
        let ghost = self.builder.finish(duration)?;
        let is_added = |key: &str| self.added_keys.contains(key);
        let mut ghost = tail(ghost, start, is_added);
        self.abandoned.retain(|ticks| ticks.start > start);
        if self.abandoned.is_empty() {
            return Ok(ghost);
        }
        for ticks in self.abandoned.iter().rev() {
            abridge(&mut ghost, &(ticks.start - start..ticks.end - start));
        }
        Ok(without_unused_channels(ghost, is_added))
    }

    /// The tick at which the last `seconds` of what is kept start.
    fn start_of(&self, seconds: f64) -> u32 {
        let kept = Some(self.settings.keep_seconds).filter(|kept| *kept > 0.0);
        let seconds = seconds.max(0.0).min(kept.unwrap_or(f64::INFINITY));
        self.tick_before(seconds * f64::from(self.settings.tick_rate))
    }

    /// The tick from which so many that are not abandoned lead to the last sample, or the first kept.
    fn tick_before(&self, ticks: f64) -> u32 {
        let mut tick = self.at - ticks + 1e-6;
        for abandoned in self.abandoned.iter().rev() {
            if tick >= f64::from(abandoned.end) {
                break;
            }
            tick -= abandoned.len() as f64;
        }
        (tick as u32).max(self.forgotten)
    }

    /// A copy that is right from `tick` on, and holds little of what came before.
    fn since(&self, tick: u32) -> Self {
        Self {
            builder: self.builder.since(tick),
            channels: self
                .channels
                .iter()
                .map(|channel| channel.since(tick))
                .collect(),
            free: self.free.clone(),
            active: self.active.clone(),
            presence_keys: self.presence_keys.clone(),
            added_keys: self.added_keys.clone(),
            forgotten: tick,
            abandoned: (self.abandoned.iter().filter(|it| it.start > tick).cloned()).collect(),
            ..*self
        }
    }

    /// Notes that a node is made from a recipe, if `value` is one and `id` is that node's presence
    /// channel.
    fn note_recipe(&mut self, id: usize, value: &Value) {
        if matches!(
            value,
            Value::String(_) | Value::Name(_) | Value::NodePath(_) | Value::Int(_)
        ) && let Some(key) = self.presence_keys.remove(&id)
        {
            self.added_keys.insert(key);
            // A copy has such nodes in the order of these channels, which is the order in which the
            // builder gets them. At a limit, the next sample fails too.
            _ = self.channels[id].start_steps_now(&mut self.builder);
        }
    }

    /// How many ticks the recording may last.
    fn most_ticks(&self) -> f64 {
        let CaptureSettings {
            max_duration,
            limits,
            tick_rate,
            ..
        } = self.settings;
        let seconds = if max_duration > 0.0 {
            max_duration.min(limits.seconds)
        } else {
            limits.seconds
        };
        (seconds * f64::from(tick_rate) + 1e-6).floor()
    }

    /// What a channel has to know of a sample at `at` ticks.
    fn sample_time(&self, at: f64) -> SampleTime {
        let CaptureSettings {
            tick_rate: rate,
            sample_rate,
            ..
        } = self.settings;
        let stride = if sample_rate > 0.0 {
            (f64::from(rate) / sample_rate).round() as u32
        } else {
            1
        };
        SampleTime {
            at,
            before: self.at,
            rate,
            stride: stride.max(1),
            cut: false,
            last_was_cut: false,
        }
    }

    /// How closely a channel of `unit` is kept, and what counts as a jump in it.
    fn precision(&self, unit: ChannelUnit) -> Precision {
        let CaptureSettings {
            space,
            position_tolerance,
            rotation_tolerance,
            ..
        } = self.settings;
        let (tolerance, shortest_jump) = match unit {
            ChannelUnit::Position(unit) => {
                let unit = if unit.is_finite() {
                    unit.clamp(1e-3, 1e3)
                } else {
                    1.0
                };
                // 16 pixels or 64 centimetres, and less in a world that asks for a finer tolerance.
                (
                    position_tolerance / unit,
                    64.0 * position_tolerance.min(space.position_tolerance()) / unit,
                )
            }
            // Most of a right angle, in radians and as a step between quaternions.
            ChannelUnit::Rotation => (
                rotation_tolerance,
                if space == Space::TwoD { 1.2 } else { 0.6 },
            ),
            ChannelUnit::ViewRotation => ((rotation_tolerance / 25.0).max(1e-5), 0.6),
            ChannelUnit::Time => (TIME_TOLERANCE, 0.1),
            ChannelUnit::Scale | ChannelUnit::Plain => (PLAIN_TOLERANCE, 0.25),
        };
        Precision {
            tolerance,
            shortest_jump,
            is_angle: matches!(unit, ChannelUnit::Rotation | ChannelUnit::ViewRotation),
            mirrors: unit == ChannelUnit::Scale,
            is_always_curve: false,
            moves_at_once: self.settings.is_clip
                && matches!(unit, ChannelUnit::Position(_) | ChannelUnit::ViewRotation),
        }
    }
}
