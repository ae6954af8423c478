//! What a resource holds besides its properties: a mesh's surfaces, an image's pixels, a curve's
//! points and a sprite's frames.
//!
//! The engine stores these as buffers that it trusts, so a stranger's file must never supply them
//! in that form. [`read`] turns them into values that can be checked, and [`write`] builds them
//! again through the engine's public methods. `docs/clip-format.md` has the layout of each.

use ghost_core::Value;
use ghost_core::scene::cost::bytes_cost;
use ghost_core::scene::mesh::{image_bytes, surface_bytes};
use ghost_core::scene::value_rule::{ValueRule, Verdict};
use ghost_core::value::FloatShape;
use godot::classes::image::Format;
use godot::classes::mesh::PrimitiveType;
use godot::classes::{
    ArrayMesh, Curve, Curve2D, Curve3D, Image, ImageTexture, Material, Mesh, RenderingServer,
    SpriteFrames, Texture2D,
};
use godot::prelude::*;

use super::{CONTENTS, ResourceNamer};
use crate::engine::variant::{to_gstring, to_value, to_variant};
use crate::scene::ClassInfo;

/// The engine's own limit on the surfaces of one mesh.
const MOST_SURFACES: usize = 256;

/// The most points of a curve, and the most frames of all animations of a sprite.
const MOST_POINTS: usize = 4096;

/// The engine cuts a path into short pieces, so its length has to be bounded too.
const FURTHEST_POINT: f32 = 100_000.0;

/// Finds a material or a texture that contents refer to. It is given the name, alone in an array,
/// and the class that is wanted. It gives nil for no resource, and `None` for one that is missing.
pub(crate) type InnerFinder<'a> = &'a mut dyn FnMut(&Value, &str) -> Option<Variant>;

/// Whether resources of this very class have contents that [`read`] gives.
pub(crate) fn has_contents(class: &ClassInfo) -> bool {
    let classes = [
        "ArrayMesh",
        "ImmediateMesh",
        "ImageTexture",
        "Curve",
        "Curve2D",
        "Curve3D",
        "SpriteFrames",
    ];
    classes.contains(&class.name())
}

/// The contents of `resource`, unless a file could not hold them.
///
/// `depth` is how many levels inside other resources it lies. Meshes and images are read back from
/// the rendering server, which is slow.
pub(crate) fn read(
    resource: &Gd<Resource>,
    namer: &mut ResourceNamer,
    depth: usize,
) -> Option<Value> {
    match_class! { resource.clone(),
        mesh @ Mesh => read_surfaces(&mesh, namer, depth),
        texture @ ImageTexture => read_image(&texture),
        frames @ SpriteFrames => Some(read_frames(&frames, namer, depth)),
        _ => read_points(resource),
    }
}

/// The points of `resource` as one list of floats, or `None` if it is no curve. A `Curve` has its
/// four limits first.
pub(super) fn read_points(resource: &Gd<Resource>) -> Option<Value> {
    let numbers = |numbers: Vec<f32>| Some(Value::Floats(FloatShape::PackedFloat32Array, numbers));
    match_class! { resource.clone(),
        curve @ Curve => {
            let point = |at| {
                let Vector2 { x, y } = curve.get_point_position(at);
                [x, y, curve.get_point_left_tangent(at), curve.get_point_right_tangent(at)]
            };
            let limits = [curve.get_min_domain(), curve.get_max_domain(), curve.get_min_value(), curve.get_max_value()];
            numbers(limits.into_iter().chain((0..curve.get_point_count()).flat_map(point)).collect())
        },
        curve @ Curve2D => {
            let point = |at| [curve.get_point_position(at), curve.get_point_in(at), curve.get_point_out(at)];
            numbers((0..curve.get_point_count()).flat_map(point).flat_map(|it| it.to_array()).collect())
        },
        curve @ Curve3D => {
            let point = |at| {
                let vectors = [curve.get_point_position(at), curve.get_point_in(at), curve.get_point_out(at)];
                vectors.into_iter().flat_map(|it| it.to_array()).chain([curve.get_point_tilt(at)])
            };
            numbers((0..curve.get_point_count()).flat_map(point).collect())
        },
        _ => None,
    }
}

