//! Standing in for a method of the engine, for as long as a session needs it.
//!
//! Godot describes each method by a C++ object, and a script's call is a virtual call of that object.
//! Giving the object a copy of its virtual table, with two entries changed, therefore reaches every
//! call from GDScript: typed or not, through a property or a `Callable`, and in scripts that were
//! compiled long before. The game sees no new node, class or type. The engine's own code, C# and
//! other extensions call by other ways, and are not reached.
//!
//! Nothing is assumed of the table but that `call`, `validated_call` and `ptrcall` follow each other.
//! Where they are is found by trying it on an object of our own.
//!
//! That C++ object, Godot's `MethodBind`, is called a description in this folder, and `bind` is its
//! address. An entry of a virtual table goes by its index. `call_watch` replaces the same tables,
//! so they are read and set through it, and a watch stays on top of a stand-in.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::{ptr, slice};

use godot::classes::ClassDb;
use godot::prelude::*;
use godot::sys;
use godot_cell::LockHold;
use parking_lot::RwLock;

use super::call_watch::{set_table, table_of};
use super::method_bind;

/// A method of the engine: its class, its name, and the hash of its signature as in Godot's API
/// file.
#[derive(Debug, Clone, Copy)]
pub(crate) struct EngineMethod(pub &'static str, pub &'static str, pub i64);

/// What runs in a method's place, on the caller's thread. It must return the method's own type.
pub(crate) trait StandIn: Sync {
    /// Answers a script's call. `call.original()` gives what the script would have got without it.
    /// If this panics, the engine's own method is run instead.
    fn call(&self, call: &ScriptCall<'_>) -> Variant;
}

impl<F: Fn(&ScriptCall<'_>) -> Variant + Sync> StandIn for F {
    fn call(&self, call: &ScriptCall<'_>) -> Variant {
        self(call)
    }
}

/// A script's call of a method that is stood in for.
pub(crate) struct ScriptCall<'a> {
    /// As the script gave them: they may be too few, or of the wrong types.
    pub arguments: &'a [&'a Variant],
    /// The method's description, which is the `this` of the engine's own entry.
    bind: *const c_void,
    /// Null for a static method.
    object: sys::GDExtensionObjectPtr,
    /// The stand-ins that this call has yet to pass through.
    older: StandIns,
    original: CallFn,
    /// Where the engine's own method reports wrong arguments to the script.
    error: *mut sys::GDExtensionCallError,
}

impl ScriptCall<'_> {
    /// Passes the call on with the same arguments: to the method's next stand-in if there is one,
    /// and else to the engine's own method.
    pub fn original(&self) -> Variant {
        let mut older = self.older;
        if let Some(next) = older.iter_mut().rev().find_map(Option::take) {
            return next.call(&Self { older, ..*self });
        }
        let (arguments, count) = (self.arguments.as_ptr().cast(), self.arguments.len() as i32);
        // SAFETY: this is the method's own entry, with what the engine gave for it.
        unsafe { (self.original)(self.bind, self.object, arguments, count, self.error) }
            .into_variant()
    }

    /// Calls its method anew with other `arguments`. That call reaches every stand-in again, this one
    /// too.
    pub fn repeat_with(
        &self,
        EngineMethod(class, method, _): EngineMethod,
        arguments: &[Variant],
    ) -> Variant {
        match self.object::<Object>() {
            Some(mut object) => object.call(method, arguments),
            None => ClassDb::singleton().class_call_static(class, method, arguments),
        }
    }

    /// The object that was called, unless the method is static.
    pub fn object_id(&self) -> Option<InstanceId> {
        if self.object.is_null() {
            return None;
        }
        // SAFETY: the engine calls a method only on a live object.
        let id = unsafe { sys::interface_fn!(object_get_instance_id)(self.object) };
        InstanceId::try_from_i64(id.cast_signed())
    }

    /// The object that was called, as a `Gd`, which is slower than its id. `None` also if it is not
    /// a `T`.
    pub fn object<T: GodotClass>(&self) -> Option<Gd<T>> {
        Gd::try_from_instance_id(self.object_id()?).ok()
    }
}

/// Runs code of ours that reads properties or calls methods by name, and is to reach the engine's
/// own.
///
/// It works by holding the one lock, since a stand-in is skipped on a thread that holds that. So
/// the same is true under any borrow, and `action` must be as short as a borrow.
pub(crate) fn without_stand_ins<T>(action: impl FnOnce() -> T) -> T {
    let _hold = LockHold::wait();
    action()
}

/// One method that is stood in for, until this is dropped.
#[derive(Debug)]
pub(crate) struct Interception {
    /// The address of the method's description.
    bind: usize,
    /// Its place among the method's stand-ins.
    place: usize,
}

