//! The recorder's side: turns resources into values.
//!
//! A ghost names a resource anew each time that it is met. A clip remembers each name, and leaves
//! those that may change in [`ResourceNamer::newly_followed`] for its sampler of resources.
//!
//! A name is one of these:
//!
//! - a `Value::String`, which is a path;
//! - a `Value::Array`, which is a description, a viewport's picture or the default font;
//! - a `Value::NodePath`, which is the key of a resource that a clip follows;
//! - a `Value::Int`, which is a place in [`ResourceNamer::kept`] and means nothing in a saved file.

use std::rc::Rc;

use foldhash::HashMap;
use ghost_core::Value;
use ghost_core::ghost::layout::{NodeRecipe, is_plain_resource_path};
use ghost_core::scene::channel_name::{RESOURCE_KEY_PREFIX, channel};
use ghost_core::scene::classes::{CopyScope, ResourceCopy};
use ghost_core::scene::cost::{Allowance, DEEPEST_RESOURCE, MOST_BULK_BYTES};
use ghost_core::scene::slots::{ROOT_SLOT, SlotId, SlotTable};
use godot::classes::{ThemeDb, Viewport, ViewportTexture};
use godot::prelude::*;

use super::{CONTENTS, DEFAULT_FONT, VIEWPORT_TEXTURE, contents, shared};
use crate::engine::spatial::find_node;
use crate::engine::variant::to_value;
use crate::scene::{ClassInfo, ShownProperty};

/// The most resources that one recording keeps alive.
const MOST_KEPT: usize = 4096;

/// A scene's `MultiMesh` of more instances than this is taken to be as its file has it. A smaller one
/// is stored, as games fill theirs when a level starts.
const MOST_INSTANCES_OF_SCENES: i64 = 1024;

/// When a followed resource's origin is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum OriginNeed {
    /// A player needs it even if the resource never changes.
    AtOnce,
    /// Only when the resource gets a channel.
    OnceChanged,
}

/// A resource that has been given a key, for a sampler to follow from now on.
pub(crate) struct FollowedResource {
    /// To be given back with [`ResourceNamer::release`] once the resource is gone.
    pub(crate) slot: SlotId,
    /// The start of its channels' names.
    pub(crate) key: Rc<str>,
    pub(crate) resource: Gd<Resource>,
    /// What its origin channel is to hold: a description, or the game's name for it with its state.
    pub(crate) origin: Value,
    pub(crate) need: OriginNeed,
}

/// Names the resources of one recording.
pub(crate) struct ResourceNamer {
    scope: CopyScope,
    /// What has been named by number or by path. Holding the latter keeps it loaded for a kill-cam.
    pub(crate) kept: VarArray,
    /// Where each resource is in `kept`.
    numbers: HashMap<InstanceId, usize>,
    /// What a clip calls each resource that it has met.
    names: HashMap<InstanceId, Value>,
    /// One for each followed resource, so that its key can pass to a like one when it is gone.
    slots: SlotTable<()>,
    /// Numbers the keys, so that none is ever used for another sort of resource.
    keys_made: usize,
    /// The resources that have got a key since this was last emptied.
    pub(crate) newly_followed: Vec<FollowedResource>,
    /// The recorded viewports, with their keys.
    viewports: HashMap<InstanceId, Rc<str>>,
    /// What meshes and images may still take. A rolling recording gets back what it forgets.
    pub(crate) bulk_bytes: Allowance,
    /// The classes of the resources that a file of the recording will lack.
    pub(crate) unsaveable: Vec<String>,
}

impl ResourceNamer {
    /// `patience` is for how many seconds the key of a resource that is gone is kept. With `None`,
    /// as in a recording that is not a rolling one, none is ever dropped.
    pub(crate) fn new(scope: CopyScope, patience: Option<f64>) -> Self {
        Self {
            scope,
            kept: VarArray::new(),
            numbers: HashMap::default(),
            names: HashMap::default(),
            slots: SlotTable::new((), patience),
            keys_made: 0,
            newly_followed: Vec::new(),
            viewports: HashMap::default(),
            bulk_bytes: Allowance::new(MOST_BULK_BYTES),
            unsaveable: Vec::new(),
        }
    }

