//! Making a ghost from samples. The recorder and `ghost import` both come through here.
//!
//! The builder holds an encoder for each channel, and keeps count of what the finished ghost will
//! weigh. So a recording that would pass a file's limits ends at that tick, and what it has can
//! still be saved.

use foldhash::HashMap;

use super::curve::Approach;
use super::encode::{BLOCK, CurveEncoder, FitEffort};
use super::layout::{SCENE, scene_place};
use super::pose::RootChannels;
use super::tail::holding_at;
use super::{Channel, CurveKind, Ghost, GhostEvent, Steps, Track};
use crate::header::last_tick;
use crate::{Error, Limits, Result, Value};

/// What a channel adds to the weight before it has any sample.
const CHANNEL_WEIGHT: usize = 512;

/// A curve of one [`GhostBuilder`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CurveId(usize);

/// A channel of steps of one [`GhostBuilder`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StepsId(usize);

/// Takes samples in order of time and compresses them as they come, so that finishing is quick and
/// memory follows the size of the result.
///
/// A call that fails changes nothing. After [`Error::Limit`], [`finish`](Self::finish) at the last
/// whole tick still gives a ghost that can be saved.
#[derive(Debug)]
pub struct GhostBuilder {
    /// Ticks a second.
    tick_rate: u32,
    limits: Limits,
    /// Every channel that has not been removed.
    names: HashMap<String, ChannelPlace>,
    /// The places of removed channels, for later ones to take.
    free_curves: Vec<usize>,
    free_steps: Vec<usize>,
    /// How many channels there have been, which orders the next.
    channels_made: usize,
    /// By their [`CurveId`]s.
    curves: Vec<NamedChannel<CurveEncoder>>,
    /// By their [`StepsId`]s.
    steps: Vec<NamedChannel<StepsEncoder>>,
    /// In the order in which they came, which need not be that of their ticks.
    events: Vec<GhostEvent>,
    /// The latest that any channel has a sample for.
    latest_tick: u32,
    /// How many samples of a new curve are fitted at a time.
    block_size: usize,
    /// For the samples that are left at the end.
    last_effort: FitEffort,
    /// An upper bound on the bytes in a file, and on half the memory to read it.
    weight: usize,
}

/// Where a channel is in the builder's list of curves or of steps.
#[derive(Debug, Clone, Copy)]
enum ChannelPlace {
    Curve(usize),
    Steps(usize),
}

/// An encoder, with what the finished ghost needs to know of it.
#[derive(Debug)]
struct NamedChannel<T> {
    /// Its place in the finished ghost, since places in the builder are used again.
    order: usize,
    name: String,
    encoder: T,
}

/// Stores each distinct value once, and each change as that value's number.
#[derive(Debug, Default)]
struct StepsEncoder {
    /// The number of each distinct value.
    indices: HashMap<Value, u32>,
    /// The latest value, so that repeating it takes no look-up.
    current: Option<Value>,
    /// Each change as its tick and its value's number.
    changes: Vec<(u32, u32)>,
    /// The last tick that it was given a value for, changed or not.
    latest_tick: u32,
}

impl GhostBuilder {
    /// An empty ghost of `tick_rate` ticks a second.
    pub fn new(tick_rate: u32, limits: &Limits) -> Result<Self> {
        if !(1..=Limits::TICK_RATE).contains(&tick_rate) {
            let most = Limits::TICK_RATE;
            return Err(invalid(format!(
                "a tick rate of {tick_rate} is not from 1 to {most}"
            )));
        }
        Ok(Self {
            tick_rate,
            limits: *limits,
            names: HashMap::default(),
            free_curves: Vec::new(),
            free_steps: Vec::new(),
            channels_made: 0,
            curves: Vec::new(),
            steps: Vec::new(),
            events: Vec::new(),
            latest_tick: 0,
            block_size: BLOCK,
            last_effort: FitEffort::Smallest,
            weight: 0,
        })
    }

