//! How a character looks before the game has changed it.
//!
//! A recorder leaves out what stays at rest, and a copy of a live character is put back to rest,
//! so both must mean the same by it: what the character's scene file says, and for nodes that no
//! scene describes, how they were when first seen.

use godot::classes::{Engine, RichTextLabel};
use godot::prelude::*;

use super::blueprint::SceneBlueprint;
use super::classes::CopyScope;
use super::copy::{self, CopyUse};
use super::tile_node::{TILE_DATA, TileNode};
use super::visuals::visuals_of;
use crate::ghost::resources::scene_of;

/// The metadata entry that remembers the answer, on the character's root.
const ENTRY: &str = "_ghost_rest";

/// The start of the name of a property that holds an `instance uniform`.
pub(crate) const INSTANCE_PARAMETER_PREFIX: &str = "instance_shader_parameters/";

/// Whether a control's property is its theme or one of its overrides.
pub(crate) fn is_theme_property(name: &str) -> bool {
    name == "theme" || name.starts_with("theme_override_")
}

/// Values by channel name.
pub(crate) struct RestValues(VarDictionary);

impl RestValues {
    /// The rest values of `root`, whose parts are `nodes`.
    pub(crate) fn of(root: &Gd<Node>, nodes: &[(String, Gd<Node>)]) -> Self {
        let mut values = remembered(root).unwrap_or_else(|| {
            let scene = scene_of(root).and_then(|scene| SceneBlueprint::of_scene(&scene));
            scene
                .map(|part| Self::of_blueprint(part, CopyScope::Character).0)
                .unwrap_or_default()
        });
        for visual in visuals_of(nodes, CopyScope::Character) {
            if !values.contains_key(visual.channel.as_str()) {
                values.set(visual.channel.as_str(), &visual.get());
            }
        }
        // In the editor the entry would be saved with the scene.
        if !Engine::singleton().is_editor_hint() {
            root.clone().set_meta(
                ENTRY,
                &varray![root.instance_id().to_i64(), &values].to_variant(),
            );
        }
        Self(values)
    }

    /// The values that a copy of `part` has when it is made.
    pub(crate) fn of_blueprint(part: SceneBlueprint, scope: CopyScope) -> Self {
        let mut values = VarDictionary::new();
        // These are not recorded, and are kept so that a recorder can say when they differ.
        for part in part.all() {
            for (name, value) in part.properties() {
                let name = name.to_string();
                if is_theme_property(&name) || name.starts_with(INSTANCE_PARAMETER_PREFIX) {
                    values.set(format!("{}:{name}", part.key).as_str(), &value);
                }
            }
        }
        let nodes = copy::build(&part.visible_parts(scope, &[]), scope, CopyUse::Reading);
        for visual in visuals_of(&nodes, scope) {
            values.set(visual.channel.as_str(), &visual.get());
        }
        for (key, node) in &nodes {
            if let Some(tiles) = TileNode::new(node) {
                values.set(format!("{key}:{TILE_DATA}").as_str(), &tiles.data());
            } else if let Ok(label) = node.clone().try_cast::<RichTextLabel>() {
                values.set(format!("{key}:text").as_str(), &label.get_text());
            }
        }
        nodes[0].1.clone().free();
        Self(values)
    }

    /// Takes note of `root` as it is now, unless it was seen before.
    pub(crate) fn note(root: &Gd<Node>) {
        if remembered(root).is_none() {
            Self::of(
                root,
                &SceneBlueprint::of_node(root)
                    .visible_parts(CopyScope::Character, &[])
                    .nodes(),
            );
        }
    }

    pub(crate) fn get(&self, channel: &str) -> Option<Variant> {
        self.0.get(channel)
    }
}

/// An entry that came along with `duplicate` or `pack` describes another node, and is ignored.
fn remembered(root: &Gd<Node>) -> Option<VarDictionary> {
    let entry = root
        .has_meta(ENTRY)
        .then(|| root.get_meta(ENTRY))?
        .try_to::<VarArray>()
        .ok()?;
    let is_own = entry.get(0)? == root.instance_id().to_i64().to_variant();
    entry.get(1).filter(|_| is_own)?.try_to().ok()
}
