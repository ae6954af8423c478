//! An exclusive borrow of an object's state that does not borrow its `Gd`.
//!
//! `bind_mut()` needs a `&mut Gd` for as long as its guard lives. The autoload's state is reached
//! from hundreds of places that have a shared or a temporary `Gd`, so its guard owns the state.
//!
//! The state is boxed, and moves from its [`StateHome`] into a [`StateGuard`] and back. An empty
//! home therefore means that the state is borrowed.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use godot_cell::LockHold;

/// Holds the state while no guard does. Keep it in a field of a class, which the lock protects.
pub(crate) struct StateHome<T>(Rc<Cell<Option<Box<T>>>>);

/// Owns the state for a while, and keeps other threads waiting as any borrow does.
pub(crate) struct StateGuard<T> {
    /// `None` only while the guard is dropped.
    state: Option<Box<T>>,
    /// Where the state goes back to. Sharing it keeps that place alive if the object is freed
    /// meanwhile.
    home: StateHome<T>,
    /// It is the last field, and so is dropped last. The count of the `Rc` in `home` may change
    /// only under the lock.
    _hold: LockHold,
}

impl<T> StateHome<T> {
    pub fn new(state: T) -> Self {
        Self(Rc::new(Cell::new(Some(Box::new(state)))))
    }

    /// Another way to the same state. It must be dropped under the lock too.
    pub fn share(&self) -> Self {
        let _hold = LockHold::wait();
        Self(Rc::clone(&self.0))
    }

    /// Waits for other threads' borrows, and takes the state. It panics if this thread has the
    /// state already, as a second `bind_mut()` does.
    #[inline]
    pub fn take(&self) -> StateGuard<T> {
        let hold = LockHold::wait();
        let state = self.0.take();
        assert!(state.is_some(), "SReplay was called while it was at work");
        StateGuard {
            state,
            home: Self(Rc::clone(&self.0)),
            _hold: hold,
        }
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
    /// Puts the state back, and only then lets other threads in.
    #[inline]
    fn drop(&mut self) {
        self.home.0.set(self.state.take());
    }
}
