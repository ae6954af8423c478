//! Builds the harmless copy: new engine nodes that draw, and plain nodes in place of all others.

use godot::classes::{CanvasItem, ClassDb, ColorRect, Polygon2D, ViewportTexture};
use godot::prelude::*;

use super::blueprint::CharacterNode;

/// The start of each property name through which a copy could act on the game, draw outside its
/// translucent group, or keep its own time. Neither copied nor animated.
const UNSAFE_PROPERTIES: [&str; 15] = [
    "script",
    "metadata/",
    "process_",
    "physics_interpolation_mode",
    "autoplay",
    "top_level",
    "z_index",
    "z_as_relative",
    "use_collision",
    "modification_stack",
    "override_pose",
    "use_external_skeleton",
    "external_skeleton",
    "visibility_parent",
    "advance_expression_base_node",
];

pub(super) fn is_safe_property(name: &str) -> bool {
    !UNSAFE_PROPERTIES
        .iter()
        .any(|start| name.starts_with(start))
}

/// Copies `part`, outside the tree. Gives each new node with its key, the root first.
pub(super) fn build(part: &CharacterNode) -> Vec<(String, Gd<Node>)> {
    let mut nodes = Vec::new();
    add(part, None, &mut nodes);
    nodes
}

fn add(
    part: &CharacterNode,
    place: Option<(&Gd<Node>, &Gd<Node>)>,
    nodes: &mut Vec<(String, Gd<Node>)>,
) {
    let mut node = make(part);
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
            && depth(part) != 0
        {
            item.set_draw_behind_parent(depth(part) < 0);
        }
    }
    nodes.push((part.key.clone(), node.clone()));

    // A canvas group leaves out children with a z index, so their order stands in for it.
    let mut children: Vec<_> = part.children.iter().collect();
    children.sort_by_cached_key(|child| depth(child));
    for child in children {
        add(child, Some((&node, &owner)), nodes);
    }
}

pub(super) fn depth(part: &CharacterNode) -> i32 {
    part.property("z_index").try_to().unwrap_or(0)
}

fn make(part: &CharacterNode) -> Gd<Node> {
    let plain = || {
        ["Node2D", "Node3D"]
            .into_iter()
            .find(|class| part.is(class))
    };
    let class = part.copied_class().or_else(plain).unwrap_or("Node");
    let made = ClassDb::singleton().instantiate(class).try_to::<Gd<Node>>();
    let mut node = made.unwrap_or_else(|_| Node::new_alloc());
    for (name, value) in part.properties() {
        let leads_outside =
            value.try_to::<Gd<Node>>().is_ok() || value.try_to::<Gd<ViewportTexture>>().is_ok();
        if !leads_outside && is_safe_property(&name.to_string()) {
            node.set(&name, &value);
        }
    }
    match node.try_cast::<ColorRect>() {
        Ok(rectangle) => as_polygon(rectangle),
        Err(node) => node,
    }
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
