//! The exceptions among properties.
//!
//! A run may hold every stored property of the classes that it copies, and a file may set each to what
//! the engine's own hints allow. The tables here say only what the engine cannot: which properties
//! do more than show, which games change most, and which cost more than their hints let on. Each row
//! is a class, with those that extend it, and names in which `*` stands for any text.

use super::classes::{CopyScope, matches};
use super::value_rule::ValueRule::{self, Length, Range};

/// Each is a class and names of its properties.
type Rows = &'static [(&'static str, &'static [&'static str])];

/// Through these a copy could act on the game or keep its own time. They are neither copied from a
/// scene, nor animated, nor recorded.
#[rustfmt::skip]
const UNSAFE: &[&str] = &[
    "script*", "metadata/*", "process_mode", "process_priority", "process_physics*", "process_thread*",
    "autoplay", "playing", "use_collision", "modification_stack", "override_pose",
    "use_external_skeleton", "external_skeleton", "visibility_parent", "advance_expression_base_node",
    "button_group", "foldable_group", "shortcut", "shortcut_context", "action", "use_xr", "bake_navigation",
];

/// The same for those through which a ghost would draw outside its translucent group, or move
/// otherwise than its root does.
const UNSAFE_IN_GHOSTS: &[&str] = &[
    "physics_interpolation_mode",
    "top_level",
    "z_index",
    "z_as_relative",
];

/// A copy takes these from its scene, and a run does not hold them as properties.
#[rustfmt::skip]
const NOT_RECORDED: Rows = &[
    // They neither show nor sound.
    ("Object", &["script", "resource_*", "editor_*", "gizmo_extents", "collision_layer", "collision_mask", "collision_priority"]),
    ("Node", &["unique_name_in_owner", "process_*", "physics_interpolation_mode"]),
    ("Node3D", &["rotation_edit_mode"]),
    ("Control", &["focus_*", "mouse_*", "tooltip_*", "accessibility_*"]),
    ("LinkButton", &["uri"]),
    ("MenuBar", &["prefer_global_menu"]),
    ("TileMapLayer", &["collision_*", "navigation_*", "use_kinematic_bodies", "physics_quadrant_size"]),
    ("TileMap", &["collision_*", "navigation_*", "format", "layer_*"]),
    ("GridMap", &["physics_material", "data"]),
    ("Viewport", &["physics_*", "gui_disable_input", "gui_embed_subwindows", "handle_input_locally", "world_3d", "vrs_*"]),
    // They repeat others.
    ("Node3D", &["transform"]),
    ("CanvasLayer", &["transform"]),
    ("Control", &["layout_mode", "anchors_preset"]),
    ("RichTextLabel", &["visible_ratio"]),
    ("SplitContainer", &["split_offsets"]),
    // The copy works them out by itself.
    ("AnimatedSprite2D", &["frame_progress", "speed_scale"]),
    ("AnimatedSprite3D", &["frame_progress", "speed_scale"]),
    ("Parallax2D", &["screen_offset", "position"]),
    ("ParallaxLayer", &["position", "rotation", "scale"]),
    ("ParallaxBackground", &["scroll_offset"]),
    ("BoneAttachment3D", &["position", "rotation", "scale"]),
    ("Bone2D", &["auto_calculate_length_and_angle", "editor_settings/*"]),
    ("Skeleton3D", &["modifier_callback_mode_process", "animate_physical_bones"]),
    // A kind of its own records them, or its player decides them.
    ("Node", &["emitting", "seed", "stream_paused", "playback_type", "tile_map_data"]),
    ("RichTextLabel", &["text", "bbcode_enabled", "threaded"]),
    ("Camera3D", &["current"]),
    ("Camera2D", &["enabled", "process_callback"]),
    ("Curve", &["_*", "point_count"]), ("Curve2D", &["_*", "point_count"]), ("Curve3D", &["_*", "point_count"]),
    ("ArrayMesh", &["_*", "shadow_mesh"]),
    ("ImageTexture", &["image"]),
    // They would have the engine parse a stranger's text as more than text, or reach a device.
    ("Object", &["language", "structured_text_*"]),
    ("Environment", &["background_camera_feed_id"]),
];

