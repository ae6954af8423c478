//! The parameters of a node's material, which games change for flashes, dissolves and team colours.

use godot::classes::{
    BaseMaterial3D, CanvasItem, GeometryInstance3D, Material, MeshInstance3D, ShaderMaterial,
};
use godot::prelude::*;

/// After a key and a colon, the start of a parameter's channel name.
pub(crate) const PARAMETER_PREFIX: &str = "material/";

/// The parameters of a standard material that are followed.
const STANDARD: [&str; 4] = [
    "albedo_color",
    "emission",
    "emission_energy_multiplier",
    "uv1_offset",
];

/// A shader's further parameters are not followed.
const MOST_PARAMETERS: usize = 32;

/// The material that a node draws with; for a mesh, that of its first surface.
pub(crate) fn main_material(node: &Gd<Node>) -> Option<Gd<Material>> {
    match_class! { node.clone(),
        item @ CanvasItem => item.get_material(),
        mesh @ MeshInstance3D => (mesh.get_surface_override_material_count() > 0).then(|| mesh.get_active_material(0))?,
        geometry @ GeometryInstance3D => geometry.get_material_override(),
        _ => None,
    }
}

/// Makes `material` the node's [`main_material`].
pub(crate) fn set_main_material(node: &Gd<Node>, material: &Gd<Material>) {
    match_class! { node.clone(),
        mut item @ CanvasItem => item.set_material(material),
        mut geometry @ GeometryInstance3D => match geometry.clone().try_cast::<MeshInstance3D>() {
            Ok(mut mesh) if mesh.get_material_override().is_none() => mesh.set_surface_override_material(0, material),
            _ => geometry.set_material_override(material),
        },
    }
}

/// The names of the parameters that are followed.
pub(crate) fn parameter_names(material: &Gd<Material>) -> Vec<String> {
    match_class! { material.clone(),
        _ @ BaseMaterial3D => STANDARD.map(String::from).into(),
        material @ ShaderMaterial => {
            let uniforms = material.get_shader().map(|shader| shader.get_shader_uniform_list()).unwrap_or_default();
            let name = |info: Variant| Some(info.try_to::<VarDictionary>().ok()?.get("name")?.to_string());
            uniforms.iter_shared().filter_map(name).take(MOST_PARAMETERS).collect()
        },
        _ => Vec::new(),
    }
}

/// The property of `material` that holds a parameter, if it can have one of that name.
pub(crate) fn parameter_property(material: &Gd<Material>, name: &str) -> Option<StringName> {
    match material.is_class("ShaderMaterial") {
        true => Some(format!("shader_parameter/{name}").as_str().into()),
        false => STANDARD.contains(&name).then(|| name.into()),
    }
}
