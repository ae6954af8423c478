//! The state of an object whose methods may take long, on any thread.
//!
//! A borrow keeps every other thread's borrows waiting, and loading a file under one would stall the
//! game. So such a class takes `Gd<Self>` in every method, and is borrowed just long enough to copy
//! a pointer to its state. The parts of that which change are [`Locked`](super::locked::Locked).

use std::sync::Arc;

use godot::obj::{Bounds, bounds};
use godot::prelude::*;

/// A class whose state any thread may use.
pub(crate) trait HasSharedState: GodotClass + Bounds<Declarer = bounds::DeclUser> {
    /// All that the object holds.
    type State;

    /// The field that holds the state. It is called under a borrow, and so must do nothing else.
    fn state_field(&self) -> &Arc<Self::State>;
}

/// Gives such a class's `Gd` the method that takes the place of `bind()`.
pub(crate) trait SharedState<T: HasSharedState> {
    /// The state, with no borrow left held. It outlives the object if that is freed meanwhile.
    fn state(&self) -> Arc<T::State>;
}

impl<T: HasSharedState> SharedState<T> for Gd<T> {
    fn state(&self) -> Arc<T::State> {
        Arc::clone(self.bind().state_field())
    }
}