/// A ghost's look is its player's choice.
#[rustfmt::skip]
const NOT_IN_GHOSTS: Rows = &[
    ("CanvasItem", &["visibility_layer", "clip_children", "y_sort_enabled", "texture_filter", "texture_repeat"]),
    ("VisualInstance3D", &["layers"]),
    ("GeometryInstance3D", &["material_overlay", "transparency", "cast_shadow", "gi_mode", "alpha_cut"]),
];

/// What is set even on a ghost that the game built, which keeps its own textures and materials.
#[rustfmt::skip]
const BASIC: Rows = &[
    ("Node2D", &["position", "rotation", "scale", "skew", "visible", "modulate", "self_modulate"]),
    ("ColorRect", &["visible", "modulate", "color"]),
    ("Polygon2D", &["color"]),
    ("Sprite2D", &["frame", "flip_h", "flip_v", "offset"]),
    ("AnimatedSprite2D", &["animation", "frame", "flip_h", "flip_v", "offset"]),
    ("Node3D", &["position", "rotation", "scale", "visible"]),
    ("SpriteBase3D", &["animation", "frame", "flip_h", "flip_v", "offset"]),
];

/// What games change most, besides [`BASIC`]. A character's are read on every tick, and a copy of a
/// live character is put back to its scene's values of them.
#[rustfmt::skip]
const COMMON: Rows = &[
    ("Node2D", &["material", "show_behind_parent"]),
    ("Sprite2D", &["texture", "hframes", "vframes", "region_enabled", "region_rect", "centered"]),
    ("AnimatedSprite2D", &["sprite_frames", "centered"]),
    ("Polygon2D", &["polygon", "texture"]),
    ("Line2D", &["top_level", "points", "width", "default_color", "gradient", "width_curve", "texture"]),
    ("MeshInstance2D", &["mesh", "texture"]),
    ("MeshInstance3D", &["mesh", "surface_material_override/*"]),
    ("GeometryInstance3D", &["material_override"]),
    ("SpriteBase3D", &[
        "texture", "hframes", "vframes", "region_enabled", "region_rect", "sprite_frames", "modulate",
        "centered", "pixel_size", "billboard",
    ]),
    ("CSGPrimitive3D", &["material"]),
    ("CSGBox3D", &["size"]),
    ("Control", &["visible", "offset_*", "rotation", "scale"]),
    ("Label", &["text", "visible_ratio"]), ("Button", &["text"]), ("Range", &["value"]), ("TextureRect", &["texture"]),
];

/// What games change for a moment, and no signal tells of. A clip reads these twenty times a second in
/// a level of any size.
#[rustfmt::skip]
const FLASHING: Rows = &[
    ("CanvasItem", &["modulate", "self_modulate", "material", "instance_shader_parameters/*"]),
    ("CanvasModulate", &["color"]),
    ("CanvasLayer", &["visible", "offset"]),
    ("Parallax2D", &["scroll_offset"]),
    ("Light2D", &["enabled", "color", "energy", "texture_scale"]),
    ("GeometryInstance3D", &["material_override", "material_overlay", "transparency", "instance_shader_parameters/*"]),
    ("MeshInstance3D", &["mesh", "surface_material_override/*", "blend_shapes/*"]),
    ("CSGPrimitive3D", &["material"]),
    ("SpriteBase3D", &["modulate", "texture", "animation", "frame", "flip_h"]),
    ("Label3D", &["text", "modulate"]),
    ("Decal", &["modulate"]),
    ("Light3D", &["light_color", "light_energy", "omni_range", "spot_range"]),
    ("WorldEnvironment", &["environment"]),
    ("Camera3D", &["fov", "size", "h_offset", "v_offset", "projection", "environment"]),
    ("BaseMaterial3D", &["albedo_color", "emission_enabled", "emission", "emission_energy_multiplier", "uv1_offset"]),
    ("ShaderMaterial", &["shader_parameter/*"]),
    ("Environment", &["adjustment_*", "glow_intensity", "tonemap_exposure", "background_color"]),
];

