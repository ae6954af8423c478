//! The state of a resource that a copy shares with the game's files, as a recording finds it.
//!
//! A game may have changed it before the recording began, and the engine cannot tell. So a clip holds
//! all the settings of each, and a player compares them with what it has. Of one that is too large for
//! that, a clip holds a checksum, by which a player can at least name it.
//!
//! [`read`] is the recorder's half and [`compare`] the player's. The player sets what differs on a
//! duplicate, and never on the game's own resource.

use ghost_core::Value;
use ghost_core::scene::classes::{CopyScope, ResourceCopy};
use godot::classes::{ArrayMesh, SpriteFrames, Texture2D};
use godot::prelude::*;

use super::{CONTENTS, ResourceFinder, ResourceNamer, contents};
use crate::engine::variant::{to_value, to_variant};
use crate::scene::{ClassInfo, ShownProperty};

/// In a state, the name of the checksum that stands for all of it.
const CHECKSUM: &str = "@checksum";

/// A curve whose points take more bytes than this is stored without them.
const MOST_POINT_BYTES: usize = 4096;

/// Pairs of a property's title and its value, for those that differ from the class's defaults. It
/// may also have a curve's points under [`CONTENTS`], or nothing but a [`CHECKSUM`].
pub(crate) type SharedState = Vec<(Value, Value)>;

/// How a player's own resource stands to the one that was recorded.
pub(crate) enum Likeness {
    /// As far as the clip can tell.
    Same,
    /// Setting these would make it the same.
    Differs(SharedState),
    /// Only the checksum tells that it is not.
    Lost,
}

/// The state of `resource`, which lies `depth` levels inside others.
///
/// A bulky one that is no small curve gets only a checksum, or `None` if it is not
/// [hand-made](is_hand_made).
pub(super) fn read(
    resource: &Gd<Resource>,
    class: &ClassInfo,
    namer: &mut ResourceNamer,
    depth: usize,
) -> Option<SharedState> {
    let points =
        contents::read_points(resource).filter(|it| contents::bytes(it) <= MOST_POINT_BYTES);
    if class.resource_copy() == ResourceCopy::Bulky && points.is_none() {
        let checksum = || vec![(Value::Name(CHECKSUM.into()), checksum(resource, class))];
        return is_hand_made(resource).then(checksum);
    }
    let mut state: SharedState = Vec::new();
    state.extend(points.map(|points| (Value::Name(CONTENTS.into()), points)));
    let has_file = !resource.get_path().is_empty();
    for_each_property(resource, class, |property, variant| {
        // What a scene in memory holds has no name, and the copy has it in any case.
        if variant != property.default && (has_file || variant.get_type() != VariantType::OBJECT) {
            state.extend(namer.pair(property, &variant, depth));
        }
    });
    Some(state)
}

/// Compares `resource` with the `state` that a clip has of it.
///
/// `state` is a file's, and its values are checked only when they are set.
pub(crate) fn compare(
    resource: &Gd<Resource>,
    class: &ClassInfo,
    state: &[(Value, Value)],
) -> Likeness {
    let stored = |title: &str| state.iter().find(|pair| pair.0.as_str() == Some(title));
    if let Some((_, recorded)) = stored(CHECKSUM) {
        let is_same = *recorded == checksum(resource, class);
        return if is_same {
            Likeness::Same
        } else {
            Likeness::Lost
        };
    }
    // A large one has no state if it was imported, and is taken to be as it is.
    if class.resource_copy() == ResourceCopy::Bulky && stored(CONTENTS).is_none() {
        return Likeness::Same;
    }
    let mut differences: SharedState = Vec::new();
    let points =
        stored(CONTENTS).filter(|pair| contents::read_points(resource).as_ref() != Some(&pair.1));
    differences.extend(points.cloned());
    let has_file = !resource.get_path().is_empty();
    for_each_property(resource, class, |property, own| {
        let is_resource = own.get_type() == VariantType::OBJECT;
        let recorded = match stored(&property.title) {
            Some((_, recorded)) if is_named_by(&own, recorded) => return,
            Some((_, recorded)) => recorded.clone(),
            // A state leaves out what was at its default, so a missing entry stands for that.
            None if own == property.default || (is_resource && !has_file) => return,
            None if is_resource => Value::Array(vec![Value::Nil]),
            None => to_value(&property.default).unwrap_or_default(),
        };
        differences.push((Value::Name(property.title.clone()), recorded));
    });
    if differences.is_empty() {
        Likeness::Same
    } else {
        Likeness::Differs(differences)
    }
}

impl ResourceFinder {
    /// Sets each of `differences` that can be had. The others stay as the game has them.
    pub(crate) fn set_differences(
        &mut self,
        resource: &mut Gd<Resource>,
        differences: &[(Value, Value)],
    ) {
        // One at a time, as `set_pairs` gives up at the first inner resource that is missing.
        for difference in differences {
            self.set_pairs(resource, std::slice::from_ref(difference), 0);
        }
    }
}

/// Whether `recorded` is the plain value `own`, or the path of the resource `own`.
fn is_named_by(own: &Variant, recorded: &Value) -> bool {
    match (own.try_to::<Gd<Resource>>(), recorded.items()) {
        (Ok(own), [Value::String(path)]) => own.get_path() == path.as_str(),
        _ => to_value(own).as_ref() == Ok(recorded),
    }
}

/// Calls `visit` with each property of `resource` that a clip may hold, and its value.
fn for_each_property(
    resource: &Gd<Resource>,
    class: &ClassInfo,
    mut visit: impl FnMut(&ShownProperty, Variant),
) {
    let table = class.own_table(CopyScope::Scene);
    let listed = table.listed_by(&resource.clone().upcast());
    for property in table.properties.iter().chain(listed.iter().map(|it| &it.0)) {
        visit(property, resource.get(&property.name));
    }
}

/// Whether it is stored in a scene or in a file of its own. Games seldom change what they import, and
/// a level may have a thousand such meshes.
fn is_hand_made(resource: &Gd<Resource>) -> bool {
    let path = resource.get_path().to_string();
    let file = path.split("::").next().unwrap_or_default();
    [".tscn", ".scn", ".tres", ".res"]
        .iter()
        .any(|ending| file.ends_with(ending))
}

/// A hash of the resource's plain properties, and of as much of its contents as is known without
/// reading from the graphics card. A change of a texture's pixels alone is not seen.
fn checksum(resource: &Gd<Resource>, class: &ClassInfo) -> Value {
    let mut parts = VarArray::new();
    for_each_property(resource, class, |_, variant| {
        if variant.get_type() != VariantType::OBJECT && !variant.is_nil() {
            parts.push(&variant);
        }
    });
    match_class! { resource.clone(),
        mesh @ ArrayMesh => {
            let surfaces = 0..mesh.get_surface_count();
            parts.extend(surfaces.map(|it| mesh.surface_get_array_len(it).to_variant()));
            parts.push(&mesh.get_aabb().to_variant());
        },
        texture @ Texture2D => parts.push(&texture.get_size().to_variant()),
        frames @ SpriteFrames => {
            for name in frames.get_animation_names().as_slice() {
                parts.push(&frames.get_frame_count(&StringName::from(name)).to_variant());
            }
        },
        _ => parts.extend(contents::read_points(resource).as_ref().map(to_variant)),
    }
    Value::Int(parts.hash_u32().into())
}
