//! Follows each resource that a clip's namer has given a key, for as long as the game keeps it.
//!
//! A resource's properties are watched as a node's are. Most resources emit `changed`, which has
//! them read whole at once. When one has been freed, its key is given back for the next that is
//! like it.
//!
//! Nothing tells that a resource has been freed. That is noticed in its turn, by looking its id up.

use std::rc::Rc;

use foldhash::HashSet;
use ghost_core::Value;
use ghost_core::ghost::capture::{ChannelUnit, Timing};
use ghost_core::scene::channel_name::{RESOURCE_ORIGIN, channel};
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::shader;
use ghost_core::scene::slots::SlotId;
use godot::classes::{ResourceLoader, ShaderMaterial};
use godot::prelude::*;

use crate::kinds::properties::PropertyWatch;
use crate::kinds::{Arrival, LazyChannel, ReadRota, ReadTurn, SampleOutput, Sampler, SamplerPace};
use crate::scene::resources::{CONTENTS, FollowedResource, OriginNeed, contents};
use crate::scene::{ClassInfo, Connection, Mailbox, NodeRest, UnsaidRest};

/// Follows every resource that the clip's namer gives a key.
#[derive(Default)]
pub(super) struct ResourcesSampler {
    /// Indexed by the resource's slot. `None` where the resource is gone.
    watches: Vec<Option<ResourceWatch>>,
    /// Resources take their turns apart from the nodes.
    rota: ReadRota,
    /// The slots whose resources have said that they changed.
    changed: Mailbox<SlotId>,
    /// The shaders whose code has been searched for `TIME`, so that each is searched once.
    shaders: HashSet<InstanceId>,
}

/// Follows one resource, without keeping it alive.
struct ResourceWatch {
    id: InstanceId,
    key: Rc<str>,
    /// Its origin, until that has been written.
    origin: Option<Value>,
    properties: PropertyWatch,
    /// What `properties` asked for at its last reading.
    pace: SamplerPace,
    /// `None` for a class that has nothing but properties.
    contents: Option<ContentsWatch>,
    /// Whether it has emitted `changed` since its contents were last read. It stays true while they
    /// have to wait.
    has_changed: bool,
    /// To its `changed` signal.
    _connection: Connection,
}

/// Surfaces, pixels or points. Each change stores them whole, so large ones are read less often.
struct ContentsWatch {
    channel: LazyChannel,
    /// What its description holds, so that contents which are still the same get no channel. `None`
    /// if it has no description, and once the channel has been added.
    first: Option<Value>,
    /// The time before which they are not read again, in seconds of the recording.
    next_time: f64,
}

impl ResourcesSampler {
    /// Names the shader of `material` if it moves with the engine's clock, which a clip cannot set.
    fn report_time(&mut self, out: &mut SampleOutput, material: &Gd<ShaderMaterial>) {
        if let Some(shader) = material.get_shader()
            && self.shaders.insert(shader.instance_id())
            && reads_time(&shader.clone().upcast(), 0)
        {
            out.report(match shader.get_path().to_string().as_str() {
                "" => "the TIME of a shader that was made in code".to_owned(),
                path => format!("the TIME of {path}"),
            });
        }
    }

    /// Reads a resource for the first time, and watches it from then on.
    fn start(&mut self, out: &mut SampleOutput, followed: FollowedResource) {
        let FollowedResource {
            slot,
            key,
            resource,
            origin,
            need,
        } = followed;
        let class = ClassInfo::of(&resource);
        if class.is("ShaderMaterial") {
            self.report_time(out, &resource.clone().cast());
        }
        let changed = self.changed.clone();
        let has_had_resource = out.writer.names_of(&key).next().is_some();
        let arrival = if has_had_resource {
            Arrival::Successor
        } else {
            Arrival::First
        };
        let mut watch = ResourceWatch {
            id: resource.instance_id(),
            properties: PropertyWatch::new(
                &resource,
                &key,
                class.own_table(CopyScope::Scene),
                NodeRest::unsaid(UnsaidRest::AsFound),
            ),
            pace: SamplerPace::Idle,
            contents: contents::has_contents(&class).then(|| ContentsWatch {
                channel: LazyChannel::new(&key, CONTENTS, ChannelUnit::Plain, None),
                first: contents::in_description(&origin).cloned(),
                next_time: 0.0,
            }),
            // The last resource under this key may have left other contents in the channel.
            has_changed: has_had_resource,
            origin: Some(origin),
            _connection: Connection::new(&resource, "changed", move |_| {
                let mut changed = changed.open();
                // The list is bounded, as the signal goes on coming while a recording stands still.
                if changed.last() != Some(&slot) && changed.len() < 1 << 16 {
                    changed.push(slot);
                }
            }),
            key,
        };
        if need == OriginNeed::AtOnce {
            watch.write_origin(out);
        }
        watch.pace = watch.properties.read(out, ReadTurn::First(arrival));
        if self.watches.len() <= slot {
            self.watches.resize_with(slot + 1, || None);
        }
        self.watches[slot] = Some(watch);
    }
}

