//! What the samplers of all kinds share: what they are told of a node, when they are read, and what
//! they write to.
//!
//! Reading everything of a level for each sample would take longer than the game does. So each
//! object has a [`ReadTurn`], which a [`ReadRota`] hands round, and each [`Sampler`] answers with
//! the [`SamplerPace`] that it needs. All write to one [`SampleOutput`], mostly through a
//! [`LazyChannel`].
//!
//! The price of the turns is that the first change of a property may be seen late, or missed if it
//! is undone before the turn comes. Once a value has been seen to change, it is read for every
//! sample.
//!
//! A *glance* is the recorder's quick look at a clip's 2D or 3D node, which tells whether it has
//! moved or changed its colours without touching its samplers. A *flash* is a change that lasts a
//! moment and emits no signal, such as a tint on being hit.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::HashMap;
use ghost_core::Value;
use ghost_core::ghost::capture::{ChannelId, ChannelUnit, ChannelWriter, Timing};
use ghost_core::scene::channel_name::{UNRECORDED, channel};
use ghost_core::scene::classes::CopyScope;
use ghost_core::value::FloatShape;
use godot::prelude::*;

use crate::engine::gdext::glance::GlancedNode;
use crate::scene::resources::ResourceNamer;
use crate::scene::{ClassInfo, NodeRest, NodeTemplate, PropertyTable};

/// What is recorded of each node.
#[derive(Clone)]
pub(crate) struct NodeOptions {
    /// Which classes count, and whether the run is a clip.
    pub(crate) scope: CopyScope,
    /// The recorder's `auto_detect`. Without it, nothing but bones is looked for.
    pub(crate) detects_looks: bool,
    /// Whether every bone is stored, and not only those that a clip's modifiers pose.
    pub(crate) records_skeletons: bool,
    /// Whether it is for the replay viewer's preview, under which the game must run just as it did.
    pub(crate) is_preview: bool,
    /// The whole names of the channels that the game listed in `properties`. They are stored even
    /// if they never change.
    pub(crate) listed: Vec<String>,
}

/// Whether another node had a node's key before it.
///
/// Nodes that follow one another, such as shots, share a slot and so its channels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Arrival {
    /// None did, so its first values can stand from time 0.
    First,
    /// Its channels may hold the other's values, from which they have to jump.
    Successor,
}

/// A node that has just been given a key.
pub(crate) struct RecordedNode<'a> {
    /// The start of its channels' names.
    pub(crate) key: Rc<str>,
    /// The live one. A sampler that keeps it must reckon with its being freed.
    pub(crate) node: &'a Gd<Node>,
    /// The class of the live node. Its copy may be of an ancestor.
    pub(crate) class: &'a ClassInfo,
    /// The properties that a run may hold of it, which are those of its copy's class.
    pub(crate) table: Rc<PropertyTable>,
    /// What its copy is made from.
    pub(crate) template: &'a NodeTemplate,
    /// Whether it carries a 3D camera or is carried by one, as a weapon in hand is. An error that would
    /// not show elsewhere then moves it across the picture.
    pub(crate) is_near_camera: bool,
    /// How its recorder glances at it. Only a clip's 2D and 3D nodes have this.
    pub(crate) glanced: Option<GlancedNode>,
    pub(crate) options: &'a NodeOptions,
}

impl RecordedNode<'_> {
    /// Whether a clip is being recorded. Otherwise the node is a part of a character.
    pub(crate) fn is_in_clip(&self) -> bool {
        self.options.scope == CopyScope::Scene
    }

    /// What its copy has where nothing is stored.
    pub(crate) fn rest(&self) -> &Rc<NodeRest> {
        &self.template.rest
    }

    /// The node as a `T`, if its class is or extends `T`.
    pub(crate) fn cast<T: Inherits<Node>>(&self) -> Option<Gd<T>> {
        let is_one = self.class.is_a::<T>();
        is_one.then(|| self.node.clone().try_cast().ok())?
    }

    /// The titles of its properties that the game listed.
    pub(crate) fn listed(&self) -> impl Iterator<Item = &str> {
        let names = self.options.listed.iter();
        names.filter_map(|name| name.strip_prefix(&*self.key)?.strip_prefix(':'))
    }
}

/// How much of a node is read for one sample. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ReadTurn {
    /// Only the values that have been seen to change before.
    Changing,
    /// Also those that may change for a moment with no signal to tell of it.
    Flashing,
    /// Also those that games change most.
    Common,
    /// Rare properties too.
    Everything,
    /// Everything, for the first time. It comes again, with [`Arrival::Successor`], when all of a
    /// node's values have to be written anew.
    First(Arrival),
}

