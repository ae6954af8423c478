//! Where a class departs from the rule, which is to read every stored property on every tick.
//!
//! A class that no table names is therefore kept exactly, and only costs more. In these tables a class
//! that ends in `*` is both its 2D and its 3D form, and a name that ends in `_` or `/` is the start
//! of names.
//!
//! A missing row costs time, but a wrong one loses changes. If [`PASSIVE`] names a class whose
//! property the engine changes by itself, that change is not seen until the object is next called.

use std::rc::Rc;

use crate::scene::ClassInfo;

/// Classes, each with some of its properties or methods.
type Table = [(&'static str, &'static [&'static str])];

/// Stored properties that get no field. Another part of the rewind keeps them, as it does scripts,
/// metadata, a tree's parameters and tiles, or they are no state of the game.
const KEPT_ELSEWHERE: &Table = &[
    ("Object", &["script", "metadata/"]),
    ("Node", &["editor_description"]),
    ("Resource", &["resource_"]),
    ("AnimationTree", &["parameters/"]),
    ("TileMapLayer", &["tile_map_data"]),
    ("GridMap", &["data"]),
    // These two only stand for anchors and offsets, and setting them overwrites those.
    ("Control", &["anchors_preset", "layout_mode"]),
];

/// As [`KEPT_ELSEWHERE`], but matched against the last part of a name with slashes, as in
/// `bones/3/rotation`.
const PARTS_KEPT_ELSEWHERE: &Table = &[
    ("Skeleton3D", &["position", "rotation", "scale"]),
    ("TileMap", &["tile_data"]),
];

/// Classes whose own properties change only when the object is called. Each comes with the
/// properties for which that is not so. A row says nothing of the properties that a subclass adds.
///
/// `Node` is here although a `VisibleOnScreenEnabler2D` or its 3D form sets another node's
/// `process_mode`. The enabler's `Overlaps` make up for that, by counting that node as called.
const PASSIVE: &Table = &[
    ("Node", &[]),
    ("Node*", &[]),
    ("CanvasItem", &[]),
    ("CanvasLayer", &[]),
    // A container lays its children out.
    ("Control", &["anchor_", "offset_", "rotation", "scale"]),
    ("Label", &[]),
    ("ColorRect", &[]),
    ("TextureRect", &[]),
    ("Marker*", &[]),
    ("Path*", &[]),
    ("Timer", &[]),
    ("AnimationMixer", &[]),
    ("AnimationPlayer", &[]),
    ("Skeleton3D", &[]),
    ("Sprite*", &[]),
    ("SpriteBase3D", &[]),
    ("Polygon2D", &[]),
    ("Line2D", &[]),
    ("Label3D", &[]),
    ("VisualInstance3D", &[]),
    ("GeometryInstance3D", &[]),
    ("MeshInstance*", &[]),
    ("MultiMeshInstance*", &[]),
    ("Light*", &[]),
    ("PointLight2D", &[]),
    ("OmniLight3D", &[]),
    ("SpotLight3D", &[]),
    ("CPUParticles*", &["emitting"]),
    ("GPUParticles*", &["emitting"]),
    ("VisibleOnScreenNotifier*", &[]),
    ("TileMap", &[]),
    ("TileMapLayer", &[]),
    ("GridMap", &[]),
    ("CollisionObject*", &[]),
    ("PhysicsBody*", &[]),
    ("StaticBody*", &[]),
    ("AnimatableBody*", &[]),
    ("CharacterBody*", &[]),
    // A body's `sleeping` and its velocities are part of its motion, where that is kept.
    ("RigidBody*", &["sleeping"]),
    ("Area*", &[]),
    ("CollisionShape*", &[]),
    ("CollisionPolygon*", &[]),
    ("RayCast*", &[]),
];

/// Properties that have no setter, and yet are read only when their object has been called.
///
/// Such a property is otherwise read on every tick. But there are many of these, and they are
/// settings that a game changes through methods. A theme override may also be set without one,
/// which the node's `theme_changed` tells of.
const SET_BY_METHODS: &Table = &[
    ("Control", &["theme_override_"]),
    ("Window", &["theme_override_"]),
    ("Skeleton3D", &["bones/"]),
    (
        "AnimationMixer",
        &["libraries", "libraries/", "next/", "blend_times"],
    ),
    ("TileMap", &["format", "layer_"]),
    ("GridMap", &["baked_meshes"]),
];

/// Methods that are not watched, as games call them on every tick and they change nothing but
/// motion, the tree or connections. A property whose setter is here is read on every tick.
const UNWATCHED: &Table = &[
    (
        "Object",
        &[
            "get_",
            "is_",
            "has_",
            "can_",
            "connect",
            "disconnect",
            "set_block_signals",
        ],
    ),
    (
        "Node",
        &[
            "add_child",
            "remove_child",
            "move_child",
            "create_tween",
            "reset_physics_interpolation",
        ],
    ),
    (
        "CanvasItem",
        &["draw_", "queue_redraw", "force_update_transform"],
    ),
    ("Node2D", &MOVES),
    ("Node3D", &MOVES),
    ("PhysicsBody*", &["move_and_collide", "test_move"]),
    (
        "CharacterBody*",
        &["set_velocity", "move_and_slide", "apply_floor_snap"],
    ),
    (
        "RigidBody*",
        &[
            "set_linear_velocity",
            "set_angular_velocity",
            "set_axis_velocity",
            "set_sleeping",
            "apply_",
        ],
    ),
    (
        "Skeleton3D",
        &["set_bone_pose", "set_bone_pose_", "set_bone_global_pose"],
    ),
    ("RayCast*", &["force_raycast_update"]),
];

/// The methods of `Node2D` and `Node3D` that change only the transform, which is read on every tick
/// anyway. Watching them would have every moving node read whole.
const MOVES: [&str; 24] = [
    "set_transform",
    "set_position",
    "set_rotation",
    "set_rotation_degrees",
    "set_scale",
    "set_skew",
    "set_basis",
    "set_quaternion",
    "set_global_",
    "global_rotate",
    "global_scale",
    "global_translate",
    "rotate",
    "rotate_",
    "translate",
    "translate_",
    "move_local_",
    "apply_scale",
    "scale_object_local",
    "look_at",
    "look_at_from_position",
    "orthonormalize",
    "set_identity",
    "force_update_transform",
];

/// Objects of these classes list properties that a new one lacks, such as a mesh's surfaces or a
/// shader's parameters. Asking an object for its list takes some 100 µs, so no others are asked.
const LISTS_OWN_PROPERTIES: [&str; 14] = [
    "AnimationMixer",
    "ShaderMaterial",
    "MeshInstance3D",
    "Skeleton3D",
    "SkeletonModifier3D",
    "PhysicalBone3D",
    "SoftBody3D",
    "GridMap",
    "TileMap",
    "ItemList",
    "OptionButton",
    "PopupMenu",
    "MenuButton",
    "TabBar",
];

/// Classes that move on with time by themselves, and that a script waits for.
const KEEPS_TIME: [&str; 3] = ["Timer", "AnimationMixer", "AnimatedSprite*"];

/// Whether `class` is or extends the one that `pattern` names.
pub(in crate::rewind) fn extends(class: &Rc<ClassInfo>, pattern: &str) -> bool {
    class.ancestry().any(|it| is_named(it.name(), pattern))
}

/// Whether each object of `class` has to be asked for its properties.
pub(super) fn lists_own_properties(class: &Rc<ClassInfo>) -> bool {
    LISTS_OWN_PROPERTIES.iter().any(|it| extends(class, it))
}

/// Whether a node of `class` has to be stopped while time runs backwards, though it has no script.
pub(super) fn keeps_time(class: &Rc<ClassInfo>) -> bool {
    KEEPS_TIME.iter().any(|it| extends(class, it))
}

/// Whether another part of the rewind keeps `property`, or nothing should.
pub(super) fn is_kept_elsewhere(class: &Rc<ClassInfo>, property: &str) -> bool {
    let last_part = property.rsplit_once('/').map(|(_, last)| last);
    is_listed(KEPT_ELSEWHERE, class, property)
        || last_part.is_some_and(|part| is_listed(PARTS_KEPT_ELSEWHERE, class, part))
}

/// Whether a property that `declarer` registers changes only when its object is called.
pub(super) fn is_passive(declarer: &ClassInfo, property: &str) -> bool {
    let entry = PASSIVE.iter().find(|(it, _)| is_named(declarer.name(), it));
    // A resource is in no tree and has no tick, so nothing makes it change by itself.
    declarer.is("Resource") || entry.is_some_and(|(_, exceptions)| !matches(exceptions, property))
}

/// Whether the engine leaves an object of `class` shown or hidden as it is. A `TabContainer` hides
/// its children, and a class that is not known may hide itself.
pub(super) fn keeps_its_visibility(class: &ClassInfo) -> bool {
    !class.is("Control") && is_passive(class, "visible")
}

/// Whether a property that has no setter can be left unread until its object is called.
pub(super) fn is_set_by_methods(class: &Rc<ClassInfo>, property: &str) -> bool {
    is_listed(SET_BY_METHODS, class, property)
}

/// Whether calls of `method`, which `class` declares, do not count their object as called.
pub(super) fn is_unwatched(class: &Rc<ClassInfo>, method: &str) -> bool {
    is_listed(UNWATCHED, class, method)
}

/// Whether `table` has `name` under `class` or an ancestor.
fn is_listed(table: &Table, class: &Rc<ClassInfo>, name: &str) -> bool {
    (table.iter()).any(|(pattern, names)| matches(names, name) && extends(class, pattern))
}

/// Whether `pattern` stands for this very class, whatever that extends.
fn is_named(class: &str, pattern: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(stem) => matches!(class.strip_prefix(stem), Some("2D" | "3D")),
        None => class == pattern,
    }
}

/// Whether `name` is among `patterns`, or starts with one that is the start of names.
fn matches(patterns: &[&str], name: &str) -> bool {
    (patterns.iter()).any(|it| name == *it || (it.ends_with(['/', '_']) && name.starts_with(it)))
}
