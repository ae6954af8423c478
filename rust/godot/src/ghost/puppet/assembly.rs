//! Adds to a character the nodes that a run says it gained, within a limit on what they may cost.

use std::collections::HashMap;

use ghost_core::Value;
use ghost_core::ghost::layout::NodeRecipe;
use godot::classes::ClassDb;
use godot::obj::Singleton;

use super::blueprint::SceneBlueprint;
use super::classes::{CopyScope, class_cost};
use crate::ghost::resources::ResourceFinder;

/// The most that a run may have the engine make, in sprites. Heavier nodes count for more.
pub(crate) const MOST_ADDED_NODES: usize = 16384;

/// Godot and this crate walk trees by recursion.
const DEEPEST: usize = 96;

/// Adds a part for each recipe. A part that `root` has under the same key gives way to a scene, whose
/// values the run was recorded against, and otherwise stays. Returns the names of what is left out.
pub(crate) fn add_nodes(
    root: &mut SceneBlueprint,
    added: &[(String, NodeRecipe)],
    scope: CopyScope,
    resources: &mut ResourceFinder,
) -> Vec<String> {
    let mut missing = Vec::new();
    let mut scenes: HashMap<&Value, Option<SceneBlueprint>> = HashMap::new();
    let mut left = MOST_ADDED_NODES;
    // A copy's original may itself have a recipe, so copies and what hangs on them get a second turn.
    let mut waiting: Vec<_> = added.iter().collect();
    for is_last_turn in [false, true] {
        for entry @ (key, recipe) in std::mem::take(&mut waiting) {
            let (parent_key, step) = key.rsplit_once('/').unwrap_or(("", key));
            let exists = root.find_mut(key).is_some();
            let part = match recipe {
                NodeRecipe::Scene(name) => {
                    let read = || SceneBlueprint::of_scene(&resources.find_scene(name)?);
                    scenes.entry(name).or_insert_with(read).clone()
                }
                _ if exists => continue,
                NodeRecipe::Class(class) => {
                    let mut known = scope.copied_classes().chain(scope.plain_classes());
                    known
                        .find(|known| known == class)
                        .filter(|class| ClassDb::singleton().class_exists(*class))
                        .map(SceneBlueprint::of_class)
                }
                NodeRecipe::Copy(original) => root
                    .find_mut(original)
                    .filter(|_| !original.is_empty())
                    .map(|part| {
                        let mut part = part.clone();
                        part.remove(&|part| part.is_added);
                        part
                    }),
            };
            let (Some(mut part), Some(parent)) = (part, root.find_mut(parent_key)) else {
                match recipe {
                    _ if !is_last_turn => waiting.push(entry),
                    _ if exists => {}
                    NodeRecipe::Scene(Value::String(path)) => missing.push(path.clone()),
                    _ => missing.push(key.clone()),
                }
                continue;
            };
            part.set_key(key.clone());
            let is_too_deep = part
                .all()
                .any(|part| part.key.matches('/').count() > DEEPEST);
            match left
                .checked_sub(cost(&part, scope))
                .filter(|_| !is_too_deep)
            {
                Some(rest) => left = rest,
                None => {
                    missing.insert(0, format!("the nodes past the limit of {MOST_ADDED_NODES}"));
                    return missing;
                }
            }
            part.name = step.split('@').next().unwrap_or_default().replace('\0', "");
            part.is_added = true;
            match parent.children.iter_mut().find(|child| child.key == *key) {
                Some(child) => *child = part,
                None => parent.children.push(part),
            }
        }
    }
    missing
}

/// What the engine spends on a copy of `part`, in sprites.
pub(crate) fn cost(part: &SceneBlueprint, scope: CopyScope) -> usize {
    let own = |part: &SceneBlueprint| {
        let class = part.made_class(scope);
        let contents = match class {
            "TileMapLayer" => part
                .property("tile_map_data")
                .try_to::<godot::builtin::PackedByteArray>()
                .map_or(0, |cells| cells.len() / 48),
            "GridMap" | "MultiMeshInstance2D" | "MultiMeshInstance3D" => 64,
            _ if class.contains("Particles") => part
                .property("amount")
                .try_to::<u32>()
                .map_or(0, |amount| amount as usize / 16),
            _ => 0,
        };
        class_cost(class) + contents
    };
    part.all().map(own).sum()
}
