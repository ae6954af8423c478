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
        let mut look = Self::default();
        look.add(item.clone().upcast(), property);
        look
    }

    /// Gives each of `nodes` that draws in 3D ghostly materials of its own.
    pub(super) fn solid<'a>(nodes: impl Iterator<Item = &'a Gd<Node>>) -> Self {
        let mut painter = Painter::default();
        for node in nodes.filter_map(|node| node.clone().try_cast().ok()) {
            painter.paint(node);
        }
        painter.look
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
struct Painter {
    look: GhostStyle,
    made: Vec<(Option<Gd<Material>>, Gd<Material>)>,
}

impl Painter {
    fn paint(&mut self, mut node: Gd<GeometryInstance3D>) {
        if node.get_cast_shadows_setting() == ShadowCastingSetting::SHADOWS_ONLY {
            node.set_layer_mask(0);
        }
        node.set_cast_shadows_setting(ShadowCastingSetting::OFF);
        node.set_gi_mode(GiMode::DISABLED);
        node.set_material_overlay(Gd::null_arg());

        if let Some(material) = node.get_material_override() {
            if !node.is_class("SpriteBase3D") {
                return node.set_material_override(&self.ghostly(Some(material)));
            }
            node.set_material_override(Gd::null_arg());
        }
        if let Ok(mut sprite) = node.clone().try_cast::<SpriteBase3D>() {
            sprite.set_alpha_cut_mode(AlphaCutMode::DISABLED);
            self.look.add(sprite.upcast(), "modulate");
        } else if let Ok(mut mesh) = node.clone().try_cast::<MeshInstance3D>() {
            for surface in 0..mesh.get_surface_override_material_count() {
                let material = self.ghostly(mesh.get_active_material(surface));
                mesh.set_surface_override_material(surface, &material);
            }
        } else if let Ok(many) = node.clone().try_cast::<MultiMeshInstance3D>() {
            let mesh = many.get_multimesh().and_then(|many| many.get_mesh());
            let mesh = mesh.filter(|mesh| mesh.get_surface_count() > 0);
            node.set_material_override(
                &self.ghostly(mesh.and_then(|mesh| mesh.surface_get_material(0))),
            );
        } else if node.is_class("CSGPrimitive3D") {
            let material = self.ghostly(node.get("material").try_to().ok());
            node.set("material", &material.to_variant());
        }
    }

    /// Two passes. The first draws nothing but depth for every ghost, so that the second colours
    /// only the nearest surface. `GeometryInstance3D.transparency` exists in Forward+ alone.
    fn ghostly(&mut self, original: Option<Gd<Material>>) -> Gd<Material> {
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

        self.look.add(color.clone().upcast(), "albedo_color");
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
