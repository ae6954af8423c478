//! The resources that a clip follows: materials, environments, meshes that code made, and the like.
//!
//! Each has a key, and an origin that says what it is. For one that code made, that is a description.
//! For one that the game's files have, it is its path, or else the node and property that hold it. The
//! copy then gets a duplicate of it wherever its scene has the original, so that the clip shows it as
//! it was and changes nothing of the game's. Either way its changes are channels of its properties.

use std::rc::Rc;

use ghost_core::Value;
use ghost_core::ghost::capture::{ChannelUnit, Timing};
use ghost_core::ghost::{Ghost, Track};
use ghost_core::scene::channel_name::{RESOURCE_KEY_PREFIX, RESOURCE_ORIGIN, channel, split};
use ghost_core::scene::classes::{CopyScope, ResourceCopy};
use ghost_core::scene::reader::ChannelReader;
use ghost_core::scene::slots::SlotId;
use godot::classes::{SubViewportContainer, Viewport};
use godot::prelude::*;

use super::properties::{PropertyWatch, ValueDriver};
use super::{
    ApplyPhase, Arrival, Driver, LazyChannel, NodeKind, Posing, ReadRota, ReadTurn, RecordedNode,
    RunBinding, SampleOutput, Sampler, SamplerPace, Takeover,
};
use crate::scene::resources::{CONTENTS, FollowedResource, OriginNeed, contents};
use crate::scene::{
    ClassInfo, Connection, Mailbox, NodeRest, PuppetNode, UnsaidRest, callable, least_shrink,
};

pub(super) struct Resources;

impl NodeKind for Resources {
    fn sampler(&self, node: &RecordedNode, out: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        if node.class.is("SubViewport") {
            out.resources.add_viewport(node.node, node.key.clone());
        }
        None
    }

    fn run_sampler(&self, _: &Gd<Node>, scope: CopyScope) -> Option<Box<dyn Sampler>> {
        (scope == CopyScope::Scene).then(|| Box::<ResourcesSampler>::default() as _)
    }

    /// The engine emits this signal before it gives the container's viewport a new size.
    fn take_over(&self, node: &PuppetNode, _: &mut Takeover) {
        if let Some(mut container) = node.cast::<SubViewportContainer>() {
            let id = container.instance_id();
            let limit = callable(move |_| {
                if let Ok(mut container) = Gd::<SubViewportContainer>::try_from_instance_id(id) {
                    let least = least_shrink(&container.clone().upcast());
                    if container.get_stretch_shrink() < least {
                        container.set_stretch_shrink(least);
                    }
                }
            });
            container.connect("item_rect_changed", &limit);
        }
    }

    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        if binding.target.is_clip()
            && let Some(viewport) = node.cast::<Viewport>()
        {
            binding.resources.add_viewport(&node.key, viewport);
        }
    }

    fn bind_run(&self, binding: &mut RunBinding) {
        if !binding.target.is_clip() {
            return;
        }
        let origins = origins(binding.ghost);
        // Any of them may be inside any other, so all are known before one is made.
        for (key, origin) in &origins {
            binding.channels.claim(key, RESOURCE_ORIGIN);
            if let [Value::Name(_), ..] = origin {
                binding
                    .resources
                    .add_description(key, Value::Array(origin.to_vec()));
            }
        }
        let duplicates: Vec<_> = origins
            .iter()
            .map(|(key, origin)| duplicate(binding, key, origin))
            .collect();
        for ((key, origin), duplicate) in origins.into_iter().zip(duplicates) {
            let resource = match (origin, duplicate) {
                ([_, Value::Dictionary(pairs)], Some(mut own)) => {
                    for (name, inner) in binding.resources.replaced_inside(&own) {
                        own.set(&name, &inner.to_variant());
                    }
                    // What is missing of them stays as the game has it.
                    binding.resources.set_pairs(&mut own, pairs, 0);
                    Some(own)
                }
                ([Value::Name(_), ..], _) if !binding.channels.names(key).is_empty() => binding
                    .resources
                    .find(&Value::NodePath(key.to_owned()), &["Resource"]),
                _ => None,
            };
            if let Some(resource) = resource {
                bind_changes(binding, key, resource);
            }
            // What holds a missing resource is what is named.
            binding.channels.claim_all(key, "");
        }
        for node in binding.nodes.iter().filter(|node| node.is_alive()) {
            for (name, shared) in &node.shared {
                let own = binding.resources.replacement(shared.clone());
                if own != *shared {
                    binding.loans.set(&node.node, &name.to_string(), own);
                }
            }
        }
    }
}