impl Interception {
    /// `None` if this engine lacks the method or lays its tables out otherwise, or if the method has
    /// all the stand-ins that it can. Call it on the main thread.
    pub fn new(method: EngineMethod, stand_in: &'static dyn StandIn) -> Option<Self> {
        let call_entry = (*CALL_ENTRY)?;
        let bind = look_up(method)?;
        let mut methods = METHODS.write();
        let known = methods.entry(bind).or_insert_with(|| {
            let count = ClassDb::singleton().class_get_method_argument_count(method.0, method.1);
            // SAFETY: `bind` is a method's description, and `call_entry` is an entry of its table.
            unsafe { KnownMethod::copy_table(bind, call_entry, count as usize) }
        });
        let place = known.stand_ins.iter().position(Option::is_none)?;
        known.stand_ins[place] = Some(stand_in);
        // SAFETY: the copy has all of the table, and is never freed.
        unsafe { set_table(bind, known.own_table) };
        Some(Self { bind, place })
    }

    /// Whether methods can be stood in for in this build of the engine.
    pub fn is_possible() -> bool {
        CALL_ENTRY.is_some()
    }
}

impl Drop for Interception {
    fn drop(&mut self) {
        if let Some(known) = METHODS.write().get_mut(&self.bind) {
            known.stand_ins[self.place] = None;
            if known.stand_ins.iter().any(Option::is_some) {
                return;
            }
            // SAFETY: this is the table that the description was made with.
            unsafe { set_table(self.bind, known.engine_table) };
        }
    }
}

/// A `Variant` as C++ returns it: in memory that the caller provides. It has no destructor, so
/// whoever receives one has to turn it into a `Variant`.
#[repr(C)]
pub(super) struct RawVariant([u64; 3]);

impl RawVariant {
    fn of(variant: Variant) -> Self {
        // SAFETY: gdext's `Variant` is Godot's, which can be moved by copying its bytes.
        unsafe { std::mem::transmute(variant) }
    }

    fn into_variant(self) -> Variant {
        // SAFETY: as above, and these bytes are only ever made from a `Variant`.
        unsafe { std::mem::transmute(self) }
    }
}

/// The engine's array of pointers to a call's arguments.
pub(super) type Arguments = *const *const Variant;
/// `MethodBind::call` as a C function: the description, the object, the arguments, their count and
/// the place for an error.
pub(super) type CallFn = unsafe extern "C" fn(
    *const c_void,
    sys::GDExtensionObjectPtr,
    Arguments,
    i32,
    *mut sys::GDExtensionCallError,
) -> RawVariant;

/// A method that has been stood in for. It is kept for good, as another thread may be in its table.
#[derive(Clone, Copy)]
struct KnownMethod {
    /// The address of the table that the engine made, which the method gets back with no stand-in
    /// left.
    engine_table: usize,
    /// The address of our copy, in which `call` and `validated_call` are replaced.
    own_table: usize,
    /// The engine's `call`. Typed calls go on to it too, so that one path serves both.
    original: CallFn,
    /// `validated_call` is not told how many arguments it is given.
    argument_count: usize,
    stand_ins: StandIns,
}