impl Sampler for ResourcesSampler {
    fn read(&mut self, out: &mut SampleOutput, _: ReadTurn) -> SamplerPace {
        /// The fewest resources that a sample reads whole. It is less than for a level's nodes, as
        /// one resource has as many properties as several of those.
        const FEWEST_WHOLE: f64 = 0.25;
        for slot in self.changed.take() {
            if let Some(Some(watch)) = self.watches.get_mut(slot) {
                watch.has_changed = true;
            }
        }
        self.rota
            .advance(self.watches.len(), out.delta, FEWEST_WHOLE);
        let least_turn = if out.is_thorough {
            ReadTurn::Flashing
        } else {
            ReadTurn::Changing
        };
        for (slot, place) in self.watches.iter_mut().enumerate() {
            let Some(watch) = place else { continue };
            let turn = self.rota.turn(slot).max(least_turn);
            if turn > ReadTurn::Changing && !watch.id.lookup_validity() {
                out.set_step(
                    &channel(&watch.key, RESOURCE_ORIGIN),
                    Value::Bool(false),
                    Value::Bool(false),
                );
                out.resources.release(slot, watch.id);
                *place = None;
            } else if turn > ReadTurn::Changing
                || watch.has_changed
                || watch.pace == SamplerPace::EverySample
            {
                watch.read(out, turn);
            }
        }
        // Looking at one finds those inside it.
        while let Some(followed) = out.resources.newly_followed.pop() {
            self.start(out, followed);
        }
        let dropped = out.resources.end_sample(out.time);
        out.writer.remove(dropped.iter().map(String::as_str));
        SamplerPace::EverySample
    }
}

impl ResourceWatch {
    /// Reads its changes. Its origin is written once it has any channel.
    fn read(&mut self, out: &mut SampleOutput, mut turn: ReadTurn) {
        if self.has_changed {
            turn = ReadTurn::Everything;
            self.has_changed = !self.read_contents(out);
            self.properties.read_list(out, turn);
        }
        self.pace = self.properties.read(out, turn);
        if self.origin.is_some()
            && (self.pace == SamplerPace::EverySample || turn == ReadTurn::Everything)
            && out.writer.names_of(&self.key).next().is_some()
        {
            self.write_origin(out);
        }
    }

    /// Reads the contents, and writes them unless they are still those of the description. Returns
    /// false if they have to wait for a later sample.
    fn read_contents(&mut self, out: &mut SampleOutput) -> bool {
        /// How fast one resource's contents may be read. After a megabyte, the next reading is four
        /// seconds later.
        const BYTES_PER_SECOND: f64 = (256 << 10) as f64;
        let (Some(watch), Ok(resource)) = (&mut self.contents, Gd::try_from_instance_id(self.id))
        else {
            return true;
        };
        if out.time < watch.next_time {
            return false;
        }
        let name = format!(
            "a {} that changes",
            ClassInfo::of::<Resource>(&resource).name()
        );
        let Some(now) = contents::read(&resource, &mut out.resources, 0) else {
            out.report(name);
            return true;
        };
        let bytes = contents::bytes(&now);
        watch.next_time = out.time + bytes as f64 / BYTES_PER_SECOND;
        let is_inherited = out.writer.find(&watch.channel.name()).is_some();
        if (watch.first.as_ref() != Some(&now) || is_inherited) && out.afford_list(bytes, &name) {
            // What one of the game's files held at first is not known, and nil leaves it as it is.
            if !is_inherited {
                let first = watch.first.take().unwrap_or_default();
                out.writer
                    .add(&watch.channel.name(), ChannelUnit::Plain, None, first);
            }
            watch.channel.write(out, now, Timing::Jump);
        }
        true
    }

    /// Stores what the resource is, from this sample on. It does nothing the second time.
    fn write_origin(&mut self, out: &mut SampleOutput) {
        if let Some(origin) = self.origin.take() {
            out.set_step(
                &channel(&self.key, RESOURCE_ORIGIN),
                Value::Bool(false),
                origin,
            );
        }
    }
}

/// Whether a shader, or a file that it includes, reads the engine's clock.
///
/// Only includes that are loaded are looked at. `depth` is how many includes have led to `file`.
fn reads_time(file: &Gd<Resource>, depth: usize) -> bool {
    /// Files may include one another in a ring.
    const DEEPEST_INCLUDE: usize = 4;
    let code = file.get("code").to_string();
    let includes_one = |path: &String| {
        let path = GString::from(path);
        let beside = || file.get_path().get_base_dir().path_join(&path);
        let path = if path.is_absolute_path() {
            path.clone()
        } else {
            beside()
        };
        let included = ResourceLoader::singleton().get_cached_ref(&path.simplify_path());
        included.is_some_and(|included| reads_time(&included, depth + 1))
    };
    shader::reads_time(&code)
        || (depth < DEEPEST_INCLUDE && shader::included_paths(&code).iter().any(includes_one))
}
