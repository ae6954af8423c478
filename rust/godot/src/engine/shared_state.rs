//! The one way to the state of an object that scripts may use from several threads at once.
//!
//! gdext counts an object's borrows, shared ones too, in a plain integer, which two threads would
//! corrupt. So such a class takes `Gd<Self>` in every method, and is borrowed only here: by one
//! thread at a time, and just long enough to copy a pointer. Its state has locks of its own.

use std::sync::{Arc, Mutex, PoisonError};

use godot::obj::{Bounds, bounds};
use godot::prelude::*;

/// It cannot be a field, since reaching a field is what it guards.
static BORROWING: Mutex<()> = Mutex::new(());

/// A class whose state any thread may use.
pub(crate) trait HasSharedState: GodotClass + Bounds<Declarer = bounds::DeclUser> {
    type State;

    fn state_field(&self) -> &Arc<Self::State>;
}

/// Gives such a class's `Gd` the method that takes the place of `bind()`.
pub(crate) trait SharedState<T: HasSharedState> {
    fn state(&self) -> Arc<T::State>;
}

impl<T: HasSharedState> SharedState<T> for Gd<T> {
    fn state(&self) -> Arc<T::State> {
        let _turn = BORROWING.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(self.bind().state_field())
    }
}

/// Lets a property have accessors that take `Gd<Self>`.
///
/// `#[var(get = NAME)]` checks that `NAME` takes `&self`, and looks up the method to register in the
/// class's table of names. This defines each `NAME` for the check alone, and enters another method
/// under it in that table.
macro_rules! accessors_without_borrow {
    ($class:ident, $names:ident, get { $($getter:ident => $get:ident),* } set { $($setter:ident => $set:ident),* }) => {
        impl $class {
            $(fn $getter<T: Default>(&self) -> T { T::default() })*
            $(fn $setter<T>(&self, _: T) {})*
        }

        #[allow(non_upper_case_globals, reason = "gdext looks them up by the accessor's name")]
        impl $names {
            $(const $getter: &str = Self::$get;)*
            $(const $setter: &str = Self::$set;)*
        }
    };
}
pub(crate) use accessors_without_borrow;