/// The stand-ins of one method. A new one takes the first free place, and the one in the last place
/// runs first.
type StandIns = [Option<&'static dyn StandIn>; 4];

/// By the address of the method's description.
static METHODS: RwLock<BTreeMap<usize, KnownMethod>> = RwLock::new(BTreeMap::new());

impl KnownMethod {
    /// Makes our copy of a method's table. The method is not given it yet.
    ///
    /// # Safety
    /// `bind` must be the address of a method's description, with `call` at `call_entry`.
    unsafe fn copy_table(bind: usize, call_entry: usize, argument_count: usize) -> Self {
        use super::call_watch::{BEFORE_ENTRIES, FROM_CALL};
        // SAFETY: a C++ object with virtual methods starts with the address of its table.
        let (engine_table, entries) = unsafe {
            let table = ptr::with_exposed_provenance::<*const c_void>(table_of(bind));
            (
                table,
                slice::from_raw_parts(
                    table.sub(BEFORE_ENTRIES),
                    BEFORE_ENTRIES + call_entry + FROM_CALL,
                ),
            )
        };
        let own = &mut entries.to_vec().leak()[BEFORE_ENTRIES..];
        // SAFETY: that is the signature of `MethodBind::call`.
        let original = unsafe { std::mem::transmute::<*const c_void, CallFn>(own[call_entry]) };
        own[call_entry] = checked_call as *const c_void;
        own[call_entry + 1] = validated_call as *const c_void;
        Self {
            engine_table: engine_table.expose_provenance(),
            own_table: own.as_ptr().expose_provenance(),
            original,
            argument_count,
            stand_ins: StandIns::default(),
        }
    }

    /// A copy of the method's entry, so that the map is not locked while a stand-in runs. Only a
    /// method in the map has our table, so it is always there.
    fn of(bind: *const c_void) -> Self {
        METHODS.read()[&bind.addr()]
    }
}

/// The address of the method's description, or `None` if this engine lacks it.
fn look_up(EngineMethod(class, method, hash): EngineMethod) -> Option<usize> {
    let classes = ClassDb::singleton();
    if !classes.class_exists(class) || !classes.class_has_method(class, method) {
        return None;
    }
    Some(method_bind::look_up(&class.into(), method, hash)?.expose_provenance())
}

/// In place of `MethodBind::call`, which untyped code and properties use.
unsafe extern "C" fn checked_call(
    bind: *const c_void,
    object: sys::GDExtensionObjectPtr,
    arguments: Arguments,
    count: i32,
    error: *mut sys::GDExtensionCallError,
) -> RawVariant {
    let known = KnownMethod::of(bind);
    let call = ScriptCall {
        arguments: match count {
            ..=0 => &[],
            // SAFETY: the engine passes `count` pointers to live values.
            _ => unsafe { slice::from_raw_parts(arguments.cast(), count as usize) },
        },
        bind,
        object,
        older: StandIns::default(),
        original: known.original,
        error,
    };
    // SAFETY: the engine passes a place for the error, which a stand-in may leave untouched.
    unsafe { (*error).error = sys::GDEXTENSION_CALL_OK };
    // No script runs under a borrow, so the caller is our own code.
    if LockHold::is_held_here() {
        return RawVariant::of(call.original());
    }
    let stood_in = ScriptCall {
        older: known.stand_ins,
        ..call
    };
    // A panic must not unwind into the engine. gdext's hook has logged it.
    RawVariant::of(
        catch_unwind(AssertUnwindSafe(|| stood_in.original())).unwrap_or_else(|_| call.original()),
    )
}

/// In place of `MethodBind::validated_call`, which typed code uses. It is given every argument.
unsafe extern "C" fn validated_call(
    bind: *const c_void,
    object: sys::GDExtensionObjectPtr,
    arguments: Arguments,
    result: *mut Variant,
) {
    let (count, mut error) = (
        KnownMethod::of(bind).argument_count as i32,
        sys::default_call_error(),
    );
    // SAFETY: the arguments are the engine's. `result` is null, or holds a value to replace.
    unsafe {
        let value = checked_call(bind, object, arguments, count, &raw mut error).into_variant();
        if !result.is_null() {
            *result = value;
        }
    }
}

/// The entry of `call` in a description's table, two before that of `ptrcall`. `None` if methods
/// can be neither stood in for nor watched in this build of the engine.
pub(super) static CALL_ENTRY: LazyLock<Option<usize>> = LazyLock::new(|| {
    let entry = find_ptrcall_entry()?.checked_sub(2)?;
    returns_as_c_does(entry).then_some(entry)
});

thread_local! {
    /// What the entry that the engine called has to tell.
    static PROBED: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Has the engine `ptrcall` a made-up description, each of whose entries tells its own index.
fn find_ptrcall_entry() -> Option<usize> {
    type Pointer = *const c_void;
    extern "C" fn tell<const ENTRY: usize>(_: Pointer, _: Pointer, _: Pointer, _: Pointer) {
        PROBED.set(Some(ENTRY));
    }
    macro_rules! entries {
        ($($entry:literal)*) => { [$(tell::<$entry> as Pointer),*] };
    }
    let table = entries!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
    let description = table.as_ptr();
    // SAFETY: the engine does nothing here but call one entry, with four pointers.
    unsafe {
        let bind = (&raw const description).cast();
        sys::interface_fn!(object_method_bind_ptrcall)(
            bind,
            ptr::null_mut(),
            ptr::null(),
            ptr::null_mut(),
        );
    }
    PROBED.take()
}

/// Whether a C++ method returns a `Variant` as a C function would. Visual C++ passes the place for it
/// after `this` and not before, and an engine for Windows may have been built either way.
fn returns_as_c_does(call_entry: usize) -> bool {
    extern "C" fn tell_order(first: *mut RawVariant, second: *mut RawVariant) -> *mut RawVariant {
        let is_result_first = PROBED.get() != Some(first.addr());
        PROBED.set(is_result_first.then_some(0));
        let result = if is_result_first { first } else { second };
        // SAFETY: of the two arguments, the one that is not our description is the place for the result.
        unsafe { result.write(RawVariant::of(Variant::nil())) };
        result
    }
    if !cfg!(windows) {
        return true;
    }
    if !cfg!(target_arch = "x86_64") {
        return false;
    }
    let table = vec![tell_order as *const c_void; call_entry + 1];
    let (description, mut result) = (table.as_ptr(), RawVariant([0; 3]));
    // `PROBED` carries the description's address in, and comes back as `Some` if the place for the
    // result came first.
    PROBED.set(Some((&raw const description).addr()));
    // SAFETY: the engine calls one entry, and copies the null that it returns.
    unsafe {
        let (bind, result) = ((&raw const description).cast(), (&raw mut result).cast());
        sys::interface_fn!(object_method_bind_call)(
            bind,
            ptr::null_mut(),
            ptr::null(),
            0,
            result,
            ptr::null_mut(),
        );
    }
    PROBED.take().is_some()
}