/// The properties that only some objects of a class list, such as a list's items.
#[rustfmt::skip]
const LISTED_BY_OBJECT: Rows = &[
    ("CanvasItem", &["instance_shader_parameters/*"]),
    ("GeometryInstance3D", &["instance_shader_parameters/*"]),
    ("MeshInstance3D", &["surface_material_override/*", "blend_shapes/*"]),
    ("GPUParticles3D", &["draw_pass_2", "draw_pass_3", "draw_pass_4"]),
    ("ItemList", &["item_*/*"]),
    ("OptionButton", &["popup/item_*/text", "popup/item_*/icon"]),
    ("TabBar", &["tab_*/*"]),
    ("GraphNode", &["slot/*/*"]),
    ("ShaderMaterial", &["shader_parameter/*"]),
    ("ArrayMesh", &["surface_*/material"]),
    ("LabelSettings", &["stacked_*/*"]),
    ("Theme", &["*/colors/*", "*/constants/*", "*/fonts/*", "*/font_sizes/*", "*/icons/*", "*/styles/*"]),
];

/// A class, names of its properties, their rule, and the units of one sprite's cost.
type LimitRow = (&'static str, &'static [&'static str], ValueRule, u32);

/// For a size that the engine divides by.
const SIZE: ValueRule = Range(0.001, 100_000.0);
/// For a length on the screen.
const PIXELS: ValueRule = Range(-100_000.0, 100_000.0);
/// Each size has its own glyphs, whose memory grows with its square.
const FONT_SIZE: ValueRule = Range(1.0, 512.0);

/// Narrower rules than the engine's hints give: it refuses other values, or spends too much on them.
/// The last column is how much of the value, or of its length, costs as much as a sprite; 0 is free.
#[rustfmt::skip]
static LIMITS: &[LimitRow] = &[
    ("Object", &["text", "placeholder_text", "title"], Length(4096), 256),
    ("Object", &["font_size", "*font_sizes/*"], FONT_SIZE, 32),
    ("Object", &["*outline_size", "stacked_*/size"], Range(0.0, 128.0), 16),
    ("Object", &["*constants/*"], Range(-4096.0, 4096.0), 0),
    ("Object", &["item_count", "tab_count"], Range(0.0, 1024.0), 2),
    ("Object", &["pixel_size", "texture_scale"], SIZE, 0),
    ("Node", &["amount"], Range(1.0, 65536.0), 16),
    ("Node", &["preprocess"], Range(0.0, 10.0), 1),
    ("Node", &["lifetime", "trail_lifetime"], Range(0.01, 600.0), 0),
    ("Node", &["fixed_fps"], Range(0.0, 120.0), 0),
    ("Node", &["speed_scale"], Range(0.0, 64.0), 0),
    ("Node", &["volume_db"], Range(-1000.0, 24.0), 0),
    ("Node", &["max_db"], Range(-24.0, 6.0), 0),
    ("Node", &["pitch_scale"], Range(0.01, 16.0), 0),
    ("Node", &["max_polyphony"], Range(1.0, 128.0), 0),
    ("Node", &["rendering_quadrant_size"], Range(1.0, 128.0), 0),
    ("GPUParticles2D", &["trail_sections", "trail_section_subdivisions"], Range(2.0, 32.0), 0),
    ("Control", &["offset_*", "custom_minimum_size"], PIXELS, 0),
    ("Control", &["anchor_*"], Range(-16.0, 16.0), 0),
    ("Slider", &["tick_count"], Range(0.0, 4096.0), 64),
    ("Tree", &["columns"], Range(1.0, 64.0), 0),
    ("Line2D", &["points"], Length(8192), 1024),
    ("Line2D", &["width"], PIXELS, 0),
    ("Polygon2D", &["polygon"], Length(1024), 256),
    ("CSGPolygon3D", &["polygon"], Length(256), 8),
    ("CSGPolygon3D", &["path_interval"], Range(0.05, 1000.0), 0),
    ("CSGShape3D", &["radial_segments", "rings", "sides", "ring_sides", "spin_sides"], Range(3.0, 64.0), 4),
    ("Parallax2D", &["repeat_times"], Range(1.0, 32.0), 1),
    ("Camera2D", &["limit_left", "limit_top", "limit_right", "limit_bottom"], Range(-1e9, 1e9), 0),
    ("Camera3D", &["fov"], Range(1.0, 179.0), 0),
    ("Camera3D", &["size", "near"], SIZE, 0),
    ("Camera3D", &["far"], Range(0.01, 1e7), 0),
    ("Light3D", &["omni_range", "spot_range"], Range(0.0, 100_000.0), 0),
    ("SubViewport", &["size", "size_2d_override"], Range(0.0, 4096.0), 1),
    ("Viewport", &["positional_shadow_atlas_size"], Range(0.0, 4096.0), 4),
    ("Viewport", &["scaling_3d_scale", "oversampling_override"], Range(0.0, 2.0), 0),
    ("PrimitiveMesh", &["subdivide_*", "radial_segments", "rings", "ring_segments"], Range(0.0, 256.0), 1),
    ("PrimitiveMesh", &["sections", "section_segments", "section_rings", "radial_steps"], Range(1.0, 32.0), 1),
    ("GradientTexture2D", &["width", "height"], Range(1.0, 2048.0), 1),
    ("NoiseTexture2D", &["width", "height"], Range(1.0, 2048.0), 1),
    ("MultiMesh", &["instance_count"], Range(0.0, 65536.0), 16),
    ("MultiMesh", &["visible_instance_count"], Range(-1.0, 65536.0), 0),
    ("MultiMesh", &["buffer"], Length(1 << 18), 0),
    ("Gradient", &["offsets", "colors"], Length(1024), 0),
    ("Noise", &["seed"], Range(i32::MIN as f64, i32::MAX as f64), 0),
    ("LabelSettings", &["stacked_outline_count", "stacked_shadow_count"], Range(0.0, 16.0), 0),
    ("Curve2D", &["bake_interval"], Range(0.5, 512.0), 0),
    ("Curve3D", &["bake_interval"], Range(0.05, 512.0), 0),
];

/// Where a run may set a property, and how a recorder watches it.
#[derive(Debug, Clone, PartialEq)]
pub struct PropertyRule {
    /// How often games change it.
    pub usage: PropertyUsage,
    /// Whether a clip has to read it often, as it may change for a moment with no signal.
    pub may_flash: bool,
    /// What takes the place of the rule that the engine's hints give.
    pub limit: Option<ValueRule>,
    /// How much of its value or length costs as much as a sprite; 0 if it is free.
    pub units_per_cost: u32,
}

/// How often games change a property, the most often first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PropertyUsage {
    /// It is set on a ghost that the game built too.
    Basic,
    /// It is set on a copy alone.
    Common,
    /// The same, and it is read in turn with the others of its like.
    Rare,
}

/// Whether a copy may take this property from its scene, or from an animation.
pub fn is_safe(name: &str, scope: CopyScope) -> bool {
    let is_in = |patterns: &[&str]| patterns.iter().any(|pattern| matches(pattern, name));
    !is_in(UNSAFE) && (scope == CopyScope::Scene || !is_in(UNSAFE_IN_GHOSTS))
}

/// The rows that speak of one class, picked out once for all its properties.
#[derive(Debug)]
pub struct ClassRules {
    scope: CopyScope,
    is_node: bool,
    is_mixer: bool,
    is_control: bool,
    basic: Patterns,
    common: Patterns,
    flashing: Patterns,
    listed_by_object: Patterns,
    /// With those of [`NOT_IN_GHOSTS`], unless the scope is a scene.
    not_recorded: Patterns,
    /// Of two that have a name, the later counts.
    limits: Vec<&'static LimitRow>,
}

/// Names in which `*` stands for any text.
#[derive(Debug)]
struct Patterns(Vec<&'static str>);

impl Patterns {
    /// Those of the rows for any class of `ancestry`.
    fn of(rows: Rows, ancestry: &[&str]) -> Self {
        let own = rows.iter().filter(|(class, _)| ancestry.contains(class));
        Self(own.flat_map(|row| row.1).copied().collect())
    }

    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| matches(pattern, name))
    }
}

