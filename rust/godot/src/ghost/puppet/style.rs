//! Tints a puppet and makes it evenly translucent: parts that overlap must not show through one
//! another.
//!
//! Every change to a node is a loan, so that a run can swap a mesh or a material: the kinds take the
//! node out of the [`Look`], set its own properties, and add it again.

use std::collections::{HashMap, HashSet};

use godot::classes::geometry_instance_3d::{GiMode, ShadowCastingSetting};
use godot::classes::sprite_base_3d::AlphaCutMode;
use godot::classes::{
    CanvasGroup, CanvasItem, GeometryInstance3D, Material, MeshInstance3D, MultiMeshInstance3D,
    SpriteBase3D, canvas_item,
};
use godot::prelude::*;

use super::ghost_material::{GhostMaterial, StylePreset};
use super::shaders::group_material;
use crate::kinds::Look;
use crate::scene::Loans;

/// The look that the game chose.
#[derive(Clone, Default)]
pub(crate) struct StyleChoice {
    pub(crate) preset: StylePreset,
    /// The game's own material, which takes the preset's place.
    pub(crate) material: Option<Gd<Material>>,
}

/// What has been changed of one node.
#[derive(Default)]
struct StyledNode {
    /// Gives the node its own look back.
    loans: Loans,
    /// The property that the tint multiplies, and the node's own colour in it. `None` for a node
    /// that is tinted through its materials.
    tinted: Option<(StringName, Color)>,
    /// Its entries in [`GhostStyle::materials`].
    materials: Vec<Option<InstanceId>>,
}

/// The ghost's look on each of a puppet's nodes. Nodes that shared a material share its replacement.
pub(crate) struct GhostStyle {
    choice: StyleChoice,
    /// The last one that was set, which a node that is added later gets too.
    tint: Color,
    nodes: HashMap<InstanceId, StyledNode>,
    /// The replacements, by the id of the character's material, or `None` for surfaces that have
    /// none.
    materials: HashMap<Option<InstanceId>, GhostMaterial>,
}

impl GhostStyle {
    /// A look with no node in it, and no tint.
    pub(super) fn new(choice: StyleChoice) -> Self {
        Self {
            choice,
            tint: Color::WHITE,
            nodes: HashMap::new(),
            materials: HashMap::new(),
        }
    }
}

impl Look for GhostStyle {
    /// Tints a 2D node with everything under it, or gives a 3D one that draws a ghost's materials.
    /// A node that has the look must be removed first, or its tinted colour is taken for its own.
    fn add(&mut self, node: &Gd<Node>) {
        let mut styled = StyledNode::default();
        let tinted = match_class! { node.clone(),
            // A group's `modulate` would apply to its children and then again to the whole.
            _ @ CanvasGroup => Some("self_modulate"),
            _ @ CanvasItem => Some("modulate"),
            geometry @ GeometryInstance3D => {
                self.replace_materials(&geometry, &mut styled);
                geometry.is_class("SpriteBase3D").then_some("modulate")
            },
            _ => return,
        };
        if let Some(property) = tinted {
            styled.loans.note(node, property);
            styled.tinted = Some((
                property.into(),
                node.get(property).try_to().unwrap_or(Color::WHITE),
            ));
        }
        apply_tint(node.instance_id(), &styled, self.tint);
        for id in &styled.materials {
            self.materials
                .entry(*id)
                .and_modify(|material| material.set_tint(self.tint));
        }
        self.nodes.insert(node.instance_id(), styled);
    }

    /// Gives a node its own look again. Returns whether it had the ghost's.
    fn remove(&mut self, node: InstanceId) -> bool {
        self.nodes
            .remove(&node)
            .map(|styled| styled.loans.give_back())
            .is_some()
    }
}

impl GhostStyle {
    /// What the game chose for it.
    pub(super) fn choice(&self) -> &StyleChoice {
        &self.choice
    }

    /// Replaces the last tint, on every node and material.
    pub(super) fn set_tint(&mut self, tint: Color) {
        self.tint = tint;
        self.nodes
            .iter()
            .for_each(|(id, styled)| apply_tint(*id, styled, tint));
        self.materials
            .values_mut()
            .for_each(|material| material.set_tint(tint));
    }

    /// Lets go of the materials that no node has any more, such as those that an earlier run made.
    pub(super) fn drop_unused_materials(&mut self) {
        let used: HashSet<_> = self.nodes.values().flat_map(|it| &it.materials).collect();
        self.materials.retain(|id, _| used.contains(id));
    }

