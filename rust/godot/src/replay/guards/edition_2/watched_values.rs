//! Which values of a node are the game, as opposed to its looks, and their hashes.

use ghost_core::replay::mix;
use godot::classes::{
    AnimatedSprite2D, Camera2D, Camera3D, CollisionObject2D, CollisionObject3D, CpuParticles2D,
    GpuParticles2D, Label, Label3D, Light2D, RichTextLabel, Sprite2D, VisualInstance3D,
};
use godot::prelude::*;

use super::is;
use super::script_traits::KnownScripts;

/// Whether floats, and vectors of them, count in a hash.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fractions {
    Counted,
    /// For cameras and for scripts that read the clock.
    Ignored,
}

/// How far into a value its hash looks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Depth {
    /// Lists and objects count for nothing.
    Surface,
    /// The items of a short list, and the variables of a script's resource, count too.
    OneLevel,
}

/// One value of a node.
#[derive(Debug, Clone)]
pub(super) enum WatchedValue {
    /// That the node is in the tree.
    Existence,
    /// The global transform of something that collides.
    Transform,
    /// The position of a scripted node. Its turning, scaling and fading are taken for looks.
    Position,
    Text,
    Variable {
        name: StringName,
        fractions: Fractions,
    },
}

/// The values to check of a node, with its existence first. None if it only draws or sounds.
pub(super) fn values_of(node: &Gd<Node>, scripts: &mut KnownScripts) -> Vec<WatchedValue> {
    // A camera shakes and lags, and no rule should depend on that.
    let is_camera = is::<Camera2D>(node) || is::<Camera3D>(node);
    let script = scripts.of(node.upcast_ref());
    let reads_clock = script.as_ref().is_some_and(|it| it.reads_clock);
    let mut values = vec![WatchedValue::Existence];
    if is::<CollisionObject2D>(node) || is::<CollisionObject3D>(node) {
        values.push(WatchedValue::Transform);
    } else if script.is_some()
        && (is::<Node2D>(node) || is::<Node3D>(node))
        && !is_camera
        && !(reads_clock && only_draws(node))
    {
        values.push(WatchedValue::Position);
    }
    if is::<Label>(node) || is::<RichTextLabel>(node) || is::<Label3D>(node) {
        values.push(WatchedValue::Text);
    }
    if let Some(script) = script {
        let fractions = if reads_clock || is_camera {
            Fractions::Ignored
        } else {
            Fractions::Counted
        };
        let names = script.variables.iter().cloned();
        values.extend(names.map(|name| WatchedValue::Variable { name, fractions }));
    }
    if values.len() == 1 {
        values.clear();
    }
    values
}

fn only_draws(node: &Gd<Node>) -> bool {
    is::<Sprite2D>(node)
        || is::<AnimatedSprite2D>(node)
        || is::<Light2D>(node)
        || is::<CpuParticles2D>(node)
        || is::<GpuParticles2D>(node)
        || is::<VisualInstance3D>(node)
}

/// How values are turned into hashes at present.
pub(super) struct ValueHasher<'a> {
    pub scripts: &'a mut KnownScripts,
    /// Once typed text has been replaced by stars, only the length of a text is the same.
    pub has_masked_text: bool,
}

impl WatchedValue {
    /// What a desync's key has after the node's path.
    pub fn property(&self) -> Option<String> {
        match self {
            Self::Existence | Self::Transform | Self::Position => None,
            Self::Text => Some("text".into()),
            Self::Variable { name, .. } => Some(name.to_string()),
        }
    }

    /// The value. A variable with `get = method` runs a script.
    pub fn read(&self, node: &Gd<Node>) -> Variant {
        match self {
            Self::Existence => true.to_variant(),
            Self::Transform => node.get("global_transform"),
            Self::Position => node.get("position"),
            Self::Text => node.get("text"),
            Self::Variable { name, .. } => node.get(name),
        }
    }

