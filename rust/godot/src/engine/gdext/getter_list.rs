//! Calling getters that are chosen at run time, many in a row.
//!
//! `Object.get` finds the getter by name and makes a `Variant`, which takes twenty times as long as
//! the getter. Godot hands out a method only for the hash of its signature, so that is worked out
//! here, and the engine thereby confirms what the method returns.

use std::collections::HashMap;
use std::ops::Range;
use std::ptr;

use godot::classes::ClassDb;
use godot::classes::class_db::ApiType;
use godot::prelude::*;
use godot::register::info::MethodFlags;
use godot::sys;

use super::missing_parts;

/// The words of the largest type that [`words_of`] knows.
const MOST_WORDS: usize = 12;

/// How many 32-bit words hold a value of this type, if it is plain numbers.
fn words_of(value_type: VariantType) -> Option<usize> {
    use VariantType as Type;
    Some(match value_type {
        Type::BOOL => 1,
        Type::INT | Type::FLOAT | Type::VECTOR2 | Type::VECTOR2I => 2,
        Type::VECTOR3 | Type::VECTOR3I => 3,
        Type::COLOR | Type::RECT2 | Type::QUATERNION => 4,
        Type::TRANSFORM2D => 6,
        Type::TRANSFORM3D => MOST_WORDS,
        _ => return None,
    })
}

/// The value that a getter of this type has written as `words`.
fn words_to_variant(value_type: VariantType, words: &[u32]) -> Variant {
    use VariantType as Type;
    let real = |at: usize| f32::from_bits(words[at]);
    let whole = |at: usize| words[at].cast_signed();
    let long = || u64::from(words[0]) | u64::from(words[1]) << 32;
    let pair = |at| Vector2::new(real(at), real(at + 1));
    let triple = |at| Vector3::new(real(at), real(at + 1), real(at + 2));
    match value_type {
        Type::BOOL => (words[0] != 0).to_variant(),
        Type::INT => long().cast_signed().to_variant(),
        Type::FLOAT => f64::from_bits(long()).to_variant(),
        Type::VECTOR2 => pair(0).to_variant(),
        Type::VECTOR2I => Vector2i::new(whole(0), whole(1)).to_variant(),
        Type::VECTOR3 => triple(0).to_variant(),
        Type::VECTOR3I => Vector3i::new(whole(0), whole(1), whole(2)).to_variant(),
        Type::COLOR => Color::from_rgba(real(0), real(1), real(2), real(3)).to_variant(),
        Type::RECT2 => Rect2::new(pair(0), pair(2)).to_variant(),
        Type::QUATERNION => Quaternion::new(real(0), real(1), real(2), real(3)).to_variant(),
        Type::TRANSFORM2D => Transform2D::from_cols(pair(0), pair(2), pair(4)).to_variant(),
        Type::TRANSFORM3D => {
            let basis = Basis::from_rows(triple(0), triple(3), triple(6));
            Transform3D::new(basis, triple(9)).to_variant()
        }
        _ => Variant::nil(),
    }
}

/// A method that takes nothing and returns plain numbers, as its class describes it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Signature {
    value_type: VariantType,
    hash: u32,
}

impl Signature {
    /// Whether its result is a `float`, which is two words whatever the engine keeps.
    pub fn is_float(self) -> bool {
        self.value_type == VariantType::FLOAT
    }

    /// How many words its result takes.
    pub fn words(self) -> usize {
        words_of(self.value_type).unwrap_or(0)
    }

    /// Those that a built-in class declares itself, by name. It takes about a millisecond.
    pub fn all_declared_by(class: &str) -> HashMap<String, Self> {
        let classes = ClassDb::singleton();
        if !classes.class_exists(class) || classes.class_get_api_type(class) != ApiType::CORE {
            return HashMap::new();
        }
        let methods = classes.class_get_method_list_ex(class).no_inheritance(true);
        let describe = |method: VarDictionary| {
            let flags = method.get("flags")?.try_to::<i64>().ok()?.cast_unsigned();
            let unusual = MethodFlags::VIRTUAL | MethodFlags::VARARG | MethodFlags::STATIC;
            let arguments = method.get("args")?.try_to::<AnyArray>().ok()?;
            if flags & unusual.ord() != 0 || !arguments.is_empty() {
                return None;
            }
            let result = method.get("return")?.try_to::<VarDictionary>().ok()?;
            let value_type = VariantType::from_ord(result.get("type")?.try_to().ok()?);
            words_of(value_type)?;
            let enum_name = StringName::from(&result.get("class_name")?.stringify());
            // As in the engine's `MethodInfo::get_compatibility_hash`.
            let mut parts = vec![1, 0, value_type.ord().cast_unsigned()];
            parts.extend((!enum_name.is_empty()).then(|| enum_name.hash_u32()));
            parts.extend([0, u32::from(flags & MethodFlags::CONST.ord() != 0), 0]);
            let hash = murmur3(&parts);
            Some((method.get("name")?.to_string(), Self { value_type, hash }))
        };
        methods.done().iter_shared().filter_map(describe).collect()
    }
}

