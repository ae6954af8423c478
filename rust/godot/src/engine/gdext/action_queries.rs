//! Methods that take `(action, exact_match = false)`, registered by hand.
//!
//! Games call them with `exact_match` left out. For that, `#[func]` builds two lists on every call,
//! which costs several times the query, and a forwarder in GDScript costs as much. These entry
//! points fill the argument in and take the bindings' quick path.
//!
//! Godot calls an extension's method in one of two ways, so each has two entry points:
//! [`by_variants`] for untyped code, and [`by_pointers`] for typed code.

use std::ffi::c_void;
use std::sync::OnceLock;

use godot::prelude::*;
use godot::private::{
    CallContext, Signature, Storage, as_storage, handle_fallible_ptrcall, handle_fallible_varcall,
};
use godot::register::info::MethodFlags;
use godot::register::private::method::ClassMethodInfo;
use godot::sys;

/// The action, and `exact_match`.
type Arguments = (StringName, bool);

/// One such method. It is a type, since Godot's entry points are C functions with no state.
pub(crate) trait ActionMethod {
    /// The class of ours that gets the method.
    type Class: GodotClass;
    type Answer: ToGodot + GodotConvert;
    /// With [`Self::NAME`], what an error in a call names.
    const CLASS_NAME: &str;
    /// The name by which scripts call it.
    const NAME: &str;

    /// The method itself. It is called under a borrow, and so must run no script.
    fn answer(object: &Self::Class, action: &StringName, exact_match: bool) -> Self::Answer;
}

/// Adds the method to its class, which must be registered already.
pub(crate) fn register<M: ActionMethod>() {
    // SAFETY: both entry points read and write the signature that is given here.
    let method = unsafe {
        ClassMethodInfo::from_signature::<M::Class, Arguments, M::Answer>(
            M::NAME.into(),
            Some(by_variants::<M>),
            Some(by_pointers::<M>),
            MethodFlags::NORMAL,
            &["action", "exact_match"],
            vec![false.to_variant()],
        )
    };
    method.register_extension_class_method();
}

/// Borrows the object and calls the method, in the form that gdext's own conversion of arguments
/// expects.
fn answer<M: ActionMethod>(
    instance: sys::GDExtensionClassInstancePtr,
    (action, exact_match): Arguments,
) -> M::Answer {
    // SAFETY: the engine calls a class's method only on a live instance of that class.
    let storage = unsafe { as_storage::<M::Class>(instance) };
    M::answer(&Storage::get(storage), &action, exact_match)
}

/// The name that a variant holds, if it holds one. Copying it would take two atomic operations.
///
/// # Safety
/// `variant` must stay alive and unchanged for as long as the name is used.
unsafe fn name_in<'a>(variant: sys::GDExtensionConstVariantPtr) -> Option<&'a StringName> {
    static CONTENT_OF: OnceLock<sys::GDExtensionVariantGetInternalPtrFunc> = OnceLock::new();
    const NAME: sys::GDExtensionVariantType = sys::GDEXTENSION_VARIANT_TYPE_STRING_NAME;
    // SAFETY: the variant is alive, and its content is read as the type that it has.
    unsafe {
        if sys::interface_fn!(variant_get_type)(variant) != NAME {
            return None;
        }
        let content_of = (*CONTENT_OF
            .get_or_init(|| sys::interface_fn!(variant_get_ptr_internal_getter)(NAME)))?;
        content_of(variant.cast_mut()).cast::<StringName>().as_ref()
    }
}

/// The entry point for an untyped call, which may leave `exact_match` out.
unsafe extern "C" fn by_variants<M: ActionMethod>(
    _: *mut c_void,
    instance: sys::GDExtensionClassInstancePtr,
    arguments: *const sys::GDExtensionConstVariantPtr,
    count: sys::GDExtensionInt,
    result: sys::GDExtensionVariantPtr,
    error: *mut sys::GDExtensionCallError,
) {
    let context = CallContext::func(M::CLASS_NAME, M::NAME);
    // SAFETY: the engine passes `count` arguments, and places for the result and the error.
    unsafe {
        // The usual call passes one `StringName`, and needs no conversion at all.
        if count == 1
            && let Some(action) = name_in(*arguments)
        {
            return handle_fallible_varcall(&context, &mut *error, || {
                let answer = M::answer(
                    &Storage::get(as_storage::<M::Class>(instance)),
                    action,
                    false,
                );
                result.cast::<Variant>().write(answer.to_variant());
                (*error).error = sys::GDEXTENSION_CALL_OK;
                Ok(())
            });
        }
    }
    let inexact = false.to_variant();
    // SAFETY: the engine passes `count` arguments, and places for the result and the error.
    // `filled` and `inexact` outlive the call.
    unsafe {
        let filled = (count == 1).then(|| [*arguments, inexact.var_sys()]);
        let (arguments, count) = match &filled {
            Some(both) => (both.as_ptr(), 2),
            None => (arguments, count),
        };
        handle_fallible_varcall(&context, &mut *error, || {
            Signature::<Arguments, M::Answer>::in_varcall(
                instance,
                &context,
                arguments,
                count,
                &[],
                result,
                error,
                answer::<M>,
            )
        });
    }
}

/// The entry point for a typed call, in which the engine has filled in every argument.
unsafe extern "C" fn by_pointers<M: ActionMethod>(
    _: *mut c_void,
    instance: sys::GDExtensionClassInstancePtr,
    arguments: *const sys::GDExtensionConstTypePtr,
    result: sys::GDExtensionTypePtr,
) {
    let context = CallContext::func(M::CLASS_NAME, M::NAME);
    // SAFETY: the engine passes the arguments and the result of the registered signature.
    handle_fallible_ptrcall(&context, || unsafe {
        Signature::<Arguments, M::Answer>::in_ptrcall(
            instance,
            &context,
            arguments,
            result,
            answer::<M>,
            sys::PtrcallType::Standard,
        )
    });
}
