//! Stands between gdext and Godot's C interface, and gives gdext some functions of ours.
//!
//! gdext asks Godot for each function by name, through the one that the entry point was given. We hand
//! it another, which answers with the wrappers in `missing_parts` for a few names, and passes the rest
//! on. The types below are those of Godot's `gdextension_interface.h`.

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::OnceLock;

use godot::sys::{self, GDExtensionConstStringNamePtr as NamePointer};

use super::missing_parts::{call_by_pointers, call_by_variants, get_method_bind, register_class};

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
type LoadHelpPage = unsafe extern "C" fn(*const c_char, sys::GDExtensionInt);

const GET_METHOD_BIND: &CStr = c"classdb_get_method_bind";
const CALL_BY_POINTERS: &CStr = c"object_method_bind_ptrcall";
const CALL_BY_VARIANTS: &CStr = c"object_method_bind_call";
const REGISTER_CLASS: &CStr = c"classdb_register_extension_class4";
const LOAD_HELP_PAGE: &CStr = c"editor_help_load_xml_from_utf8_chars_and_len";

/// Godot's own functions. The wrappers are C functions, which cannot carry them along.
pub(super) struct Originals {
    /// It answers for every name that is not wrapped.
    get_proc_address: GetProcAddress,
    pub get_method_bind: GetMethodBind,
    pub call_by_pointers: CallByPointers,
    pub call_by_variants: CallByVariants,
    pub register_class: RegisterClass,
    #[cfg(feature = "help")]
    pub load_help_page: Option<LoadHelpPage>,
}

/// Set once, by [`wrap`], before gdext has started.
static ORIGINALS: OnceLock<Originals> = OnceLock::new();

/// Godot's own functions, for calls that are to go past the wrappers. It panics before [`wrap`] has
/// found them, when no wrapper can have been called.
#[inline]
pub(super) fn originals() -> &'static Originals {
    ORIGINALS
        .get()
        .expect("a wrapper is handed out only once these are known")
}

/// The function to give gdext in place of Godot's. A Godot that is too old to have all that we wrap
/// is left to gdext, which says so.
pub(crate) fn wrap(original: GetProcAddress) -> GetProcAddress {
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
            #[cfg(feature = "help")]
            load_help_page: transmute::<Option<AnyFunction>, Option<LoadHelpPage>>(find(
                LOAD_HELP_PAGE,
            )),
        })
    };
    let Some(found) = find_all() else {
        return original;
    };
    ORIGINALS.get_or_init(|| found);
    get_proc_address
}

/// What gdext is given in place of Godot's function of this name.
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
            it if it == LOAD_HELP_PAGE => transmute::<LoadHelpPage, AnyFunction>(skip_help_page),
            _ => (originals().get_proc_address)(name)?,
        })
    }
}

/// gdext would load a page for every class, the internal ones too. We load the right ones ourselves.
unsafe extern "C" fn skip_help_page(_xml: *const c_char, _length: sys::GDExtensionInt) {}
