//! The material that a 3D ghost draws with in place of one of its character's.
//!
//! It is a chain of up to four passes, which their render priorities put in order across all meshes:
//! depth alone, the outline's dark line, its light line, and last the colour. The character's own
//! material is never changed.

use godot::classes::base_material_3d::{
    CullMode, DepthDrawMode, Flags, ShadingMode, TextureParam, Transparency,
};
use godot::classes::{BaseMaterial3D, Material, ShaderMaterial, StandardMaterial3D, Texture2D};
use godot::prelude::*;

use super::shaders::hull_material;

/// The render priority of the first pass, which the other three follow. Ghosts draw after other
/// translucent things, which their depth would otherwise hide.
const DEPTH_PASS_PRIORITY: i32 = 100;

/// How an automatic copy is drawn. The discriminants are the public `STYLE_` constants.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum StylePreset {
    /// The character's own colours, with a light and a dark line around them.
    #[default]
    Outlined = 0,
    /// The character's own colours, with no line.
    Plain = 1,
    /// The lines, around a body in the tint alone.
    Silhouette = 2,
}

impl StylePreset {
    /// The preset that a script means by `constant`.
    pub(crate) fn from_constant(constant: i32) -> Option<Self> {
        let all = [Self::Outlined, Self::Plain, Self::Silhouette];
        all.into_iter().find(|preset| *preset as i32 == constant)
    }
}

/// A chain of passes that takes the place of one of the character's materials.
pub(super) struct GhostMaterial {
    /// The character's material, whose colour the tint multiplies. `None` for a surface that has no
    /// material, which Godot draws white.
    original: Option<Gd<Material>>,
    preset: StylePreset,
    /// The head of the chain, which is what a mesh is given.
    pub(super) color_pass: Gd<BaseMaterial3D>,
    /// Each line of the outline, with its colour before the tint.
    lines: Vec<(Gd<ShaderMaterial>, Color)>,
}

impl GhostMaterial {
    /// Builds the chain for `original`, with no tint yet. The first pass draws nothing but depth
    /// for every ghost, so that the colour pass draws only the nearest surface.
    /// `GeometryInstance3D.transparency` would not do, as it exists in Forward+ alone.
    pub(super) fn new(original: Option<Gd<Material>>, preset: StylePreset) -> Self {
        let mut color = standard_copy(original.as_ref());
        // The back of a leaf or a hair card is not behind a front, and would be drawn whole.
        let is_closed = color.get_transparency() == Transparency::DISABLED
            && color.get_cull_mode() == CullMode::BACK;
        if preset == StylePreset::Silhouette {
            color.set_shading_mode(ShadingMode::UNSHADED);
            color.set_flag(Flags::ALBEDO_FROM_VERTEX_COLOR, false);
            // Any other material keeps its texture, whose alpha may be what gives it its shape.
            if is_closed {
                color.set_texture(TextureParam::ALBEDO, Gd::null_arg());
            }
        }
        color.set_next_pass(Gd::null_arg());
        color.set_transparency(Transparency::ALPHA);
        color.set_depth_draw_mode(DepthDrawMode::DISABLED);
        color.set_render_priority(DEPTH_PASS_PRIORITY + 3);

        let mut depth = color.duplicate_resource();
        depth.set_albedo(Color::TRANSPARENT_BLACK);
        depth.set_shading_mode(ShadingMode::UNSHADED);
        depth.set_depth_draw_mode(DepthDrawMode::ALWAYS);
        depth.set_render_priority(DEPTH_PASS_PRIORITY);
        color.set_next_pass(&depth);

        // The outline is the mesh's back faces, drawn a little larger, so only a closed mesh can have
        // one.
        let mut lines = Vec::new();
        let mut last = depth.upcast::<Material>();
        if is_closed && preset != StylePreset::Plain {
            // The light line is half as wide and is drawn over the dark one. Widths are in pixels.
            for (order, width, line_color) in [(1, 2.2, Color::BLACK), (2, 1.1, Color::WHITE)] {
                let mut line = hull_material(width);
                line.set_render_priority(DEPTH_PASS_PRIORITY + order);
                last.set_next_pass(&line);
                last = line.clone().upcast();
                lines.push((line, line_color));
            }
        }
        Self {
            original,
            preset,
            color_pass: color,
            lines,
        }
    }

    /// Tints the body and the lines. The original's colour is read anew, as a run may have changed
    /// it.
    pub(super) fn set_tint(&mut self, tint: Color) {
        let own = match self.preset {
            StylePreset::Silhouette => None,
            _ => self.original.as_ref().and_then(usual_color),
        };
        self.color_pass
            .set_albedo(own.unwrap_or(Color::WHITE) * tint);
        for (line, color) in &mut self.lines {
            // A line is thin, and needs more opacity than the body to be seen.
            let color = (*color * tint).with_alpha((tint.a * 1.5).min(1.0));
            line.set_shader_parameter("color", &color.to_variant());
        }
    }
}

/// A standard material that may be changed, and looks as much like `original` as it can. A shader
/// cannot be made translucent from outside, so a plain material gets its usual texture here, and
/// its usual colour with each tint. The same goes for a material with a script.
fn standard_copy(original: Option<&Gd<Material>>) -> Gd<BaseMaterial3D> {
    let base = original.and_then(|original| original.clone().try_cast::<BaseMaterial3D>().ok());
    if let Some(base) = base.filter(|base| base.get_script().is_none()) {
        return base.duplicate_resource();
    }
    let mut plain = StandardMaterial3D::new_gd().upcast::<BaseMaterial3D>();
    let texture = original.and_then(|original| {
        usual::<Gd<Texture2D>>(original, &["albedo_texture", "texture_albedo", "albedo"])
    });
    plain.set_texture(TextureParam::ALBEDO, texture.as_ref());
    plain
}

/// A standard material's albedo, or a shader's parameter that goes by a usual name for it.
fn usual_color(material: &Gd<Material>) -> Option<Color> {
    match material.clone().try_cast::<BaseMaterial3D>() {
        Ok(base) => Some(base.get_albedo()),
        Err(other) => usual(&other, &["color", "albedo_color", "albedo"]),
    }
}

/// The first property or shader parameter of one of these names that is a `T`.
fn usual<T: FromGodot>(material: &Gd<Material>, names: &[&str]) -> Option<T> {
    let values = |name: &&str| {
        [
            material.get(*name),
            material.get(&format!("shader_parameter/{name}")),
        ]
    };
    names
        .iter()
        .flat_map(values)
        .find_map(|value| value.try_to().ok())
}
