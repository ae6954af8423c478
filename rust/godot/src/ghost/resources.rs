//! Names textures, meshes, materials and scenes in a run, and finds them again.
//!
//! A resource is stored in the first of three ways that fits: by its path; as a description, if it is
//! of a simple class and was made in code; or by its number in a list that only the recording's own
//! `GhostData` has. A file is a stranger's, so a path is followed only if the game has that resource
//! loaded already or allows it.

use std::collections::HashMap;

use ghost_core::Value;
use ghost_core::ghost::layout::is_plain_resource_path;
use godot::classes::{ClassDb, ResourceLoader};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use crate::engine::variant::{to_value, to_variant};

/// The metadata entry of a `GhostData` that holds the resources of its recording.
pub(crate) const KEPT_ENTRY: &str = "_ghost_resources";

/// The classes that are stored as descriptions, with what the engine spends on one.
#[rustfmt::skip]
const DESCRIBED: [(&str, usize); 11] = [
    ("AtlasTexture", 1), ("Gradient", 1), ("CanvasItemMaterial", 1), ("ShaderMaterial", 1),
    ("StandardMaterial3D", 8), ("BoxMesh", 1), ("PlaneMesh", 1), ("QuadMesh", 1),
    ("SphereMesh", 8), ("CapsuleMesh", 8), ("CylinderMesh", 8),
];

/// The start of each property that a description leaves out: these set how much memory it takes.
const UNDESCRIBED: [&str; 7] = [
    "script",
    "resource_",
    "metadata/",
    "subdivide_",
    "radial_segments",
    "rings",
    "next_pass",
];

/// The most resources that one recording keeps alive, and the most cost that one run may ask for.
const MOST_KEPT: usize = 4096;
const MOST_COST: usize = 4096;

/// A mesh holds a material, which holds an atlas, which holds a texture.
const DEEPEST: usize = 3;

/// The scene that a live node is an instance of. It is the game's own, so it may be loaded.
pub(crate) fn scene_of(node: &Gd<Node>) -> Option<Gd<PackedScene>> {
    let path = Some(node.get_scene_file_path()).filter(|path| !path.is_empty())?;
    let mut loader = ResourceLoader::singleton();
    match loader.get_cached_ref(&path) {
        Some(loaded) => loaded.try_cast().ok(),
        None => loader.exists(&path).then(|| try_load(&path).ok())?,
    }
}

/// The scene that a character is told from others by: its own, or the one that it is the body of.
pub(crate) fn skin_path(node: &Gd<Node>) -> String {
    let current = node
        .is_inside_tree()
        .then(|| node.get_tree().get_current_scene())
        .flatten();
    let owner = node
        .get_owner()
        .filter(|owner| Some(owner) != current.as_ref());
    let paths = [Some(node.clone()), owner]
        .into_iter()
        .flatten()
        .map(|node| node.get_scene_file_path().to_string());
    paths
        .into_iter()
        .find(|path| !path.is_empty())
        .unwrap_or_default()
}

/// The recorder's side.
#[derive(Default)]
pub(crate) struct ResourceNamer {
    /// What has been named by number or by path. Holding the latter keeps it loaded for a kill-cam.
    pub(crate) kept: VarArray,
    numbers: HashMap<InstanceId, usize>,
}

impl ResourceNamer {
    /// Any variant as a channel's value, unless it cannot be stored.
    pub(crate) fn value_of(&mut self, variant: &Variant) -> ghost_core::Result<Value> {
        self.value_at(variant, 0)
    }

    fn value_at(&mut self, variant: &Variant, depth: usize) -> ghost_core::Result<Value> {
        let resource = match variant.get_type() {
            VariantType::OBJECT => variant.try_to::<Option<Gd<Resource>>>(),
            _ => return to_value(variant),
        };
        match resource {
            Ok(Some(resource)) => Ok(self.name(&resource, depth)),
            Ok(None) => Ok(Value::Nil),
            Err(_) => to_value(variant),
        }
    }

