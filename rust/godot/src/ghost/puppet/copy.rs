//! Builds the harmless copy: new engine nodes that draw, and plain nodes in place of all others.

use std::collections::HashMap;

use godot::classes::{
    BoneAttachment3D, CanvasItem, ClassDb, ColorRect, Polygon2D, ShaderMaterial, TileMapLayer,
    ViewportTexture,
};
use godot::prelude::*;

use super::blueprint::SceneBlueprint;
use super::classes::{CopyScope, PARTICLES};
use super::tile_node::TileNode;
use crate::engine::spatial::find_node;

/// The start of each property name through which a copy could act on the game or keep its own time.
/// Neither copied nor animated.
#[rustfmt::skip]
const UNSAFE_PROPERTIES: [&str; 16] = [
    "script", "metadata/", "process_mode", "process_priority", "process_physics", "process_thread",
    "autoplay", "playing", "use_collision", "modification_stack", "override_pose",
    "use_external_skeleton", "external_skeleton", "visibility_parent", "advance_expression_base_node",
    "button_group",
];

/// The same for those through which a ghost would draw outside its translucent group, or move
/// otherwise than its root does.
const UNSAFE_IN_GHOSTS: [&str; 4] = [
    "physics_interpolation_mode",
    "top_level",
    "z_index",
    "z_as_relative",
];

pub(super) fn is_safe_property(name: &str, scope: CopyScope) -> bool {
    let in_ghosts = UNSAFE_IN_GHOSTS
        .iter()
        .filter(|_| scope != CopyScope::Scene);
    !UNSAFE_PROPERTIES
        .iter()
        .chain(in_ghosts)
        .any(|start| name.starts_with(start))
}

/// What a copy is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CopyUse {
    Showing,
    /// It is shown in the middle of a replay, whose random numbers particles would draw from.
    Previewing,
    /// Its values are read and it is freed. Recording must not draw from the game's random numbers,
    /// so it has plain nodes for particles.
    Reading,
}

/// Copies `part`, outside the tree. Gives each new node with its key, the root first.
pub(super) fn build(
    part: &SceneBlueprint,
    scope: CopyScope,
    purpose: CopyUse,
) -> Vec<(String, Gd<Node>)> {
    let mut builder = CopyBuilder {
        scope,
        purpose,
        nodes: Vec::new(),
        materials: HashMap::new(),
    };
    builder.add(part, None);
    let nodes = builder.nodes;
    for part in part.all().filter(|part| part.is("BoneAttachment3D")) {
        attach_to_external_skeleton(part, &nodes);
    }
    nodes
}

struct CopyBuilder {
    scope: CopyScope,
    purpose: CopyUse,
    nodes: Vec<(String, Gd<Node>)>,
    /// The copy's own shader materials, so that what the game sets on its own does not show here.
    materials: HashMap<InstanceId, Variant>,
}

impl CopyBuilder {
    fn add(&mut self, part: &SceneBlueprint, place: Option<(&Gd<Node>, &Gd<Node>)>) {
        let is_ghost = self.scope != CopyScope::Scene;
        let mut node = self.make(part);
        if !part.name.is_empty() && !part.name.starts_with('@') {
            node.set_name(&part.name);
        }
        let mut owner = node.clone();
        if let Some((parent, outer)) = place {
            parent.clone().add_child(&node);
            node.set_owner(outer);
            if !part.owns_names {
                owner = outer.clone();
            }
            if let Ok(mut item) = node.clone().try_cast::<CanvasItem>()
                && is_ghost
                && z_index(part) != 0
            {
                item.set_draw_behind_parent(z_index(part) < 0);
            }
        }
        self.nodes.push((part.key.clone(), node.clone()));

        // A canvas group leaves out children with a z index, so their order stands in for it.
        let mut children: Vec<_> = part.children.iter().collect();
        if is_ghost {
            children.sort_by_cached_key(|child| z_index(child));
        }
        for child in children {
            self.add(child, Some((&node, &owner)));
        }
    }

    fn make(&mut self, part: &SceneBlueprint) -> Gd<Node> {
        let mut class = part.made_class(self.scope);
        if self.purpose != CopyUse::Showing && PARTICLES.contains(&class) {
            class = part.made_class(CopyScope::Character);
        }
        let made = ClassDb::singleton().instantiate(class).try_to::<Gd<Node>>();
        let mut node = made.unwrap_or_else(|_| Node::new_alloc());
        for (name, value) in part.properties() {
            let leads_outside =
                value.try_to::<Gd<Node>>().is_ok() || value.try_to::<Gd<ViewportTexture>>().is_ok();
            if !leads_outside && is_safe_property(&name.to_string(), self.scope) {
                node.set(&name, &self.own_value(value));
            }
        }
        match_class! { node.clone(),
            rectangle @ ColorRect => if self.scope != CopyScope::Scene {
                node = as_polygon(rectangle);
            },
            mut layer @ TileMapLayer => {
                layer.set_collision_enabled(false);
                layer.set_navigation_enabled(false);
            },
        }
        if let Some(mut tiles) = TileNode::new(&node) {
            tiles.keep_plain_tiles();
        }
        node
    }

    fn own_value(&mut self, value: Variant) -> Variant {
        match value.try_to::<Gd<ShaderMaterial>>() {
            Ok(shared) if self.purpose != CopyUse::Reading && shared.get_script().is_none() => {
                let own = self.materials.entry(shared.instance_id());
                own.or_insert_with(|| shared.duplicate_resource().to_variant())
                    .clone()
            }
            _ => value,
        }
    }
}

pub(super) fn z_index(part: &SceneBlueprint) -> i32 {
    part.property("z_index").try_to().unwrap_or(0)
}

/// The path is kept only where it stays inside the copy: the live skeleton must not move it.
fn attach_to_external_skeleton(part: &SceneBlueprint, nodes: &[(String, Gd<Node>)]) -> Option<()> {
    let path = part
        .property("external_skeleton")
        .try_to::<NodePath>()
        .ok()?;
    let (_, node) = nodes.iter().find(|(key, _)| *key == part.key)?;
    find_node(node, &path).filter(|_| part.property("use_external_skeleton").booleanize())?;
    let mut attachment = node.clone().try_cast::<BoneAttachment3D>().ok()?;
    attachment.set_use_external_skeleton(true);
    attachment.set_external_skeleton(&path);
    for name in ["bone_name", "bone_idx"] {
        attachment.set(name, &part.property(name));
    }
    Some(())
}

/// Prototypes often draw a character with a `ColorRect`, which as a control would take clicks.
fn as_polygon(rectangle: Gd<ColorRect>) -> Gd<Node> {
    let size = rectangle.get_end() - rectangle.get_begin();
    let mut polygon = Polygon2D::new_alloc();
    polygon.set_polygon(
        &[
            Vector2::ZERO,
            Vector2::new(size.x, 0.0),
            size,
            Vector2::new(0.0, size.y),
        ]
        .into(),
    );
    polygon.set_position(rectangle.get_begin());
    polygon.set_color(rectangle.get_color());
    polygon.set_visible(rectangle.is_visible());
    polygon.set_modulate(rectangle.get_modulate());
    rectangle.free();
    polygon.upcast()
}
