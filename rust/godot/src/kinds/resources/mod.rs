//! The resources that a clip follows: materials, environments, meshes that code made, and the like.
//!
//! Each has a key, and an origin that says what it is. For one that code made, that is a description.
//! For one that the game's files have, it is its path, or else the node and property that hold it. The
//! copy then gets a duplicate of it wherever its scene has the original, so that the clip shows it as
//! it was and changes nothing of the game's. Either way its changes are channels of its properties.
//!
//! This file plays them, and [`sampler`] records them.

mod sampler;

use ghost_core::Value;
use ghost_core::ghost::{Ghost, Track};
use ghost_core::scene::channel_name::{RESOURCE_KEY_PREFIX, RESOURCE_ORIGIN, split};
use ghost_core::scene::classes::{CopyScope, ResourceCopy};
use ghost_core::scene::reader::ChannelReader;
use godot::classes::{SubViewportContainer, Viewport};
use godot::prelude::*;

use super::properties::ValueDriver;
use super::{
    ApplyPhase, Driver, NodeKind, Posing, RecordedNode, RunBinding, SampleOutput, Sampler, Takeover,
};
use crate::scene::resources::shared::{self, Likeness, SharedState};
use crate::scene::resources::{CONTENTS, contents};
use crate::scene::{ClassInfo, PuppetNode, callable, least_shrink};
use sampler::ResourcesSampler;

/// The kind of a clip's resources. It binds first, so that they are there when others name them.
pub(super) struct Resources;

impl NodeKind for Resources {
    /// No node gets a sampler. It only notes the keys of viewports, whose pictures a texture may
    /// be.
    fn sampler(&self, node: &RecordedNode, out: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        if node.class.is("SubViewport") {
            out.resources.add_viewport(node.node, node.key.clone());
        }
        None
    }

    fn run_sampler(&self, _: &Gd<Node>, scope: CopyScope) -> Option<Box<dyn Sampler>> {
        (scope == CopyScope::Scene).then(|| Box::<ResourcesSampler>::default() as _)
    }

    /// Keeps a container from stretching its viewport to a size that would take too much memory.
    ///
    /// The engine emits `item_rect_changed` before it gives the viewport a new size, so the shrink
    /// is raised in time.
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

    fn binds_every(&self, class: &ClassInfo) -> bool {
        class.is("Viewport")
    }

    /// Notes the copy's viewports, so that a texture which is the picture of one can be found.
    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        if binding.target.is_clip()
            && let Some(viewport) = node.cast::<Viewport>()
        {
            binding.resources.add_viewport(&node.key, viewport);
        }
    }

    /// Makes the clip's own resources, adds their drivers, and puts them in the places of the
    /// game's.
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
        // All duplicates come first, so that each finds those inside it.
        let duplicates: Vec<_> = origins
            .iter()
            .map(|(key, origin)| duplicate(binding, key, origin))
            .collect();
        for ((key, origin), duplicate) in origins.into_iter().zip(duplicates) {
            let resource = match (origin, duplicate) {
                (_, Some((mut own, differences))) => {
                    for (name, inner) in binding.resources.replaced_inside(&own) {
                        own.set(&name, &inner.to_variant());
                    }
                    binding.resources.set_differences(&mut own, &differences);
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
            // The other channels are claimed so that the key is not reported as a lost node. A
            // missing resource is reported by the property that holds it.
            binding.channels.claim_all(key, "");
        }
        // The copy is kept for the next clip, so the game's resources have to be given back to it.
        for node in binding.nodes {
            for (name, shared) in &node.shared {
                if let Some(own) = binding.resources.other_than(shared)
                    && node.is_alive()
                {
                    binding.loans.set(&node.node, &name.to_string(), own);
                }
            }
        }
    }
}

/// The key and the origin of each resource that `ghost` follows.
///
/// An origin channel is `false` while nothing has the key, and its first array is taken for the
/// origin.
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

/// The clip's own duplicate of one of the game's resources, with what has to be set on it, unless
/// the game's will do.
///
/// `None` also for an origin that is a description, and where the game's resource cannot be found
/// or the run cannot afford the duplicate.
fn duplicate(
    binding: &mut RunBinding,
    key: &str,
    origin: &[Value],
) -> Option<(Gd<Resource>, SharedState)> {
    let [name, Value::Dictionary(pairs)] = origin else {
        return None;
    };
    let shared = match name {
        // One that the game does not have loaded is in no node of the copy, unless a channel names it.
        Value::String(path) => binding.resources.load(path, &["Material"])?,
        Value::NodePath(place) => {
            let (key, property) = split(place)?;
            let node = binding.find_node(key)?;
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
    let has_changes = !binding.channels.names(key).is_empty();
    let differences = match shared::compare(&shared, &class, pairs) {
        Likeness::Differs(differences) => differences,
        // With changes of its own, the game's is expected to have moved on.
        Likeness::Lost if !has_changes => {
            let path = shared.get_path();
            binding
                .channels
                .report(format!("what the game had made of {path}"));
            return None;
        }
        Likeness::Same | Likeness::Lost => Vec::new(),
    };
    // The game goes on under a clip, and is likely to change its shaders' parameters meanwhile.
    let will_do = !has_changes && differences.is_empty() && !class.is("ShaderMaterial");
    if will_do || !binding.resources.afford(class.cost()) {
        return None;
    }
    let own = shared.duplicate_resource();
    binding.resources.replace(&shared, own.clone());
    // The duplicate stands for itself, so that it is not duplicated again for what it holds.
    binding.resources.replace(&own, own.clone());
    Some((own, differences))
}

/// Adds the drivers of a resource that is the clip's own.
///
/// Contents that the run cannot afford get no driver.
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
    // The table's order is the one in which properties have to be set.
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
    const MOST_INNER: usize = 1024;
    for wrapped in contents
        .items()
        .iter()
        .flat_map(Value::items)
        .filter(|it| it.items().len() == 1)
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
    /// The clip's own.
    resource: Gd<Resource>,
    reader: ChannelReader,
    /// The resources that the channel's values name, each with its name as it is stored. One that
    /// is not here is played as no resource.
    inner: Vec<(Value, Variant)>,
    /// The index of the value that it has been given. Writing builds all the contents anew, so it
    /// is done only when this changes.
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