/// Which turns a sampler needs.
///
/// A node is read at the fastest pace that any of its samplers asks for, so a sampler may get turns
/// that it did not ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SamplerPace {
    /// Those from [`ReadTurn::Common`] on. It is given one when a glance sees its node flash.
    Idle,
    /// Those of [`ReadTurn::Flashing`] too, as it has what may flash and no glance sees.
    EveryFlash,
    /// Every turn, and so a reading for each sample.
    EverySample,
}

/// Follows one thing, and writes its channels as it changes.
pub(crate) trait Sampler {
    /// Reads as much as `turn` asks for, writes what has changed, and says which turns it needs
    /// next.
    ///
    /// It may run a script's getter, and its node may have been freed.
    fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) -> SamplerPace;

    /// Called when its node has left. It ends whatever the node played, and takes back what the
    /// next node under the same key would not overwrite.
    fn end(&mut self, _out: &mut SampleOutput) {}

    /// Whether it is read before all others on every sample, since it says what they need not read.
    fn leads(&self) -> bool {
        false
    }

    /// Says which of its node's properties are set by animations that will do so on the ghost too,
    /// and so need no reading. Each call replaces the list of the one before.
    fn set_animated(&mut self, _titles: &[String]) {}

    /// Goes on in the same channels with another node as the recorder's target. Only the samplers
    /// from [`NodeKind::run_sampler`](super::NodeKind::run_sampler) are told.
    fn retarget(&mut self, _target: &Gd<Node>) {}

    /// Notes what can be read only within a tick, for the next sample. It runs no script, and is
    /// called only on the samplers that belong to no node.
    fn see_tick(&mut self) {}
}

/// Shares out the reading of many objects among samples, so that a sample's cost stays small.
///
/// It knows objects only by their places in the caller's list. Two stretches go round that list at
/// different speeds, and an object's turn depends on which of them it is in.
#[derive(Default)]
pub(crate) struct ReadRota {
    /// The objects that are looked at for flashes in this sample.
    flashing: Round,
    /// The objects that are read whole in this sample.
    everything: Round,
}

/// A stretch of a list that moves on with each sample.
#[derive(Default)]
struct Round {
    /// The place at which the stretch begins.
    first: usize,
    /// How many objects it has in this sample.
    length: usize,
    /// The length of the whole list, at whose end the stretch wraps round.
    count: usize,
    /// The fraction of an object that earlier samples were due and could not take, below 1.
    owed: f64,
}

impl ReadRota {
    /// How long it takes to look at every object for flashes. A flash of a tenth of a second is
    /// then seen for at least half its length.
    const FLASHING_SECONDS: f64 = 0.05;
    /// The fewest objects that a sample looks at for flashes. In a list no longer than this, that
    /// is all of them.
    const FEWEST_FLASHING: f64 = 16.0;
    /// How long it takes to read every object whole, and so how late the first change of a rare
    /// property may be seen.
    const EVERYTHING_SECONDS: f64 = 2.0;
    /// A list no longer than this is read whole for each sample, if the caller asks for at least
    /// one object a sample.
    const MOST_ALL_WHOLE: usize = 6;

    /// Moves on by a sample of `delta` seconds, among `count` objects.
    ///
    /// `fewest_whole` is the least number that are read whole for each sample. It may be a
    /// fraction: 0.25 is one object in every four samples.
    pub(crate) fn advance(&mut self, count: usize, delta: f64, fewest_whole: f64) {
        let share = |seconds: f64| count as f64 * delta / seconds;
        let flashing = share(Self::FLASHING_SECONDS).ceil();
        self.flashing
            .advance(count, flashing.max(Self::FEWEST_FLASHING));
        let fewest_whole = if count <= Self::MOST_ALL_WHOLE && fewest_whole >= 1.0 {
            count as f64
        } else {
            fewest_whole
        };
        self.everything
            .advance(count, share(Self::EVERYTHING_SECONDS).max(fewest_whole));
    }

    /// The turn of the object at `place` in this sample. It is never [`ReadTurn::Common`], which is
    /// for the caller to give.
    #[inline]
    pub(crate) fn turn(&self, place: usize) -> ReadTurn {
        if self.everything.has(place) {
            ReadTurn::Everything
        } else if self.flashing.has(place) {
            ReadTurn::Flashing
        } else {
            ReadTurn::Changing
        }
    }
}

impl Round {
    /// Moves past the last stretch, and takes `share` more objects. A fraction is carried over.
    fn advance(&mut self, count: usize, share: f64) {
        self.first = (self.first + self.length) % count.max(1);
        let due = self.owed + share;
        (self.length, self.count, self.owed) = ((due as usize).min(count), count, due.fract());
    }