/// Gives `resource` the contents that a file names, in place of those that it has.
///
/// `None` if its class has none or they fail a check. It is then left with what had been written up
/// to there. The caller charges for them, by [`cost`].
pub(crate) fn write(resource: &Gd<Resource>, contents: &Value, find: InnerFinder) -> Option<()> {
    match_class! { resource.clone(),
        mesh @ ArrayMesh => write_surfaces(mesh, items(contents)?, find),
        texture @ ImageTexture => write_image(texture, items(contents)?),
        frames @ SpriteFrames => write_frames(frames, items(contents)?, find),
        mut curve @ Curve => {
            let ([least_x, most_x, least_y, most_y], points) = points::<4>(contents)?.split_first().map(|it| (*it.0, it.1))?;
            curve.clear_points();
            // Each limit is kept on its own side of the other, so the upper one is set twice.
            for (name, limit) in [("max_domain", most_x), ("min_domain", least_x), ("max_domain", most_x), ("max_value", most_y), ("min_value", least_y), ("max_value", most_y)] {
                curve.set(name, &limit.to_variant());
            }
            for &[x, y, left, right] in points {
                curve.add_point_ex(Vector2::new(x, y)).left_tangent(left).right_tangent(right).done();
            }
            Some(())
        },
        mut curve @ Curve2D => {
            curve.clear_points();
            for point in points::<6>(contents)? {
                let [at, before, after] = [0, 2, 4].map(|first| Vector2::new(point[first], point[first + 1]));
                curve.add_point_ex(at).in_(before).out(after).done();
            }
            Some(())
        },
        mut curve @ Curve3D => {
            curve.clear_points();
            for (place, point) in (0..).zip(points::<10>(contents)?) {
                let [at, before, after] = [0, 3, 6].map(|first| Vector3::new(point[first], point[first + 1], point[first + 2]));
                curve.add_point_ex(at).in_(before).out(after).done();
                curve.set_point_tilt(place, point[9]);
            }
            Some(())
        },
        _ => None,
    }
}

/// About how many bytes `contents` take. An array's item counts as 16 besides what it holds.
pub(crate) fn bytes(contents: &Value) -> usize {
    match contents {
        Value::Array(items) => items.iter().map(|item| 16 + bytes(item)).sum(),
        Value::Floats(_, numbers) => 4 * numbers.len(),
        Value::Ints(_, numbers) => 4 * numbers.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::String(text) => text.len(),
        _ => 0,
    }
}

/// What the engine spends on them, in sprites.
pub(crate) fn cost(contents: &Value) -> usize {
    bytes_cost(bytes(contents))
}

/// The contents in a description, where they come first.
pub(crate) fn in_description(description: &Value) -> Option<&Value> {
    let [_, Value::Dictionary(pairs)] = items(description)? else {
        return None;
    };
    let (title, contents) = pairs.first()?;
    (title.as_str() == Some(CONTENTS)).then_some(contents)
}

/// About how many bytes the contents in a description take, if it has any.
pub(super) fn bytes_in_description(description: &Value) -> usize {
    in_description(description).map_or(0, bytes)
}

/// Unlike [`Value::items`], this refuses a value that is no array.
fn items(value: &Value) -> Option<&[Value]> {
    match value {
        Value::Array(items) => Some(items),
        _ => None,
    }
}

/// A curve's numbers, `WIDTH` to a point. `None` if there are too many, or any is too large.
fn points<const WIDTH: usize>(contents: &Value) -> Option<&[[f32; WIDTH]]> {
    let Value::Floats(_, numbers) = contents else {
        return None;
    };
    let (points, _) = numbers.as_chunks();
    let is_near = numbers.iter().all(|number| number.abs() <= FURTHEST_POINT);
    (points.len() <= MOST_POINTS && is_near).then_some(points)
}

/// Each surface as its primitive, its arrays and its material. `None` for a mesh with blend shapes,
/// or with a surface that a player would refuse.
fn read_surfaces(mesh: &Gd<Mesh>, namer: &mut ResourceNamer, depth: usize) -> Option<Value> {
    let arrays = mesh.clone().try_cast::<ArrayMesh>().ok();
    if arrays
        .as_ref()
        .is_some_and(|it| it.get_blend_shape_count() > 0)
    {
        return None;
    }
    let surface = |surface: i32| {
        let primitive = match &arrays {
            Some(mesh) => mesh.surface_get_primitive_type(surface).ord().into(),
            // Only an `ArrayMesh` can be asked for the primitive. For any other the server knows
            // it.
            None => {
                let data = RenderingServer::singleton().mesh_get_surface(mesh.get_rid(), surface);
                data.get("primitive")?.try_to().ok()?
            }
        };
        let arrays = to_value(&mesh.surface_get_arrays(surface).to_variant()).ok()?;
        surface_bytes(primitive, items(&arrays)?)?;
        let material = namer.inner_value(&mesh.surface_get_material(surface).to_variant(), depth);
        Some(Value::Array(vec![Value::Int(primitive), arrays, material]))
    };
    (0..mesh.get_surface_count())
        .map(surface)
        .collect::<Option<_>>()
        .map(Value::Array)
}

