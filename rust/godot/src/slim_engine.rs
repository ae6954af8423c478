//! Loading in an engine that was built without 3D or without some modules.
//!
//! gdext looks up every method of its API at the start, and gives up if one is missing. Its lazy
//! tables would not, but they cannot be used from threads. So it gets two of Godot's functions
//! wrapped, which answer for whatever the engine lacks.

#![allow(
    unsafe_code,
    reason = "it stands between gdext and Godot's C interface"
)]

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::OnceLock;

use godot::classes::Engine;
use godot::prelude::*;
use godot::sys::{self, GDExtensionConstStringNamePtr as NamePointer};

type GetProcAddress = unsafe extern "C" fn(*const c_char) -> sys::GDExtensionInterfaceFunctionPtr;
type AnyFunction = unsafe extern "C" fn();
type GetMethodBind =
    unsafe extern "C" fn(NamePointer, NamePointer, i64) -> sys::GDExtensionMethodBindPtr;
type RegisterClass = unsafe extern "C" fn(
    sys::GDExtensionClassLibraryPtr,
    NamePointer,
    NamePointer,
    *const sys::GDExtensionClassCreationInfo4,
);

const GET_METHOD_BIND: &CStr = c"classdb_get_method_bind";
const REGISTER_CLASS: &CStr = c"classdb_register_extension_class4";

/// Godot's own function. These are C functions, which cannot carry it with them.
static GODOT_GET_PROC_ADDRESS: OnceLock<GetProcAddress> = OnceLock::new();

/// The function to give gdext in place of Godot's.
pub(crate) fn tolerate_missing_parts(original: GetProcAddress) -> GetProcAddress {
    GODOT_GET_PROC_ADDRESS.get_or_init(|| original);
    get_proc_address
}

fn original(name: &CStr) -> Option<AnyFunction> {
    // SAFETY: Godot takes any C string, and gives null for a name that it does not know.
    unsafe { GODOT_GET_PROC_ADDRESS.get()?(name.as_ptr()) }
}

unsafe extern "C" fn get_proc_address(name: *const c_char) -> Option<AnyFunction> {
    // SAFETY: gdext passes a C string.
    let name = unsafe { CStr::from_ptr(name) };
    let found = original(name)?;
    // SAFETY: gdext casts each pointer back to the type that belongs to its name.
    Some(unsafe {
        if name == GET_METHOD_BIND {
            transmute::<GetMethodBind, AnyFunction>(get_method_bind)
        } else if name == REGISTER_CLASS {
            transmute::<RegisterClass, AnyFunction>(register_class)
        } else {
            found
        }
    })
}

/// A missing method gets one that does nothing, so that `Viewport.get_camera_3d` gives null in an
/// engine without 3D. The methods of a missing class are never called, since it has no objects.
unsafe extern "C" fn get_method_bind(
    class: NamePointer,
    method: NamePointer,
    hash: i64,
) -> sys::GDExtensionMethodBindPtr {
    // SAFETY: that is the function's type in Godot's header.
    let look_up = unsafe {
        transmute::<Option<AnyFunction>, Option<GetMethodBind>>(original(GET_METHOD_BIND))
    };
    let Some(look_up) = look_up else {
        return std::ptr::null_mut();
    };
    // The core classes come first, and no engine is without them.
    if !godot::init::is_class_available::<Engine>() {
        // SAFETY: the arguments are gdext's.
        return unsafe { look_up(class, method, hash) };
    }
    let mut engine = Engine::singleton();
    let prints_errors = engine.is_printing_error_messages();
    engine.set_print_error_messages(false);
    // SAFETY: the arguments are gdext's.
    let found = unsafe { look_up(class, method, hash) };
    engine.set_print_error_messages(prints_errors);
    if !found.is_null() {
        return found;
    }
    // Any object has this method. It reads no argument, leaves gdext's default result as it is, and
    // has no effect on an object that is not being freed.
    const CANCEL_FREE_HASH: i64 = 3_218_959_716;
    let (object, cancel_free) = (StringName::from("Object"), StringName::from("cancel_free"));
    // SAFETY: both names are alive during the call.
    unsafe {
        look_up(
            object.string_sys(),
            cancel_free.string_sys(),
            CANCEL_FREE_HASH,
        )
    }
}

/// A class whose parent is missing, as `GhostGate3D`'s can be, becomes an abstract `Node`.
unsafe extern "C" fn register_class(
    library: sys::GDExtensionClassLibraryPtr,
    class: NamePointer,
    parent: NamePointer,
    info: *const sys::GDExtensionClassCreationInfo4,
) {
    // SAFETY: that is the function's type in Godot's header, and the arguments are gdext's. Godot
    // copies the name and the information during the call.
    unsafe {
        let Some(register) = original(REGISTER_CLASS) else {
            return;
        };
        let register = transmute::<AnyFunction, RegisterClass>(register);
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
