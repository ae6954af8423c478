//! Variants to and from the closed set of [`Value`]s.
//!
//! This is the only way between a file and the engine's values, in either direction. A `Value` cannot
//! hold an object, so nothing from a file can become one. Going in, a script's value is bounded as a
//! file's is, so that what is saved can be read.

use ghost_core::value::{FloatShape, IntShape, Length};
use ghost_core::{Budget, Error, Limits, Result, Value};
use godot::builtin::*;
use godot::meta::{FromGodot, ToGodot};

/// Copies a Variant. Fails on an object, a callable, a signal or an RID, and on a value that is too
/// deep (as one that holds itself is) or larger than a file may be.
pub(crate) fn to_value(variant: &Variant) -> Result<Value> {
    let limits = Limits {
        decoded_bytes: Limits::FORMAT.file_bytes,
        ..Limits::FORMAT
    };
    let value = copy(variant, 0, &mut Budget::new(&limits))?;
    // A value that costs Godot too much to make would be refused when its file is read.
    value.checked_engine_cost()?;
    Ok(value)
}

/// Copies a dictionary as [`to_value`] does.
pub(crate) fn to_pairs(dictionary: &VarDictionary) -> Result<Vec<(Value, Value)>> {
    match to_value(&dictionary.to_variant())? {
        Value::Dictionary(pairs) => Ok(pairs),
        _ => Ok(Vec::new()),
    }
}

/// Makes a new Variant. Arrays and dictionaries are untyped, whatever they were when they were
/// saved. It charges no budget, since a value's cost is checked when it is read.
pub(crate) fn to_variant(value: &Value) -> Variant {
    match value {
        Value::Nil => Variant::nil(),
        Value::Bool(flag) => flag.to_variant(),
        Value::Int(number) => number.to_variant(),
        Value::Float(number) => number.to_variant(),
        Value::String(text) => to_gstring(text).to_variant(),
        Value::Name(text) => StringName::from(&to_gstring(text)).to_variant(),
        // Godot logs an error on an empty property name, and gives an empty path.
        Value::NodePath(text) if text.contains("::") => NodePath::default().to_variant(),
        Value::NodePath(text) => NodePath::from(&to_gstring(text)).to_variant(),
        Value::Floats(shape, items) => floats_to_variant(*shape, items),
        Value::Ints(shape, items) => ints_to_variant(*shape, items),
        Value::Bytes(items) => PackedByteArray::from(items.as_slice()).to_variant(),
        Value::Int64s(items) => PackedInt64Array::from(items.as_slice()).to_variant(),
        Value::Float64s(items) => PackedFloat64Array::from(items.as_slice()).to_variant(),
        Value::Strings(items) => {
            PackedStringArray::from_iter(items.iter().map(|text| to_gstring(text))).to_variant()
        }
        Value::Array(items) => VarArray::from_iter(items.iter().map(to_variant)).to_variant(),
        Value::Dictionary(pairs) => to_dictionary(pairs).to_variant(),
    }
}

/// Makes a new dictionary, in the order of `pairs`. Of two equal keys, the later one's value stays.
pub(crate) fn to_dictionary(pairs: &[(Value, Value)]) -> VarDictionary {
    let mut dictionary = VarDictionary::new();
    for (key, value) in pairs {
        dictionary.set(&to_variant(key), &to_variant(value));
    }
    dictionary
}

/// Converts text from a file. A NUL becomes U+FFFD, since Godot's strings cannot hold one and it
/// would log an error.
pub(crate) fn to_gstring(text: &str) -> GString {
    match text.contains('\0') {
        true => GString::from(&text.replace('\0', "\u{fffd}")),
        false => GString::from(text),
    }
}

