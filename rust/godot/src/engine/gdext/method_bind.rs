//! Calling an engine method directly, by pointers.
//!
//! Before each call, gdext prepares the text of an error that it may have to report, under a global
//! lock. That costs 50 ns, where most getters cost 8.
//!
//! This is for methods that are known when the library is compiled. `bound_method` and
//! `getter_list` call those that are chosen at run time.

use std::ptr;
use std::sync::OnceLock;

use godot::prelude::*;
use godot::sys;

use super::missing_parts;

/// A method of an engine class, looked up on its first call.
pub(super) struct MethodBind {
    class: &'static str,
    method: &'static str,
    /// Stands for the signature, as in Godot's API file. The engine gives no method for another.
    hash: i64,
    /// The address of the engine's description, which lives as long as the engine.
    address: OnceLock<usize>,
}

impl MethodBind {
    /// It asks the engine nothing, and so can initialise a `static`.
    pub const fn new(class: &'static str, method: &'static str, hash: i64) -> Self {
        Self {
            class,
            method,
            hash,
            address: OnceLock::new(),
        }
    }

    /// Calls the method. No default arguments are filled in, so all have to be given. If this
    /// engine lacks the method, that is logged once, and the result is `R`'s default.
    ///
    /// # Safety
    /// `object` must be alive and of the method's class. `arguments` and `R` must be what the
    /// signature passes by pointer: a `bool`, an `i64`, an `f64` or a built-in type.
    #[inline]
    pub unsafe fn call<R: Default>(
        &self,
        object: sys::GDExtensionObjectPtr,
        arguments: &[sys::GDExtensionConstTypePtr],
    ) -> R {
        let address = *self.address.get_or_init(|| self.find_address());
        let mut result = R::default();
        // SAFETY: the caller vouches for the object and the signature.
        unsafe {
            missing_parts::call_by_pointers(
                ptr::with_exposed_provenance(address),
                object,
                arguments.as_ptr(),
                (&raw mut result).cast(),
            );
        }
        result
    }

    /// The address of the description, or of a placeholder if this engine lacks the method.
    #[cold]
    fn find_address(&self) -> usize {
        look_up_or_placeholder(&self.class.into(), self.method, self.hash).expose_provenance()
    }
}

/// The engine's description of a method of `class` or of an ancestor, if it has one with this hash.
pub(super) fn look_up(
    class: &StringName,
    method: &str,
    hash: impl Into<i64>,
) -> Option<sys::GDExtensionMethodBindPtr> {
    let bind = look_up_or_placeholder(class, method, hash.into());
    (!bind.is_null() && !missing_parts::is_placeholder(bind)).then_some(bind)
}

/// Asks through `missing_parts`, which answers for a method that this engine lacks.
fn look_up_or_placeholder(
    class: &StringName,
    method: &str,
    hash: i64,
) -> sys::GDExtensionMethodBindPtr {
    let method = StringName::from(method);
    // SAFETY: both names are alive during the call.
    unsafe {
        sys::interface_fn!(classdb_get_method_bind)(class.string_sys(), method.string_sys(), hash)
    }
}

/// A value as an argument of [`MethodBind::call`]. It must outlive the call.
#[inline]
pub(super) fn argument<T>(value: &T) -> sys::GDExtensionConstTypePtr {
    ptr::from_ref(value).cast()
}
