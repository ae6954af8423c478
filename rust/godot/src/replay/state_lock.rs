//! The lock that all threads take to reach the autoload's state.
//!
//! gdext counts borrows in a plain integer, so even the borrow that finds the state needs the lock.
//! `engine::shared_state` does the same for other classes; this takes one lock in place of two,
//! since every poll comes through here.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

/// It cannot be a field, since reaching a field is what it guards.
static TURN: ReentrantMutex<()> = ReentrantMutex::new(());

/// Holds the state while no guard does.
pub(super) struct StateHome<T>(Rc<Cell<Option<Box<T>>>>);

/// Owns the state for a while.
pub(super) struct StateGuard<T> {
    /// `None` only while the guard is dropped.
    state: Option<Box<T>>,
    home: StateHome<T>,
    /// The last field, so that the lock outlasts the count in `home`.
    _turn: ReentrantMutexGuard<'static, ()>,
}

impl<T> StateHome<T> {
    pub fn new(state: T) -> Self {
        Self(Rc::new(Cell::new(Some(Box::new(state)))))
    }

    /// Call it only in the closure of [`lock`].
    #[inline]
    pub fn share(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}

/// Waits for other threads, and takes the state from the home that `find` borrows the node for. A
/// second lock on the same thread panics, as gdext's borrows do, where a plain mutex would hang.
#[inline]
pub(super) fn lock<T>(find: impl FnOnce() -> StateHome<T>) -> StateGuard<T> {
    let turn = TURN.lock();
    let home = find();
    let state = home.0.take();
    assert!(state.is_some(), "SReplay was called while it was at work");
    StateGuard {
        state,
        home,
        _turn: turn,
    }
}

impl<T> Deref for StateGuard<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.state.as_ref().expect("a guard holds the state")
    }
}

impl<T> DerefMut for StateGuard<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.state.as_mut().expect("a guard holds the state")
    }
}

impl<T> Drop for StateGuard<T> {
    #[inline]
    fn drop(&mut self) {
        self.home.0.set(self.state.take());
    }
}
