//! What holds a value, and how such values are compared and merged.
//!
//! Arrays, dictionaries and objects are shared by reference, and a game may hold one in several
//! places. So a holder covers one level only: a variable that holds a dictionary is one holder, the
//! inside of that dictionary is another, and so on. Putting each back by itself leaves every
//! reference of the game's pointing where it did.

use godot::classes::ConfigFile;
use godot::prelude::*;

use crate::engine::gdext::interception::without_stand_ins;
use crate::engine::gdext::variant_identity::{container_address, stored_type};

/// What happens when a holder is given a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Writing {
    /// Nothing that the game can notice.
    Silent,
    /// A script's setter runs.
    BySetter,
    /// The engine acts on it.
    ByEngine,
}

/// What makes an array, a dictionary or an object the very same one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Address {
    /// The address of the engine's shared data, which is unique only while the container lives.
    Container(usize),
    Object(InstanceId),
}

impl Address {
    /// `None` for a value of any other type. A packed array counts as a plain value.
    pub fn of(value: &Variant) -> Option<Self> {
        match stored_type(value) {
            VariantType::OBJECT => value.object_id_unchecked().map(Self::Object),
            VariantType::ARRAY | VariantType::DICTIONARY => {
                container_address(value).map(Self::Container)
            }
            _ => None,
        }
    }
}

/// Where a value is kept.
#[derive(Clone)]
pub(super) enum Holder {
    /// A variable or a property of an object, which may be freed at any time.
    Property {
        object: InstanceId,
        name: StringName,
        writing: Writing,
    },
    /// The inside of an array or a dictionary. Its value is a shallow copy.
    Items(Variant),
    /// The inside of a `ConfigFile`. Its value is a dictionary whose keys are a section and a key.
    Config(Gd<ConfigFile>),
}

impl Holder {
    pub fn property(object: &Gd<Object>, name: StringName, writing: Writing) -> Self {
        let object = object.instance_id();
        Self::Property {
            object,
            name,
            writing,
        }
    }

    /// Whether the game can notice a [`write`](Self::write), and how.
    pub fn writing(&self) -> Writing {
        match self {
            Self::Property { writing, .. } => *writing,
            Self::Items(_) | Self::Config(_) => Writing::Silent,
        }
    }

    /// Its value, which later changes of the holder do not reach. `None` if its object is gone, or
    /// if it is a read-only container, which nothing can change. Reading a property can run a
    /// getter.
    pub fn read(&self) -> Option<Variant> {
        match self {
            Self::Property {
                object,
                name,
                writing,
            } => {
                let object = Gd::<Object>::try_from_instance_id(*object).ok()?;
                Some(match writing {
                    // The replay's record of what the game asked has no entry for our question.
                    Writing::ByEngine => without_stand_ins(|| object.get(name)),
                    _ => own_copy(object.get(name)),
                })
            }
            Self::Items(items) if items.call("is_read_only", &[]).booleanize() => None,
            Self::Items(items) => Some(items.call("duplicate", &[])),
            Self::Config(config) => {
                let mut values = VarDictionary::new();
                for section in config.get_sections().as_slice() {
                    for key in config.get_section_keys(section).as_slice() {
                        let both = PackedStringArray::from([section.clone(), key.clone()]);
                        values.set(&both, &config.get_value(section, key));
                    }
                }
                Some(values.to_variant())
            }
        }
    }

    /// Gives it a value that [`read`](Self::read) has given. A container is changed in place, for
    /// all who hold it. It can run a setter, and does nothing if the object is gone.
    pub fn write(&self, value: &Variant) {
        match self {
            Self::Property { object, name, .. } => {
                if let Ok(mut object) = Gd::<Object>::try_from_instance_id(*object) {
                    object.set(name, &own_copy(value.clone()));
                }
            }
            Self::Items(items) if items.call("is_read_only", &[]).booleanize() => {}
            Self::Items(items) => _ = items.call("assign", std::slice::from_ref(value)),
            Self::Config(config) => {
                let mut config = config.clone();
                config.clear();
                for (both, value) in value.to::<AnyDictionary>().iter_shared() {
                    if let [section, key] = both.to::<PackedStringArray>().as_slice() {
                        config.set_value(section, key, &value);
                    }
                }
            }
        }
    }

