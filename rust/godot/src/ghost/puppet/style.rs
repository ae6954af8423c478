//! Tints a puppet and makes it evenly translucent: parts that overlap must not show through one
//! another.

use godot::classes::base_material_3d::{DepthDrawMode, ShadingMode, TextureParam, Transparency};
use godot::classes::geometry_instance_3d::{GiMode, ShadowCastingSetting};
use godot::classes::sprite_base_3d::AlphaCutMode;
use godot::classes::{
    BaseMaterial3D, CanvasGroup, CanvasItem, GeometryInstance3D, Material, MeshInstance3D,
    MultiMeshInstance3D, SpriteBase3D, StandardMaterial3D, Texture2D, canvas_item,
};
use godot::prelude::*;

use crate::ghost::borrowed::BorrowedProperties;

/// Ghosts draw after other translucent things, which their depth would otherwise hide.
const DEPTH_PASS_PRIORITY: i32 = 100;

/// The colours that a tint multiplies.
#[derive(Default)]
pub(super) struct GhostStyle {
    colors: Vec<(Gd<Object>, StringName, Color)>,
}

impl GhostStyle {
    /// Tints `item` with everything under it.
    pub(super) fn flat(item: &Gd<CanvasItem>) -> Self {
        // A group's `modulate` would apply to its children and then again to the whole.
        let property = if item.is_class("CanvasGroup") {
            "self_modulate"
        } else {
            "modulate"
        };
        let mut style = Self::default();
        style.add(item.clone().upcast(), property);
        style
    }

    /// Gives each of `nodes` that draws in 3D ghost_material materials of its own.
    pub(super) fn solid<'a>(
        nodes: impl Iterator<Item = &'a Gd<Node>>,
        borrowed: &mut BorrowedProperties,
    ) -> Self {
        let mut maker = MaterialMaker::default();
        for node in nodes.filter_map(|node| node.clone().try_cast().ok()) {
            maker.paint(node, borrowed);
        }
        maker.style
    }

    pub(super) fn set_tint(&mut self, tint: Color) {
        for (object, property, color) in &mut self.colors {
            if object.is_instance_valid() {
                object.set(&*property, &(*color * tint).to_variant());
            }
        }
    }

    fn add(&mut self, object: Gd<Object>, property: &str) {
        let color = object.get(property).try_to().unwrap_or(Color::WHITE);
        self.colors.push((object, property.into(), color));
    }
}

/// The node to put a 2D copy under: a canvas group, which draws it whole and then fades it, unless
/// one sprite has no need of that or clipping would break inside it.
pub(super) fn holder_for<'a>(nodes: impl Iterator<Item = &'a Gd<Node>>) -> Gd<Node2D> {
    let mut layers = 0;
    for item in nodes.filter_map(|node| node.clone().try_cast::<CanvasItem>().ok()) {
        if item.is_class("CanvasGroup")
            || item.get_clip_children_mode() != canvas_item::ClipChildrenMode::DISABLED
        {
            return Node2D::new_alloc();
        }
        layers += match item.get_class().to_string().as_str() {
            "Node2D" | "Skeleton2D" | "Bone2D" => 0,
            "Sprite2D" | "AnimatedSprite2D" if item.get_material().is_none() => 1,
            _ => 2,
        };
    }
    if layers > 1 {
        CanvasGroup::new_alloc().upcast()
    } else {
        Node2D::new_alloc()
    }
}

#[derive(Default)]
struct MaterialMaker {
    style: GhostStyle,
    made: Vec<(Option<Gd<Material>>, Gd<Material>)>,
}