    /// Gives every node its own look again, as for a ghost that the game built.
    pub(super) fn give_back(self) {
        self.nodes
            .into_values()
            .for_each(|styled| styled.loans.give_back());
    }

    /// Gives `node` a ghost's material for each of its own, and takes away its shadow and overlay.
    fn replace_materials(&mut self, node: &Gd<GeometryInstance3D>, styled: &mut StyledNode) {
        let StyledNode {
            loans, materials, ..
        } = styled;
        // Without its shadow, such a mesh would become visible.
        if node.get_cast_shadows_setting() == ShadowCastingSetting::SHADOWS_ONLY {
            loans.set(node, "layers", 0);
        }
        loans.set(node, "cast_shadow", ShadowCastingSetting::OFF);
        loans.set(node, "gi_mode", GiMode::DISABLED);
        loans.set(node, "material_overlay", Variant::nil());
        if let Some(chosen) = &self.choice.material {
            return loans.set(node, "material_override", chosen.clone());
        }
        let mut replace = |property: &str, original: Option<Gd<Material>>| {
            let id = original.as_ref().map(Gd::instance_id);
            let material = self
                .materials
                .entry(id)
                .or_insert_with(|| GhostMaterial::new(original, self.choice.preset));
            materials.push(id);
            loans.set(node, property, material.color_pass.clone());
        };
        // A sprite makes its own material, and is tinted through `modulate`. Other classes differ in
        // where theirs is.
        if node.clone().try_cast::<SpriteBase3D>().is_ok() {
            loans.set(node, "material_override", Variant::nil());
            loans.set(node, "alpha_cut", AlphaCutMode::DISABLED);
        } else if let Some(material) = node.get_material_override() {
            replace("material_override", Some(material));
        } else if let Ok(mesh) = node.clone().try_cast::<MeshInstance3D>() {
            for surface in 0..mesh.get_surface_override_material_count() {
                replace(
                    &format!("surface_material_override/{surface}"),
                    mesh.get_active_material(surface),
                );
            }
        } else if let Ok(many) = node.clone().try_cast::<MultiMeshInstance3D>() {
            let mesh = many.get_multimesh().and_then(|many| many.get_mesh());
            let mesh = mesh.filter(|mesh| mesh.get_surface_count() > 0);
            replace(
                "material_override",
                mesh.and_then(|mesh| mesh.surface_get_material(0)),
            );
        } else if node.is_class("CSGPrimitive3D") {
            replace("material", node.get("material").try_to().ok());
        }
    }
}

/// Sets the node's own colour times `tint`, so that tints never add up. A freed node is skipped.
fn apply_tint(id: InstanceId, styled: &StyledNode, tint: Color) {
    if let (Some((property, color)), Ok(mut node)) =
        (&styled.tinted, Gd::<Object>::try_from_instance_id(id))
    {
        node.set(property, &(*color * tint).to_variant());
    }
}

/// A new node to put a 2D copy under: a canvas group if it [needs](needs_group) one.
pub(super) fn holder_for<'a>(
    nodes: impl Iterator<Item = &'a Gd<Node>>,
    choice: &StyleChoice,
) -> Gd<Node2D> {
    if !needs_group(nodes, choice) {
        return Node2D::new_alloc();
    }
    let material = choice.material.clone();
    let mut group = CanvasGroup::new_alloc();
    group.set_material(&material.unwrap_or_else(|| group_material(choice.preset).upcast()));
    group.upcast()
}

/// Whether a 2D copy is to be drawn whole and then faded, which takes a canvas group.
///
/// It is not if the copy has a group or clips children, which would break inside a group. Nor is it if
/// nothing is drawn, or only one sprite in the plain style.
pub(super) fn needs_group<'a>(
    nodes: impl Iterator<Item = &'a Gd<Node>>,
    choice: &StyleChoice,
) -> bool {
    let mut layers = 0;
    for item in nodes.filter_map(|node| node.clone().try_cast::<CanvasItem>().ok()) {
        if item.is_class("CanvasGroup")
            || item.get_clip_children_mode() != canvas_item::ClipChildrenMode::DISABLED
        {
            return false;
        }
        // What draws nothing counts 0, a plain sprite 1, and anything that may overlap itself 2.
        layers += match item.get_class().to_string().as_str() {
            "Node2D" | "Skeleton2D" | "Bone2D" => 0,
            "Sprite2D" | "AnimatedSprite2D" if item.get_material().is_none() => 1,
            _ => 2,
        };
    }
    let is_plain = choice.material.is_none() && choice.preset == StylePreset::Plain;
    layers > usize::from(is_plain)
}
