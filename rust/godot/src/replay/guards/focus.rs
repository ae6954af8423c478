//! Keeping the watcher's changes of the focus from a replayed game, which may pause when it loses
//! the focus.
//!
//! The engine sends a notification through the tree, and then emits the window's signal. Neither
//! can be stopped, but our first hook node hears the notification before any of the game's nodes.
//! From then until the session's next point, the handlers of that signal are disconnected, and a
//! script that `changed_scripts` has patched is given a notification that means nothing.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};

use ghost_core::replay::session::GuardPoint;
use godot::classes::Window;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use super::{DesyncGuard, GuardSession, Role};
use crate::replay::window;
use crate::scene::Loans;

/// Whether the change that is going through the tree is the watcher's.
static IS_WATCHERS: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The loans that connect the window's handlers again. `None` while the game is not shielded,
    /// as after a playback has finished.
    static HANDLERS: RefCell<Option<Loans>> = const { RefCell::new(None) };
}

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if session.role != Role::Playing || !session.rules.shields_focus {
        return None;
    }
    HANDLERS.set(Some(Loans::default()));
    Some(Box::new(Focus))
}

/// Keeps a change of the watcher's focus from the game, until [`let_in`]. Call it as the
/// notification `what` begins to go through the tree.
pub(in crate::replay) fn keep_out(mut root: Gd<Window>, what: NodeNotification) {
    HANDLERS.with_borrow_mut(|loans| {
        let Some(loans) = loans else { return };
        IS_WATCHERS.store(true, Ordering::Relaxed);
        let Some(signal) = window::signal_after(what) else {
            return;
        };
        // Loans are given back latest first, and the handlers are to keep their order.
        let connections = Vec::from_iter(root.get_signal_connection_list(signal).iter_shared());
        for connection in connections.iter().rev() {
            let Ok(handler) = connection.get_or_nil("callable").try_to::<Callable>() else {
                continue;
            };
            let flags = connection.get_or_nil("flags");
            root.disconnect(signal, &handler);
            loans.undo_later(&root, move |mut root| {
                if handler.is_valid() && !root.is_connected(signal, &handler) {
                    root.call("connect", vslice![signal, handler, flags]);
                }
            });
        }
    });
}

/// What a changed script's `_notification` is given in place of `what`. A change of the watcher's
/// focus becomes 0, which is `NOTIFICATION_POSTINITIALIZE` and comes before an object has a script.
pub(in crate::replay) fn for_game(what: i32) -> i32 {
    if IS_WATCHERS.load(Ordering::Relaxed) && window::is_focus_change(what.into()) {
        0
    } else {
        what
    }
}

/// Ends what [`keep_out`] has begun, if anything. Besides each guard point, a recorded change of
/// the focus calls it, so that the game does hear of that one.
pub(in crate::replay) fn let_in() {
    if IS_WATCHERS.swap(false, Ordering::Relaxed) {
        HANDLERS
            .with_borrow_mut(|loans| loans.as_mut().map(std::mem::take))
            .unwrap_or_default()
            .give_back();
    }
}

/// Ends the shielding at each point. Its state is in the statics, where hook nodes and changed
/// scripts reach it.
struct Focus;

impl DesyncGuard for Focus {
    fn run(&self, point: GuardPoint, _: &GuardSession) {
        let_in();
        match point {
            // The game is the watcher's own from here on, unless a seek goes back.
            GuardPoint::Finished | GuardPoint::Ended => HANDLERS.set(None),
            GuardPoint::SceneUnloaded => HANDLERS.set(Some(Loans::default())),
            _ => {}
        }
    }
}