    /// Fits the curves that are added from now on in short blocks. Files are a little larger, and
    /// [`finish`](Self::finish) has a fifth as much left to do.
    pub(super) fn use_short_blocks(&mut self) {
        self.block_size = 96;
    }

    /// Has [`finish`](Self::finish) take a tenth of the time, for a somewhat larger end of each curve.
    pub(super) fn hurry(&mut self) {
        self.last_effort = FitEffort::Quickest;
        for curve in &mut self.curves {
            curve.encoder.stop_fitting();
        }
    }

    /// A copy that is right from `tick` on, and holds little of what came before. Its ghost is of
    /// use only once it has been cut at `tick` or later.
    pub(super) fn since(&self, tick: u32) -> Self {
        let curves: Vec<_> = self
            .curves
            .iter()
            .map(|curve| curve.with(curve.encoder.since(tick)))
            .collect();
        let steps: Vec<_> = self
            .steps
            .iter()
            .map(|steps| steps.with(steps.encoder.since(tick)))
            .collect();
        let events: Vec<_> = self
            .events
            .iter()
            .filter(|event| event.tick >= tick)
            .cloned()
            .collect();
        let value_weight = |value: &Value| value.weight(&self.limits).unwrap_or(0);
        let weights = (self
            .names
            .keys()
            .map(|name| CHANNEL_WEIGHT + 2 * name.len()))
        .chain(curves.iter().map(|curve| curve.encoder.weight()))
        .chain(
            steps
                .iter()
                .map(|steps| 2 * size_of_val(steps.encoder.changes.as_slice())),
        )
        .chain(
            steps
                .iter()
                .flat_map(|steps| steps.encoder.indices.keys().map(value_weight)),
        )
        .chain(events.iter().map(|event| {
            2 * (size_of::<GhostEvent>() + event.name.len()) + value_weight(&event.value)
        }));
        Self {
            weight: weights.sum(),
            names: self.names.clone(),
            free_curves: self.free_curves.clone(),
            free_steps: self.free_steps.clone(),
            curves,
            steps,
            events,
            ..*self
        }
    }

    /// Adds a curve that stays within `tolerance` (radians for angles) of each sample. It may be
    /// added in mid-run. One that gets no sample is left out.
    pub fn add_curve(&mut self, name: &str, kind: CurveKind, tolerance: f64) -> Result<CurveId> {
        let encoder = CurveEncoder::new(kind, tolerance, self.curves.len(), self.block_size)
            .map_err(|cause| invalid(format!("channel {name:?}: {cause}")))?;
        let named = self.name(name, encoder)?;
        let place = put(&mut self.curves, &mut self.free_curves, named);
        self.names
            .insert(name.to_owned(), ChannelPlace::Curve(place));
        Ok(CurveId(place))
    }

    /// Adds a channel of exact values. One that gets no value is left out.
    pub fn add_steps(&mut self, name: &str) -> Result<StepsId> {
        let named = self.name(name, StepsEncoder::default())?;
        let place = put(&mut self.steps, &mut self.free_steps, named);
        self.names
            .insert(name.to_owned(), ChannelPlace::Steps(place));
        Ok(StepsId(place))
    }

    /// Drops a channel with all its samples, if there is one. Its id must not be used again.
    pub(super) fn remove(&mut self, name: &str) {
        // A channel with no sample is left out of the ghost.
        match self.names.remove(name) {
            Some(ChannelPlace::Curve(place)) => {
                self.curves[place].encoder.clear();
                self.free_curves.push(place);
            }
            Some(ChannelPlace::Steps(place)) => {
                self.steps[place].encoder.changes.clear();
                self.steps[place].encoder.indices.clear();
                self.free_steps.push(place);
            }
            None => {}
        }
    }

