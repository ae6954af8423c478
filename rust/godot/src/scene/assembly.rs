//! Adds to a blueprint the nodes that a run says it gained, within a limit on what they may cost.
//!
//! A recipe names a scene, an engine class, or another part of the blueprint to copy. Only the
//! blueprint is changed here: the nodes are made from it afterwards, all before playback begins.

use ghost_core::Value;
use ghost_core::ghost::layout::NodeRecipe;
use ghost_core::scene::channel_name::{parent_and_step, title};
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::cost::{Allowance, DEEPEST_NODE, MOST_NODE_COST};
use godot::builtin::PackedByteArray;

use super::resources::ResourceFinder;
use super::{ClassInfo, SceneBlueprint, SceneLibrary};

/// Adds to `root` a part for each of `added`, which are a run's keys with their recipes. Returns
/// the names of what is left out.
///
/// A part that `root` already has under a key gives way to a recipe that names a scene, since the
/// run was recorded against that scene's values. For any other recipe it stays.
///
/// The recipes are a stranger's. At the first part that lies too deep or costs too much, it and all
/// that follow are left out.
pub(crate) fn add_nodes(
    root: &mut SceneBlueprint,
    added: &[(String, NodeRecipe)],
    scope: CopyScope,
    resources: &mut ResourceFinder,
    library: &SceneLibrary,
) -> Vec<String> {
    let mut missing = Vec::new();
    let mut allowance = Allowance::new(MOST_NODE_COST);
    // A copy's original may itself have a recipe, so copies and what hangs on them get a second turn.
    let mut waiting: Vec<_> = added.iter().collect();
    for is_last_turn in [false, true] {
        for entry @ (key, recipe) in std::mem::take(&mut waiting) {
            let (parent_key, step) = parent_and_step(key);
            let exists = root.find_mut(key).is_some();
            // Nothing is charged for a part that has no place, so it must not be cloned either.
            let has_parent = root.find_mut(parent_key).is_some();
            let part = match recipe {
                _ if !has_parent => None,
                NodeRecipe::Scene(name) => (resources.find_scene(name))
                    .and_then(|scene| Some(library.read(&scene)?.blueprint.clone())),
                _ if exists => continue,
                NodeRecipe::Class(class) => ClassInfo::named(class)
                    .filter(|class| class.is_made_in(scope))
                    .map(SceneBlueprint::of_class),
                // The empty key is the root, and a copy of it would be the whole scene over again.
                NodeRecipe::Copy(original) if original.is_empty() => None,
                NodeRecipe::Copy(original) => root.find_mut(original).map(|part| {
                    let mut part = part.clone();
                    // What was added under the original has recipes of its own.
                    part.remove(&|part| part.is_added);
                    part
                }),
            };
            let (Some(mut part), Some(parent)) = (part, root.find_mut(parent_key)) else {
                match recipe {
                    _ if !is_last_turn => waiting.push(entry),
                    // The scene could not be had, and the part that is there stands in for it.
                    _ if exists => {}
                    NodeRecipe::Scene(Value::String(path)) => missing.push(path.clone()),
                    _ => missing.push(title(key).to_owned()),
                }
                continue;
            };
            part.set_key(key.clone());
            let is_too_deep = part
                .all()
                .any(|it| it.key.matches('/').count() > DEEPEST_NODE);
            if is_too_deep || !allowance.afford(cost(&part, scope)) {
                missing.insert(0, format!("the nodes past the limit of {MOST_NODE_COST}"));
                return missing;
            }
            // A key such as `Bullet@3` has a number that is no part of the node's name.
            part.name = step.split('@').next().unwrap_or_default().replace('\0', "");
            part.is_added = true;
            match parent
                .children
                .iter_mut()
                .find(|child| exists && child.key == *key)
            {
                Some(child) => *child = part,
                None => parent.children.push(part),
            }
        }
    }
    missing
}

/// What the engine spends on a copy of `part`, in sprites.
///
/// Each node costs what its class does, and more for the cells or particles that its scene gives
/// it.
pub(crate) fn cost(part: &SceneBlueprint, scope: CopyScope) -> usize {
    /// A cell takes twelve bytes of `tile_map_data`, so four cells cost as much as a sprite.
    const TILE_BYTES_PER_COST: usize = 48;
    const PARTICLES_PER_COST: usize = 16;
    let own = |part: &SceneBlueprint| {
        let class = part.made_class(scope);
        let contents = if class.is("TileMapLayer") {
            let cells = part.property("tile_map_data").try_to::<PackedByteArray>();
            cells.map_or(0, |cells| cells.len() / TILE_BYTES_PER_COST)
        } else if class.is_emitter() {
            let amount = part.property("amount").try_to::<u32>();
            amount.map_or(0, |amount| amount as usize / PARTICLES_PER_COST)
        } else {
            0
        };
        class.cost() + contents
    };
    part.all().map(own).sum()
}
