//! Calling a method that is chosen at run time, without finding it by name each time.
//!
//! gdext's `Object::call` takes ten times as long, most of it to check and describe the object.

use std::ptr;

use godot::prelude::*;
use godot::sys;

use super::getter_list::ClassedObject;
use super::method_bind;
use super::method_list::DeclaredMethod;
use super::missing_parts;

/// A method of one built-in class.
#[derive(Debug, Clone)]
pub(crate) struct BoundMethod {
    /// The exact class of the objects that it may be called on. A subclass needs a method of its
    /// own.
    class: StringName,
    /// The engine's description of the method, which lives as long as the engine.
    bind: sys::GDExtensionMethodBindPtr,
}

impl BoundMethod {
    /// Binds `method`, which `class` or an ancestor declares, for objects of that very class.
    /// `None` if the engine does not confirm the method's hash.
    pub fn new(class: &str, method: &DeclaredMethod) -> Option<Self> {
        let class = StringName::from(class);
        let bind = method_bind::look_up(&class, &method.name, method.hash)?;
        Some(Self { class, bind })
    }

    /// Calls it as untyped GDScript would, so it may run scripts. It gives null, and does nothing, if
    /// the object has been freed or is of another class.
    ///
    /// Arguments of the wrong number or type are caught only by a debug assertion.
    #[inline]
    pub fn call(&self, object: &ClassedObject, arguments: &[&Variant]) -> Variant {
        let (mut result, mut error) = (Variant::nil(), sys::default_call_error());
        if let Some(pointer) = object.pointer_as(&self.class) {
            // SAFETY: the object is alive and of the method's class, and the engine converts each
            // argument. A reference to a `Variant` is a pointer to one, and the null in `result`
            // needs no destructor.
            unsafe {
                missing_parts::call_by_variants(
                    self.bind,
                    pointer,
                    arguments.as_ptr().cast(),
                    arguments.len() as i64,
                    ptr::from_mut(&mut result).cast(),
                    &raw mut error,
                );
            }
        }
        debug_assert_eq!(error.error, sys::GDEXTENSION_CALL_OK);
        result
    }
}