    /// Adds a sample of [`CurveKind::width`] numbers. Ticks must rise, and may skip.
    pub fn push_curve(
        &mut self,
        id: CurveId,
        tick: u32,
        sample: &[f64],
        approach: Approach,
    ) -> Result<()> {
        self.check(tick, 0)?;
        let NamedChannel { name, encoder, .. } = &mut self.curves[id.0];
        let before = encoder.weight();
        encoder
            .push(tick, sample, approach)
            .map_err(|cause| invalid(format!("channel {name:?}: {cause}")))?;
        self.weight = self.weight - before + encoder.weight();
        self.latest_tick = self.latest_tick.max(tick);
        Ok(())
    }

    /// Sets the value from `tick` on. Ticks must not fall; the last value of a tick counts.
    /// Repeating the current value costs one comparison.
    pub fn push_step(&mut self, id: StepsId, tick: u32, value: &Value) -> Result<()> {
        let NamedChannel { name, encoder, .. } = &self.steps[id.0];
        if tick < encoder.latest_tick {
            return Err(invalid(format!(
                "channel {name:?}: tick {tick} is out of order"
            )));
        }
        let changed = encoder.current.as_ref() != Some(value);
        let weight = match changed {
            false => 0,
            true if encoder.indices.contains_key(value) => 2 * size_of::<(u32, u32)>(),
            true => 2 * size_of::<(u32, u32)>() + value.weight(&self.limits)?,
        };
        self.check(tick, weight)?;
        self.weight += weight;
        self.latest_tick = self.latest_tick.max(tick);
        let encoder = &mut self.steps[id.0].encoder;
        encoder.latest_tick = tick;
        if changed {
            encoder.change(tick, value);
        }
        Ok(())
    }

    /// Adds an event. Events of one tick keep their order.
    pub fn push_event(&mut self, tick: u32, name: &str, value: Value) -> Result<()> {
        let weight = 2 * (size_of::<GhostEvent>() + name.len()) + value.weight(&self.limits)?;
        self.check(tick, weight)?;
        self.weight += weight;
        self.events.push(GhostEvent {
            tick,
            name: name.to_owned(),
            value,
        });
        Ok(())
    }

    /// The ghost, `duration` seconds long. Its last tick is the first at or after that time, and
    /// shows the pose at the end: no sample may be later, and later events are moved onto it.
    pub fn finish(self, duration: f64) -> Result<Ghost> {
        if duration.is_nan() || duration < 0.0 {
            return Err(invalid(format!(
                "a duration of {duration} seconds is impossible"
            )));
        }
        self.limits.check_seconds(duration)?;
        let end = last_tick(duration, self.tick_rate);
        if self.latest_tick > end {
            let tick = self.latest_tick;
            return Err(invalid(format!(
                "tick {tick} is after the end, at tick {end}"
            )));
        }
        let curves = self.curves.into_iter().map(
            |NamedChannel {
                 order,
                 name,
                 encoder,
             }| {
                (
                    order,
                    name,
                    encoder.finish(self.last_effort).map(Track::Curve),
                )
            },
        );
        let steps = self.steps.into_iter().map(
            |NamedChannel {
                 order,
                 name,
                 encoder,
             }| { (order, name, encoder.finish().map(Track::Steps)) },
        );
        let mut tracks: Vec<_> = curves.chain(steps).collect();
        tracks.sort_by_key(|(order, ..)| *order);
        let mut channels: Vec<Channel> = tracks
            .into_iter()
            .filter_map(|(_, name, track)| {
                Some(Channel {
                    name,
                    track: track?,
                })
            })
            .collect();
        // Only from its own place can a file move the scene's path to its header.
        if let Some(index) = channels.iter().position(|channel| channel.name == SCENE) {
            let scene = channels.remove(index);
            channels.insert(scene_place(&channels), scene);
        }

        let mut events = self.events;
        events
            .iter_mut()
            .for_each(|event| event.tick = event.tick.min(end));
        events.sort_by_key(|event| event.tick);
        let root = RootChannels::find(&channels).map_err(|error| invalid(error.to_string()))?;
        Ok(Ghost {
            tick_rate: self.tick_rate,
            duration,
            channels,
            events,
            root,
        })
    }

