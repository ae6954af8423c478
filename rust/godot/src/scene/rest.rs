//! How nodes look before the game has changed them.
//!
//! A recorder leaves out what stays at rest, so it must mean by that just what a copy has. For a level
//! and for whatever is spawned, that is what the scene file says, and else the class's default. A
//! character may be copied from a live one, which is then put back to a [`CharacterRest`].

use std::rc::Rc;

use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::properties::PropertyUsage;
use godot::classes::Engine;
use godot::prelude::*;

use super::{PropertyTable, SceneBlueprint, SceneLibrary, pose_parts};

/// The metadata entry that remembers a [`CharacterRest`], on the character's root. It holds an
/// array of the root's instance id and the dictionary.
const ENTRY: &str = "_ghost_rest";

/// What counts as the rest of a property for which a [`NodeRest`] has no value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum UnsaidRest {
    /// The class's default, as the copy is made anew.
    Default,
    /// Whatever the recording finds at first, as the copy is made from the same object.
    AsFound,
}

/// One object's values at rest.
#[derive(Debug)]
pub(crate) struct NodeRest {
    /// Each value with its property's place in the class's [`PropertyTable`]. They are sorted by
    /// place for a binary search, and no place is there twice.
    values: Vec<(usize, Variant)>,
    /// What has no place there, such as a tile map's cells, by name.
    others: Vec<(StringName, Variant)>,
    /// What goes for the properties that `values` lacks.
    pub(crate) unsaid: UnsaidRest,
}

impl NodeRest {
    /// Sorts `properties` into those that `table` has and the others. A 3D `transform` is split
    /// into the three parts that a run stores.
    ///
    /// Where a name comes twice the later value counts, as an instance's overrules its scene's.
    pub(crate) fn new(
        table: Option<&PropertyTable>,
        properties: impl IntoIterator<Item = (StringName, Variant)>,
        unsaid: UnsaidRest,
    ) -> Rc<Self> {
        let (mut values, mut others) = (Vec::new(), Vec::new());
        for (name, value) in properties {
            match table.map(|table| (table, table.place_of_name(&name))) {
                Some((_, Some(place))) => values.push((place, value)),
                Some((table, None))
                    if value.get_type() == VariantType::TRANSFORM3D && name == "transform" =>
                {
                    values.extend(table.pose.iter().copied().zip(pose_parts(value.to())));
                }
                _ => others.push((name, value)),
            }
        }
        // The sort is stable and `dedup` keeps the first of equals, so reversing keeps the last
        // value of each place.
        values.reverse();
        values.sort_by_key(|(place, _)| *place);
        values.dedup_by_key(|(place, _)| *place);
        Rc::new(Self {
            values,
            others,
            unsaid,
        })
    }

    /// The rest of an object of which nothing is said.
    pub(crate) fn unsaid(unsaid: UnsaidRest) -> Rc<Self> {
        Self::new(None, [], unsaid)
    }

    /// The rest of the property at `place` of `table`, which must be the table that this was made
    /// with. `None` if there is no value for it and [`UnsaidRest::AsFound`] applies.
    #[inline]
    pub(crate) fn get<'a>(&'a self, table: &'a PropertyTable, place: usize) -> Option<&'a Variant> {
        match self.values.binary_search_by_key(&place, |value| value.0) {
            Ok(found) => Some(&self.values[found].1),
            Err(_) if self.unsaid == UnsaidRest::Default => Some(&table.properties[place].default),
            Err(_) => None,
        }
    }

    /// Whether the property at `place` is at rest with its class's default, as nothing else is said.
    #[inline]
    pub(crate) fn is_default(&self, place: usize) -> bool {
        self.unsaid == UnsaidRest::Default && self.values.iter().all(|value| value.0 != place)
    }

    /// The rest of a property that has no place in the table, if the scene or the character gave
    /// one.
    pub(crate) fn other(&self, name: &str) -> Option<&Variant> {
        // Making a `StringName` is an engine call, which an empty list can do without.
        if self.others.is_empty() {
            return None;
        }
        let name = StringName::from(name);
        self.others.iter().rfind(|it| it.0 == name).map(|it| &it.1)
    }
}

/// The common properties of a character's nodes: what its scene file says, and for nodes that no
/// scene describes, how they were when first seen. It is a dictionary of names and values for each key.
pub(crate) struct CharacterRest(VarDictionary);