    pub fn hash(&self, node: &Gd<Node>, hasher: &mut ValueHasher<'_>) -> u64 {
        let floats = |floats: &[f32]| {
            floats
                .iter()
                .fold(0, |hash, it| mix(hash, it.to_bits().into()))
        };
        // Most values are places, so they are read with typed calls.
        match (self, node.clone().try_cast::<Node2D>()) {
            (Self::Existence, _) => 1,
            (Self::Transform, Ok(flat)) => {
                let Transform2D { a, b, origin } = flat.get_global_transform();
                floats([a, b, origin].map(|it| it.to_array()).as_flattened())
            }
            (Self::Transform, Err(solid)) => {
                let Transform3D { basis, origin } = solid.cast::<Node3D>().get_global_transform();
                let [a, b, c] = basis.rows;
                floats([a, b, c, origin].map(|it| it.to_array()).as_flattened())
            }
            (Self::Position, Ok(flat)) => floats(&flat.get_position().to_array()),
            (Self::Position, Err(solid)) => {
                floats(&solid.cast::<Node3D>().get_position().to_array())
            }
            (Self::Text, _) => hasher.text(&self.read(node).to_string()),
            (Self::Variable { fractions, .. }, _) => {
                hasher.variant(&self.read(node), *fractions, Depth::OneLevel)
            }
        }
    }
}

impl ValueHasher<'_> {
    fn text(&self, text: &str) -> u64 {
        // Frame rates, and the engine's running numbers in node names, differ between runs.
        let is_unrepeatable = text.contains('@') || text.to_lowercase().contains("fps");
        match (self.has_masked_text, is_unrepeatable) {
            (true, _) => text.chars().count() as u64,
            (false, true) => 0,
            (false, false) => text.bytes().fold(0, |hash, byte| mix(hash, byte.into())),
        }
    }

    fn variant(&mut self, value: &Variant, fractions: Fractions, depth: Depth) -> u64 {
        use VariantType as Type;
        const LONGEST_READ_LIST: usize = 32;
        match value.get_type() {
            // Larger numbers are instance ids, seeds and times of day.
            Type::INT => u64::from(value.to::<i64>().try_into().map_or(0, i32::cast_unsigned)),
            Type::BOOL | Type::VECTOR2I | Type::VECTOR3I => value.hash_u32().into(),
            Type::FLOAT | Type::VECTOR2 | Type::VECTOR3 if fractions == Fractions::Counted => {
                value.hash_u32().into()
            }
            Type::STRING | Type::STRING_NAME => self.text(&value.to_string()),
            Type::ARRAY if depth == Depth::OneLevel => {
                value.try_to::<AnyArray>().map_or(0, |list| {
                    if list.len() > LONGEST_READ_LIST {
                        return list.len() as u64;
                    }
                    list.iter_shared().fold(list.len() as u64, |hash, item| {
                        mix(
                            hash,
                            self.variant(&item, Fractions::Ignored, Depth::Surface),
                        )
                    })
                })
            }
            Type::DICTIONARY if depth == Depth::OneLevel => {
                value.try_to::<AnyDictionary>().map_or(0, |pairs| {
                    if pairs.len() > LONGEST_READ_LIST {
                        return pairs.len() as u64;
                    }
                    pairs
                        .iter_shared()
                        .fold(pairs.len() as u64, |hash, (_, item)| {
                            mix(
                                hash,
                                self.variant(&item, Fractions::Ignored, Depth::Surface),
                            )
                        })
                })
            }
            Type::OBJECT if depth == Depth::OneLevel => {
                self.script_object(value, fractions).unwrap_or(0)
            }
            _ => 0,
        }
    }

    fn script_object(&mut self, value: &Variant, fractions: Fractions) -> Option<u64> {
        let object = value.try_to::<Gd<RefCounted>>().ok()?;
        let script = self.scripts.of(object.upcast_ref())?;
        let fractions = if script.reads_clock {
            Fractions::Ignored
        } else {
            fractions
        };
        let names = script.variables.iter();
        Some(names.fold(0, |hash, name| {
            mix(
                hash,
                self.variant(&object.get(name), fractions, Depth::Surface),
            )
        }))
    }
}