    /// Counts a new channel against the limits, and gives it its order. Fails if the name is taken.
    fn name<T>(&mut self, name: &str, encoder: T) -> Result<NamedChannel<T>> {
        self.limits.check_channels(self.names.len() as u64 + 1)?;
        let weight = CHANNEL_WEIGHT + 2 * name.len();
        self.check(0, weight)?;
        if self.names.contains_key(name) {
            return Err(invalid(format!("there are two channels named {name:?}")));
        }
        self.weight += weight;
        self.channels_made += 1;
        Ok(NamedChannel {
            order: self.channels_made,
            name: name.to_owned(),
            encoder,
        })
    }

    /// An eighth of each size limit is kept for the header and for what one more sample adds.
    #[inline]
    fn check(&self, tick: u32, added: usize) -> Result<()> {
        self.limits
            .check_seconds(f64::from(tick) / f64::from(self.tick_rate))?;
        let needed = self.weight.saturating_add(added).saturating_mul(8) / 7;
        self.limits.check_file_bytes(needed as u64)?;
        crate::Budget::new(&self.limits).charge(needed.saturating_mul(2))
    }
}

impl<T> NamedChannel<T> {
    /// The same channel with another encoder.
    fn with(&self, encoder: T) -> Self {
        Self {
            order: self.order,
            name: self.name.clone(),
            encoder,
        }
    }
}

impl StepsEncoder {
    /// A copy with the change that holds at `tick` and those after it.
    fn since(&self, tick: u32) -> Self {
        let mut values = vec![&Value::Nil; self.indices.len()];
        for (value, index) in &self.indices {
            values[*index as usize] = value;
        }
        let mut changes = self.changes[holding_at(&self.changes, tick, |it| it.0)..].to_vec();
        let (mut indices, mut numbers) = (HashMap::default(), vec![None; values.len()]);
        for (_, index) in &mut changes {
            let old = *index as usize;
            *index = *numbers[old].get_or_insert_with(|| {
                let number = indices.len() as u32;
                indices.insert(values[old].clone(), number);
                number
            });
        }
        Self {
            indices,
            // A channel that has been removed has no value.
            current: changes.last().and(self.current.clone()),
            changes,
            latest_tick: self.latest_tick,
        }
    }

    /// Stores a change. It replaces an earlier one of the same tick.
    fn change(&mut self, tick: u32, value: &Value) {
        let next = self.indices.len() as u32;
        let index = match self.indices.get(value) {
            Some(&index) => index,
            None => *self.indices.entry(value.clone()).or_insert(next),
        };
        self.changes.pop_if(|change| change.0 == tick);
        if self.changes.last().is_none_or(|change| change.1 != index) {
            self.changes.push((tick, index));
        }
        self.current = Some(value.clone());
    }

    /// Numbers the values by first use, without those that a later value of their tick replaced.
    fn finish(mut self) -> Option<Steps> {
        let mut unused = vec![None; self.indices.len()];
        for (value, index) in self.indices {
            unused[index as usize] = Some(value);
        }
        let mut numbers = vec![0; unused.len()];
        let mut values = Vec::new();
        for (_, index) in &mut self.changes {
            if let Some(value) = unused[*index as usize].take() {
                numbers[*index as usize] = values.len() as u32;
                values.push(value);
            }
            *index = numbers[*index as usize];
        }
        self.changes.shrink_to_fit();
        (!values.is_empty()).then_some(Steps {
            values,
            changes: self.changes,
        })
    }
}

/// Puts `item` in a free place of `items`, or at their end, and returns where.
pub(super) fn put<T>(items: &mut Vec<T>, free: &mut Vec<usize>, item: T) -> usize {
    match free.pop() {
        Some(place) => {
            items[place] = item;
            place
        }
        None => {
            items.push(item);
            items.len() - 1
        }
    }
}

/// The error for a call that no ghost can come of.
fn invalid(cause: String) -> Error {
    Error::Invalid(cause)
}
