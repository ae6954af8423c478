//! Learning which objects have been called, so that the others need not be read.
//!
//! A script, an animation, a tween, C# and an extension all reach an engine method through its C++
//! description, and so does setting a property that has a setter. A watched method's description gets
//! a copy of its virtual table, as in [`interception`](super::interception). The copy's three ways of
//! calling each stamp the object, which takes a few nanoseconds, and go on to the table below.
//!
//! What the engine's own code does to an object is not seen, and nor is a property that the object
//! takes in `_set`. A stamp may also be another object's, so "called" means "may have been called".
//!
//! Time is counted in periods, and a stamp is the number of the period in which its object was last
//! called. Nothing is ever cleared. Each [`CallWatch`] only remembers the period in which it last
//! asked, so several can share the stamps without hiding calls from each other.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize, Ordering};
use std::{ptr, slice};

use godot::prelude::*;
use godot::sys::{self, GDExtensionObjectPtr as ObjectPointer};
use parking_lot::Mutex;

use super::interception::{Arguments, CALL_ENTRY, CallFn, RawVariant};
use super::method_bind;
use super::method_list::DeclaredMethod;

/// An id's low bits are its object's place in the engine's table, so two objects share a stamp only
/// when there are more than this many.
const STAMP_COUNT: usize = 1 << 16;

/// For each object, the period in which it was last called.
static STAMPS: [AtomicU32; STAMP_COUNT] = [const { AtomicU32::new(0) }; STAMP_COUNT];
/// Counts up whenever a watch collects its calls.
static PERIOD: AtomicU32 = AtomicU32::new(1);

/// The address of the description of the one method whose calls are noted apart, or 0, and the
/// period in which it was last called.
static SINGLED_OUT: (AtomicUsize, AtomicU32) = (AtomicUsize::new(0), AtomicU32::new(0));

/// Counts an object as called, for a change that is known of in another way. Any thread may.
#[inline]
pub(crate) fn note_call(object: InstanceId) {
    stamp_of(object.to_i64().cast_unsigned())
        .store(PERIOD.load(Ordering::Relaxed), Ordering::Relaxed);
}

/// Runs `calls`, and then gives `object` the stamp that it had before. It is for a change that the
/// caller keeps track of itself. Calls of other objects meanwhile do count.
pub(crate) fn without_noting(object: InstanceId, calls: impl FnOnce()) {
    let stamp = stamp_of(object.to_i64().cast_unsigned());
    let before = stamp.load(Ordering::Relaxed);
    calls();
    stamp.store(before, Ordering::Relaxed);
}

/// The stamp of the object whose id has these bits.
#[inline]
fn stamp_of(id: u64) -> &'static AtomicU32 {
    &STAMPS[id as usize % STAMP_COUNT]
}

/// Keeps methods watched. They get their own tables back when the last of these is dropped.
#[derive(Debug)]
pub(crate) struct CallWatch {
    /// The first period that [`collect`](Self::collect) has not told of.
    since: u32,
}

/// The objects that have been called from some period on, up to the present.
///
/// It is no snapshot: a call that is made after it was collected shows in it too. The default one
/// counts every object as called.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Calls {
    since: u32,
}

impl Calls {
    /// Whether GDScript has called the method that was [singled out](CallWatch::single_out).
    pub fn include_singled_out(self) -> bool {
        SINGLED_OUT.1.load(Ordering::Relaxed) >= self.since
    }

    /// Whether a watched method may have been called on `object`.
    #[inline]
    pub fn reach(self, object: InstanceId) -> bool {
        stamp_of(object.to_i64().cast_unsigned()).load(Ordering::Relaxed) >= self.since
    }
}

impl CallWatch {
    /// A watch that tells of the calls from here on. It watches no method until [`add`](Self::add)
    /// is called, though it sees the calls of those that other watches have added.
    pub fn new() -> Self {
        TABLES.lock().watch_count += 1;
        let mut watch = Self { since: 0 };
        watch.collect();
        watch
    }

