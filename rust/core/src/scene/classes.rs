//! Which engine classes a copy is made of.
//!
//! A clip copies every class that can draw, whatever the engine has of them, and [`NODES`] lists the
//! exceptions. A character's copy stands in the live game, so it has only the classes that are
//! listed for it. An *ancestry* is a class's name, then that of the class it extends, and so on.

/// What is copied of a tree of nodes. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CopyScope {
    /// What a character draws.
    Character,
    /// The same with its particles. Making a particle node draws from the game's random numbers.
    CharacterWithParticles,
    /// All that is seen and heard of a level. The copy gets a world of its own.
    Scene,
}

/// What a copy has in the place of a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NodeCopy {
    /// A node that draws or sounds, of the class at this place in the ancestry.
    Shown(usize),
    /// A node of the class at this place, which only holds its children.
    Plain(usize),
    /// Nothing, and none of its children either.
    LeftOut,
}

/// What a row says of a class and of those that extend it, unless they have a nearer row.
#[derive(Debug, Clone, Copy, PartialEq)]
enum NodeRule {
    /// Copied in this scope and the wider ones.
    From(CopyScope),
    /// It shows nothing, or acts on the game, on a device or on other nodes. What it does to the
    /// picture is in the poses that are recorded.
    PlainNode,
    /// It is copied as the class that it extends.
    AsParent,
}

use CopyScope::{Character, CharacterWithParticles, Scene};
use NodeRule::{AsParent, From, PlainNode};

/// A name that ends in `*` stands for all that start so.
#[rustfmt::skip]
const NODES: &[(NodeRule, &[&str])] = &[
    (From(Character), &[
        "Sprite2D", "AnimatedSprite2D", "Polygon2D", "Line2D", "MeshInstance2D", "MultiMeshInstance2D",
        "CanvasGroup", "Skeleton2D", "Bone2D", "ColorRect", "MeshInstance3D", "MultiMeshInstance3D",
        "SpriteBase3D", "CSGShape3D", "Skeleton3D", "BoneAttachment3D", "AnimationPlayer", "AnimationTree",
    ]),
    (From(CharacterWithParticles), &["CPUParticles2D", "GPUParticles2D", "CPUParticles3D", "GPUParticles3D"]),
    (From(Scene), &[
        "CanvasItem", "Node3D", "CanvasLayer", "AudioStreamPlayer", "WorldEnvironment", "SubViewport",
    ]),
    // A soft body is a mesh that takes part in physics.
    (AsParent, &["SoftBody3D", "XRCamera3D"]),
    (PlainNode, &[
        "Node", "Marker*", "Collision*", "Joint*", "RayCast*", "ShapeCast*", "Navigation*",
        "RemoteTransform*", "PathFollow*", "VisibleOnScreen*", "SpringArm3D", "VehicleWheel3D",
        "SkeletonModifier3D", "SpringBone*", "XR*", "OpenXR*", "ImporterMeshInstance3D", "LightmapProbe",
        "RootMotionView", "VideoStreamPlayer",
    ]),
];

/// The classes of plain nodes, the nearest first.
const PLAIN: [&str; 4] = ["Node2D", "Node3D", "Control", "Node"];

/// What no copy has. A window would open on the watcher's desktop.
const LEFT_OUT: [&str; 3] = ["Window", "GhostPlayer", "GhostCrowd"];

/// What a character's copy lacks besides: its interface is not part of its figure.
const LEFT_OUT_OF_CHARACTERS: [&str; 3] = ["Control", "CanvasLayer", "Viewport"];

/// What `scope` makes of a node. `first_usable` is the place of the nearest class in `ancestry` that
/// is the engine's own and can be made: an extension's class would run its code.
pub fn node_copy(ancestry: &[&str], first_usable: usize, scope: CopyScope) -> NodeCopy {
    let is_any = |classes: &[&str]| ancestry.iter().any(|class| classes.contains(class));
    if is_any(&LEFT_OUT) {
        return NodeCopy::LeftOut;
    }
    let mut made = first_usable;
    while ancestry.get(made).and_then(|class| node_rule(class)) == Some(AsParent) {
        made += 1;
    }
    let above = ancestry.get(made..).unwrap_or_default();
    let is_bare_place = matches!(above.first(), Some(&("Node2D" | "Node3D")));
    match above.iter().find_map(|class| node_rule(class)) {
        Some(From(narrowest)) if scope >= narrowest && !is_bare_place => NodeCopy::Shown(made),
        _ if scope != Scene && is_any(&LEFT_OUT_OF_CHARACTERS) => NodeCopy::LeftOut,
        _ => {
            let plain = ancestry.iter().position(|class| PLAIN.contains(class));
            plain.map_or(NodeCopy::LeftOut, NodeCopy::Plain)
        }
    }
}

/// The row of this very class, if it has one.
fn node_rule(class: &str) -> Option<NodeRule> {
    let has_class = |classes: &[&str]| classes.iter().any(|pattern| matches(pattern, class));
    NODES.iter().find(|row| has_class(row.1)).map(|row| row.0)
}

