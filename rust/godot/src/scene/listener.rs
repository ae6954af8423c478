//! Hears what the game's scripts tell the engine, where the engine does not give it back.
//!
//! Drawing commands, changed tiles and global shader parameters cannot be asked for, or only at a great
//! cost. So the kinds that need them have stand-ins for those methods, which run the engine's own and
//! take note. Only GDScript's calls are heard.
//!
//! A stand-in is static and has no state of its own. It finds the log that it writes to in a
//! [`SharedPlace`], and that log owns the [`Listener`]. So the engine gets its methods back when
//! the last holder of the log is dropped.

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::thread::LocalKey;

use godot::classes::{ClassDb, Engine, ProjectSettings};
use godot::prelude::*;

use crate::engine::gdext::interception::{EngineMethod, Interception, StandIn};

/// A method to listen to: its class, its name, the hash of its signature and its number of arguments.
pub(crate) type HeardMethod = (&'static str, &'static str, u32, usize);

/// Stand-ins, which last as long as this does.
#[derive(Default)]
pub(crate) struct Listener {
    interceptions: Vec<Interception>,
    /// Whether a method that the engine has could not be stood in for.
    has_gap: bool,
}

impl Listener {
    /// Has `stand_in` run in the place of a method, if this engine has that.
    ///
    /// A method that the engine lacks is no gap, as no script can call it. One that it has with
    /// another signature is left alone, and makes [`Self::is_complete`] false.
    pub(crate) fn add(&mut self, method: HeardMethod, stand_in: &'static dyn StandIn) {
        let ((class, name, hash, arguments), classes) = (method, ClassDb::singleton());
        if !classes.class_exists(class) || !classes.class_has_method(class, name) {
            return;
        }
        // Under the hash of another version's signature, Godot logs an error or hands out a method
        // that scripts do not call.
        let is_as_known =
            classes.class_get_method_argument_count(class, name) as usize == arguments;
        let method = EngineMethod(class, name, hash.into());
        match is_as_known.then(|| Interception::new(method, stand_in)) {
            Some(Some(interception)) => self.interceptions.push(interception),
            _ => self.has_gap = true,
        }
    }

    /// Whether every call that GDScript makes of the methods is heard.
    pub(crate) fn is_complete(&self) -> bool {
        !self.has_gap
    }
}

/// Where stand-ins find the one `T` that they tell, for as long as anything holds that.
pub(crate) type SharedPlace<T> = LocalKey<RefCell<Weak<T>>>;

/// The `T` in `place`, or else a new one from `make`, which is left there.
pub(crate) fn shared<T>(place: &'static SharedPlace<T>, make: impl FnOnce() -> T) -> Rc<T> {
    place.with_borrow(Weak::upgrade).unwrap_or_else(|| {
        let made = Rc::new(make());
        place.set(Rc::downgrade(&made));
        made
    })
}

/// Whether to listen from the game's launch, for what it does before it has a recorder.
///
/// It is on unless the project's setting turns it off, and never in the editor.
pub(crate) fn listens_from_launch() -> bool {
    let setting = ProjectSettings::singleton().get_setting("ghost_replay/clips/listen_from_launch");
    !Engine::singleton().is_editor_hint() && setting.try_to().unwrap_or(true)
}
