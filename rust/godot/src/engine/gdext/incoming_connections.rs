//! Telling in nanoseconds whether the connections to an object have changed.
//!
//! `Signal.connect()` is no method of a class, so it cannot be watched, and `get_incoming_connections()`
//! makes a dictionary for each. So the engine's own linked list of them is read. Where an object has
//! that is found by trying it on two nodes of our own, which also checks all that is assumed of it.
//!
//! The structs here copy the layout of the engine's `List<Connection>`. They are only ever read.

use std::sync::LazyLock;

use godot::prelude::*;

use super::prefetch::prefetch_at;
use super::raw_object::pointer_to;

/// A connection as the engine's list holds it: a `Signal`, a `Callable` and flags.
#[repr(C)]
struct Element {
    /// The signal's name, as the address of its interned text.
    signal: usize,
    /// The id of the object that has the signal.
    emitter: Aligned,
    /// The method's name in the same way. A custom callable has none.
    method: usize,
    /// The id of the callable's object, or the address of a custom callable.
    target: Aligned,
    flags: u32,
    /// The connection is padded to eight bytes before the list's own fields.
    end: [Aligned; 0],
    /// Null in the last element. The engine's further fields are not needed, and are left out.
    next: *const Element,
}

/// The engine aligns these to eight bytes on every platform.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Aligned(u64);

/// What a list points to while it has elements.
#[repr(C)]
struct ListHead {
    first: *const Element,
    last: *const Element,
    length: i32,
}

/// One connection to an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct IncomingConnection {
    /// The bits of the id of the object that has the signal.
    emitter: u64,
    /// A hash of all of it. It stays the same when it is broken and made again with the same callable.
    pub fingerprint: u64,
}

impl IncomingConnection {
    /// The object that has the signal.
    pub fn emitter(self) -> Option<InstanceId> {
        InstanceId::try_from_i64(self.emitter.cast_signed())
    }
}

/// Reads objects' lists. Having one shows that this engine's layout has been checked.
#[derive(Debug, Clone, Copy)]
pub(crate) struct IncomingConnections {
    /// Which of an object's pointer-sized words leads to its [`ListHead`].
    word: usize,
}

impl IncomingConnections {
    /// `None` if this engine lays its objects out otherwise. Call it on the main thread: the first
    /// call makes two nodes to try it on.
    pub fn reader() -> Option<Self> {
        static READER: LazyLock<Option<IncomingConnections>> = LazyLock::new(find_list);
        *READER
    }

    /// Fills `sums` with the sum of the fingerprints of each listener's connections, or with `None`
    /// for one that has been freed.
    ///
    /// Reaching a list takes three pointers. Each is followed for a whole batch before the next, so
    /// that the cache misses overlap.
    pub fn sums(self, listeners: &[InstanceId], sums: &mut Vec<Option<u64>>) {
        const BATCH: usize = 32;
        sums.clear();
        for batch in listeners.chunks(BATCH) {
            let mut lists = [None; BATCH];
            for (list, id) in lists.iter_mut().zip(batch) {
                *list = self.list_of(*id);
                prefetch_at(list.map_or(0, |it| it.addr()), 1);
            }
            let lists = &lists[..batch.len()];
            // SAFETY: nothing runs between finding the objects and reading their lists.
            unsafe {
                for list in lists.iter().flatten() {
                    prefetch_at(list.read().addr(), 1);
                }
                for head in lists
                    .iter()
                    .flatten()
                    .filter_map(|list| list.read().as_ref())
                {
                    prefetch_at(head.first.addr(), size_of::<Element>());
                }
                let add = |sum: u64, it: IncomingConnection| sum.wrapping_add(it.fingerprint);
                sums.extend(
                    lists
                        .iter()
                        .map(|list| list.map(|it| walk(it).fold(0, add))),
                );
            }
        }
    }

