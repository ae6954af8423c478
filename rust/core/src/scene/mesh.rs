//! Checks a file's meshes and images before the engine sees them, as it hands them to the graphics
//! driver with few checks of its own.

use super::cost::MOST_RESOURCE_BYTES;
use super::value_rule::{ValueRule, Verdict};
use crate::Value;
use crate::value::{FloatShape, IntShape};

/// How many arrays Godot's `Mesh.ArrayType` has, and the place of the indices among them.
const ARRAYS: usize = 13;
const INDICES: usize = 12;

/// After the vertices: normals, tangents, colours and two sets of UVs, with their numbers a vertex.
const ATTRIBUTES: [(FloatShape, usize); 5] = [
    (FloatShape::PackedVector3Array, 3),
    (FloatShape::PackedFloat32Array, 4),
    (FloatShape::PackedColorArray, 4),
    (FloatShape::PackedVector2Array, 2),
    (FloatShape::PackedVector2Array, 2),
];

/// The bytes of a surface with these `arrays`, if it is whole: its attributes are as long as its
/// vertices, its indices lie among those, and it has no bones or custom channels. `primitive` is a
/// `Mesh.PrimitiveType`.
pub fn surface_bytes(primitive: i64, arrays: &[Value]) -> Option<usize> {
    let arrays: &[Value; ARRAYS] = arrays.try_into().ok()?;
    let vertices = match &arrays[0] {
        Value::Floats(FloatShape::PackedVector2Array, numbers) => numbers.len() / 2,
        Value::Floats(FloatShape::PackedVector3Array, numbers) => numbers.len() / 3,
        _ => return None,
    };
    let mut numbers = 0;
    for (place, array) in arrays[..INDICES].iter().enumerate() {
        let attribute = place.checked_sub(1).and_then(|place| ATTRIBUTES.get(place));
        numbers += match (array, attribute) {
            (Value::Nil, _) => 0,
            _ if ValueRule::Length(usize::MAX).judge(array) == Verdict::Refused => return None,
            (Value::Floats(_, items), None) if place == 0 => items.len(),
            (Value::Floats(shape, items), Some((wanted, width)))
                if shape == wanted && items.len() == vertices * width =>
            {
                items.len()
            }
            _ => return None,
        };
    }
    let corners = match &arrays[INDICES] {
        Value::Nil => vertices,
        Value::Ints(IntShape::PackedInt32Array, indices)
            if (indices.iter()).all(|it| usize::try_from(*it).is_ok_and(|it| it < vertices)) =>
        {
            indices.len()
        }
        _ => return None,
    };
    // Points, lines, a strip of lines, triangles, a strip of triangles.
    let (fewest, multiple) =
        *[(1, 1), (2, 2), (2, 1), (3, 3), (3, 1)].get(usize::try_from(primitive).ok()?)?;
    let bytes = 4 * (numbers + corners);
    (corners >= fewest && corners % multiple == 0 && bytes <= MOST_RESOURCE_BYTES).then_some(bytes)
}

/// The bytes of an image without mipmaps, if a clip may hold one of this size and `Image.Format`.
/// Compressed formats are left out.
pub fn image_bytes(width: i64, height: i64, format: i64) -> Option<usize> {
    const PIXEL_BYTES: [usize; 16] = [1, 2, 1, 2, 3, 4, 2, 2, 4, 8, 12, 16, 2, 4, 6, 8];
    let side = |side: i64| {
        usize::try_from(side)
            .ok()
            .filter(|it| (1..=8192).contains(it))
    };
    let bytes = side(width)? * side(height)? * PIXEL_BYTES.get(usize::try_from(format).ok()?)?;
    (bytes <= MOST_RESOURCE_BYTES).then_some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn triangle(change: impl FnOnce(&mut [Value])) -> Option<usize> {
        let mut arrays = vec![Value::Nil; ARRAYS];
        arrays[0] = Value::Floats(FloatShape::PackedVector3Array, vec![0.0; 9]);
        change(&mut arrays);
        surface_bytes(3, &arrays)
    }

    #[test]
    fn a_surface_must_be_whole() {
        let indices = |items: &[i32]| Value::Ints(IntShape::PackedInt32Array, items.into());
        let uvs = |items: Vec<f32>| Value::Floats(FloatShape::PackedVector2Array, items);
        assert!(triangle(|_| {}).is_some());
        assert!(triangle(|it| it[INDICES] = indices(&[2, 1, 0])).is_some());
        assert!(triangle(|it| it[4] = uvs(vec![0.0; 6])).is_some());
        for wrong in [&[0, 1, 3][..], &[0, 1, -1], &[0, 1], &[]] {
            assert_eq!(triangle(|it| it[INDICES] = indices(wrong)), None);
        }
        assert_eq!(triangle(|it| it[4] = uvs(vec![0.0; 4])), None);
        assert_eq!(triangle(|it| it[4] = uvs(vec![f32::NAN; 6])), None);
        assert_eq!(triangle(|it| it[10] = indices(&[0; 12])), None);
    }

    #[test]
    fn an_image_has_a_size_and_a_plain_format() {
        assert_eq!(image_bytes(4, 2, 5), Some(32));
        for (width, height, format) in [(0, 1, 5), (8192, 8192, 5), (4, 4, 17), (4, -4, 5)] {
            assert_eq!(image_bytes(width, height, format), None);
        }
    }
}
