//! The parts of a [shared state](super::shared_state) that change.

use godot::global::Error;
use godot::prelude::*;

use super::files::{self, Failure};
use super::gdext::GdCell;

/// A value behind the one lock, which is held only to copy from it or to change it.
pub(crate) struct Locked<T>(GdCell<T>);

impl<T: Default> Default for Locked<T> {
    fn default() -> Self {
        Self(GdCell::new(T::default()))
    }
}

impl<T> Locked<T> {
    /// Runs `access` under the lock. It must be quick and run no script. That rules out dropping a
    /// `Variant`, which may free a script's object.
    ///
    /// It panics if `access` uses the same value again.
    pub fn with<R>(&self, access: impl FnOnce(&mut T) -> R) -> R {
        access(&mut self.0.borrow_mut().expect("no access is within another"))
    }

    /// Replaces one part. The old one is dropped after the lock, since freeing can run a script.
    pub fn set<P>(&self, part: impl FnOnce(&mut T) -> &mut P, value: P) {
        drop(self.with(|state| std::mem::replace(part(state), value)));
    }
}

/// Why an object's last load or save failed, or an empty string.
#[derive(Default)]
pub(crate) struct ErrorMessage(Locked<GString>);

impl ErrorMessage {
    /// The message of the call that ended last, on whichever thread.
    pub fn get(&self) -> GString {
        self.0.with(|message| message.clone())
    }

    /// Keeps the message of a result, and returns its code.
    pub fn report(&self, result: Result<(), Failure>) -> Error {
        self.0.with(|message| files::report(result, message))
    }

    /// Keeps the message of a result, and returns its value, which is empty after a failure.
    pub fn value_or_empty<T: Default>(&self, result: Result<T, Failure>) -> T {
        let mut value = T::default();
        self.report(result.map(|found| value = found));
        value
    }
}