    fn name(&mut self, resource: &Gd<Resource>, depth: usize) -> Value {
        let (path, class) = (
            resource.get_path().to_string(),
            resource.get_class().to_string(),
        );
        if is_plain_resource_path(&path) {
            self.keep(resource);
            return Value::String(path);
        }
        // An animation makes one of these for its audio tracks, which are played from the animation.
        if class == "AudioStreamPolyphonic" {
            return Value::Nil;
        }
        if depth >= DEEPEST
            || resource.get_script().is_some()
            || DESCRIBED.iter().all(|known| known.0 != class)
        {
            return Value::Int(self.keep(resource));
        }
        let mut pairs = Vec::new();
        for (name, _) in described_properties(resource) {
            let value = resource.get(&name);
            let is_default =
                value == ClassDb::singleton().class_get_property_default_value(&class, &name);
            if !is_default && let Ok(stored) = self.value_at(&value, depth + 1) {
                // An inner resource is told from a text or a number by the array around it.
                let is_resource = value.get_type() == VariantType::OBJECT;
                pairs.push((
                    Value::Name(name),
                    if is_resource {
                        Value::Array(vec![stored])
                    } else {
                        stored
                    },
                ));
            }
        }
        Value::Array(vec![Value::Name(class), Value::Dictionary(pairs)])
    }

    /// Its number, or -1 if there is no more room.
    fn keep(&mut self, resource: &Gd<Resource>) -> i64 {
        if self.kept.len() < MOST_KEPT && !self.numbers.contains_key(&resource.instance_id()) {
            self.numbers.insert(resource.instance_id(), self.kept.len());
            self.kept.push(&resource.to_variant());
        }
        self.numbers
            .get(&resource.instance_id())
            .map_or(-1, |number| *number as i64)
    }
}

/// The player's side, for one run.
pub(crate) struct ResourceFinder {
    allowed: PackedStringArray,
    kept: VarArray,
    made: HashMap<Value, Option<Gd<Resource>>>,
    cost: usize,
}

impl ResourceFinder {
    /// `allowed` holds patterns as `String.match()` takes them.
    pub(crate) fn new(allowed: PackedStringArray, kept: VarArray) -> Self {
        Self {
            allowed,
            kept,
            made: HashMap::new(),
            cost: 0,
        }
    }

    pub(crate) fn allows(&self, path: &str) -> bool {
        let path = GString::from(path);
        self.allowed
            .as_slice()
            .iter()
            .any(|pattern| path.match_glob(pattern))
    }

    /// The resource of `class` that `value` names, if a run may have it.
    pub(crate) fn find(&mut self, value: &Value, class: &str) -> Option<Gd<Resource>> {
        self.find_at(value, class, 0)
    }

    pub(crate) fn find_scene(&mut self, value: &Value) -> Option<Gd<PackedScene>> {
        self.find(value, "PackedScene")?.try_cast().ok()
    }

    /// Counts a resource that a run has the engine make. False once it has asked for too many.
    pub(crate) fn afford(&mut self, cost: usize) -> bool {
        self.cost = self.cost.saturating_add(cost);
        self.cost <= MOST_COST
    }

    fn find_at(&mut self, value: &Value, class: &str, depth: usize) -> Option<Gd<Resource>> {
        let found = match value {
            Value::String(path) => self.load(path, class),
            Value::Int(number) => self.kept.get(usize::try_from(*number).ok()?)?.try_to().ok(),
            Value::Array(description) if depth < DEEPEST => {
                if !self.made.contains_key(value) {
                    let made = self.make(description, depth);
                    self.made.insert(value.clone(), made);
                }
                self.made[value].clone()
            }
            _ => None,
        };
        // A resource's script would run when it is drawn, and a viewport's texture shows the live game.
        found.filter(|found| {
            found.is_class(class)
                && found.get_script().is_none()
                && !found.is_class("ViewportTexture")
        })
    }