impl CharacterRest {
    /// The rest of the character `root`, of which `live` is the blueprint.
    ///
    /// What was remembered on `root` counts first, then its scene file, and only then the present
    /// values. The result is remembered in turn, so that recorders and players agree on it however
    /// much the character has changed between their calls.
    pub(crate) fn of(root: &Gd<Node>, live: &SceneBlueprint, library: &SceneLibrary) -> Self {
        let mut nodes = remembered(root).unwrap_or_else(|| {
            let mut nodes = VarDictionary::new();
            if let Some(saved) = library.scene_of(root) {
                note_unseen(&mut nodes, &saved.blueprint);
            }
            nodes
        });
        note_unseen(&mut nodes, live);
        // In the editor the entry would be saved with the scene.
        if !Engine::singleton().is_editor_hint() {
            let entry = varray![root.instance_id().to_i64(), &nodes];
            root.clone().set_meta(ENTRY, &entry.to_variant());
        }
        Self(nodes)
    }

    /// Takes note of `root` as it is now, unless it was seen before, and has `library` hold its scene.
    pub(crate) fn note(root: &Gd<Node>, library: &SceneLibrary) {
        library.scene_of(root);
        if remembered(root).is_none() {
            Self::of(root, &SceneBlueprint::of_node(root), library);
        }
    }

    /// The rest of the node `key`, by the engine's names of its properties. Empty for an unknown
    /// key.
    pub(crate) fn of_node(&self, key: &str) -> Vec<(StringName, Variant)> {
        let Some(values) = self.values(key) else {
            return Vec::new();
        };
        let pairs = values.iter_shared();
        pairs
            .filter_map(|(name, value)| Some((name.try_to().ok()?, value)))
            .collect()
    }

    /// `None` for an unknown key, and for a rare property, of which no rest is kept.
    pub(crate) fn get(&self, key: &str, name: &StringName) -> Option<Variant> {
        self.values(key)?.get(name)
    }

    /// The dictionary of one node.
    fn values(&self, key: &str) -> Option<VarDictionary> {
        self.0.get(key)?.try_to().ok()
    }
}

/// Adds to `nodes` the rest of each part of `blueprint` that shows. An entry that is there already
/// is never replaced, so a node's rest is how it was first seen.
fn note_unseen(nodes: &mut VarDictionary, blueprint: &SceneBlueprint) {
    let scope = CopyScope::Character;
    if let Some(table) = blueprint.class.table(scope)
        && !nodes.contains_key(blueprint.key.as_str())
    {
        let mut values = VarDictionary::new();
        let properties = blueprint.properties(scope);
        // No table has a mesh's surface materials or a tree's parameters, so they are picked by
        // name. An object among a tree's parameters is a state machine's playback, which is no
        // setting.
        for (name, value) in &properties {
            let title = name.to_string();
            if title.starts_with("surface_material_override/") || title.starts_with("parameters/") {
                let is_plain =
                    value.get_type() != VariantType::OBJECT || !blueprint.is("AnimationTree");
                if is_plain {
                    values.set(name, value);
                }
            }
        }
        // Going through a `NodeRest` splits a 3D transform, and fills in the class's defaults.
        let rest = NodeRest::new(Some(&table), properties, UnsaidRest::Default);
        for (place, property) in table.properties.iter().enumerate() {
            if property.rule.usage != PropertyUsage::Rare
                && let Some(value) = rest.get(&table, place)
            {
                values.set(&property.name, value);
            }
        }
        nodes.set(blueprint.key.as_str(), &values);
    }
    for child in &blueprint.children {
        if child.shows(CopyScope::CharacterWithParticles) {
            note_unseen(nodes, child);
        }
    }
}

/// The dictionary that [`CharacterRest::of`] left on `root`.
///
/// Metadata comes along with `duplicate` and `pack`. An entry with another node's id describes that
/// node, and is ignored.
fn remembered(root: &Gd<Node>) -> Option<VarDictionary> {
    let entry = root.has_meta(ENTRY).then(|| root.get_meta(ENTRY))?;
    let entry = entry.try_to::<VarArray>().ok()?;
    if entry.get(0)? != root.instance_id().to_i64().to_variant() {
        return None;
    }
    entry.get(1)?.try_to().ok()
}
