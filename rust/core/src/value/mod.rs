//! The closed set of values that a file can hold. There is no object among them.

mod collisions;
mod display;
mod engine_cost;
mod wire;

use std::hash::{Hash, Hasher};

pub use engine_cost::EngineCost;
pub use wire::{read_pairs, write_pairs};

/// A plain value. Equality and hashing compare bits, so NaN equals itself and 0.0 is not -0.0.
#[derive(Debug, Clone, Default)]
pub enum Value {
    /// `null`.
    #[default]
    Nil,
    /// `bool`.
    Bool(bool),
    /// `int`.
    Int(i64),
    /// `float`.
    Float(f64),
    /// `String`.
    String(String),
    /// `StringName`.
    Name(String),
    /// `NodePath`.
    NodePath(String),
    /// A math type, colour or packed array made of 32-bit floats. The length must suit the shape.
    Floats(FloatShape, Vec<f32>),
    /// A math type or packed array made of 32-bit integers. The length must suit the shape.
    Ints(IntShape, Vec<i32>),
    /// `PackedByteArray`.
    Bytes(Vec<u8>),
    /// `PackedInt64Array`.
    Int64s(Vec<i64>),
    /// `PackedFloat64Array`.
    Float64s(Vec<f64>),
    /// `PackedStringArray`.
    Strings(Vec<String>),
    /// `Array`.
    Array(Vec<Value>),
    /// `Dictionary`, in insertion order.
    Dictionary(Vec<(Value, Value)>),
}

/// How many numbers a shape has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Length {
    /// A math type: exactly this many.
    Fixed(usize),
    /// A packed array: any multiple of this many.
    Each(usize),
}

macro_rules! shapes {
    ($(#[$doc:meta])* $name:ident { $($shape:ident = $tag:literal: $length:ident($count:literal),)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[allow(missing_docs, reason = "each is the Godot type of that name")]
        pub enum $name { $($shape = $tag,)* }

        impl $name {
            /// Every shape. A shape's discriminant is its tag in a file.
            pub const ALL: &[Self] = &[$(Self::$shape,)*];

            /// How many numbers it has.
            pub fn length(self) -> Length {
                match self { $(Self::$shape => Length::$length($count),)* }
            }

            /// Godot's name for it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$shape => stringify!($shape),)* }
            }
        }
    };
}

shapes! {
    /// Godot's types of 32-bit floats. Matrices are stored column by column, the origin last.
    FloatShape {
        Vector2 = 16: Fixed(2),
        Rect2 = 17: Fixed(4),
        Vector3 = 18: Fixed(3),
        Transform2D = 19: Fixed(6),
        Vector4 = 20: Fixed(4),
        Plane = 21: Fixed(4),
        Quaternion = 22: Fixed(4),
        AABB = 23: Fixed(6),
        Basis = 24: Fixed(9),
        Transform3D = 25: Fixed(12),
        Projection = 26: Fixed(16),
        Color = 27: Fixed(4),
        PackedFloat32Array = 28: Each(1),
        PackedVector2Array = 29: Each(2),
        PackedVector3Array = 30: Each(3),
        PackedVector4Array = 31: Each(4),
        PackedColorArray = 32: Each(4),
    }
}

shapes! {
    /// Godot's types of 32-bit integers.
    IntShape {
        Vector2i = 40: Fixed(2),
        Rect2i = 41: Fixed(4),
        Vector3i = 42: Fixed(3),
        Vector4i = 43: Fixed(4),
        PackedInt32Array = 44: Each(1),
    }
}

impl Value {
    /// The text of a string, name or node path.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) | Self::Name(text) | Self::NodePath(text) => Some(text),
            _ => None,
        }
    }

    /// The items of an array, and none for any other value.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::Array(items) => items,
            _ => &[],
        }
    }

    /// An int or a float as a float.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        use Value::*;
        match (self, other) {
            (Nil, Nil) => true,
            (Bool(a), Bool(b)) => a == b,
            (Int(a), Int(b)) => a == b,
            (Float(a), Float(b)) => a.to_bits() == b.to_bits(),
            (String(a), String(b)) | (Name(a), Name(b)) | (NodePath(a), NodePath(b)) => a == b,
            (Floats(s, a), Floats(t, b)) => s == t && bits32(a).eq(bits32(b)),
            (Ints(s, a), Ints(t, b)) => s == t && a == b,
            (Bytes(a), Bytes(b)) => a == b,
            (Int64s(a), Int64s(b)) => a == b,
            (Float64s(a), Float64s(b)) => bits64(a).eq(bits64(b)),
            (Strings(a), Strings(b)) => a == b,
            (Array(a), Array(b)) => a == b,
            (Dictionary(a), Dictionary(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Nil => {}
            Self::Bool(flag) => flag.hash(state),
            Self::Int(number) => number.hash(state),
            Self::Float(number) => number.to_bits().hash(state),
            Self::String(text) | Self::Name(text) | Self::NodePath(text) => text.hash(state),
            Self::Floats(_, items) => bits32(items).for_each(|bits| bits.hash(state)),
            Self::Ints(_, items) => items.hash(state),
            Self::Bytes(items) => items.hash(state),
            Self::Int64s(items) => items.hash(state),
            Self::Float64s(items) => bits64(items).for_each(|bits| bits.hash(state)),
            Self::Strings(items) => items.hash(state),
            Self::Array(items) => items.hash(state),
            Self::Dictionary(pairs) => pairs.hash(state),
        }
    }
}

fn bits32(items: &[f32]) -> impl Iterator<Item = u32> {
    items.iter().map(|item| item.to_bits())
}

fn bits64(items: &[f64]) -> impl Iterator<Item = u64> {
    items.iter().map(|item| item.to_bits())
}
