//! Property accessors that take `Gd<Self>`, and so hold no borrow while a script runs.

use godot::obj::{Bounds, bounds};
use godot::prelude::*;
use godot::private::{Storage, as_storage};
use godot::sys;

use super::raw_object::RawObject;

/// Lets a property have accessors that take `Gd<Self>`.
///
/// `#[var(get = NAME)]` checks that `NAME` takes `&self`, and looks up the method to register in the
/// class's table of names. This defines each `NAME` for the check alone, and enters another method
/// under it in that table.
macro_rules! accessors_without_borrow {
    (
        $class:ident,
        $(get { $($getter:ident => $get:ident),* })?
        $(set { $($setter:ident => $set:ident),* })?
    ) => {
        impl $class {
            $($(fn $getter<T: Default>(&self) -> T { T::default() })*)?
            $($(fn $setter<T>(&self, _: T) {})*)?
        }

        pastey::paste! {
            #[allow(non_upper_case_globals, reason = "gdext looks them up by the accessor's name")]
            impl [<__godot_ $class _Funcs>] {
                $($(const $getter: &str = Self::$get;)*)?
                $($(const $setter: &str = Self::$set;)*)?
            }
        }
    };
}
pub(crate) use accessors_without_borrow;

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
    #[inline]
    pub fn with_mut<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.object.is_alive().then(|| {
            // SAFETY: this is the storage of that object, which is alive.
            let storage = unsafe { as_storage::<T>(self.storage) };
            work(&mut Storage::get_mut(storage))
        })
    }
}
