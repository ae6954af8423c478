//! Which array or dictionary a `Variant` holds, as opposed to what is in it.
//!
//! Godot can tell whether two are the same one, but offers no number to look one up by.
//!
//! So these read the bytes of a `Variant` itself. None of them calls the engine, which also makes
//! them cheap enough for every script variable on every tick.

use godot::prelude::*;

/// A `Variant` has its type in its first four bytes, and at this offset its value or a pointer to
/// that.
const VALUE_OFFSET: usize = 8;

/// The type, without a call into the engine. Unlike `get_type`, it says `OBJECT` of a null object.
#[inline]
pub(crate) fn stored_type(value: &Variant) -> VariantType {
    // SAFETY: gdext's `Variant` is laid out as Godot's.
    VariantType::from_ord(unsafe { std::ptr::from_ref(value).cast::<i32>().read() })
}

/// The address of an array, a packed array or a dictionary, or `None` for any other value.
///
/// It names that container only for as long as a copy of `value` is kept. After that, another may
/// be made at the same address.
#[inline]
pub(crate) fn container_address(value: &Variant) -> Option<usize> {
    let containers = VariantType::DICTIONARY.ord()..=VariantType::PACKED_VECTOR4_ARRAY.ord();
    // SAFETY: each of these types is one pointer.
    containers
        .contains(&stored_type(value).ord())
        .then(|| unsafe {
            let value = std::ptr::from_ref(value).byte_add(VALUE_OFFSET);
            value.cast::<usize>().read()
        })
}

/// The bits of an `int` or a `float`, by which a NaN equals itself.
#[inline]
pub(crate) fn number_bits(value: &Variant) -> Option<u64> {
    // SAFETY: both are eight bytes.
    matches!(stored_type(value), VariantType::INT | VariantType::FLOAT).then(|| unsafe {
        let value = std::ptr::from_ref(value).byte_add(VALUE_OFFSET);
        value.cast::<u64>().read_unaligned()
    })
}
