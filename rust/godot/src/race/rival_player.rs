//! The `GhostPlayer` that a race makes for each rival. All of this can run scripts.

use godot::classes::ClassDb;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use crate::engine::spatial::find_node;
use crate::ghost::player::GhostPlayer;

/// What a rival does not take over from the race's own player.
const OWN_PROPERTIES: [&str; 4] = ["ghost_path", "target_path", "autoplay", "label"];

/// Adds a player under `parent`, set up like `template` but with its own name and colour.
pub(super) fn add(
    parent: &mut Gd<Node>,
    template: Option<Gd<GhostPlayer>>,
    name: &GString,
    color: Color,
) -> Option<Gd<GhostPlayer>> {
    let player = GhostPlayer::new_alloc();
    let mut node = player.clone().upcast::<Node>();
    node.set_name("Rival");
    parent.add_child_ex(&node).force_readable_name(true).done();
    // A script may listen for new nodes, and free any of the three.
    if !node.is_instance_valid() {
        return None;
    }
    if let Some(template) = template.filter(Gd::is_instance_valid) {
        copy_properties(&template.upcast(), &mut node);
    }
    let opacity = node.get("tint").try_to().map_or(1.0, |tint: Color| tint.a);
    node.set("tint", &color.with_alpha(opacity).to_variant());
    node.set("label", &name.to_variant());
    Some(player)
}

/// Points a player at `character` if it has nothing to make its ghost from, as when the character
/// was spawned after the rival was added, or the scene has changed.
pub(super) fn ensure_source(player: Gd<GhostPlayer>, character: &Gd<Node>) {
    let mut node = player.upcast::<Node>();
    let leads_somewhere = |property: &str| {
        let path = node.get(property).try_to::<NodePath>();
        path.is_ok_and(|path| find_node(&node, &path).is_some())
    };
    let has_source = leads_somewhere("source_path")
        || leads_somewhere("target_path")
        || node.get("scene").booleanize();
    if !has_source && character.is_instance_valid() && character.is_inside_tree() {
        node.set("source_path", &character.get_path().to_variant());
    }
}

fn copy_properties(template: &Gd<Node>, player: &mut Gd<Node>) {
    let properties = ClassDb::singleton()
        .class_get_property_list_ex("GhostPlayer")
        .no_inheritance(true)
        .done();
    for property in properties.iter_shared() {
        let name = property.get_or_nil("name").stringify().to_string();
        let usage = property.get_or_nil("usage").try_to::<i64>().unwrap_or(0) as u64;
        if usage & PropertyUsageFlags::STORAGE.ord() == 0 || OWN_PROPERTIES.contains(&&*name) {
            continue;
        }
        let mut value = template.get(&name);
        // The two players are in different places, so a path must be made to lead to the same node.
        if value.get_type() == VariantType::NODE_PATH {
            let Some(node) = find_node(template, &value.to()) else {
                continue;
            };
            value = player.get_path_to(&node).to_variant();
        }
        player.set(&name, &value);
    }
}