    fn load(&mut self, path: &str, class: &str) -> Option<Gd<Resource>> {
        if !is_plain_resource_path(path) {
            return None;
        }
        let mut loader = ResourceLoader::singleton();
        if let Some(loaded) = loader.get_cached_ref(path) {
            return Some(loaded);
        }
        // A resource inside another file is loaded with that file. Asking for a type keeps a wide
        // pattern from loading a script, which would run its static initialisers.
        let (file, kind) = match path.split_once("::") {
            Some((file, _)) if file.ends_with(".tres") || file.ends_with(".res") => {
                (file, "Resource")
            }
            Some((file, _)) => (file, "PackedScene"),
            None => (path, class),
        };
        if !self.allows(file) || !loader.exists_ex(file).type_hint(kind).done() {
            return None;
        }
        let _held_meanwhile = loader.load_ex(file).type_hint(kind).done();
        loader.get_cached_ref(path)
    }

    fn make(&mut self, description: &[Value], depth: usize) -> Option<Gd<Resource>> {
        let [Value::Name(class), Value::Dictionary(pairs)] = description else {
            return None;
        };
        let (class, cost) = DESCRIBED.into_iter().find(|known| known.0 == class)?;
        let classes = ClassDb::singleton();
        let made = (classes.class_exists(class) && self.afford(cost))
            .then(|| classes.instantiate(class))?;
        let mut resource = made.try_to::<Gd<Resource>>().ok()?;
        let mut properties = described_properties(&resource);
        for (name, value) in pairs.iter().take(properties.len() + 64) {
            let name = name.as_str()?;
            // A material shows more properties once the feature that they belong to is on.
            if properties.iter().all(|known| known.0 != name) && self.afford(1) {
                properties = described_properties(&resource);
            }
            let Some((_, info)) = properties.iter().find(|known| known.0 == name) else {
                continue;
            };
            if let Some(value) = self.property_value(value, info, depth)? {
                resource.set(name, &value);
            }
        }
        Some(resource)
    }

    /// The inner `None` skips the property. The outer one means that an inner resource is missing.
    fn property_value(
        &mut self,
        value: &Value,
        info: &VarDictionary,
        depth: usize,
    ) -> Option<Option<Variant>> {
        const LONGEST_LIST: usize = 1024;
        let kind = VariantType::from_ord(info.get_or_nil("type").try_to().unwrap_or(0));
        let hint = info.get_or_nil("hint_string").to_string();
        Some(
            match value {
                Value::Array(inner) if kind == VariantType::OBJECT => match inner.first()? {
                    Value::Nil => None,
                    inner => Some(
                        hint.split(',')
                            .find_map(|class| self.find_at(inner, class, depth + 1))?
                            .to_variant(),
                    ),
                },
                // An enum's hint lists its names, and the engine does not check every setter's range.
                Value::Int(number) if hint.contains(char::is_alphabetic) => {
                    (0..hint.split(',').count() as i64)
                        .contains(number)
                        .then(|| number.to_variant())
                }
                Value::Floats(_, items)
                    if items.len() > LONGEST_LIST || items.iter().any(|item| !item.is_finite()) =>
                {
                    None
                }
                Value::Float(number) if !number.is_finite() => None,
                Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Floats(..) => {
                    Some(to_variant(value))
                }
                _ => None,
            }
            .filter(|value| value.get_type() == kind),
        )
    }
}

fn described_properties(resource: &Gd<Resource>) -> Vec<(String, VarDictionary)> {
    let stored = PropertyUsageFlags::STORAGE.ord() as i64;
    let list = resource.get_property_list();
    list.iter_shared()
        .filter(|info| {
            info.get_or_nil("usage")
                .try_to::<i64>()
                .is_ok_and(|usage| usage & stored != 0)
        })
        .map(|info| (info.get_or_nil("name").to_string(), info))
        .filter(|(name, _)| !UNDESCRIBED.iter().any(|start| name.starts_with(start)))
        .collect()
}
