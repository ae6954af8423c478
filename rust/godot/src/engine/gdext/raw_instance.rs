//! Borrowing one of our own objects without gdext's checks, for loops over many.

use godot::obj::{Bounds, bounds};
use godot::prelude::*;
use godot::private::{Storage, as_storage};
use godot::sys;

use super::raw_object::RawObject;

/// The Rust half of one of our objects, which may be freed at any time.
///
/// `bind_mut()` prepares the text of an error under a global lock, which takes as long as moving a ghost.
pub(crate) struct RawInstance<T> {
    object: RawObject<T>,
    /// Where gdext keeps it. That does not change while the object lives.
    storage: sys::GDExtensionClassInstancePtr,
}

impl<T: GodotClass + Bounds<Declarer = bounds::DeclUser>> RawInstance<T> {
    /// `None` for an object that the editor has made without its Rust half.
    pub fn new(object: &Gd<T>) -> Option<Self> {
        let pointer = object.is_instance_valid().then(|| object.obj_sys())?;
        // SAFETY: the object is alive. Without callbacks, Godot only looks its binding up.
        let storage = unsafe {
            let library = sys::get_library().cast();
            sys::interface_fn!(object_get_instance_binding)(pointer, library, std::ptr::null())
        };
        (!storage.is_null()).then(|| Self {
            object: RawObject::new(object),
            storage: storage.cast(),
        })
    }

    /// Runs `work` under an exclusive borrow, as `bind_mut()` would. `None` if the object is gone.
    ///
    /// It holds the one lock, and panics if this thread has the object borrowed already. `work`
    /// must run no script.
    #[inline]
    pub fn with_mut<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.object.is_alive().then(|| {
            // SAFETY: this is the storage of that object, which is alive.
            let storage = unsafe { as_storage::<T>(self.storage) };
            work(&mut Storage::get_mut(storage))
        })
    }
}