/// The key and the origin of each resource that `ghost` follows.
fn origins(ghost: &Ghost) -> Vec<(&str, &[Value])> {
    /// The channels of any more are named as missing.
    const MOST_ORIGINS: usize = 8192;
    let mut found = Vec::new();
    for channel in ghost.channels() {
        if found.len() < MOST_ORIGINS
            && let (Some((key, RESOURCE_ORIGIN)), Track::Steps(steps)) =
                (split(&channel.name), &channel.track)
            && key.starts_with(RESOURCE_KEY_PREFIX)
            && let Some(Value::Array(origin)) = steps
                .values()
                .iter()
                .find(|it| matches!(it, Value::Array(_)))
        {
            found.push((key, origin.as_slice()));
        }
    }
    found
}

/// The clip's own duplicate of one of the game's resources, unless the game's will do.
fn duplicate(binding: &mut RunBinding, key: &str, origin: &[Value]) -> Option<Gd<Resource>> {
    let [name, Value::Dictionary(pairs)] = origin else {
        return None;
    };
    let shared = match name {
        // One that the game does not have loaded is in no node of the copy, unless a channel names it.
        Value::String(path) => binding.resources.load(path, &["Material"])?,
        Value::NodePath(place) => {
            let (key, property) = split(place)?;
            let node = binding.nodes.iter().find(|node| node.key == key)?;
            node.shared
                .iter()
                .rfind(|(name, _)| *name == property)?
                .1
                .clone()
        }
        _ => return None,
    };
    let class = ClassInfo::of(&shared);
    if class.resource_copy() == ResourceCopy::Named || shared.get_script().is_some() {
        return None;
    }
    let table = class.own_table(CopyScope::Scene);
    let is_as_shared = |(title, value): &(Value, Value)| {
        let property = title.as_str().and_then(|title| table.find(title));
        property.is_none_or(|it| it.decode(value) == Some(shared.get(&it.name)))
    };
    // The game goes on under a clip, and is likely to change its shaders' parameters meanwhile.
    let will_do = binding.channels.names(key).is_empty()
        && !class.is("ShaderMaterial")
        && pairs.iter().all(is_as_shared);
    if will_do || !binding.resources.afford(class.cost()) {
        return None;
    }
    let own = shared.duplicate_resource();
    binding.resources.replace(&shared, own.clone());
    binding.resources.replace(&own, own.clone());
    Some(own)
}

/// Adds the drivers of a resource that is the clip's own.
fn bind_changes(binding: &mut RunBinding, key: &str, resource: Gd<Resource>) {
    let class = ClassInfo::of(&resource);
    let (table, owner) = (
        class.own_table(CopyScope::Scene),
        format!("a {}", class.name()),
    );
    let reader = binding.channels.claim(key, CONTENTS);
    let values = reader
        .iter()
        .flat_map(|reader| reader.values(binding.ghost));
    // Only one of them is in the engine at a time.
    let cost = values.clone().map(contents::cost).max().unwrap_or(0);
    let mut inner = Vec::new();
    if let Some(reader) = reader.clone()
        && binding.resources.afford(cost)
    {
        for value in values {
            find_inner_resources(binding, value, &mut inner);
        }
        binding.add(ContentsDriver {
            resource: resource.clone(),
            reader,
            inner,
            shown: None,
        });
    }
    let mut titles = binding.channels.names(key);
    titles.sort_by_key(|title| table.place_of(title).unwrap_or(usize::MAX));
    for property in titles.into_iter().filter_map(|title| table.find(title)) {
        if let Some(reader) = binding.channels.claim(key, &property.title) {
            let mut driver = ValueDriver::of_resource(&resource, property, reader);
            // An animation may have a track that leads into it.
            driver.mark_animated();
            driver.add_to(binding, key, &owner);
        }
    }
}