/// Copies `variant`, which lies within `depth` arrays and dictionaries. All that is made is charged
/// to `budget`, whose limit on the depth is also what ends a cycle.
fn copy(variant: &Variant, depth: usize, budget: &mut Budget) -> Result<Value> {
    use FloatShape as F;
    use VariantType as T;
    let floats = |shape: F, items: &[f32]| Value::Floats(shape, items.to_vec());
    let ints = |shape: IntShape, items: &[i32]| Value::Ints(shape, items.to_vec());
    let value = match variant.get_type() {
        T::NIL => Value::Nil,
        T::BOOL => Value::Bool(variant.to()),
        T::INT => Value::Int(variant.to()),
        T::FLOAT => Value::Float(variant.to()),
        T::STRING => Value::String(variant.to::<GString>().to_string()),
        T::STRING_NAME => Value::Name(variant.to::<StringName>().to_string()),
        T::NODE_PATH => Value::NodePath(variant.to::<NodePath>().to_string()),
        T::VECTOR2 => floats(F::Vector2, &variant.to::<Vector2>().to_array()),
        T::VECTOR3 => floats(F::Vector3, &variant.to::<Vector3>().to_array()),
        T::VECTOR4 => floats(F::Vector4, &variant.to::<Vector4>().to_array()),
        T::VECTOR2I => ints(IntShape::Vector2i, &variant.to::<Vector2i>().to_array()),
        T::VECTOR3I => ints(IntShape::Vector3i, &variant.to::<Vector3i>().to_array()),
        T::VECTOR4I => ints(IntShape::Vector4i, &variant.to::<Vector4i>().to_array()),
        T::RECT2 => {
            let Rect2 { position, size } = variant.to();
            floats(
                F::Rect2,
                [position, size].map(|v| v.to_array()).as_flattened(),
            )
        }
        T::RECT2I => {
            let Rect2i { position, size } = variant.to();
            ints(
                IntShape::Rect2i,
                [position, size].map(|v| v.to_array()).as_flattened(),
            )
        }
        T::TRANSFORM2D => {
            let Transform2D { a, b, origin } = variant.to();
            floats(
                F::Transform2D,
                [a, b, origin].map(|v| v.to_array()).as_flattened(),
            )
        }
        T::PLANE => {
            let Plane { normal, d } = variant.to();
            floats(F::Plane, &[normal.x, normal.y, normal.z, d])
        }
        T::QUATERNION => {
            let Quaternion { x, y, z, w } = variant.to();
            floats(F::Quaternion, &[x, y, z, w])
        }
        T::AABB => {
            let Aabb { position, size } = variant.to();
            floats(
                F::AABB,
                [position, size].map(|v| v.to_array()).as_flattened(),
            )
        }
        T::BASIS => floats(
            F::Basis,
            variant
                .to::<Basis>()
                .to_cols()
                .map(|v| v.to_array())
                .as_flattened(),
        ),
        T::TRANSFORM3D => {
            let Transform3D { basis, origin } = variant.to();
            let [a, b, c] = basis.to_cols();
            floats(
                F::Transform3D,
                [a, b, c, origin].map(|v| v.to_array()).as_flattened(),
            )
        }
        T::PROJECTION => {
            let Projection { cols } = variant.to();
            floats(F::Projection, cols.map(|v| v.to_array()).as_flattened())
        }
        T::COLOR => floats(F::Color, &color_parts(&variant.to())),
        T::PACKED_BYTE_ARRAY => Value::Bytes(variant.to::<PackedByteArray>().to_vec()),
        T::PACKED_INT32_ARRAY => ints(
            IntShape::PackedInt32Array,
            variant.to::<PackedInt32Array>().as_slice(),
        ),
        T::PACKED_INT64_ARRAY => Value::Int64s(variant.to::<PackedInt64Array>().to_vec()),
        T::PACKED_FLOAT32_ARRAY => floats(
            F::PackedFloat32Array,
            variant.to::<PackedFloat32Array>().as_slice(),
        ),
        T::PACKED_FLOAT64_ARRAY => Value::Float64s(variant.to::<PackedFloat64Array>().to_vec()),
        T::PACKED_STRING_ARRAY => {
            let texts: PackedStringArray = variant.to();
            Value::Strings(texts.as_slice().iter().map(GString::to_string).collect())
        }
        T::PACKED_VECTOR2_ARRAY => flatten(F::PackedVector2Array, variant, Vector2::to_array),
        T::PACKED_VECTOR3_ARRAY => flatten(F::PackedVector3Array, variant, Vector3::to_array),
        T::PACKED_VECTOR4_ARRAY => flatten(F::PackedVector4Array, variant, Vector4::to_array),
        T::PACKED_COLOR_ARRAY => flatten(F::PackedColorArray, variant, color_parts),
        T::ARRAY => {
            budget.limits().check_depth(depth + 1)?;
            let array: AnyArray = variant.to();
            let items = array
                .iter_shared()
                .map(|item| copy(&item, depth + 1, budget));
            Value::Array(items.collect::<Result<_>>()?)
        }
        T::DICTIONARY => {
            budget.limits().check_depth(depth + 1)?;
            let dictionary: AnyDictionary = variant.to();
            let pairs = dictionary.iter_shared().map(|(key, value)| {
                Ok((
                    copy(&key, depth + 1, budget)?,
                    copy(&value, depth + 1, budget)?,
                ))
            });
            Value::Dictionary(pairs.collect::<Result<_>>()?)
        }
        other => {
            let name = godot::global::type_string(godot::obj::EngineEnum::ord(other).into());
            return Err(Error::Invalid(format!(
                "a value of type {name} cannot be stored"
            )));
        }
    };
    // An array can hold another many times over, so the copy can be far larger than the original.
    budget.charge(size_of::<Value>() + own_bytes(&value))?;
    Ok(value)
}

