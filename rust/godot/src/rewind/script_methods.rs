//! The three methods by which a game's script has a say in what goes back.
//!
//! A script may have got any of them wrong. That is logged once for each layout, and the rewind goes
//! on without the method.

use std::cell::Cell;
use std::collections::HashSet;

use godot::prelude::*;

use super::values::items_of;
use crate::engine::gdext::variant_identity::stored_type;
use crate::engine::misuse::misuse;

/// Returns the names of the variables and properties that stay in the present.
const IGNORE_METHOD: &str = "_rewind_ignore";
/// Returns state which no variable shows. It is called on every tick.
pub(super) const SAVE_METHOD: &str = "_rewind_save";
/// Is given what [`SAVE_METHOD`] returned at the tick gone back to.
const LOAD_METHOD: &str = "_rewind_load";

/// What the object's script returns from [`IGNORE_METHOD`], or nothing if it lacks that method.
pub(super) fn ignored_names(object: &Gd<Object>) -> HashSet<String> {
    if !object.has_method(IGNORE_METHOD) {
        return HashSet::new();
    }
    let names = (object.clone().try_call(IGNORE_METHOD, &[])).unwrap_or_default();
    match stored_type(&names) {
        VariantType::ARRAY => items_of(&names).iter().map(Variant::to_string).collect(),
        VariantType::PACKED_STRING_ARRAY => {
            let names = names.to::<PackedStringArray>();
            names.as_slice().iter().map(GString::to_string).collect()
        }
        _ => {
            let remedy = "_rewind_ignore() must take no parameters and return an array of names.";
            log_mistake(object, remedy);
            HashSet::new()
        }
    }
}

/// Whether the object's script has both [`SAVE_METHOD`] and [`LOAD_METHOD`].
pub(super) fn saves_state(object: &Gd<Object>) -> bool {
    let (saves, loads) = (
        object.has_method(SAVE_METHOD),
        object.has_method(LOAD_METHOD),
    );
    if saves != loads {
        let remedy = "_rewind_save() and _rewind_load(state) work only together. Define both.";
        log_mistake(object, remedy);
    }
    saves && loads
}

/// Calls [`SAVE_METHOD`] and [`LOAD_METHOD`] of one script's objects, until a call is refused.
#[derive(Default)]
pub(super) struct SavedState {
    is_refused: Cell<bool>,
}

impl SavedState {
    /// Null once a call has been refused.
    pub fn save(&self, object: Gd<Object>) -> Variant {
        let remedy = "_rewind_save() must take no parameters.";
        self.call(object, SAVE_METHOD, &[], remedy)
    }

    pub fn load(&self, object: Gd<Object>, state: &Variant) {
        let remedy =
            "_rewind_load() must take one parameter, of the type that _rewind_save() returns.";
        self.call(object, LOAD_METHOD, std::slice::from_ref(state), remedy);
    }

    fn call(
        &self,
        mut object: Gd<Object>,
        method: &str,
        arguments: &[Variant],
        remedy: &str,
    ) -> Variant {
        if self.is_refused.get() {
            return Variant::nil();
        }
        object.try_call(method, arguments).unwrap_or_else(|_| {
            self.is_refused.set(true);
            log_mistake(&object, remedy);
            Variant::nil()
        })
    }
}

/// Logs a misuse that names the node, or for any other object its script.
fn log_mistake(object: &Gd<Object>, remedy: &str) {
    if !object.is_instance_valid() {
        return godot_error!("{remedy}");
    }
    match object.clone().try_cast::<Node>() {
        Ok(node) => misuse(&node, remedy),
        Err(object) => godot_error!("An object of {}: {remedy}", object.get("script")),
    }
}
