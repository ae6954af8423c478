//! Connects closures to signals that any thread may emit.
//!
//! A handler may hold none of the engine's values and nothing that is for one thread alone. So it
//! mostly leaves an id in a [`Mailbox`], which its owner empties when it next runs.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use godot::builtin::RustCallable;
use godot::prelude::*;

/// A closure as a callable. gdext's own `from_fn` panics on another thread than the one that made it.
pub(crate) fn callable(handler: impl Fn(&[&Variant]) + Send + Sync + 'static) -> Callable {
    Callable::from_custom(Handler(Box::new(handler)))
}

/// It is given the signal's arguments.
type HandlerFn = dyn Fn(&[&Variant]) + Send + Sync;

/// A closure in the form that Godot can call. Godot compares and hashes callables, which a closure
/// cannot do. It keeps this in one place, so the address serves for both.
struct Handler(Box<HandlerFn>);

impl RustCallable for Handler {
    fn invoke(&mut self, arguments: &[&Variant]) -> Variant {
        self.0(arguments);
        Variant::nil()
    }
}

impl PartialEq for Handler {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Hash for Handler {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl fmt::Display for Handler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Ghost Replay")
    }
}

/// A connection that lasts as long as this does.
pub(crate) struct Connection {
    /// It may be freed first, which ends the connection too.
    emitter: InstanceId,
    signal: StringName,
    /// Kept because Godot disconnects by an equal callable, and a [`Handler`] equals only itself.
    callable: Callable,
}

impl Connection {
    /// `handler` is called on whichever thread emits, and must run no script.
    pub(crate) fn new<T: Inherits<Object>>(
        emitter: &Gd<T>,
        signal: &str,
        handler: impl Fn(&[&Variant]) + Send + Sync + 'static,
    ) -> Self {
        let (signal, callable) = (StringName::from(signal), callable(handler));
        let mut emitter = emitter.clone().upcast();
        emitter.connect(&signal, &callable);
        Self {
            emitter: emitter.instance_id(),
            signal,
            callable,
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if let Ok(mut emitter) = Gd::<Object>::try_from_instance_id(self.emitter)
            && emitter.is_connected(&self.signal, &self.callable)
        {
            emitter.disconnect(&self.signal, &self.callable);
        }
    }
}

/// Where handlers leave what they heard, for the main thread to collect. Clones share one list.
///
/// It has no limit of its own, so a handler that adds to it has to bound its length.
pub(crate) struct Mailbox<T>(Arc<Mutex<Vec<T>>>);

impl<T> Mailbox<T> {
    /// Locks the list. Call nothing that may emit a signal while it is open: a handler that opened
    /// it on the same thread would never get the lock.
    pub(crate) fn open(&self) -> MutexGuard<'_, Vec<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// All that was left since the last call, in the order in which it came.
    pub(crate) fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.open())
    }
}

impl<T> Clone for Mailbox<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for Mailbox<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}