impl ClassRules {
    /// For the class of this ancestry, as `scope` records it.
    pub fn new(ancestry: &[&str], scope: CopyScope) -> Self {
        let mut not_recorded = Patterns::of(NOT_RECORDED, ancestry);
        if scope != CopyScope::Scene {
            not_recorded
                .0
                .extend(Patterns::of(NOT_IN_GHOSTS, ancestry).0);
        }
        Self {
            scope,
            is_node: ancestry.contains(&"Node"),
            is_mixer: ancestry.contains(&"AnimationMixer"),
            is_control: ancestry.contains(&"Control"),
            basic: Patterns::of(BASIC, ancestry),
            common: Patterns::of(COMMON, ancestry),
            flashing: Patterns::of(FLASHING, ancestry),
            listed_by_object: Patterns::of(LISTED_BY_OBJECT, ancestry),
            not_recorded,
            limits: LIMITS
                .iter()
                .filter(|row| ancestry.contains(&row.0))
                .collect(),
        }
    }

    /// Whether `name` is one that some objects list although their class does not.
    pub fn is_listed_by_object(&self, name: &str) -> bool {
        self.listed_by_object.has(name)
    }

    /// The rule of a stored property, unless a run does not hold it.
    pub fn rule(&self, name: &str) -> Option<PropertyRule> {
        // A mixer's own settings decide what it may call.
        if self.is_mixer || self.not_recorded.has(name) {
            return None;
        }
        let usage = match () {
            () if self.basic.has(name) => PropertyUsage::Basic,
            () if self.common.has(name) => PropertyUsage::Common,
            () => PropertyUsage::Rare,
        };
        // A ghost's control is copied as a polygon.
        let is_out_of_reach =
            self.scope != CopyScope::Scene && self.is_control && usage != PropertyUsage::Basic;
        // Only a node has a process mode that is unsafe, and a ghost's trail is tinted apart.
        let is_unsafe = self.is_node && usage == PropertyUsage::Rare && !is_safe(name, self.scope);
        if is_out_of_reach || is_unsafe {
            return None;
        }
        let has_name = |row: &&&LimitRow| row.1.iter().any(|pattern| matches(pattern, name));
        let limit = self.limits.iter().rfind(has_name);
        Some(PropertyRule {
            usage,
            may_flash: self.flashing.has(name),
            limit: limit.map(|row| row.2.clone()),
            units_per_cost: limit.map_or(0, |row| row.3),
        })
    }
}

