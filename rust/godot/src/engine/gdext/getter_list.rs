//! Calling getters that are chosen at run time, many in a row.
//!
//! `Object.get` finds the getter by name and makes a `Variant`, which takes twenty times as long as
//! the getter. Here each writes its result straight into a row of 32-bit words.
//!
//! A getter's place is its index in a [`GetterList`], and a row has the results of all of them in
//! that order. Rows are compared as bits, so a NaN equals itself. All of this assumes an engine
//! whose vectors are of 32-bit floats.

use std::ops::Range;
use std::ptr;

use godot::prelude::*;
use godot::sys;

use super::interface::originals;
use super::method_bind;
use super::method_list::DeclaredMethod;
use super::prefetch;
use super::raw_object::pointer_to;

/// How many 32-bit words hold a value of this type, if it is plain numbers.
fn words_of(value_type: VariantType) -> Option<usize> {
    use VariantType as Type;
    Some(match value_type {
        Type::BOOL => 1,
        Type::INT | Type::FLOAT | Type::VECTOR2 | Type::VECTOR2I => 2,
        Type::VECTOR3 | Type::VECTOR3I => 3,
        Type::COLOR | Type::RECT2 | Type::QUATERNION => 4,
        Type::TRANSFORM2D => 6,
        Type::TRANSFORM3D => 12,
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
    form: Form,
    /// The engine hands the method out only for this hash, which so vouches for the other two
    /// fields.
    hash: u32,
}

/// How a result becomes words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Form {
    /// It is made of 32-bit numbers already.
    Words,
    /// One byte, in a word that is otherwise zero.
    Flag,
    /// An `int` or a `float`, low word first.
    Long,
    /// A `float` that the engine has widened from 32 bits, in one word again.
    Narrowed,
}

impl Signature {
    /// That of `method`, if it is such a getter.
    pub fn of(method: &DeclaredMethod) -> Option<Self> {
        words_of(method.result_type)?;
        (method.argument_count == 0).then_some(Self {
            value_type: method.result_type,
            form: match method.result_type {
                VariantType::BOOL => Form::Flag,
                VariantType::INT | VariantType::FLOAT => Form::Long,
                _ => Form::Words,
            },
            hash: method.hash,
        })
    }

    /// The same getter, with a `float` result kept in one word and not in two. That loses nothing
    /// only if the engine keeps the number in 32 bits. Results of other types stay as they are.
    pub fn narrowed(mut self) -> Self {
        if self.value_type == VariantType::FLOAT {
            self.form = Form::Narrowed;
        }
        self
    }

    /// How many words its result takes.
    pub fn words(self) -> usize {
        match self.form {
            Form::Narrowed => 1,
            _ => words_of(self.value_type).unwrap_or(0),
        }
    }
}

/// An object that may be freed at any time, and the name of its class.
///
/// A method that is chosen at run time cannot be checked against a Rust type. So the name is
/// compared before each direct call, which takes one comparison of pointers.
#[derive(Debug, Clone)]
pub(crate) struct ClassedObject {
    id: InstanceId,
    class: StringName,
    /// Where the object was made. It is used only to prefetch, since the object may have been
    /// freed.
    address: usize,
}

impl ClassedObject {
    pub fn new(object: &Gd<Object>) -> Self {
        Self {
            id: object.instance_id(),
            address: object.obj_sys().addr(),
            class: StringName::from(&object.get_class()),
        }
    }

    #[inline]
    pub fn id(&self) -> InstanceId {
        self.id
    }

    /// Fetches its first bytes, which every virtual getter reads.
    #[inline]
    pub fn prefetch(&self) {
        prefetch::prefetch_at(self.address, 1);
    }

    /// Its address, if it is alive and of that very class.
    #[inline]
    pub(super) fn pointer_as(&self, class: &StringName) -> Option<sys::GDExtensionObjectPtr> {
        // SAFETY: a StringName is one pointer to its interned text, which equal names share.
        let address = |name: &StringName| unsafe { name.string_sys().cast::<usize>().read() };
        let pointer = pointer_to(self.id)?;
        (address(&self.class) == address(class)).then_some(pointer)
    }
}

/// One method of a [`GetterList`].
#[derive(Debug, Clone)]
struct Getter {
    bind: sys::GDExtensionMethodBindPtr,
    signature: Signature,
    /// Where in a row its result lies.
    words: Range<usize>,
}

/// Getters of one class, whose results lie side by side in a row of words.
#[derive(Debug, Clone)]
pub(crate) struct GetterList {
    class: StringName,
    getters: Vec<Getter>,
}

impl GetterList {
    /// An empty list, for objects of exactly this class.
    pub fn new(class: &str) -> Self {
        Self {
            class: class.into(),
            getters: Vec::new(),
        }
    }

    /// Adds a method of the class or of an ancestor, and returns its place in the list. `None` if the
    /// engine has no such method with this signature.
    pub fn push(&mut self, method: &str, signature: Signature) -> Option<usize> {
        let bind = method_bind::look_up(&self.class, method, signature.hash)?;
        let start = self.width();
        self.getters.push(Getter {
            bind,
            signature,
            words: start..start + signature.words(),
        });
        Some(self.getters.len() - 1)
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
        let (signature, words) = (self.getters[place].signature, &row[self.words(place)]);
        match signature.form {
            Form::Narrowed => f32::from_bits(words[0]).to_variant(),
            _ => words_to_variant(signature.value_type, words),
        }
    }

    /// Calls the getters at `places`, and writes their parts of `row`. Returns `false`, with nothing
    /// read, if the object has been freed or is of another class.
    ///
    /// `row` must reach to the end of the last of those getters' words, or this panics.
    #[inline]
    pub fn read(&self, object: &ClassedObject, places: impl Places, row: &mut [u32]) -> bool {
        let Some(pointer) = object.pointer_as(&self.class) else {
            return false;
        };
        let call_by_pointers = originals().call_by_pointers;
        for place in places.each() {
            let getter = &self.getters[place];
            // SAFETY: the object is alive and of the method's class, and no getter of the engine frees
            // its object. The hash vouches that it takes nothing, and for the type of its result, for
            // which each form passes room.
            let call = |result: sys::GDExtensionTypePtr| unsafe {
                call_by_pointers(getter.bind, pointer, ptr::null(), result);
            };
            let words = &mut row[getter.words.clone()];
            match getter.signature.form {
                Form::Words => call(words.as_mut_ptr().cast()),
                Form::Flag => {
                    let mut flag = 0_u8;
                    call((&raw mut flag).cast());
                    words[0] = flag.into();
                }
                Form::Long => {
                    let mut long = 0_u64;
                    call((&raw mut long).cast());
                    (words[0], words[1]) = (long as u32, (long >> 32) as u32);
                }
                Form::Narrowed => {
                    let mut wide = 0_f64;
                    call((&raw mut wide).cast());
                    words[0] = (wide as f32).to_bits();
                }
            }
        }
        true
    }
}

/// Places in a [`GetterList`]: a range or a slice.
///
/// The trait is sealed because the object is looked up only once for all of them. An arbitrary
/// iterator could run code that frees it midway.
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
