//! What there is on the screen for a monkey to click, and what it must leave alone.
//!
//! A click at a random place rarely hits a button. So the tree is searched for nodes that show some
//! sign of taking clicks. One that is missed here can still be hit by chance.

use godot::classes::{CanvasItem, Control};
use godot::prelude::*;

use crate::replay::scene;

/// A visible node that takes clicks.
pub(super) struct Clickable {
    pub node: Gd<CanvasItem>,
    /// In window pixels.
    pub area: Rect2,
}

/// Every node that takes clicks, is on the screen and is not paused. It goes through the whole
/// tree, and does not notice that one node covers another.
pub(super) fn find(tree: &Gd<SceneTree>) -> Vec<Clickable> {
    /// An area has no rectangle of its own, so it is clicked around its origin.
    const AREA: Rect2 = Rect2::new(Vector2::splat(-8.0), Vector2::splat(16.0));
    let root = scene::root_of(tree);
    let screen = Rect2::new(Vector2::ZERO, root.get_size().to_vector2());
    let items = root.find_children_ex("*").type_("CanvasItem").owned(false);
    let items = items.done();
    let items = (items.iter_shared()).filter_map(|it| it.try_cast::<CanvasItem>().ok());
    let shown = items.filter(|item| item.is_visible_in_tree() && item.can_process());
    let clickable = shown.filter(takes_clicks).filter_map(|node| {
        let own_area = match node.clone().try_cast::<Control>() {
            Ok(control) => Rect2::new(Vector2::ZERO, control.get_size()),
            Err(_) => AREA,
        };
        let to_window = node.get_viewport()?.get_screen_transform();
        let area = to_window * node.get_global_transform_with_canvas() * own_area;
        let area = area.abs().intersect(screen)?;
        Some(Clickable { node, area })
    });
    clickable.collect()
}

/// Whether it is a widget that is switched on, or has a script or a connection that listens to the
/// mouse.
fn takes_clicks(item: &Gd<CanvasItem>) -> bool {
    const MOUSE_FILTER_IGNORE: i64 = 2;
    let has = |signal: &str| item.has_connections(signal) || item.has_method(&format!("_{signal}"));
    if item.is_class("CollisionObject2D") {
        return item.get("input_pickable").booleanize()
            && (has("input_event") || has("mouse_entered"));
    }
    let is_widget = [
        "BaseButton",
        "Slider",
        "LineEdit",
        "ItemList",
        "Tree",
        "TabBar",
    ];
    item.is_class("Control")
        && item.get("mouse_filter").try_to::<i64>().ok() != Some(MOUSE_FILTER_IGNORE)
        && !(item.is_class("BaseButton") && item.get("disabled").booleanize())
        && (is_widget.iter().any(|class| item.is_class(*class))
            || has("gui_input")
            || item.has_method("_get_drag_data"))
}

/// A name for a node that is the same in every run: its path, without the numbers of unnamed nodes.
pub(super) fn name_of(node: &Gd<Node>) -> String {
    let path = node.get_path().to_string();
    // The engine names such a node `@Button@12`, with a number that depends on all nodes before it.
    let names = path.split('/').map(|name| match name.starts_with('@') {
        true => name.trim_end_matches(|it: char| it.is_ascii_digit()),
        false => name,
    });
    Vec::from_iter(names).join("/")
}

/// Whether a click on it has the engine itself open a link, which no stand-in can prevent.
pub(super) fn opens_link(node: &Gd<Node>) -> bool {
    node.is_class("LinkButton") && node.get("uri").booleanize()
}