/// Whether a control's property says where its edges are, which is its container's business.
pub fn is_layout(name: &str) -> bool {
    name.starts_with("anchor_") || name.starts_with("offset_")
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPRITE: &[&str] = &["Sprite2D", "Node2D", "CanvasItem", "Node", "Object"];

    fn rule(ancestry: &[&str], name: &str, scope: CopyScope) -> Option<PropertyRule> {
        ClassRules::new(ancestry, scope).rule(name)
    }

    #[test]
    fn a_property_that_no_row_names_is_recorded() {
        let found = rule(SPRITE, "shimmer", CopyScope::Scene).unwrap();
        assert_eq!((found.usage, found.limit), (PropertyUsage::Rare, None));
    }

    #[test]
    fn nothing_that_acts_is_recorded_in_any_scope() {
        for scope in [CopyScope::Character, CopyScope::Scene] {
            for name in ["script", "metadata/x", "process_mode", "autoplay"] {
                assert_eq!(rule(SPRITE, name, scope), None, "{name}");
            }
            assert_eq!(rule(&["Sky", "Object"], "script", scope), None);
            let mixer = ["AnimationPlayer", "AnimationMixer", "Node", "Object"];
            assert_eq!(rule(&mixer, "root_node", scope), None);
        }
    }

    #[test]
    fn only_a_clip_and_a_trail_may_leave_their_parent() {
        let line = ["Line2D", "Node2D", "CanvasItem", "Node", "Object"];
        assert!(rule(SPRITE, "top_level", CopyScope::Character).is_none());
        assert!(rule(SPRITE, "top_level", CopyScope::Scene).is_some());
        assert!(rule(&line, "top_level", CopyScope::Character).is_some());
    }
}
