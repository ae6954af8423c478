//! The meshes and materials that a crowd supplies where the game has given its MultiMesh none.

use godot::classes::base_material_3d::{Flags, Transparency};
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, CapsuleMesh, Mesh, Shader, ShaderMaterial, StandardMaterial3D};
use godot::obj::IndexEnum;
use godot::prelude::*;

/// A rectangle that shows the part `uv` of a texture, which goes from 0 to 1. Godot's `QuadMesh`
/// shows a texture upside down in 2D.
pub(super) fn quad(rectangle: Rect2, uv: Rect2) -> Gd<Mesh> {
    let corners = [Vector2::ZERO, Vector2::RIGHT, Vector2::DOWN, Vector2::ONE];
    let points = corners.map(|corner| rectangle.position + corner * rectangle.size);
    let corners = corners.map(|corner| uv.position + corner * uv.size);
    let mut arrays = VarArray::new();
    arrays.resize(ArrayType::MAX.to_index(), &Variant::nil());
    arrays.set(
        ArrayType::VERTEX.to_index(),
        &PackedVector2Array::from(points).to_variant(),
    );
    arrays.set(
        ArrayType::TEX_UV.to_index(),
        &PackedVector2Array::from(corners).to_variant(),
    );
    let mut mesh = ArrayMesh::new_gd();
    mesh.add_surface_from_arrays(PrimitiveType::TRIANGLE_STRIP, &arrays);
    mesh.upcast()
}

/// A 3D ghost's shape. It has few triangles, as it is drawn thousands of times.
pub(super) fn capsule() -> Gd<Mesh> {
    let mut mesh = CapsuleMesh::new_gd();
    mesh.set_radial_segments(8);
    mesh.set_rings(1);
    mesh.upcast()
}

/// Draws each instance in its colour, which is the ghost's tint, alpha included.
pub(super) fn tinted_material() -> Gd<StandardMaterial3D> {
    let mut material = StandardMaterial3D::new_gd();
    material.set_flag(Flags::ALBEDO_FROM_VERTEX_COLOR, true);
    material.set_flag(Flags::SRGB_VERTEX_COLOR, true);
    material.set_transparency(Transparency::ALPHA);
    material
}

/// Shows the part of the texture that an instance's custom data names: its corner in `xy`, and its
/// size in `zw`.
pub(super) fn frame_material() -> Gd<ShaderMaterial> {
    let mut shader = Shader::new_gd();
    shader.set_code("shader_type canvas_item;\nvoid vertex() { UV = INSTANCE_CUSTOM.xy + UV * INSTANCE_CUSTOM.zw; }");
    let mut material = ShaderMaterial::new_gd();
    material.set_shader(&shader);
    material
}