/// Finds the materials and textures in `contents`, as nothing is loaded once playback has begun. Each
/// is alone in an array, two levels down.
fn find_inner_resources(
    binding: &mut RunBinding,
    contents: &Value,
    found: &mut Vec<(Value, Variant)>,
) {
    fn items(value: &Value) -> &[Value] {
        if let Value::Array(items) = value {
            items
        } else {
            &[]
        }
    }
    const MOST_INNER: usize = 1024;
    for wrapped in items(contents)
        .iter()
        .flat_map(items)
        .filter(|it| items(it).len() == 1)
    {
        if found.len() < MOST_INNER
            && found.iter().all(|known| known.0 != *wrapped)
            && let Some(inner) =
                binding
                    .resources
                    .find_inner(wrapped, &["Material", "Texture2D"], 0)
        {
            found.push((wrapped.clone(), inner));
        }
    }
}

/// Gives a resource the surfaces, pixels or points that its channel has.
struct ContentsDriver {
    resource: Gd<Resource>,
    reader: ChannelReader,
    /// The resources that the channel's values name.
    inner: Vec<(Value, Variant)>,
    shown: Option<usize>,
}

impl Driver for ContentsDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::Sheets]
    }

    fn apply(&mut self, _: ApplyPhase, pose: &mut Posing) {
        let index = self.reader.index(pose.ghost, pose.tick);
        if std::mem::replace(&mut self.shown, index) != index
            && let Some(index) = index
        {
            let mut find = |wrapped: &Value, _: &str| {
                let found = self.inner.iter().find(|known| known.0 == *wrapped);
                Some(found.map(|known| known.1.clone()).unwrap_or_default())
            };
            contents::write(
                &self.resource,
                &self.reader.values(pose.ghost)[index],
                &mut find,
            );
        }
    }
}

/// Follows every resource that the clip's namer gives a key.
#[derive(Default)]
struct ResourcesSampler {
    /// By slot.
    watches: Vec<Option<ResourceWatch>>,
    rota: ReadRota,
    /// The slots whose resources have said that they changed.
    changed: Mailbox<SlotId>,
}

/// Follows one resource, without keeping it alive.
struct ResourceWatch {
    id: InstanceId,
    key: Rc<str>,
    /// Its origin, until that has been written.
    origin: Option<Value>,
    properties: PropertyWatch,
    pace: SamplerPace,
    contents: Option<ContentsWatch>,
    /// Whether it has emitted `changed` since its contents were last read.
    has_changed: bool,
    _connection: Connection,
}

/// Surfaces, pixels or points. Each change stores them whole, so large ones are read less often.
struct ContentsWatch {
    channel: LazyChannel,
    /// What they were at first, until they change.
    first: Option<Value>,
    next_time: f64,
}

impl ResourcesSampler {
    fn start(&mut self, out: &mut SampleOutput, followed: FollowedResource) {
        let FollowedResource {
            slot,
            key,
            resource,
            origin,
            need,
        } = followed;
        let class = ClassInfo::of(&resource);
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
            has_changed: has_had_resource,
            origin: Some(origin),
            _connection: Connection::new(&resource, "changed", move |_| {
                let mut changed = changed.open();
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
        /// One resource has as many properties as several nodes.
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

    /// Returns false if they have to wait for a later sample.
    fn read_contents(&mut self, out: &mut SampleOutput) -> bool {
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
