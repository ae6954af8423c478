//! Which engine classes a copy is made of.

/// What is copied of a tree of nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CopyScope {
    /// What a character draws.
    Character,
    /// The same with its particles. Making a particle node draws from the game's random numbers.
    CharacterWithParticles,
    /// All that is seen and heard of a level. The copy gets a world of its own.
    Scene,
}

/// The classes that are copied in every scope. A subclass comes before the class that it extends.
#[rustfmt::skip]
const DRAWN: [&str; 25] = [
    "Sprite2D", "AnimatedSprite2D", "Polygon2D", "Line2D", "MeshInstance2D", "MultiMeshInstance2D",
    "CanvasGroup", "Skeleton2D", "Bone2D", "ColorRect",
    "MeshInstance3D", "MultiMeshInstance3D", "Sprite3D", "AnimatedSprite3D",
    "CSGBox3D", "CSGCylinder3D", "CSGSphere3D", "CSGTorus3D", "CSGMesh3D", "CSGPolygon3D",
    "CSGCombiner3D", "Skeleton3D", "BoneAttachment3D", "AnimationPlayer", "AnimationTree",
];

pub(crate) const PARTICLES: [&str; 4] = [
    "CPUParticles2D",
    "GPUParticles2D",
    "CPUParticles3D",
    "GPUParticles3D",
];

pub(crate) const SOUNDS: [&str; 3] = [
    "AudioStreamPlayer",
    "AudioStreamPlayer2D",
    "AudioStreamPlayer3D",
];

/// What a clip copies besides.
#[rustfmt::skip]
const OF_LEVELS: [&str; 44] = [
    "TileMapLayer", "TileMap",
    "PointLight2D", "DirectionalLight2D", "LightOccluder2D", "CanvasModulate",
    "BackBufferCopy", "Parallax2D", "ParallaxLayer", "ParallaxBackground", "CanvasLayer", "Camera2D",
    "OmniLight3D", "SpotLight3D", "DirectionalLight3D", "WorldEnvironment", "Label3D", "Decal",
    "GridMap", "FogVolume", "ReflectionProbe", "LightmapGI", "VoxelGI", "Camera3D",
    "Label", "RichTextLabel", "Button", "TextureButton", "TextureRect", "NinePatchRect", "Panel",
    "ProgressBar", "TextureProgressBar", "HBoxContainer", "VBoxContainer", "BoxContainer",
    "GridContainer", "FlowContainer", "MarginContainer", "CenterContainer", "PanelContainer",
    "ScrollContainer", "SubViewportContainer", "SubViewport",
];

/// What stands in for every other class, the nearest first.
const PLAIN: [&str; 4] = ["Node2D", "Node3D", "Control", "Node"];

impl CopyScope {
    /// The classes that are copied as they are.
    pub(super) fn copied_classes(self) -> impl Iterator<Item = &'static str> {
        let particles = PARTICLES
            .into_iter()
            .filter(move |_| self != Self::Character);
        let of_levels = SOUNDS
            .into_iter()
            .chain(OF_LEVELS)
            .filter(move |_| self == Self::Scene);
        DRAWN.into_iter().chain(particles).chain(of_levels)
    }

    /// The classes of the nodes that only hold others.
    pub(super) fn plain_classes(self) -> impl Iterator<Item = &'static str> {
        PLAIN
            .into_iter()
            .filter(move |class| self == Self::Scene || *class != "Control")
    }

    /// The classes that are left out with everything under them.
    pub(super) fn left_out_classes(self) -> &'static [&'static str] {
        match self {
            Self::Scene => &["Window", "GhostPlayer", "GhostCrowd"],
            _ => &[
                "Control",
                "CanvasLayer",
                "Viewport",
                "GhostPlayer",
                "GhostCrowd",
            ],
        }
    }
}

/// About how many sprites' worth of memory and time the engine spends on one node of a class.
pub(super) fn class_cost(class: &str) -> usize {
    match class {
        "SubViewport" | "TileMap" => 2048,
        "ReflectionProbe" | "VoxelGI" | "LightmapGI" | "DirectionalLight3D"
        | "DirectionalLight2D" => 256,
        "CanvasGroup" | "BackBufferCopy" | "CanvasLayer" | "ParallaxBackground" | "FogVolume" => 32,
        _ if class.starts_with("CSG") || class.contains("Light") || class.contains("Particles") => {
            8
        }
        "RichTextLabel" | "AnimationTree" | "Skeleton3D" => 8,
        _ => 1,
    }
}
