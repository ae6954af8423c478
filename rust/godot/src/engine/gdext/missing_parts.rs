//! Loading in an engine that was built without 3D or without some modules.
//!
//! gdext looks up every method of its API at the start, and gives up if one is missing. Its lazy
//! tables would not, but they cannot be used from threads. So it gets some of Godot's functions
//! wrapped. A missing method is given a placeholder, and calling that logs an error with its name.

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::{Once, OnceLock};

use godot::classes::Engine;
use godot::prelude::*;
use godot::sys::{self, GDExtensionConstStringNamePtr as NamePointer};

type GetProcAddress = unsafe extern "C" fn(*const c_char) -> sys::GDExtensionInterfaceFunctionPtr;
type AnyFunction = unsafe extern "C" fn();
type GetMethodBind =
    unsafe extern "C" fn(NamePointer, NamePointer, i64) -> sys::GDExtensionMethodBindPtr;
type CallByPointers = unsafe extern "C" fn(
    sys::GDExtensionMethodBindPtr,
    sys::GDExtensionObjectPtr,
    *const sys::GDExtensionConstTypePtr,
    sys::GDExtensionTypePtr,
);
type CallByVariants = unsafe extern "C" fn(
    sys::GDExtensionMethodBindPtr,
    sys::GDExtensionObjectPtr,
    *const sys::GDExtensionConstVariantPtr,
    sys::GDExtensionInt,
    sys::GDExtensionUninitializedVariantPtr,
    *mut sys::GDExtensionCallError,
);
type RegisterClass = unsafe extern "C" fn(
    sys::GDExtensionClassLibraryPtr,
    NamePointer,
    NamePointer,
    *const sys::GDExtensionClassCreationInfo4,
);

const GET_METHOD_BIND: &CStr = c"classdb_get_method_bind";
const CALL_BY_POINTERS: &CStr = c"object_method_bind_ptrcall";
const CALL_BY_VARIANTS: &CStr = c"object_method_bind_call";
const REGISTER_CLASS: &CStr = c"classdb_register_extension_class4";

/// Godot's own functions. The wrappers are C functions, which cannot carry them along.
struct Originals {
    get_proc_address: GetProcAddress,
    get_method_bind: GetMethodBind,
    call_by_pointers: CallByPointers,
    call_by_variants: CallByVariants,
    register_class: RegisterClass,
}

static ORIGINALS: OnceLock<Originals> = OnceLock::new();

#[inline]
fn originals() -> &'static Originals {
    ORIGINALS
        .get()
        .expect("a wrapper is handed out only once these are known")
}

/// The function to give gdext in place of Godot's. A Godot that is too old to have all that we wrap
/// is left to gdext, which says so.
pub(crate) fn tolerate(original: GetProcAddress) -> GetProcAddress {
    // SAFETY: Godot takes any C string, and gives null for a name that it does not know.
    let find = |name: &CStr| unsafe { original(name.as_ptr()) };
    // SAFETY: those are the functions' types in Godot's header.
    let find_all = || unsafe {
        Some(Originals {
            get_proc_address: original,
            get_method_bind: transmute::<AnyFunction, GetMethodBind>(find(GET_METHOD_BIND)?),
            call_by_pointers: transmute::<AnyFunction, CallByPointers>(find(CALL_BY_POINTERS)?),
            call_by_variants: transmute::<AnyFunction, CallByVariants>(find(CALL_BY_VARIANTS)?),
            register_class: transmute::<AnyFunction, RegisterClass>(find(REGISTER_CLASS)?),
        })
    };
    let Some(found) = find_all() else {
        return original;
    };
    ORIGINALS.get_or_init(|| found);
    get_proc_address
}

unsafe extern "C" fn get_proc_address(name: *const c_char) -> Option<AnyFunction> {
    // SAFETY: gdext passes a C string, and casts each result back to the type of that name.
    unsafe {
        Some(match CStr::from_ptr(name) {
            it if it == GET_METHOD_BIND => transmute::<GetMethodBind, AnyFunction>(get_method_bind),
            it if it == CALL_BY_POINTERS => {
                transmute::<CallByPointers, AnyFunction>(call_by_pointers)
            }
            it if it == CALL_BY_VARIANTS => {
                transmute::<CallByVariants, AnyFunction>(call_by_variants)
            }
            it if it == REGISTER_CLASS => transmute::<RegisterClass, AnyFunction>(register_class),
            _ => (originals().get_proc_address)(name)?,
        })
    }
}

/// What stands in for a method that the engine lacks.
struct MissingMethod {
    name: String,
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
        let is_placeholder = bind.addr() & Self::MARK != 0;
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

unsafe extern "C" fn get_method_bind(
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

/// A missing method gives `null`.
unsafe extern "C" fn call_by_variants(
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

/// A class whose parent is missing, as `GhostGate3D`'s can be, becomes an abstract `Node`.
unsafe extern "C" fn register_class(
    library: sys::GDExtensionClassLibraryPtr,
    class: NamePointer,
    parent: NamePointer,
    info: *const sys::GDExtensionClassCreationInfo4,
) {
    let register = originals().register_class;
    // SAFETY: the arguments are gdext's. Godot copies the name and the information during the call.
    unsafe {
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