/// How a run stores a resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResourceCopy {
    /// By its path alone. Making one would parse a stranger's code or file, or reach a device.
    Named,
    /// By its path if it has one, and otherwise by its class and properties.
    Described,
    /// By its class and properties even if it has a path, since games change theirs as a level
    /// starts, and it decides how everything looks.
    AlwaysDescribed,
    /// As [`Described`](Self::Described), with contents that may be large. Only a clip holds those.
    Bulky,
}

/// The nearest class that has a row decides. All others are only named.
#[rustfmt::skip]
const RESOURCES: &[(ResourceCopy, &[&str])] = &[
    (ResourceCopy::AlwaysDescribed, &[
        "Environment", "Sky", "ProceduralSkyMaterial", "PanoramaSkyMaterial", "PhysicalSkyMaterial",
        "CameraAttributes",
    ]),
    (ResourceCopy::Bulky, &[
        "ArrayMesh", "ImmediateMesh", "ImageTexture", "MultiMesh", "SpriteFrames", "Theme", "Curve2D", "Curve3D",
    ]),
    // Its triangles grow with the cube of what a file would choose.
    (ResourceCopy::Named, &["TextMesh"]),
    (ResourceCopy::Described, &[
        "Material", "PrimitiveMesh", "StyleBox", "LabelSettings", "Gradient", "Curve", "Noise",
        "OccluderPolygon2D", "FontVariation", "AtlasTexture", "CanvasTexture", "CurveTexture",
        "CurveXYZTexture", "GradientTexture1D", "GradientTexture2D", "NoiseTexture2D", "MeshTexture",
        "PlaceholderTexture2D",
    ]),
];

/// How a run stores a resource of this ancestry.
pub fn resource_copy(ancestry: &[&str]) -> ResourceCopy {
    let row = |class| RESOURCES.iter().find(|row| row.1.contains(class));
    let nearest = ancestry.iter().find_map(row);
    nearest.map_or(ResourceCopy::Named, |row| row.0)
}

/// Whether `name` is `pattern`, in which each `*` stands for any text.
pub(super) fn matches(pattern: &str, name: &str) -> bool {
    // Nearly every pair differs in its first letter, and a class's table asks of thousands.
    if pattern.as_bytes().first() != name.as_bytes().first() && !pattern.starts_with('*') {
        return false;
    }
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let Some(after) = name.strip_prefix(start) else {
        return false;
    };
    match rest.split_once('*') {
        None => after.ends_with(rest),
        Some((middle, _)) => after
            .split_once(middle)
            .is_some_and(|(_, tail)| matches(&rest[middle.len()..], tail)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copy_of(ancestry: &str, scope: CopyScope) -> &str {
        let ancestry: Vec<_> = ancestry.split(' ').collect();
        match node_copy(&ancestry, 0, scope) {
            NodeCopy::Shown(place) | NodeCopy::Plain(place) => ancestry[place],
            NodeCopy::LeftOut => "nothing",
        }
    }

    #[test]
    fn a_class_that_no_row_names_is_in_a_clip_and_not_in_a_ghost() {
        let new = "Hologram3D VisualInstance3D Node3D Node";
        assert_eq!(copy_of(new, Scene), "Hologram3D");
        assert_eq!(copy_of(new, Character), "Node3D");
        let dial = "Dial Control CanvasItem Node";
        assert_eq!(copy_of(dial, Scene), "Dial");
        assert_eq!(copy_of(dial, Character), "nothing");
    }

    #[test]
    fn what_acts_is_never_made() {
        for (ancestry, made) in [
            ("Area2D CollisionObject2D Node2D CanvasItem Node", "Node2D"),
            ("HTTPRequest Node", "Node"),
            ("FileDialog Window Viewport Node", "nothing"),
            ("SoftBody3D MeshInstance3D Node3D Node", "MeshInstance3D"),
            ("GDScript Script Resource", "nothing"),
        ] {
            assert_eq!(copy_of(ancestry, Scene), made);
        }
    }

    #[test]
    fn an_extensions_class_gives_way_to_the_engines() {
        let ancestry = ["SpineSprite", "Node2D", "CanvasItem", "Node"];
        assert_eq!(node_copy(&ancestry, 1, Scene), NodeCopy::Plain(1));
    }

    #[test]
    fn code_is_never_described() {
        for class in ["Shader", "Script", "PackedScene", "CompressedTexture2D"] {
            assert_eq!(resource_copy(&[class, "Resource"]), ResourceCopy::Named);
        }
    }

    #[test]
    fn a_star_stands_for_any_text() {
        assert!(matches("item_*/text", "item_12/text") && matches("*/colors/*", "A/colors/b"));
        assert!(!matches("item_*/text", "item_1/icon") && !matches("*/colors/*", "A/fonts/b"));
    }
}
