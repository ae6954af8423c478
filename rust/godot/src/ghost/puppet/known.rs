//! The properties that a recorder finds by itself. They are also the only ones that a file can make
//! a player set, so nothing here may do more than change how a node looks or sounds.

use super::classes::CopyScope;

/// What a file may set a property to, besides that it is of the right type and finite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ValueRule {
    Any,
    /// A number in this range: the engine refuses others, or would spend too much on them.
    Range(f64, f64),
    /// A text or an array of at most this length.
    Length(usize),
    /// A resource of this class.
    Resource(&'static str),
}

/// The root's pose, which has channels of its own in global space.
pub(crate) const POSE: [&str; 3] = ["position", "rotation", "scale"];

/// The channel names after the colon that every ghost has had, by class. They are applied in this
/// order, as choosing a sprite's animation resets its frame.
#[rustfmt::skip]
pub(super) const BASIC: [(&str, &[&str]); 8] = [
    ("Node2D", &["position", "rotation", "scale", "skew", "visible", "modulate", "self_modulate"]),
    ("ColorRect", &["visible", "modulate", "color"]),
    ("Polygon2D", &["color"]),
    ("Sprite2D", &["frame", "flip_h", "flip_v", "offset"]),
    ("AnimatedSprite2D", &["animation", "frame", "flip_h", "flip_v", "offset"]),
    ("Node3D", &["position", "rotation", "scale", "visible"]),
    ("Sprite3D", &["frame", "flip_h", "flip_v", "offset"]),
    ("AnimatedSprite3D", &["animation", "frame", "flip_h", "flip_v", "offset"]),
];

type Rules = &'static [(&'static str, ValueRule)];

use ValueRule::{Any, Length, Range, Resource};
const TEXTURE: ValueRule = Resource("Texture2D");
const MATERIAL: ValueRule = Resource("Material");
const COUNT: ValueRule = Range(1.0, 16384.0);
const SIZE: ValueRule = Range(0.001, 100_000.0);
const OFFSET: ValueRule = Range(-100_000.0, 100_000.0);
const TEXT: ValueRule = Length(4096);
const ALIGNMENT: ValueRule = Range(0.0, 3.0);

#[rustfmt::skip]
const SHEET: Rules = &[
    ("texture", TEXTURE), ("hframes", COUNT), ("vframes", COUNT), ("region_enabled", Any), ("region_rect", Any),
];

/// What is set on a copy alone: a ghost that the game built keeps its own textures and materials.
#[rustfmt::skip]
const OF_COPIES: &[(&str, Rules)] = &[
    ("Node2D", &[("material", MATERIAL), ("show_behind_parent", Any)]),
    ("Sprite2D", SHEET),
    ("Sprite2D", &[("centered", Any)]),
    ("AnimatedSprite2D", &[("sprite_frames", Resource("SpriteFrames")), ("centered", Any)]),
    ("Polygon2D", &[("polygon", Length(512)), ("texture", TEXTURE)]),
    ("Line2D", &[
        ("top_level", Any), ("points", Length(4096)), ("width", OFFSET), ("default_color", Any),
        ("gradient", Resource("Gradient")), ("width_curve", Resource("Curve")), ("texture", TEXTURE),
    ]),
    ("MeshInstance2D", &[("mesh", Resource("Mesh")), ("texture", TEXTURE)]),
    ("MeshInstance3D", &[("mesh", Resource("Mesh"))]),
    ("GeometryInstance3D", &[("material_override", MATERIAL)]),
    ("Sprite3D", SHEET),
    ("AnimatedSprite3D", &[("sprite_frames", Resource("SpriteFrames"))]),
    ("SpriteBase3D", &[("modulate", Any), ("centered", Any), ("pixel_size", SIZE), ("billboard", Range(0.0, 2.0))]),
    ("CSGPrimitive3D", &[("material", MATERIAL)]),
    ("CSGBox3D", &[("size", Any)]),
];

#[rustfmt::skip]
const OF_PARTICLES: &[(&str, Rules)] = &[
    ("CPUParticles2D", &[("emitting", Any)]), ("GPUParticles2D", &[("emitting", Any)]),
    ("CPUParticles3D", &[("emitting", Any)]), ("GPUParticles3D", &[("emitting", Any)]),
];

#[rustfmt::skip]
const SOUND: Rules = &[
    ("stream", Resource("AudioStream")), ("volume_db", Range(-1000.0, 24.0)), ("pitch_scale", Range(0.01, 16.0)),
];