    /// Whether two of its values are equal. A property's are compared by identity, and the copies
    /// of a container's inside by their content.
    pub fn is_equal(&self, one: &Variant, other: &Variant) -> bool {
        match self {
            Self::Property { .. } => is_same(one, other),
            // To the engine, two containers that have a NaN in them differ.
            Self::Items(_) | Self::Config(_) => one == other || have_same_items(one, other),
        }
    }
}

/// Copies a packed array, which is changed in place and has no holder of its own. Any other value
/// is returned as it is.
fn own_copy(value: Variant) -> Variant {
    if container_address(&value).is_some() && Address::of(&value).is_none() {
        value.call("duplicate", &[])
    } else {
        value
    }
}

/// Whether two values are equal, where a container or an object has to be the very same one.
pub(super) fn is_same(one: &Variant, other: &Variant) -> bool {
    match (Address::of(one), Address::of(other)) {
        (None, None) => one == other || is_same_nan(one, other),
        (one, other) => one == other,
    }
}

/// Whether both have a NaN in them, which equals nothing, and are otherwise the same. The engine
/// gives every NaN one hash.
fn is_same_nan(one: &Variant, other: &Variant) -> bool {
    #[expect(clippy::eq_op, reason = "only a value with a NaN differs from itself")]
    let has_nan = |value: &Variant| value != value;
    stored_type(one) == stored_type(other)
        && has_nan(one)
        && has_nan(other)
        && one.hash_u32() == other.hash_u32()
}

fn have_same_items(one: &Variant, other: &Variant) -> bool {
    let (one, other) = (items_of(one), items_of(other));
    one.len() == other.len() && one.iter().zip(&other).all(|(a, b)| is_same(a, b))
}

/// The items of an array, or the keys and the values of a dictionary.
pub(super) fn items_of(value: &Variant) -> Vec<Variant> {
    match stored_type(value) {
        VariantType::ARRAY => value.to::<AnyArray>().iter_shared().collect(),
        VariantType::DICTIONARY => {
            let pairs = value.to::<AnyDictionary>();
            pairs.iter_shared().flat_map(<[Variant; 2]>::from).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether the value, or an item of it, is a node, a freed object or a way to call one.
pub(super) fn holds_nodes(value: &Variant) -> bool {
    let is_node = |value: &Variant| match value.object_id_unchecked() {
        Some(id) => Gd::<Object>::try_from_instance_id(id).map_or(true, |it| it.is_class("Node")),
        None => matches!(
            stored_type(value),
            VariantType::CALLABLE | VariantType::SIGNAL
        ),
    };
    is_node(value) || items_of(value).iter().any(is_node)
}

/// A copy of `other` with the changes that turned `before` into `now`.
///
/// Games keep their settings and their progress in one dictionary, so a dictionary's changes are
/// made key by key. An array is replaced whole.
pub(super) fn with_changes(other: &Variant, before: &Variant, now: &Variant) -> Variant {
    let (Ok(before), Ok(now)) = (
        before.try_to::<AnyDictionary>(),
        now.try_to::<AnyDictionary>(),
    ) else {
        return now.clone();
    };
    let changed = other.call("duplicate", &[]);
    for (key, _) in before.iter_shared() {
        if !now.contains_key(&key) {
            changed.call("erase", &[key]);
        }
    }
    for (key, value) in now.iter_shared() {
        if !before.get(&key).is_some_and(|old| is_same(&old, &value)) {
            changed.call("set", &[key, value]);
        }
    }
    changed
}
