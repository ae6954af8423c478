//! The one way in which our classes let a game's scripts call back.
//!
//! A signal, a `Callable`, another node's setter or a change of the tree can run a script. That
//! script may call any of our methods, or free the node, and gdext panics on a second borrow. So a
//! class does none of those things while it is borrowed: it hands out a request, and
//! [`perform_requests`] carries that out once the borrow has ended. A property's setter takes
//! `Gd<Self>` for that, through `accessors_without_borrow!`.

use godot::obj::{Bounds, bounds};
use godot::prelude::*;

/// A class that asks for whatever can run a script.
pub(crate) trait Requester: GodotClass + Bounds<Declarer = bounds::DeclUser> {
    /// One thing to do with no borrow held.
    type Request;

    /// Decides what is next. It must run no script.
    fn next_request(&mut self) -> Option<Self::Request>;

    /// Borrows the object for [`next_request`](Self::next_request). A class that threads share does
    /// that with a lock of its own.
    fn take_request(this: &mut Gd<Self>) -> Option<Self::Request> {
        this.bind_mut().next_request()
    }

    /// Carries a request out. `this` is alive at the start, and may not be after a script has run.
    fn perform(this: &mut Gd<Self>, request: Self::Request);
}

/// Performs requests until there are none or the object is freed. They are taken one at a time,
/// since the script that one runs may change what the next should be.
pub(crate) fn perform_requests<T: Requester>(this: &mut Gd<T>) {
    while this.is_instance_valid() {
        let Some(request) = T::take_request(this) else {
            return;
        };
        T::perform(this, request);
    }
}