impl MaterialMaker {
    fn paint(&mut self, node: Gd<GeometryInstance3D>, borrowed: &mut BorrowedProperties) {
        if node.get_cast_shadows_setting() == ShadowCastingSetting::SHADOWS_ONLY {
            borrowed.set(&node, "layers", 0);
        }
        borrowed.set(&node, "cast_shadow", ShadowCastingSetting::OFF);
        borrowed.set(&node, "gi_mode", GiMode::DISABLED);
        borrowed.set(&node, "material_overlay", Variant::nil());

        if let Some(material) = node.get_material_override() {
            if !node.is_class("SpriteBase3D") {
                return borrowed.set(
                    &node,
                    "material_override",
                    self.ghost_material(Some(material)),
                );
            }
            borrowed.set(&node, "material_override", Variant::nil());
        }
        if let Ok(sprite) = node.clone().try_cast::<SpriteBase3D>() {
            borrowed.set(&sprite, "alpha_cut", AlphaCutMode::DISABLED);
            self.style.add(sprite.upcast(), "modulate");
        } else if let Ok(mesh) = node.clone().try_cast::<MeshInstance3D>() {
            for surface in 0..mesh.get_surface_override_material_count() {
                let material = self.ghost_material(mesh.get_active_material(surface));
                borrowed.set(
                    &mesh,
                    &format!("surface_material_override/{surface}"),
                    material,
                );
            }
        } else if let Ok(many) = node.clone().try_cast::<MultiMeshInstance3D>() {
            let mesh = many.get_multimesh().and_then(|many| many.get_mesh());
            let mesh = mesh.filter(|mesh| mesh.get_surface_count() > 0);
            let material = self.ghost_material(mesh.and_then(|mesh| mesh.surface_get_material(0)));
            borrowed.set(&node, "material_override", material);
        } else if node.is_class("CSGPrimitive3D") {
            let material = self.ghost_material(node.get("material").try_to().ok());
            borrowed.set(&node, "material", material);
        }
    }

    /// Two passes. The first draws nothing but depth for every ghost, so that the second colours
    /// only the nearest surface. `GeometryInstance3D.transparency` exists in Forward+ alone.
    fn ghost_material(&mut self, original: Option<Gd<Material>>) -> Gd<Material> {
        if let Some((_, made)) = self.made.iter().find(|(from, _)| *from == original) {
            return made.clone();
        }
        let mut color = standard_copy(original.as_ref());
        color.set_next_pass(Gd::null_arg());
        color.set_transparency(Transparency::ALPHA);
        color.set_depth_draw_mode(DepthDrawMode::DISABLED);
        color.set_render_priority(DEPTH_PASS_PRIORITY + 1);

        let mut depth = color.duplicate_resource();
        depth.set_albedo(Color::TRANSPARENT_BLACK);
        depth.set_shading_mode(ShadingMode::UNSHADED);
        depth.set_depth_draw_mode(DepthDrawMode::ALWAYS);
        depth.set_render_priority(DEPTH_PASS_PRIORITY);
        color.set_next_pass(&depth);

        self.style.add(color.clone().upcast(), "albedo_color");
        self.made.push((original, color.clone().upcast()));
        color.upcast()
    }
}

/// A shader cannot be made translucent from outside, so its usual colour and texture stand in.
fn standard_copy(original: Option<&Gd<Material>>) -> Gd<BaseMaterial3D> {
    let mut plain = StandardMaterial3D::new_gd().upcast::<BaseMaterial3D>();
    let Some(original) = original else {
        return plain;
    };
    if let Ok(base) = original.clone().try_cast::<BaseMaterial3D>()
        && base.get_script().is_none()
    {
        return base.duplicate_resource();
    }
    let values = [
        "albedo",
        "albedo_color",
        "color",
        "texture_albedo",
        "albedo_texture",
    ]
    .into_iter()
    .flat_map(|name| {
        [
            original.get(name),
            original.get(&format!("shader_parameter/{name}")),
        ]
    });
    for value in values {
        if let Ok(color) = value.try_to::<Color>() {
            plain.set_albedo(color);
        } else if let Ok(texture) = value.try_to::<Gd<Texture2D>>() {
            plain.set_texture(TextureParam::ALBEDO, &texture);
        }
    }
    plain
}