    /// Whether the object at `place` is in the stretch.
    #[inline]
    fn has(&self, place: usize) -> bool {
        let after_first = place.checked_sub(self.first);
        after_first.unwrap_or_else(|| place + self.count - self.first) < self.length
    }
}

/// What every sampler of a recording writes to.
pub(crate) struct SampleOutput {
    /// Collects the changes, until the recording hands them to its capture.
    pub(crate) writer: ChannelWriter,
    /// Turns the resources among values into their names.
    pub(crate) resources: ResourceNamer,
    /// Whether this is the reading of time 0.
    pub(crate) is_start: bool,
    /// Whether a clip ends with this sample, so that nothing can wait for its turn.
    pub(crate) is_thorough: bool,
    /// Seconds since the recording's start.
    pub(crate) time: f64,
    /// Seconds since the last sample. It is 0 at the start, and for a reading within a tick.
    pub(crate) delta: f64,
    /// How far from the last tick towards this one the latest frame was, from 0 to 1. It dates what
    /// moved in `_process`. `None` if there has been no frame since the last tick.
    pub(crate) frame_part: Option<f64>,
    /// For how many seconds a rolling recording keeps the channels of what is gone. `None` if the
    /// recording keeps everything.
    pub(crate) patience: Option<f64>,
    /// For each node, the properties that playing animations set, once for each animation.
    pub(crate) animated: HashMap<InstanceId, Vec<String>>,
    /// The nodes whose entries in `animated` have changed in this sample, some more than once. The
    /// recorder empties it, and tells their samplers.
    pub(crate) newly_animated: Vec<InstanceId>,
    /// The names of what the ghost will lack. [`Self::report`] adds to it.
    pub(crate) unrecorded: Vec<String>,
    /// The bytes that lists, such as a trail's points, have lately taken.
    list_bytes: f64,
}

impl SampleOutput {
    /// `keep_seconds` is 0 unless the recording is a rolling one.
    pub(crate) fn new(writer: ChannelWriter, scope: CopyScope, keep_seconds: f64) -> Self {
        // A second more, as a clip starts at a whole tick and its capture may lag.
        let patience = (keep_seconds > 0.0).then_some(keep_seconds + 1.0);
        Self {
            writer,
            resources: ResourceNamer::new(scope, patience),
            is_start: true,
            is_thorough: false,
            time: 0.0,
            delta: 0.0,
            frame_part: None,
            patience,
            animated: HashMap::default(),
            newly_animated: Vec::new(),
            unrecorded: Vec::new(),
            list_bytes: 0.0,
        }
    }

    /// Begins a sample `delta` seconds after the last.
    pub(crate) fn advance(&mut self, delta: f64) {
        (self.time, self.delta) = (self.time + delta, delta);
        // A rolling recording forgets them at about this rate.
        self.list_bytes *= (-delta / self.patience.unwrap_or(f64::INFINITY)).exp();
    }

    /// Sets the channel of exact values with this whole name, and adds it once `value` is not
    /// `rest`.
    ///
    /// A channel that is added at time 0 has `value` from the start. One that is added later was
    /// `rest` until this sample.
    pub(crate) fn set_step(&mut self, name: &str, rest: Value, value: Value) {
        if self.is_start && self.writer.find(name).is_none() {
            if value != rest {
                self.writer.add(name, ChannelUnit::Plain, Some(rest), value);
            }
        } else {
            self.writer.set_step(name, Some(rest.clone()), &rest, value);
        }
    }

    /// Counts a list that is stored whole with each change. False once such lists have taken so much
    /// that more might end the recording at the limit of a file.
    pub(crate) fn take_list_room(&mut self, bytes: usize) -> bool {
        const MOST_LIST_BYTES: f64 = (8 << 20) as f64;
        let has_room = self.list_bytes < MOST_LIST_BYTES;
        if has_room {
            self.list_bytes += bytes as f64;
        }
        has_room
    }

    /// Like [`Self::take_list_room`], and reports the later part of `name` as missing if there is
    /// no room.
    pub(crate) fn afford_list(&mut self, bytes: usize, name: &str) -> bool {
        let has_room = self.take_list_room(bytes);
        if !has_room {
            self.report(format!("the later part of {name}"));
        }
        has_room
    }

    /// Notes something that the ghost will lack, for its recorder and its player to say.
    ///
    /// The names are stored in a channel, so they reach whoever plays the file. Each is kept once,
    /// and any past the first few are dropped.
    pub(crate) fn report(&mut self, name: String) {
        const MOST_NAMES: usize = 16;
        if self.unrecorded.len() < MOST_NAMES && !self.unrecorded.contains(&name) {
            self.unrecorded.push(name);
            self.set_step(
                UNRECORDED,
                Value::Nil,
                Value::Strings(self.unrecorded.clone()),
            );
        }
    }
}