    /// The connections to `listener`, oldest first. A freed listener has none.
    pub fn list(self, listener: InstanceId) -> Vec<IncomingConnection> {
        // SAFETY: the object is alive, and nothing runs before the list has been read.
        let read = |list| unsafe { walk(list) }.collect();
        self.list_of(listener).map(read).unwrap_or_default()
    }

    /// Where an object has its list, unless it has been freed.
    #[inline]
    fn list_of(self, object: InstanceId) -> Option<*const *const ListHead> {
        Some(words_of(object)?.wrapping_add(self.word).cast())
    }
}

/// The connections in a list, oldest first.
///
/// Like the engine's own walk, this is not guarded against another thread that meanwhile connects
/// another object's signal to the listener.
///
/// # Safety
/// `list` must be that of a live object, and the engine must not be called until the walk is over.
#[inline]
unsafe fn walk(list: *const *const ListHead) -> impl Iterator<Item = IncomingConnection> {
    // SAFETY: `find_list` has checked the layout, in which each pointer is null or leads on.
    unsafe {
        let first = list.read().as_ref().and_then(|head| head.first.as_ref());
        std::iter::successors(first, |element| element.next.as_ref()).map(Element::describe)
    }
}

impl Element {
    /// Its emitter and its fingerprint. Names are hashed by their addresses, so a fingerprint means
    /// nothing in another process.
    #[inline]
    fn describe(&self) -> IncomingConnection {
        let mix = |hash: u64, part: u64| {
            (hash.rotate_left(29) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let parts = [
            self.signal as u64,
            self.emitter.0,
            self.method as u64,
            self.target.0,
        ];
        IncomingConnection {
            emitter: self.emitter.0,
            fingerprint: parts
                .into_iter()
                .fold(u64::from(self.flags) + 1, mix)
                .rotate_left(32),
        }
    }
}

/// The memory of an object, unless it has been freed.
#[inline]
fn words_of(object: InstanceId) -> Option<*const usize> {
    Some(pointer_to(object)?.cast_const().cast())
}

/// Runs [`probe`] on two new nodes, and frees them whatever it finds.
fn find_list() -> Option<IncomingConnections> {
    let (mut emitter, listener) = (Node::new_alloc(), Node::new_alloc());
    let found = probe(&mut emitter, &listener);
    emitter.free();
    listener.free();
    found
}

/// Finds where an object has its list, by connecting `emitter` to `listener`. The list is the one
/// word of `listener` that a first connection changes, from null.
fn probe(emitter: &mut Gd<Node>, listener: &Gd<Node>) -> Option<IncomingConnections> {
    /// The list is among the first fields of `Object`, and any `Node` is several times this long.
    const SEARCHED_WORDS: usize = 32;
    let id = listener.instance_id();
    let words = words_of(id)?;
    // SAFETY: they lie within the node. The read is volatile since some are padding.
    let read = || unsafe { words.cast::<[usize; SEARCHED_WORDS]>().read_volatile() };
    let before = read();
    let callable = Callable::from_object_method(listener, "get_name");
    emitter.connect("renamed", &callable);
    let after = read();
    let changed: Vec<_> = (0..SEARCHED_WORDS)
        .filter(|at| before[*at] != after[*at])
        .collect();
    let [word] = changed[..] else {
        return None;
    };
    if before[word] != 0 || !after[word].is_multiple_of(align_of::<ListHead>()) {
        return None;
    }
    // A second connection shows whether the elements are linked as assumed.
    emitter.connect("ready", &callable);
    let ids = (
        emitter.instance_id().to_i64().cast_unsigned(),
        id.to_i64().cast_unsigned(),
    );
    // SAFETY: the word is a pointer to a block that the engine has just made for the list. Its
    // elements are followed only once its length has shown it to be a `ListHead`.
    let is_as_assumed = unsafe {
        let head = &*words.add(word).cast::<*const ListHead>().read();
        head.length == 2
            && (*head.first).next == head.last
            && (*head.last).next.is_null()
            && ((*head.last).emitter.0, (*head.last).target.0) == ids
    };
    is_as_assumed.then_some(IncomingConnections { word })
}
