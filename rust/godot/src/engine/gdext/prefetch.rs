//! Asking the processor for memory that is about to be read.
//!
//! Looking an object up by its id takes the engine's lock, which makes the processor wait for every
//! read before it. So a loop over thousands of objects would wait for each cache miss in turn.
//!
//! It is only a hint, and is given only on x86-64. Elsewhere these functions do nothing.

/// The bytes that the processor fetches at once.
const LINE: usize = 64;

/// Fetches all of `value`.
#[inline]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    prefetch_at(std::ptr::from_ref(value).addr(), size_of_val(value));
}

/// Fetches `length` bytes. Any address will do, since it is only a hint.
#[inline]
pub(super) fn prefetch_at(address: usize, length: usize) {
    let mut line = address & !(LINE - 1);
    while line < address + length {
        // SAFETY: a prefetch reads nothing, and cannot fault.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(line));
        }
        line += LINE;
    }
}