    /// Any variant as a channel's value, with a resource as its name. It fails for what no file can
    /// hold, such as a node or a callable.
    ///
    /// In a clip, naming a resource for the first time also has it followed.
    pub(crate) fn value_of(&mut self, variant: &Variant) -> ghost_core::Result<Value> {
        self.value_at(variant, 0)
    }

    /// Says that a copy has its own viewport in the place of this one.
    pub(crate) fn add_viewport(&mut self, viewport: &Gd<Node>, key: Rc<str>) {
        self.viewports.retain(|id, _| id.lookup_validity());
        self.viewports.insert(viewport.instance_id(), key);
    }

    /// Has a clip follow a resource that the node `key` has in `property` from its scene, and that
    /// no channel would otherwise name.
    ///
    /// Returns whether the property needs a channel all the same. That is so if the resource is
    /// described, as the copy then gets one that is made anew. Always false for a ghost.
    pub(crate) fn notice(&mut self, variant: &Variant, key: &str, property: &str) -> bool {
        if self.scope != CopyScope::Scene {
            return false;
        }
        // A thousand nodes may share it, and a cast is slow.
        if let Some(name) = variant
            .object_id_unchecked()
            .and_then(|id| self.names.get(&id))
        {
            return matches!(name, Value::NodePath(_));
        }
        let Ok(resource) = variant.try_to::<Gd<Resource>>() else {
            return false;
        };
        let id = resource.instance_id();
        let (class, path) = (ClassInfo::of(&resource), resource.get_path().to_string());
        if is_always_described(&resource, &class) {
            return true;
        }
        if is_plain_resource_path(&path) {
            self.name(&resource, 0);
        // One with no plain path is found again by the node and the property that hold it.
        } else if !self.numbers.contains_key(&id) {
            // A scene that was packed in memory has resources with no path, which its copy shares.
            let number = self.keep(&resource);
            self.names.insert(id, Value::Int(number));
            self.follow_shared(
                &resource,
                &class,
                Value::NodePath(channel(key, property)),
                0,
            );
        }
        false
    }

    /// Frees the slot of a resource that is gone, so that its key can pass to one that is just like
    /// it.
    pub(crate) fn release(&mut self, slot: SlotId, resource: InstanceId) {
        self.names.remove(&resource);
        self.slots.vacate(slot);
    }

    /// Ends the sample at `time`, and returns the keys that a rolling recording has no more use
    /// for. The caller removes their channels.
    pub(crate) fn end_sample(&mut self, time: f64) -> Vec<String> {
        let dropped = self.slots.end_sample(time).into_iter();
        let forget = |slot: SlotId| {
            let slot = &mut self.slots[slot];
            if let Some(NodeRecipe::Scene(origin)) = slot.recipe.take() {
                self.bulk_bytes
                    .give_back(contents::bytes_in_description(&origin));
            }
            slot.key.clone()
        };
        dropped.map(forget).collect()
    }

    /// Names a resource that lies inside another. The name is alone in an array, which tells a path
    /// from a text and a kept resource's number from an int.
    pub(super) fn inner_value(&mut self, variant: &Variant, depth: usize) -> Value {
        Value::Array(vec![self.value_at(variant, depth + 1).unwrap_or_default()])
    }

    /// [`Self::value_of`] for a value that lies `depth` levels inside resources.
    fn value_at(&mut self, variant: &Variant, depth: usize) -> ghost_core::Result<Value> {
        if variant.get_type() != VariantType::OBJECT {
            return to_value(variant);
        }
        match variant.try_to::<Option<Gd<Resource>>>() {
            Ok(Some(resource)) => Ok(self.name(&resource, depth)),
            Ok(None) => Ok(Value::Nil),
            Err(_) => to_value(variant),
        }
    }

