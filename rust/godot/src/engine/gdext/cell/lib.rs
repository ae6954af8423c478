//! The cell in which gdext keeps the Rust half of an object, made safe for threads.
//!
//! gdext comes with two cells. One counts borrows in a plain integer, which two threads corrupt for
//! good. The other makes two system calls for every borrow. This one is a `RefCell` behind a single
//! re-entrant lock that all objects share: a thread holds the lock for as long as it has anything
//! borrowed, so `bind()` and `bind_mut()` simply wait for other threads.
//!
//! There is one lock, and not one for each object, so that no two threads can wait for each other,
//! and so that objects may share an `Rc`. In return a borrow must be short, and must not wait for a
//! script or a thread. Slow work, such as reading a file, is done between borrows.
//!
//! gdext has a third kind of access beside the two borrows. `base_mut()` lends an exclusive borrow
//! back to the cell, so that the engine can call the same object again meanwhile. That is what a
//! loan is in this file.

#![allow(unsafe_code, reason = "a cell hands out references by its own counts")]

use std::cell::{Cell, UnsafeCell};
use std::error::Error;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use parking_lot::lock_api::RawReentrantMutex;
use parking_lot::{RawMutex, RawThreadId};

/// The names under which gdext looks for the cell.
pub mod panicking {
    pub use crate::{GdCell, InaccessibleGuard, MutGuard, RefGuard};
}

/// The one lock. Each guard holds it once more, and it is free when a thread's last guard is gone.
static LOCK: RawReentrantMutex<RawMutex, RawThreadId> = RawReentrantMutex::INIT;

/// One hold of the lock by this thread. The marker of a pointer keeps it from being sent to another
/// thread, which could not unlock it.
#[derive(Debug)]
pub struct LockHold(std::marker::PhantomData<*const ()>);

impl LockHold {
    /// Waits until no other thread has an object borrowed, and keeps them all out until dropped.
    #[inline]
    pub fn wait() -> Self {
        LOCK.lock();
        Self(std::marker::PhantomData)
    }

    /// Whether this thread has an object borrowed, or holds the lock in another way.
    #[inline]
    pub fn is_held_here() -> bool {
        LOCK.is_owned_by_current_thread()
    }
}

impl Drop for LockHold {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this thread locked it when the hold was made.
        unsafe { LOCK.unlock() }
    }
}

/// The guards of one cell that are alive. Read and changed only under the lock.
#[derive(Debug, Default)]
struct GuardCounts {
    shared: Cell<usize>,
    /// It can be above 1, since a borrow that has been lent allows another.
    exclusive: Cell<usize>,
    /// How many of the exclusive ones have been lent, and so cannot be used for now.
    lent: Cell<usize>,
}

impl GuardCounts {
    /// Whether an exclusive borrow is alive that has not been lent. No other borrow is allowed
    /// then.
    #[inline]
    fn has_usable_exclusive(&self) -> bool {
        self.exclusive.get() > self.lent.get()
    }
}

/// A value that any thread may borrow.
#[derive(Debug)]
pub struct GdCell<T> {
    value: UnsafeCell<T>,
    /// The reference that was lent last. Rust's aliasing rules want later ones derived from it.
    lent_reference: Cell<Option<NonNull<T>>>,
    counts: GuardCounts,
}

// SAFETY: the value and the counts are only reached under the lock, by one thread at a time.
unsafe impl<T: Send> Sync for GdCell<T> {}
// SAFETY: `lent_reference` is set only while the cell is borrowed, when it cannot move.
unsafe impl<T: Send> Send for GdCell<T> {}

impl<T> GdCell<T> {
    /// A cell that nobody has borrowed.
    pub fn new(value: T) -> Self {
        Self {
            value: UnsafeCell::new(value),
            lent_reference: Cell::new(None),
            counts: GuardCounts::default(),
        }
    }