#[rustfmt::skip]
const OF_LEVELS: &[(&str, Rules)] = &[
    ("CanvasItem", &[("top_level", Any), ("z_index", Range(-4096.0, 4096.0)), ("y_sort_enabled", Any)]),
    ("Node3D", &[("top_level", Any)]),
    ("VisualInstance3D", &[("layers", Range(0.0, u32::MAX as f64))]),
    ("GeometryInstance3D", &[("material_overlay", MATERIAL), ("transparency", Range(0.0, 1.0))]),
    ("Control", &[
        ("visible", Any), ("modulate", Any), ("self_modulate", Any), ("material", MATERIAL),
        ("anchor_right", Range(0.0, 1.0)), ("anchor_bottom", Range(0.0, 1.0)),
        ("anchor_left", Range(0.0, 1.0)), ("anchor_top", Range(0.0, 1.0)),
        ("offset_left", OFFSET), ("offset_top", OFFSET), ("offset_right", OFFSET), ("offset_bottom", OFFSET),
        ("rotation", Any), ("scale", Any), ("pivot_offset", Any),
    ]),
    ("Label", &[
        ("text", TEXT), ("visible_ratio", Range(0.0, 1.0)), ("label_settings", Resource("LabelSettings")),
        ("horizontal_alignment", ALIGNMENT), ("vertical_alignment", ALIGNMENT),
    ]),
    ("RichTextLabel", &[("visible_characters", Range(-1.0, 1e6)), ("fit_content", Any), ("scroll_following", Any)]),
    ("Button", &[("text", TEXT), ("disabled", Any)]),
    ("TextureRect", &[("texture", TEXTURE), ("flip_h", Any), ("flip_v", Any)]),
    ("Range", &[("max_value", Any), ("value", Any)]),
    ("CanvasLayer", &[("visible", Any), ("layer", OFFSET)]),
    ("Parallax2D", &[("scroll_offset", Any)]),
    ("CanvasModulate", &[("color", Any)]),
    ("TileMapLayer", &[("tile_set", Resource("TileSet")), ("enabled", Any)]),
    ("GridMap", &[("mesh_library", Resource("MeshLibrary"))]),
    ("MultiMeshInstance2D", &[("multimesh", Resource("MultiMesh")), ("texture", TEXTURE)]),
    ("MultiMeshInstance3D", &[("multimesh", Resource("MultiMesh"))]),
    ("Light2D", &[("enabled", Any), ("color", Any), ("energy", Any)]),
    ("PointLight2D", &[("texture", TEXTURE), ("texture_scale", SIZE)]),
    ("Light3D", &[("light_color", Any), ("light_energy", Any)]),
    ("OmniLight3D", &[("omni_range", SIZE)]),
    ("SpotLight3D", &[("spot_range", SIZE), ("spot_angle", Range(0.0, 180.0))]),
    ("WorldEnvironment", &[("environment", Resource("Environment"))]),
    ("Label3D", &[("text", TEXT), ("modulate", Any), ("pixel_size", SIZE), ("billboard", Range(0.0, 2.0))]),
    ("Decal", &[("texture_albedo", TEXTURE), ("modulate", Any), ("size", Any)]),
    ("Camera2D", &[("zoom", Any)]),
    ("Camera3D", &[
        ("projection", Range(0.0, 1.0)), ("fov", Range(1.0, 179.0)), ("size", SIZE), ("near", SIZE),
        ("far", Range(0.01, 1e7)), ("keep_aspect", Range(0.0, 1.0)), ("h_offset", Any), ("v_offset", Any),
        ("cull_mask", Range(0.0, u32::MAX as f64)), ("environment", Resource("Environment")),
        ("attributes", Resource("CameraAttributes")),
    ]),
    ("AudioStreamPlayer", SOUND), ("AudioStreamPlayer2D", SOUND), ("AudioStreamPlayer3D", SOUND),
];

/// The properties beyond [`BASIC`] that `scope` has, by class. They are applied before those.
pub(super) fn extended(scope: CopyScope) -> impl Iterator<Item = &'static (&'static str, Rules)> {
    let of_particles = OF_PARTICLES
        .iter()
        .filter(move |_| scope != CopyScope::Character);
    let of_levels = OF_LEVELS.iter().filter(move |_| scope == CopyScope::Scene);
    of_levels.chain(OF_COPIES).chain(of_particles)
}