    /// Its path, its description or its key, or else its number, with which no file can find it.
    fn name(&mut self, resource: &Gd<Resource>, depth: usize) -> Value {
        let id = resource.instance_id();
        if let Some(name) = self.names.get(&id) {
            return name.clone();
        }
        let (class, path) = (ClassInfo::of(resource), resource.get_path().to_string());
        let is_clip = self.scope == CopyScope::Scene;
        if is_plain_resource_path(&path) && !(is_clip && is_always_described(resource, &class)) {
            self.keep(resource);
            let name = Value::String(path);
            if is_clip {
                self.names.insert(id, name.clone());
                self.follow_shared(resource, &class, name.clone(), depth);
            }
            return name;
        }
        if class.is("Font")
            && ThemeDb::singleton()
                .get_fallback_font()
                .map(Gd::upcast)
                .as_ref()
                == Some(resource)
        {
            return Value::Array(vec![Value::Name(DEFAULT_FONT.into())]);
        }
        // An animation makes one of these for its audio tracks, which are played from the animation.
        if class.is("AudioStreamPolyphonic") {
            return Value::Nil;
        }
        let description = match resource.clone().try_cast::<ViewportTexture>() {
            Ok(texture) => match self.viewport_key(&texture) {
                Some(key) => {
                    return Value::Array(vec![
                        Value::Name(VIEWPORT_TEXTURE.into()),
                        Value::NodePath(key),
                    ]);
                }
                None => None,
            },
            Err(_) => self.describe(resource, &class, depth),
        };
        match description {
            Some(description) if is_clip => {
                let name = Value::NodePath(self.follow(resource, description, OriginNeed::AtOnce));
                self.names.insert(id, name.clone());
                name
            }
            Some(description) => description,
            None => {
                if !self.unsaveable.iter().any(|known| known == class.name()) {
                    self.unsaveable.push(class.name().to_owned());
                }
                Value::Int(self.keep(resource))
            }
        }
    }

    /// A description: the class, and the contents and properties that differ from a new object's.
    ///
    /// `None` if a player could not make the resource from one: its class is not described in this
    /// scope, it has a script, it lies too deep, or it is too large.
    fn describe(
        &mut self,
        resource: &Gd<Resource>,
        class: &ClassInfo,
        depth: usize,
    ) -> Option<Value> {
        let is_described = match class.resource_copy() {
            ResourceCopy::Named => false,
            ResourceCopy::Described | ResourceCopy::AlwaysDescribed => true,
            ResourceCopy::Bulky => self.scope == CopyScope::Scene,
        };
        if !is_described || depth >= DEEPEST_RESOURCE || resource.get_script().is_some() {
            return None;
        }
        let mut pairs = Vec::new();
        if contents::has_contents(class) {
            let contents = contents::read(resource, self, depth)?;
            if !self.bulk_bytes.afford(contents::bytes(&contents)) {
                return None;
            }
            // They come first, as properties such as a curve's limits refer to them.
            pairs.push((Value::Name(CONTENTS.into()), contents));
        }
        let table = class.own_table(CopyScope::Scene);
        // A mesh's materials are among its contents.
        let listed = if class.is("Mesh") {
            Vec::new()
        } else {
            table.listed_by(&resource.clone().upcast())
        };
        for property in table.properties.iter().chain(listed.iter().map(|it| &it.0)) {
            let variant = resource.get(&property.name);
            if variant != property.default {
                let pair = self.pair(property, &variant, depth)?;
                // A player would leave it out, so the resource is better kept whole.
                if !matches!(pair.1, Value::Array(_)) && property.decode(&pair.1).is_none() {
                    return None;
                }
                pairs.push(pair);
            }
        }
        // Its surfaces are stored as arrays, which only an `ArrayMesh` can be given.
        let made = if class.is("ImmediateMesh") {
            "ArrayMesh"
        } else {
            class.name()
        };
        Some(Value::Array(vec![
            Value::Name(made.into()),
            Value::Dictionary(pairs),
        ]))
    }

    /// The entry of a description for a property with this value. `None` if no file can hold the
    /// value.
    pub(super) fn pair(
        &mut self,
        property: &ShownProperty,
        variant: &Variant,
        depth: usize,
    ) -> Option<(Value, Value)> {
        let value = match variant.get_type() {
            VariantType::OBJECT => self.inner_value(variant, depth),
            _ => to_value(variant).ok()?,
        };
        Some((Value::Name(property.title.clone()), value))
    }