/// Replaces the mesh's surfaces, and stops at the first that does not pass the checks.
fn write_surfaces(mut mesh: Gd<ArrayMesh>, surfaces: &[Value], find: InnerFinder) -> Option<()> {
    mesh.clear_surfaces();
    for (place, surface) in (0..).zip(surfaces.iter().take(MOST_SURFACES)) {
        let [Value::Int(primitive), arrays, material] = items(surface)? else {
            return None;
        };
        surface_bytes(*primitive, items(arrays)?)?;
        let material: Option<Gd<Material>> = find(material, "Material")?.try_to().ok()?;
        let primitive = PrimitiveType::try_from_ord(*primitive as i32)?;
        mesh.add_surface_from_arrays(primitive, &to_variant(arrays).try_to::<AnyArray>().ok()?);
        // The engine may have refused the arrays, and then there is no such surface.
        if place < mesh.get_surface_count() {
            mesh.surface_set_material(place, material.as_ref());
        }
    }
    Some(())
}

/// The width, the height, the format, whether it has mipmaps, and the pixels without those.
fn read_image(texture: &Gd<ImageTexture>) -> Option<Value> {
    let format = texture.get_format().ord();
    let [width, height, format] =
        [texture.get_width(), texture.get_height(), format].map(i64::from);
    // Reading it back from the graphics card is slow, so its size is looked at first.
    let length = image_bytes(width, height, format)?;
    let image = texture.get_image()?;
    let pixels = image.get_data().as_slice().get(..length)?.to_vec();
    let is_as_said =
        [image.get_width(), image.get_format().ord()].map(i64::from) == [width, format];
    is_as_said.then(|| {
        let [width, height, format] = [width, height, format].map(Value::Int);
        Value::Array(vec![
            width,
            height,
            format,
            Value::Bool(image.has_mipmaps()),
            Value::Bytes(pixels),
        ])
    })
}

/// Gives the texture the image that [`read_image`] stored, if the pixels are as many as its size says.
fn write_image(mut texture: Gd<ImageTexture>, parts: &[Value]) -> Option<()> {
    use Value::{Bool, Bytes, Int};
    let [
        Int(width),
        Int(height),
        Int(format),
        Bool(has_mipmaps),
        Bytes(pixels),
    ] = parts
    else {
        return None;
    };
    if image_bytes(*width, *height, *format)? != pixels.len() {
        return None;
    }
    let (format, pixels) = (
        Format::try_from_ord(*format as i32)?,
        pixels.as_slice().into(),
    );
    let mut image = Image::create_from_data(*width as i32, *height as i32, false, format, &pixels)?;
    if *has_mipmaps {
        image.generate_mipmaps();
    }
    texture.set_image(&image);
    Some(())
}

/// Each animation as its name and then its frames. A puppet's sprite is set to each frame, so their
/// durations do not matter.
fn read_frames(frames: &Gd<SpriteFrames>, namer: &mut ResourceNamer, depth: usize) -> Value {
    let animation = |title: &GString| {
        let name = StringName::from(title);
        let textures = (0..frames.get_frame_count(&name)).map(|frame| {
            namer.inner_value(&frames.get_frame_texture(&name, frame).to_variant(), depth)
        });
        Value::Array(
            [Value::Name(title.to_string())]
                .into_iter()
                .chain(textures)
                .collect(),
        )
    };
    Value::Array(
        frames
            .get_animation_names()
            .as_slice()
            .iter()
            .map(animation)
            .collect(),
    )
}

/// Replaces all animations with those that [`read_frames`] stored, up to [`MOST_POINTS`] entries.
fn write_frames(
    mut frames: Gd<SpriteFrames>,
    animations: &[Value],
    find: InnerFinder,
) -> Option<()> {
    frames.clear_all();
    let mut left = MOST_POINTS;
    for animation in animations {
        let (title, textures) = items(animation)?.split_first()?;
        left = left.checked_sub(1 + textures.len())?;
        if ValueRule::LISTS.judge(title) != Verdict::Accepted {
            return None;
        }
        let name = StringName::from(&to_gstring(title.as_str()?));
        if !frames.has_animation(&name) {
            frames.add_animation(&name);
        }
        for texture in textures {
            let texture: Option<Gd<Texture2D>> = find(texture, "Texture2D")?.try_to().ok()?;
            frames.add_frame(&name, texture.as_ref());
        }
    }
    Some(())
}
