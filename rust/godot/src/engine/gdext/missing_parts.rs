//! Loading in an engine that was built without 3D or without some modules.
//!
//! gdext looks up every method of its API at the start, and gives up if one is missing. Its lazy
//! tables would not, but they cannot be used from threads. So it gets some of Godot's functions
//! wrapped. A missing method is given a placeholder, and calling that logs an error with its name.
//!
//! A placeholder is a tagged pointer, and must never reach the engine. So both ways of calling a
//! method are wrapped too, and code that uses a description itself asks [`is_placeholder`] first.

use std::sync::Once;

use godot::classes::Engine;
use godot::prelude::*;
use godot::sys::{self, GDExtensionConstStringNamePtr as NamePointer};

use super::interface::originals;

/// What gdext is given in place of a method that the engine lacks.
struct MissingMethod {
    /// As in `Node3D.get_position`.
    name: String,
    /// It may be called on every tick, and the error is logged only for the first call.
    reported: Once,
}

impl MissingMethod {
    /// Set in the address of a placeholder. Godot's own method binds are aligned, and so lack it.
    const MARK: usize = 1;

    /// gdext keeps a method bind for good, so this is never freed.
    fn placeholder(name: String) -> sys::GDExtensionMethodBindPtr {
        let reported = Once::new();
        let missing: *const Self = Box::into_raw(Box::new(Self { name, reported }));
        missing.map_addr(|address| address | Self::MARK).cast()
    }

    /// Whether `bind` is a placeholder. If so, its first call logs an error.
    #[inline]
    fn refuses(bind: sys::GDExtensionMethodBindPtr) -> bool {
        let is_placeholder = is_placeholder(bind);
        if is_placeholder {
            let missing = bind
                .map_addr(|address| address & !Self::MARK)
                .cast::<Self>();
            // SAFETY: only `placeholder` makes such an address.
            unsafe { &*missing }.report();
        }
        is_placeholder
    }

    #[cold]
    fn report(&self) {
        self.reported.call_once(|| {
            godot_error!(
                "Ghost Replay needs {}(), which this build of Godot lacks. Use an export template \
                 that has it.",
                self.name
            );
        });
    }
}

/// In place of Godot's `classdb_get_method_bind`. Once the core classes are loaded it never gives
/// null: a method that is missing, or has another hash, gets a new placeholder.
pub(super) unsafe extern "C" fn get_method_bind(
    class: NamePointer,
    method: NamePointer,
    hash: i64,
) -> sys::GDExtensionMethodBindPtr {
    // SAFETY: the arguments are the caller's.
    let look_up = || unsafe { (originals().get_method_bind)(class, method, hash) };
    // The core classes come first, and no engine is without them.
    if !godot::init::is_class_available::<Engine>() {
        return look_up();
    }
    // Godot logs each failed lookup, and most of those methods are never called.
    let mut engine = Engine::singleton();
    let prints_errors = engine.is_printing_error_messages();
    engine.set_print_error_messages(false);
    let found = look_up();
    engine.set_print_error_messages(prints_errors);
    if !found.is_null() {
        return found;
    }
    // SAFETY: each points to a live name, and gdext's `StringName` is laid out as Godot's.
    let (class, method) = unsafe { (&*class.cast::<StringName>(), &*method.cast::<StringName>()) };
    MissingMethod::placeholder(format!("{class}.{method}"))
}

/// A missing method leaves `result` as it is, and callers pass a default value in it.
///
/// # Safety
/// As for Godot's `object_method_bind_ptrcall`.
#[inline]
pub(super) unsafe extern "C" fn call_by_pointers(
    bind: sys::GDExtensionMethodBindPtr,
    object: sys::GDExtensionObjectPtr,
    arguments: *const sys::GDExtensionConstTypePtr,
    result: sys::GDExtensionTypePtr,
) {
    if !MissingMethod::refuses(bind) {
        // SAFETY: the method is Godot's, and the arguments are the caller's.
        unsafe { (originals().call_by_pointers)(bind, object, arguments, result) }
    }
}

/// In place of Godot's `object_method_bind_call`. A missing method gives `null`, and leaves `error`
/// as it is.
pub(super) unsafe extern "C" fn call_by_variants(
    bind: sys::GDExtensionMethodBindPtr,
    object: sys::GDExtensionObjectPtr,
    arguments: *const sys::GDExtensionConstVariantPtr,
    count: sys::GDExtensionInt,
    result: sys::GDExtensionUninitializedVariantPtr,
    error: *mut sys::GDExtensionCallError,
) {
    // SAFETY: the arguments are the caller's, and `result` is a place for a new Variant.
    unsafe {
        if MissingMethod::refuses(bind) {
            sys::interface_fn!(variant_new_nil)(result);
        } else {
            (originals().call_by_variants)(bind, object, arguments, count, result, error);
        }
    }
}

/// In place of Godot's `classdb_register_extension_class4`. A class whose parent is missing, as
/// `GhostGate3D`'s can be, becomes an abstract `Node`.
///
/// It is also the one place that sees which classes are internal, and so tells `help_pages`.
pub(super) unsafe extern "C" fn register_class(
    library: sys::GDExtensionClassLibraryPtr,
    class: NamePointer,
    parent: NamePointer,
    info: *const sys::GDExtensionClassCreationInfo4,
) {
    let register = originals().register_class;
    // SAFETY: the arguments are gdext's. Godot copies the name and the information during the call.
    unsafe {
        #[cfg(feature = "help")]
        if (*info).is_exposed == 0 {
            super::help_pages::leave_out(&*class.cast::<StringName>());
        }
        if !sys::interface_fn!(classdb_get_class_tag)(parent).is_null() {
            return register(library, class, parent, info);
        }
        let never_made = sys::GDExtensionClassCreationInfo4 {
            is_abstract: 1,
            create_instance_func: None,
            recreate_instance_func: None,
            ..info.read()
        };
        let node = StringName::from("Node");
        register(library, class, node.string_sys(), &raw const never_made);
    }
}

/// Whether `bind` stands for a method that this engine lacks.
pub(super) fn is_placeholder(bind: sys::GDExtensionMethodBindPtr) -> bool {
    bind.addr() & MissingMethod::MARK != 0
}