/// The memory that a value holds apart from the values in it, which have been charged already.
fn own_bytes(value: &Value) -> usize {
    match value {
        Value::Floats(_, items) => size_of_val(items.as_slice()),
        Value::Ints(_, items) => size_of_val(items.as_slice()),
        Value::Bytes(items) => items.len(),
        Value::Int64s(items) => size_of_val(items.as_slice()),
        Value::Float64s(items) => size_of_val(items.as_slice()),
        Value::Strings(items) => items
            .iter()
            .map(|text| size_of::<String>() + text.len())
            .sum(),
        other => other.as_str().map_or(0, str::len),
    }
}

fn color_parts(&Color { r, g, b, a }: &Color) -> [f32; 4] {
    [r, g, b, a]
}

/// A packed array of vectors or colours as one list of numbers. `parts` gives those of an item.
fn flatten<T, const N: usize>(
    shape: FloatShape,
    variant: &Variant,
    parts: fn(&T) -> [f32; N],
) -> Value
where
    T: godot::meta::PackedElement,
    PackedArray<T>: FromGodot,
{
    let packed: PackedArray<T> = variant.to();
    Value::Floats(shape, packed.as_slice().iter().flat_map(parts).collect())
}

/// Makes the value of `shape` from its numbers, in which a matrix goes by columns. Numbers that
/// `items` lacks are 0, so that no value can panic here.
fn floats_to_variant(shape: FloatShape, items: &[f32]) -> Variant {
    use FloatShape as F;
    let at = |index: usize| items.get(index).copied().unwrap_or_default();
    let v2 = |i: usize| Vector2::new(at(i), at(i + 1));
    let v3 = |i: usize| Vector3::new(at(i), at(i + 1), at(i + 2));
    let v4 = |i: usize| Vector4::new(at(i), at(i + 1), at(i + 2), at(i + 3));
    let color = |i: usize| Color::from_rgba(at(i), at(i + 1), at(i + 2), at(i + 3));
    let (Length::Fixed(width) | Length::Each(width)) = shape.length();
    // Where each item of a packed array begins.
    let starts = (0..items.len()).step_by(width);
    match shape {
        F::Vector2 => v2(0).to_variant(),
        F::Rect2 => Rect2::new(v2(0), v2(2)).to_variant(),
        F::Vector3 => v3(0).to_variant(),
        F::Transform2D => Transform2D::from_cols(v2(0), v2(2), v2(4)).to_variant(),
        F::Vector4 => v4(0).to_variant(),
        F::Plane => Plane {
            normal: v3(0),
            d: at(3),
        }
        .to_variant(),
        F::Quaternion => Quaternion::new(at(0), at(1), at(2), at(3)).to_variant(),
        F::AABB => Aabb::new(v3(0), v3(3)).to_variant(),
        F::Basis => Basis::from_cols(v3(0), v3(3), v3(6)).to_variant(),
        F::Transform3D => Transform3D::from_cols(v3(0), v3(3), v3(6), v3(9)).to_variant(),
        F::Projection => Projection::new([0, 4, 8, 12].map(v4)).to_variant(),
        F::Color => color(0).to_variant(),
        F::PackedFloat32Array => PackedFloat32Array::from(items).to_variant(),
        F::PackedVector2Array => PackedVector2Array::from_iter(starts.map(v2)).to_variant(),
        F::PackedVector3Array => PackedVector3Array::from_iter(starts.map(v3)).to_variant(),
        F::PackedVector4Array => PackedVector4Array::from_iter(starts.map(v4)).to_variant(),
        F::PackedColorArray => PackedColorArray::from_iter(starts.map(color)).to_variant(),
    }
}

/// As [`floats_to_variant`], for the shapes that are made of integers.
fn ints_to_variant(shape: IntShape, items: &[i32]) -> Variant {
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| items.get(index).copied().unwrap_or_default());
    match shape {
        IntShape::Vector2i => Vector2i::new(a, b).to_variant(),
        IntShape::Rect2i => Rect2i::from_components(a, b, c, d).to_variant(),
        IntShape::Vector3i => Vector3i::new(a, b, c).to_variant(),
        IntShape::Vector4i => Vector4i::new(a, b, c, d).to_variant(),
        IntShape::PackedInt32Array => PackedInt32Array::from(items).to_variant(),
    }
}
