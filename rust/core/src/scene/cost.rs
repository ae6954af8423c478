//! How much a stranger's run may have the engine make. The unit is a sprite's worth of memory and
//! time, which is about a kilobyte.

use super::classes::matches;

/// The most that the nodes which a run adds to its scene may cost.
pub const MOST_NODE_COST: usize = 16384;

/// The most that its resources, tiles and costly properties may.
pub const MOST_CONTENT_COST: usize = 65536;

/// How far below its root a run may add a node. Godot and the extension walk trees by recursion.
pub const DEEPEST_NODE: usize = 96;

/// A mesh holds a material, which holds a next pass, a noise texture, and that a gradient.
pub const DEEPEST_RESOURCE: usize = 6;

/// The most bytes of one mesh or image that a clip holds.
pub const MOST_RESOURCE_BYTES: usize = 4 << 20;

/// The most bytes of all of them together, which is well under what a file may hold.
pub const MOST_BULK_BYTES: usize = 16 << 20;

/// A material of a node's own, for its parameters.
pub const OWN_MATERIAL_COST: usize = 32;

/// A full chunk is 256 cells, and the engine keeps some hundred bytes for a tile.
pub const TILE_CHUNK_COST: usize = 64;

/// An item of a `GridMap` has a mesh and a shape.
pub const GRID_CHUNK_COST: usize = 128;

/// The nearest class that has a row decides. All others cost 1.
#[rustfmt::skip]
const CLASSES: &[(usize, &[&str])] = &[
    (2048, &["SubViewport", "TileMap"]),
    (256, &[
        "ReflectionProbe", "VoxelGI", "LightmapGI", "DirectionalLight*", "GraphEdit", "ColorPicker",
        "GPUParticlesCollisionHeightField3D", "Sky", "NoiseTexture2D",
    ]),
    (128, &["PrimitiveMesh"]),
    (65, &["GridMap", "MultiMeshInstance*"]),
    // Each may have the engine compile a shader.
    (64, &["BaseMaterial3D", "ParticleProcessMaterial", "Environment"]),
    (32, &[
        "CanvasGroup", "BackBufferCopy", "CanvasLayer", "FogVolume", "TextEdit", "Tree", "OptionButton",
        "MenuButton", "SpinBox", "TabContainer", "Curve*",
    ]),
    (16, &["BoxMesh", "PlaneMesh", "PrismMesh", "Resource"]),
    (8, &[
        "CSGShape3D", "Light2D", "Light3D", "LightOccluder2D", "CPUParticles*",
        "GPUParticles*", "RichTextLabel", "AnimationTree", "Skeleton3D", "LineEdit", "ItemList",
        "ScrollContainer", "SplitContainer",
    ]),
];

/// What one object of this ancestry costs, without its contents.
pub fn class_cost(ancestry: &[&str]) -> usize {
    let row = |class: &&str| {
        let has_class = |patterns: &[&str]| patterns.iter().any(|it| matches(it, class));
        CLASSES.iter().find(|row| has_class(row.1))
    };
    ancestry.iter().find_map(row).map_or(1, |row| row.0)
}

/// What contents of so many bytes cost.
pub fn bytes_cost(bytes: usize) -> usize {
    bytes.div_ceil(1024)
}

/// What is left of one of the limits above.
#[derive(Debug, Clone, Copy)]
pub struct Allowance(usize);

impl Allowance {
    /// All of `limit`.
    pub fn new(limit: usize) -> Self {
        Self(limit)
    }

    /// Takes `cost` if there is that much. What is refused takes nothing, so cheaper things still fit.
    #[must_use]
    pub fn afford(&mut self, cost: usize) -> bool {
        let left = self.0.checked_sub(cost);
        self.0 = left.unwrap_or(self.0);
        left.is_some()
    }

    /// Takes back a cost that was afforded.
    pub fn give_back(&mut self, cost: usize) {
        self.0 += cost;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_class_decides() {
        assert_eq!(class_cost(&["DirectionalLight3D", "Light3D", "Node"]), 256);
        assert_eq!(class_cost(&["OmniLight3D", "Light3D", "Node"]), 8);
        assert_eq!(class_cost(&["Sprite2D", "Node"]), 1);
    }

    #[test]
    fn what_is_refused_takes_nothing() {
        let mut left = Allowance::new(10);
        let asked = [8, usize::MAX, 3, 2, 1].map(|cost| left.afford(cost));
        assert_eq!(asked, [true, false, false, true, false]);
    }
}