    /// Follows a resource that a copy has from the game. Its origin is `name` and its [`shared`] state.
    fn follow_shared(
        &mut self,
        resource: &Gd<Resource>,
        class: &ClassInfo,
        name: Value,
        depth: usize,
    ) {
        if class.resource_copy() == ResourceCopy::Named
            || depth >= DEEPEST_RESOURCE
            || resource.get_script().is_some()
        {
            return;
        }
        let (state, need) = match shared::read(resource, class, self, depth) {
            Some(state) => (state, OriginNeed::AtOnce),
            None => (Vec::new(), OriginNeed::OnceChanged),
        };
        self.follow(
            resource,
            Value::Array(vec![name, Value::Dictionary(state)]),
            need,
        );
    }

    /// Gives `resource` a key, and queues it for the sampler. The key is that of one which had the
    /// same origin and is gone, or else a new one.
    fn follow(&mut self, resource: &Gd<Resource>, origin: Value, need: OriginNeed) -> String {
        // The table of slots is made for nodes, and matches them by recipes. Here one only wraps
        // the origin.
        let recipe = NodeRecipe::Scene(origin.clone());
        let slot = match self.slots.find_vacant(ROOT_SLOT, &recipe) {
            Some(slot) => {
                // The clip has this description already, so what `describe` charged for it is not
                // spent.
                self.bulk_bytes
                    .give_back(contents::bytes_in_description(&origin));
                slot
            }
            None => {
                self.keys_made += 1;
                let key = format!("{RESOURCE_KEY_PREFIX}{}", self.keys_made);
                self.slots.add(ROOT_SLOT, key, Some(recipe), ())
            }
        };
        self.slots.occupy(slot);
        let key = self.slots[slot].key.clone();
        self.newly_followed.push(FollowedResource {
            slot,
            key: key.as_str().into(),
            resource: resource.clone(),
            origin,
            need,
        });
        key
    }

    /// The key of the viewport that `texture` is the picture of, if that is a recorded one.
    ///
    /// A texture from a scene has the path of its viewport. One from `get_texture()` has none, so
    /// each viewport is asked for its own.
    fn viewport_key(&self, texture: &Gd<ViewportTexture>) -> Option<String> {
        let path = texture.get_viewport_path_in_scene();
        let by_path = texture
            .get_local_scene()
            .and_then(|scene| find_node(&scene, &path));
        let is_its = |id: &InstanceId| match &by_path {
            Some(viewport) => viewport.instance_id() == *id,
            None => Gd::<Viewport>::try_from_instance_id(*id)
                .is_ok_and(|viewport| viewport.get_texture().as_ref() == Some(texture)),
        };
        let (_, key) = self.viewports.iter().find(|(id, _)| is_its(id))?;
        Some(key.to_string())
    }

    /// Holds `resource` for as long as the recording lasts, and gives its place in `kept`. That is
    /// -1, which no player finds, once there are [`MOST_KEPT`].
    fn keep(&mut self, resource: &Gd<Resource>) -> i64 {
        if self.kept.len() < MOST_KEPT && !self.numbers.contains_key(&resource.instance_id()) {
            self.numbers.insert(resource.instance_id(), self.kept.len());
            self.kept.push(&resource.to_variant());
        }
        let number = self.numbers.get(&resource.instance_id());
        number.map_or(-1, |number| *number as i64)
    }
}

/// Whether a clip stores a description of it although it has a path, since games change or fill
/// such resources as a level starts.
fn is_always_described(resource: &Gd<Resource>, class: &ClassInfo) -> bool {
    let instances = || resource.get("instance_count").try_to().unwrap_or(0);
    let is_wanted = class.resource_copy() == ResourceCopy::AlwaysDescribed
        || class.is("ImmediateMesh")
        || (class.is("MultiMesh") && MOST_INSTANCES_OF_SCENES >= instances());
    is_wanted && resource.get_script().is_none()
}