/// A channel that comes into being only when its value leaves its rest: most of a level never changes.
///
/// It does not compare values: its owner calls [`Self::start`] once, and [`Self::write`] for each
/// change. If an earlier node had the same key, it goes on in that node's channel.
pub(crate) struct LazyChannel {
    key: Rc<str>,
    /// Its name after the colon. Without a key, its whole name.
    title: Cow<'static, str>,
    /// Whether its name is its key, a colon and its title.
    has_key: bool,
    /// Decides how closely a curve follows the values. Changing it after the channel is added has
    /// no effect.
    unit: ChannelUnit,
    /// `None` until it has been added, and for good if a file has no room for it.
    id: Option<ChannelId>,
    /// What the puppet has where nothing is stored. With `None` the channel is always stored.
    pub(crate) rest: Option<Variant>,
}

impl LazyChannel {
    /// The channel `title` of the node or resource `key`. Nothing is added yet.
    pub(crate) fn new(
        key: &Rc<str>,
        title: impl Into<Cow<'static, str>>,
        unit: ChannelUnit,
        rest: Option<Variant>,
    ) -> Self {
        Self {
            key: key.clone(),
            title: title.into(),
            has_key: true,
            unit,
            id: None,
            rest,
        }
    }

    /// A channel that belongs to no node.
    pub(crate) fn without_key(name: String, rest: Variant) -> Self {
        Self {
            has_key: false,
            ..Self::new(&"".into(), name, ChannelUnit::Plain, Some(rest))
        }
    }

    /// Sets the unit to what `unit` gives, unless the channel has been added. Use it for a unit
    /// that is slow to find, just before a write.
    #[inline]
    pub(crate) fn choose_unit(&mut self, unit: impl FnOnce() -> ChannelUnit) {
        if self.id.is_none() {
            self.unit = unit();
        }
    }

    /// Its name after the colon.
    pub(crate) fn title(&self) -> &str {
        &self.title
    }

    /// Its whole name, which is put together anew each time.
    pub(crate) fn name(&self) -> String {
        if self.has_key {
            channel(&self.key, &self.title)
        } else {
            self.title.to_string()
        }
    }

    /// Takes a node's first value, and adds no channel for one that is at rest. Fails if the value
    /// cannot be stored.
    pub(crate) fn start(
        &mut self,
        out: &mut SampleOutput,
        value: &Variant,
        arrival: Arrival,
    ) -> ghost_core::Result<()> {
        let is_at_rest = self.rest.as_ref() == Some(value);
        if is_at_rest && arrival == Arrival::First {
            return Ok(());
        }
        let name = self.name();
        // An earlier node may have left another value in the channel, which even the rest has to
        // overwrite.
        self.id = out.writer.find(&name);
        if is_at_rest && self.id.is_none() {
            return Ok(());
        }
        let value = out.resources.value_of(value)?;
        // With nothing before it under this key, the value can stand from time 0, which saves a
        // change.
        if self.id.is_none() && (out.is_start || arrival == Arrival::First || self.rest.is_none()) {
            let rest = self.rest_value(out);
            self.id = out.writer.add(&name, self.unit, rest, value);
        } else {
            self.write(out, value, Timing::Jump);
        }
        Ok(())
    }

    /// Gives it a value for the next sample, and adds it if this is its first.
    #[inline]
    pub(crate) fn write(&mut self, out: &mut SampleOutput, value: Value, timing: Timing) {
        if self.id.is_none() {
            self.open(out, &value);
        }
        if let Some(id) = self.id {
            out.writer.set(id, value, timing);
        }
    }

    /// Like [`Self::write`] for a vector or a quaternion, without allocating a `Value` for each
    /// sample.
    #[inline]
    pub(crate) fn write_numbers(
        &mut self,
        out: &mut SampleOutput,
        shape: FloatShape,
        numbers: &[f32],
        timing: Timing,
    ) {
        match self.id {
            Some(id) => out.writer.set_numbers(id, shape, numbers, timing),
            None => self.write(out, Value::Floats(shape, numbers.into()), timing),
        }
    }

    /// Finds the channel, or adds it as having been at rest until now.
    fn open(&mut self, out: &mut SampleOutput, value: &Value) {
        let name = self.name();
        self.id = out.writer.find(&name).or_else(|| {
            let rest = self.rest_value(out);
            // Until now it was at rest. With no rest, the first value stands for the time before too.
            let earlier = rest.clone().unwrap_or_else(|| value.clone());
            out.writer.add(&name, self.unit, rest, earlier)
        });
    }

    /// Its rest as a channel's value, if it has one that can be stored.
    fn rest_value(&self, out: &mut SampleOutput) -> Option<Value> {
        out.resources.value_of(self.rest.as_ref()?).ok()
    }
}