    /// Waits for other threads. Fails if this one has the value borrowed exclusively.
    #[inline]
    pub fn borrow(&self) -> Result<RefGuard<'_, T>, Box<dyn Error>> {
        let hold = LockHold::wait();
        if self.counts.has_usable_exclusive() {
            return Err("this thread is changing it".into());
        }
        self.counts.shared.update(|count| count + 1);
        Ok(RefGuard {
            value: self.pointer(),
            counts: &self.counts,
            _hold: hold,
        })
    }

    /// Waits for other threads. Fails if this one has the value borrowed in any way.
    #[inline]
    pub fn borrow_mut(&self) -> Result<MutGuard<'_, T>, Box<dyn Error>> {
        let hold = LockHold::wait();
        if self.counts.has_usable_exclusive() || self.counts.shared.get() > 0 {
            return Err("this thread is using it".into());
        }
        self.counts.exclusive.update(|count| count + 1);
        Ok(MutGuard {
            value: self.pointer(),
            cell: self,
            _hold: hold,
        })
    }

    /// Lends an exclusive borrow, so that the value can be borrowed again until the guard is dropped.
    /// This is `base_mut()`. Fails unless `value` is what this cell's exclusive borrow refers to.
    ///
    /// Scripts run meanwhile, and one may wait for a thread that calls us. So the borrow's hold of the
    /// lock is lent too. Only a cell's outermost loan does that: whoever takes the lock back then
    /// finds every later borrow of this cell ended.
    #[inline]
    pub fn make_inaccessible<'cell: 'value, 'value>(
        &'cell self,
        value: &'value mut T,
    ) -> Result<InaccessibleGuard<'value, T>, Box<dyn Error>> {
        let value = NonNull::from(value);
        if !LOCK.is_owned_by_current_thread()
            || !self.counts.has_usable_exclusive()
            || value != self.pointer()
        {
            return Err("that is not this cell's exclusive borrow".into());
        }
        let earlier_loans = self.counts.lent.replace(self.counts.lent.get() + 1);
        let earlier_reference = self.lent_reference.replace(Some(value));
        if earlier_loans == 0 {
            // SAFETY: this thread holds the lock for the borrow that it lends. The guard locks it
            // again before that borrow can be used or dropped.
            unsafe { LOCK.unlock() };
        }
        Ok(InaccessibleGuard {
            cell: self,
            earlier_loans,
            earlier_reference,
        })
    }

    /// Whether any guard is alive, a lent one included. It waits for other threads' borrows.
    pub fn is_currently_bound(&self) -> bool {
        let _hold = LockHold::wait();
        self.counts.shared.get() + self.counts.exclusive.get() > 0
    }

    /// What a new borrow is derived from: the reference that was lent last, or else the value
    /// itself.
    #[inline]
    fn pointer(&self) -> NonNull<T> {
        // SAFETY: the address of a field is not null.
        let own = unsafe { NonNull::new_unchecked(self.value.get()) };
        self.lent_reference.get().unwrap_or(own)
    }
}

/// A shared borrow.
#[derive(Debug)]
pub struct RefGuard<'cell, T> {
    value: NonNull<T>,
    counts: &'cell GuardCounts,
    _hold: LockHold,
}

impl<T> Deref for RefGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the counts allow no usable exclusive borrow while this guard lives.
        unsafe { self.value.as_ref() }
    }
}

impl<T> Drop for RefGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.counts.shared.update(|count| count - 1);
    }
}

/// An exclusive borrow.
#[derive(Debug)]
pub struct MutGuard<'cell, T> {
    value: NonNull<T>,
    cell: &'cell GdCell<T>,
    _hold: LockHold,
}

impl<T> Deref for MutGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the counts allow another borrow only during a loan, which borrows this guard.
        unsafe { self.value.as_ref() }
    }
}

impl<T> DerefMut for MutGuard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as in `deref`.
        unsafe { self.value.as_mut() }
    }
}

impl<T> Drop for MutGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.cell.counts.exclusive.update(|count| count - 1);
    }
}

/// The loan of an exclusive borrow. It must be dropped and not forgotten, as gdext's guards are.
#[derive(Debug)]
pub struct InaccessibleGuard<'cell, T> {
    cell: &'cell GdCell<T>,
    /// How many loans of this cell were open before this one. At 0, this one has lent the lock too.
    earlier_loans: usize,
    /// The cell's `lent_reference` from before this loan, which it gets back.
    earlier_reference: Option<NonNull<T>>,
}

impl<T> Drop for InaccessibleGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if self.earlier_loans == 0 {
            LOCK.lock();
        }
        let counts = &self.cell.counts;
        let is_borrowed_again = counts.shared.get() > 0 || counts.has_usable_exclusive();
        counts.lent.update(|count| count - 1);
        self.cell.lent_reference.set(self.earlier_reference);
        assert!(
            !is_borrowed_again && counts.lent.get() == self.earlier_loans,
            "a borrow outlived the loan that allowed it"
        );
    }
}