fn murmur3(parts: &[u32]) -> u32 {
    let mut hash = parts.iter().fold(0x07f0_7c65_u32, |hash, part| {
        let part = part.wrapping_mul(0xcc9e_2d51).rotate_left(15);
        let hash = (hash ^ part.wrapping_mul(0x1b87_3593)).rotate_left(13);
        hash.wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    hash ^ hash >> 16
}

/// An object that may be freed at any time, and the name of its class.
#[derive(Debug, Clone)]
pub(crate) struct ClassedObject {
    id: InstanceId,
    class: StringName,
}

impl ClassedObject {
    pub fn id(&self) -> InstanceId {
        self.id
    }

    pub fn new(object: &Gd<Object>) -> Self {
        Self {
            id: object.instance_id(),
            class: StringName::from(&object.get_class()),
        }
    }
}

#[derive(Debug, Clone)]
struct Getter {
    bind: sys::GDExtensionMethodBindPtr,
    value_type: VariantType,
    words: Range<usize>,
}

/// Getters of one class, whose results lie side by side in a row of words.
#[derive(Debug, Clone)]
pub(crate) struct GetterList {
    class: StringName,
    getters: Vec<Getter>,
}

impl GetterList {
    pub fn new(class: &str) -> Self {
        Self {
            class: class.into(),
            getters: Vec::new(),
        }
    }

    /// Adds a method of the class or of an ancestor, and returns its place in the list.
    pub fn push(&mut self, method: &str, signature: Signature) -> usize {
        let method = StringName::from(method);
        // SAFETY: both names are alive during the call.
        let bind = unsafe {
            sys::interface_fn!(classdb_get_method_bind)(
                self.class.string_sys(),
                method.string_sys(),
                signature.hash.into(),
            )
        };
        let start = self.width();
        self.getters.push(Getter {
            bind,
            value_type: signature.value_type,
            words: start..start + signature.words(),
        });
        self.getters.len() - 1
    }

    /// The length of a row.
    #[inline]
    pub fn width(&self) -> usize {
        self.getters.last().map_or(0, |last| last.words.end)
    }

    /// The places of all getters.
    #[inline]
    pub fn places(&self) -> Range<usize> {
        0..self.getters.len()
    }

    /// Where in a row a getter's result lies.
    #[inline]
    pub fn words(&self, place: usize) -> Range<usize> {
        self.getters[place].words.clone()
    }

    /// A getter's result in `row`.
    pub fn value(&self, place: usize, row: &[u32]) -> Variant {
        words_to_variant(self.getters[place].value_type, &row[self.words(place)])
    }

    /// Calls the getters at `places`, and writes their parts of `row`. Returns `false`, with nothing
    /// read, if the object has been freed or is of another class.
    #[inline]
    pub fn read(&self, object: &ClassedObject, places: impl Places, row: &mut [u32]) -> bool {
        // SAFETY: a StringName is one pointer to its interned text, which equal names share.
        let address = |name: &StringName| unsafe { name.string_sys().cast::<usize>().read() };
        let id = object.id.to_i64().cast_unsigned();
        // SAFETY: Godot takes any id, and gives null unless its object is alive.
        let pointer = unsafe { sys::interface_fn!(object_get_instance_from_id)(id) };
        if pointer.is_null() || address(&object.class) != address(&self.class) {
            return false;
        }
        for place in places.each() {
            let getter = &self.getters[place];
            let mut result = AlignedWords([0; MOST_WORDS]);
            // SAFETY: the object is alive and of the method's class, and no getter of the engine frees
            // its object. The hash vouches that it takes nothing and that its result fits.
            unsafe {
                let result = (&raw mut result).cast();
                missing_parts::call_by_pointers(getter.bind, pointer, ptr::null(), result);
            }
            // The lengths are spelled out so that most copies need no call of `memcpy`.
            match &mut row[getter.words.clone()] {
                [only] => *only = result.0[0],
                [first, second] => (*first, *second) = (result.0[0], result.0[1]),
                words => words.copy_from_slice(&result.0[..words.len()]),
            }
        }
        true
    }
}

#[repr(C, align(8))]
struct AlignedWords([u32; MOST_WORDS]);

/// Places in a [`GetterList`]. Any iterator would not do, since one could free the object midway.
pub(crate) trait Places: sealed::Sealed {
    fn each(self) -> impl Iterator<Item = usize>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for std::ops::Range<usize> {}
    impl Sealed for &[usize] {}
}

impl Places for Range<usize> {
    fn each(self) -> impl Iterator<Item = usize> {
        self
    }
}

impl Places for &[usize] {
    fn each(self) -> impl Iterator<Item = usize> {
        self.iter().copied()
    }
}
