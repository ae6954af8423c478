//! A lock for state that any thread may ask for, and that a script may ask for again by mistake.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use parking_lot::lock_api::ArcReentrantMutexGuard;
use parking_lot::{RawMutex, RawThreadId, ReentrantMutex};

/// Other threads wait their turn. A second lock on the same thread panics, as gdext's borrows do,
/// where a plain mutex would hang the game.
pub(super) struct StateLock<T>(Arc<ReentrantMutex<Cell<Option<Box<T>>>>>);

/// Owns the state for a while.
pub(super) struct StateGuard<T> {
    /// `None` only while the guard is dropped.
    state: Option<Box<T>>,
    home: ArcReentrantMutexGuard<RawMutex, RawThreadId, Cell<Option<Box<T>>>>,
}

impl<T> StateLock<T> {
    pub fn new(state: T) -> Self {
        Self(Arc::new(ReentrantMutex::new(Cell::new(Some(Box::new(
            state,
        ))))))
    }

    #[inline]
    pub fn lock(&self) -> StateGuard<T> {
        let home = self.0.lock_arc();
        let state = home.take();
        assert!(state.is_some(), "SReplay was called while it was at work");
        StateGuard { state, home }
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
        self.home.set(self.state.take());
    }
}