    /// Watches methods that `class` declares. Returns whether this engine lets all of them be
    /// watched. If not, the caller must not rely on stamps for objects of that class.
    pub fn add<'a>(&self, class: &str, methods: impl Iterator<Item = &'a DeclaredMethod>) -> bool {
        let Some(call_entry) = *CALL_ENTRY else {
            return false;
        };
        let (class, mut has_all) = (StringName::from(class), true);
        for method in methods {
            match method_bind::look_up(&class, &method.name, method.hash) {
                // SAFETY: it is a method's description, and that is the entry of `call`.
                Some(bind) => unsafe { TABLES.lock().watch(bind.expose_provenance(), call_entry) },
                None => has_all = false,
            }
        }
        has_all
    }

    /// Watches a method, and notes its calls whatever their object. A process has one such method,
    /// so this replaces any earlier one.
    pub fn single_out(&self, class: &str, method: &DeclaredMethod) {
        if let Some(bind) = method_bind::look_up(&class.into(), &method.name, method.hash) {
            SINGLED_OUT.0.store(bind.addr(), Ordering::Relaxed);
            self.add(class, std::iter::once(method));
        }
    }

    /// The calls since this was last asked. It begins a new period.
    pub fn collect(&mut self) -> Calls {
        let next = PERIOD.fetch_add(1, Ordering::Relaxed) + 1;
        Calls {
            since: std::mem::replace(&mut self.since, next),
        }
    }
}

impl Drop for CallWatch {
    fn drop(&mut self) {
        let mut tables = TABLES.lock();
        tables.watch_count -= 1;
        if tables.watch_count == 0 {
            for (bind, below) in std::mem::take(&mut tables.below) {
                // SAFETY: that is the table that the description would have without the watch.
                unsafe { table_field(bind) }.store(pointer_to(below), Ordering::Release);
            }
        }
    }
}

/// The table that a description has, or would have if it were not watched.
///
/// # Safety
/// `bind` must be the address of a method's description.
pub(super) unsafe fn table_of(bind: usize) -> usize {
    let below = TABLES.lock().below.get(&bind).copied();
    // SAFETY: the caller vouches for `bind`.
    below.unwrap_or_else(|| {
        unsafe { table_field(bind) }
            .load(Ordering::Acquire)
            .expose_provenance()
    })
}

/// Gives a description another table. A watch of it stays on top.
///
/// # Safety
/// `bind` must be the address of a method's description, and `table` one that suits it.
pub(super) unsafe fn set_table(bind: usize, mut table: usize) {
    let mut tables = TABLES.lock();
    if let (Some(below), Some(call_entry)) = (tables.below.get_mut(&bind), *CALL_ENTRY) {
        *below = table;
        // SAFETY: the caller vouches for `table`.
        table = unsafe { tables.watching_copy(table, call_entry) };
    }
    // SAFETY: the caller vouches for both, and a copy suits whatever its original does.
    unsafe { table_field(bind) }.store(pointer_to(table), Ordering::Release);
}

/// The virtual tables that have been replaced. Descriptions and tables are kept as addresses, since
/// a static cannot hold pointers.
struct Tables {
    /// How many [`CallWatch`]es are alive.
    watch_count: usize,
    /// For each watched description, the table that its calls go on to.
    below: BTreeMap<usize, usize>,
    /// The watching copy of each table. Methods of one C++ signature may share a table, and then
    /// share its copy. It is never freed, as another thread may be in it.
    copies: BTreeMap<usize, usize>,
}

static TABLES: Mutex<Tables> = Mutex::new(Tables {
    watch_count: 0,
    below: BTreeMap::new(),
    copies: BTreeMap::new(),
});

/// How many words of a virtual table lie before the address that an object holds: the offset of the
/// whole object, and its type's description. A copy has to bring them along.
pub(super) const BEFORE_ENTRIES: usize = 2;
/// How many entries a copy has from `call` on: the three calls, `is_vararg` and the destructor. Some
/// compilers add a second destructor, which frees. Godot's `memdelete` never calls that one.
pub(super) const FROM_CALL: usize = 5;

impl Tables {
    /// Gives a description the watching copy of its table, unless it is watched already.
    ///
    /// # Safety
    /// `bind` must be the address of a method's description, with `call` at `call_entry`.
    unsafe fn watch(&mut self, bind: usize, call_entry: usize) {
        if self.below.contains_key(&bind) {
            return;
        }
        // SAFETY: the caller vouches for both.
        unsafe {
            let table = table_field(bind)
                .load(Ordering::Acquire)
                .expose_provenance();
            self.below.insert(bind, table);
            let copy = self.watching_copy(table, call_entry);
            table_field(bind).store(pointer_to(copy), Ordering::Release);
        }
    }

    /// The address of a copy of `table` whose three calls stamp the object. It is made on first
    /// use.
    ///
    /// In memory, a copy is the three entries that it replaces, then the [`BEFORE_ENTRIES`], and
    /// then the table's entries. So a call finds the entry below from the table alone, with no
    /// lock.
    ///
    /// # Safety
    /// `table` must be that of a method's description, with `call` in `call_entry`.
    unsafe fn watching_copy(&mut self, table: usize, call_entry: usize) -> usize {
        *self.copies.entry(table).or_insert_with(|| {
            let table = ptr::with_exposed_provenance::<*const c_void>(table);
            let length = BEFORE_ENTRIES + call_entry + FROM_CALL;
            // SAFETY: a table has at least these entries.
            let entries = unsafe { slice::from_raw_parts(table.sub(BEFORE_ENTRIES), length) };
            // The three entries that are replaced go before all else, for `stamp_and_go_on`.
            let replaced = &entries[BEFORE_ENTRIES + call_entry..][..3];
            let copy = &mut [replaced, entries].concat().leak()[3 + BEFORE_ENTRIES..];
            copy[call_entry] = checked_call as *const c_void;
            copy[call_entry + 1] = pointer_call::<1> as *const c_void;
            copy[call_entry + 2] = pointer_call::<2> as *const c_void;
            copy.as_ptr().expose_provenance()
        })
    }
}

/// The first word of a C++ object with virtual methods, which is the address of its table.
///
/// # Safety
/// `bind` must be the address of a method's description, which lives as long as the engine.
unsafe fn table_field(bind: usize) -> &'static AtomicPtr<c_void> {
    // SAFETY: it is an aligned pointer, which the engine only reads.
    unsafe { AtomicPtr::from_ptr(ptr::with_exposed_provenance_mut(bind)) }
}

fn pointer_to(table: usize) -> *mut c_void {
    ptr::with_exposed_provenance_mut(table)
}

/// Stamps `object`, and gives what the table below has for `call` (0), `validated_call` (1) or
/// `ptrcall` (2).
///
/// # Safety
/// Only an entry of a watching copy may call it, with what the engine gave that.
#[inline]
unsafe fn stamp_and_go_on(bind: *const c_void, object: ObjectPointer, way: usize) -> *const c_void {
    // SAFETY: the engine calls a method only on a live object.
    let id = unsafe { sys::interface_fn!(object_get_instance_id)(object) };
    let period = PERIOD.load(Ordering::Relaxed);
    stamp_of(id).store(period, Ordering::Relaxed);
    // Our own code calls by `ptrcall`, and GDScript never does.
    if way != 2 && bind.addr() == SINGLED_OUT.0.load(Ordering::Relaxed) {
        SINGLED_OUT.1.store(period, Ordering::Relaxed);
    }
    let call_entry = CALL_ENTRY.unwrap_or_default();
    // SAFETY: the description's table has the three calls from `call_entry` on.
    unsafe {
        let table = table_field(bind.expose_provenance()).load(Ordering::Acquire);
        let table = table.cast::<*const c_void>();
        // The watch may have ended on the main thread since this thread entered the copy.
        if table.add(call_entry).read() == checked_call as *const c_void {
            table.sub(3 + BEFORE_ENTRIES).add(way).read()
        } else {
            table.add(call_entry + way).read()
        }
    }
}

/// In place of `MethodBind::call`. It is never inlined, since its address marks a watching copy.
#[inline(never)]
unsafe extern "C" fn checked_call(
    bind: *const c_void,
    object: ObjectPointer,
    arguments: Arguments,
    count: i32,
    error: *mut sys::GDExtensionCallError,
) -> RawVariant {
    // SAFETY: the entry below has this signature, and gets what the engine gave.
    unsafe {
        let below = std::mem::transmute::<*const c_void, CallFn>(stamp_and_go_on(bind, object, 0));
        below(bind, object, arguments, count, error)
    }
}

/// `validated_call` or `ptrcall` as a C function: the description, the object, the arguments and
/// the place for the result.
type PointerCallFn = unsafe extern "C" fn(*const c_void, ObjectPointer, *const c_void, *mut c_void);

/// In place of `MethodBind::validated_call` and `MethodBind::ptrcall`, which both take four
/// pointers. `WAY` is 1 for the first and 2 for the second.
unsafe extern "C" fn pointer_call<const WAY: usize>(
    bind: *const c_void,
    object: ObjectPointer,
    arguments: *const c_void,
    result: *mut c_void,
) {
    // SAFETY: as in `checked_call`.
    unsafe {
        let below = stamp_and_go_on(bind, object, WAY);
        std::mem::transmute::<*const c_void, PointerCallFn>(below)(bind, object, arguments, result);
    }
}
